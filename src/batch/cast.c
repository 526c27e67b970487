#include "sluice/cast.h"

#include <math.h>
#include <stdio.h>

#include "base/text.h"
#include "base/utf8.h"
#include "batch/cast_time.h"
#include "batch/rounding.h"
#include "batch/traits.h"

#define UUID_SIZE 16

int64_t *sl_rounded_numbers(void)
{
    static _Thread_local int64_t count;
    return &count;
}

static bool is_integer(sl_type type)
{
    return type >= SL_TYPE_INT8 && type <= SL_TYPE_UINT64;
}

static bool is_real(sl_type type)
{
    return type == SL_TYPE_FLOAT || type == SL_TYPE_DOUBLE;
}

static bool is_time(sl_type type)
{
    return type >= SL_TYPE_DATE && type <= SL_TYPE_TIMESTAMP;
}

static bool takes_any_text(sl_type type)
{
    return type == SL_TYPE_STRING || type == SL_TYPE_BINARY;
}

/* Appends the value if the integer column can hold it. */
static bool push_integer(sl_column *column, sl_int128 value)
{
    const unsigned bits = 8 * (unsigned)column->width;
    const sl_int128 least =
        column->field->type <= SL_TYPE_INT64 ? -((sl_int128)1 << (bits - 1)) : 0;
    if (value < least || value >= least + ((sl_int128)1 << bits))
        return false;
    /* Little-endian, so a narrower type is the start of this one; the buffer's slack takes the
     * rest. */
    const uint64_t word = (uint64_t)value;
    memcpy(sl_buffer_extend(&column->values, column->width), &word, sizeof word);
    column->length++;
    return true;
}

static void push_real(sl_column *column, double value)
{
    if (column->field->type == SL_TYPE_FLOAT)
        sl_column_push_fixed(column, &(float){(float)value}, sizeof(float));
    else
        sl_column_push_fixed(column, &value, sizeof value);
}

static sl_status number_to_integer(sl_column *column, const sl_number *number,
                                   const sl_cast_rules *rules, sl_error *err)
{
    sl_int128 value = 0;
    const sl_number_fit fit = sl_number_scale_rounded(number, 0, &value);
    if (fit == SL_NUMBER_CUT && !sl_may_round(rules, true))
        return sl_cast_refuse(column, number->text, sl_rounding_refusal(true), err);
    if (fit == SL_NUMBER_TOO_LARGE || !push_integer(column, value))
        return sl_cast_refuse(column, number->text, "out of range", err);
    if (fit == SL_NUMBER_CUT)
        ++*sl_rounded_numbers();
    return SL_OK;
}

static sl_status number_to_decimal(sl_column *column, const sl_number *number,
                                   const sl_cast_rules *rules, sl_error *err)
{
    const sl_int128 bound = sl_power_of_ten(column->field->precision);
    sl_int128 value = 0;
    const sl_number_fit fit = sl_number_scale_rounded(number, column->field->scale, &value);
    if (fit == SL_NUMBER_TOO_LARGE || value >= bound || value <= -bound)
        return sl_cast_refuse(column, number->text, "out of range", err);
    if (fit == SL_NUMBER_CUT && sl_field_has_trait(column->field, SL_TRAIT_UNALTERED))
        return sl_cast_refuse(column, number->text, SL_WOULD_BE_ALTERED, err);
    if (fit == SL_NUMBER_CUT && !sl_may_round(rules, false))
        return sl_cast_refuse(column, number->text, sl_rounding_refusal(false), err);
    if (fit == SL_NUMBER_CUT)
        ++*sl_rounded_numbers();
    sl_column_push_fixed(column, &value, sizeof value);
    return SL_OK;
}

static sl_status number_to_real(sl_column *column, const sl_number *number,
                                const sl_cast_rules *rules, sl_error *err)
{
    const bool single = column->field->type == SL_TYPE_FLOAT;
    double value = 0;
    if (!sl_number_round(number, single, &value))
        return sl_cast_refuse(column, number->text, "out of range", err);
    if (rules->exact && !sl_number_survives(number, value, single))
        return sl_cast_refuse(column, number->text, "it would lose digits" SL_BUT_EXACT, err);
    push_real(column, value);
    return SL_OK;
}

