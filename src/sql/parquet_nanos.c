#include "sql/parquet_nanos.h"

#include <stdio.h>

#include "base/text.h"
#include "base/word.h"
#include "sql/parquet_reader.h"

enum { WHOLE = '-', MAY_BE_CUT = 'n' };

/* Spark has only microseconds, as sluice has in INT96. */
static bool int96_may_have_nanos(const sl_parquet_metadata *metadata)
{
    return !metadata->by_sluice &&
           !sl_parquet_key_value(metadata, "org.apache.spark.sql.parquet.row.metadata").data;
}

/* Returns the mark after those of the field's leaves. */
static char *mark_nanos(const sl_field *field, char *leaf)
{
    for (size_t i = 0; i < field->child_count; i++)
        leaf = mark_nanos(&field->children[i], leaf);
    if (sl_field_is_nested(field))
        return leaf;
    if (sql_parquet_loses_nanos(field))
        *leaf = MAY_BE_CUT;
    return leaf + 1;
}

/* Gives the list for a SELECT, and appends a mark for each leaf of the columns in it. */
static const char *choose_columns(sl_arena *arena, sql_parquet_columns columns, sl_buffer *leaves)
{
    SL_AUTO(sl_buffer_free) sl_buffer list = {0};
    const char int96 = int96_may_have_nanos(columns.metadata) ? MAY_BE_CUT : WHOLE;
    for (size_t i = 0; i < columns.count; i++) {
        const size_t place = columns.items[i];
        const size_t start = leaves->size;
        sql_parquet_mark_leaves(&columns.schema->message.children[place], int96, leaves);
        mark_nanos(&columns.schema->row.children[place], sl_buffer_text(leaves) + start);
        if (memchr(leaves->data + start, MAY_BE_CUT, leaves->size - start))
            sl_buffer_printf(&list, "%s#%zu", list.size > 0 ? ", " : "", place + 1);
        else
            leaves->size = start;
    }
    return sl_arena_copy(arena, sl_buffer_bytes(&list));
}

static sl_status make_bare_copy(const sl_input *input, const char *copy, const char *path,
                                sl_error *err)
{
    SL_AUTO(sl_buffer_free) sl_buffer ending = {0};
    SL_TRY(sl_parquet_bare_ending(input, &ending, err));
    if (!copy)
        SL_TRY(sql_parquet_copy(input, path, err));
    else if (rename(copy, path) != 0)
        return SL_FAIL_ERRNO(err, SL_IO, "cannot rename its copy %s", copy);
    FILE *file = fopen(path, "ae");
    if (!file)
        return SL_FAIL_ERRNO(err, SL_IO, "cannot open its copy %s", path);
    const bool written = fwrite(ending.data, 1, ending.size, file) == ending.size;
    if (fclose(file) != 0 || !written)
        return SL_FAIL_ERRNO(err, SL_IO, "cannot write its copy %s (TMPDIR says where)", path);
    return SL_OK;
}

/* Both INT64 and INT96 begin with eight bytes of nanoseconds. */
static int64_t count_in(const sl_column *column, sl_cursor *leaves)
{
    int64_t count = 0;
    for (size_t i = 0; i < column->field->child_count; i++)
        count += count_in(&column->children[i], leaves);
    if (sl_field_is_nested(column->field) || leaves->at == leaves->end)
        return count;
    const bool may_be_cut = *leaves->at++ == MAY_BE_CUT;
    for (size_t row = 0; may_be_cut && row < column->length; row++) {
        if (sl_column_is_null(column, row))
            continue;
        const char *value = column->width > 0 ? column->values.data + row * column->width
                                              : sl_column_bytes(column, row).data;
        count += (int64_t)sl_load64(value) % 1000 != 0;
    }
    return count;
}

static sl_status count_rows(duck_result *result, sl_bytes leaves, int64_t *count, sl_error *err)
{
    const sl_cast_rules rules = {.zone = sl_zone_utc()};
    SL_AUTO(sl_column_free) sl_batch batch;
    sl_column_init(&batch, duck_result_row(result));
    for (bool ended = false; !ended; sl_column_truncate(&batch, 0)) {
        SL_TRY(duck_read(result, &batch, (sl_arrow_rules){.cast = &rules}, &ended, err));
        sl_cursor rest = sl_cursor_of(leaves);
        *count += count_in(&batch, &rest);
    }
    return SL_OK;
}

static void close_duck(duck **db)
{
    duck_close(*db);
}

sl_status sql_parquet_count_cut_times(sql_parquet_columns columns, const char *copy, int64_t *count,
                                      sl_error *err)
{
    SL_AUTO(sl_arena_free) sl_arena arena = {0};
    SL_AUTO(sl_buffer_free) sl_buffer leaves = {0};
    const char *list = choose_columns(&arena, columns, &leaves);
    *count = 0;
    if (!*list)
        return SL_OK;
    SL_AUTO(close_duck) duck *db = NULL;
    SL_TRY(duck_open(sl_zone_utc(), 1, &db, err));
    const char *path = sl_arena_printf(&arena, "%s/bare", duck_scratch_folder(db));
    SL_TRY(make_bare_copy(columns.input, copy, path, err));
    duck_query query;
    SL_AUTO(duck_result_close) duck_result *result = NULL;
    SL_TRY(sql_parquet_query(&arena, list, path, &query, err));
    SL_TRY(duck_start(db, &query, &result, err));
    return count_rows(result, sl_buffer_bytes(&leaves), count, err);
}
