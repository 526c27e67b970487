#ifndef SLUICE_STORAGE_S3_REGION_H
#define SLUICE_STORAGE_S3_REGION_H

#include "sluice/memory.h"

#define SL_ALIYUN_DOMAIN ".aliyuncs.com"

/* The region that an endpoint of OSS or Amazon S3 names, or NULL. */
const char *sl_s3_region_of_host(sl_arena *arena, const char *host);
/* The id that OSS signs with: cn-hangzhou for that, or for oss-cn-hangzhou as the console shows it.
 */
const char *sl_oss_region_id(const char *name);

#endif
