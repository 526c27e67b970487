/* Batches as Arrow's C data interface, for a plugin whose rows come from, or go to, an Arrow
 * library in any language. A batch is a struct array. */
#ifndef SLUICE_ARROW_H
#define SLUICE_ARROW_H

#include "sluice/cast.h"

/* Arrow fixes these guards and layouts. Its own headers leave all three out once they see ours. */
#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
    const char *format, *name, *metadata;
    int64_t flags, n_children;
    struct ArrowSchema **children, *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length, null_count, offset, n_buffers, n_children;
    const void **buffers;
    struct ArrowArray **children, *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};

#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *);
    int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *);
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
};

#endif

/* These two make views and copy no value. Releasing one frees nothing: it lasts as long as the
 * arena, and an array only until its column changes. */
void sl_arrow_export_schema(sl_arena *arena, const sl_field *field, struct ArrowSchema *schema);
void sl_arrow_export_array(sl_arena *arena, const sl_column *column, struct ArrowArray *array);

/* The columns that hold a schema's values as they are. The caller releases the schema. */
sl_status sl_arrow_import_schema(sl_arena *arena, const struct ArrowSchema *schema,
                                 const sl_field **row, sl_error *err);
/* Copies rows into `batch`, whose columns match by position. Values of another type convert as
 * sluice/cast.h says; if one does not, the batch stays as it was. The caller releases both. */
sl_status sl_arrow_append(sl_batch *batch, const struct ArrowSchema *schema,
                          const struct ArrowArray *array, const sl_cast_rules *rules,
                          sl_error *err);

#endif
