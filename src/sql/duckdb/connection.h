/* The inside of a `duck`, for the files that implement duck.h. */
#ifndef SLUICE_SQL_DUCKDB_CONNECTION_H
#define SLUICE_SQL_DUCKDB_CONNECTION_H

#include <arrow-adbc/adbc.h>

#include <pthread.h>

#include "sql/duckdb/duck.h"
#include "sql/duckdb/scratch.h"

struct duck {
    sl_arena arena;
    duck_scratch scratch;
    struct AdbcDriver driver;
    struct AdbcDatabase database;
    struct AdbcConnection connection;
    struct AdbcError error;
    bool has_httpfs, may_have_met_damage;
    uint64_t defined_functions;
    sl_buffer secrets; /* The statements that made them. */
    sl_buffer feeds;   /* Pointers, by number: see feed.c. */

    /* The thread that passes a cancellation on. */
    pthread_t watcher;
    bool watching;
    int stop_watching; /* An eventfd. */
};

/* The outcome of an ADBC call that was given the database's `error`. `query` may be NULL. */
sl_status duck_check(duck *db, AdbcStatusCode code, const duck_query *query, sl_error *err);

#endif
