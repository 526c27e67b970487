/* Runs finished windows again. Each step replaces its own earlier output in one commit, so a rerun
 * leaves nothing in the state, and is simply repeated after a failure. */
#ifndef SLUICE_FLOW_RERUN_H
#define SLUICE_FLOW_RERUN_H

#include "flow/flow.h"

/* For the windows that overlap `range`. It checks every step of each before it changes a row. */
sl_status flow_rerun(const sl_flow *flow, flow_span range, sl_error *err);

#endif
