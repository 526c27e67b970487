/* Pages: a header and a compressed body. */
#ifndef SLUICE_FORMAT_PARQUET_PAGE_H
#define SLUICE_FORMAT_PARQUET_PAGE_H

#include "format/parquet/snappy.h"
#include "format/parquet/writer.h"

/* The values are parquet.thrift's. */
typedef enum parquet_encoding {
    PARQUET_PLAIN = 0,
    PARQUET_PLAIN_DICTIONARY = 2,
    PARQUET_RLE = 3,
} parquet_encoding;

typedef struct parquet_page {
    bool is_dictionary;
    parquet_encoding encoding;
    size_t entry_count;
    parquet_body body;
    parquet_shape shape;
    parquet_snappy_choice *snappy;
} parquet_page;

/* {codec} is ready for use. */
typedef struct parquet_compressor {
    sl_parquet_codec codec;
    sl_buffer body, compressed;
    void *zstd;
} parquet_compressor;

/* Appends the page to `out`, and returns the size that it would have had uncompressed. */
size_t parquet_page_write(const parquet_page *page, parquet_compressor *compressor, sl_buffer *out);
void parquet_compressor_free(parquet_compressor *compressor);

#endif
