/* Replaying dead letters once. A target keeps the ids of those that it has got, as a position. */
#ifndef SLUICE_CONNECTOR_FILE_REPLAY_H
#define SLUICE_CONNECTOR_FILE_REPLAY_H

#include "connector/file/reader_format.h"

/* The marks of a split's `letters`, of which there is one for each line that is not blank. */
enum { SL_LETTER_NEW = 'n', SL_LETTER_REPLAYED = 'r' };

/* Reads the files, sets each one's `letters`, and gives the plan its position. */
sl_status sl_replay_plan(sl_file_split *files, size_t count, sl_plan *plan, sl_error *err);

#endif
