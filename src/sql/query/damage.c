#include "sql/query/damage.h"

#include "sluice/cancel.h"
#include "sql/duckdb/spell.h"
#include "sql/duckdb/store.h"
#include "sql/query/format.h"

static bool is_unreadable(duck *db, sql_files file, const char *columns, sl_error *err)
{
    SL_AUTO(sl_buffer_free) sl_buffer sql = {0};
    sl_buffer_printf(&sql, "SELECT bit_xor(hash(%s)) FROM ", columns);
    file.source->table.format->append_scan(db, file, NULL, &sql);
    return duck_execute(db, sl_buffer_text(&sql), err) != SL_OK && !sl_cancelled();
}

static bool check_file(duck *db, sql_files file, sl_error *err)
{
    const char *address = file.items->address;
    SL_AUTO(sl_arena_free) sl_arena arena = {0};
    const sql_file_schema *schema = NULL;
    sl_error cause;
    if (!is_unreadable(db, file, "COLUMNS(*)", &cause))
        return false;
    const char *place = address;
    if (file.source->table.format->inspect(db, file, &arena, &schema, err) == SL_OK) {
        for (size_t i = 0; i < schema->row.child_count && place == address; i++) {
            const char *column = schema->row.children[i].name;
            if (is_unreadable(db, file, duck_name(&arena, column), &cause))
                place = sl_arena_printf(&arena, "%s: column %s", address, column);
        }
    }
    sl_error_set(err, "%s cannot be read: %s", place, cause.message);
    duck_restore_urls(err->message);
    return true;
}

bool sql_find_damage(duck *db, const sql_source *sources, size_t count, sl_error *err)
{
    /* The failure has spoiled the transaction. */
    if (!duck_roll_back(db))
        return false;
    for (const sql_source *source = sources; source < sources + count; source++)
        for (size_t i = 0; i < source->file_count && !sl_cancelled(); i++)
            if (source->table.format->read_by_duckdb &&
                check_file(db, (sql_files){source, &source->files[i], 1}, err))
                return true;
    return false;
}
