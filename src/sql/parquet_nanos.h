/* DuckDB cuts some of Parquet's times to the microsecond, and does not tell. To count them, their
 * columns are read once more, as they are stored. */
#ifndef SLUICE_SQL_PARQUET_NANOS_H
#define SLUICE_SQL_PARQUET_NANOS_H

#include "format/parquet/metadata.h"

typedef struct sql_parquet_columns {
    const sl_input *input;
    const sl_parquet_metadata *metadata;
    const sl_parquet_schema *schema;
    const size_t *items; /* Places among the file's columns. */
    size_t count;
} sql_parquet_columns;

/* `copy` is the path of a copy of the file, which this uses up, or else NULL. */
sl_status sql_parquet_count_cut_times(sql_parquet_columns columns, const char *copy, int64_t *count,
                                      sl_error *err);

#endif
