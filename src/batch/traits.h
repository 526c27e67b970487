/* Conversions that a field's traits decide. */
#ifndef SLUICE_BATCH_TRAITS_H
#define SLUICE_BATCH_TRAITS_H

#include "sluice/cast.h"

/* Why a column with SL_TRAIT_UNALTERED refuses a value. */
#define SL_WOULD_BE_ALTERED                                                                      \
    "the writer's type would alter it before a transformer sees it; give the reader's column a " \
    "`type`"

/* Binary digits are text in a string or binary column, and in any other their number. */
sl_status sl_append_bit_string(sl_column *column, sl_bytes digits, const sl_cast_rules *rules,
                               sl_error *err);

/* For a writer that makes text of the column anyway: asks for text if the source has values that
 * the offered type lacks. Returns whether it did. */
bool sl_widen_to_text(sl_field *column);

/* Appends the zone's offset to the text of a moment if its clock time alone means an earlier one,
 * as in the hour that the clocks repeat. */
void sl_append_offset_if_repeated(int64_t epoch_seconds, const sl_zone *zone, sl_buffer *out);

/* Before a clock time becomes a moment: an exact job refuses one that the zone's clocks skip. */
sl_status sl_check_clock_exists(const sl_column *column, int64_t wall_seconds,
                                const sl_cast_rules *rules, sl_error *err);

#endif
