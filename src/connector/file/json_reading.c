/* JSON Lines: one object on each line, as it stands or wrapped in a dead letter. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "connector/file/letter_row.h"
#include "connector/file/replay.h"
#include "connector/file/text_cuts.h"
#include "plugin/dead_letter.h"
#include "sluice/json.h"

enum { HEAD_BYTES = 16 * 1024 };

/* kafkareader's columns, when a dead letter is replayed. It keeps only the first three. */
enum { MEMBER = -1, VALUE, PARTITION, OFFSET };
static const char *const message_parts[] = {"__value__", "__partition__", "__offset__",
                                            "__key__",   "__timestamp__", "__headers__"};

typedef struct json_task {
    const sl_file_split *split;
    sl_text_input input;
    sl_json_binding *bindings;
    sl_json_decoder *decoder;
    size_t batch_rows, most_line_bytes;
    bool has_members, has_others, in_dead_letters;
    sl_dead_letter letter;
    sl_letter_rows *letter_rows; /* Made for the first letter that holds one. */
    sl_cursor letters;           /* The marks of those to come. */
    sl_buffer position;
} json_task;

static int message_part(const sl_reader_setup *setup, const sl_source_column *column)
{
    if (setup->format->ops != &sl_dead_letter_reading_ops || !column->name)
        return MEMBER;
    return SL_NAME_INDEX(column->name, message_parts, strcmp);
}

static sl_status check_message_parts(const sl_reader_setup *setup, sl_error *err)
{
    for (size_t i = 0; i < setup->columns.count; i++)
        if (message_part(setup, &setup->columns.items[i]) > OFFSET)
            return SL_FAIL(err, SL_CONFIG,
                           "a dead letter does not hold %s; put a constant in its place, or read "
                           "the message from its topic with startOffsets and endOffsets",
                           setup->columns.items[i].name);
    return SL_OK;
}

static sl_status configure(sl_reader_setup *setup, sl_error *err)
{
    for (size_t i = 0; i < setup->columns.count; i++)
        if (setup->columns.items[i].index != SL_INT_UNSET)
            return SL_FAIL(err, SL_CONFIG,
                           "column[%zu] has an index, but the members of a JSON record are found "
                           "by name; give a name alone",
                           i);
    SL_TRY(check_message_parts(setup, err));
    sl_text_coding *coding = sl_arena_alloc(setup->context->arena, 1, sizeof *coding);
    setup->settings = coding;
    return sl_text_coding_parse(setup->options, coding, err);
}

/* One bad first line is only a dirty record, so each test also looks at the line after it. */
static sl_status check_head(sl_bytes head, sl_error *err)
{
    sl_bytes first = sl_text_line_content(head);
    if (first.size == 0)
        return SL_OK;
    const char *newline = memchr(first.data, '\n', first.size);
    sl_bytes second = {0};
    if (newline) {
        second =
            sl_text_line_content((sl_bytes){newline, (size_t)(first.data + first.size - newline)});
        first.size = (size_t)(newline - first.data);
    }
    while (first.size > 1 && isspace((unsigned char)first.data[first.size - 1]))
        first.size--;
    const char last = first.data[first.size - 1];

    if (*first.data == '[' && (second.size == 0 || strchr("[{,", last) || *second.data == ','))
        return SL_FAIL(err, SL_DATA,
                       "it is one JSON array, not one object on each line; convert it with "
                       "jq -c '.[]'");
    if (*first.data == '{' && last != '}' && second.size > 0 && *second.data == '"')
        return SL_FAIL(err, SL_DATA,
                       "it is pretty-printed JSON, not one object on each line; convert it with "
                       "jq -c .");
    if (memmem(first.data, first.size, "}\r{", 3))
        return SL_FAIL(err, SL_DATA, "its lines end with CR alone; convert it with tr '\\r' '\\n'");
    return SL_OK;
}

/* Read as plain records, dead letters would give rows of nulls. */
static sl_status check_plain_head(sl_bytes head, sl_error *err)
{
    if (sl_looks_like_dead_letter(head))
        return SL_FAIL(err, SL_DATA, "it holds dead letters; set \"fileFormat\": \"deadLetter\"");
    return check_head(head, err);
}

static sl_status next_part(json_task *task, bool *found, sl_error *err)
{
    sl_text_input *input = &task->input;
    const bool has_header =
        !input->name && task->split->setup->options->skip_header && !task->in_dead_letters;
    SL_TRY(sl_text_input_next_part(input, found, err));
    if (!*found || task->split->begin > 0)
        return SL_OK;
    sl_bytes header;
    if (has_header)
        SL_TRY(sl_text_input_line(&task->input, task->most_line_bytes, &header, err));
    const sl_bytes head = {input->text.data, SL_MIN(input->text.size, HEAD_BYTES)};
    SL_TRY_IN(task->in_dead_letters ? check_head(head, err) : check_plain_head(head, err), err,
              "cannot read %s", input->name);
    return SL_OK;
}

