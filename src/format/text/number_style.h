/* Numbers as a country's spreadsheets write them, such as 1.234,50. */
#ifndef SLUICE_FORMAT_TEXT_NUMBER_STYLE_H
#define SLUICE_FORMAT_TEXT_NUMBER_STYLE_H

#include "sluice/memory.h"

typedef struct sl_number_style {
    bool decimal_comma;
    char thousands; /* NUL for none. A space also stands for the no-break spaces. */
} sl_number_style;

static inline bool sl_number_style_is_plain(sl_number_style style)
{
    return !style.decimal_comma && !style.thousands;
}

/* Replaces the content of `plain` with the text, spelled with a point and no groups. False if a
 * separator stands where the style has none. */
bool sl_number_style_undo(sl_number_style style, sl_bytes text, sl_buffer *plain);

#endif
