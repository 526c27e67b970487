#include "format/parquet/snappy.h"

#ifdef __aarch64__
#include "base/utf8_neon.h"
#else
#include <emmintrin.h>
#endif
#include <snappy-c.h>

#include "base/word.h"

enum {
    LITERAL = 0, /* The two low bits of an element's tag. */
    NEAR_COPY = 1,
    FAR_COPY = 2,
    MAX_SHORT_LITERAL = 60,
    MAX_COPY = 64,
    MAX_OFFSET = 65535,
    MIN_MATCH = 4,
    TABLE_BITS = 13,
    PAGES_BETWEEN_TRIALS = 32,
};

/* Reads and writes a little past the literal. An empty one writes nothing. */
SL_INLINE char *put_literal(char *out, const char *from, size_t size)
{
    if (SL_LIKELY(size <= 32)) {
        *out = (char)((size - 1) << 2 | LITERAL);
        memcpy(out + 1, from, 32);
        return out + size + (size > 0);
    }
    const unsigned extra = size <= MAX_SHORT_LITERAL ? 0 : (sl_bit_width(size - 1) + 7) / 8;
    *out = (char)((extra > 0 ? MAX_SHORT_LITERAL - 1 + extra : size - 1) << 2 | LITERAL);
    sl_store32(out + 1, (uint32_t)size - 1);
    return (char *)memcpy(out + 1 + extra, from, size) + size;
}

/* `size` is MIN_MATCH to MAX_COPY. */
SL_INLINE char *put_copy(char *out, size_t offset, size_t size)
{
    const uint32_t near = (size < 12) & (offset < 2048);
    const uint32_t as_near = NEAR_COPY | (size - 4) << 2 | (offset >> 8) << 5 | offset << 8;
    const uint32_t as_far = FAR_COPY | (size - 1) << 2 | offset << 8;
    sl_store32(out, as_far ^ ((as_far ^ as_near) & (0 - near)));
    return out + 3 - near;
}

/* Neighbouring numbers tend to share their high bytes. */
static char *put_words(char *out, sl_bytes words)
{
    const char *end = words.data + words.size;
    const char *pending = words.data;
    for (const char *at = pending + 8; at < end; at += 8) {
        const uint64_t difference = sl_load64(at) ^ sl_load64(at - 8);
        if (difference >> 32)
            continue;
        const size_t differing = (sl_bit_width((uint32_t)difference) + 7) / 8;
        out = put_literal(out, pending, (size_t)(at - pending) + differing);
        size_t size = 8 - differing;
        for (; size + 8 <= MAX_COPY && at + 8 < end && sl_load64(at + 8) == sl_load64(at); at += 8)
            size += 8;
        out = put_copy(out, 8, size);
        pending = at + 8;
    }
    return put_literal(out, pending, (size_t)(end - pending));
}

#ifdef __aarch64__
/* Of 32 bytes. */
SL_INLINE size_t common_prefix(const char *a, const char *b)
{
    for (size_t at = 0; at < 32; at += 16) {
        const uint64_t unlike = ~sl_nibbles_of(vceqq_u8(sl_load128(a + at), sl_load128(b + at)));
        if (unlike)
            return at + (size_t)__builtin_ctzll(unlike) / 4;
    }
    return 32;
}
#else
SL_INLINE uint64_t same_bytes(const char *a, const char *b)
{
    const __m128i left = _mm_loadu_si128((const __m128i_u *)(const void *)a);
    const __m128i right = _mm_loadu_si128((const __m128i_u *)(const void *)b);
    return (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(left, right));
}

SL_INLINE size_t common_prefix(const char *a, const char *b)
{
    return (size_t)__builtin_ctzll(~(same_bytes(a, b) | same_bytes(a + 16, b + 16) << 16));
}
#endif

/* Up to 32 bytes that `at` shares with the place in `slot`, which then becomes `at`. The size is in
 * the high half and the offset in the low, so that the better of two matches is the greater. */
