#include "sql/duckdb/store.h"

#include <inttypes.h>
#include <stdlib.h>

#include "sql/duckdb/connection.h"
#include "sql/duckdb/spell.h"
#include "storage/s3/settings.h"

#define FILE_SCHEME "file://"
#define PATTERN_CHARACTERS "*?["
#define OSS_SCHEME "oss://"
/* httpfs knows no oss://. Under a scheme of its own, a bucket on OSS may share a name with one on
 * S3. */
#define OSS_STAND_IN "s3n://"

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Loading httpfs copies the environment's AWS keys into settings, which a query could show. */
static sl_status configure_httpfs(duck *db, const sl_s3_settings *settings, sl_error *err)
{
    const char *authorities = getenv("AWS_CA_BUNDLE");
    if (!authorities || !authorities[0])
        authorities = getenv("SSL_CERT_FILE");
    SL_AUTO(sl_buffer_free) sl_buffer sql = {0};
    sl_buffer_printf(&sql,
                     "SET GLOBAL s3_access_key_id = ''; SET GLOBAL s3_secret_access_key = '';"
                     "SET GLOBAL s3_session_token = ''; SET GLOBAL s3_endpoint = '';"
                     "SET GLOBAL http_retries = %" PRId64 "; SET GLOBAL http_timeout = %" PRId64
                     "; SET GLOBAL http_retry_backoff = 1.5;",
                     settings->attempts - 1, (settings->stall_millis + 999) / 1000);
    if (authorities && authorities[0])
        sl_buffer_printf(&sql, "SET GLOBAL ca_cert_file = %s;", duck_text(&db->arena, authorities));
    if (settings->proxy || settings->loopback)
        sl_buffer_printf(&sql, "SET GLOBAL http_proxy = %s;",
                         duck_text(&db->arena, settings->proxy ? settings->proxy : ""));
    SL_TRY(duck_load_httpfs(db, err));
    return duck_execute(db, sl_buffer_text(&sql), err);
}

/* httpfs puts the bucket before the endpoint or after it, and has no way to leave it out. */
static sl_status split_base_url(sl_arena *arena, const sl_s3_settings *settings,
                                const char **endpoint, const char **style, sl_error *err)
{
    const char *host = strstr(settings->base_url, "://") + strlen("://");
    const char *path = strchr(host, '/');
    const char *subdomain = sl_arena_printf(arena, "%s.", settings->bucket);
    *style = path[1] ? "path" : "vhost";
    if (!path[1] && !starts_with(host, subdomain))
        return SL_FAIL(err, SL_CONFIG,
                       "SQL cannot read a bucket through a domain of its own; turn "
                       "%scname.enabled off and give the store's endpoint",
                       settings->keys);
    host += path[1] ? 0 : strlen(subdomain);
    *endpoint = sl_arena_copy(arena, (sl_bytes){host, (size_t)(path - host)});
    return SL_OK;
}

/* The compatibility mode takes a key as it is, with no query string. */
static sl_status create_secret(duck *db, const sl_s3_settings *settings, const char *scope,
                               sl_error *err)
{
    SL_AUTO(sl_arena_free) sl_arena arena = {0};
    const char *endpoint = NULL;
    const char *style = NULL;
    SL_TRY(split_base_url(&arena, settings, &endpoint, &style, err));
    const char *sql = sl_arena_printf(
        &arena,
        "CREATE OR REPLACE TEMPORARY SECRET %s (TYPE s3, PROVIDER config, SCOPE %s, KEY_ID %s,"
        " SECRET %s, SESSION_TOKEN %s, REGION %s, ENDPOINT %s, URL_STYLE '%s', USE_SSL %d,"
        " URL_COMPATIBILITY_MODE true)",
        duck_name(&arena, scope), duck_text(&arena, scope), duck_text(&arena, settings->access_key),
        duck_text(&arena, settings->secret_key),
        duck_text(&arena, settings->session_token ? settings->session_token : ""),
        duck_text(&arena, settings->region ? settings->region : "us-east-1"),
        duck_text(&arena, endpoint), style, starts_with(settings->base_url, "https"));
    if (!strstr(sl_buffer_text(&db->secrets), sql))
        sl_buffer_printf(&db->secrets, "%s;", sql);
    /* DuckDB's reason may quote the statement. */
    const sl_status status = duck_execute(db, sql, err);
    if (status == SL_OK || status == SL_CANCELLED)
        return status;
    return SL_FAIL(err, SL_CONFIG, "DuckDB does not take the %s settings", settings->keys);
}

/* The secrets go with the transaction, and without one httpfs would ask Amazon for the bucket. */
bool duck_roll_back(duck *db)
{
    sl_error ignored;
    return duck_execute(db, "ROLLBACK", &ignored) == SL_OK &&
           (db->secrets.size == 0 ||
            duck_execute(db, sl_buffer_text(&db->secrets), &ignored) == SL_OK);
}

bool duck_can_reach(const sl_storage *storage)
{
    return storage->bucket || starts_with(storage->url, FILE_SCHEME);
}

bool duck_is_pattern(const char *address)
{
    return strpbrk(address, PATTERN_CHARACTERS) != NULL;
}

/* httpfs takes such a key for a pattern, and then lists Amazon's bucket of that name, whatever the
 * secret says. */
bool duck_can_read(const sl_storage *storage, const char *address)
{
    return storage->bucket ? !duck_is_pattern(address) : duck_can_reach(storage);
}

sl_status duck_reach(duck *db, sl_storage *storage, sl_arena *arena, const char **address,
                     sl_error *err)
{
    const char *url = storage->url;
    const sl_s3_settings *settings = storage->bucket;
    if (starts_with(url, FILE_SCHEME)) {
        *address = url + strlen(FILE_SCHEME);
        return SL_OK;
    }
    if (settings->incomplete)
        return SL_FAIL(err, SL_CONFIG, "%s: %s", url, settings->incomplete);
    *address = starts_with(url, OSS_SCHEME)
                   ? sl_arena_printf(arena, OSS_STAND_IN "%s", url + strlen(OSS_SCHEME))
                   : url;
    const char *scope = sl_arena_printf(arena, "%.*s://%s/", (int)strcspn(*address, ":"), *address,
                                        settings->bucket);
    SL_TRY(configure_httpfs(db, settings, err));
    return create_secret(db, settings, scope, err);
}

static void append_address(sl_buffer *sql, const char *address)
{
    sl_buffer_append_byte(sql, '\'');
    for (const char *at = address; *at; at++) {
        if (address[0] == '/' && strchr(PATTERN_CHARACTERS, *at))
            sl_buffer_printf(sql, "[%c]", *at);
        else
            sl_buffer_append(sql, *at == '\'' ? "''" : at, *at == '\'' ? 2 : 1);
    }
    sl_buffer_append_byte(sql, '\'');
}

void duck_append_addresses(sl_buffer *sql, sl_strings addresses)
{
    for (size_t i = 0; i < addresses.count; i++) {
        sl_buffer_append_text(sql, i > 0 ? ", " : "[");
        append_address(sql, addresses.items[i]);
    }
    sl_buffer_append_byte(sql, ']');
}

void duck_restore_urls(char *message)
{
    for (char *at = message; (at = strstr(at, OSS_STAND_IN));)
        memcpy(at, OSS_SCHEME, sizeof OSS_SCHEME - 1);
}