static sl_status number_to_bool(sl_column *column, const sl_number *number,
                                const sl_cast_rules *rules, sl_error *err)
{
    if (!number->plain)
        return sl_cast_refuse(column, number->text, "among numbers only integers convert", err);
    if (rules->exact)
        return sl_cast_refuse(column, number->text, "it is a number" SL_BUT_EXACT, err);
    sl_int128 value = 0;
    sl_number_scale(number, 0, &value);
    sl_column_push_bool(column, value != 0);
    return SL_OK;
}

sl_status sl_append_number(sl_column *column, sl_bytes literal, const sl_cast_rules *rules,
                           sl_error *err)
{
    static const sl_cast_rules usual_rules = {0};
    rules = rules ? rules : &usual_rules;
    const sl_type type = column->field->type;
    sl_number number;
    if (!sl_number_scan(literal, &number))
        return sl_cast_refuse(column, literal, "not a number", err);
    if (rules->exact && type >= SL_TYPE_INT8 && type <= SL_TYPE_DECIMAL &&
        sl_number_has_own_spelling(&number, is_integer(type)))
        return sl_cast_refuse(column, literal, "it would lose its spelling" SL_BUT_EXACT, err);
    if (is_integer(type))
        return number_to_integer(column, &number, rules, err);
    if (is_real(type))
        return number_to_real(column, &number, rules, err);
    if (type == SL_TYPE_DECIMAL)
        return number_to_decimal(column, &number, rules, err);
    if (is_time(type))
        return sl_cast_number_to_time(column, &number, rules, err);
    if (type == SL_TYPE_BOOL)
        return number_to_bool(column, &number, rules, err);
    if (!takes_any_text(type))
        return sl_cast_refuse(column, literal, NULL, err);
    sl_column_push_bytes(column, literal);
    return SL_OK;
}

sl_status sl_append_null(sl_column *column, sl_error *err)
{
    if (!column->field->nullable)
        return SL_FAIL(err, SL_DATA, "it is required, but null");
    sl_column_push_null(column);
    return SL_OK;
}

sl_status sl_append_bool(sl_column *column, bool value, sl_error *err)
{
    const sl_type type = column->field->type;
    const sl_bytes word = sl_bytes_of(value ? "true" : "false");
    if (type == SL_TYPE_BOOL)
        sl_column_push_bool(column, value);
    else if (takes_any_text(type))
        sl_column_push_bytes(column, word);
    else if (is_integer(type) || is_real(type) || type == SL_TYPE_DECIMAL)
        return sl_append_int(column, value, NULL, err);
    else
        return sl_cast_refuse(column, word, NULL, err);
    return SL_OK;
}

sl_status sl_append_int(sl_column *column, int64_t value, const sl_cast_rules *rules, sl_error *err)
{
    if (is_integer(column->field->type) && push_integer(column, value))
        return SL_OK;
    sl_number_text room;
    return sl_append_number(column, sl_format_int(value, &room), rules, err);
}

