#include "format/text/spell.h"

#include <math.h>

#include "base/base64.h"
#include "base/zone.h"
#include "batch/number.h"
#include "batch/traits.h"
#include "format/text/quick.h"
#include "sluice/render.h"

enum { ROOM = 64 };

/* Below 10^8, as eight digits with the first in the lowest byte. Each step halves the lanes. */
SL_INLINE uint64_t eight_digits(uint64_t value)
{
    const uint64_t fours = value / 10000 | (value % 10000) << 32;
    const uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007F0000007FU;
    const uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
    const uint64_t tens = (twos * 103 >> 10) & 0x000F000F000F000FU;
    return tens | (twos - tens * 10) << 8;
}

/* These two may write up to seven bytes past the end that they return. */
SL_INLINE char *put_padded(char *to, uint64_t value, int width)
{
    for (; width > 8; value %= (uint64_t)sl_quick_power(width)) {
        const int lead = (width - 1) % 8 + 1;
        width -= lead;
        const uint64_t digits = eight_digits(value / (uint64_t)sl_quick_power(width));
        sl_store64(to, (digits | SL_EACH_BYTE('0')) >> (64 - 8 * lead));
        to += lead;
    }
    sl_store64(to, (eight_digits(value) | SL_EACH_BYTE('0')) >> (64 - 8 * width));
    return to + width;
}

static char *put_number(char *to, uint64_t value)
{
    if (value >= 100000000)
        return put_padded(put_number(to, value / 100000000), value % 100000000, 8);
    const uint64_t digits = eight_digits(value);
    const int zeros = __builtin_ctzll(digits | (uint64_t)1 << 56) / 8;
    sl_store64(to, (digits | SL_EACH_BYTE('0')) >> 8 * zeros);
    return to + 8 - zeros;
}

static void put_scaled(sl_buffer *out, bool negative, uint64_t digits, int scale)
{
    char *to = sl_buffer_reserve(out, ROOM);
    *to = '-';
    to += negative;
    if (scale == 0) {
        to = put_number(to, digits);
    } else {
        const uint64_t one = (uint64_t)sl_quick_power(scale);
        to = put_number(to, digits / one);
        *to++ = '.';
        to = put_padded(to, digits % one, scale);
    }
    out->size = (size_t)(to - out->data);
}

static void spell_any(const sl_column *column, size_t row, const sl_text_style *style,
                      sl_buffer *out)
{
    sl_cast_to_text(column, row, &style->rules, out);
}

static void spell_integer(const sl_column *column, size_t row, const sl_text_style *style,
                          sl_buffer *out)
{
    (void)style;
    const unsigned unused = 64 - 8 * (unsigned)column->width;
    const int64_t value =
        (int64_t)(sl_load64(column->values.data + row * column->width) << unused) >> unused;
    put_scaled(out, value < 0, value < 0 ? -(uint64_t)value : (uint64_t)value, 0);
}

static void spell_decimal(const sl_column *column, size_t row, const sl_text_style *style,
                          sl_buffer *out)
{
    sl_int128 value = 0;
    memcpy(&value, column->values.data + row * sizeof value, sizeof value);
    const sl_uint128 size = value < 0 ? -(sl_uint128)value : (sl_uint128)value;
    if (size > UINT64_MAX || column->field->scale > SL_QUICK_DIGITS)
        spell_any(column, row, style, out);
    else
        put_scaled(out, value < 0, (uint64_t)size, column->field->scale);
}

/* Rewrites the plain digits from `start` on as Java does outside 0.001 to 10000000: 1.5E-7. */
static void use_exponent(sl_buffer *out, size_t start)
{
    sl_number_text digits;
    const char *text = sl_buffer_text(out) + start;
    const size_t lead = strspn(text, "0.");
    const int point = (int)strcspn(text, ".");
    int count = 0;
    for (const char *at = text + lead; *at; at++)
        if (*at != '.')
            digits.data[count++] = *at;
    while (count > 1 && digits.data[count - 1] == '0')
        count--;
    digits.data[count] = '0';
    out->size = start;
    sl_buffer_printf(out, "%c.%.*sE%d", digits.data[0], SL_MAX(count - 1, 1), digits.data + 1,
                     point - (int)lead - (lead == 0));
}

