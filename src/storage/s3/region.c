#include "storage/s3/region.h"

#include "base/text.h"

static bool take(sl_cursor *cursor, const char *word)
{
    return sl_take_word(cursor, sl_bytes_of(word));
}

static char *next_label(sl_arena *arena, sl_cursor host)
{
    return sl_arena_copy(arena, (sl_bytes){host.at, strcspn(host.at, ".")});
}

const char *sl_oss_region_id(const char *name)
{
    /* The finance cloud's hosts are not named after their regions. */
    static const struct {
        const char *name, *id;
    } aliases[] = {
        {"cn-hzjbp", "cn-hangzhou-finance"},
        {"cn-hzjbp-a", "cn-hangzhou-finance"},
        {"cn-hzjbp-b", "cn-hangzhou-finance"},
        {"cn-hzfinance", "cn-hangzhou-finance"},
        {"cn-szfinance", "cn-shenzhen-finance-1"},
        {"cn-shanghai-finance-1-pub", "cn-shanghai-finance-1"},
        {"cn-beijing-finance-1-pub", "cn-beijing-finance-1"},
    };
    sl_cursor rest = sl_cursor_of(sl_bytes_of(name));
    take(&rest, "oss-");
    for (size_t i = 0; i < SL_COUNT(aliases); i++)
        if (strcasecmp(rest.at, aliases[i].name) == 0)
            return aliases[i].id;
    return rest.at;
}

/* As in oss-cn-hangzhou-internal.aliyuncs.com or s3.oss-cn-hangzhou.aliyuncs.com. */
static const char *region_on_oss(sl_arena *arena, sl_cursor host)
{
    take(&host, "s3.");
    if (!take(&host, "oss-") || take(&host, "accelerate") || take(&host, "internal."))
        return NULL;
    char *name = next_label(arena, host);
    if (sl_has_ending(name, "-internal"))
        *strrchr(name, '-') = '\0';
    return sl_oss_region_id(name);
}

/* As in s3.eu-west-1.amazonaws.com. */
static const char *region_on_amazon(sl_arena *arena, sl_cursor host)
{
    if (!take(&host, "s3.") || take(&host, "amazonaws."))
        return NULL;
    take(&host, "dualstack.");
    return next_label(arena, host);
}

const char *sl_s3_region_of_host(sl_arena *arena, const char *host)
{
    const sl_cursor start = sl_cursor_of(sl_bytes_of(host));
    if (sl_has_ending(host, SL_ALIYUN_DOMAIN))
        return region_on_oss(arena, start);
    return strstr(host, ".amazonaws.com") ? region_on_amazon(arena, start) : NULL;
}
