/* The file writer's `partitionBy` option. */
#ifndef SLUICE_CONNECTOR_FILE_PARTITION_BY_H
#define SLUICE_CONNECTOR_FILE_PARTITION_BY_H

#include "sluice/option.h"
#include "table/layout.h"

extern const sl_option_table sl_partition_by_options;

/* Gives the layout its levels, and takes the columns that become folders out of `row`. */
sl_status sl_partition_by_apply(sl_arena *arena, sl_objects entries, const sl_cast_rules *rules,
                                sl_field *row, sl_table_layout *layout, sl_error *err);

/* Whether a level applies a time pattern to the column. */
bool sl_partition_by_formats(sl_objects entries, const char *column);

#endif
