#include "format/orc/clock.h"

#include <stdlib.h>

#include "base/calendar.h"
#include "base/zone.h"

#define YEAR_2015 ((int64_t)1420070400)
#define YEAR_1900 ((int64_t)-2208988800)
#define FIRST_GREGORIAN_DAY ((int64_t)-141427)
#define FARTHEST_SECOND ((int64_t)1 << 42)
#define MILLI_NANOS 1000000

orc_clock orc_clock_of(const sl_zone *zone, bool by_java, bool julian)
{
    return (orc_clock){zone, sl_zone_resolve(zone, YEAR_2015), by_java, julian};
}

/* Years count from March, as in base/calendar.h. The Julian 0000-03-01 is day -719470. */
int64_t orc_read_date(const orc_clock *clock, int64_t days)
{
    if (!clock->julian || days >= FIRST_GREGORIAN_DAY || days < INT32_MIN)
        return days;
    const int64_t year = sl_floor_div(4 * (days + 719470) + 3, 1461);
    return days + 2 - sl_floor_div(year, 100) + sl_floor_div(year, 400);
}

/* java.util.TimeZone knows no history before 1900, and takes today's standard time there. */
static int32_t offset_at(const orc_clock *clock, int64_t seconds)
{
    const sl_zone *zone = clock->zone;
    if (seconds >= YEAR_1900 || !clock->by_java)
        return sl_zone_offset(zone, seconds);
    if (zone->rule)
        return SL_MIN(zone->rule->standard_offset, zone->rule->summer_offset);
    return zone->count > 0 ? zone->offsets[zone->count - 1] : zone->first_offset;
}

/* Arrow's writer gives times before 1970 negative nanoseconds. */
bool orc_read_time(const orc_clock *clock, orc_time stored, sl_instant *time)
{
    static const int64_t scales[] = {1, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    int64_t nanos = 0;
    if (__builtin_mul_overflow(stored.nanos >> 3, scales[stored.nanos & 7], &nanos) ||
        nanos >= SL_SECOND_NANOS || nanos <= -SL_SECOND_NANOS || stored.seconds > FARTHEST_SECOND ||
        stored.seconds < -FARTHEST_SECOND)
        return false;
    int64_t seconds = stored.seconds + clock->epoch;
    seconds -= nanos < 0 || (seconds < 0 && nanos >= MILLI_NANOS);
    seconds += offset_at(clock, seconds);
    if (seconds < FIRST_GREGORIAN_DAY * SL_DAY_SECONDS)
        seconds = orc_read_date(clock, sl_floor_div(seconds, SL_DAY_SECONDS)) * SL_DAY_SECONDS +
                  sl_floor_mod(seconds, SL_DAY_SECONDS);
    *time = (sl_instant){seconds, (int32_t)(nanos < 0 ? nanos + SL_SECOND_NANOS : nanos)};
    return true;
}

orc_time orc_store_time(const orc_clock *clock, sl_instant time)
{
    const int64_t seconds = sl_zone_resolve(clock->zone, time.seconds);
    uint32_t digits = (uint32_t)time.nanos;
    unsigned zeros = 0;
    if (digits != 0 && digits % 100 == 0)
        for (digits /= 100, zeros = 1; digits % 10 == 0 && zeros < 7; digits /= 10)
            zeros++;
    return (orc_time){seconds + (seconds < 0 && time.nanos >= MILLI_NANOS) - clock->epoch,
                      (int64_t)digits << 3 | zeros};
}

/* Java knows no zone's history before 1900. Near 1970, it rounds by the moment's sign and C++ by
 * the clock's. */
orc_zone_need orc_zone_need_of(const orc_clock *clock, sl_instant time)
{
    if (time.seconds < YEAR_1900 + SL_ZONE_OFFSET_BOUND ||
        (llabs(time.seconds) < SL_ZONE_OFFSET_BOUND && time.nanos >= MILLI_NANOS))
        return ORC_UTC;
    const int64_t moment = sl_zone_resolve(clock->zone, time.seconds);
    const int32_t offset = sl_zone_offset(clock->zone, moment);
    const bool is_skipped = moment + offset != time.seconds;
    if (is_skipped)
        return ORC_UTC;
    return offset == YEAR_2015 - clock->epoch ? ORC_ANY_ZONE : ORC_OWN_ZONE;
}
