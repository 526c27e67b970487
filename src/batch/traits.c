#include "batch/traits.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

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
