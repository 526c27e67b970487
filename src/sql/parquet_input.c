/* Parquet for the file reader. DuckDB decodes the columns, on the caller's thread. */
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "sluice/log.h"
#include "sluice/plugin.h"
#include "sql/duckdb/spell.h"
#include "sql/parquet_reader.h"

typedef struct parquet_file {
    sl_arena arena;
    const sl_input *input;
    sl_parquet_metadata metadata;
    sl_parquet_schema schema;
    duck *db;
    duck_query query;
    duck_result *result;
    struct ArrowArray batch;
} parquet_file;

static void release_batch(parquet_file *self)
{
    if (self->batch.release)
        self->batch.release(&self->batch);
    self->batch.release = NULL;
}

static void close_file(void *file)
{
    parquet_file *self = file;
    release_batch(self);
    duck_result_close(&self->result);
    duck_close(self->db);
    sl_arena_free(&self->arena);
    free(self);
}

static sl_status open_file(const sl_input *input, void **file, sl_input_summary *summary,
                           sl_error *err)
{
    parquet_file *self = sl_alloc(1, sizeof *self);
    self->input = input;
    sl_status status = sl_parquet_read_metadata(&self->arena, input, &self->metadata, err);
    if (status == SL_OK)
        status = sl_parquet_schema_outline(&self->arena, &self->metadata, &self->schema, err);
    if (status != SL_OK) {
        close_file(self);
        return status;
    }
    *summary = (sl_input_summary){&self->schema.row, self->metadata.rows};
    *file = self;
    return SL_OK;
}

/* Under a name that holds no wildcard. */
static sl_status bring_near(parquet_file *self, const char *path, sl_error *err)
{
    const char *url = self->input->url;
    if (strncmp(url, "file://", strlen("file://")) != 0)
        return sql_parquet_copy(self->input, path, err);
    return symlink(url + strlen("file://"), path) == 0
               ? SL_OK
               : SL_FAIL_ERRNO(err, SL_IO, "cannot create %s", path);
}

static void list_leaves(const sl_parquet_node *node, sl_buffer *types)
{
    if (node->type != SL_PARQUET_GROUP)
        sl_buffer_append_byte(types, node->type);
    for (size_t i = 0; i < node->child_count; i++)
        list_leaves(&node->children[i], types);
}

/* DuckDB takes INT96 for a clock's reading. A type and its parent's field each hold the field. */
static void make_int96_instants(sl_arrow_type *type, sl_field *as_member, sl_cursor *leaves)
{
    for (size_t i = 0; i < type->field.child_count; i++)
        make_int96_instants(&type->children[i], &type->field.children[i], leaves);
    if (sl_field_is_nested(&type->field) || leaves->at == leaves->end)
        return;
    if (*leaves->at++ == SL_PARQUET_INT96)
        type->field.wall_clock = as_member->wall_clock = false;
}

static sl_status blame_file(const parquet_file *self, sl_status status, sl_error *err)
{
    if (status != SL_IO || !duck_may_have_met_damage(self->db))
        return status;
    return SL_FAIL(err, SL_DATA, "it is damaged: %s", err->message);
}

static void warn_of_nanos(const sl_field *column)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    if (sql_parquet_loses_nanos(column) && !atomic_flag_test_and_set(&warned))
        sl_log(SL_LOG_WARN,
               "the Parquet column %s has times in nanoseconds, which are read as microseconds",
               column->name);
}

static sl_status select_columns(void *file, const size_t *columns, size_t count,
                                const sl_arrow_type **type, sl_error *err)
{
    parquet_file *self = file;
    SL_TRY(duck_open(sl_zone_utc(), 1, &self->db, err));
    const char *path = sl_arena_printf(&self->arena, "%s/file", duck_scratch_folder(self->db));
    SL_TRY(bring_near(self, path, err));
    SL_AUTO(sl_buffer_free) sl_buffer sql = {0};
    SL_AUTO(sl_buffer_free) sl_buffer leaves = {0};
    for (size_t i = 0; i < count; i++) {
        sl_buffer_printf(&sql, "%s#%zu", i == 0 ? "SELECT " : ", ", columns[i] + 1);
        warn_of_nanos(&self->schema.row.children[columns[i]]);
        list_leaves(&self->schema.message.children[columns[i]], &leaves);
    }
    sl_buffer_printf(&sql, " FROM read_parquet(%s, hive_partitioning = false)",
                     duck_text(&self->arena, path));
    const sl_bytes text = {sl_arena_copy(&self->arena, sl_buffer_bytes(&sql)), sql.size};
    SL_TRY(duck_translate(&self->arena, &(sql_query){text, 1, 1}, &self->query, err));
    SL_TRY(blame_file(self, duck_start(self->db, &self->query, &self->result, err), err));
    sl_arrow_type *found = duck_result_type(self->result);
    sl_cursor rest = sl_cursor_of(sl_buffer_bytes(&leaves));
    if (!self->input->wall_clock_int96)
        make_int96_instants(found, &found->field, &rest);
    *type = found;
    return SL_OK;
}

static sl_status next_batch(void *file, const struct ArrowArray **batch, sl_error *err)
{
    parquet_file *self = file;
    release_batch(self);
    SL_TRY(blame_file(self, duck_next(self->result, &self->batch, err), err));
    *batch = self->batch.release ? &self->batch : NULL;
    /* Any read fails if the file has changed. */
    char byte = 0;
    return *batch ? SL_OK : self->input->read_at(self->input->source, 0, &byte, 1, err);
}

const sl_input_format sl_parquet_input = {SL_ABI_VERSION, open_file, select_columns, next_batch,
                                          close_file};
