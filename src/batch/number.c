#include "batch/number.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "batch/field.h"

/* A larger exponent means the same as this one: no text has so many digits to make up for it. */
#define EXPONENT_BOUND ((int64_t)1 << 40)
/* More digits than this never decide how a double is rounded, beyond being zero or not. */
#define DECISIVE_DIGITS 800
/* 5^27 is the last power of five below 2^63. */
#define MAX_WIDE_EXPONENT 27

const uint64_t sl_powers_of_ten[] = {1,
                                     10,
                                     100,
                                     1000,
                                     10000,
                                     100000,
                                     1000000,
                                     10000000,
                                     100000000,
                                     1000000000,
                                     10000000000,
                                     100000000000,
                                     1000000000000,
                                     10000000000000,
                                     100000000000000,
                                     1000000000000000,
                                     10000000000000000,
                                     100000000000000000,
                                     1000000000000000000,
                                     10000000000000000000U};

sl_int128 sl_power_of_ten(int exponent)
{
    if (exponent <= SL_SHORT_DIGITS)
        return sl_powers_of_ten[exponent];
    return (sl_int128)sl_powers_of_ten[SL_SHORT_DIGITS] *
           sl_powers_of_ten[exponent - SL_SHORT_DIGITS];
}

static bool take_sign(sl_cursor *text)
{
    return !sl_take(text, '+') && sl_take(text, '-');
}

static size_t take_mantissa(sl_cursor *text, uint64_t *mantissa)
{
    const char *start = text->at;
    for (; text->at < text->end && sl_is_digit(*text->at); text->at++)
        *mantissa = *mantissa * 10 + (uint64_t)(*text->at - '0');
    return (size_t)(text->at - start);
}

static bool take_exponent(sl_cursor *text, int64_t *exponent)
{
    const bool negative = take_sign(text);
    const char *start = text->at;
    int64_t size = 0;
    for (; text->at < text->end && sl_is_digit(*text->at); text->at++)
        size = SL_MIN(size * 10 + (*text->at - '0'), EXPONENT_BOUND);
    *exponent += negative ? -size : size;
    return text->at > start;
}

bool sl_number_scan(sl_bytes text, sl_number *number)
{
    sl_cursor rest = sl_cursor_of(text);
    const bool negative = take_sign(&rest);
    const char *start = rest.at;
    uint64_t mantissa = 0;
    const size_t whole = take_mantissa(&rest, &mantissa);
    const bool plain = rest.at == rest.end;
    const size_t fraction = sl_take(&rest, '.') ? take_mantissa(&rest, &mantissa) : 0;
    *number = (sl_number){.text = text,
                          .digits = {start, (size_t)(rest.at - start)},
                          .digit_count = whole + fraction,
                          .mantissa = mantissa,
                          .exponent = -(int64_t)fraction,
                          .negative = negative,
                          .plain = plain};
    if ((sl_take(&rest, 'e') || sl_take(&rest, 'E')) && !take_exponent(&rest, &number->exponent))
        return false;
    return rest.at == rest.end && number->digit_count > 0;
}

static sl_number_fit scale_digit_by_digit(const sl_number *number, int64_t shift, sl_int128 *value)
{
    const sl_int128 last_safe = sl_power_of_ten(SL_MAX_DECIMAL_DIGITS - 1) - 1;
    int64_t wanted = (int64_t)number->digit_count + shift;
    *value = 0;
    for (size_t i = 0; i < number->digits.size; i++) {
        const char digit = number->digits.data[i];
        if (digit == '.')
            continue;
        if (wanted-- <= 0) {
            if (digit != '0')
                return SL_NUMBER_CUT;
        } else if (*value > last_safe) {
            return SL_NUMBER_TOO_LARGE;
        } else {
            *value = *value * 10 + (digit - '0');
        }
    }
    for (; wanted > 0 && *value != 0; wanted--) {
        if (*value > last_safe)
            return SL_NUMBER_TOO_LARGE;
        *value *= 10;
    }
    return SL_NUMBER_EXACT;
}

sl_number_fit sl_number_scale(const sl_number *number, int scale, sl_int128 *value)
{
    const int64_t shift = number->exponent + scale;
    sl_number_fit fit = SL_NUMBER_EXACT;
    if (number->digit_count <= SL_SHORT_DIGITS && shift >= 0 && shift <= SL_SHORT_DIGITS)
        *value = (sl_int128)number->mantissa * sl_powers_of_ten[shift];
    else
        fit = scale_digit_by_digit(number, shift, value);
    if (number->negative)
        *value = -*value;
    return fit;
}

/* The digit that counts 10^place. */
static char digit_at(const sl_number *number, int64_t place)
{
    const int64_t index = (int64_t)number->digit_count - 1 - (place - number->exponent);
    if (index < 0 || index >= (int64_t)number->digit_count)
        return '0';
    const char *point = memchr(number->digits.data, '.', number->digits.size);
    const bool is_past_point = point && number->digits.data + index >= point;
    return number->digits.data[is_past_point ? index + 1 : index];
}

