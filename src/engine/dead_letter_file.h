/* The file that keeps one run's dirty records. It is created with the first of them. For one thread
 * at a time. */
#ifndef SLUICE_ENGINE_DEAD_LETTER_FILE_H
#define SLUICE_ENGINE_DEAD_LETTER_FILE_H

#include <stdio.h>

#include "sluice/memory.h"

/* Set the first two members, and leave the others zero. */
typedef struct sl_dead_letter_file {
    const char *folder, *job_name;
    char *path; /* Absolute; NULL until the file exists. */
    FILE *stream;
} sl_dead_letter_file;

sl_status sl_dead_letter_file_append(sl_dead_letter_file *file, sl_bytes line, sl_error *err);
/* Appends all of another such file. */
sl_status sl_dead_letter_file_copy(sl_dead_letter_file *file, const char *path, sl_error *err);
/* Makes what was appended durable. */
sl_status sl_dead_letter_file_close(sl_dead_letter_file *file, sl_error *err);
/* Renames it, so that a replay can tell its records from those of the run that is then repeated. */
void sl_dead_letter_file_mark_failed(sl_dead_letter_file *file);
void sl_dead_letter_file_free(sl_dead_letter_file *file);

#endif
