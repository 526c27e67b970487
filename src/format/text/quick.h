/* The commonest spellings of values, read without the general casts. Each function appends the
 * value that the casts would, or returns false and leaves the text to them. */
#ifndef SLUICE_FORMAT_TEXT_QUICK_H
#define SLUICE_FORMAT_TEXT_QUICK_H

#include "base/calendar.h"
#include "base/text.h"
#include "base/word.h"
#include "batch/number.h"
#include "sluice/cast.h"

enum { SL_QUICK_DIGITS = 18 };

SL_INLINE int64_t sl_quick_power(int exponent)
{
    return (int64_t)sl_powers_of_ten[exponent];
}

/* Of 1 to 8 digits. Reads eight bytes. */
SL_INLINE bool sl_quick_word(const char *text, size_t size, uint64_t *value)
{
    uint64_t word = (sl_load64(text) ^ SL_EACH_BYTE('0')) << (64 - 8 * size);
    if (((word + SL_EACH_BYTE(0x76)) | word) & SL_EACH_BYTE(0x80))
        return false;
    word = (word * (10 * 0x100 + 1) >> 8) & 0x00FF00FF00FF00FFU;
    word = (word * (100 * 0x10000 + 1) >> 16) & 0x0000FFFF0000FFFFU;
    *value = word * (10000 * 0x100000000U + 1) >> 32;
    return true;
}

SL_INLINE bool sl_quick_digits(const char *text, size_t size, uint64_t *value)
{
    if (size - 1 >= SL_QUICK_DIGITS)
        return false;
    size_t done = (size - 1) % 8 + 1;
    if (!sl_quick_word(text, done, value))
        return false;
    for (uint64_t more = 0; done < size; done += 8) {
        if (!sl_quick_word(text + done, 8, &more))
            return false;
        *value = *value * 100000000 + more;
    }
    return true;
}

/* Whether a number is sure to convert back: it has no leading zero, and fits a double. */
SL_INLINE bool sl_quick_is_exact(sl_bytes text)
{
    const size_t sign = text.size > 0 && *text.data == '-' ? 1 : 0;
    const bool has_leading_zero =
        text.size > sign + 1 && text.data[sign] == '0' && text.data[sign + 1] != '.';
    return !has_leading_zero && text.size <= DBL_DIG;
}

SL_INLINE bool sl_quick_integer(sl_column *column, sl_bytes text)
{
    const bool negative = text.size > 0 && *text.data == '-';
    uint64_t digits = 0;
    if (!sl_quick_digits(text.data + negative, text.size - negative, &digits) ||
        digits >> (8 * column->width - 1))
        return false;
    /* Little-endian; the buffer's slack takes what a narrower type has no room for. */
    sl_store64(sl_buffer_extend(&column->values, column->width), negative ? -digits : digits);
    column->length++;
    return true;
}

/* -12.345 has the digits 12345 and the scale 3. */
typedef struct sl_quick_number {
    int64_t digits;
    int scale;
    bool negative;
} sl_quick_number;

SL_INLINE bool sl_quick_scan(sl_bytes text, sl_quick_number *number)
{
    sl_cursor rest = {text.data, text.data + text.size};
    const bool negative = sl_take(&rest, '-');
    const char *start = rest.at;
    const char *point = NULL;
    int64_t digits = 0;
    if (text.size > SL_QUICK_DIGITS)
        return false;
    for (; rest.at < rest.end; rest.at++) {
        if (SL_LIKELY(sl_is_digit(*rest.at)))
            digits = digits * 10 + (*rest.at - '0');
        else if (*rest.at == '.' && !point)
            point = rest.at;
        else
            return false;
    }
    *number = (sl_quick_number){digits, point ? (int)(rest.end - point - 1) : 0, negative};
    return rest.end - start > (point != NULL);
}

SL_INLINE bool sl_quick_decimal(sl_column *column, sl_bytes text)
{
    const sl_field *field = column->field;
    sl_quick_number number;
    if (!sl_quick_scan(text, &number))
        return false;
    const int shift = field->scale - number.scale;
    if (shift < 0 || shift > SL_QUICK_DIGITS ||
        number.digits >= sl_quick_power(SL_MIN(field->precision - shift, SL_QUICK_DIGITS)))
        return false;
    const sl_int128 value =
        (sl_int128)(number.negative ? -number.digits : number.digits) * sl_quick_power(shift);
    sl_column_push_fixed(column, &value, sizeof value);
    return true;
}

