/* The columns of a delimited file, and the keys that read it. */
#ifndef SLUICE_CLI_INIT_DELIMITED_H
#define SLUICE_CLI_INIT_DELIMITED_H

#include "cli/init/source.h"

/* `lines` are from sl_init_read_head. `row` gets the header's names as they are, and `formats`
 * each column's pattern for dates, or NULL. */
sl_status sl_init_infer_delimited(sl_arena *arena, sl_init_source *source, sl_buffer *lines,
                                  int64_t rows, sl_field *row, const char ***formats,
                                  sl_error *err);

#endif
