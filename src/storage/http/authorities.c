#include "storage/http/authorities.h"

#include "base/text_file.h"
#include "storage/trust_store.h"

#define MAX_STORE_BYTES (16 * SL_MIB)

static sl_status read_store(sl_arena *arena, const char *path, const char **pem, sl_error *err)
{
    SL_AUTO(sl_buffer_free) sl_buffer content = {0};
    SL_TRY(sl_binary_file_read(path, MAX_STORE_BYTES, &content, err));
    *pem = sl_arena_copy(arena, sl_buffer_bytes(&content));
    if (!strstr(*pem, "-----BEGIN CERTIFICATE-----"))
        return SL_FAIL(err, SL_CONFIG,
                       "it holds no PEM certificate; `keytool -list -rfc -keystore FILE` prints "
                       "those of a JKS or PKCS#12 file");
    return SL_OK;
}

sl_status sl_authorities_load(sl_arena *arena, sl_properties config, const char **pem,
                              sl_error *err)
{
    const char *path = NULL;
    *pem = NULL;
    SL_TRY(sl_trust_store_find(arena, config, &path, err));
    if (path)
        SL_TRY_IN(read_store(arena, path, pem, err), err, SL_TRUST_STORE_KEY " %s", path);
    return SL_OK;
}