/* Both operands are exact, so the division rounds once. */
SL_INLINE bool sl_quick_double(sl_column *column, sl_bytes text)
{
    sl_quick_number number;
    if (!sl_quick_scan(text, &number) || number.digits >> 53)
        return false;
    const double size = (double)number.digits / (double)sl_quick_power(number.scale);
    sl_column_push_fixed(column, &(double){number.negative ? -size : size}, sizeof size);
    return true;
}

/* Eight bytes laid out as `shape`, in which a 0 is any digit. Byte n of `pairs` becomes the number
 * that the digits n and n + 1 make. */
SL_INLINE bool sl_quick_pairs(const char *text, const char *shape, uint64_t *pairs)
{
    const uint64_t marks = (uint64_t)0xFF << 16 | (uint64_t)0xFF << 40;
    const uint64_t word = sl_load64(text) ^ sl_load64(shape);
    *pairs = word * 10 + (word >> 8);
    return !((((word + SL_EACH_BYTE(0x76)) | word) & SL_EACH_BYTE(0x80)) | (word & marks));
}

/* 2024-01-02 */
SL_INLINE bool sl_quick_days(const char *text, int64_t *days)
{
    uint64_t century = 0;
    uint64_t pairs = 0;
    if (!sl_quick_word(text, 2, &century) || !sl_quick_pairs(text + 2, "00-00-00", &pairs))
        return false;
    const sl_date date = {(int64_t)century * 100 + (uint8_t)pairs, (uint8_t)(pairs >> 24),
                          (uint8_t)(pairs >> 48)};
    *days = sl_days_of(date);
    return date.year > 0 && sl_date_is_valid(date);
}

SL_INLINE bool sl_quick_date(sl_column *column, sl_bytes text)
{
    int64_t days = 0;
    if (text.size != strlen("2024-01-02") || !sl_quick_days(text.data, &days))
        return false;
    sl_column_push_fixed(column, &(int32_t){(int32_t)days}, sizeof(int32_t));
    return true;
}

/* 2024-01-02 03:04:05 with up to six more digits, into a column of microseconds. */
SL_INLINE bool sl_quick_timestamp(sl_column *column, sl_bytes text, const sl_cast_rules *rules)
{
    const size_t whole = strlen("2024-01-02 03:04:05");
    const size_t places = text.size - whole - 1;
    int64_t days = 0;
    uint64_t pairs = 0;
    uint64_t fraction = 0;
    if (text.size != whole && (text.size < whole + 2 || places > 6 || text.data[whole] != '.' ||
                               !sl_quick_word(text.data + whole + 1, places, &fraction)))
        return false;
    if (!sl_quick_days(text.data, &days) || text.data[10] != ' ' ||
        !sl_quick_pairs(text.data + 11, "00:00:00", &pairs))
        return false;
    const int64_t hour = (uint8_t)pairs;
    const int64_t minute = (uint8_t)(pairs >> 24);
    const int64_t second = (uint8_t)(pairs >> 48);
    if (hour > 23 || minute > 59 || second > 59)
        return false;
    const int64_t wall = days * SL_DAY_SECONDS + hour * SL_HOUR_SECONDS + minute * 60 + second;
    const int64_t seconds = column->field->wall_clock ? wall : sl_zone_resolve(rules->zone, wall);
    /* A time that the clocks skip is left to the casts. */
    if (rules->exact && !column->field->wall_clock &&
        seconds + sl_zone_offset(rules->zone, seconds) != wall)
        return false;
    const int64_t micros =
        seconds * 1000000 + (fraction ? (int64_t)fraction * sl_quick_power(6 - (int)places) : 0);
    sl_column_push_fixed(column, &micros, sizeof micros);
    return true;
}

/* A short copy of fixed size is quicker than an exact one. Reads up to 32 bytes past the text. */
SL_INLINE void sl_quick_copy(sl_buffer *out, sl_bytes text)
{
    char *to = sl_buffer_extend(out, text.size);
    if (SL_LIKELY(text.size <= 32))
        memcpy(to, text.data, 32);
    else
        memcpy(to, text.data, text.size);
}

#endif