static sl_status start(json_task *task, const sl_file_split *split, sl_error *err)
{
    task->split = split;
    task->in_dead_letters = split->setup->format->ops == &sl_dead_letter_reading_ops;
    task->most_line_bytes = task->in_dead_letters ? SL_MAX_DEAD_LETTER_BYTES : SL_MAX_RECORD_BYTES;
    return sl_text_input_open(&task->input, split, split->setup->settings, err);
}

static sl_status check_file(const sl_file_split *whole, sl_error *err)
{
    json_task task = {0};
    bool found = false;
    sl_status status = start(&task, whole, err);
    if (status == SL_OK)
        status = next_part(&task, &found, err);
    sl_text_input_close(&task.input);
    return status;
}

static sl_status cut(const sl_file_split *whole, int64_t parts, sl_buffer *cuts, sl_error *err)
{
    const sl_text_dialect lines = {.delimiter = sl_bytes_of(","), .record_end = '\n'};
    return sl_text_cut(whole, whole->setup->settings, &lines, 0, parts, cuts, err);
}

static sl_status open_task(const sl_file_split *split, void **opened, sl_error *err)
{
    const sl_source_columns *columns = &split->setup->columns;
    json_task *task = *opened = sl_alloc(1, sizeof *task);
    task->bindings = sl_alloc(columns->count, sizeof *task->bindings);
    size_t bound = 0;
    for (size_t i = 0; i < columns->count; i++) {
        const sl_source_column *column = &columns->items[i];
        if (!column->constant && message_part(split->setup, column) == MEMBER)
            task->bindings[bound++] = (sl_json_binding){i, column->name, &column->rules};
    }
    task->batch_rows = sl_reader_batch_rows(columns);
    task->has_others = bound < columns->count;
    task->letters = sl_cursor_of(sl_bytes_of(split->letters ? split->letters : ""));
    task->decoder = sl_json_decoder_new(split->batch, task->bindings, bound);
    SL_TRY(start(task, split, err));
    task->has_members = bound > 0 || !task->in_dead_letters;
    return check_message_parts(split->setup, err);
}

static void close_task(void *opened)
{
    json_task *task = opened;
    const char *const *paths = NULL;
    const size_t count = sl_json_unknown_members(task->decoder, &paths);
    for (size_t i = 0; i < count; i++)
        sl_collect_unknown_member(task->split->collector, paths[i]);
    sl_json_decoder_free(task->decoder);
    sl_text_input_close(&task->input);
    sl_dead_letter_free(&task->letter);
    sl_letter_rows_free(task->letter_rows);
    sl_buffer_free(&task->position);
    free(task->bindings);
    free(task);
}

static sl_status append_message_part(const json_task *task, int part, sl_column *column,
                                     const sl_cast_rules *rules, sl_error *err)
{
    int64_t partition = 0;
    int64_t offset = 0;
    if (part == VALUE)
        return sl_append_text(column, sl_buffer_bytes(&task->letter.raw), rules, err);
    if (!sl_dead_letter_message(&task->letter, &partition, &offset))
        return SL_FAIL(err, SL_DATA, "its position names no Kafka message, so %s is unknown",
                       message_parts[part]);
    return sl_append_int(column, part == PARTITION ? partition : offset, rules, err);
}

static sl_status append_others(const json_task *task, sl_error *err)
{
    const sl_reader_setup *setup = task->split->setup;
    for (size_t i = 0; i < setup->columns.count; i++) {
        const sl_source_column *source = &setup->columns.items[i];
        sl_column *column = &task->split->batch->children[i];
        const int part = message_part(setup, source);
        if (source->constant)
            SL_TRY(sl_append_text(column, sl_bytes_of(source->constant), &source->rules, err));
        else if (part != MEMBER)
            SL_TRY(append_message_part(task, part, column, &source->rules, err));
    }
    return SL_OK;
}

static bool add_row(json_task *task, sl_bytes record, sl_error *err)
{
    if ((task->has_members && sl_json_decode(task->decoder, record, err) != SL_OK) ||
        (task->has_others && append_others(task, err) != SL_OK)) {
        sl_batch_drop_row(task->split->batch);
        return false;
    }
    sl_batch_end_row(task->split->batch);
    return true;
}

static const char *position_at(json_task *task, int64_t offset)
{
    task->position.size = 0;
    sl_buffer_printf(&task->position, "file %s byte %" PRId64, task->input.name, offset);
    return sl_buffer_text(&task->position);
}

