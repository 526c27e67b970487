/* The storages that DuckDB reads by itself: local folders, and most buckets through httpfs. The
 * files of any other are copied for it. */
#ifndef SLUICE_SQL_DUCKDB_STORE_H
#define SLUICE_SQL_DUCKDB_STORE_H

#include "sql/duckdb/duck.h"
#include "storage/storage.h"

bool duck_can_reach(const sl_storage *storage);
bool duck_is_pattern(const char *address);
/* Whether it can also read the file that has this address there. */
bool duck_can_read(const sl_storage *storage, const char *address);
/* Lets DuckDB read such a storage's files, and gives its address for the folder, without a slash at
 * the end. */
sl_status duck_reach(duck *db, sl_storage *storage, sl_arena *arena, const char **address,
                     sl_error *err);
/* Appends a list of at least one file, as patterns that match no others. */
void duck_append_addresses(sl_buffer *sql, sl_strings addresses);
/* Puts the URLs that the user knows in place of DuckDB's addresses. */
void duck_restore_urls(char *message);
/* Ends a failed transaction. If that works, the storages reached so far can still be read. */
bool duck_roll_back(duck *db);

#endif
