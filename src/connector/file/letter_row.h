/* Dead letters that hold a row which sluice spelled as JSON, in place of a source's own record. Its
 * members are columns, under the names that they had where the row was refused. */
#ifndef SLUICE_CONNECTOR_FILE_LETTER_ROW_H
#define SLUICE_CONNECTOR_FILE_LETTER_ROW_H

#include "connector/file/reader_format.h"
#include "plugin/dead_letter.h"

typedef struct sl_letter_rows sl_letter_rows;

/* Borrows the task's split. */
sl_letter_rows *sl_letter_rows_new(const sl_file_split *split);
void sl_letter_rows_free(sl_letter_rows *rows);

/* Appends one value to each column; the caller ends the row, or drops it after SL_DATA. Fails with
 * SL_CONFIG, and appends nothing, if the job does not suit the letter. */
sl_status sl_letter_rows_append(sl_letter_rows *rows, const sl_dead_letter *letter, sl_error *err);

#endif
