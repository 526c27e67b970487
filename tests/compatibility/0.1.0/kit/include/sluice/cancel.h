/* One flag for the process, raised by a signal or by the first task that fails. Whatever waits or
 * loops must look at it at least every 100 ms. Clean-up and a commit under way do not. */
#ifndef SLUICE_CANCEL_H
#define SLUICE_CANCEL_H

#include <stdbool.h>
#include <stdint.h>

#include "sluice/error.h"

bool sl_cancelled(void);
/* SL_CANCELLED once the flag is up. */
sl_status sl_check_cancel(sl_error *err);
/* Sleeps, but returns SL_CANCELLED as soon as the flag is up. */
sl_status sl_sleep(int64_t millis, sl_error *err);
/* Milliseconds on a clock that never jumps. */
int64_t sl_monotonic_millis(void);

#endif
