/* Rows as lines of UTF-8, in any of the text styles. */
#ifndef SLUICE_FORMAT_TEXT_LINES_H
#define SLUICE_FORMAT_TEXT_LINES_H

#include "format/text/marks.h"
#include "format/text/spell.h"

typedef struct sl_line_column {
    const sl_column *column;
    sl_speller spell; /* NULL for a string. */
    bool is_hive_nested;
    bool needs_care; /* In the batch at hand, a value might need quotes or hold a delimiter. */
    bool may_pass_for_null; /* A value of it with the text of NULL is a flaw. */
    sl_buffer null;         /* As it is written. */
} sl_line_column;

typedef struct sl_line_writer {
    const sl_text_style *style;
    const sl_text_passes *passes;
    sl_byte_set special;
    sl_line_column *columns;
    size_t column_count;
    sl_buffer start, delimiter, end; /* What stands before, between and after a line's values. */
    sl_buffer value;
    int64_t clashes; /* Values that held a delimiter or a line break. */
    /* What is wrong with the latest value that will not read back, and its column. */
    const char *flaw;
    size_t flawed_column;
} sl_line_writer;

void sl_line_writer_init(sl_line_writer *writer, const sl_field *row, const sl_text_style *style);
void sl_line_writer_free(sl_line_writer *writer);
/* Appends the header's line, if the style has one. */
void sl_line_writer_header(sl_line_writer *writer, sl_buffer *out);
/* Before the lines of a batch. */
void sl_line_writer_look(sl_line_writer *writer, const sl_batch *batch);
void sl_line_writer_append(sl_line_writer *writer, const sl_batch *batch, size_t row,
                           sl_buffer *out);

#endif
