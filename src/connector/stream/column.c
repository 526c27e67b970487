#include "connector/stream/column.h"

#include <stdlib.h>

#include "base/calendar.h"
#include "base/text.h"
#include "batch/field.h"
#include "batch/number.h"
#include "plugin/time_unit.h"
#include "sluice/json.h"
#include "sluice/log.h"
#include "sluice/render.h"

#define SPACES " \t\r\n"

static const char *const type_names[] = {"string", "long", "double", "bool", "date", "bytes", NULL};
static const sl_field fields[] = {
    [SL_STREAM_STRING] = {.type = SL_TYPE_STRING},
    [SL_STREAM_LONG] = {.type = SL_TYPE_INT64},
    [SL_STREAM_DOUBLE] = {.type = SL_TYPE_DOUBLE},
    [SL_STREAM_BOOL] = {.type = SL_TYPE_BOOL},
    [SL_STREAM_DATE] = {.type = SL_TYPE_TIMESTAMP, .unit = SL_UNIT_MICROS},
    [SL_STREAM_BYTES] = {.type = SL_TYPE_BINARY},
};

static const sl_option entry_rows[] = {
    {.name = "value",
     SL_STRING(sl_stream_entry, value),
     .help = "A constant. It wins over random."},
    {.name = "random",
     SL_STRING(sl_stream_entry, random),
     .help =
         "\"min,max\": the range of a long or date, of a double up to max + 1, of the length of "
         "a string or bytes, or the rough weights of false and true."},
    {.name = "type",
     SL_ENUM(sl_stream_entry, type, type_names),
     .fallback = "string",
     .help = "A date has a time of day."},
    {.name = "dateFormat",
     SL_STRING(sl_stream_entry, date_format),
     .fallback = "yyyy-MM-dd HH:mm:ss",
     .help = "The Java pattern of a date's value or bounds."},
    {.name = "unit",
     SL_ENUM(sl_stream_entry, unit, sl_time_unit_names),
     .help = "What a number counts when it goes into a date or time column."},
    {.name = "name",
     SL_STRING(sl_stream_entry, name),
     .help = "For the sql transformer, and for a writer that takes the reader's names."},
};
const sl_option_table sl_stream_entry_options = SL_OPTION_TABLE(sl_stream_entry, entry_rows);

static bool is_blank(const char *text)
{
    return !text || !text[strspn(text, SPACES)];
}

static sl_bytes trimmed(sl_bytes text)
{
    while (text.size > 0 && strchr(SPACES, text.data[0]))
        text = (sl_bytes){text.data + 1, text.size - 1};
    while (text.size > 0 && strchr(SPACES, text.data[text.size - 1]))
        text.size--;
    return text;
}

static sl_status read_time(sl_bytes text, const sl_cast_rules *rules, sl_instant *time,
                           sl_error *err)
{
    SL_AUTO(sl_column_free) sl_column trial;
    sl_column_init(&trial, &fields[SL_STREAM_DATE]);
    if (sl_append_scalar_text(&trial, trimmed(text), rules, err) != SL_OK ||
        sl_column_is_null(&trial, 0))
        return SL_FAIL(err, SL_CONFIG, "\"%s\" is not a date in the column's dateFormat",
                       sl_excerpt_of(text).text);
    const sl_zone *zone = rules->zone;
    *time = sl_column_time(&trial, 0, &zone);
    return SL_OK;
}

static sl_status read_bound(sl_stream_type type, sl_bytes text, const sl_cast_rules *rules,
                            int64_t *bound, sl_error *err)
{
    if (type == SL_STREAM_DATE) {
        sl_instant time = {0};
        SL_TRY(read_time(text, rules, &time, err));
        *bound = time.seconds * 1000 + time.nanos / 1000000;
        return SL_OK;
    }
    const bool is_length = type == SL_STREAM_STRING || type == SL_STREAM_BYTES;
    const int64_t limit = is_length ? (int64_t)SL_MAX_RECORD_BYTES : INT64_MAX / 2;
    sl_number number;
    sl_int128 value = -1;
    if (!sl_number_scan(trimmed(text), &number) ||
        sl_number_scale(&number, 0, &value) != SL_NUMBER_EXACT || value < 0 || value > limit)
        return SL_FAIL(err, SL_CONFIG, "\"%s\" is not a whole number from 0 to %lld",
                       sl_excerpt_of(text).text, (long long)limit);
    *bound = (int64_t)value;
    return SL_OK;
}

