/* The reader as the file readers know it. */
#include <stdlib.h>

#include "format/orc/reader.h"
#include "sluice/plugin.h"

typedef struct orc_file {
    sl_orc_reader *reader;
    sl_arena arena, batch_arena;
    sl_arrow_type type;
    struct ArrowArray array;
} orc_file;

static sl_status open_file(const sl_input *input, void **file, sl_input_summary *summary,
                           sl_error *err)
{
    sl_orc_reader *reader = NULL;
    SL_TRY(sl_orc_open(input, (sl_orc_reading){0}, &reader, summary, err));
    orc_file *self = sl_alloc(1, sizeof *self);
    self->reader = reader;
    *file = self;
    return SL_OK;
}

static sl_status select_columns(void *file, const size_t *columns, size_t count,
                                const sl_arrow_type **type, sl_error *err)
{
    orc_file *self = file;
    const sl_field *row = NULL;
    struct ArrowSchema schema;
    SL_TRY(sl_orc_select(self->reader, columns, count, &row, err));
    sl_arrow_export_schema(&self->arena, row, &schema);
    *type = &self->type;
    return sl_arrow_import_type(&self->arena, &schema, &self->type, err);
}

static sl_status next_batch(void *file, const struct ArrowArray **batch, sl_error *err)
{
    orc_file *self = file;
    const sl_batch *rows = NULL;
    SL_TRY(sl_orc_read(self->reader, &rows, err));
    sl_arena_free(&self->batch_arena);
    if (rows)
        sl_arrow_export_array(&self->batch_arena, rows, &self->array);
    *batch = rows ? &self->array : NULL;
    return SL_OK;
}

static sl_status count_cut_times(void *file, int64_t *count, sl_error *err)
{
    (void)err;
    *count = sl_orc_cut_times(((const orc_file *)file)->reader);
    return SL_OK;
}

static void close_file(void *file)
{
    orc_file *self = file;
    sl_orc_close(&self->reader);
    sl_arena_free(&self->arena);
    sl_arena_free(&self->batch_arena);
    free(self);
}

const sl_input_format sl_orc_input = {SL_ABI_VERSION, open_file,       select_columns,
                                      next_batch,     count_cut_times, close_file};
