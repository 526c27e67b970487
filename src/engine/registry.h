/* Plugins by name. A built-in one's module is loaded when it is first asked for, and outside ones
 * only when a name is not built in. */
#ifndef SLUICE_ENGINE_REGISTRY_H
#define SLUICE_ENGINE_REGISTRY_H

#include "base/module.h"
#include "sluice/plugin.h"

typedef enum sl_role { SL_READER, SL_WRITER, SL_TRANSFORMER, SL_DECODER, SL_ANY_ROLE } sl_role;

typedef struct sl_plugin {
    const sl_plugin_info *info;
    sl_role role;
    const char *path; /* NULL if it is built in. */
} sl_plugin;

typedef struct sl_plugins {
    const sl_plugin *items;
    size_t count;
} sl_plugins;

/* The built-in ones, then the others. Warns of each that cannot be used. */
sl_status sl_list_plugins(sl_arena *arena, sl_plugins *plugins, sl_error *err);

sl_status sl_find_plugin(const char *name, const sl_plugin_info **info, sl_error *err);
sl_status sl_find_reader(const char *name, const sl_reader **reader, sl_error *err);
sl_status sl_find_writer(const char *name, const sl_writer **writer, sl_error *err);
sl_status sl_find_transformer(const char *name, const sl_transformer **transformer, sl_error *err);

#endif
