/* sampledecoder gives a row for each pair of a message such as a=1&b=2. */
#include <stdlib.h>

#include <sluice/decoder.h>

typedef struct options {
    const char *separator;
} options;

static const sl_option option_rows[] = {
    {.name = "separator",
     SL_STRING(options, separator),
     .fallback = "&",
     .help = "The character between two pairs."},
};
static const sl_option_table option_table = SL_OPTION_TABLE(options, option_rows);

typedef struct decoder_job {
    const sl_cast_rules *rules;
    char separator;
} decoder_job;

typedef struct decoder_task {
    const decoder_job *job;
    sl_batch *batch;
} decoder_task;

static sl_status configure(const sl_job_context *context, const void *given, void **configured,
                           const sl_field **offered, sl_error *err)
{
    const char *separator = ((const options *)given)->separator;
    if (strlen(separator) != 1)
        return SL_FAIL(err, SL_CONFIG, "separator must be one ASCII character");
    decoder_job *job = *configured = sl_arena_alloc(context->arena, 1, sizeof *job);
    *job = (decoder_job){&context->rules, *separator};
    sl_field *row = sl_arena_alloc(context->arena, 1, sizeof *row);
    *offered = row;
    return sl_field_parse_type(context->arena, "struct<offset:bigint,name:string,value:string>",
                               row, err);
}

static sl_status open_task(const void *job, sl_batch *batch, void **opened, sl_error *err)
{
    (void)err;
    decoder_task *task = *opened = sl_alloc(1, sizeof *task);
    *task = (decoder_task){job, batch};
    return SL_OK;
}

/* Takes the text before `mark` off `rest`, which has no data once it is used up. */
static sl_bytes cut(sl_bytes *rest, char mark)
{
    const char *end = memchr(rest->data, mark, rest->size);
    const sl_bytes part = {rest->data, end ? (size_t)(end - rest->data) : rest->size};
    *rest = end ? (sl_bytes){end + 1, rest->size - part.size - 1} : (sl_bytes){0};
    return part;
}

static sl_status decode(void *opened, const sl_message *message, sl_error *err)
{
    const decoder_task *task = opened;
    sl_column *columns = task->batch->children;
    for (sl_bytes rest = message->value; rest.data;) {
        sl_bytes value = cut(&rest, task->job->separator);
        const sl_bytes name = cut(&value, '=');
        if (!value.data)
            return SL_FAIL(err, SL_DATA, "a pair has no =");
        SL_TRY(sl_append_int(&columns[0], message->offset, task->job->rules, err));
        SL_TRY(sl_append_scalar_text(&columns[1], name, task->job->rules, err));
        SL_TRY(sl_append_scalar_text(&columns[2], value, task->job->rules, err));
        sl_batch_end_row(task->batch);
    }
    return SL_OK;
}

static const sl_decoder decoder = {
    .info = {SL_ABI_VERSION, sizeof(sl_decoder), "sampledecoder",
             "Decodes messages such as a=1&b=2.", &option_table},
    .configure = configure,
    .open = open_task,
    .decode = decode,
    .close = free,
};

static const sl_decoder *const decoders[] = {&decoder, NULL};

SL_MODULE(.decoders = decoders);
