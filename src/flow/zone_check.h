#ifndef SLUICE_FLOW_ZONE_CHECK_H
#define SLUICE_FLOW_ZONE_CHECK_H

#include "flow/flow.h"

/* Fails if a reader would take the window's times, which are in the flow's zone, for another's. */
sl_status flow_check_zones(const sl_flow *flow, sl_error *err);

#endif
