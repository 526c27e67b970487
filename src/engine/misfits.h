/* What the types alone say may not fit, for `sluice check --connect`. */
#ifndef SLUICE_ENGINE_MISFITS_H
#define SLUICE_ENGINE_MISFITS_H

#include "engine/job.h"

/* For a job that is connected. One warning for each column. */
void sl_job_warn_of_misfits(const sl_job *job);

#endif