static sl_status parse_random(const char *text, const sl_cast_rules *rules,
                              sl_stream_column *column, sl_error *err)
{
    const char *comma = strrchr(text, ',');
    if (!comma)
        return SL_FAIL(err, SL_CONFIG, "write it as \"min,max\"");
    SL_TRY(read_bound(column->type, (sl_bytes){text, (size_t)(comma - text)}, rules, &column->least,
                      err));
    SL_TRY(read_bound(column->type, sl_bytes_of(comma + 1), rules, &column->most, err));
    if (column->type != SL_STREAM_BOOL && column->least > column->most)
        return SL_FAIL(err, SL_CONFIG, "the first bound is above the second");
    return SL_OK;
}

static bool holds(const sl_field *field, sl_bytes literal, bool verbatim,
                  const sl_cast_rules *rules, sl_error *err)
{
    SL_AUTO(sl_column_free) sl_column trial;
    SL_AUTO(sl_buffer_free) sl_buffer shown = {0};
    sl_column_init(&trial, field);
    if (sl_append_scalar_text(&trial, literal, rules, err) != SL_OK)
        return false;
    sl_render_text(&trial, 0, rules->zone, &shown);
    return !verbatim || sl_bytes_equal(sl_buffer_bytes(&shown), literal);
}

/* DataX's long has any size, and its double keeps the digits as written; a decimal does both. */
static sl_status choose_number_type(const sl_stream_column *column, const sl_cast_rules *rules,
                                    sl_field *field, sl_error *err)
{
    const sl_bytes literal = sl_bytes_of(column->constant);
    const char *point = column->type == SL_STREAM_DOUBLE ? strchr(literal.data, '.') : NULL;
    const sl_field decimal = {
        .type = SL_TYPE_DECIMAL,
        .precision = SL_MAX_DECIMAL_DIGITS,
        .scale = point ? (int)strnlen(point + 1, SL_MAX_DECIMAL_DIGITS) : 0,
    };
    if (!holds(field, literal, true, rules, err) && holds(&decimal, literal, true, rules, err))
        *field = decimal;
    return holds(field, literal, false, rules, err) ? SL_OK : SL_CONFIG;
}

static sl_status parse_constant(sl_stream_column *column, const sl_cast_rules *rules,
                                sl_field *field, sl_error *err)
{
    const sl_bytes text = sl_bytes_of(column->constant);
    if (column->type == SL_STREAM_DATE)
        return read_time(text, rules, &column->time, err);
    if (column->type == SL_STREAM_LONG || column->type == SL_STREAM_DOUBLE)
        return choose_number_type(column, rules, field, err);
    if (column->type == SL_STREAM_BOOL && !sl_is_word(text, "true") && !sl_is_word(text, "false"))
        return SL_FAIL(err, SL_CONFIG, "a bool is true or false, and DataX takes \"%s\" for false",
                       sl_excerpt_of(text).text);
    return SL_OK;
}