SL_INLINE uint64_t match_at(const char *data, size_t at, uint32_t *slot)
{
    const size_t offset = at - *slot;
    const uint64_t size = common_prefix(data + at, data + *slot);
    *slot = (uint32_t)at;
    return (size << 32 | offset) * (offset <= MAX_OFFSET);
}

/* Each value is matched against the last ones that began alike: by its first 8 and its first 16
 * bytes, length included. */
static char *put_byte_arrays(char *out, sl_bytes arrays)
{
    uint32_t by_short[1U << TABLE_BITS] = {0};
    uint32_t by_long[1U << TABLE_BITS] = {0};
    const char *data = arrays.data;
    size_t pending = 0;
    for (size_t at = 4 + sl_load32(data); at < arrays.size;) {
        const size_t size = 4 + (size_t)sl_load32(data + at);
        const uint64_t head = sl_load_word_of(data + at, size, 0) * 0x9E3779B97F4A7C15U;
        const uint64_t more = (head ^ sl_load_word_of(data + at, size, 1)) * 0xD1B54A32D192ED03U;
        const uint64_t short_match = match_at(data, at, &by_short[head >> (64 - TABLE_BITS)]);
        const uint64_t long_match = match_at(data, at, &by_long[more >> (64 - TABLE_BITS)]);
        const uint64_t best = SL_MAX(short_match, long_match);
        const size_t match = SL_MIN(best >> 32, size);
        if (match >= MIN_MATCH) {
            out = put_literal(out, data + pending, at - pending);
            out = put_copy(out, (uint32_t)best, match);
            pending = at + match;
        }
        at += size;
    }
    return put_literal(out, data + pending, arrays.size - pending);
}

/* Snappy's own compressor, without the length that it puts first. */
static char *put_searched(char *out, sl_bytes bytes)
{
    char prefix[10];
    const size_t prefix_size = (size_t)(sl_put_varint(prefix, bytes.size) - prefix);
    size_t size = snappy_max_compressed_length(bytes.size);
    snappy_compress(bytes.data, bytes.size, out, &size);
    return (char *)memmove(out, out + prefix_size, size - prefix_size) + size - prefix_size;
}

static char *put_quickly(char *out, sl_bytes values, parquet_shape shape)
{
    return shape == PARQUET_WORDS ? put_words(out, values) : put_byte_arrays(out, values);
}

static char *put_values(char *out, sl_bytes values, parquet_shape shape,
                        parquet_snappy_choice *choice)
{
    if (shape == PARQUET_NOISE || values.size == 0)
        return put_literal(out, values.data, values.size);
    if (shape == PARQUET_SHAPELESS)
        return put_searched(out, values);
    if (choice->pages_until_trial-- > 0)
        return choice->quick ? put_quickly(out, values, shape) : put_searched(out, values);
    const size_t quick_size = (size_t)(put_quickly(out, values, shape) - out);
    char *end = put_searched(out, values);
    const size_t size = (size_t)(end - out);
    choice->quick = quick_size <= size + size / (shape == PARQUET_WORDS ? 16 : 8);
    choice->pages_until_trial = PAGES_BETWEEN_TRIALS;
    return end;
}

void parquet_snappy_compress(parquet_body body, parquet_shape shape, parquet_snappy_choice *choice,
                             sl_buffer *out)
{
    const size_t size = parquet_body_size(body);
    out->size = 0;
    char *end =
        sl_put_varint(sl_buffer_reserve(out, snappy_max_compressed_length(size) + 128), size);
    /* Apart, since Snappy searches ever more sparsely after bytes in which it found little. */
    if (body.repetition.size > 0)
        end = put_searched(end, body.repetition);
    end = put_searched(end, body.definition);
    end = put_values(end, body.values, shape, choice);
    out->size = (size_t)(end - out->data);
}
