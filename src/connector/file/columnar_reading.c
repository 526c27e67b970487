/* Files that bring their own schema, through an sl_input_format. */
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "base/module.h"
#include "base/text.h"
#include "connector/file/column_filler.h"
#include "connector/file/keys.h"
#include "connector/file/reader_format.h"
#include "connector/file/stored_columns.h"
#include "connector/file/type_drift.h"
#include "plugin/dead_letter.h"
#include "sluice/render.h"
#include "table/stored_file.h"

typedef struct settings {
    sl_text_spelling spelling;
    const int *ignored; /* Indexes. */
    size_t ignored_count;
    sl_named_row *first; /* The first file with rows that was checked, if the job lists columns. */
} settings;

typedef struct columnar_task {
    sl_arena arena;
    const sl_file_split *split;
    const sl_input_format *format;
    sl_input input;
    void *file;
    sl_input_summary summary;
    const sl_arrow_type *type;
    size_t
        *sources; /* For each of the batch's columns: its place in `stored`, or SL_ABSENT_COLUMN. */
    sl_column_filler *fillers;
    sl_batch stored, kept;
    sl_buffer dirty; /* A bool for each row of `stored`. */
    sl_buffer rows_kept, raw, position, form;
    bool any_dirty;
    int64_t rows, reported;
} columnar_task;

static sl_status parse_ignored(sl_arena *arena, const char *text, settings *own, sl_error *err)
{
    int *indexes = sl_arena_alloc(arena, strlen(text), sizeof *indexes);
    own->ignored = indexes;
    for (sl_cursor rest = sl_cursor_of(sl_bytes_of(text)); rest.at < rest.end;) {
        if (strchr(", []\"", *rest.at))
            rest.at++;
        else if (!sl_take_digits(&rest, 1, 9, &indexes[own->ignored_count++]))
            return SL_FAIL(err, SL_CONFIG, "ignoreIndex must be indexes such as 1,4, not %s", text);
    }
    return SL_OK;
}

static sl_status configure(sl_reader_setup *setup, sl_error *err)
{
    const sl_file_reader_options *options = setup->options;
    settings *own = sl_arena_alloc(setup->context->arena, 1, sizeof *own);
    setup->settings = own;
    own->first = sl_arena_alloc(setup->context->arena, 1, sizeof *own->first);
    if (options->null_format)
        own->spelling.null = sl_bytes_of(options->null_format);
    for (size_t i = 0; options->by_name && i < setup->columns.count; i++)
        if (!setup->columns.items[i].name && !setup->columns.items[i].constant)
            return SL_FAIL(err, SL_CONFIG, "supportAddMiddleColumn needs a name in column[%zu]", i);
    return options->ignored_indexes
               ? parse_ignored(setup->context->arena, options->ignored_indexes, own, err)
               : SL_OK;
}

static sl_status open_file(columnar_task *self, const sl_file_split *split, sl_error *err)
{
    const sl_reader_setup *setup = split->setup;
    const void *format = setup->format->built_in;
    void *file = NULL;
    self->split = split;
    if (!format)
        SL_TRY(sl_load_module(setup->format->module, setup->format->symbol, &format, err));
    self->format = format;
    self->input = sl_stored_file_input(&self->arena, setup->storage, &split->file);
    self->input.config = setup->options->hadoop_config;
    self->input.zone = setup->context->rules.zone;
    self->input.wall_clock_int96 = setup->options->wall_clock_int96;
    SL_TRY_IN(self->format->open(&self->input, &file, &self->summary, err), err, "cannot read %s",
              split->name);
    self->file = file;
    return SL_OK;
}

static void close_file(columnar_task *self)
{
    for (size_t i = 0; self->fillers && i < self->split->batch->field->child_count; i++)
        sl_column_filler_free(&self->fillers[i]);
    if (self->stored.field) {
        sl_column_free(&self->stored);
        sl_column_free(&self->kept);
    }
    if (self->file)
        self->format->close(self->file);
    sl_buffer_free(&self->dirty);
    sl_buffer_free(&self->rows_kept);
    sl_buffer_free(&self->raw);
    sl_buffer_free(&self->position);
    sl_buffer_free(&self->form);
    sl_arena_free(&self->arena);
}

static bool is_ignored(const settings *given, int64_t index)
{
    for (size_t i = 0; i < given->ignored_count; i++)
        if (given->ignored[i] == index)
            return true;
    return false;
}

