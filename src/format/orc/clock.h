/* ORC's timestamps are a clock's reading: seconds since 2015 began in the writer's zone, and
 * nanoseconds. Java's writers count the days before October 1582 by the Julian calendar. */
#ifndef SLUICE_FORMAT_ORC_CLOCK_H
#define SLUICE_FORMAT_ORC_CLOCK_H

#include "sluice/time.h"

/* How a stripe's times are stored. */
typedef struct orc_clock {
    const sl_zone *zone;
    int64_t epoch;
    bool by_java, julian;
} orc_clock;

/* As the two streams have them. */
typedef struct orc_time {
    int64_t seconds, nanos;
} orc_time;

orc_clock orc_clock_of(const sl_zone *zone, bool by_java, bool julian);
int64_t orc_read_date(const orc_clock *clock, int64_t days);
/* Gives the clock's reading as if it were UTC. False if that is nowhere near a real time. */
bool orc_read_time(const orc_clock *clock, orc_time stored, sl_instant *time);

/* `time` is the clock's reading, as if it were UTC. */
orc_time orc_store_time(const orc_clock *clock, sl_instant time);

/* What a clock time asks of the zone that its stripe names. */
typedef enum orc_zone_need {
    ORC_ANY_ZONE = 0,
    /* Hive before 1.2 ignores the name, and counts the seconds from 2015 in its own zone. */
    ORC_OWN_ZONE = 1,
    /* Readers differ on what the zone's clocks showed then. */
    ORC_UTC = 2,
} orc_zone_need;

orc_zone_need orc_zone_need_of(const orc_clock *clock, sl_instant time);

/* Seconds before 1970 are rounded toward zero, so its last second is stored as the next one is. */
static inline bool orc_holds_time(sl_instant time)
{
    return time.seconds != -1 || time.nanos < 1000000;
}

#endif
