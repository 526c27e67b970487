#include "engine/misfits.h"

#include "batch/rounding.h"
#include "sluice/log.h"

static bool is_integer(const sl_field *field)
{
    return field->type >= SL_TYPE_INT8 && field->type <= SL_TYPE_UINT64;
}

static bool is_number(const sl_field *field)
{
    return field->type >= SL_TYPE_INT8 && field->type <= SL_TYPE_DECIMAL;
}

static bool is_unsigned(const sl_field *field)
{
    return field->type >= SL_TYPE_UINT8 && field->type <= SL_TYPE_UINT64;
}

/* Above every value of an integer or decimal column. */
static double bound_of(const sl_field *field)
{
    double bound = 1;
    const int all_bits = 8 * (int)sl_field_width(field) - (is_unsigned(field) ? 0 : 1);
    const int bits = field->precision > 0 ? field->precision : all_bits;
    const int steps = is_integer(field) ? bits : field->precision - field->scale;
    for (int i = 0; i < steps; i++)
        bound *= is_integer(field) ? 2 : 10;
    return bound;
}

static const char *compare_numbers(const sl_field *from, const sl_field *to,
                                   const sl_cast_rules *rules)
{
    const bool is_real = from->type == SL_TYPE_FLOAT || from->type == SL_TYPE_DOUBLE;
    if (to->type == SL_TYPE_FLOAT || to->type == SL_TYPE_DOUBLE) {
        const double exact_bound = to->type == SL_TYPE_FLOAT ? 0x1p24 : 0x1p53;
        const bool is_wider = is_real ? from->type > to->type : bound_of(from) > exact_bound;
        return is_wider ? "a value with many digits loses some" : NULL;
    }
    if (is_real || from->scale > to->scale)
        return sl_may_round(rules, is_integer(to))
                   ? "a longer fraction is rounded, and a value out of range is dirty"
                   : "a value with a longer fraction is dirty";
    if (bound_of(from) > bound_of(to) || (is_unsigned(to) && !is_unsigned(from)))
        return "a value out of range is dirty";
    return NULL;
}

/* What becomes of a value that does not fit, or NULL if all do. */
static const char *compare(const sl_field *from, const sl_field *to, const sl_cast_rules *rules)
{
    if (is_number(from) && is_number(to))
        return compare_numbers(from, to, rules);
    if (to->type == SL_TYPE_STRING && from->type == SL_TYPE_STRING)
        return to->precision > 0 && (from->precision == 0 || from->precision > to->precision)
                   ? "longer text is dirty"
                   : NULL;
    if (to->type == SL_TYPE_STRING)
        return from->type == SL_TYPE_BINARY ? "bytes that are not UTF-8 are dirty" : NULL;
    if (from->type == SL_TYPE_STRING)
        return to->type == SL_TYPE_BINARY ? NULL : "text that does not convert is dirty";
    if (from->type == SL_TYPE_TIMESTAMP && to->type == SL_TYPE_DATE)
        return "the time of day is cut";
    if (from->type == SL_TYPE_TIME && sl_field_has_trait(from, SL_TRAIT_WIDER_AS_TEXT) &&
        !sl_field_has_trait(to, SL_TRAIT_WIDER_AS_TEXT))
        return "a time outside one day is dirty";
    return NULL;
}

static void format_type(const sl_field *field, sl_buffer *out)
{
    if (field->type == SL_TYPE_STRING && field->precision > 0)
        sl_buffer_printf(out, "varchar(%d)", field->precision);
    else
        sl_field_format_type(field, out);
}

void sl_job_warn_of_misfits(const sl_job *job)
{
    const sl_field *offered = sl_job_has_chain(job) ? job->chain.output : job->offered;
    const sl_field *stored =
        job->writer->stored_types ? job->writer->stored_types(job->writer_job) : job->schema;
    for (size_t i = 0; offered && i < SL_MIN(offered->child_count, stored->child_count); i++) {
        const sl_field *from = &offered->children[i];
        const sl_field *to = &stored->children[i];
        const char *outcome = from->untyped ? NULL : compare(from, to, &job->settings.rules);
        if (!outcome)
            continue;
        SL_AUTO(sl_buffer_free) sl_buffer types = {0};
        format_type(from, &types);
        sl_buffer_append_text(&types, " into ");
        format_type(to, &types);
        sl_log(SL_LOG_WARN, "column %zu (%s) may not fit, as it goes from %s: %s", i + 1, to->name,
               sl_buffer_text(&types), outcome);
    }
}
