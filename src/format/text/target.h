/* A column that is filled from text: as the type that the reader declares for it, if there is one,
 * and then as the writer's. */
#ifndef SLUICE_FORMAT_TEXT_TARGET_H
#define SLUICE_FORMAT_TEXT_TARGET_H

#include "format/text/quick.h"
#include "format/text/scanner.h"
#include "format/text/spelling.h"

typedef enum sl_quick_kind {
    SL_QUICK_NONE,
    SL_QUICK_STRING,
    SL_QUICK_INTEGER,
    SL_QUICK_DECIMAL,
    SL_QUICK_DOUBLE,
    SL_QUICK_DATE,
    SL_QUICK_TIMESTAMP,
} sl_quick_kind;

typedef struct sl_text_target {
    sl_column *column;
    sl_quick_kind quick;
    sl_bytes null;
    bool is_hive_nested;
    bool is_number, is_exact_number;
    const sl_cast_rules *rules;
    const sl_text_spelling *spelling;
    const sl_field *declared; /* NULL if the writer's type says it all. */
    sl_column as_declared;
    sl_buffer scratch;
} sl_text_target;

/* Borrows all. `declared` may be NULL. */
void sl_text_target_init(sl_text_target *target, sl_column *column, const sl_field *declared,
                         const sl_cast_rules *rules, const sl_text_spelling *spelling);
void sl_text_target_free(sl_text_target *target);

/* Whether any text is a value of it, blanks and all. */
bool sl_text_target_takes_text(const sl_text_target *target);

/* Appends any text, which may be the spelling of NULL. Fails as the casts do. */
sl_status sl_text_target_append(sl_text_target *target, sl_bytes text, sl_error *err);
/* The same for text that is not that spelling, whatever it looks like. */
sl_status sl_text_target_append_value(sl_text_target *target, sl_bytes text, sl_error *err);
/* For one that `is_hive_nested`. With `escapes`, the text still has its backslashes. */
sl_status sl_text_target_append_nested(sl_text_target *target, sl_bytes text,
                                       const sl_text_dialect *escapes, sl_error *err);

SL_INLINE bool sl_text_is_null(sl_bytes null, sl_bytes text)
{
    return text.size == null.size && null.data && (text.size == 0 || *text.data == *null.data) &&
           memcmp(text.data, null.data, text.size) == 0;
}

/* For valid UTF-8 that lies in an sl_buffer. False if it must go to sl_text_target_append. */
SL_INLINE bool sl_text_target_try(const sl_text_target *target, sl_bytes text)
{
    sl_column *column = target->column;
    if (SL_UNLIKELY(sl_text_is_null(target->null, text)))
        return false;
    if (target->quick == SL_QUICK_STRING) {
        sl_quick_copy(&column->values, text);
        sl_column_push_offset(column, column->values.size);
        return true;
    }
    if (SL_UNLIKELY(target->is_exact_number) && !sl_quick_is_exact(text))
        return false;
    if (target->quick == SL_QUICK_INTEGER)
        return sl_quick_integer(column, text);
    if (target->quick == SL_QUICK_DECIMAL)
        return sl_quick_decimal(column, text);
    if (target->quick == SL_QUICK_DOUBLE)
        return sl_quick_double(column, text);
    if (target->quick == SL_QUICK_TIMESTAMP)
        return sl_quick_timestamp(column, text, target->rules);
    return target->quick == SL_QUICK_DATE && sl_quick_date(column, text);
}

/* Without the spaces and tabs around it. */
sl_bytes sl_text_trim(sl_bytes text);

#endif
