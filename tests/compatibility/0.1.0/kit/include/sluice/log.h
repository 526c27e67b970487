/* The log, and the secrets that must stay out of it. Safe from any thread. */
#ifndef SLUICE_LOG_H
#define SLUICE_LOG_H

#include "sluice/memory.h"

typedef enum sl_log_level { SL_LOG_DEBUG, SL_LOG_INFO, SL_LOG_WARN, SL_LOG_ERROR } sl_log_level;

void sl_log(sl_log_level level, const char *format, ...) SL_PRINTF(2, 3);
/* The same for a part of the job that has no effect, which `sluice check` lists as ignored. */
void sl_log_ignored(sl_log_level level, const char *format, ...) SL_PRINTF(2, 3);

/* Masks `secret` in every later log line, error and report. Options marked secret are registered
 * by the engine; call this for secrets found elsewhere, such as in a JAAS file. */
void sl_secret_register(const char *secret);
/* Whether a key such as "fs.oss.accessKeySecret" names a secret. */
bool sl_key_is_secret(const char *key);
/* Appends text that is fit to show: one line of valid UTF-8, with every secret masked. */
void sl_redact(const char *text, sl_buffer *out);

#endif
