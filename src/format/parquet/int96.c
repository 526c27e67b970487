/* Arrow's schema is a FlatBuffer in base64. The numbers are those of Message.fbs and Schema.fbs. */
#include "format/parquet/int96.h"

#include "base/base64.h"
#include "base/text.h"
#include "sluice/schema.h"

enum { MESSAGE_START = 8, MESSAGE_HEADER = 2, SCHEMA_FIELDS = 1 };
enum { FIELD_KIND = 2, FIELD_TYPE = 3, FIELD_CHILDREN = 5 };
enum { KIND_TIMESTAMP = 10, TIMESTAMP_ZONE = 1 };

/* In these three, the place 0 stands for what is absent or out of bounds, and holds 0. */
static uint32_t load(sl_bytes buffer, size_t at, size_t width)
{
    uint32_t value = 0;
    if (at > 0 && at < buffer.size && width <= buffer.size - at)
        memcpy(&value, buffer.data + at, width);
    return value;
}

static size_t find_member(sl_bytes buffer, size_t table, size_t number)
{
    const size_t index = table - (size_t)(int32_t)load(buffer, table, 4);
    const size_t entry = 4 + 2 * number;
    const size_t offset = entry < load(buffer, index, 2) ? load(buffer, index + entry, 2) : 0;
    return offset > 0 ? table + offset : 0;
}

static size_t follow(sl_bytes buffer, size_t at)
{
    const size_t offset = load(buffer, at, 4);
    return offset > 0 ? at + offset : 0;
}

static bool has_zone(sl_bytes buffer, size_t field)
{
    const size_t type = follow(buffer, find_member(buffer, field, FIELD_TYPE));
    const size_t zone = follow(buffer, find_member(buffer, type, TIMESTAMP_ZONE));
    return load(buffer, find_member(buffer, field, FIELD_KIND), 1) == KIND_TIMESTAMP &&
           load(buffer, zone, 4) > 0;
}

/* Returns the mark after those of the fields' leaves. */
static char *mark_moments(sl_bytes buffer, size_t fields, int depth, char *leaf)
{
    for (size_t i = 1; i <= load(buffer, fields, 4) && *leaf; i++) {
        const size_t field = follow(buffer, fields + 4 * i);
        const size_t children = follow(buffer, find_member(buffer, field, FIELD_CHILDREN));
        if (load(buffer, children, 4) > 0 && depth < SL_MAX_NESTING) {
            leaf = mark_moments(buffer, children, depth + 1, leaf);
            continue;
        }
        if (*leaf == SL_LEAF_INT96 && has_zone(buffer, field))
            *leaf = SL_LEAF_UTC;
        leaf++;
    }
    return leaf;
}

void sl_parquet_settle_int96(sl_bytes created_by, sl_bytes arrow_schema, char *leaves)
{
    SL_AUTO(sl_buffer_free) sl_buffer decoded = {0};
    if (arrow_schema.size > 0 && sl_base64_decode(arrow_schema, &decoded)) {
        const sl_bytes buffer = sl_buffer_bytes(&decoded);
        const size_t message = follow(buffer, MESSAGE_START);
        const size_t schema = follow(buffer, find_member(buffer, message, MESSAGE_HEADER));
        mark_moments(buffer, follow(buffer, find_member(buffer, schema, SCHEMA_FIELDS)), 0, leaves);
    }
    sl_cursor writer = sl_cursor_of(created_by);
    const bool is_utc = sl_take_word(&writer, sl_bytes_of(SL_PARQUET_UTC_WRITER));
    for (char *leaf = leaves; *leaf; leaf++)
        if (*leaf == SL_LEAF_INT96)
            *leaf = is_utc ? SL_LEAF_UTC : SL_LEAF_CLOCK;
}
