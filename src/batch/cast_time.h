/* The conversions into and out of dates and times, and the wording that all conversions share. */
#ifndef SLUICE_BATCH_CAST_TIME_H
#define SLUICE_BATCH_CAST_TIME_H

#include "batch/number.h"
#include "sluice/cast.h"

#define SL_BUT_EXACT ", and common.column.exact is true; choose a type that holds it"

/* Sets the message: cannot convert "<value>" to <type>: <reason>. Returns SL_DATA. */
sl_status sl_cast_refuse(const sl_column *column, sl_bytes value, const char *reason, sl_error *err)
    __attribute__((cold));

/* These two are for date, time and timestamp columns. */
sl_status sl_cast_number_to_time(sl_column *column, const sl_number *number,
                                 const sl_cast_rules *rules, sl_error *err);
sl_status sl_cast_text_to_time(sl_column *column, sl_bytes text, const sl_cast_rules *rules,
                               sl_error *err);

/* yyyy-MM-dd HH:mm:ss, and as many groups of three digits as the fraction needs. */
sl_bytes sl_format_instant(sl_instant time, const sl_zone *zone, sl_number_text *room);

#endif
