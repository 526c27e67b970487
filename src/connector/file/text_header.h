/* Which field of a delimited file each column takes. */
#ifndef SLUICE_CONNECTOR_FILE_TEXT_HEADER_H
#define SLUICE_CONNECTOR_FILE_TEXT_HEADER_H

#include "connector/file/text_layout.h"

/* A name is looked up in the file's header. An index stands for the name that the first file has
 * there. Fails if the header lacks one, or has it twice. */
sl_status sl_text_match_fields(const sl_file_split *split, const sl_text_layout *layout,
                               sl_arena *arena, sl_text_fields *fields, sl_error *err);

/* A delimiter at the end of a header names no column, unless `fewest` needs it. */
size_t sl_text_header_width(sl_strings names, size_t fewest);

#endif
