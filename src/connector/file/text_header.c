#include "connector/file/text_header.h"

#include "base/text.h"

#define WAYS_OUT "; list the columns by name, or set \"columnsByPosition\": true to ignore names"

size_t sl_text_header_width(sl_strings names, size_t fewest)
{
    size_t width = names.count;
    while (width > fewest && !*names.items[width - 1])
        width--;
    return width;
}

static size_t count_name(sl_strings names, const char *name,
                         int (*compare)(const char *, const char *), size_t *index)
{
    size_t count = 0;
    for (size_t i = 0; i < names.count; i++) {
        if (compare(names.items[i], name) == 0) {
            *index = i;
            count++;
        }
    }
    return count;
}

/* How often the header has it: as it is spelled, or else in any letter case. */
static size_t find_name(sl_strings names, const char *name, size_t *index)
{
    const size_t count = count_name(names, name, strcmp, index);
    return count > 0 ? count : count_name(names, name, strcasecmp, index);
}

static sl_status find_by_name(const sl_reader_setup *setup, sl_strings names, const char *name,
                              size_t *index, sl_error *err)
{
    if (*index < names.count && strcmp(names.items[*index], name) == 0)
        return SL_OK;
    const size_t count = find_name(names, name, index);
    if (count > 1)
        return SL_FAIL(err, SL_DATA, "its header has the name %s twice; give that column an index",
                       name);
    if (count == 1)
        return SL_OK;
    *index = SL_NO_FIELD;
    if (setup->options->by_name)
        return SL_OK;
    return SL_FAIL(err, SL_DATA,
                   "its header has no column %s, and begins with \"%s\"; check fieldDelimiter and "
                   "skipLines, or set supportAddMiddleColumn to read the column as NULL",
                   name, sl_excerpt_of(sl_bytes_of(names.items[0])).text);
}

static bool is_called(const sl_reader_setup *setup, size_t column, const char *name)
{
    return setup->bound && strcasecmp(setup->bound->children[column].name, name) == 0;
}

/* The job may have been written for either file's order, unless its names agree with the first. */
static bool means_first_file(const sl_reader_setup *setup, size_t column, const char *name)
{
    const sl_field *listed = setup->columns.schema;
    return !setup->bound || is_called(setup, column, name) ||
           (listed && strcasecmp(listed->children[column].name, name) == 0);
}

static sl_status follow_first_file(const sl_reader_setup *setup, sl_strings names, size_t column,
                                   size_t *index, sl_error *err)
{
    const sl_strings first = setup->header.names;
    if (*index >= first.count)
        return SL_OK;
    const char *name = first.items[*index];
    size_t same = 0;
    if (strcmp(*index < names.count ? names.items[*index] : "", name) == 0)
        return SL_OK;
    if (*index < names.count && strcasecmp(names.items[*index], name) == 0 &&
        count_name(names, name, strcmp, &same) == 0)
        return SL_OK;
    const size_t number = *index + 1;
    const size_t count = find_name(names, name, index);
    if (*name && count == 1 && find_name(first, name, &same) == 1 &&
        means_first_file(setup, column, name))
        return SL_OK;
    if (*name && count == 0 && setup->options->by_name) {
        *index = SL_NO_FIELD;
        return SL_OK;
    }
    return SL_FAIL(err, SL_DATA, "its header has %s \"%s\", which is column %zu of %s" WAYS_OUT,
                   count == 0 ? "no column" : "another place for",
                   sl_excerpt_of(sl_bytes_of(name)).text, number, setup->header.source);
}

/* An index may rename a column, but two columns hardly take each other's names. The engine makes
 * this check for columns that the reader names. */
static sl_status check_not_crossed(const sl_reader_setup *setup, sl_strings names,
                                   const size_t *indexes, size_t column, sl_error *err)
{
    const char *name = indexes[column] < names.count ? names.items[indexes[column]] : "";
    size_t namesake = 0;
    if (!*name || !setup->bound || is_called(setup, column, name) ||
        !*setup->bound->children[column].name ||
        find_name(names, setup->bound->children[column].name, &namesake) == 0)
        return SL_OK;
    for (size_t other = 0; other < setup->columns.count; other++)
        if (is_called(setup, other, name) && indexes[other] != indexes[column] &&
            indexes[other] != SL_NO_FIELD)
            return SL_FAIL(err, SL_DATA,
                           "its column %s would go into the writer's column %s, and another into "
                           "%s" WAYS_OUT,
                           name, setup->bound->children[column].name, name);
    return SL_OK;
}

