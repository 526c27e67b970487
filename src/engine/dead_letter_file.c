#include "engine/dead_letter_file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "plugin/dead_letter.h"
#include "sluice/log.h"

#define SUFFIX ".jsonl"

static sl_status fail(const char *place, sl_error *err)
{
    sl_error_set_errno(err, "cannot keep dirty records in %s", place);
    return SL_FAIL(err, SL_IO, "%s; choose another folder with --dead-letters", err->message);
}

static char *parent_of(sl_arena *arena, const char *path)
{
    return dirname(sl_arena_copy(arena, sl_bytes_of(path)));
}

/* Makes a new entry of the folder durable, where the file system can. */
static bool sync_folder(const char *path)
{
    const int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return errno == EACCES;
    const bool synced = fsync(folder) == 0 || errno == EINVAL;
    close(folder);
    return synced;
}

static bool make_folders(sl_arena *arena, const char *path)
{
    if (access(path, F_OK) == 0)
        return true;
    if (errno != ENOENT)
        return false;
    const char *parent = parent_of(arena, path);
    return make_folders(arena, parent) && (mkdir(path, 0777) == 0 || errno == EEXIST) &&
           sync_folder(parent);
}

static sl_status create(sl_dead_letter_file *file, sl_error *err)
{
    SL_AUTO(sl_arena_free) sl_arena arena = {0};
    const char *folder = *file->folder ? file->folder : ".";
    if (!make_folders(&arena, folder))
        return fail(folder, err);

    const time_t now = time(NULL);
    struct tm utc;
    char stamp[32];
    strftime(stamp, sizeof stamp, "%Y%m%dT%H%M%SZ", gmtime_r(&now, &utc));
    char *path = sl_arena_printf(&arena, "%s/%s-%s-XXXXXX" SUFFIX, folder, file->job_name, stamp);
    const int descriptor = mkostemps(path, sizeof SUFFIX - 1, O_CLOEXEC);
    if (descriptor < 0)
        return fail(folder, err);
    file->path = realpath(path, NULL);
    file->stream = file->path ? fdopen(descriptor, "w") : NULL;
    if (!file->stream) {
        fail(folder, err);
        close(descriptor);
        return SL_IO;
    }
    return sync_folder(folder) ? SL_OK : fail(folder, err);
}

sl_status sl_dead_letter_file_append(sl_dead_letter_file *file, sl_bytes line, sl_error *err)
{
    if (!file->stream)
        SL_TRY(create(file, err));
    return fwrite(line.data, line.size, 1, file->stream) == 1 ? SL_OK : fail(file->path, err);
}

sl_status sl_dead_letter_file_copy(sl_dead_letter_file *file, const char *path, sl_error *err)
{
    FILE *other = fopen(path, "re");
    if (!other)
        return SL_FAIL_ERRNO(err, SL_IO, "cannot read the dirty records in %s", path);
    char block[16 * SL_KIB];
    sl_status status = SL_OK;
    while (status == SL_OK && !feof(other)) {
        const size_t size = fread(block, 1, sizeof block, other);
        if (ferror(other)) {
            status = SL_FAIL_ERRNO(err, SL_IO, "cannot read the dirty records in %s", path);
            break;
        }
        if (size > 0)
            status = sl_dead_letter_file_append(file, (sl_bytes){block, size}, err);
    }
    fclose(other);
    return status;
}

sl_status sl_dead_letter_file_close(sl_dead_letter_file *file, sl_error *err)
{
    FILE *stream = file->stream;
    if (!stream)
        return SL_OK;
    file->stream = NULL;
    const bool durable = fflush(stream) == 0 && fsync(fileno(stream)) == 0;
    const sl_status status = durable ? SL_OK : fail(file->path, err);
    return fclose(stream) == 0 ? status : fail(file->path, err);
}

void sl_dead_letter_file_mark_failed(sl_dead_letter_file *file)
{
    if (!file->path)
        return;
    const size_t stem = strlen(file->path) - strlen(SUFFIX);
    const size_t size = stem + sizeof SL_FAILED_LETTERS_ENDING;
    char *path = sl_alloc(size, 1);
    snprintf(path, size, "%.*s" SL_FAILED_LETTERS_ENDING, (int)stem, file->path);
    if (rename(file->path, path) != 0) {
        free(path);
        return;
    }
    free(file->path);
    file->path = path;
    sl_log(SL_LOG_WARN, "since the run failed, its dirty records are now in %s", path);
}

void sl_dead_letter_file_free(sl_dead_letter_file *file)
{
    if (file->stream)
        fclose(file->stream);
    free(file->path);
}
