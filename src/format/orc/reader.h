/* An ORC file's rows as batches, in the types of its own schema. Errors do not name the file. */
#ifndef SLUICE_FORMAT_ORC_READER_H
#define SLUICE_FORMAT_ORC_READER_H

#include "format/input_format.h"

#define SL_ORC_BATCH_ROWS ((size_t)2048)

typedef struct sl_orc_reader sl_orc_reader;

/* {0} is the usual. */
typedef struct sl_orc_reading {
    /* Whose clock times the timestamps are. Without one they stay clock times. */
    const sl_zone *zone;
    /* The most that one batch, or the dictionaries of one stripe, may take. At most 2 GiB. */
    size_t byte_limit;
} sl_orc_reading;

/* Reads the footer, and borrows `input`. A failure leaves nothing to close. */
sl_status sl_orc_open(const sl_input *input, sl_orc_reading how, sl_orc_reader **reader,
                      sl_input_summary *summary, sl_error *err);
/* Once: the columns to read, each at most once. With none, the batches only have a length. */
sl_status sl_orc_select(sl_orc_reader *reader, const size_t *columns, size_t count,
                        const sl_field **row, sl_error *err);
/* Optional: reads only the stripes that start in that range of bytes. */
void sl_orc_limit_to(sl_orc_reader *reader, int64_t start, int64_t end);
/* The batch is valid until the next call, and NULL after the last. */
sl_status sl_orc_read(sl_orc_reader *reader, const sl_batch **batch, sl_error *err);
/* How many of the times so far lost digits past the microsecond. */
int64_t sl_orc_cut_times(const sl_orc_reader *reader);
/* For SL_AUTO; takes a pointer to NULL. */
void sl_orc_close(sl_orc_reader **reader);

/* Hive before 2.0 named the columns _col0, _col1 and so on. */
bool sl_orc_has_no_names(const sl_field *row);

extern const sl_input_format sl_orc_input;

#endif
