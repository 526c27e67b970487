/* Where a text file may be divided among channels. */
#ifndef SLUICE_CONNECTOR_FILE_TEXT_CUTS_H
#define SLUICE_CONNECTOR_FILE_TEXT_CUTS_H

#include "connector/file/text_input.h"
#include "format/text/scanner.h"

/* As a format's `cut`. A compressed file, or one that is not UTF-8, stays whole. A cut lies inside
 * quotes only if there are none far and wide, and then the split before it ends with an open one.
 * No cut lies before `start`.
 */
sl_status sl_text_cut(const sl_file_split *whole, const sl_text_coding *coding,
                      const sl_text_dialect *dialect, int64_t start, int64_t parts, sl_buffer *cuts,
                      sl_error *err);

#endif
