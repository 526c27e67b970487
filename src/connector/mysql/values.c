/* Values that the server would change without even a warning. */
#include <stdlib.h>

#include "base/text.h"
#include "connector/rdbms/value_out.h"
#include "mysql_driver.h"

/* A quote within a member is doubled, so it never stands alone beside a comma. */
static bool has_member(const char *type, sl_bytes text)
{
    for (const char *at = type; (at = strpbrk(at, "(,")); at++)
        if (at[1] == '\'' && strncmp(at + 2, text.data, text.size) == 0 &&
            at[2 + text.size] == '\'' && at[3 + text.size] != '\'')
            return true;
    return false;
}

/* The server takes a whole number that is no member for a position, or in a SET for bits. */
sl_status sl_mysql_fit_member(sl_db_encoder *encoder, const sl_db_column *column, sl_bytes *text,
                              sl_error *err)
{
    sl_number number;
    if (encoder->server_may_alter || !sl_number_scan(sl_trim(*text), &number) || !number.plain ||
        (!memchr(text->data, 0, text->size) && has_member(column->detail, *text)))
        return SL_OK;
    return SL_FAIL(err, SL_DATA, "\"%s\" is no member of %.200s; send the member, not its position",
                   sl_excerpt_of(*text).text, column->detail);
}

/* In JSON it keeps integers of 64 bits, and makes a double of any other number. */
static bool survives_in_json(sl_bytes text)
{
    sl_number number;
    sl_int128 whole = 0;
    double real = 0;
    if (text.size <= DBL_DIG || !sl_number_scan(text, &number))
        return true;
    if (number.plain && sl_number_scale(&number, 0, &whole) == SL_NUMBER_EXACT &&
        whole >= INT64_MIN && whole <= UINT64_MAX)
        return true;
    return sl_number_round(&number, false, &real) && sl_number_survives(&number, real, false);
}

sl_status sl_mysql_fit_json(sl_db_encoder *encoder, const sl_db_column *column, sl_bytes *text,
                            sl_error *err)
{
    (void)column;
    sl_cursor rest = sl_cursor_of(*text);
    bool in_string = false;
    while (rest.at < rest.end && !encoder->server_may_alter) {
        const char *start = rest.at++;
        if (*start == '"')
            in_string = !in_string;
        else if (*start == '\\' && rest.at < rest.end)
            rest.at++;
        if (in_string || (*start != '-' && !sl_is_digit(*start)))
            continue;
        while (sl_cursor_peek(&rest) && strchr("0123456789.eE+-", *rest.at))
            rest.at++;
        const sl_bytes number = {start, (size_t)(rest.at - start)};
        if (!survives_in_json(number))
            return sl_db_refuse(number,
                                "would lose digits in a JSON column; common.column.serverMayAlter "
                                "allows that",
                                err);
    }
    return SL_OK;
}
