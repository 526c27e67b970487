/* streamwriter's file, which a draft replaces at the commit, and the record of its runs. */
#ifndef SLUICE_CONNECTOR_STREAM_DRAFT_H
#define SLUICE_CONNECTOR_STREAM_DRAFT_H

#include <json-c/json.h>

#include "sluice/plugin.h"

typedef struct sl_stream_draft {
    const sl_job_context *context;
    const char *path, *draft_path, *record_path;
    int file;          /* The draft, from sl_stream_draft_open on. */
    json_object *last; /* The run record, or NULL. */
} sl_stream_draft;

sl_stream_draft *sl_stream_draft_new(const sl_job_context *context, const char *path);
/* Fails while another run writes the file. A run that was committed before leaves no draft. */
sl_status sl_stream_draft_open(sl_stream_draft *draft, sl_history *history, sl_error *err);
/* Discards the draft if it fails. */
sl_status sl_stream_draft_publish(const sl_stream_draft *draft, sl_error *err);
void sl_stream_draft_discard(const sl_stream_draft *draft);
void sl_stream_draft_close(const sl_stream_draft *draft);

#endif
