/* The rows of one Parquet file on any storage, in the types of its own schema. DuckDB decodes them,
 * from a copy in its scratch folder. Errors do not name the file. */
#ifndef SLUICE_SQL_PARQUET_READER_H
#define SLUICE_SQL_PARQUET_READER_H

#include "format/parquet/metadata.h"
#include "sql/duckdb/duck.h"

typedef struct sql_parquet_reader sql_parquet_reader;

/* `db` runs nothing else until the reader is closed. Close it after a failure too. */
sl_status sql_parquet_open(duck *db, const sl_input *input, sql_parquet_reader **reader,
                           sl_error *err);
/* The next rows, valid until the next call, or NULL after the last. It is an error if they are not
 * as many as the footer says. */
sl_status sql_parquet_read(sql_parquet_reader *reader, const sl_batch **batch, sl_error *err);
/* For SL_AUTO; takes a pointer to NULL. */
void sql_parquet_close(sql_parquet_reader **reader);

/* Makes the new local file `path`. */
sl_status sql_parquet_copy(const sl_input *input, const char *path, sl_error *err);

/* Selects `columns`, a list such as "#1, #3", from the local file. */
sl_status sql_parquet_query(sl_arena *arena, const char *columns, const char *path,
                            duck_query *query, sl_error *err);
/* Appends a byte for each leaf: `int96` for one of that type, and else '-'. */
void sql_parquet_mark_leaves(const sl_parquet_node *node, char int96, sl_buffer *marks);

bool sql_parquet_loses_nanos(const sl_field *field);
/* Why such a file's values may not be read to the last digit, or NULL. */
const char *sql_parquet_loss(const sl_parquet_metadata *metadata, const sl_parquet_schema *schema);

#endif
