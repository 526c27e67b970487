/* Snappy for pages whose layout is known. Snappy's own compressor looks for a match at every
 * byte; knowing where values start, one look per value finds most of them in far less time.
 * The output is ordinary Snappy. */
#ifndef SLUICE_FORMAT_PARQUET_SNAPPY_H
#define SLUICE_FORMAT_PARQUET_SNAPPY_H

#include "sluice/memory.h"

typedef enum parquet_shape {
    PARQUET_NOISE,       /* Bit-packed values: nothing to gain. */
    PARQUET_WORDS,       /* Numbers of eight bytes. */
    PARQUET_BYTE_ARRAYS, /* Each behind its length. */
    PARQUET_SHAPELESS,
} parquet_shape;

/* Which compressor suits a column; {0} has yet to find out. Every so often both run on a page,
 * and the quick one is kept only if its result is nearly as small. */
typedef struct parquet_snappy_choice {
    bool quick;
    unsigned pages_until_trial;
} parquet_snappy_choice;

/* A page's bytes, one part after the other. `values` is padded. */
typedef struct parquet_body {
    sl_bytes repetition, definition, values;
} parquet_body;

static inline size_t parquet_body_size(parquet_body body)
{
    return body.repetition.size + body.definition.size + body.values.size;
}

/* Replaces `out` by the body, compressed as one. `shape` is that of its values. */
void parquet_snappy_compress(parquet_body body, parquet_shape shape, parquet_snappy_choice *choice,
                             sl_buffer *out);

#endif
