/* As in DataX, a reader may have fewer columns than hdfswriter. The rest are NULL. */
#ifndef SLUICE_CONNECTOR_FILE_MISSING_COLUMNS_H
#define SLUICE_CONNECTOR_FILE_MISSING_COLUMNS_H

#include "connector/file/writer_format.h"

/* Sets `declared`, and as `row` the part of it to ask the reader for. */
void sl_writer_set_row(sl_writer_setup *setup, const sl_field *declared);
/* `stored`, and then the columns that the reader lacks. */
const sl_field *sl_writer_file_row(const sl_writer_setup *setup, const sl_field *stored);
/* The same format for batches of `stored`, which has the first of its columns or all. */
sl_output_format sl_fill_missing_columns(sl_arena *arena, sl_output_format format,
                                         const sl_field *stored);

#endif
