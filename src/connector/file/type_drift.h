/* With ["*"], a column may have the first file's type only because nothing named another. That is
 * nobody's wish, so it must not alter the values of a later file whose type differs. */
#ifndef SLUICE_CONNECTOR_FILE_TYPE_DRIFT_H
#define SLUICE_CONNECTOR_FILE_TYPE_DRIFT_H

#include "sluice/schema.h"

/* Which of a file's values such a column keeps. */
typedef enum sl_drift { SL_DRIFT_NONE, SL_DRIFT_KEEPS_EXACT, SL_DRIFT_KEEPS_NULLS } sl_drift;

sl_drift sl_type_drift(const sl_field *stored, const sl_field *column);

/* `first` names the file that gave the column its type. */
sl_status sl_refuse_drift(const sl_field *stored, const sl_field *column, const char *first,
                          sl_error *err);

#endif