sl_number_fit sl_number_scale_rounded(const sl_number *number, int scale, sl_int128 *value)
{
    const sl_number_fit fit = sl_number_scale(number, scale, value);
    if (fit == SL_NUMBER_CUT && digit_at(number, -(int64_t)scale - 1) >= '5')
        *value += number->negative ? -1 : 1;
    return fit;
}

bool sl_number_fits_scale(const sl_number *number, int scale)
{
    int64_t excess = -number->exponent - scale;
    for (size_t i = number->digits.size; i > 0 && excess > 0; i--) {
        const char digit = number->digits.data[i - 1];
        if (digit != '0' && digit != '.')
            return false;
        excess -= digit == '0';
    }
    return true;
}

void sl_number_format_rounded(const sl_number *number, int scale, sl_buffer *out)
{
    if (number->negative)
        sl_buffer_append_byte(out, '-');
    const size_t start = out->size;
    /* The first digit is a zero, which a carry can reach. */
    const int64_t top = SL_MAX((int64_t)number->digit_count + number->exponent, SL_MAX(-scale, 0));
    for (int64_t place = top; place >= -(int64_t)scale; place--) {
        if (place == -1)
            sl_buffer_append_byte(out, '.');
        sl_buffer_append_byte(out, digit_at(number, place));
    }
    bool carries = digit_at(number, -(int64_t)scale - 1) >= '5';
    for (size_t i = out->size; carries && i > start; i--) {
        char *digit = &out->data[i - 1];
        if (*digit == '.')
            continue;
        carries = *digit == '9';
        *digit = (char)(carries ? '0' : *digit + 1);
    }
    for (int place = scale; place < 0; place++)
        sl_buffer_append_byte(out, '0');
}

bool sl_number_has_own_spelling(const sl_number *number, bool as_integer)
{
    const sl_bytes digits = number->digits;
    const bool has_exponent = digits.data + digits.size < number->text.data + number->text.size;
    return *number->text.data == '+' || (has_exponent && as_integer) ||
           (digits.size > 1 && digits.data[0] == '0' && digits.data[1] != '.');
}

bool sl_read_bit_string(sl_bytes text, uint64_t *number)
{
    *number = 0;
    for (size_t i = 0; i < text.size; i++) {
        if ((text.data[i] != '0' && text.data[i] != '1') || *number > UINT64_MAX / 2)
            return false;
        *number = 2 * *number + (text.data[i] == '1');
    }
    return text.size > 0;
}

bool sl_number_survives(const sl_number *number, double value, bool single)
{
    if (number->digit_count <= (size_t)(single ? FLT_DIG : DBL_DIG))
        return true;
    char digits[DECISIVE_DIGITS];
    int count = 0;
    int significant = 0;
    for (size_t i = 0; i < number->digits.size && count < DECISIVE_DIGITS; i++) {
        const char digit = number->digits.data[i];
        if (digit != '.' && (digit != '0' || count > 0))
            digits[count++] = digit;
        if (digit > '0')
            significant = count;
    }
    if (significant <= 1)
        return true;
    char shown[DECISIVE_DIGITS + sizeof ".e-308"];
    snprintf(shown, sizeof shown, "%.*e", significant - 1, fabs(value));
    return shown[0] == digits[0] && memcmp(shown + 2, digits + 1, (size_t)significant - 1) == 0;
}

/* When both operands are exact in the type, one operation rounds once and so correctly. */
static bool round_narrow(uint64_t mantissa, int64_t exponent, bool single, double *value)
{
    if (mantissa >> (single ? FLT_MANT_DIG : DBL_MANT_DIG) != 0 ||
        llabs(exponent) > (single ? 10 : SL_SHORT_DIGITS))
        return false;
    const uint64_t power = sl_powers_of_ten[llabs(exponent)];
    if (single)
        *value = exponent < 0 ? (float)mantissa / (float)power : (float)mantissa * (float)power;
    else
        *value = exponent < 0 ? (double)mantissa / (double)power : (double)mantissa * (double)power;
    return true;
}

/* 10^n is 5^n * 2^n. The product with 5^n is exact in 128 bits; a quotient has 64 bits or more,
 * and its last one keeps the remainder's say in the rounding. */
static double round_wide(uint64_t mantissa, int exponent, bool single)
{
    const uint64_t fives = (uint64_t)(sl_power_of_ten(abs(exponent)) >> abs(exponent));
    sl_uint128 bits = (sl_uint128)mantissa * fives;
    if (exponent < 0) {
        const int shift = 64 + __builtin_clzll(mantissa);
        const sl_uint128 dividend = (sl_uint128)mantissa << shift;
        bits = dividend / fives;
        bits |= bits * fives != dividend;
        exponent -= shift;
    }
    return single ? ldexpf((float)bits, exponent) : ldexp((double)bits, exponent);
}

