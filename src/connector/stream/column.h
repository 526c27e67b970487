/* A column of streamreader: a constant, or random values within bounds. */
#ifndef SLUICE_CONNECTOR_STREAM_COLUMN_H
#define SLUICE_CONNECTOR_STREAM_COLUMN_H

#include "sluice/cast.h"
#include "sluice/option.h"

typedef enum sl_stream_type {
    SL_STREAM_STRING,
    SL_STREAM_LONG,
    SL_STREAM_DOUBLE,
    SL_STREAM_BOOL,
    SL_STREAM_DATE,
    SL_STREAM_BYTES,
} sl_stream_type;

typedef struct sl_stream_entry {
    const char *value, *random, *date_format, *name;
    int type, unit;
} sl_stream_entry;

extern const sl_option_table sl_stream_entry_options;

typedef struct sl_stream_column {
    sl_stream_type type;
    const char *constant; /* NULL if it is random. */
    sl_instant time;      /* Of a constant date. */
    int64_t least, most;  /* Numbers, lengths, weights or epoch milliseconds. */
    sl_cast_rules rules;  /* The job's, with the column's unit. */
} sl_stream_column;

/* One task's random numbers. Seed the state, and free the text. */
typedef struct sl_stream_dice {
    uint64_t state;
    sl_buffer text;
} sl_stream_dice;

sl_status sl_stream_column_parse(sl_arena *arena, const sl_stream_entry *entry,
                                 const sl_cast_rules *rules, sl_stream_column *column,
                                 sl_field *field, sl_error *err);
/* These two append a value, and add its size as DataX counts it to `bytes`. */
sl_status sl_stream_append_constant(sl_column *out, const sl_stream_column *column, int64_t *bytes,
                                    sl_error *err);
sl_status sl_stream_append_random(sl_column *out, const sl_stream_column *column,
                                  sl_stream_dice *dice, int64_t *bytes, sl_error *err);

#endif
