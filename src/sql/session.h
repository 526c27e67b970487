/* What the statements of one `sluice sql` call share. */
#ifndef SLUICE_SQL_SESSION_H
#define SLUICE_SQL_SESSION_H

#include "catalog/catalog.h"
#include "sluice/cast.h"
#include "storage/storage.h"

typedef struct sql_session {
    sl_catalog *catalog;
    const char *database;     /* The one in USE. */
    sl_cast_rules rules;      /* With the session's zone. */
    sl_properties config;     /* Hadoop's keys for the stores, from the config file. */
    sl_login login;           /* For HDFS. */
    const char *run_id;       /* From --run-id, or NULL. */
    bool trusts_run_id;       /* The id names the statements too, so an edited one is a repeat. */
    const char *flow_state;   /* The folder of the flow whose step this is, or NULL. */
    const char *rerun_before; /* Set if INSERTs replace what the run id has committed. */
} sql_session;

/* The connected storage at a table's or partition's location. It lives in the arena; close it. */
sl_status sql_open_location(const sql_session *session, sl_arena *arena, const char *url,
                            sl_storage **storage, sl_error *err);
/* The same, for one that is only read: it needs no right to write. */
sl_status sql_open_location_to_read(const sql_session *session, sl_arena *arena, const char *url,
                                    sl_storage **storage, sl_error *err);

/* The table's partitions, after registering those that jobs have committed to its location. Of a
 * metastore it gives only the names: see sl_catalog_locate_partitions. */
sl_status sql_current_partitions(sql_session *session, const sl_catalog_table *table,
                                 sl_arena *arena, sl_catalog_partitions *partitions, sl_error *err);

/* Where the rows of a query go. `begin` comes once, even if no row does. */
typedef struct sql_result_sink {
    sl_status (*begin)(void *target, const sl_field *row, sl_error *err);
    sl_status (*rows)(void *target, const sl_batch *batch, sl_error *err);
    void *target;
} sql_result_sink;

#endif
