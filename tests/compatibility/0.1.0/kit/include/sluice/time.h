/* Time zones and Java-style time patterns. Nothing here depends on the host's zone. Dates are
 * proleptic Gregorian. Zones and patterns are immutable and may be shared between threads. */
#ifndef SLUICE_TIME_H
#define SLUICE_TIME_H

#include "sluice/memory.h"

typedef struct sl_instant {
    int64_t seconds; /* Since 1970-01-01 00:00:00 UTC. */
    int32_t nanos;   /* 0 to 999,999,999. */
} sl_instant;

sl_instant sl_now(void);

typedef struct sl_zone sl_zone;

/* Takes "GMT+8", "UTC", "+08:00" or "Asia/Shanghai". An unknown name is an error. */
sl_status sl_zone_load(sl_arena *arena, const char *name, const sl_zone **zone, sl_error *err);
const sl_zone *sl_zone_utc(void);
const char *sl_zone_name(const sl_zone *zone);
/* Seconds east of UTC at that moment. */
int32_t sl_zone_offset(const sl_zone *zone, int64_t epoch_seconds);
/* The moment at which the zone's clocks show `wall_seconds`. As in java.time, a repeated hour
 * gives its first occurrence and a skipped one moves forward. */
int64_t sl_zone_resolve(const sl_zone *zone, int64_t wall_seconds);

typedef struct sl_time_pattern sl_time_pattern;

/* Takes Java's letters, as in "yyyy-MM-dd HH:mm:ss.SSS". */
sl_status sl_time_pattern_compile(sl_arena *arena, const char *text,
                                  const sl_time_pattern **pattern, sl_error *err);
/* The whole text must match and every field be in range. An offset in the text beats `zone`. */
bool sl_time_parse(const sl_time_pattern *pattern, sl_bytes text, const sl_zone *zone,
                   sl_instant *time);
/* Appends to `out`. */
void sl_time_format(const sl_time_pattern *pattern, sl_instant time, const sl_zone *zone,
                    sl_buffer *out);

#endif
