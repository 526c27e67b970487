#include "table/run.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/random.h"
#include "sluice/log.h"
#include "sluice/time.h"
#include "table/commit_log.h"
#include "table/log_archive.h"
#include "table/log_hint.h"

#define RUN_PREFIX "run-"
enum { MICROS = 1000000 };

static int64_t start_micros(const char *run)
{
    char digits[SL_RUN_ID_SIZE / 2 + 1] = {0};
    memcpy(digits, run, SL_RUN_ID_SIZE / 2);
    return strtoll(digits, NULL, 16);
}

const char *sl_run_new_id(sl_arena *arena, const char *after)
{
    const sl_instant now = sl_now();
    uint64_t start = (uint64_t)(now.seconds * MICROS + now.nanos / 1000);
    if (after)
        start = SL_MAX(start, (uint64_t)start_micros(after) + 1);
    return sl_arena_printf(arena, "%016" PRIx64 "%016" PRIx64, start, sl_random());
}

bool sl_run_id_starts(const char *text)
{
    return strspn(text, "0123456789abcdef") == SL_RUN_ID_SIZE;
}

int64_t sl_run_age_seconds(const char *run)
{
    return sl_now().seconds - start_micros(run) / MICROS;
}

const char *sl_run_marker_path(sl_arena *arena, const char *run)
{
    return sl_arena_printf(arena, SL_RECORD_FOLDER RUN_PREFIX "%s.json", run);
}

const char *sl_run_decision_path(sl_arena *arena, const char *run)
{
    return sl_arena_printf(arena, SL_RECORD_FOLDER RUN_PREFIX "%s.decision", run);
}

const char *sl_run_new_staging_path(sl_arena *arena, const char *run)
{
    return sl_arena_printf(arena, SL_RECORD_FOLDER RUN_PREFIX "%s.%016" PRIx64 SL_STAGED_SUFFIX,
                           run, sl_random());
}

sl_status sl_run_list(sl_storage *storage, sl_arena *arena, sl_strings *runs, sl_error *err)
{
    sl_strings paths = {0};
    SL_TRY(sl_storage_list(storage, SL_RECORD_FOLDER, RUN_PREFIX, arena, &paths, err));
    const char **ids = (const char **)sl_arena_alloc(arena, paths.count, sizeof *ids);
    size_t count = 0;
    for (size_t i = 0; i < paths.count; i++) {
        const char *id = paths.items[i] + strlen(SL_RECORD_FOLDER RUN_PREFIX);
        if (sl_run_id_starts(id) &&
            (count == 0 || strncmp(ids[count - 1], id, SL_RUN_ID_SIZE) != 0))
            ids[count++] = sl_arena_copy(arena, (sl_bytes){id, SL_RUN_ID_SIZE});
    }
    *runs = (sl_strings){ids, count};
    return SL_OK;
}

/* The texts in the list `key`, or each entry's `member`. What is not a text gives "". */
static sl_strings paths_in(sl_arena *arena, const json_object *decision, const char *key,
                           const char *member)
{
    const json_object *list = sl_record_get(decision, key, json_type_array);
    const size_t count = list ? json_object_array_length(list) : 0;
    const char **paths = (const char **)sl_arena_alloc(arena, count, sizeof *paths);
    for (size_t i = 0; i < count; i++) {
        json_object *entry = json_object_array_get_idx(list, i);
        if (member)
            entry = json_object_object_get(entry, member);
        const bool is_text = json_object_is_type(entry, json_type_string);
        paths[i] = is_text ? json_object_get_string(entry) : "";
    }
    return (sl_strings){paths, count};
}

static bool all_inside(sl_strings paths)
{
    for (size_t i = 0; i < paths.count; i++)
        if (!sl_path_is_inside(paths.items[i]))
            return false;
    return true;
}

