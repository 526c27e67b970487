/* A reader's keys for delimited text. */
#ifndef SLUICE_CONNECTOR_FILE_TEXT_SETTINGS_H
#define SLUICE_CONNECTOR_FILE_TEXT_SETTINGS_H

#include "connector/file/text_input.h"
#include "format/text/decoder.h"

#define SL_MAX_TEXT_FIELDS 100000

/* What a quote at the start of a field means. Unless the job says so, a file's start can tell. */
typedef enum sl_quoting {
    SL_QUOTING_GIVEN,
    SL_QUOTING_UNLIKELY, /* The format is text. */
    SL_QUOTING_LIKELY,   /* The job names no format. */
} sl_quoting;

typedef struct sl_text_settings {
    sl_text_coding coding;
    sl_text_reading reading;
    sl_quoting quoting;
    bool is_text; /* Its writer leaves an empty value unquoted. */
    bool skips_blank_rows;
    bool skips_empty_lines; /* The job says so, for a file of one column too. */
} sl_text_settings;

/* As a format's `configure`. */
sl_status sl_text_settings_configure(sl_reader_setup *setup, sl_error *err);

#endif
