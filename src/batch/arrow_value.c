#include "batch/arrow_value.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/calendar.h"
#include "batch/cast_time.h"
#include "batch/traits.h"

/* Well beyond the year 9999, and well within what the calendar can count. */
#define FAR_SECONDS ((int64_t)1 << 40)

typedef struct interval {
    int32_t months, days;
    int64_t nanos;
} interval;

static sl_bytes bytes_at(const struct ArrowArray *array, size_t index)
{
    const int32_t *offsets = (const int32_t *)array->buffers[1] + index;
    if (offsets[0] == offsets[1])
        return sl_bytes_of("");
    return (sl_bytes){(const char *)array->buffers[2] + offsets[0],
                      (size_t)(offsets[1] - offsets[0])};
}

static sl_bytes decimal_text(sl_int128 value, int scale, sl_number_text *room)
{
    char *const end = room->data + sizeof room->data;
    char *at = end;
    sl_uint128 rest = value < 0 ? -(sl_uint128)value : (sl_uint128)value;
    for (int digits = 0; rest > 0 || digits <= scale; digits++, rest /= 10) {
        if (digits == scale && scale > 0)
            *--at = '.';
        *--at = (char)('0' + (int)(rest % 10));
    }
    if (value < 0)
        *--at = '-';
    return (sl_bytes){at, (size_t)(end - at)};
}

/* The double with the same shortest digits, so that 0.1 stays 0.1 in text and in a decimal. */
static double widen(float value, sl_number_text *room)
{
    for (int digits = 6; isfinite(value) && digits <= 9; digits++) {
        snprintf(room->data, sizeof room->data, "%.*g", digits, (double)value);
        if (strtof(room->data, NULL) == value)
            return strtod(room->data, NULL);
    }
    return value;
}

static int print_clock(char *out, size_t size, sl_uint128 nanos)
{
    const int64_t seconds = (int64_t)(nanos / SL_SECOND_NANOS);
    const int fraction = (int)(nanos % SL_SECOND_NANOS);
    const int needless = fraction % 1000 ? 0 : fraction % 1000000 ? 3 : fraction ? 6 : 10;
    return snprintf(out, size, "%02" PRId64 ":%02d:%02d.%09d", seconds / SL_HOUR_SECONDS,
                    (int)(seconds / 60 % 60), (int)(seconds % 60), fraction) -
           needless;
}

static sl_bytes interval_text(interval span, sl_number_text *room)
{
    enum { PART = 64 };
    char *at = room->data;
    if (span.months != 0)
        at += snprintf(at, PART, "%d month%s ", span.months, span.months == 1 ? "" : "s");
    if (span.days != 0)
        at += snprintf(at, PART, "%d day%s ", span.days, span.days == 1 ? "" : "s");
    if (span.nanos == 0 && at > room->data)
        return (sl_bytes){room->data, (size_t)(at - 1 - room->data)};
    if (span.nanos < 0)
        *at++ = '-';
    at += print_clock(at, PART, span.nanos < 0 ? -(uint64_t)span.nanos : (uint64_t)span.nanos);
    return (sl_bytes){room->data, (size_t)(at - room->data)};
}

static int64_t ticks_per_second(const sl_arrow_type *type)
{
    if (type->layout == SL_ARROW_SECONDS)
        return 1;
    return (int64_t)sl_power_of_ten(3 * (int)(type->field.unit - SL_UNIT_SECONDS));
}

static sl_status append_timestamp(sl_column *column, const sl_arrow_type *type, int64_t ticks,
                                  const sl_cast_rules *rules, sl_error *err)
{
    const int64_t per_second = ticks_per_second(type);
    sl_instant time = {sl_floor_div(ticks, per_second),
                       (int32_t)(sl_floor_mod(ticks, per_second) * (SL_SECOND_NANOS / per_second))};
    if (!type->field.wall_clock || time.seconds < -FAR_SECONDS || time.seconds > FAR_SECONDS)
        return sl_append_instant(column, time, rules, err);
    const sl_field *target = column->field;
    sl_cast_rules clock_rules = *rules;
    const bool needs_instant =
        target->type == SL_TYPE_TIMESTAMP
            ? !target->wall_clock
            : target->type >= SL_TYPE_INT8 && target->type <= SL_TYPE_DECIMAL;
    if (needs_instant) {
        SL_TRY(sl_check_clock_exists(column, time.seconds, rules, err));
        time.seconds = sl_zone_resolve(rules->zone, time.seconds);
    } else {
        clock_rules.zone = sl_zone_utc();
    }
    return sl_append_instant(column, time, &clock_rules, err);
}

