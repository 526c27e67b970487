/* What the first lines of a text file show: its delimiter, and where its header is. */
#ifndef SLUICE_CLI_INIT_FILE_HEAD_H
#define SLUICE_CLI_INIT_FILE_HEAD_H

#include "cli/init/source.h"

/* Appends them in UTF-8, each with a line feed. */
sl_status sl_init_read_head(const sl_init_source *source, sl_buffer *lines, sl_error *err);

typedef struct sl_init_header {
    sl_strings cells;  /* Of the table's first record. */
    size_t rows_width; /* That of most rows. */
    /* The short line right above it was taken for a title, but may be the real header. */
    bool follows_short_line;
} sl_init_header;

/* Sets fieldDelimiter and skipLines, unless the source has them. */
sl_status sl_init_find_header(sl_arena *arena, sl_init_source *source, sl_buffer *lines,
                              sl_init_header *header, sl_error *err);

#endif