static sl_status add_letter(json_task *task, sl_error *err)
{
    sl_batch *batch = task->split->batch;
    const sl_bytes record = sl_text_line_content(sl_buffer_bytes(&task->letter.raw));
    if (task->letter.form.size == 0)
        return add_row(task, record, err) ? SL_OK : SL_DATA;
    if (!task->letter_rows)
        task->letter_rows = sl_letter_rows_new(task->split);
    const sl_status status = sl_letter_rows_append(task->letter_rows, &task->letter, err);
    /* A job that reads only __value__ can take any letter. */
    if (status == SL_CONFIG && !task->has_members)
        return add_row(task, record, err) ? SL_OK : SL_DATA;
    if (status == SL_OK)
        sl_batch_end_row(batch);
    else
        sl_batch_drop_row(batch);
    return status;
}

/* A record that is still dirty keeps the position that it had in its source. */
static sl_status take_dead_letter(json_task *task, sl_bytes line, int64_t offset, sl_error *err)
{
    sl_collector *collector = task->split->collector;
    if (sl_take(&task->letters, SL_LETTER_REPLAYED)) {
        sl_collect_filtered(collector, "replayedBefore", 1);
        return SL_OK;
    }
    sl_take(&task->letters, SL_LETTER_NEW);
    const sl_status status = sl_dead_letter_decode(sl_text_line_content(line), &task->letter, err);
    if (status == SL_DATA)
        return sl_collect_dirty(collector, line, position_at(task, offset), err->message, err);
    SL_TRY_IN(status, err, "%s", position_at(task, offset));
    const sl_status added = add_letter(task, err);
    if (added != SL_DATA) {
        SL_TRY_IN(added, err, "%s", position_at(task, offset));
        return SL_OK;
    }
    sl_dead_letter *letter = &task->letter;
    sl_dead_letter_mark_replayed(letter, err);
    return sl_collect_dirty_row(collector, sl_buffer_bytes(&letter->raw),
                                letter->form.size > 0 ? sl_buffer_text(&letter->form) : NULL,
                                sl_buffer_text(&letter->position), err->message, err);
}

/* The decoder cannot tell: it stops at the first value that does not convert. */
static bool is_unfinished(sl_bytes record)
{
    if (*record.data != '{' && *record.data != '[')
        return false;
    ptrdiff_t depth = 0;
    bool in_string = false;
    for (size_t i = 0; i < record.size; i++) {
        const char byte = record.data[i];
        if (byte == '"')
            in_string = !in_string;
        else if (in_string)
            i += byte == '\\';
        else
            depth += (byte == '{' || byte == '[') - (byte == '}' || byte == ']');
    }
    return depth > 0;
}

static sl_status take_line(json_task *task, sl_bytes line, int64_t offset, sl_error *err)
{
    const sl_bytes record = line.size > 0 && *line.data == '{' ? line : sl_text_line_content(line);
    if (record.size == 0)
        return SL_OK;
    if (task->input.lacks_line_feed && is_unfinished(record))
        return SL_FAIL(err, SL_DATA,
                       "%s: the file is cut off in the middle of this record; get the whole file, "
                       "or end it with a line feed to have the record counted as dirty",
                       position_at(task, offset));
    if (task->in_dead_letters)
        return take_dead_letter(task, line, offset, err);
    if (add_row(task, record, err))
        return SL_OK;
    return sl_collect_dirty(task->split->collector, line, position_at(task, offset), err->message,
                            err);
}

static sl_status add_rows(json_task *task, bool *done, sl_error *err)
{
    for (size_t taken = 0, bytes = 0; taken < task->batch_rows && bytes < SL_BATCH_BYTES && !*done;
         taken++) {
        const int64_t offset = task->input.offset;
        sl_bytes line;
        bool has_part = true;
        SL_TRY(sl_text_input_line(&task->input, task->most_line_bytes, &line, err));
        SL_TRY(line.data ? take_line(task, line, offset, err) : next_part(task, &has_part, err));
        bytes += line.size;
        *done = !has_part;
    }
    return SL_OK;
}

static sl_status read_batch(void *opened, bool *done, sl_error *err)
{
    json_task *task = opened;
    const sl_status status = add_rows(task, done, err);
    sl_text_input_report(&task->input, 0, *done);
    return status;
}

const sl_reader_ops sl_json_reading_ops = {configure, check_file, NULL,      cut,
                                           open_task, read_batch, close_task};
const sl_reader_ops sl_dead_letter_reading_ops = {configure, check_file, NULL,      cut,
                                                  open_task, read_batch, close_task};