sl_status sl_stream_column_parse(sl_arena *arena, const sl_stream_entry *entry,
                                 const sl_cast_rules *rules, sl_stream_column *column,
                                 sl_field *field, sl_error *err)
{
    const sl_time_pattern *pattern = NULL;
    sl_cast_rules own = *rules;
    if (entry->type == SL_STREAM_DATE && !is_blank(entry->date_format)) {
        SL_TRY_IN(sl_time_pattern_compile(arena, entry->date_format, &pattern, err), err,
                  "dateFormat");
        own.patterns = &pattern;
        own.pattern_count = 1;
    }
    *column = (sl_stream_column){.type = (sl_stream_type)entry->type,
                                 .constant = is_blank(entry->value) ? NULL : entry->value,
                                 .rules = *rules};
    if (entry->unit >= 0)
        column->rules.number_unit = sl_time_unit_of_choice(entry->unit);
    *field = fields[entry->type];
    if (column->constant && !is_blank(entry->random))
        sl_log_ignored(SL_LOG_WARN, "streamreader: random has no effect in a column with a value");
    if (column->constant)
        SL_TRY_IN(parse_constant(column, &own, field, err), err, "value");
    else if (!is_blank(entry->random))
        SL_TRY_IN(parse_random(entry->random, &own, column, err), err, "random");
    else
        return SL_FAIL(err, SL_CONFIG, "give a value that is not blank, or random");
    field->name = entry->name ? entry->name : "";
    field->nullable = true;
    return SL_OK;
}

sl_status sl_stream_append_constant(sl_column *out, const sl_stream_column *column, int64_t *bytes,
                                    sl_error *err)
{
    const sl_cast_rules *rules = &column->rules;
    const sl_bytes text = sl_bytes_of(column->constant);
    sl_number number;
    if (column->type == SL_STREAM_DATE) {
        *bytes += (int64_t)sizeof(int64_t);
        return sl_append_instant(out, column->time, rules, err);
    }
    if (column->type == SL_STREAM_BOOL) {
        *bytes += 1;
        return sl_append_bool(out, sl_is_word(text, "true"), err);
    }
    *bytes += (int64_t)text.size;
    const bool is_number = column->type == SL_STREAM_LONG || column->type == SL_STREAM_DOUBLE;
    if (is_number && sl_number_scan(text, &number))
        return sl_append_number(out, text, rules, err);
    return sl_append_text(out, text, rules, err);
}

/* SplitMix64. */
static uint64_t roll(sl_stream_dice *dice)
{
    uint64_t mixed = dice->state += 0x9E3779B97F4A7C15;
    mixed = (mixed ^ (mixed >> 30)) * 0xBF58476D1CE4E5B9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94D049BB133111EB;
    return mixed ^ (mixed >> 31);
}

static int64_t roll_between(sl_stream_dice *dice, int64_t least, int64_t most)
{
    return least + (int64_t)(((sl_uint128)roll(dice) * ((uint64_t)(most - least) + 1)) >> 64);
}

/* As in DataX, where equal weights always give true. */
static bool roll_bool(sl_stream_dice *dice, int64_t for_false, int64_t for_true)
{
    if (for_false == for_true || for_false == 0)
        return true;
    return for_true > 0 && roll_between(dice, 0, for_false + for_true) > for_false;
}

static sl_bytes roll_text(sl_stream_dice *dice, size_t size)
{
    static const char letters[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    char *text = sl_buffer_reserve(&dice->text, size);
    for (size_t i = 0; i < size; i++)
        text[i] = letters[roll_between(dice, 0, sizeof letters - 2)];
    return (sl_bytes){text, size};
}

sl_status sl_stream_append_random(sl_column *out, const sl_stream_column *column,
                                  sl_stream_dice *dice, int64_t *bytes, sl_error *err)
{
    const sl_cast_rules *rules = &column->rules;
    if (column->type == SL_STREAM_BOOL) {
        *bytes += 1;
        return sl_append_bool(out, roll_bool(dice, column->least, column->most), err);
    }
    const int64_t value = roll_between(dice, column->least, column->most);
    if (column->type == SL_STREAM_STRING || column->type == SL_STREAM_BYTES) {
        *bytes += value;
        return sl_append_text(out, roll_text(dice, (size_t)value), rules, err);
    }
    *bytes += (int64_t)sizeof value;
    if (column->type == SL_STREAM_LONG)
        return sl_append_int(out, value, rules, err);
    if (column->type == SL_STREAM_DOUBLE)
        return sl_append_double(out, (double)value + (double)(roll(dice) >> 11) * 0x1p-53, rules,
                                err);
    const sl_instant time = {sl_floor_div(value, 1000),
                             (int32_t)sl_floor_mod(value, 1000) * 1000000};
    return sl_append_instant(out, time, rules, err);
}
