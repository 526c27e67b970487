/* INT96 does not say whether it holds UTC or a clock's reading. Hive takes it for UTC only from a
 * writer whose name starts with parquet-mr; Impala and others store the reading. */
#ifndef SLUICE_FORMAT_PARQUET_INT96_H
#define SLUICE_FORMAT_PARQUET_INT96_H

#include "sluice/memory.h"

#define SL_PARQUET_UTC_WRITER "parquet-mr"
/* Under this key Arrow's writers keep their own schema, which does tell the two apart. */
#define SL_PARQUET_ARROW_SCHEMA "ARROW:schema"

/* Marks of a leaf. */
enum { SL_LEAF_INT96 = 'i', SL_LEAF_CLOCK = 'w', SL_LEAF_UTC = 'u' };

/* `leaves` has a mark for each leaf of the file. Each SL_LEAF_INT96 becomes one of the other two.
 * `arrow_schema` is that key's value, or empty. */
void sl_parquet_settle_int96(sl_bytes created_by, sl_bytes arrow_schema, char *leaves);

#endif
