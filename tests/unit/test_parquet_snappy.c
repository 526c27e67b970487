/* What our Snappy compressor writes, read by Snappy's own decompressor. */
#include <snappy-c.h>
#include <stdlib.h>

#include <cmocka.h>

#include "format/parquet/snappy.h"

static unsigned short seed[3] = {1, 2, 3};

static size_t below(size_t limit)
{
    return (size_t)nrand48(seed) % limit;
}

static void check_round_trip(const sl_buffer *values, parquet_shape shape)
{
    static const char levels[] = "levels, levels, levels, levels";
    const size_t levels_size = below(sizeof levels);
    SL_AUTO(sl_buffer_free) sl_buffer compressed = {0};
    SL_AUTO(sl_buffer_free) sl_buffer restored = {0};
    parquet_snappy_choice choice = {.quick = true, .pages_until_trial = 1};
    const size_t cut = below(levels_size + 1);
    const parquet_body parts = {
        {levels, cut}, {levels + cut, levels_size - cut}, sl_buffer_bytes(values)};
    parquet_snappy_compress(parts, shape, &choice, &compressed);
    size_t size = levels_size + values->size;
    char *body = sl_buffer_reserve(&restored, size);
    assert_int_equal(snappy_uncompress(compressed.data, compressed.size, body, &size), SNAPPY_OK);
    assert_int_equal(size, levels_size + values->size);
    assert_memory_equal(body, levels, levels_size);
    assert_true(
        sl_bytes_equal((sl_bytes){body + levels_size, values->size}, sl_buffer_bytes(values)));
}

static void words_with_any_steps_and_runs(void **state)
{
    (void)state;
    for (int round = 0; round < 500; round++) {
        SL_AUTO(sl_buffer_free) sl_buffer values = {0};
        const size_t repeats = 1 + below(20);
        uint64_t word = 0;
        for (size_t count = below(2000); count > 0; count--) {
            word += below(repeats) > 0 ? 0 : (uint64_t)1 << below(64);
            sl_buffer_append(&values, &word, sizeof word);
        }
        check_round_trip(&values, round % 5 > 0 ? PARQUET_WORDS : PARQUET_NOISE);
    }
}

static void byte_arrays_of_any_size_and_distance(void **state)
{
    (void)state;
    for (int round = 0; round < 200; round++) {
        SL_AUTO(sl_buffer_free) sl_buffer values = {0};
        const size_t longest = (size_t)1 << below(18);
        const size_t letters = 1 + below(4);
        for (size_t total = below(200000); values.size < total;) {
            const uint32_t size = (uint32_t)below(below(8) > 0 ? 24 : longest);
            sl_buffer_append(&values, &size, sizeof size);
            for (size_t i = 0; i < size; i++)
                sl_buffer_append_byte(&values, (int)below(letters));
        }
        check_round_trip(&values, PARQUET_BYTE_ARRAYS);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(words_with_any_steps_and_runs),
        cmocka_unit_test(byte_arrays_of_any_size_and_distance),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
