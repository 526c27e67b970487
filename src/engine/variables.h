/* The -Dname=value variables that DataX puts into a job's text before parsing it. */
#ifndef SLUICE_ENGINE_VARIABLES_H
#define SLUICE_ENGINE_VARIABLES_H

#include "sluice/option.h"

/* Appends what `reference`, such as begin-1d:yyyyMMdd, gives if its variable is the time `value`.
 * `zone` is a zone's name. */
typedef sl_status sl_window_renderer(sl_bytes reference, const char *value, const char *zone,
                                     sl_buffer *out, sl_error *err);

/* {0} is empty. */
typedef struct sl_variables {
    sl_arena arena;
    sl_buffer definitions; /* Of sl_property, oldest first. */
    sl_window_renderer
        *render_window;    /* Without it, ${begin} and ${end} take no shift or pattern. */
    const char *time_zone; /* For that. NULL leaves it to the job, or to the default. */
} sl_variables;

void sl_variables_free(sl_variables *variables);
/* Takes "name=value". The last definition of a name wins. */
sl_status sl_variables_define(sl_variables *variables, const char *definition, sl_error *err);
/* Takes the text of -p: -Dname=value words, with quotes and backslashes as in a shell. */
sl_status sl_variables_define_words(sl_variables *variables, const char *words, sl_error *err);
/* Takes a file with a JSON object. A value that is to be masked is written {"secret": VALUE}. */
sl_status sl_variables_define_file(sl_variables *variables, const char *path, sl_error *err);
/* Appends the text of such a file. */
void sl_variables_to_json(const sl_variables *variables, sl_buffer *out);

static inline sl_properties sl_variables_list(const sl_variables *variables)
{
    return (sl_properties){(const void *)variables->definitions.data,
                           variables->definitions.size / sizeof(sl_property)};
}

/* Appends a job's text with ${name} and $name replaced, except in comments. */
sl_status sl_variables_expand(const sl_variables *variables, const char *text, sl_buffer *out,
                              sl_error *err);
/* Appends the character at `*text`, or the value of the reference there, and moves past it. */
sl_status sl_variables_expand_next(const sl_variables *variables, const char **text, sl_buffer *out,
                                   sl_error *err);

#endif
