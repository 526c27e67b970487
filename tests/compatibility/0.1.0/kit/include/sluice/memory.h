/* Byte views, growing buffers and arenas. When memory runs out the process exits with 1, which is
 * safe because any run may be killed; so nothing here returns NULL. */
#ifndef SLUICE_MEMORY_H
#define SLUICE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "sluice/error.h"

#define SL_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define SL_MIN(a, b) ((a) < (b) ? (a) : (b))
#define SL_MAX(a, b) ((a) > (b) ? (a) : (b))
#define SL_KIB ((int64_t)1024)
#define SL_MIB (1024 * SL_KIB)
/* SL_AUTO(sl_buffer_free) sl_buffer text = {0}; frees it on every way out of the scope. */
#define SL_AUTO(release) __attribute__((cleanup(release)))

_Noreturn void sl_out_of_memory(void);
/* Zeroed; release with free(). */
void *sl_alloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *sl_realloc(void *memory, size_t size) __attribute__((returns_nonnull));

/* Borrowed bytes. Print with "%.*s" and SL_BYTES_ARGS. */
typedef struct sl_bytes {
    const char *data;
    size_t size;
} sl_bytes;
#define SL_BYTES_ARGS(bytes) (int)(bytes).size, (bytes).data

static inline sl_bytes sl_bytes_of(const char *text)
{
    return (sl_bytes){text, strlen(text)};
}

static inline bool sl_bytes_equal(sl_bytes a, sl_bytes b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

/* Owned bytes; {0} is empty. SL_BUFFER_SLACK bytes past the capacity may be read and written, so
 * vector code needs no loop for the tail. */
typedef struct sl_buffer {
    char *data;
    size_t size, capacity;
} sl_buffer;
#define SL_BUFFER_SLACK 64

void sl_buffer_grow(sl_buffer *buffer, size_t more);
void sl_buffer_free(sl_buffer *buffer);
void sl_buffer_printf(sl_buffer *buffer, const char *format, ...) SL_PRINTF(2, 3);
/* The content with a NUL after it, which the size does not count. */
char *sl_buffer_text(sl_buffer *buffer);

/* Makes room for `more` bytes and returns where they go. The size stays. */
static inline char *sl_buffer_reserve(sl_buffer *buffer, size_t more)
{
    if (__builtin_expect(buffer->size + more >= buffer->capacity, 0))
        sl_buffer_grow(buffer, more);
    return buffer->data + buffer->size;
}

/* Grows the size by `more` bytes and returns them, uninitialised. */
static inline void *sl_buffer_extend(sl_buffer *buffer, size_t more)
{
    char *room = sl_buffer_reserve(buffer, more);
    buffer->size += more;
    return room;
}

static inline void sl_buffer_append(sl_buffer *buffer, const void *data, size_t size)
{
    if (size > 0)
        memcpy(sl_buffer_extend(buffer, size), data, size);
}

static inline void sl_buffer_append_byte(sl_buffer *buffer, int byte)
{
    *(char *)sl_buffer_extend(buffer, 1) = (char)byte;
}

static inline void sl_buffer_append_text(sl_buffer *buffer, const char *text)
{
    sl_buffer_append(buffer, text, strlen(text));
}

static inline sl_bytes sl_buffer_bytes(const sl_buffer *buffer)
{
    return (sl_bytes){buffer->data ? buffer->data : "", buffer->size};
}

/* Allocations that end together; {0} is empty. For one thread at a time. */
typedef struct sl_arena {
    struct sl_arena_block *blocks;
} sl_arena;

/* Zeroed. */
void *sl_arena_alloc(sl_arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
/* A copy with a NUL after it, aligned for any type. */
void *sl_arena_copy(sl_arena *arena, sl_bytes bytes) __attribute__((returns_nonnull));
char *sl_arena_printf(sl_arena *arena, const char *format, ...) SL_PRINTF(2, 3);
void sl_arena_free(sl_arena *arena);

#endif
