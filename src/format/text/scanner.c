#include "format/text/scanner.h"

#include <stdlib.h>

#include "base/text.h"
#include "base/word.h"

/* The marked bytes from some place on. The text's end is marked too, and all that is past it. */
typedef struct cursor {
    const uint64_t *word;
    uint64_t bits;
    const char *block;
} cursor;

SL_INLINE cursor cursor_at(const sl_text_scanner *self, const char *place)
{
    const size_t at = (size_t)(place - self->text.data);
    const uint64_t *word = (const uint64_t *)(const void *)self->marks.data + at / 64;
    return (cursor){word, *word & (UINT64_MAX << at % 64), place - at % 64};
}

SL_INLINE const char *next_mark(cursor *marks)
{
    while (!marks->bits) {
        marks->bits = *++marks->word;
        marks->block += 64;
    }
    const char *at = marks->block + __builtin_ctzll(marks->bits);
    marks->bits &= marks->bits - 1;
    return at;
}

sl_status sl_text_dialect_check(const sl_text_dialect *dialect, sl_error *err)
{
    const char marks[] = {dialect->quote, (char)(dialect->backslash ? '\\' : '\0'),
                          (char)(dialect->record_end ? dialect->record_end : '\n'),
                          (char)(dialect->record_end ? '\0' : '\r')};
    for (size_t i = 0; i < sizeof marks; i++)
        if (marks[i] && (memchr(marks, marks[i], i) ||
                         memchr(dialect->delimiter.data, marks[i], dialect->delimiter.size)))
            return SL_FAIL(err, SL_CONFIG,
                           "the delimiter, the quote, the escape and the end of a record must "
                           "differ, but two have \"%s\"",
                           sl_excerpt_of((sl_bytes){&marks[i], 1}).text);
    return SL_OK;
}

void sl_text_scanner_init(sl_text_scanner *scanner, const sl_text_dialect *dialect,
                          size_t most_fields)
{
    *scanner = (sl_text_scanner){.dialect = dialect,
                                 .passes = sl_text_choose_passes(),
                                 .fields = sl_alloc(most_fields + 1, sizeof *scanner->fields),
                                 .most_fields = most_fields,
                                 .text = sl_bytes_of("")};
}

void sl_text_scanner_free(sl_text_scanner *scanner)
{
    free(scanner->fields);
    sl_buffer_free(&scanner->marks);
}

static char line_feed(const sl_text_dialect *dialect)
{
    return (char)(dialect->record_end ? dialect->record_end : '\n');
}

void sl_text_scanner_start(sl_text_scanner *scanner, sl_bytes text, bool is_last)
{
    const sl_text_dialect *dialect = scanner->dialect;
    const char feed = line_feed(dialect);
    const sl_byte_set set = {
        {dialect->delimiter.data[0], feed, (char)(dialect->record_end ? feed : '\r'),
         (char)(dialect->quote ? dialect->quote : feed), (char)(dialect->backslash ? '\\' : feed)}};
    const size_t whole = text.size / 64;
    uint64_t *marks = (void *)sl_buffer_reserve(&scanner->marks, (whole + 1) * sizeof *marks);
    marks[whole] = 0;
    scanner->passes->mark(text.data, (text.size + 63) / 64, set, marks);
    marks[whole] |= UINT64_MAX << text.size % 64;
    scanner->text = text;
    scanner->is_last = is_last;
    scanner->at = 0;
}

SL_INLINE bool ends_record(const sl_text_dialect *dialect, char c)
{
    return dialect->record_end ? c == dialect->record_end : c == '\n' || c == '\r';
}

SL_INLINE bool may_be_passed_over(const sl_text_dialect *dialect, const char *from, const char *to)
{
    while (from < to && dialect->blanks_beside_quotes && (*from == ' ' || *from == '\t'))
        from++;
    return from == to;
}

/* Returns the closing quote, or `end`. */
SL_INLINE const char *close_quote(const sl_text_scanner *self, cursor *marks, const char *end,
                                  bool *escaped, sl_text_record *record)
{
    const sl_text_dialect *dialect = self->dialect;
    for (;;) {
        const char *at = next_mark(marks);
        if (at >= end)
            return end;
        const bool escapes =
            at + 1 < end &&
            (dialect->backslash ? *at == '\\' : *at == dialect->quote && at[1] == *at);
        if (escapes) {
            *escaped = true;
            *marks = cursor_at(self, at + 2);
        } else if (*at == dialect->quote) {
            return at;
        } else if (ends_record(dialect, *at)) {
            record->spans_lines = true;
        }
    }
}

