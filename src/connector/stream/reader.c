/* streamreader: makes up rows, the same number on each channel. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/random.h"
#include "connector/stream/column.h"
#include "connector/stream/stream.h"

typedef struct reader_options {
    sl_objects columns;
    int64_t rows;
} reader_options;

typedef struct reader_job {
    const sl_job_context *context;
    sl_stream_column *columns;
    sl_field offered;
    int64_t rows;
} reader_job;

typedef struct reader_task {
    const reader_job *job;
    sl_batch *batch;
    sl_collector *collector;
    sl_batch constants; /* One row, with nothing in the random columns. */
    int64_t constant_bytes, made;
    sl_stream_dice dice;
} reader_task;

static const sl_option option_rows[] = {
    {.name = "column",
     SL_OBJECTS(reader_options, columns, sl_stream_entry_options),
     .flags = SL_REQUIRED,
     .help = "The columns of each row."},
    {.name = "sliceRecordCount",
     SL_INT(reader_options, rows),
     .flags = SL_REQUIRED,
     .min = 1,
     .max = INT64_MAX,
     .help = "The rows that each channel makes."},
};
static const sl_option_table option_table = SL_OPTION_TABLE(reader_options, option_rows);

static sl_status configure(const sl_job_context *context, const void *given, void **configured,
                           const sl_field **offered, sl_error *err)
{
    const reader_options *options = given;
    const sl_stream_entry *entries = options->columns.items;
    const size_t count = options->columns.count;
    reader_job *job = sl_arena_alloc(context->arena, 1, sizeof *job);
    *job = (reader_job){
        .context = context,
        .columns = sl_arena_alloc(context->arena, count, sizeof *job->columns),
        .offered = {.name = "",
                    .type = SL_TYPE_STRUCT,
                    .child_count = count,
                    .children = sl_arena_alloc(context->arena, count, sizeof(sl_field))},
        .rows = SL_MIN(options->rows, INT64_MAX / context->channels),
    };
    for (size_t i = 0; i < count; i++)
        SL_TRY_IN(sl_stream_column_parse(context->arena, &entries[i], &context->rules,
                                         &job->columns[i], &job->offered.children[i], err),
                  err, "column[%zu]", i);
    *configured = job;
    *offered = &job->offered;
    return SL_OK;
}

static sl_status fill_constants(const reader_job *job, sl_batch *row, int64_t *bytes, sl_error *err)
{
    for (size_t i = 0; i < job->offered.child_count; i++)
        if (job->columns[i].constant &&
            sl_stream_append_constant(&row->children[i], &job->columns[i], bytes, err) != SL_OK)
            return SL_FAIL(err, SL_CONFIG, "column[%zu]: the value does not fit the column %s: %s",
                           i, row->field->children[i].name, err->message);
    return SL_OK;
}

static sl_status bind_schema(void *configured, const sl_field *schema, sl_error *err)
{
    SL_AUTO(sl_column_free) sl_batch trial;
    sl_column_init(&trial, schema);
    return fill_constants(configured, &trial, &(int64_t){0}, err);
}

static sl_status split(void *configured, sl_plan *plan, sl_error *err)
{
    (void)err;
    const reader_job *job = configured;
    for (int i = 0; i < job->context->channels; i++)
        sl_plan_add_split(plan, sl_arena_printf(job->context->arena, "{\"slice\":%d}", i),
                          job->rows);
    return SL_OK;
}

static void close_task(void *opened)
{
    reader_task *task = opened;
    sl_column_free(&task->constants);
    sl_buffer_free(&task->dice.text);
    free(task);
}

static sl_status open_task(const void *configured, const char *slice, sl_batch *batch,
                           sl_collector *collector, void **opened, sl_error *err)
{
    (void)slice;
    reader_task *task = *opened = sl_alloc(1, sizeof *task);
    *task = (reader_task){
        .job = configured, .batch = batch, .collector = collector, .dice.state = sl_random()};
    sl_column_init(&task->constants, batch->field);
    const sl_status status =
        fill_constants(task->job, &task->constants, &task->constant_bytes, err);
    if (status != SL_OK)
        close_task(task);
    return status;
}

static sl_status append_values(reader_task *task, int64_t *bytes, sl_error *err)
{
    const reader_job *job = task->job;
    *bytes += task->constant_bytes;
    for (size_t i = 0; i < job->offered.child_count; i++) {
        sl_column *column = &task->batch->children[i];
        if (job->columns[i].constant)
            sl_column_take(column, &task->constants.children[i], &(uint32_t){0}, 1);
        else
            SL_TRY_IN(sl_stream_append_random(column, &job->columns[i], &task->dice, bytes, err),
                      err, "column[%zu]", i);
    }
    return SL_OK;
}

static sl_status append_row(reader_task *task, int64_t *bytes, sl_error *err)
{
    task->made++;
    if (append_values(task, bytes, err) == SL_OK) {
        sl_batch_end_row(task->batch);
        return SL_OK;
    }
    sl_batch_drop_row(task->batch);
    SL_AUTO(sl_buffer_free) sl_buffer position = {0};
    sl_buffer_printf(&position, "random row %" PRId64, task->made);
    return sl_collect_dirty(task->collector, sl_bytes_of(""), sl_buffer_text(&position),
                            err->message, err);
}

static sl_status read_batch(void *opened, bool *done, sl_error *err)
{
    reader_task *task = opened;
    const int64_t first = task->made;
    const int64_t end = first + SL_MIN(task->job->rows - first, (int64_t)SL_BATCH_ROWS);
    int64_t bytes = 0;
    while (task->made < end && bytes < (int64_t)SL_BATCH_BYTES)
        SL_TRY(append_row(task, &bytes, err));
    sl_collect_progress(task->collector, bytes, task->made - first);
    *done = task->made == task->job->rows;
    return SL_OK;
}

const sl_reader sl_stream_reader = {
    .info = {SL_ABI_VERSION, sizeof(sl_reader), "streamreader",
             "Makes up rows of constants and random values.", &option_table},
    .configure = configure,
    .bind = bind_schema,
    .split = split,
    .open = open_task,
    .read = read_batch,
    .close = close_task,
    .splits_travel = true,
};
