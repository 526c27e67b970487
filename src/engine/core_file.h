/* conf/core.json: the settings that a team gives all its jobs, as in DataX. */
#ifndef SLUICE_ENGINE_CORE_FILE_H
#define SLUICE_ENGINE_CORE_FILE_H

#include "plugin/option.h"

/* Adds the file's settings that the job lacks to `root`. The file is in DATAX_HOME, or else in
 * sluice's own folder, and need not exist. */
sl_status sl_core_file_apply(sl_option_parser *parser, json_object *root, sl_error *err);

#endif