/* Most values were typed as short decimals, which a few divisions find again. */
static void spell_real(const sl_column *column, size_t row, const sl_text_style *style,
                       sl_buffer *out)
{
    const bool single = column->field->type == SL_TYPE_FLOAT;
    const void *values = column->values.data;
    const double value = single ? ((const float *)values)[row] : ((const double *)values)[row];
    const double size = fabs(value);
    const bool usual = size == 0 || (size >= 1e-3 && size < 1e7);
    for (int scale = 1; usual && size * (double)sl_quick_power(scale) < (single ? 1e6 : 1e15);
         scale++) {
        const double power = (double)sl_quick_power(scale);
        const int64_t digits = (int64_t)(size * power + 0.5);
        if (single ? (float)digits / (float)power == (float)size : (double)digits / power == size) {
            put_scaled(out, signbit(value), (uint64_t)digits, scale);
            return;
        }
    }
    const size_t start = out->size + (value < 0);
    spell_any(column, row, style, out);
    if (style->java_values && !usual && isfinite(value))
        use_exponent(out, start);
}

/* Three numbers below 100, as in 03:04:05. */
SL_INLINE char *put_pairs(char *to, uint64_t first, uint64_t second, uint64_t third,
                          const char *shape)
{
    const uint64_t pairs = first | second << 24 | third << 48;
    const uint64_t tens = (pairs * 103 >> 10) & 0x000F00000F00000FU;
    sl_store64(to, tens | (pairs - tens * 10) << 8 | sl_load64(shape));
    return to + 8;
}

static char *put_clock(char *to, uint64_t seconds, int32_t nanos, bool as_java)
{
    *to++ = ' ';
    to = put_pairs(to, seconds / SL_HOUR_SECONDS, seconds / 60 % 60, seconds % 60, "00:00:00");
    *to = '.';
    to[1] = '0';
    if (nanos == 0)
        return as_java ? to + 2 : to;
    char *end = put_padded(to + 1, (uint64_t)nanos, 9);
    while (end[-1] == '0')
        end--;
    return as_java ? end : to + 1 + (end - to + 1) / 3 * 3;
}

static void spell_time(const sl_column *column, size_t row, const sl_text_style *style,
                       sl_buffer *out)
{
    const sl_zone *zone = style->rules.zone;
    const sl_instant time = sl_column_time(column, row, &zone);
    const int64_t wall = time.seconds + sl_zone_offset(zone, time.seconds);
    const int64_t days = sl_floor_div(wall, SL_DAY_SECONDS);
    const sl_date date = sl_date_of(days);
    if (date.year < 0 || date.year > 9999) {
        spell_any(column, row, style, out);
        return;
    }
    const uint64_t year = (uint64_t)date.year;
    char *to = sl_buffer_reserve(out, ROOM);
    to[0] = (char)('0' + year / 1000);
    to[1] = (char)('0' + year / 100 % 10);
    to = put_pairs(to + 2, year % 100, (uint64_t)date.month, (uint64_t)date.day, "00-00-00");
    if (column->field->type == SL_TYPE_TIMESTAMP)
        to =
            put_clock(to, (uint64_t)(wall - days * SL_DAY_SECONDS), time.nanos, style->java_values);
    out->size = (size_t)(to - out->data);
}

static void spell_moment(const sl_column *column, size_t row, const sl_text_style *style,
                         sl_buffer *out)
{
    const sl_zone *zone = style->rules.zone;
    spell_time(column, row, style, out);
    sl_append_offset_if_repeated(sl_column_time(column, row, &zone).seconds, style->rules.zone,
                                 out);
}

/* Hive reads no offset, and a zone whose clocks never change needs none. */
static bool may_need_offset(const sl_field *field, const sl_text_style *style)
{
    const sl_zone *zone = style->rules.zone;
    return !style->java_values && !field->wall_clock && (zone->count > 0 || zone->rule);
}

static void spell_base64(const sl_column *column, size_t row, const sl_text_style *style,
                         sl_buffer *out)
{
    (void)style;
    sl_base64_encode(column->width > 0
                         ? (sl_bytes){column->values.data + row * column->width, column->width}
                         : sl_column_bytes(column, row),
                     out);
}

sl_speller sl_text_speller(const sl_field *field, const sl_text_style *style)
{
    switch (field->type) {
    case SL_TYPE_BINARY:
    case SL_TYPE_FIXED_BINARY:
        return style->spelling.base64 ? spell_base64 : spell_any;
    case SL_TYPE_INT8:
    case SL_TYPE_INT16:
    case SL_TYPE_INT32:
    case SL_TYPE_INT64:
        return spell_integer;
    case SL_TYPE_FLOAT:
    case SL_TYPE_DOUBLE:
        return spell_real;
    case SL_TYPE_DECIMAL:
        return spell_decimal;
    case SL_TYPE_DATE:
        return style->rules.date_text ? spell_any : spell_time;
    case SL_TYPE_TIMESTAMP:
        if (style->rules.datetime_text)
            return spell_any;
        return may_need_offset(field, style) ? spell_moment : spell_time;
    default:
        return spell_any;
    }
}
