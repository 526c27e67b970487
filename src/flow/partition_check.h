#ifndef SLUICE_FLOW_PARTITION_CHECK_H
#define SLUICE_FLOW_PARTITION_CHECK_H

#include "flow/flow.h"

/* Fails if a step would replace a dated partition with the rows of one window, when several windows
 * share it. Messages from Kafka are left to the commit, which knows which of them it drops. */
sl_status flow_check_partitions(const sl_flow *flow, sl_error *err);

#endif
