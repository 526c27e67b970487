#include "sql/parquet_reader.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/random.h"
#include "sluice/cancel.h"
#include "sql/duckdb/spell.h"

#define COPY_STEP_BYTES (8 * SL_MIB)

struct sql_parquet_reader {
    sl_arena arena;
    duck *db;
    const char *copy;
    sl_parquet_metadata metadata;
    sl_parquet_schema schema;
    duck_query query;
    duck_result *result;
    sl_batch batch;
    int64_t rows;
};

static sl_status copy_into(const sl_input *input, FILE *file, const char *path, sl_error *err)
{
    SL_AUTO(sl_buffer_free) sl_buffer room = {0};
    for (int64_t offset = 0; offset < input->size; offset += COPY_STEP_BYTES) {
        const size_t size = (size_t)SL_MIN(input->size - offset, COPY_STEP_BYTES);
        char *bytes = sl_buffer_reserve(&room, size);
        SL_TRY(sl_check_cancel(err));
        SL_TRY(input->read_at(input->source, offset, bytes, size, err));
        if (fwrite(bytes, 1, size, file) != size || fflush(file) != 0)
            return SL_FAIL_ERRNO(err, SL_IO, "cannot write its copy %s (TMPDIR says where)", path);
    }
    return SL_OK;
}

sl_status sql_parquet_copy(const sl_input *input, const char *path, sl_error *err)
{
    FILE *file = fopen(path, "wxe");
    if (!file)
        return SL_FAIL_ERRNO(err, SL_IO, "cannot create its copy %s", path);
    const sl_status status = copy_into(input, file, path, err);
    fclose(file);
    return status;
}

static sl_status read_copy(void *file, int64_t offset, char *bytes, size_t size, sl_error *err)
{
    return pread(fileno(file), bytes, size, offset) == (ssize_t)size
               ? SL_OK
               : SL_FAIL_ERRNO(err, SL_IO, "cannot read its copy");
}

/* A copy stays as it is, whatever becomes of the file, and its name holds no wildcard. */
static sl_status fetch(sql_parquet_reader *self, duck *db, const sl_input *input, sl_error *err)
{
    self->copy =
        sl_arena_printf(&self->arena, "%s/%016" PRIx64, duck_scratch_folder(db), sl_random());
    SL_TRY(sql_parquet_copy(input, self->copy, err));
    FILE *file = fopen(self->copy, "re");
    if (!file)
        return SL_FAIL_ERRNO(err, SL_IO, "cannot read its copy %s", self->copy);
    const sl_input copy = {.read_at = read_copy, .source = file, .size = input->size};
    const sl_status status = sl_parquet_read_metadata(&self->arena, &copy, &self->metadata, err);
    fclose(file);
    return status;
}

static sl_status blame_file(const sql_parquet_reader *self, sl_status status)
{
    return status == SL_IO && duck_may_have_met_damage(self->db) ? SL_DATA : status;
}

sl_status sql_parquet_query(sl_arena *arena, const char *columns, const char *path,
                            duck_query *query, sl_error *err)
{
    const char *sql =
        sl_arena_printf(arena, "SELECT %s FROM read_parquet(%s, hive_partitioning = false)",
                        columns, duck_text(arena, path));
    return duck_translate(arena, &(sql_query){sl_bytes_of(sql), 1, 1}, query, err);
}

sl_status sql_parquet_open(duck *db, const sl_input *input, sql_parquet_reader **reader,
                           sl_error *err)
{
    sql_parquet_reader *self = *reader = sl_alloc(1, sizeof *self);
    self->db = db;
    SL_TRY(fetch(self, db, input, err));
    SL_TRY(sl_parquet_schema_decode(&self->arena, &self->metadata, &self->schema, err));
    sl_column_init(&self->batch, &self->schema.row);
    SL_TRY(sql_parquet_query(&self->arena, "*", self->copy, &self->query, err));
    return blame_file(self, duck_start(db, &self->query, &self->result, err));
}

sl_status sql_parquet_read(sql_parquet_reader *reader, const sl_batch **batch, sl_error *err)
{
    /* In UTC an instant and a clock time are the same number. */
    const sl_cast_rules rules = {.zone = sl_zone_utc()};
    bool ended = false;
    sl_column_truncate(&reader->batch, 0);
    SL_TRY(blame_file(reader, duck_read(reader->result, &reader->batch,
                                        (sl_arrow_rules){.cast = &rules}, &ended, err)));
    reader->rows += (int64_t)reader->batch.length;
    *batch = ended ? NULL : &reader->batch;
    if (ended && reader->rows != reader->metadata.rows)
        return SL_FAIL(err, SL_DATA, "it holds %" PRId64 " rows, but its footer says %" PRId64,
                       reader->rows, reader->metadata.rows);
    return SL_OK;
}

void sql_parquet_close(sql_parquet_reader **reader)
{
    sql_parquet_reader *self = *reader;
    if (!self)
        return;
    duck_result_close(&self->result);
    if (self->batch.field)
        sl_column_free(&self->batch);
    if (self->copy)
        unlink(self->copy);
    sl_arena_free(&self->arena);
    free(self);
    *reader = NULL;
}

void sql_parquet_mark_leaves(const sl_parquet_node *node, char int96, sl_buffer *marks)
{
    if (node->type != SL_PARQUET_GROUP)
        sl_buffer_append_byte(marks, node->type == SL_PARQUET_INT96 ? int96 : '-');
    for (size_t i = 0; i < node->child_count; i++)
        sql_parquet_mark_leaves(&node->children[i], int96, marks);
}

static bool has_int96(const sl_parquet_node *node)
{
    for (size_t i = 0; i < node->child_count; i++)
        if (has_int96(&node->children[i]))
            return true;
    return node->type == SL_PARQUET_INT96;
}

bool sql_parquet_loses_nanos(const sl_field *field)
{
    for (size_t i = 0; i < field->child_count; i++)
        if (sql_parquet_loses_nanos(&field->children[i]))
            return true;
    return field->unit == SL_UNIT_NANOS && (field->type == SL_TYPE_TIME || !field->wall_clock);
}

const char *sql_parquet_loss(const sl_parquet_metadata *metadata, const sl_parquet_schema *schema)
{
    if (sql_parquet_loses_nanos(&schema->row))
        return "it has times in nanoseconds, which are read as microseconds";
    if (!metadata->by_sluice && has_int96(&schema->message))
        return "another program wrote its INT96 timestamps, which may hold nanoseconds";
    return NULL;
}
