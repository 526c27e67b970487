/* Values out of a column: as numbers, as times, or appended to `out` as text in `zone`. */
#ifndef SLUICE_RENDER_H
#define SLUICE_RENDER_H

#include "sluice/batch.h"
#include "sluice/time.h"

/* Of an integer column, or a decimal's digits. */
sl_int128 sl_column_integer(const sl_column *column, size_t row);
/* Of a date, time or timestamp column. Where the value is a clock's reading and not a moment,
 * `zone` becomes UTC, in which it shows as stored. */
sl_instant sl_column_time(const sl_column *column, size_t row, const sl_zone **zone);

/* A value that is not null: text and binary as they are, numbers in their shortest exact form,
 * times as "2019-05-01 08:00:00.123", and nested values as JSON. */
void sl_render_text(const sl_column *column, size_t row, const sl_zone *zone, sl_buffer *out);

/* Any value; a batch gives a row as an object. What JSON has no form for is a string: times, map
 * keys, NaN and the infinities, and binary, in base64. */
void sl_render_json(const sl_column *column, size_t row, const sl_zone *zone, sl_buffer *out);
/* Text as a JSON string, in which \xHH stands for a byte that is not UTF-8. */
void sl_render_json_string(sl_bytes text, sl_buffer *out);

#endif
