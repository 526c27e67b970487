/* One option table gives a plugin its parsing, validation, secrecy, help and reference page.
 * The engine fills the plugin's options struct from the job's `parameter` object, coercing as
 * DataX does: keys are matched exactly, and numbers and booleans may be written as strings. */
#ifndef SLUICE_OPTION_H
#define SLUICE_OPTION_H

#include "sluice/memory.h"

typedef enum sl_option_kind {
    SL_OPTION_STRING,  /* const char *; NULL if absent. Any JSON value is taken as its text. */
    SL_OPTION_INT,     /* int64_t; SL_INT_UNSET if absent or "". */
    SL_OPTION_SIZE,    /* As SL_OPTION_INT, and also "16MiB". */
    SL_OPTION_BOOL,    /* bool; false if absent. */
    SL_OPTION_ENUM,    /* int: an index into `choices`, matched in any case; -1 if absent or "". */
    SL_OPTION_STRINGS, /* sl_strings; a single string is a list of one. */
    SL_OPTION_MAP,     /* sl_properties. Values of keys that look like secrets are masked. */
    SL_OPTION_OBJECTS, /* sl_objects, each filled from `table`. A string fills its first row. */
    SL_OPTION_IGNORED, /* No field. A key that has no effect here: using it logs `help`. */
    SL_OPTION_REFUSED, /* No field. Using it (other than as false or "") fails with `help`. */
} sl_option_kind;

#define SL_INT_UNSET INT64_MIN

typedef struct sl_strings {
    const char *const *items;
    size_t count;
} sl_strings;

typedef struct sl_property {
    const char *key, *value;
} sl_property;

typedef struct sl_properties {
    const sl_property *items;
    size_t count;
} sl_properties;

/* NULL if absent. */
const char *sl_properties_get(sl_properties properties, const char *key);

typedef struct sl_objects {
    const void *items;
    size_t count;
} sl_objects;

enum {
    SL_REQUIRED = 1, /* Present and not blank. */
    SL_SECRET = 2,
};

typedef struct sl_option {
    const char *name;
    const char *alias; /* Another spelling, or NULL. */
    sl_option_kind kind;
    size_t offset;
    unsigned flags;
    const char *fallback;       /* The default, as a job would write it. */
    int64_t min, max;           /* Inclusive; unchecked if both are 0. */
    const char *const *choices; /* Ends with NULL. */
    const struct sl_option_table *table;
    const char *help;
} sl_option;

typedef struct sl_option_table {
    const sl_option *rows;
    size_t count;
    size_t struct_size;
} sl_option_table;

#define SL_OPTION_TABLE(type, option_rows) {(option_rows), SL_COUNT(option_rows), sizeof(type)}

/* Fills `options` from the text of a JSON object, such as a split, as the engine does from a job's
 * `parameter`. Messages put `prefix` before each key. */
sl_status sl_options_read(sl_arena *arena, const sl_option_table *table, const char *json,
                          const char *prefix, void *options, sl_error *err);

/* {.name = "topic", SL_STRING(kafka_options, topic), .flags = SL_REQUIRED, .help = "..."}
 * A member of the wrong C type does not compile. */
/* NOLINTBEGIN(bugprone-macro-parentheses): type names cannot be put in parentheses. */
#define SL_OPTION_AT(option_kind, c_type, type, member) \
    .kind = (option_kind), .offset = _Generic(((type *)0)->member, c_type: offsetof(type, member))
/* NOLINTEND(bugprone-macro-parentheses) */
#define SL_STRING(type, member) SL_OPTION_AT(SL_OPTION_STRING, const char *, type, member)
#define SL_INT(type, member) SL_OPTION_AT(SL_OPTION_INT, int64_t, type, member)
#define SL_SIZE(type, member) SL_OPTION_AT(SL_OPTION_SIZE, int64_t, type, member)
#define SL_BOOL(type, member) SL_OPTION_AT(SL_OPTION_BOOL, bool, type, member)
#define SL_STRINGS(type, member) SL_OPTION_AT(SL_OPTION_STRINGS, sl_strings, type, member)
#define SL_MAP(type, member) SL_OPTION_AT(SL_OPTION_MAP, sl_properties, type, member)
#define SL_ENUM(type, member, names) \
    SL_OPTION_AT(SL_OPTION_ENUM, int, type, member), .choices = (names)
#define SL_OBJECTS(type, member, entry_table) \
    SL_OPTION_AT(SL_OPTION_OBJECTS, sl_objects, type, member), .table = &(entry_table)

#endif
