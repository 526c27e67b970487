/* What the footer of a Parquet file says, whoever wrote it. */
#ifndef SLUICE_FORMAT_PARQUET_METADATA_H
#define SLUICE_FORMAT_PARQUET_METADATA_H

#include "format/input_format.h"
#include "format/parquet/schema.h"

#define SL_PARQUET_MAX_FOOTER_BYTES (256 * SL_MIB)

typedef struct sl_parquet_metadata {
    int64_t rows;
    int codec;              /* Of the first column, as in parquet.thrift. */
    const char *created_by; /* May be empty. */
    bool by_sluice;
    /* In Thrift: the list of schema elements, and that of keys and values, which may be empty. */
    sl_bytes elements, key_values;
} sl_parquet_metadata;

/* SL_DATA if the file is not Parquet, or is cut short or damaged. */
sl_status sl_parquet_read_metadata(sl_arena *arena, const sl_input *input,
                                   sl_parquet_metadata *metadata, sl_error *err);

/* The value of one of its keys, without data if there is no such key. */
sl_bytes sl_parquet_key_value(const sl_parquet_metadata *metadata, const char *key);
/* Appends an ending for the file under which its leaves have no annotations, and INT96 is twelve
 * plain bytes. A reader then gives the values as they are stored. */
sl_status sl_parquet_bare_ending(const sl_input *input, sl_buffer *out, sl_error *err);

/* SL_CONFIG if it has a type that sluice lacks. */
sl_status sl_parquet_schema_decode(sl_arena *arena, const sl_parquet_metadata *metadata,
                                   sl_parquet_schema *schema, sl_error *err);
/* The same, but types that can only be read, half floats and null, appear as they are stored. */
sl_status sl_parquet_schema_outline(sl_arena *arena, const sl_parquet_metadata *metadata,
                                    sl_parquet_schema *schema, sl_error *err);
/* Appends bytes that are equal for two schemas if and only if their columns are. */
void sl_parquet_schema_signature(const sl_parquet_schema *schema, sl_buffer *out);

#endif