/* With both operands shifted to the top, one hardware division gives 62 bits or more. */
double sl_divide_long_mantissa(uint64_t mantissa, int exponent)
{
    const int mantissa_shift = __builtin_clzll(mantissa);
    const int divisor_shift = __builtin_clzll(sl_powers_of_ten[exponent]);
    const uint64_t divisor = sl_powers_of_ten[exponent] << divisor_shift;
    const sl_uint128 dividend = (sl_uint128)(mantissa << mantissa_shift) << 62;
    const uint64_t quotient = (uint64_t)(dividend / divisor);
    const bool has_remainder = quotient * divisor != (uint64_t)dividend;
    const union {
        uint64_t bits;
        double value;
    } scale = {(uint64_t)(DBL_MAX_EXP - 1 + divisor_shift - mantissa_shift - 62)
               << (DBL_MANT_DIG - 1)};
    return (double)(int64_t)(quotient | has_remainder) * scale.value;
}

/* The text for strtod has no decimal point, which is the part that depends on the locale. */
static bool round_long(const sl_number *number, bool single, double *value)
{
    char text[DECISIVE_DIGITS + sizeof "1e-9223372036854775808"];
    size_t used = 0;
    int64_t exponent = number->exponent;
    bool dropped = false;
    for (size_t i = 0; i < number->digits.size; i++) {
        const char digit = number->digits.data[i];
        if (digit == '.' || (digit == '0' && used == 0))
            continue;
        if (used < DECISIVE_DIGITS) {
            text[used++] = digit;
        } else {
            dropped = dropped || digit != '0';
            exponent++;
        }
    }
    snprintf(text + used, sizeof text - used, "%de%" PRId64, dropped, exponent - 1);
    *value = single ? strtof(text, NULL) : strtod(text, NULL);
    return *value != 0 || used == 0;
}

bool sl_number_round(const sl_number *number, bool single, double *value)
{
    if (number->digit_count > SL_SHORT_DIGITS || llabs(number->exponent) > MAX_WIDE_EXPONENT) {
        if (!round_long(number, single, value))
            return false;
    } else if (number->mantissa == 0) {
        *value = 0;
    } else if (!round_narrow(number->mantissa, number->exponent, single, value)) {
        *value = round_wide(number->mantissa, (int)number->exponent, single);
    }
    if (number->negative)
        *value = -*value;
    return isfinite(*value);
}

sl_bytes sl_format_int(int64_t value, sl_number_text *room)
{
    char *end = room->data + sizeof room->data;
    char *at = end;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do {
        *--at = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest > 0);
    if (value < 0)
        *--at = '-';
    return (sl_bytes){at, (size_t)(end - at)};
}

/* For what people type, such as prices: both sides of the division are exact, so it rounds as
 * parsing does, and no other decimal of DBL_DIG digits gives the same double. Else returns 0. */
static int few_digits(double size, char *digits, int *point)
{
    enum { PLACES = 6 };
    const double scale = 1e6;
    int64_t scaled = size < 1e9 ? (int64_t)(size * scale + 0.5) : 0;
    if (scaled == 0 || (double)scaled / scale != size)
        return 0;
    int zeros = 0;
    for (; scaled % 10 == 0; scaled /= 10)
        zeros++;
    sl_number_text room;
    const sl_bytes text = sl_format_int(scaled, &room);
    memcpy(digits, text.data, text.size);
    *point = (int)text.size + zeros - PLACES;
    return (int)text.size;
}

/* Returns how many digits there are; `point` of them come before the decimal point. */
static int shortest_digits(double size, char *digits, int *point)
{
    const int few = few_digits(size, digits, point);
    if (few > 0)
        return few;
    char text[40];
    /* Any decimal of DBL_DIG digits survives a normal double, so no shorter try is needed. */
    for (int count = size < DBL_MIN ? 1 : DBL_DIG; count <= DBL_DECIMAL_DIG; count++) {
        snprintf(text, sizeof text, "%.*e", count - 1, size);
        if (strtod(text, NULL) == size)
            break;
    }
    int count = 0;
    const char *at = text;
    for (; *at != 'e'; at++)
        if (sl_is_digit(*at))
            digits[count++] = *at;
    while (count > 1 && digits[count - 1] == '0')
        count--;
    *point = (int)strtol(at + 1, NULL, 10) + 1;
    return count;
}

sl_bytes sl_format_float(float value, sl_number_text *room)
{
    /* Any decimal of FLT_DIG digits survives a normal float, so no shorter try is needed. */
    for (int count = fabsf(value) < FLT_MIN ? 1 : FLT_DIG;; count++) {
        snprintf(room->data, sizeof room->data, "%.*e", count - 1, (double)value);
        if (strtof(room->data, NULL) == value)
            return sl_format_double(strtod(room->data, NULL), room);
    }
}

sl_bytes sl_format_double(double value, sl_number_text *room)
{
    char digits[DBL_DECIMAL_DIG];
    int point = 0;
    const int count = shortest_digits(fabs(value), digits, &point);
    /* As Java does, a whole number below ten million gets ".0". */
    const int end = SL_MAX(count, point <= 7 ? point + 1 : point);
    char *at = room->data;
    if (signbit(value))
        *at++ = '-';
    for (int place = SL_MIN(0, point - 1); place < end; place++) {
        if (place == point)
            *at++ = '.';
        *at++ = (char)(place >= 0 && place < count ? digits[place] : '0');
    }
    return (sl_bytes){room->data, (size_t)(at - room->data)};
}
