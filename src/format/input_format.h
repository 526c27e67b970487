/* Files that bring their own schema, such as Parquet and ORC, on any storage. A module exports an
 * sl_input_format. The file reader picks the columns, converts them and checks the row count. */
#ifndef SLUICE_FORMAT_INPUT_FORMAT_H
#define SLUICE_FORMAT_INPUT_FORMAT_H

#include "batch/arrow.h"
#include "sluice/option.h"
#include "sluice/time.h"

/* One file. Errors need not name it: the caller does. */
typedef struct sl_input {
    /* Gives all `size` bytes or fails, also if the file has changed since it was listed. */
    sl_status (*read_at)(void *source, int64_t offset, char *bytes, size_t size, sl_error *err);
    void *source;
    int64_t size;
    /* For a library that goes to the storage itself: the address, and Hadoop's keys. */
    const char *url;
    sl_properties config;
    bool wall_clock_int96; /* Parquet's INT96 holds a clock's reading, and not UTC. */
    const sl_zone *zone;   /* Of the writer of an ORC file that names none. NULL is UTC. */
} sl_input;

typedef struct sl_input_summary {
    /* A struct of the file's columns: their names, and `untyped` for one that can hold only NULL.
     */
    const sl_field *row;
    int64_t rows; /* As the footer has it. */
} sl_input_summary;

/* Files are read on several threads at once, each on one. All that a call gives is valid until
 * `close`, but a batch only until the next. */
typedef struct sl_input_format {
    uint32_t abi_version;
    /* Reads the footer. The file borrows `input`. A failure leaves nothing to close. */
    sl_status (*open)(const sl_input *input, void **file, sl_input_summary *summary, sl_error *err);
    /* Once: the columns to read, at least one and in ascending order. `type` is a struct of them.
     */
    sl_status (*select)(void *file, const size_t *columns, size_t count, const sl_arrow_type **type,
                        sl_error *err);
    /* The next few thousand rows, or NULL after the last. */
    sl_status (*next)(void *file, const struct ArrowArray **batch, sl_error *err);
    /* Once, after the last rows: how many of their times lost digits past the microsecond. */
    sl_status (*count_cut_times)(void *file, int64_t *count, sl_error *err);
    void (*close)(void *file);
} sl_input_format;

#endif
