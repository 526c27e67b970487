#include "connector/file/text_cuts.h"

/* What is read to find a record's start grows from the first of these to the last. */
static const int64_t window_sizes[] = {8 * SL_KIB, 256 * SL_KIB, 4 * SL_MIB};

typedef struct cutter {
    const sl_file_split *whole;
    sl_text_dialect unquoted_dialect;
    sl_text_scanner quoted, unquoted;
    bool starts_with_quotes;
    sl_buffer window;
} cutter;

static void free_cutter(cutter *self)
{
    sl_text_scanner_free(&self->quoted);
    sl_text_scanner_free(&self->unquoted);
    sl_buffer_free(&self->window);
}

/* `cut` stays 0 if no start is found. */
static sl_status find_cut(cutter *self, int64_t from, int64_t *cut, sl_error *err)
{
    const sl_entry *file = &self->whole->file;
    const char quote = self->quoted.dialect->quote;
    const size_t far_enough = self->starts_with_quotes ? 2 : 1;
    size_t start = 0;
    self->window.size = 0;
    for (size_t i = 0; i < SL_COUNT(window_sizes) && start == 0; i++) {
        const int64_t read = (int64_t)self->window.size;
        const int64_t size = SL_MIN(window_sizes[i], file->size - from);
        if (size > read)
            SL_TRY(sl_storage_read_range(self->whole->setup->storage, file, from + read,
                                         (size_t)(size - read), &self->window, err));
        const sl_bytes text = sl_buffer_bytes(&self->window);
        if (!quote || memchr(text.data, quote, text.size))
            start = sl_text_sure_record_start(&self->quoted, text);
        else if (i >= far_enough || from + size == file->size)
            start = sl_text_sure_record_start(&self->unquoted, text);
    }
    *cut = start > 0 ? from + (int64_t)start : 0;
    return SL_OK;
}

static sl_status look_at_start(cutter *self, const sl_text_coding *coding, bool *is_plain,
                               sl_error *err)
{
    SL_AUTO(sl_text_input_close) sl_text_input input;
    SL_TRY(sl_text_input_open(&input, self->whole, coding, err));
    *is_plain = input.codec == SL_CODEC_NONE;
    if (*is_plain)
        SL_TRY(sl_text_input_next_part(&input, is_plain, err));
    *is_plain = *is_plain && !input.charset;
    self->starts_with_quotes =
        memchr(input.text.data, self->quoted.dialect->quote, input.text.size) != NULL;
    return SL_OK;
}

sl_status sl_text_cut(const sl_file_split *whole, const sl_text_coding *coding,
                      const sl_text_dialect *dialect, int64_t start, int64_t parts, sl_buffer *cuts,
                      sl_error *err)
{
    if (coding->charset || coding->codec != SL_CODEC_NONE)
        return SL_OK;
    SL_AUTO(free_cutter) cutter self = {whole, .unquoted_dialect = *dialect};
    self.unquoted_dialect.quote = '\0';
    sl_text_scanner_init(&self.quoted, dialect, 0);
    sl_text_scanner_init(&self.unquoted, &self.unquoted_dialect, 0);
    bool is_plain = false;
    SL_TRY(look_at_start(&self, coding, &is_plain, err));
    const int64_t size = whole->file.size;
    for (int64_t part = 1, last = start; is_plain && part < parts; part++) {
        int64_t cut = 0;
        if (size / parts * part > last)
            SL_TRY(find_cut(&self, size / parts * part, &cut, err));
        if (cut > last && cut < size) {
            sl_buffer_append(cuts, &cut, sizeof cut);
            last = cut;
        }
    }
    return SL_OK;
}