/* Dates and times of day go as ISO 8601 text, which the job's patterns must not get to read. */
static sl_status append_calendar(sl_column *column, const sl_arrow_type *type, int64_t count,
                                 const sl_cast_rules *rules, sl_error *err)
{
    sl_cast_rules iso_rules = *rules;
    iso_rules.pattern_count = 0;
    char text[64];
    int size = 0;
    if (type->field.type == SL_TYPE_DATE) {
        const sl_date date = sl_date_of(count);
        size =
            snprintf(text, sizeof text, "%04" PRId64 "-%02d-%02d", date.year, date.month, date.day);
        if (date.year < 1 || date.year > 9999)
            return sl_cast_refuse(column, sl_bytes_of(text), "outside the years 1 to 9999", err);
    } else {
        size =
            print_clock(text, sizeof text,
                        (sl_uint128)count * (uint64_t)(SL_SECOND_NANOS / ticks_per_second(type)));
    }
    return sl_append_scalar_text(column, (sl_bytes){text, (size_t)size}, &iso_rules, err);
}

static sl_status append_number(sl_column *column, const sl_field *source, const void *values,
                               size_t index, sl_arrow_rules rules, sl_error *err)
{
    const sl_type target = column->field->type;
    sl_number_text room;
    if (rules.refuse_numbers_as_times && target >= SL_TYPE_DATE && target <= SL_TYPE_TIMESTAMP)
        return SL_FAIL(err, SL_DATA, "a number is not a time; from_unixtime makes one of seconds");
    if (source->type == SL_TYPE_DOUBLE)
        return sl_append_double(column, ((const double *)values)[index], rules.cast, err);
    if (source->type == SL_TYPE_FLOAT) {
        const float value = ((const float *)values)[index];
        const bool exact = target >= SL_TYPE_INT8 && target <= SL_TYPE_DOUBLE;
        return sl_append_double(column, exact ? value : widen(value, &room), rules.cast, err);
    }
    const bool is_signed = source->type < SL_TYPE_UINT8 || source->type > SL_TYPE_UINT64;
    const sl_int128 value = sl_arrow_integer(values, index, sl_field_width(source), is_signed);
    if (source->scale == 0 && value == (int64_t)value)
        return sl_append_int(column, (int64_t)value, rules.cast, err);
    return sl_append_number(column, decimal_text(value, source->scale, &room), rules.cast, err);
}

static sl_bytes text_at(const sl_arrow_type *type, const struct ArrowArray *array, size_t index,
                        sl_number_text *room)
{
    const char *values = array->buffers[1];
    if (type->layout == SL_ARROW_INTERVAL)
        return interval_text(((const interval *)array->buffers[1])[index], room);
    if (type->layout == SL_ARROW_DICTIONARY)
        return bytes_at(array->dictionary,
                        (size_t)(array->dictionary->offset +
                                 sl_arrow_integer(values, index, type->index_width, false)));
    if (type->field.type != SL_TYPE_FIXED_BINARY)
        return bytes_at(array, index);
    const size_t size = (size_t)type->field.fixed_size;
    return (sl_bytes){values + index * size, size};
}

sl_status sl_arrow_append_value(sl_column *column, const sl_arrow_type *type,
                                const struct ArrowArray *array, size_t index, sl_arrow_rules rules,
                                sl_error *err)
{
    const sl_field *source = &type->field;
    const void *values = array->buffers[1];
    sl_number_text room;
    if (source->type <= SL_TYPE_FIXED_BINARY)
        return sl_append_scalar_text(column, text_at(type, array, index, &room), rules.cast, err);
    if (source->type == SL_TYPE_BOOL)
        return sl_append_bool(column, sl_bit(values, index), err);
    if (source->type <= SL_TYPE_DECIMAL)
        return append_number(column, source, values, index, rules, err);
    if (rules.refuse_numbers_as_times && column->field->type >= SL_TYPE_INT8 &&
        column->field->type <= SL_TYPE_DECIMAL)
        return SL_FAIL(err, SL_DATA, "a time is not a number; unix_timestamp gives its seconds");
    const int64_t count = (int64_t)sl_arrow_integer(values, index, sl_field_width(source), true);
    if (source->type == SL_TYPE_TIMESTAMP)
        return append_timestamp(column, type, count, rules.cast, err);
    return append_calendar(column, type, count, rules.cast, err);
}
