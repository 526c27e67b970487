#include "batch/traits.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/calendar.h"
#include "batch/cast_time.h"

sl_status sl_append_bit_string(sl_column *column, sl_bytes digits, const sl_cast_rules *rules,
                               sl_error *err)
{
    if (column->field->type <= SL_TYPE_BINARY)
        return sl_append_scalar_text(column, digits, rules, err);
    uint64_t value = 0;
    if (!sl_read_bit_string(digits, &value))
        return sl_cast_refuse(column, digits, "a number is made of 1 to 64 bits", err);
    char text[sizeof "18446744073709551615"];
    snprintf(text, sizeof text, "%" PRIu64, value);
    return sl_append_number(column, sl_bytes_of(text), rules, err);
}

bool sl_widen_to_text(sl_field *column)
{
    if (!sl_field_has_trait(column, SL_TRAIT_WIDER_AS_TEXT))
        return false;
    *column =
        (sl_field){.name = column->name, .type = SL_TYPE_STRING, .nullable = column->nullable};
    return true;
}

void sl_append_offset_if_repeated(int64_t epoch_seconds, const sl_zone *zone, sl_buffer *out)
{
    const int offset = sl_zone_offset(zone, epoch_seconds);
    if (sl_zone_resolve(zone, epoch_seconds + offset) != epoch_seconds && offset % 60 == 0)
        sl_buffer_printf(out, "%c%02d:%02d", offset < 0 ? '-' : '+', abs(offset) / 3600,
                         abs(offset) / 60 % 60);
}

sl_status sl_check_clock_exists(const sl_column *column, int64_t wall_seconds,
                                const sl_cast_rules *rules, sl_error *err)
{
    if (!rules->exact)
        return SL_OK;
    const int64_t seconds = sl_zone_resolve(rules->zone, wall_seconds);
    if (seconds + sl_zone_offset(rules->zone, seconds) == wall_seconds)
        return SL_OK;
    const sl_date date = sl_date_of(sl_floor_div(wall_seconds, SL_DAY_SECONDS));
    const int minutes = (int)sl_floor_mod(wall_seconds, SL_DAY_SECONDS) / 60;
    char text[64];
    snprintf(text, sizeof text, "%04d-%02d-%02d %02d:%02d", (int)date.year, date.month, date.day,
             minutes / 60, minutes % 60);
    return sl_cast_refuse(column, sl_bytes_of(text),
                          "the clocks of the job's zone skip it, so it would move" SL_BUT_EXACT,
                          err);
}