static sl_status check_decision(const sl_storage *storage, const char *run,
                                const json_object *decision, sl_error *err)
{
    SL_AUTO(sl_arena_free) sl_arena arena = {0};
    const char *path = sl_run_decision_path(&arena, run);
    if (sl_record_says(decision, "decision", "abandon"))
        return SL_OK;
    if (!sl_record_says(decision, "decision", "commit") || !sl_record_says(decision, "run", run) ||
        !sl_record_text(decision, "writer"))
        return sl_record_damaged(storage, path, "it is not a decision of that run", err);
    if (!all_inside(paths_in(&arena, decision, "add", "path")) ||
        !all_inside(paths_in(&arena, decision, "add", "staging")) ||
        !all_inside(paths_in(&arena, decision, "remove", NULL)))
        return sl_record_damaged(storage, path, "it names a file outside the target", err);
    return SL_OK;
}

sl_status sl_run_read_decision(sl_storage *storage, const char *run, json_object **decision,
                               sl_error *err)
{
    SL_AUTO(sl_arena_free) sl_arena arena = {0};
    SL_TRY(sl_record_read(storage, sl_run_decision_path(&arena, run), decision, err));
    return *decision ? check_decision(storage, run, *decision, err) : SL_OK;
}

sl_status sl_run_read_marker(sl_storage *storage, const char *run, json_object **marker,
                             sl_error *err)
{
    SL_AUTO(sl_arena_free) sl_arena arena = {0};
    return sl_record_read(storage, sl_run_marker_path(&arena, run), marker, err);
}

sl_status sl_run_has_marker(sl_storage *storage, const char *run, bool *found, sl_error *err)
{
    SL_AUTO(sl_arena_free) sl_arena arena = {0};
    return sl_storage_exists(storage, sl_run_marker_path(&arena, run), found, err);
}

static sl_status sync_folders(sl_storage *storage, sl_strings paths, sl_bytes *synced,
                              sl_error *err)
{
    SL_AUTO(sl_arena_free) sl_arena arena = {0};
    for (size_t i = 0; storage->ops->sync && i < paths.count; i++) {
        const sl_bytes folder = {paths.items[i], sl_path_folder_size(paths.items[i])};
        if (!synced->data || !sl_bytes_equal(folder, *synced))
            SL_TRY(storage->ops->sync(storage, sl_arena_copy(&arena, folder), err));
        *synced = folder;
    }
    return SL_OK;
}

static sl_status publish(sl_storage *storage, const json_object *decision, sl_error *err)
{
    SL_AUTO(sl_arena_free) sl_arena arena = {0};
    const sl_strings added = paths_in(&arena, decision, "add", "path");
    const sl_strings staging = paths_in(&arena, decision, "add", "staging");
    const sl_strings tokens = paths_in(&arena, decision, "add", "token");
    const sl_strings removed = paths_in(&arena, decision, "remove", NULL);
    sl_staged *files = sl_arena_alloc(&arena, added.count, sizeof *files);
    for (size_t i = 0; i < added.count; i++)
        files[i] = (sl_staged){added.items[i], staging.items[i], tokens.items[i]};
    size_t failed = 0;
    const sl_status status = sl_storage_publish(storage, files, added.count, &failed, err);
    if (status == SL_NOT_FOUND)
        return SL_FAIL(err, status,
                       "%s/%s was committed, but is neither staged nor in place; put it back, "
                       "or give up the rest of that commit by removing %s/%s",
                       storage->url, added.items[failed], storage->url,
                       sl_run_marker_path(&arena, sl_record_text(decision, "run")));
    SL_TRY(status);
    SL_TRY(storage->ops->remove(storage, removed, err));
    sl_bytes synced = {0};
    SL_TRY(sync_folders(storage, added, &synced, err));
    SL_TRY(sync_folders(storage, removed, &synced, err));
    return storage->ops->remove(storage, staging, err);
}

