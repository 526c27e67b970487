/* sampletransformer leaves out the rows in which one column is NULL. */
#include <stdlib.h>

#include <sluice/plugin.h>

typedef struct options {
    int64_t column;
} options;

static const sl_option option_rows[] = {
    {.name = "columnIndex",
     SL_INT(options, column),
     .flags = SL_REQUIRED,
     .max = INT32_MAX,
     .help = "The column to look at, from 0."},
};
static const sl_option_table option_table = SL_OPTION_TABLE(options, option_rows);

typedef struct filter_job {
    size_t column;
    const sl_field *row;
} filter_job;

typedef struct filter_task {
    const filter_job *job;
    sl_batch kept;
    sl_buffer origins;
} filter_task;

static sl_status configure(const sl_job_context *context, const void *given, void **configured,
                           sl_error *err)
{
    (void)err;
    filter_job *job = *configured = sl_arena_alloc(context->arena, 1, sizeof *job);
    job->column = (size_t)((const options *)given)->column;
    return SL_OK;
}

static sl_status bind_input(void *configured, const sl_field *input, const sl_field **output,
                            sl_error *err)
{
    filter_job *job = configured;
    if (job->column >= input->child_count)
        return SL_FAIL(err, SL_CONFIG, "columnIndex is %zu, but there are only %zu columns",
                       job->column, input->child_count);
    *output = job->row = input;
    return SL_OK;
}

static sl_status open_task(const void *job, void **opened, sl_error *err)
{
    (void)err;
    filter_task *task = *opened = sl_alloc(1, sizeof *task);
    task->job = job;
    sl_column_init(&task->kept, task->job->row);
    return SL_OK;
}

static sl_status transform(void *opened, const sl_batch *input, sl_rejects *rejects,
                           sl_transformed *output, sl_error *err)
{
    (void)rejects, (void)err;
    filter_task *task = opened;
    uint32_t *origins = (void *)sl_buffer_reserve(&task->origins, input->length * sizeof *origins);
    size_t count = 0;
    for (uint32_t row = 0; row < input->length; row++)
        if (!sl_column_is_null(&input->children[task->job->column], row))
            origins[count++] = row;
    sl_column_truncate(&task->kept, 0);
    sl_column_take(&task->kept, input, origins, count);
    *output = (sl_transformed){&task->kept, origins};
    return SL_OK;
}

static void close_task(void *opened)
{
    filter_task *task = opened;
    sl_column_free(&task->kept);
    sl_buffer_free(&task->origins);
    free(task);
}

static const sl_transformer transformer = {
    .info = {SL_ABI_VERSION, sizeof(sl_transformer), "sampletransformer",
             "Leaves out the rows in which a column is NULL.", &option_table},
    .configure = configure,
    .bind = bind_input,
    .open = open_task,
    .transform = transform,
    .close = close_task,
};

static const sl_transformer *const transformers[] = {&transformer, NULL};

SL_MODULE(.transformers = transformers);
