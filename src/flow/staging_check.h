#ifndef SLUICE_FLOW_STAGING_CHECK_H
#define SLUICE_FLOW_STAGING_CHECK_H

#include "flow/flow.h"

/* Fails if a job would replace one window's rows with the next one's before a later step has had
 * its turn to read them. */
sl_status flow_check_staging(const sl_flow *flow, sl_error *err);

#endif