/* `sources` are the file's columns, and become places among those that were selected. */
static sl_status select_columns(columnar_task *self, size_t *sources, size_t count, sl_error *err)
{
    const size_t width = self->summary.row->child_count;
    if (width == 0)
        return SL_FAIL(err, SL_DATA, "it has rows but no columns");
    size_t *places = sl_arena_alloc(&self->arena, width, sizeof *places);
    size_t *selected = sl_arena_alloc(&self->arena, width, sizeof *selected);
    size_t used = 0;
    for (size_t i = 0; i < count; i++)
        if (sources[i] != SL_ABSENT_COLUMN)
            places[sources[i]] = true;
    for (size_t i = 0; i < width; i++) {
        if (places[i]) {
            places[i] = used;
            selected[used++] = i;
        }
    }
    for (size_t i = 0; i < count; i++)
        sources[i] = sources[i] == SL_ABSENT_COLUMN ? SL_ABSENT_COLUMN : places[sources[i]];
    return self->format->select(self->file, selected, SL_MAX(used, 1), &self->type, err);
}

static sl_status find_sources(columnar_task *self, sl_error *err)
{
    const sl_reader_setup *setup = self->split->setup;
    const settings *given = setup->settings;
    const sl_source_columns *columns = &setup->columns;
    self->sources = sl_arena_alloc(&self->arena, columns->count, sizeof *self->sources);
    SL_TRY(sl_find_stored_columns(setup, columns->schema ? *given->first : setup->first,
                                  self->summary.row, self->sources, err));
    for (size_t i = 0; i < columns->count; i++)
        if (is_ignored(given, columns->schema ? columns->items[i].index : (int64_t)i))
            self->sources[i] = SL_ABSENT_COLUMN;
    return SL_OK;
}

static sl_field copy_field(sl_arena *arena, const sl_field *field)
{
    sl_field copy = *field;
    copy.name = sl_arena_copy(arena, sl_bytes_of(field->name ? field->name : ""));
    copy.children = sl_arena_alloc(arena, field->child_count, sizeof *field);
    for (size_t i = 0; i < field->child_count; i++)
        copy.children[i] = copy_field(arena, &field->children[i]);
    return copy;
}

/* Hive leaves files without rows that have no columns either. */
static sl_status check_file(const sl_file_split *whole, sl_error *err)
{
    SL_AUTO(close_file) columnar_task self = {0};
    SL_TRY(open_file(&self, whole, err));
    if (self.summary.rows == 0 || !whole->setup->columns.schema)
        return SL_OK;
    sl_named_row *first = ((const settings *)whole->setup->settings)->first;
    if (!first->row) {
        sl_arena *arena = whole->setup->context->arena;
        sl_field *row = sl_arena_alloc(arena, 1, sizeof *row);
        *row = copy_field(arena, self.summary.row);
        *first = (sl_named_row){sl_arena_copy(arena, sl_bytes_of(whole->name)), row};
    }
    SL_TRY_IN(find_sources(&self, err), err, "cannot read %s", whole->name);
    return SL_OK;
}

static sl_status describe(const sl_file_split *whole, const sl_field **row, sl_error *err)
{
    SL_AUTO(close_file) columnar_task self = {0};
    SL_TRY(open_file(&self, whole, err));
    const size_t width = self.summary.row->child_count;
    size_t *all = sl_arena_alloc(&self.arena, width, sizeof *all);
    for (size_t i = 0; i < width; i++)
        all[i] = i;
    if (width == 0)
        return SL_OK;
    SL_TRY_IN(select_columns(&self, all, width, err), err, "cannot read %s", whole->name);
    sl_arena *arena = whole->setup->context->arena;
    sl_field *copy = sl_arena_alloc(arena, 1, sizeof *copy);
    *copy = copy_field(arena, &self.type->field);
    for (size_t i = 0; i < width; i++) {
        sl_field *column = &copy->children[i];
        if (self.summary.row->children[i].untyped)
            *column = (sl_field){column->name, SL_TYPE_STRING, .untyped = true};
        column->nullable = true;
        if (column->type != SL_TYPE_FIXED_BINARY)
            column->traits |= SL_TRAIT_OF_FIRST_PART;
    }
    *row = copy;
    return SL_OK;
}

