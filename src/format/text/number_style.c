#include "format/text/number_style.h"

#include "base/text.h"

enum { GROUP_DIGITS = 3 };

static bool take_thousands(sl_cursor *text, char separator)
{
    if (separator == ' ' &&
        (sl_take_word(text, sl_bytes_of("\u00A0")) || sl_take_word(text, sl_bytes_of("\u202F"))))
        return true;
    return separator && sl_take(text, separator);
}

static size_t copy_digits(sl_cursor *text, sl_buffer *out)
{
    size_t count = 0;
    for (; sl_is_digit(sl_cursor_peek(text)); count++)
        sl_buffer_append_byte(out, *text->at++);
    return count;
}

bool sl_number_style_undo(sl_number_style style, sl_bytes text, sl_buffer *plain)
{
    sl_cursor rest = sl_cursor_of(text);
    plain->size = 0;
    if (sl_take(&rest, '-'))
        sl_buffer_append_byte(plain, '-');
    const bool starts_with_zero = sl_cursor_peek(&rest) == '0';
    const size_t leading = copy_digits(&rest, plain);
    while (take_thousands(&rest, style.thousands))
        if (starts_with_zero || leading == 0 || leading > GROUP_DIGITS ||
            copy_digits(&rest, plain) != GROUP_DIGITS)
            return false;
    for (; rest.at < rest.end; rest.at++) {
        const bool is_decimal_separator = *rest.at == (style.decimal_comma ? ',' : '.');
        if (!is_decimal_separator && (*rest.at == '.' || *rest.at == ','))
            return false;
        sl_buffer_append_byte(plain, is_decimal_separator ? '.' : *rest.at);
    }
    return true;
}
