#include "connector/file/type_drift.h"

#include <strings.h>

static bool is_number(const sl_field *field)
{
    return field->type >= SL_TYPE_INT8 && field->type <= SL_TYPE_DECIMAL;
}

static bool has_date(const sl_field *field)
{
    return field->type == SL_TYPE_DATE || field->type == SL_TYPE_TIMESTAMP;
}

static const sl_field *find_member(const sl_field *parent, const char *name)
{
    for (size_t i = 0; i < parent->child_count; i++)
        if (strcasecmp(parent->children[i].name, name) == 0)
            return &parent->children[i];
    return NULL;
}

static sl_drift compare_members(const sl_field *stored, const sl_field *column, bool by_name);

static sl_drift compare(const sl_field *stored, const sl_field *column)
{
    if (column->type == SL_TYPE_STRING)
        return SL_DRIFT_NONE;
    if (stored->type <= SL_TYPE_FIXED_BINARY && column->type <= SL_TYPE_FIXED_BINARY)
        return SL_DRIFT_NONE;
    if (stored->type == column->type && stored->type == SL_TYPE_MAP)
        return compare_members(stored->children, column->children, false);
    if (stored->type == column->type && sl_field_is_nested(stored))
        return compare_members(stored, column, stored->type == SL_TYPE_STRUCT);
    if (stored->type == column->type && stored->scale == column->scale &&
        stored->precision <= column->precision && stored->unit <= column->unit)
        return SL_DRIFT_NONE;
    if (stored->type == SL_TYPE_DOUBLE && column->type == SL_TYPE_FLOAT)
        return SL_DRIFT_KEEPS_NULLS;
    const bool is_akin = stored->type == column->type || (is_number(stored) && is_number(column)) ||
                         (has_date(stored) && has_date(column));
    return is_akin ? SL_DRIFT_KEEPS_EXACT : SL_DRIFT_KEEPS_NULLS;
}

static sl_drift compare_members(const sl_field *stored, const sl_field *column, bool by_name)
{
    sl_drift worst = SL_DRIFT_NONE;
    for (size_t i = 0; i < stored->child_count; i++) {
        const sl_field *member = &stored->children[i];
        const sl_field *place = by_name ? find_member(column, member->name) : &column->children[i];
        const sl_drift drift = place ? compare(member, place) : SL_DRIFT_KEEPS_NULLS;
        if (drift > worst)
            worst = drift;
    }
    return worst;
}

sl_drift sl_type_drift(const sl_field *stored, const sl_field *column)
{
    return sl_field_has_trait(column, SL_TRAIT_OF_FIRST_PART) ? compare(stored, column)
                                                              : SL_DRIFT_NONE;
}

sl_status sl_refuse_drift(const sl_field *stored, const sl_field *column, const char *first,
                          sl_error *err)
{
    SL_AUTO(sl_buffer_free) sl_buffer types = {0};
    sl_field_format_type(stored, &types);
    sl_buffer_append_text(&types, ", whose values would change in the ");
    sl_field_format_type(column, &types);
    return SL_FAIL(err, SL_DATA,
                   "its column %s has the type %s that %s gave it; list the reader's columns, each "
                   "with a type that holds the values of all files",
                   stored->name, sl_buffer_text(&types), first);
}