/* The place in `later` of a column that has a type there and lacks one so far, or SIZE_MAX. */
static size_t find_type(const sl_field *column, const sl_field *later)
{
    for (size_t i = 0; column->untyped && i < later->child_count; i++)
        if (!later->children[i].untyped && strcasecmp(later->children[i].name, column->name) == 0)
            return i;
    return SIZE_MAX;
}

sl_status sl_columnar_complete_row(const sl_file_split *whole, sl_field *row, bool *is_complete,
                                   sl_error *err)
{
    SL_AUTO(close_file) columnar_task self = {0};
    const sl_field *later = NULL;
    *is_complete = true;
    for (sl_field *column = row->children; column < row->children + row->child_count; column++) {
        if (!column->untyped)
            continue;
        if (!self.file)
            SL_TRY(open_file(&self, whole, err));
        const size_t place = find_type(column, self.summary.row);
        if (place != SIZE_MAX && !later)
            SL_TRY(describe(whole, &later, err));
        if (place != SIZE_MAX && later) {
            const char *name = column->name;
            *column = later->children[place];
            column->name = name;
        }
        *is_complete &= !column->untyped;
    }
    return SL_OK;
}

static sl_status open_task(const sl_file_split *split, void **opened, sl_error *err)
{
    const sl_source_columns *columns = &split->setup->columns;
    const settings *given = split->setup->settings;
    columnar_task *self = *opened = sl_alloc(1, sizeof *self);
    SL_TRY(open_file(self, split, err));
    if (self->summary.rows == 0)
        return SL_OK;
    SL_TRY_IN(find_sources(self, err), err, "cannot read %s", split->name);
    SL_TRY_IN(select_columns(self, self->sources, columns->count, err), err, "cannot read %s",
              split->name);
    sl_column_init(&self->stored, &self->type->field);
    sl_column_init(&self->kept, split->batch->field);
    self->fillers = sl_arena_alloc(&self->arena, columns->count, sizeof *self->fillers);
    for (size_t i = 0; i < columns->count; i++)
        sl_column_filler_init(&self->fillers[i], &split->batch->children[i], &columns->items[i],
                              columns->schema ? &columns->schema->children[i] : NULL,
                              &given->spelling);
    return SL_OK;
}

static void close_task(void *opened)
{
    close_file(opened);
    free(opened);
}

static sl_status reject_row(void *state, size_t row, const char *reason, sl_error *err)
{
    columnar_task *self = state;
    if (self->dirty.data[row])
        return SL_OK;
    self->dirty.data[row] = 1;
    self->any_dirty = true;
    self->raw.size = self->position.size = 0;
    sl_render_json(&self->stored, row, self->split->setup->context->rules.zone, &self->raw);
    sl_buffer_printf(&self->position, "file %s row %" PRId64, self->split->name,
                     self->rows + (int64_t)row + 1);
    if (self->form.size == 0)
        sl_dead_letter_form(self->stored.field, SL_ROW_OF_READER, &self->form);
    return sl_collect_dirty_row(self->split->collector, sl_buffer_bytes(&self->raw),
                                sl_buffer_text(&self->form), sl_buffer_text(&self->position),
                                reason, err);
}

/* A value that even its own type refuses, such as a date in the year 10000, costs only its row. */
static sl_status import_rows(columnar_task *self, const struct ArrowArray *array, sl_error *err)
{
    const sl_arrow_rules rules = {.cast = &self->split->setup->context->rules};
    sl_column_truncate(&self->stored, 0);
    if (sl_arrow_import(&self->stored, self->type, array, rules, err) == SL_OK)
        return SL_OK;
    struct ArrowArray one = *array;
    one.length = 1;
    for (size_t row = 0; row < (size_t)array->length; row++, one.offset++) {
        if (sl_arrow_import(&self->stored, self->type, &one, rules, err) == SL_OK)
            continue;
        sl_column_push_null(&self->stored);
        SL_TRY(reject_row(self, row, err->message, err));
    }
    return SL_OK;
}

static void drop_dirty_rows(columnar_task *self)
{
    sl_batch *batch = self->split->batch;
    uint32_t *rows = (void *)sl_buffer_reserve(&self->rows_kept, batch->length * sizeof *rows);
    size_t count = 0;
    for (size_t row = 0; row < batch->length; row++)
        if (!self->dirty.data[row])
            rows[count++] = (uint32_t)row;
    sl_column_truncate(&self->kept, 0);
    sl_column_take(&self->kept, batch, rows, count);
    for (size_t row = 0; row < count; row++)
        rows[row] = (uint32_t)row;
    sl_column_truncate(batch, 0);
    sl_column_take(batch, &self->kept, rows, count);
}

