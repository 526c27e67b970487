/* Decimal literals, and their exact or correctly rounded values. */
#ifndef SLUICE_BATCH_NUMBER_H
#define SLUICE_BATCH_NUMBER_H

#include <float.h>

#include "sluice/batch.h"

__extension__ typedef unsigned __int128 sl_uint128;

/* Borrows its text. The value is the digits, as one integer, times 10^exponent. */
typedef struct sl_number {
    sl_bytes text;
    sl_bytes digits; /* With the decimal point among them, if there is one. */
    size_t digit_count;
    uint64_t mantissa; /* The digits' value, if there are at most SL_SHORT_DIGITS. */
    int64_t exponent;
    bool negative;
    bool plain; /* Written without a point or an exponent. */
} sl_number;

#define SL_SHORT_DIGITS 19

/* Sign, digits, fraction and exponent, as in +5, .5, 5. and 1e3; nothing else, not even spaces. */
bool sl_number_scan(sl_bytes text, sl_number *number);

typedef enum sl_number_fit {
    SL_NUMBER_EXACT,
    SL_NUMBER_CUT,       /* Toward zero. */
    SL_NUMBER_TOO_LARGE, /* More than 38 digits. */
} sl_number_fit;

/* The whole part of the number times 10^scale. */
sl_number_fit sl_number_scale(const sl_number *number, int scale, sl_int128 *value);
/* The same, but where that is SL_NUMBER_CUT the value is rounded, a half away from zero. */
sl_number_fit sl_number_scale_rounded(const sl_number *number, int scale, sl_int128 *value);
/* Whether it has no digit but zeros past that many after the point. */
bool sl_number_fits_scale(const sl_number *number, int scale);
/* Appends the number at that scale, rounded likewise, with a leading zero and no exponent. Its
 * exponent must be of a size that can be written out. */
void sl_number_format_rounded(const sl_number *number, int scale, sl_buffer *out);
/* As 007, +86138 and 12E3 do, which may be codes. */
bool sl_number_has_own_spelling(const sl_number *number, bool as_integer);
/* False unless the text is binary digits whose value has at most 64 bits. */
bool sl_read_bit_string(sl_bytes text, uint64_t *number);
/* Whether the double, or the float, gives the number's digits back. */
bool sl_number_survives(const sl_number *number, double value, bool single);
/* The nearest double, or the nearest float if `single`. False if the number is out of range: it
 * would become infinite, or zero when it is not. */
bool sl_number_round(const sl_number *number, bool single, double *value);

extern const uint64_t sl_powers_of_ten[SL_SHORT_DIGITS + 1];
/* The nearest double to mantissa / 10^exponent, for an exponent from 0 to SL_SHORT_DIGITS. */
double sl_divide_long_mantissa(uint64_t mantissa, int exponent);

static inline double sl_divide_by_power_of_ten(uint64_t mantissa, int exponent)
{
    /* When both operands are exact, one operation rounds once and so correctly. */
    if (mantissa >> DBL_MANT_DIG == 0)
        return (double)(int64_t)mantissa / (double)sl_powers_of_ten[exponent];
    return sl_divide_long_mantissa(mantissa, exponent);
}

/* For 0 to 38. */
sl_int128 sl_power_of_ten(int exponent);

/* Room for any double without an exponent. */
typedef struct sl_number_text {
    char data[352];
} sl_number_text;

sl_bytes sl_format_int(int64_t value, sl_number_text *room);
/* A finite value in the fewest digits that give it back, without an exponent. */
sl_bytes sl_format_double(double value, sl_number_text *room);
sl_bytes sl_format_float(float value, sl_number_text *room);

#endif
