/* A writer's preSql and postSql. */
#include "base/text.h"
#include "sluice/log.h"
#include "writer.h"

#define TABLE_MARK "@table"

static const char *with_table(sl_arena *arena, const char *sql, const char *table)
{
    SL_AUTO(sl_buffer_free) sl_buffer text = {0};
    for (const char *mark = NULL; (mark = strstr(sql, TABLE_MARK)); sql = mark + strlen(TABLE_MARK))
        sl_buffer_printf(&text, "%.*s%s", (int)(mark - sql), sql, table);
    return sl_arena_printf(arena, "%s%s", sl_buffer_text(&text), sql);
}

/* Only syntax counts: a statement may use what an earlier one creates. Several in one text cannot
 * be described. */
sl_status sl_db_check_statements(sl_db_connection *connection, sl_strings statements,
                                 const char *table, sl_error *err)
{
    sl_arena *arena = &connection->arena;
    for (size_t i = 0; i < statements.count; i++) {
        const char *sql = with_table(arena, sl_db_clean_sql(arena, statements.items[i]), table);
        if (!*sql || strchr(sql, ';'))
            continue;
        const sl_status status = sl_db_describe(connection, sql, err);
        if (status != SL_OK && (connection->syntax_error || status == SL_CANCELLED))
            return status;
    }
    return SL_OK;
}

/* They get the server's own settings and, as in DataX, `session` only with several tables. */
sl_status sl_db_run_statements(const sl_db_write_job *job, const sl_db_table *table,
                               sl_strings statements, sl_error *err)
{
    sl_arena *arena = job->context->arena;
    statements = sl_db_clean_list(arena, statements);
    if (statements.count == 0)
        return SL_OK;
    sl_db_url url = *table->url;
    if (job->table_count == 1)
        url.session.count = 0;
    SL_AUTO(sl_db_close) sl_db_connection *connection = NULL;
    SL_TRY(sl_db_connect(&url, &connection, err));
    for (size_t i = 0; i < statements.count; i++) {
        const char *sql = with_table(arena, statements.items[i], table->name);
        sl_log(SL_LOG_INFO, "%s: %s", url.label, sql);
        SL_TRY(sl_db_execute(connection, sql, err));
    }
    return SL_OK;
}

static bool starts_with(const char *sql, const char *word)
{
    sl_cursor text = sl_cursor_of(sl_trim(sl_bytes_of(sql)));
    return sl_take_word(&text, sl_bytes_of(word));
}

bool sl_db_writer_creates_tables(const void *job)
{
    const sl_strings statements = ((const sl_db_write_job *)job)->options->pre_sql;
    for (size_t i = 0; i < statements.count; i++)
        if (starts_with(statements.items[i], "CREATE") || starts_with(statements.items[i], "CALL"))
            return true;
    return false;
}

bool sl_db_clears_rows(const sl_db_write_job *job)
{
    const sl_strings statements = sl_db_clean_list(job->context->arena, job->options->pre_sql);
    for (size_t i = 0; i < statements.count; i++)
        if (!starts_with(statements.items[i], "CREATE") && !starts_with(statements.items[i], "SET"))
            return true;
    return false;
}