static sl_status give_up(void *state, size_t row, const char *reason, sl_error *err)
{
    (void)state, (void)row, (void)reason, (void)err;
    return SL_DATA;
}

static bool has_values(const sl_column *values)
{
    for (size_t row = 0; row < values->length; row++)
        if (!sl_column_is_null(values, row))
            return true;
    return false;
}

static sl_status fill_column(columnar_task *self, size_t index, size_t rows, sl_error *err)
{
    const size_t source = self->sources[index];
    const sl_column *values = source == SL_ABSENT_COLUMN ? NULL : &self->stored.children[source];
    sl_column_filler *filler = &self->fillers[index];
    sl_column *column = &self->split->batch->children[index];
    const sl_drift drift = values ? sl_type_drift(values->field, column->field) : SL_DRIFT_NONE;
    if (drift == SL_DRIFT_NONE || !has_values(values))
        return sl_column_fill(filler, drift == SL_DRIFT_NONE ? values : NULL, rows,
                              (sl_misfit_handler){reject_row, self}, err);
    sl_cast_rules exact = filler->source->rules;
    exact.exact = true;
    exact.rounding = SL_ROUND_NEVER;
    if (drift == SL_DRIFT_KEEPS_EXACT &&
        sl_cast_column(column, values, &exact, (sl_misfit_handler){give_up, NULL}, err) == SL_OK)
        return SL_OK;
    sl_refuse_drift(values->field, column->field, self->split->setup->first.source, err);
    sl_error_prefix(err, "cannot read %s", self->split->name);
    return SL_DATA;
}

static sl_status add_rows(columnar_task *self, const struct ArrowArray *array, sl_error *err)
{
    sl_batch *batch = self->split->batch;
    const size_t count = (size_t)array->length;
    memset(sl_buffer_reserve(&self->dirty, count), 0, count);
    self->any_dirty = false;
    SL_TRY(import_rows(self, array, err));
    for (size_t i = 0; i < batch->field->child_count; i++)
        SL_TRY(fill_column(self, i, count, err));
    batch->length = count;
    if (self->any_dirty)
        drop_dirty_rows(self);
    self->rows += array->length;
    return SL_OK;
}

static sl_status count_cut_times(const columnar_task *self, sl_error *err)
{
    const sl_cast_rules *rules = &self->split->setup->context->rules;
    int64_t count = 0;
    SL_TRY(self->format->count_cut_times(self->file, &count, err));
    if (count > 0 && rules->exact)
        return SL_FAIL(err, SL_DATA,
                       "%" PRId64 " of its times are finer than the microsecond to which they are "
                       "read, but common.column.exact is true",
                       count);
    for (int64_t i = 0; rules->on_cut_time && i < count; i++)
        rules->on_cut_time(rules->observer);
    return SL_OK;
}

static sl_status read_batch(void *opened, bool *done, sl_error *err)
{
    columnar_task *self = opened;
    const sl_file_split *split = self->split;
    const int64_t promised = self->summary.rows;
    const struct ArrowArray *array = NULL;
    if (self->type)
        SL_TRY_IN(self->format->next(self->file, &array, err), err, "cannot read %s", split->name);
    *done = !array;
    if (array)
        SL_TRY(add_rows(self, array, err));
    if (*done && self->rows != promised)
        return SL_FAIL(err, SL_DATA,
                       "%s is damaged: it holds %" PRId64 " rows, but its footer says %" PRId64,
                       split->name, self->rows, promised);
    if (*done && self->type)
        SL_TRY_IN(count_cut_times(self, err), err, "cannot read %s", split->name);
    const int64_t reached = self->rows >= promised
                                ? split->file.size
                                : (int64_t)((sl_int128)split->file.size * self->rows / promised);
    sl_collect_progress(split->collector, reached - self->reported, reached - self->reported);
    self->reported = reached;
    return SL_OK;
}

const sl_reader_ops sl_columnar_reading_ops = {configure, check_file, describe,  NULL,
                                               open_task, read_batch, close_task};