static sl_status carry_out(sl_storage *storage, const char *run, const json_object *decision,
                           sl_run_end *end, sl_error *err)
{
    bool open = false;
    int64_t sequence = 0;
    bool commits = sl_record_says(decision, "decision", "commit");
    *end = SL_RUN_GONE;
    SL_TRY(sl_run_has_marker(storage, run, &open, err));
    if (open && commits && sl_commit_log_takes(decision)) {
        SL_TRY(sl_commit_log_enter(storage, decision, &sequence, err));
        commits = sequence > 0;
        /* The log's answer holds only for a run that nobody settled meanwhile. */
        SL_TRY(sl_run_has_marker(storage, run, &open, err));
    }
    if (!open)
        return SL_OK;
    if (sequence > 0)
        SL_TRY(sl_commit_log_remember_ids(storage, decision, sequence, err));
    const sl_status status = commits ? publish(storage, decision, err) : SL_OK;
    if (status == SL_OK) {
        sl_log_hint_renew(storage, sequence, run);
        sl_log_archive_prune(storage, sequence, run);
    }
    if (status == SL_NOT_FOUND) {
        sl_error ignored;
        if (sl_run_has_marker(storage, run, &open, &ignored) == SL_OK && !open)
            return SL_OK;
    }
    *end = commits ? SL_RUN_COMMITTED : SL_RUN_ABANDONED;
    return status;
}

static sl_status propose_abandon(sl_storage *storage, const char *run, sl_error *err)
{
    SL_AUTO(sl_arena_free) sl_arena arena = {0};
    SL_AUTO(sl_record_free) json_object *decision = sl_record_new();
    sl_record_set_text(decision, "decision", "abandon");
    const sl_status status =
        sl_record_create(storage, sl_run_decision_path(&arena, run), run, decision, false, err);
    return status == SL_EXISTS ? SL_OK : status;
}

/* The outcome stands whether or not this works, and the next run would try again. */
static void clear_settled(sl_storage *storage, const char *run)
{
    sl_error err;
    if (sl_run_clear(storage, run, &err) != SL_OK)
        sl_log(SL_LOG_WARN, "files of a finished run are left in %s/" SL_RECORD_FOLDER ": %s",
               storage->url, err.message);
}

sl_status sl_run_settle_by(sl_storage *storage, const char *run, const json_object *decision,
                           sl_run_end *end, sl_error *err)
{
    SL_TRY(check_decision(storage, run, decision, err));
    SL_TRY(carry_out(storage, run, decision, end, err));
    clear_settled(storage, run);
    return SL_OK;
}

sl_status sl_run_settle(sl_storage *storage, const char *run, bool abandon, sl_run_end *end,
                        sl_error *err)
{
    SL_AUTO(sl_record_free) json_object *decision = NULL;
    if (abandon)
        SL_TRY(propose_abandon(storage, run, err));
    SL_TRY(sl_run_read_decision(storage, run, &decision, err));
    if (decision)
        return sl_run_settle_by(storage, run, decision, end, err);
    bool open = false;
    SL_TRY(sl_run_has_marker(storage, run, &open, err));
    *end = open ? SL_RUN_OPEN : SL_RUN_GONE;
    if (!open)
        clear_settled(storage, run);
    return SL_OK;
}

sl_status sl_run_clear(sl_storage *storage, const char *run, sl_error *err)
{
    SL_AUTO(sl_arena_free) sl_arena arena = {0};
    sl_strings paths = {0};
    SL_TRY(sl_storage_remove(storage, sl_run_marker_path(&arena, run), err));
    SL_TRY(sl_storage_list(storage, SL_RECORD_FOLDER, sl_arena_printf(&arena, RUN_PREFIX "%s", run),
                           &arena, &paths, err));
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        SL_TRY(strstr(path, SL_STAGED_SUFFIX) ? storage->ops->discard(storage, path, err)
                                              : sl_storage_remove(storage, path, err));
    }
    return SL_OK;
}
