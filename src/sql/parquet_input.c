/* Parquet for the file reader. DuckDB decodes the columns, on the caller's thread. */
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "format/parquet/int96.h"
#include "sluice/plugin.h"
#include "sql/parquet_nanos.h"
#include "sql/parquet_reader.h"

typedef struct parquet_file {
    sl_arena arena;
    const sl_input *input;
    sl_parquet_metadata metadata;
    sl_parquet_schema schema;
    sql_parquet_columns selected;
    const char *copy; /* NULL for a local file. */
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
    if (strncmp(url, "file://", strlen("file://")) != 0) {
        self->copy = path;
        return sql_parquet_copy(self->input, path, err);
    }
    return symlink(url + strlen("file://"), path) == 0
               ? SL_OK
               : SL_FAIL_ERRNO(err, SL_IO, "cannot create %s", path);
}

/* Appends a mark for each leaf of the selected columns. */
static void mark_clocks(const parquet_file *self, sl_buffer *marks)
{
    SL_AUTO(sl_buffer_free) sl_buffer all = {0};
    sql_parquet_mark_leaves(&self->schema.message, SL_LEAF_INT96, &all);
    sl_parquet_settle_int96(sl_bytes_of(self->metadata.created_by),
                            sl_parquet_key_value(&self->metadata, SL_PARQUET_ARROW_SCHEMA),
                            sl_buffer_text(&all));
    const char *first = all.data;
    for (size_t place = 0, next = 0; next < self->selected.count; place++) {
        const size_t leaves = sl_parquet_leaf_count(&self->schema.row.children[place]);
        if (place == self->selected.items[next]) {
            sl_buffer_append(marks, first, leaves);
            next++;
        }
        first += leaves;
    }
}

/* DuckDB takes INT96 for a clock's reading. A type and its parent's field each hold the field. */
static void make_int96_instants(sl_arrow_type *type, sl_field *as_member, sl_cursor *leaves)
{
    for (size_t i = 0; i < type->field.child_count; i++)
        make_int96_instants(&type->children[i], &type->field.children[i], leaves);
    if (sl_field_is_nested(&type->field) || leaves->at == leaves->end)
        return;
    if (*leaves->at++ == SL_LEAF_UTC)
        type->field.wall_clock = as_member->wall_clock = false;
}

static sl_status blame_file(const parquet_file *self, sl_status status, sl_error *err)
{
    if (status != SL_IO || !duck_may_have_met_damage(self->db))
        return status;
    return SL_FAIL(err, SL_DATA, "it is damaged: %s", err->message);
}

static sl_status select_columns(void *file, const size_t *columns, size_t count,
                                const sl_arrow_type **type, sl_error *err)
{
    parquet_file *self = file;
    SL_TRY(duck_open(sl_zone_utc(), 1, &self->db, err));
    const char *path = sl_arena_printf(&self->arena, "%s/file", duck_scratch_folder(self->db));
    SL_TRY(bring_near(self, path, err));
    self->selected = (sql_parquet_columns){
        self->input, &self->metadata, &self->schema,
        sl_arena_copy(&self->arena, (sl_bytes){(const char *)columns, count * sizeof *columns}),
        count};
    SL_AUTO(sl_buffer_free) sl_buffer list = {0};
    SL_AUTO(sl_buffer_free) sl_buffer leaves = {0};
    for (size_t i = 0; i < count; i++)
        sl_buffer_printf(&list, "%s#%zu", i > 0 ? ", " : "", columns[i] + 1);
    mark_clocks(self, &leaves);
    SL_TRY(sql_parquet_query(&self->arena, sl_buffer_text(&list), path, &self->query, err));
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

static sl_status count_cut_times(void *file, int64_t *count, sl_error *err)
{
    const parquet_file *self = file;
    return sql_parquet_count_cut_times(self->selected, self->copy, count, err);
}

const sl_input_format sl_parquet_input = {SL_ABI_VERSION, open_file,       select_columns,
                                          next_batch,     count_cut_times, close_file};
