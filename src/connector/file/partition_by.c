#include "connector/file/partition_by.h"

#include <strings.h>

#include "base/text.h"
#include "plugin/time_unit.h"

enum { MAX_LEVELS = 16, MAX_NAME_BYTES = 128 };

typedef struct level_options {
    const char *name, *column, *format;
    int unit;
} level_options;

static const sl_option rows[] = {
    {.name = "name",
     SL_STRING(level_options, name),
     .flags = SL_REQUIRED,
     .help = "The partition column, as in dt=2019-05-01. If the writer has a column of this name, "
             "it is stored in the folder's name and not in the files."},
    {.name = "column",
     SL_STRING(level_options, column),
     .help = "The writer's column that gives the value; by default the one called name."},
    {.name = "format",
     SL_STRING(level_options, format),
     .help = "A time pattern such as yyyy-MM-dd, applied in the job's zone."},
    {.name = "unit",
     SL_ENUM(level_options, unit, sl_time_unit_names),
     .help = "What a number counts, when format is applied to a column of numbers."},
};
const sl_option_table sl_partition_by_options = SL_OPTION_TABLE(level_options, rows);

static const sl_field *find_column(const sl_field *row, const char *name)
{
    for (size_t i = 0; i < row->child_count; i++)
        if (strcasecmp(row->children[i].name, name) == 0)
            return &row->children[i];
    return NULL;
}

static sl_status lower_name(sl_arena *arena, const char *given, const char **name, sl_error *err)
{
    char *lower = sl_arena_copy(arena, sl_bytes_of(given));
    *name = lower;
    if (strchr("_.", given[0]) || strlen(given) > MAX_NAME_BYTES)
        return SL_FAIL(err, SL_CONFIG,
                       "a name has at most %d bytes, and does not start with _ or . since Hive "
                       "and Spark skip such folders",
                       MAX_NAME_BYTES);
    for (; *lower; lower++)
        *lower = (char)sl_ascii_lower(*lower);
    return SL_OK;
}

static sl_status parse_format(sl_arena *arena, const level_options *given, sl_type type,
                              sl_partition_level *level, sl_error *err)
{
    const bool is_number = type >= SL_TYPE_INT8 && type <= SL_TYPE_DECIMAL;
    if (given->unit >= 0 && !(given->format && (is_number || type == SL_TYPE_STRING)))
        return SL_FAIL(err, SL_CONFIG,
                       "unit goes with a format and a column of numbers; for a timestamp column, "
                       "set it in the reader's column");
    if (!given->format)
        return SL_OK;
    if (is_number && given->unit < 0)
        return SL_FAIL(err, SL_CONFIG,
                       "its column holds numbers; say what they count with \"unit\": \"seconds\" "
                       "or \"millis\"");
    if (type == SL_TYPE_BOOL || type == SL_TYPE_TIME)
        return SL_FAIL(err, SL_CONFIG, "its column holds no date for format to show");
    level->rules.number_unit = sl_time_unit_of_choice(given->unit);
    level->rules.on_cut_time = NULL; /* The row keeps its value. */
    SL_TRY_IN(sl_time_pattern_compile(arena, given->format, &level->pattern, err), err, "format");
    return SL_OK;
}

static sl_status parse_level(sl_arena *arena, const level_options *given, const sl_field *row,
                             sl_partition_level *level, sl_error *err)
{
    const char *source_name = given->column ? given->column : given->name;
    const sl_field *source = find_column(row, source_name);
    const sl_field *namesake = find_column(row, given->name);
    if (!source)
        return SL_FAIL(err, SL_CONFIG,
                       "the writer has no column %s; set column to the one that gives the value",
                       source_name);
    if (namesake && (namesake != source || given->format))
        return SL_FAIL(err, SL_CONFIG,
                       "the writer has a column of this name, whose values would be lost; give "
                       "the partition another name");
    if (sl_field_is_nested(source) || source->type == SL_TYPE_BINARY ||
        source->type == SL_TYPE_FIXED_BINARY)
        return SL_FAIL(err, SL_CONFIG,
                       "column %s is nested or binary; partition by text, a number or a time",
                       source->name);
    level->column = (size_t)(source - row->children);
    SL_TRY(lower_name(arena, given->name, &level->name, err));
    return parse_format(arena, given, source->type, level, err);
}

static bool names_a_level(const sl_partition_level *levels, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (strcasecmp(levels[i].name, name) == 0)
            return true;
    return false;
}

static sl_status drop_partition_columns(sl_arena *arena, sl_field *row, sl_table_layout *layout,
                                        sl_error *err)
{
    size_t *stored = sl_arena_alloc(arena, row->child_count, sizeof *stored);
    sl_field *kept = sl_arena_alloc(arena, row->child_count, sizeof *kept);
    size_t used = 0;
    for (size_t i = 0; i < row->child_count; i++) {
        if (names_a_level(layout->levels, layout->level_count, row->children[i].name))
            continue;
        kept[used] = row->children[i];
        stored[used++] = i;
    }
    if (used == 0)
        return SL_FAIL(err, SL_CONFIG, "partitionBy takes every column; a file needs at least one");
    row->children = kept;
    row->child_count = used;
    layout->stored = stored;
    return SL_OK;
}

sl_status sl_partition_by_apply(sl_arena *arena, sl_objects entries, const sl_cast_rules *rules,
                                sl_field *row, sl_table_layout *layout, sl_error *err)
{
    const level_options *given = entries.items;
    if (entries.count > MAX_LEVELS)
        return SL_FAIL(err, SL_CONFIG, "partitionBy has more than %d levels", MAX_LEVELS);
    sl_partition_level *levels = sl_arena_alloc(arena, entries.count, sizeof *levels);
    for (size_t i = 0; i < entries.count; i++) {
        if (names_a_level(levels, i, given[i].name))
            return SL_FAIL(err, SL_CONFIG, "partitionBy has %s twice", given[i].name);
        levels[i].rules = *rules;
        SL_TRY_IN(parse_level(arena, &given[i], row, &levels[i], err), err, "partitionBy %s",
                  given[i].name);
    }
    layout->levels = levels;
    layout->level_count = entries.count;
    return drop_partition_columns(arena, row, layout, err);
}

bool sl_partition_by_formats(sl_objects entries, const char *column)
{
    const level_options *given = entries.items;
    for (size_t i = 0; i < entries.count; i++)
        if (given[i].format && given[i].column && strcasecmp(given[i].column, column) == 0)
            return true;
    return false;
}
