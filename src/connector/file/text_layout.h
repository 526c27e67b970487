/* What the start of a delimited file shows: whether it has quoting, its header, and its width. */
#ifndef SLUICE_CONNECTOR_FILE_TEXT_LAYOUT_H
#define SLUICE_CONNECTOR_FILE_TEXT_LAYOUT_H

#include "connector/file/text_settings.h"

typedef struct sl_text_layout {
    sl_text_dialect dialect;
    bool doubts_quotes;       /* The first rows would be as regular if quotes were plain text. */
    bool may_be_writers_text; /* And the file has a writer's name, but is read as CSV. */
    size_t start;             /* Of the first row, in the input's text. */
    sl_bytes header;          /* As it is written. Without data if there is none. */
    sl_strings names;         /* In the header. */
    size_t width;             /* That of most of the first rows; 0 without rows. */
} sl_text_layout;

/* For an input at the start of a part. It may read more, and takes nothing. `earlier` has the names
 * in the header of an archive's earlier file, if there was one. */
sl_status sl_text_layout_find(sl_text_input *input, sl_strings earlier, sl_arena *arena,
                              sl_text_layout *layout, sl_error *err);

/* Whether each line of a record that spans several would be a row, were its quotes plain text. */
bool sl_text_may_be_joined_rows(const sl_text_dialect *dialect, const sl_text_record *record);

/* Whether a record's quotes may be the values' own, which a file writer's text leaves as they are.
 * `kept` is how many fields the scanner keeps. */
bool sl_text_may_be_writers_quotes(const sl_text_dialect *dialect, const sl_text_record *record,
                                   size_t kept);

#endif
