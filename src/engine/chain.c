#include "engine/chain.h"

#include <strings.h>

/* Among the first `count` columns. */
static const sl_field *find_column(const sl_field *row, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (strcasecmp(row->children[i].name, name) == 0)
            return &row->children[i];
    return NULL;
}

/* What the transformers that work by position do with a column. */
typedef struct usage {
    bool stays_in_place, looked_at, as_text;
} usage;

static usage usage_of(const sl_chain *chain, size_t column)
{
    usage use = {0};
    for (const sl_step *step = chain->steps; step < chain->steps + chain->count; step++) {
        bool as_text = false;
        if (!step->transformer->column)
            return use;
        if (step->transformer->column(step->job, &as_text) == column && !use.looked_at)
            use = (usage){.looked_at = true, .as_text = as_text};
    }
    use.stays_in_place = true;
    return use;
}

/* The reader's own type, where it has one, so that a row which is filtered need not fit the writer.
 * But DataX's double is decimal text, of which a binary double would lose digits. */
static const sl_field *choose_type(const sl_field *own, const sl_field *writers, usage use)
{
    static const sl_field text = {.type = SL_TYPE_STRING};
    const bool is_double = own->type == SL_TYPE_DOUBLE || own->type == SL_TYPE_FLOAT;
    if (use.as_text)
        return own->untyped || is_double ? &text : own;
    if (!writers)
        return own;
    const bool keeps_digits =
        writers->type == SL_TYPE_DECIMAL || (writers->type == SL_TYPE_STRING && !use.looked_at);
    return own->untyped || (is_double && use.stays_in_place && keeps_digits) ? writers : own;
}

static const sl_field *choose_input(const sl_chain *chain, sl_arena *arena, const sl_field *offered,
                                    const sl_field *wanted)
{
    const sl_field *named = offered ? offered : wanted;
    sl_field *input = sl_arena_alloc(arena, 1, sizeof *input);
    *input = *named;
    input->children = sl_arena_alloc(arena, named->child_count, sizeof *input->children);
    for (size_t i = 0; i < named->child_count; i++) {
        sl_field own = named->children[i];
        own.untyped |= !offered;
        const usage use = usage_of(chain, i);
        const sl_field *writers = NULL;
        if (wanted && !use.stays_in_place)
            writers = find_column(wanted, wanted->child_count, own.name);
        else if (wanted && i < wanted->child_count)
            writers = &wanted->children[i];
        sl_field *field = &input->children[i];
        *field = *choose_type(&own, writers, use);
        field->nullable = true;
        /* SQL has nothing finer, and this way the reader counts what is cut. */
        if (!use.stays_in_place && field->unit == SL_UNIT_NANOS)
            field->unit = SL_UNIT_MICROS;
        const bool needs_name = !*own.name || find_column(input, i, own.name);
        field->name = needs_name ? sl_arena_printf(arena, "_c%zu", i) : own.name;
    }
    return input;
}

sl_status sl_chain_bind(sl_chain *chain, sl_arena *arena, const sl_field *offered,
                        const sl_field *wanted, sl_error *err)
{
    chain->input = chain->output = NULL;
    const sl_field *input = choose_input(chain, arena, offered, wanted);
    const sl_field *row = input;
    for (const sl_step *step = chain->steps; step < chain->steps + chain->count; step++)
        SL_TRY_IN(step->transformer->bind(step->job, row, &row, err), err, "%s", step->label);
    chain->input = input;
    chain->output = row;
    return SL_OK;
}

sl_status sl_chain_check_output(const sl_chain *chain, const sl_field *wanted, sl_error *err)
{
    for (size_t i = 0; i < wanted->child_count; i++) {
        const sl_field *from = &chain->output->children[i];
        const sl_field *to = &wanted->children[i];
        if (from->type == to->type || from->type <= SL_TYPE_BINARY || to->type <= SL_TYPE_BINARY ||
            (!sl_field_is_nested(from) && !sl_field_is_nested(to)))
            continue;
        SL_AUTO(sl_buffer_free) sl_buffer types = {0};
        sl_field_format_type(from, &types);
        sl_buffer_append_text(&types, " does not convert to ");
        sl_field_format_type(to, &types);
        return SL_FAIL(err, SL_CONFIG,
                       "the transformed column %s goes into the writer's %s, but %s", from->name,
                       to->name, sl_buffer_text(&types));
    }
    return SL_OK;
}

void sl_chain_end(sl_chain *chain)
{
    for (size_t i = 0; i < chain->count; i++)
        if (chain->steps[i].transformer->end)
            chain->steps[i].transformer->end(chain->steps[i].job);
}