static sl_bytes double_to_text(double value, sl_number_text *room)
{
    if (isfinite(value))
        return sl_format_double(value, room);
    return sl_bytes_of(isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity");
}

sl_status sl_append_double(sl_column *column, double value, const sl_cast_rules *rules,
                           sl_error *err)
{
    const sl_type type = column->field->type;
    const bool fits_float =
        isinf((float)value) == isinf(value) && ((float)value == 0) == (value == 0);
    if (type == SL_TYPE_DOUBLE || (type == SL_TYPE_FLOAT && fits_float)) {
        push_real(column, value);
        return SL_OK;
    }
    /* Past 2^53 the shortest digits are not the exact ones. */
    if (is_integer(type) && fabs(value) < 0x1p64 && value == trunc(value) &&
        push_integer(column, (sl_int128)value))
        return SL_OK;
    sl_number_text room;
    const sl_bytes text = double_to_text(value, &room);
    if (type == SL_TYPE_FLOAT || type == SL_TYPE_BOOL)
        return sl_cast_refuse(column, text, type == SL_TYPE_FLOAT ? "out of range" : NULL, err);
    if (takes_any_text(type))
        return sl_append_scalar_text(column, text, rules, err);
    return sl_append_number(column, text, rules, err);
}

static sl_status text_to_string(sl_column *column, sl_bytes text, sl_error *err)
{
    const size_t valid = sl_utf8_valid_prefix(text);
    if (valid < text.size) {
        char reason[64];
        snprintf(reason, sizeof reason, "invalid UTF-8 at byte %zu", valid);
        return sl_cast_refuse(column, text, reason, err);
    }
    sl_column_push_bytes(column, text);
    return SL_OK;
}

/* 123e4567-e89b-12d3-a456-426614174000 */
static bool read_uuid(sl_bytes text, unsigned char *bytes)
{
    sl_cursor rest = sl_cursor_of(text);
    for (int half = 0; half < 2 * UUID_SIZE; half++) {
        if (half >= 8 && half <= 20 && half % 4 == 0 && !sl_take(&rest, '-'))
            return false;
        const int digit = sl_ascii_lower(sl_cursor_peek(&rest));
        if (!sl_is_digit((char)digit) && (digit < 'a' || digit > 'f'))
            return false;
        bytes[half / 2] |= (digit <= '9' ? digit - '0' : digit - 'a' + 10) << (half % 2 ? 0 : 4);
        rest.at++;
    }
    return rest.at == rest.end;
}

static sl_status text_to_fixed(sl_column *column, sl_bytes text, sl_error *err)
{
    unsigned char uuid[UUID_SIZE] = {0};
    if (column->width == UUID_SIZE && read_uuid(text, uuid))
        text = (sl_bytes){(const char *)uuid, sizeof uuid};
    if (text.size != column->width) {
        char reason[96];
        snprintf(reason, sizeof reason, "it has %zu bytes, and the field takes exactly %zu",
                 text.size, column->width);
        return sl_cast_refuse(column, text, reason, err);
    }
    sl_column_push_fixed(column, text.data, text.size);
    return SL_OK;
}

static sl_status text_to_bool(sl_column *column, sl_bytes text, sl_error *err)
{
    const bool value = sl_is_word(text, "true");
    if (!value && !sl_is_word(text, "false"))
        return sl_cast_refuse(column, text, "neither true nor false", err);
    sl_column_push_bool(column, value);
    return SL_OK;
}

static bool read_non_finite(sl_bytes text, double *value)
{
    sl_cursor rest = sl_cursor_of(text);
    const bool negative = !sl_take(&rest, '+') && sl_take(&rest, '-');
    const sl_bytes word = sl_cursor_rest(&rest);
    const bool infinite = sl_is_word(word, "Infinity") || sl_is_word(word, "inf");
    *value = !infinite ? NAN : negative ? -INFINITY : INFINITY;
    return infinite || sl_is_word(text, "NaN");
}

static bool is_blank(sl_bytes text)
{
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] != ' ' && text.data[i] != '\t')
            return false;
    return true;
}

sl_status sl_append_scalar_text(sl_column *column, sl_bytes text, const sl_cast_rules *rules,
                                sl_error *err)
{
    const sl_type type = column->field->type;
    double value = 0;
    if (type == SL_TYPE_STRING)
        return text_to_string(column, text, err);
    if (type == SL_TYPE_FIXED_BINARY)
        return text_to_fixed(column, text, err);
    if (type >= SL_TYPE_BOOL && type <= SL_TYPE_TIMESTAMP && is_blank(text))
        return sl_append_null(column, err);
    if (type == SL_TYPE_BOOL)
        return text_to_bool(column, text, err);
    if (is_time(type))
        return sl_cast_text_to_time(column, text, rules, err);
    if (sl_field_is_nested(column->field))
        return sl_cast_refuse(column, text, NULL, err);
    if (type == SL_TYPE_BINARY)
        sl_column_push_bytes(column, text);
    else if (is_real(type) && read_non_finite(text, &value))
        push_real(column, value);
    else
        return sl_append_number(column, text, rules, err);
    return SL_OK;
}
