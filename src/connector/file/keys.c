#include "connector/file/keys.h"

#include <stdlib.h>
#include <strings.h>

#include "sluice/log.h"

bool sl_key_is_utf8(const char *encoding)
{
    return sl_key_is_blank(encoding) || strcasecmp(encoding, "UTF-8") == 0 ||
           strcasecmp(encoding, "UTF8") == 0;
}

void sl_keys_warn(const sl_key_use *keys, const char *reason)
{
    for (; keys->key; keys++)
        if (keys->given)
            sl_log_ignored(SL_LOG_WARN, "%s has no effect: %s", keys->key, reason);
}

const char *sl_key_unescape(sl_arena *arena, const char *text)
{
    if (!text || text[0] != '\\' || !text[1])
        return text;
    if (strcmp(text, "\\t") == 0)
        return "\t";
    if (strcmp(text, "\\n") == 0)
        return "\n";
    if (strcmp(text, "\\r\\n") == 0)
        return "\r\n";
    const bool is_hex = text[1] == 'u' || text[1] == 'x';
    char *end = NULL;
    const long code = is_hex ? strtol(text + 2, &end, 16) : strtol(text + 1, &end, 8);
    return !*end && code > 0 && code < 0x80 ? sl_arena_printf(arena, "%c", (int)code) : text;
}

sl_status sl_key_delimiter(const char *text, const char *usual, sl_bytes *delimiter, sl_error *err)
{
    *delimiter = sl_bytes_of(text ? text : usual);
    if (delimiter->size == 0)
        return SL_FAIL(err, SL_CONFIG, "fieldDelimiter is empty");
    if (strpbrk(delimiter->data, "\r\n"))
        return SL_FAIL(err, SL_CONFIG, "fieldDelimiter holds a line break");
    if (delimiter->size > 1 && delimiter->data[0] == '\\' && strchr("tux0", delimiter->data[1]))
        return SL_FAIL(
            err, SL_CONFIG,
            "fieldDelimiter is the %zu characters %s; write one backslash, as in \"\\t\" "
            "or \"\\u0001\"",
            delimiter->size, delimiter->data);
    return SL_OK;
}

sl_status sl_csv_config_flag(sl_properties config, const char *key, bool *flag, sl_error *err)
{
    const char *text = sl_properties_get(config, key);
    if (!text)
        return SL_OK;
    *flag = strcasecmp(text, "true") == 0;
    if (!*flag && strcasecmp(text, "false") != 0)
        return SL_FAIL(err, SL_CONFIG, "%s must be true or false, not \"%s\"", key, text);
    return SL_OK;
}

sl_status sl_csv_config_char(sl_properties config, const char *key, char *c, sl_error *err)
{
    const char *text = sl_properties_get(config, key);
    if (!text)
        return SL_OK;
    if (strlen(text) != 1 || (uint8_t)*text >= 0x80)
        return SL_FAIL(err, SL_CONFIG, "%s must be one ASCII character, not \"%s\"", key, text);
    *c = *text;
    return SL_OK;
}

sl_status sl_csv_config_backslash(sl_properties config, bool *backslash, sl_error *err)
{
    const char *text = sl_properties_get(config, "escapeMode");
    if (!text)
        return SL_OK;
    *backslash = strcmp(text, "2") == 0;
    if (!*backslash && strcmp(text, "1") != 0)
        return SL_FAIL(err, SL_CONFIG,
                       "escapeMode must be 1 for doubled quotes or 2 for backslashes, not \"%s\"",
                       text);
    return SL_OK;
}

void sl_csv_config_warn_unknown(const char *name, sl_properties config, const char *const *known)
{
    for (size_t i = 0; i < config.count; i++) {
        const char *const *key = known;
        while (*key && strcmp(*key, config.items[i].key) != 0)
            key++;
        if (!*key)
            sl_log_ignored(SL_LOG_WARN, "unknown key %s.%s has no effect", name,
                           config.items[i].key);
    }
}
