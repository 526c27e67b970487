/* samplereader makes up numbered rows. docs/plugins.md explains each slot. */
#include <inttypes.h>
#include <stdlib.h>

#include <sluice/plugin.h>

typedef struct options {
    int64_t rows;
    const char *text;
} options;

static const sl_option option_rows[] = {
    {.name = "rows",
     SL_INT(options, rows),
     .fallback = "10",
     .max = INT32_MAX,
     .help = "How many rows to make."},
    {.name = "text", SL_STRING(options, text), .flags = SL_REQUIRED, .help = "Each row's text."},
};
static const sl_option_table option_table = SL_OPTION_TABLE(options, option_rows);

/* A split is a JSON object, which a table of its own reads back. */
typedef struct range {
    int64_t begin, end;
} range;

static const sl_option range_rows[] = {
    {.name = "begin", SL_INT(range, begin)},
    {.name = "end", SL_INT(range, end)},
};
static const sl_option_table range_table = SL_OPTION_TABLE(range, range_rows);

typedef struct reader_job {
    const sl_job_context *context;
    const options *options;
} reader_job;

typedef struct reader_task {
    const reader_job *job;
    sl_batch *batch;
    sl_collector *collector;
    range left;
} reader_task;

static sl_status configure(const sl_job_context *context, const void *given, void **configured,
                           const sl_field **offered, sl_error *err)
{
    sl_field *row = sl_arena_alloc(context->arena, 1, sizeof *row);
    reader_job *job = *configured = sl_arena_alloc(context->arena, 1, sizeof *job);
    *job = (reader_job){context, given};
    *offered = row;
    return sl_field_parse_type(context->arena, "struct<id:bigint,text:string>", row, err);
}

static sl_status split(void *configured, sl_plan *plan, sl_error *err)
{
    (void)err;
    const reader_job *job = configured;
    const int64_t step = job->options->rows / job->context->channels + 1;
    for (int64_t begin = 0; begin < job->options->rows; begin += step) {
        const int64_t end = SL_MIN(begin + step, job->options->rows);
        const char *text = sl_arena_printf(
            job->context->arena, "{\"begin\":%" PRId64 ",\"end\":%" PRId64 "}", begin, end);
        sl_plan_add_split(plan, text, end - begin);
    }
    return SL_OK;
}

static sl_status open_task(const void *job, const char *text, sl_batch *batch,
                           sl_collector *collector, void **opened, sl_error *err)
{
    SL_AUTO(sl_arena_free) sl_arena arena = {0};
    range whole;
    SL_TRY(sl_options_read(&arena, &range_table, text, "split.", &whole, err));
    reader_task *task = *opened = sl_alloc(1, sizeof *task);
    *task = (reader_task){job, batch, collector, whole};
    return SL_OK;
}

/* The columns have the writer's types, and these calls convert to them. */
static sl_status add_row(const reader_task *task, sl_bytes text, sl_error *err)
{
    const sl_cast_rules *rules = &task->job->context->rules;
    SL_TRY(sl_append_int(&task->batch->children[0], task->left.begin, rules, err));
    SL_TRY(sl_append_scalar_text(&task->batch->children[1], text, rules, err));
    sl_batch_end_row(task->batch);
    return SL_OK;
}

static sl_status read_batch(void *opened, bool *done, sl_error *err)
{
    reader_task *task = opened;
    const sl_bytes text = sl_bytes_of(task->job->options->text);
    const int64_t rows = SL_MIN(task->left.end - task->left.begin, (int64_t)SL_BATCH_ROWS);
    for (int64_t i = 0; i < rows; i++, task->left.begin++) {
        if (add_row(task, text, err) == SL_OK)
            continue;
        SL_AUTO(sl_buffer_free) sl_buffer position = {0};
        sl_buffer_printf(&position, "row %" PRId64, task->left.begin);
        sl_batch_drop_row(task->batch);
        SL_TRY(
            sl_collect_dirty(task->collector, text, sl_buffer_text(&position), err->message, err));
    }
    sl_collect_progress(task->collector, rows * (int64_t)text.size, rows);
    *done = task->left.begin == task->left.end;
    return SL_OK;
}

static const sl_reader reader = {
    .info = {SL_ABI_VERSION, sizeof(sl_reader), "samplereader", "Makes up numbered rows.",
             &option_table},
    .configure = configure,
    .split = split,
    .open = open_task,
    .read = read_batch,
    .close = free,
    .splits_travel = true,
};

static const sl_reader *const readers[] = {&reader, NULL};

SL_MODULE(.readers = readers);