SL_INLINE bool is_delimiter(sl_bytes delimiter, const char *at, const char *end)
{
    return *at == *delimiter.data &&
           (delimiter.size == 1 || ((size_t)(end - at) >= delimiter.size &&
                                    memcmp(at, delimiter.data, delimiter.size) == 0));
}

/* Reads the field at `start`, of which `at` is the first mark. Returns the delimiter or record end
 * that follows it, `end`, or NULL if a quote stays open. */
SL_INLINE const char *scan_field(const sl_text_scanner *self, cursor *marks, const char *start,
                                 const char *at, sl_text_field *field, sl_text_record *record)
{
    const sl_text_dialect *dialect = self->dialect;
    const char *end = self->text.data + self->text.size;
    const char *closing = NULL;
    *field = (sl_text_field){.data = start};
    if (at < end && dialect->quote && *at == dialect->quote &&
        may_be_passed_over(dialect, start, at)) {
        *field = (sl_text_field){.data = at + 1, .quoted = true};
        if ((closing = close_quote(self, marks, end, &field->escaped, record)) == end)
            return NULL;
        at = next_mark(marks);
    }
    for (; at < end && !ends_record(dialect, *at) && !is_delimiter(dialect->delimiter, at, end);
         at = next_mark(marks)) {
        if (*at == '\\' && dialect->backslash && !dialect->quote && at + 1 < end) {
            field->escaped = true;
            *marks = cursor_at(self, at + 2);
        }
    }
    field->size = (uint32_t)((closing ? closing : at) - field->data);
    record->text_after_quote |= closing && !may_be_passed_over(dialect, closing + 1, at);
    return at;
}

/* Returns where the record that goes on at `start` stops, as scan_field does. */
static const char *scan_fields(sl_text_scanner *self, const char *start, sl_text_record *record)
{
    const sl_bytes delimiter = self->dialect->delimiter;
    /* No mark is this if the delimiter is longer, so that the short way is never taken. */
    const int single = delimiter.size == 1 ? *delimiter.data : INT32_MAX;
    const char *end = self->text.data + self->text.size;
    sl_text_field *fields = self->fields;
    const size_t most = self->most_fields;
    cursor marks = cursor_at(self, start);
    for (size_t count = 0;;) {
        const char *at = next_mark(&marks);
        sl_text_field *field = &fields[SL_MIN(count, most)];
        count++;
        if (SL_LIKELY(at < end && *at == single)) {
            *field = (sl_text_field){.data = start, .size = (uint32_t)(at - start)};
            start = at + 1;
            continue;
        }
        at = scan_field(self, &marks, start, at, field, record);
        if (!at || at == end || ends_record(self->dialect, *at)) {
            record->field_count = count;
            return at;
        }
        start = at + delimiter.size;
        if (delimiter.size > 1)
            marks = cursor_at(self, start);
    }
}

/* Moves past the record that stops at `stop`, unless more text could make it longer. */
SL_INLINE bool finish_record(sl_text_scanner *self, const char *stop)
{
    const size_t left = (size_t)(self->text.data + self->text.size - stop);
    const bool may_be_crlf = left > 0 && *stop == '\r' && !self->dialect->record_end;
    if (!self->is_last && left <= may_be_crlf)
        return false;
    self->at = self->text.size - left + (left > 0) + (may_be_crlf && left > 1 && stop[1] == '\n');
    return true;
}

sl_scan_result sl_text_scan(sl_text_scanner *scanner, sl_text_record *record)
{
    const sl_text_dialect *dialect = scanner->dialect;
    const char *end = scanner->text.data + scanner->text.size;
    while (scanner->at < scanner->text.size) {
        const char *start = scanner->text.data + scanner->at;
        *record = (sl_text_record){.fields = scanner->fields};
        if (SL_UNLIKELY(*start == '\xEF') && dialect->skips_byte_order_marks && end - start >= 3 &&
            start[1] == '\xBB' && start[2] == '\xBF') {
            record->follows_byte_order_mark = true;
            start += 3;
        }
        const char *stop = start;
        const bool is_comment = dialect->comment && start < end && *start == dialect->comment;
        while (is_comment && stop < end && !ends_record(dialect, *stop))
            stop++;
        if (!is_comment && !(stop = scan_fields(scanner, start, record)))
            return SL_SCAN_OPEN_QUOTE;
        if (!finish_record(scanner, stop))
            break;
        record->raw = (sl_bytes){start, (size_t)(stop - start)};
        if (!is_comment && (stop > start || (dialect->keep_empty_records && start < end)))
            return SL_SCAN_RECORD;
    }
    return SL_SCAN_END;
}

