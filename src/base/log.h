/* The program's side of the log, which goes to standard error. */
#ifndef SLUICE_BASE_LOG_H
#define SLUICE_BASE_LOG_H

#include "sluice/log.h"

/* As sl_secret_register, for a secret that stands where no credential does, such as in a file's
 * name. Any message may repeat that, so even an ordinary word is masked wherever it stands alone.
 */
void sl_secret_register_value(const char *secret);

/* Call before any thread starts. */
void sl_log_set_level(sl_log_level level);
bool sl_log_enabled(sl_log_level level);
/* Also before any thread: `tag` then stands before the level, where DataX names its thread. */
void sl_log_set_tag(const char *tag);
const char *sl_log_tag(void);

/* Gets each notice and warning in the log's place, masked and one at a time, whatever its level. */
typedef struct sl_log_listener {
    void (*hear)(void *state, sl_log_level level, bool ignored, const char *message);
    void *state;
} sl_log_listener;

/* {0} removes it. */
void sl_log_listen(sl_log_listener listener);
/* Keeps `line` below the log on a terminal, in place of the last one; "" removes it. */
void sl_log_set_status(const char *line);

#endif
