/* What the file plugins do alike with the texts of their keys. */
#ifndef SLUICE_CONNECTOR_FILE_KEYS_H
#define SLUICE_CONNECTOR_FILE_KEYS_H

#include "sluice/option.h"

/* For one of the keys that only some formats use. */
typedef struct sl_key_use {
    const char *key;
    bool given;
} sl_key_use;

static inline bool sl_key_is_blank(const char *text)
{
    return !text || text[strspn(text, " \t\r\n")] == '\0';
}

bool sl_key_is_utf8(const char *encoding);

/* Warns that each key which was given has no effect. The list ends with {0}. */
void sl_keys_warn(const sl_key_use *keys, const char *reason);

/* For a delimiter, or NULL. Jobs that have passed through a template or a form often have one
 * backslash too many. */
const char *sl_key_unescape(sl_arena *arena, const char *text);
/* `text` may be NULL, which gives `usual`. */
sl_status sl_key_delimiter(const char *text, const char *usual, sl_bytes *delimiter, sl_error *err);

/* These three read csvReaderConfig or csvWriterConfig, and leave the value if the key is absent. */
sl_status sl_csv_config_flag(sl_properties config, const char *key, bool *flag, sl_error *err);
sl_status sl_csv_config_char(sl_properties config, const char *key, char *c, sl_error *err);
sl_status sl_csv_config_backslash(sl_properties config, bool *backslash, sl_error *err);
/* `known` ends with NULL. */
void sl_csv_config_warn_unknown(const char *name, sl_properties config, const char *const *known);

#endif
