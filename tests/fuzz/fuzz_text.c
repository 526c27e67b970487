/* The first byte chooses a dialect, the second a place, and the rest is delimited text. Its records
 * must be the same with either kind of vector code and wherever a buffer ends, a cut must fall on
 * one of them, and the quick conversions must give what the casts do. */
#include <stdlib.h>

#include "base/utf8.h"
#include "format/text/decoder.h"
#include "sluice/render.h"

enum { KEPT_FIELDS = 8 };

static const char ROW[] = "struct<a:string,b:int,c:bigint,d:decimal(12,3),e:double,f:date,g:"
                          "timestamp,h:map<string,array<int>>>";

static void require(bool holds)
{
    if (!holds)
        abort();
}

static sl_text_reading choose_reading(unsigned bits)
{
    return (sl_text_reading){
        .dialect = {.delimiter = sl_bytes_of(bits & 1 ? "||" : ","),
                    .quote = (char)(bits & 2 ? '\0' : '"'),
                    .record_end = (char)(bits & 4 ? ';' : '\0'),
                    .comment = (char)(bits & 8 ? '#' : '\0'),
                    .backslash = bits & 16,
                    .blanks_beside_quotes = bits & 32,
                    .keep_empty_records = bits & 64},
        .spelling = {sl_bytes_of("\\N"), sl_bytes_of("\\N"), true, SL_HIVE_SEPARATORS},
        .trim = bits & 128,
        .numbers = {.decimal_comma = bits == 1, .thousands = (char)(bits == 1 ? '.' : '\0')}};
}

static void list_record(const sl_text_dialect *dialect, const sl_text_record *record,
                        sl_buffer *out)
{
    sl_buffer_printf(out, "\n%zu %zu %d", record->raw.size, record->field_count,
                     record->text_after_quote);
    for (size_t i = 0; i < SL_MIN(record->field_count, KEPT_FIELDS); i++) {
        const sl_text_field field = record->fields[i];
        sl_buffer_printf(out, " %d:", field.quoted);
        if (field.escaped)
            sl_text_unescape(dialect, field, out);
        else
            sl_buffer_append(out, field.data, field.size);
    }
}

/* Lists the whole records of `text`, and returns how many bytes they have. */
static size_t list_records(const sl_text_dialect *dialect, sl_bytes text, bool is_last,
                           sl_buffer *out)
{
    SL_AUTO(sl_buffer_free) sl_buffer copy = {0};
    SL_AUTO(sl_text_scanner_free) sl_text_scanner scanner;
    sl_text_record record;
    sl_buffer_append(&copy, text.data, text.size);
    sl_text_scanner_init(&scanner, dialect, KEPT_FIELDS);
    sl_text_scanner_start(&scanner, sl_buffer_bytes(&copy), is_last);
    while (sl_text_scan(&scanner, &record) == SL_SCAN_RECORD)
        list_record(dialect, &record, out);
    return scanner.at;
}

static void check_in_two_parts(const sl_text_dialect *dialect, sl_bytes text, size_t place,
                               bool is_cut, sl_bytes expected)
{
    SL_AUTO(sl_buffer_free) sl_buffer found = {0};
    const size_t used = list_records(dialect, (sl_bytes){text.data, place}, is_cut, &found);
    require(!is_cut || used == place);
    list_records(dialect, (sl_bytes){text.data + used, text.size - used}, true, &found);
    require(sl_bytes_equal(sl_buffer_bytes(&found), expected));
}

/* Each field goes into each type, both ways. */
static void check_values(const sl_text_reading *reading, sl_bytes text)
{
    SL_AUTO(sl_arena_free) sl_arena arena = {0};
    SL_AUTO(sl_text_scanner_free) sl_text_scanner scanner;
    sl_text_scanner_init(&scanner, &reading->dialect, 1);
    sl_error err;
    sl_field types = {.name = ""};
    const sl_source_column source = {.rules = {.zone = sl_zone_utc(), .exact = text.size % 2}};
    const sl_text_fields first_field = {(size_t[]){0}, 1, 1, SIZE_MAX, .ignores_extra = true};
    require(sl_field_parse_type(&arena, ROW, &types, &err) == SL_OK);
    for (size_t i = 0; i < types.child_count; i++) {
        const sl_field row = {
            .type = SL_TYPE_STRUCT, .child_count = 1, .children = &types.children[i]};
        SL_AUTO(sl_column_free) sl_batch batch;
        sl_column_init(&batch, &row);
        sl_text_decoder *decoder =
            sl_text_decoder_new(reading, &(sl_source_columns){&source, 1, &row}, &batch);
        sl_text_decoder_start(decoder, &reading->dialect, &first_field);
        sl_text_scanner_start(&scanner, text, true);
        for (sl_text_record record; sl_text_scan(&scanner, &record) == SL_SCAN_RECORD;) {
            sl_buffer results[2] = {0};
            for (int quick = 0; quick < 2; quick++) {
                const bool is_utf8 = quick && sl_utf8_valid_prefix(record.raw) == record.raw.size;
                if (sl_text_decode(decoder, &record, is_utf8, &err) == SL_OK)
                    sl_render_json(batch.children, 0, sl_zone_utc(), &results[quick]);
                sl_batch_drop_row(&batch);
            }
            require(sl_bytes_equal(sl_buffer_bytes(&results[0]), sl_buffer_bytes(&results[1])));
            sl_buffer_free(&results[0]);
            sl_buffer_free(&results[1]);
        }
        sl_text_decoder_free(decoder);
    }
}

/* NOLINTNEXTLINE(misc-use-internal-linkage): libFuzzer calls it. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 3)
        return 0;
    SL_AUTO(sl_buffer_free) sl_buffer input = {0};
    SL_AUTO(sl_buffer_free) sl_buffer expected = {0};
    sl_buffer_append(&input, data + 2, size - 2);
    const sl_bytes text = sl_buffer_bytes(&input);
    const sl_text_reading reading = choose_reading(data[0]);
    const sl_text_dialect *dialect = &reading.dialect;
    const size_t place = text.size * data[1] / UINT8_MAX;

    setenv("SLUICE_SIMD", "portable", 1);
    list_records(dialect, text, true, &expected);
    setenv("SLUICE_SIMD", "vector", 1);
    check_in_two_parts(dialect, text, place, false, sl_buffer_bytes(&expected));

    SL_AUTO(sl_text_scanner_free) sl_text_scanner scanner;
    sl_text_scanner_init(&scanner, dialect, 0);
    require(scanner.passes->is_utf8(text) == (sl_utf8_valid_prefix(text) == text.size));
    const size_t start =
        sl_text_sure_record_start(&scanner, (sl_bytes){text.data + place, text.size - place});
    if (start > 0)
        check_in_two_parts(dialect, text, place + start, true, sl_buffer_bytes(&expected));
    check_values(&reading, text);
    return 0;
}
