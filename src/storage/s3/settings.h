/* Where a bucket is and how to sign for it, from Hadoop's keys or else the environment. */
#ifndef SLUICE_STORAGE_S3_SETTINGS_H
#define SLUICE_STORAGE_S3_SETTINGS_H

#include "sluice/option.h"

typedef struct sl_s3_settings {
    const char *bucket;
    const char *keys;       /* "fs.oss." or "fs.s3a.", for messages. */
    const char *incomplete; /* Why no request can be made, or NULL. */
    const char *base_url;   /* Ends with a slash, after which a key goes. */
    const char *region;     /* These three may be NULL. */
    const char *proxy, *encryption;
    const char *access_key, *secret_key, *session_token; /* The token may be NULL. */
    const char *credentials_file, *profile; /* If there is a file, `connect` gets the keys there. */
    const char *authorities;                /* The job's trust store as PEM text, or NULL. */
    bool has_had_token;    /* The file's keys are temporary, so they may be renewed. */
    bool region_suits_oss; /* There is a region, and not merely Amazon's from the environment. */
    bool aliyun, loopback, bucket_in_host, own_domain;
    int64_t attempts, connect_millis, stall_millis, part_bytes;
} sl_s3_settings;

/* `scheme` is "oss", "s3" or "s3a", and `authority` what follows it in the URL. Warns of the keys
 * of `config` that have no effect. */
sl_status sl_s3_settings_load(sl_arena *arena, const char *scheme, const char *authority,
                              sl_properties config, sl_s3_settings *settings, sl_error *err);

#endif
