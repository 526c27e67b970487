/* Finds the records and fields of delimited text, without copying any. */
#ifndef SLUICE_FORMAT_TEXT_SCANNER_H
#define SLUICE_FORMAT_TEXT_SCANNER_H

#include "format/text/marks.h"
#include "sluice/option.h"

/* Each char is ASCII, or NUL for none. */
typedef struct sl_text_dialect {
    sl_bytes delimiter;
    char quote;      /* It opens only at the start of a field. */
    char record_end; /* Without one, LF, CR and CRLF. */
    char comment;
    bool backslash; /* Escapes inside quotes or, where there is no quote, anywhere. */
    bool blanks_beside_quotes;
    bool keep_empty_records;
    bool skips_byte_order_marks; /* Before a record, where joining files with cat leaves them. */
} sl_text_dialect;

/* Fails if one character has two meanings. */
sl_status sl_text_dialect_check(const sl_text_dialect *dialect, sl_error *err);

typedef struct sl_text_field {
    const char *data; /* Inside its quotes, if it has any. */
    uint32_t size;
    bool quoted, escaped;
} sl_text_field;

typedef struct sl_text_record {
    sl_bytes raw; /* Without what ends it. */
    const sl_text_field *fields;
    size_t field_count; /* Only the scanner's `most_fields` of them are kept. */
    bool text_after_quote;
    bool spans_lines; /* It has a line break inside quotes. */
    bool follows_byte_order_mark;
} sl_text_record;

static inline bool sl_text_is_blank_line(const sl_text_record *record)
{
    if (record->field_count > 1)
        return false;
    for (size_t i = 0; i < record->raw.size; i++)
        if (record->raw.data[i] != ' ' && record->raw.data[i] != '\t')
            return false;
    return true;
}

typedef enum sl_scan_result {
    SL_SCAN_RECORD,
    SL_SCAN_END,        /* No whole record is left. */
    SL_SCAN_OPEN_QUOTE, /* The same, and the text ends inside quotes. */
} sl_scan_result;

typedef struct sl_text_scanner {
    const sl_text_dialect *dialect;
    const sl_text_passes *passes;
    sl_text_field *fields;
    size_t most_fields;
    sl_buffer marks;
    sl_bytes text;
    bool is_last;
    size_t at; /* Where the next record starts. */
} sl_text_scanner;

/* Borrows the dialect. */
void sl_text_scanner_init(sl_text_scanner *scanner, const sl_text_dialect *dialect,
                          size_t most_fields);
void sl_text_scanner_free(sl_text_scanner *scanner);
/* `text` starts with a record and lies in an sl_buffer. `is_last` if nothing follows it. */
void sl_text_scanner_start(sl_text_scanner *scanner, sl_bytes text, bool is_last);
/* Passes over comments and empty records. The record is valid until the next call. */
sl_scan_result sl_text_scan(sl_text_scanner *scanner, sl_text_record *record);
/* The content of a field that is `escaped`. */
void sl_text_unescape(const sl_text_dialect *dialect, sl_text_field field, sl_buffer *out);
/* Whether a record has nothing but delimiters and blanks, as a spreadsheet's empty row has. */
bool sl_text_is_blank_row(const sl_text_dialect *dialect, const sl_text_record *record);
/* All the fields of a header, without blanks around them. */
sl_strings sl_text_names(sl_arena *arena, const sl_text_dialect *dialect,
                         const sl_text_record *header);
/* Of widths that are as common, the greatest. */
size_t sl_text_commonest_width(const size_t *widths, size_t count);
/* The size of so many first lines, or of all if there are fewer. */
size_t sl_text_pass_lines(sl_bytes text, int64_t lines);

/* For cutting a file: a place in text from anywhere in it at which a record starts, whatever came
 * before; or 0. The text lies in an sl_buffer. */
size_t sl_text_sure_record_start(sl_text_scanner *scanner, sl_bytes text);

#endif