bool sl_text_is_blank_row(const sl_text_dialect *dialect, const sl_text_record *record)
{
    const char empty_quotes[] = {dialect->quote, dialect->quote, '\0'};
    sl_cursor rest = sl_cursor_of(record->raw);
    do {
        sl_take_word(&rest, sl_bytes_of(empty_quotes));
        while (sl_cursor_peek(&rest) == ' ' && *dialect->delimiter.data != ' ')
            rest.at++;
    } while (sl_take_word(&rest, dialect->delimiter));
    return rest.at == rest.end;
}

sl_strings sl_text_names(sl_arena *arena, const sl_text_dialect *dialect,
                         const sl_text_record *header)
{
    SL_AUTO(sl_text_scanner_free) sl_text_scanner scanner;
    SL_AUTO(sl_buffer_free) sl_buffer name = {0};
    const char **names = (const char **)sl_arena_alloc(arena, header->field_count, sizeof *names);
    sl_text_scanner_init(&scanner, dialect, header->field_count);
    sl_text_scanner_start(&scanner, header->raw, true);
    scan_fields(&scanner, header->raw.data, &(sl_text_record){0});
    for (size_t i = 0; i < header->field_count; i++) {
        const sl_text_field field = scanner.fields[i];
        name.size = 0;
        if (field.escaped)
            sl_text_unescape(dialect, field, &name);
        else
            sl_buffer_append(&name, field.data, field.size);
        names[i] = sl_arena_copy(arena, sl_trim(sl_buffer_bytes(&name)));
    }
    return (sl_strings){names, header->field_count};
}

size_t sl_text_commonest_width(const size_t *widths, size_t count)
{
    size_t best = 0;
    for (size_t i = 0, best_votes = 0; i < count; i++) {
        size_t votes = 0;
        for (size_t j = 0; j < count; j++)
            votes += widths[j] == widths[i];
        if (votes > best_votes || (votes == best_votes && widths[i] > best)) {
            best = widths[i];
            best_votes = votes;
        }
    }
    return best;
}

size_t sl_text_pass_lines(sl_bytes text, int64_t lines)
{
    sl_cursor rest = sl_cursor_of(text);
    while (lines > 0 && rest.at < rest.end) {
        const char c = *rest.at++;
        if (c == '\r')
            sl_take(&rest, '\n');
        if (c == '\r' || c == '\n')
            lines--;
    }
    return (size_t)(rest.at - text.data);
}

/* Moves the scanner past the record of which its text's start is inside quotes. */
static bool finish_quoted_record(sl_text_scanner *self)
{
    const char *end = self->text.data + self->text.size;
    cursor marks = cursor_at(self, self->text.data);
    sl_text_record record = {0};
    bool escaped = false;
    const char *at = close_quote(self, &marks, end, &escaped, &record);
    while (at < end && !ends_record(self->dialect, *at) &&
           !is_delimiter(self->dialect->delimiter, at, end))
        at = next_mark(&marks);
    if (at < end && !ends_record(self->dialect, *at))
        at = scan_fields(self, at + self->dialect->delimiter.size, &record);
    return at && finish_record(self, at);
}

/* After a line feed, either a record starts or a quoted field goes on. Both readings are followed
 * until they agree on a record's start. */
size_t sl_text_sure_record_start(sl_text_scanner *scanner, sl_bytes text)
{
    const sl_text_dialect *dialect = scanner->dialect;
    size_t start = 2;
    while (start <= text.size && (text.data[start - 1] != line_feed(dialect) ||
                                  (dialect->backslash && text.data[start - 2] == '\\')))
        start++;
    if (start > text.size || !dialect->quote)
        return start > text.size ? 0 : start;
    sl_text_scanner_start(scanner, (sl_bytes){text.data + start, text.size - start}, false);
    if (!finish_quoted_record(scanner))
        return 0;
    size_t places[] = {0, scanner->at};
    while (places[0] != places[1]) {
        size_t *behind = &places[places[1] < places[0]];
        sl_text_record record;
        scanner->at = *behind;
        if (sl_text_scan(scanner, &record) != SL_SCAN_RECORD)
            return 0;
        *behind = scanner->at;
    }
    return start + places[0];
}
