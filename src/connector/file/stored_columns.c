#include "connector/file/stored_columns.h"

#include <strings.h>

#include "format/orc/reader.h"

/* The exact name, or else one in another letter case. */
static size_t find_name(const sl_field *row, const char *name)
{
    size_t found = SL_ABSENT_COLUMN;
    for (size_t i = 0; i < row->child_count; i++) {
        if (strcmp(row->children[i].name, name) == 0)
            return i;
        if (found == SL_ABSENT_COLUMN && strcasecmp(row->children[i].name, name) == 0)
            found = i;
    }
    return found;
}

static bool has_name_at(const sl_field *row, size_t index, const char *name)
{
    return index < row->child_count && strcasecmp(row->children[index].name, name) == 0;
}

/* A file from before a column was added has the first ones. */
static bool goes_by_position(const sl_field *first, const sl_field *row)
{
    if (sl_orc_has_no_names(first) || sl_orc_has_no_names(row))
        return true;
    for (size_t i = 0; i < row->child_count; i++)
        if (!has_name_at(first, i, row->children[i].name))
            return false;
    return true;
}

/* For a job that lists no columns, and so has the first file's. */
static sl_status match_first(sl_named_row first, const sl_field *row, bool ignores_names,
                             size_t *sources, sl_error *err)
{
    if (row->child_count > first.row->child_count)
        return SL_FAIL(err, SL_DATA,
                       "it has %zu columns, but %s has %zu; list the reader's columns by index",
                       row->child_count, first.source, first.row->child_count);
    const bool by_position = ignores_names || goes_by_position(first.row, row);
    for (size_t i = 0; i < row->child_count; i++) {
        const char *name = row->children[i].name;
        const size_t place = by_position ? i : find_name(first.row, name);
        if (place == SL_ABSENT_COLUMN || sources[place] != SL_ABSENT_COLUMN)
            return SL_FAIL(err, SL_DATA,
                           "its column %s is not one of %s; set columnsByPosition, or list the "
                           "reader's columns by name with supportAddMiddleColumn",
                           name, first.source);
        sources[place] = i;
    }
    return SL_OK;
}

/* A column may be renamed, but one that has moved would be read into the wrong place. */
static sl_status check_index(sl_named_row first, const sl_field *row, size_t index, sl_error *err)
{
    if (!first.row || index >= first.row->child_count)
        return SL_OK;
    const char *name = first.row->children[index].name;
    const size_t place = has_name_at(row, index, name) ? index : find_name(row, name);
    if (place == index || place == SL_ABSENT_COLUMN)
        return SL_OK;
    return SL_FAIL(err, SL_DATA,
                   "its column %s has the index %zu, but %zu in %s; list the reader's columns by "
                   "name, or set columnsByPosition",
                   name, place, index, first.source);
}

static sl_status find_listed(const sl_reader_setup *setup, sl_named_row first, const sl_field *row,
                             const sl_source_column *column, size_t *source, sl_error *err)
{
    const bool by_name = setup->options->by_name;
    if (column->constant)
        return SL_OK;
    if (column->index != SL_INT_UNSET && !by_name) {
        if ((size_t)column->index < row->child_count)
            *source = (size_t)column->index;
        return setup->options->by_position ? SL_OK
                                           : check_index(first, row, (size_t)column->index, err);
    }
    *source = find_name(row, column->name);
    if (*source == SL_ABSENT_COLUMN && !by_name)
        return SL_FAIL(err, SL_DATA,
                       "it has no column %s; supportAddMiddleColumn would read it as NULL",
                       column->name);
    return SL_OK;
}

sl_status sl_find_stored_columns(const sl_reader_setup *setup, sl_named_row first,
                                 const sl_field *row, size_t *sources, sl_error *err)
{
    const sl_source_columns *columns = &setup->columns;
    for (size_t i = 0; i < columns->count; i++)
        sources[i] = SL_ABSENT_COLUMN;
    if (!columns->schema && !setup->options->by_name)
        return first.row && first.row->child_count == columns->count
                   ? match_first(first, row, setup->options->by_position, sources, err)
                   : SL_FAIL(err, SL_DATA, "it has changed since the job began");
    for (size_t i = 0; i < columns->count; i++)
        SL_TRY(find_listed(setup, first, row, &columns->items[i], &sources[i], err));
    return SL_OK;
}
