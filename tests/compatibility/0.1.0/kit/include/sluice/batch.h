/* Rows as columns, in Arrow's memory layout. A batch is a struct column; its buffers are reused
 * from one batch to the next, so nothing is allocated per row.
 *
 * To add a row: append one value to each of `children`, then call sl_batch_end_row, or
 * sl_batch_drop_row if any append failed. */
#ifndef SLUICE_BATCH_H
#define SLUICE_BATCH_H

#include "sluice/schema.h"

/* A reader hands its batch over at this much input or this many rows, so that it stays in cache. */
#define SL_BATCH_BYTES ((size_t)256 * 1024)
#define SL_BATCH_ROWS ((size_t)4096)
/* The largest message or line. */
#define SL_MAX_RECORD_BYTES ((size_t)64 * 1024 * 1024)

__extension__ typedef __int128 sl_int128;

typedef struct sl_column {
    const sl_field *field;
    size_t length;
    size_t width;       /* sl_field_width of the field. */
    sl_buffer values;   /* Booleans are bits. A null takes a zeroed slot. */
    sl_buffer offsets;  /* Strings, binary, lists and maps: length + 1 of int32_t. */
    sl_buffer validity; /* A clear bit is a null. It may end early: the rest is valid. */
    struct sl_column *children;
    /* Kept by sl_append_text from one value of a nested column to the next. */
    void *text_parser;
    void (*free_text_parser)(void *text_parser);
} sl_column;

typedef sl_column sl_batch;

/* Borrows the field. */
void sl_column_init(sl_column *column, const sl_field *field);
void sl_column_free(sl_column *column);
/* Keeps the first `length` values and drops the rest, a half-appended one included. */
void sl_column_truncate(sl_column *column, size_t length);
/* Appends a null without asking whether the field allows one. A struct's members get one too. */
void sl_column_push_null(sl_column *column);
/* Appends the values at `rows` of `source`, a column of the same type. */
void sl_column_take(sl_column *column, const sl_column *source, const uint32_t *rows, size_t count);
/* Bytes in use, children included. */
size_t sl_column_size(const sl_column *column);

static inline const int32_t *sl_column_offsets(const sl_column *column)
{
    return (const int32_t *)(const void *)column->offsets.data;
}

static inline bool sl_bit(const char *bits, size_t index)
{
    return (bits[index / 8] >> (index % 8)) & 1;
}

static inline bool sl_column_is_null(const sl_column *column, size_t index)
{
    return index / 8 < column->validity.size && !sl_bit(column->validity.data, index);
}

/* A value of a string or binary column. */
static inline sl_bytes sl_column_bytes(const sl_column *column, size_t index)
{
    const int32_t *offsets = sl_column_offsets(column) + index;
    return (sl_bytes){column->values.data + offsets[0], (size_t)(offsets[1] - offsets[0])};
}

/* Ends a string, binary, list or map value whose content reaches to `end`. */
static inline void sl_column_push_offset(sl_column *column, size_t end)
{
    *(int32_t *)sl_buffer_extend(&column->offsets, sizeof(int32_t)) = (int32_t)end;
    column->length++;
}

static inline void sl_column_push_bytes(sl_column *column, sl_bytes value)
{
    sl_buffer_append(&column->values, value.data, value.size);
    sl_column_push_offset(column, column->values.size);
}

/* `size` is the column's width. */
static inline void sl_column_push_fixed(sl_column *column, const void *value, size_t size)
{
    memcpy(sl_buffer_extend(&column->values, size), value, size);
    column->length++;
}

void sl_column_push_bool(sl_column *column, bool value);

static inline void sl_batch_end_row(sl_batch *batch)
{
    batch->length++;
}

static inline void sl_batch_drop_row(sl_batch *batch)
{
    sl_column_truncate(batch, batch->length);
}

#endif
