/* Finds a table's partitions at its location: sql_current_partitions, and MSCK REPAIR TABLE. */
#ifndef SLUICE_SQL_DISCOVERY_H
#define SLUICE_SQL_DISCOVERY_H

#include "sql/session.h"

/* As sql_current_partitions, but with all locations. */
sl_status sql_registered_partitions(sql_session *session, const sl_catalog_table *table,
                                    sl_arena *arena, sl_catalog_partitions *partitions,
                                    sl_error *err);

/* Registers each partition folder that the catalog lacks, the dropped ones too. */
sl_status sql_register_folders(sql_session *session, const sl_catalog_table *table, size_t *added,
                               sl_error *err);

/* The value of a partition column in its type's one spelling: "1" for "01" of an int. The null,
 * written "" or NULL, gives "". */
sl_status sql_partition_value(const sql_session *session, sl_arena *arena,
                              const sl_catalog_column *column, const char *written,
                              const char **value, sl_error *err);

#endif
