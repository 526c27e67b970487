/* samplewriter writes rows as JSON, to one file for each channel. A file gets its name only at the
 * commit, so a run that fails shows nothing. docs/plugins.md explains each slot. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include <sluice/plugin.h>
#include <sluice/render.h>

typedef struct options {
    const char *folder;
} options;

static const sl_option option_rows[] = {
    {.name = "path",
     SL_STRING(options, folder),
     .flags = SL_REQUIRED,
     .help = "The folder of the files."},
};
static const sl_option_table option_table = SL_OPTION_TABLE(options, option_rows);

/* A receipt is a JSON object, which a table of its own reads back. */
typedef struct receipt {
    const char *draft;
} receipt;

static const sl_option receipt_rows[] = {{.name = "draft", SL_STRING(receipt, draft)}};
static const sl_option_table receipt_table = SL_OPTION_TABLE(receipt, receipt_rows);

typedef struct writer_job {
    const sl_job_context *context;
    const options *options;
} writer_job;

typedef struct writer_task {
    const writer_job *job;
    sl_buffer draft, lines;
    FILE *file;
    bool finished;
} writer_task;

static sl_status configure(const sl_job_context *context, const void *given,
                           const sl_field *offered, void **configured, const sl_field **schema,
                           sl_error *err)
{
    (void)err;
    writer_job *job = *configured = sl_arena_alloc(context->arena, 1, sizeof *job);
    *job = (writer_job){context, given};
    *schema = offered;
    return SL_OK;
}

static void close_task(void *opened)
{
    writer_task *task = opened;
    if (task->file)
        fclose(task->file);
    if (task->file && !task->finished)
        unlink(task->draft.data);
    sl_buffer_free(&task->draft);
    sl_buffer_free(&task->lines);
    free(task);
}

static sl_status open_task(const void *job, int channel, sl_collector *collector, void **opened,
                           sl_error *err)
{
    (void)collector;
    writer_task *task = *opened = sl_alloc(1, sizeof *task);
    task->job = job;
    const char *folder = task->job->options->folder;
    const sl_instant now = sl_now();
    sl_buffer_printf(&task->draft, "%s/%lld.%09d-%d", folder, (long long)now.seconds, now.nanos,
                     channel);
    mkdir(folder, 0777);
    task->file = fopen(sl_buffer_text(&task->draft), "wx");
    if (task->file)
        return SL_OK;
    sl_error_set_errno(err, "cannot create a file in %s", folder);
    close_task(task);
    return SL_IO;
}

static sl_status write_batch(void *opened, const sl_batch *batch, sl_error *err)
{
    writer_task *task = opened;
    task->lines.size = 0;
    for (size_t row = 0; row < batch->length; row++) {
        sl_render_json(batch, row, task->job->context->rules.zone, &task->lines);
        sl_buffer_append_byte(&task->lines, '\n');
    }
    if (fwrite(task->lines.data, task->lines.size, 1, task->file) != 1)
        return SL_FAIL_ERRNO(err, SL_IO, "cannot write %s", task->draft.data);
    return SL_OK;
}

static sl_status finish_task(void *opened, sl_buffer *text, sl_error *err)
{
    writer_task *task = opened;
    if (fflush(task->file) != 0 || fsync(fileno(task->file)) != 0)
        return SL_FAIL_ERRNO(err, SL_IO, "cannot write %s", task->draft.data);
    task->finished = true;
    sl_buffer_append_text(text, "{\"draft\":");
    sl_render_json_string(sl_buffer_bytes(&task->draft), text);
    sl_buffer_append_byte(text, '}');
    return SL_OK;
}

static sl_status commit(void *configured, sl_strings receipts, const char *position,
                        sl_outcome *outcome, sl_error *err)
{
    (void)position;
    sl_arena *arena = ((const writer_job *)configured)->context->arena;
    for (size_t i = 0; i < receipts.count; i++) {
        receipt each;
        SL_TRY(sl_options_read(arena, &receipt_table, receipts.items[i], "receipt.", &each, err));
        if (rename(each.draft, sl_arena_printf(arena, "%s.jsonl", each.draft)) != 0)
            return SL_FAIL_ERRNO(err, SL_IO, "cannot publish %s", each.draft);
        sl_outcome_count(outcome, "published", 1);
    }
    return SL_OK;
}

static void abort_run(void *configured, sl_strings receipts)
{
    sl_arena *arena = ((const writer_job *)configured)->context->arena;
    for (size_t i = 0; i < receipts.count; i++) {
        receipt each;
        sl_error err;
        if (sl_options_read(arena, &receipt_table, receipts.items[i], "", &each, &err) == SL_OK)
            unlink(each.draft);
    }
}

static const sl_writer writer = {
    .info = {SL_ABI_VERSION, sizeof(sl_writer), "samplewriter", "Writes rows as lines of JSON.",
             &option_table},
    .configure = configure,
    .open = open_task,
    .write = write_batch,
    .finish = finish_task,
    .close = close_task,
    .commit = commit,
    .abort = abort_run,
};

static const sl_writer *const writers[] = {&writer, NULL};

SL_MODULE(.writers = writers);