static bool is_padded(const sl_text_layout *layout)
{
    const sl_bytes delimiter = layout->dialect.delimiter;
    size_t spaces = 0;
    for (sl_cursor rest = sl_cursor_of(layout->header); rest.at < rest.end;) {
        if (!sl_take_word(&rest, delimiter))
            rest.at++;
        else if (sl_take(&rest, ' '))
            spaces++;
    }
    return layout->dialect.blanks_beside_quotes && spaces > 0 && spaces + 1 == layout->names.count;
}

static sl_status check_all_taken(const sl_reader_setup *setup, sl_strings names,
                                 const size_t *indexes, sl_error *err)
{
    SL_AUTO(sl_arena_free) sl_arena arena = {0};
    bool *is_taken = sl_arena_alloc(&arena, names.count, sizeof *is_taken);
    for (size_t i = 0; i < setup->columns.count; i++)
        if (indexes[i] < names.count)
            is_taken[indexes[i]] = true;
    for (size_t i = 0; i < names.count; i++)
        if (!is_taken[i] && *names.items[i])
            return SL_FAIL(err, SL_DATA, "its header has the column \"%s\", %s",
                           sl_excerpt_of(sl_bytes_of(names.items[i])).text,
                           setup->columns.schema
                               ? "which no column takes, and common.column.exact is set"
                               : "which the first file lacks; list the columns to read");
    return SL_OK;
}

/* No value holds Hive's own delimiter, so there a wider file has columns that were added. */
static size_t usual_width(const sl_file_split *split, const sl_text_layout *layout)
{
    if (split->first_width == 0 || *layout->dialect.delimiter.data == '\1')
        return layout->width;
    return SL_MIN(layout->width, split->first_width);
}

static void limit_width(const sl_file_split *split, const sl_text_layout *layout,
                        sl_text_fields *fields)
{
    const sl_reader_setup *setup = split->setup;
    const bool takes_all = !setup->columns.schema;
    const bool has_header = layout->header.data != NULL;
    const size_t named =
        setup->context->rules.exact ? sl_text_header_width(layout->names, 0) : layout->names.count;
    fields->filled = fields->needed;
    if (!takes_all)
        fields->filled = SL_MAX(fields->needed, has_header ? named : usual_width(split, layout));
    /* Some programs end each row with a delimiter, but not the header. */
    fields->most =
        has_header || !takes_all ? SL_MAX(fields->filled, layout->width) : fields->filled;
    if (setup->options->ignores_extra_fields) {
        fields->filled = fields->needed;
        fields->most = SIZE_MAX;
        fields->ignores_extra = true;
    }
}

static sl_status find_fields(const sl_reader_setup *setup, sl_strings names, size_t *indexes,
                             sl_error *err)
{
    const sl_source_columns *columns = &setup->columns;
    const bool follows_names = names.count > 0 && !setup->options->by_position;
    for (size_t i = 0; i < columns->count; i++) {
        const sl_source_column *column = &columns->items[i];
        const bool has_index = column->index != SL_INT_UNSET;
        indexes[i] = has_index ? (size_t)column->index : i;
        if (column->constant)
            indexes[i] = SL_NO_FIELD;
        else if (columns->schema && !has_index && names.count > 0)
            SL_TRY(find_by_name(setup, names, column->name, &indexes[i], err));
        else if (follows_names)
            SL_TRY(follow_first_file(setup, names, i, &indexes[i], err));
    }
    for (size_t i = 0; follows_names && i < columns->count; i++)
        if (!columns->items[i].name && !columns->items[i].constant)
            SL_TRY(check_not_crossed(setup, names, indexes, i, err));
    return SL_OK;
}

sl_status sl_text_match_fields(const sl_file_split *split, const sl_text_layout *layout,
                               sl_arena *arena, sl_text_fields *fields, sl_error *err)
{
    const sl_reader_setup *setup = split->setup;
    const sl_source_columns *columns = &setup->columns;
    size_t *indexes = sl_arena_alloc(arena, columns->count, sizeof *indexes);
    *fields = (sl_text_fields){indexes, .has_header = layout->header.data != NULL,
                               .is_padded = is_padded(layout)};
    SL_TRY(find_fields(setup, layout->names, indexes, err));
    for (size_t i = 0; i < columns->count; i++)
        if (indexes[i] != SL_NO_FIELD)
            fields->needed = SL_MAX(fields->needed, indexes[i] + 1);
    limit_width(split, layout, fields);
    const bool has_all_of_first = !setup->options->by_position &&
                                  columns->count >= sl_text_header_width(setup->header.names, 0);
    const bool must_take_all = columns->schema ? setup->context->rules.exact : has_all_of_first;
    if (must_take_all && layout->width > 0 && columns->count > 0)
        return check_all_taken(setup, layout->names, indexes, err);
    return SL_OK;
}
