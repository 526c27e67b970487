/* A decoder turns messages into rows. kafkareader's `decoder` names one, and `decoderOptions`
 * fills its option table. The reader keeps the offsets, the batches and the dirty records. */
#ifndef SLUICE_DECODER_H
#define SLUICE_DECODER_H

#include "sluice/plugin.h"

/* Valid for one call. */
typedef struct sl_message {
    sl_bytes key, value; /* `data` is NULL for a missing key, and for a tombstone's value. */
    const char *topic;
    int32_t partition;
    int64_t offset;
    int64_t epoch_millis; /* Negative if there is no timestamp. */
} sl_message;

typedef struct sl_decoder {
    sl_plugin_info info;
    /* As a reader's. */
    sl_status (*configure)(const sl_job_context *context, const void *options, void **job,
                           const sl_field **offered, sl_error *err);
    /* The task borrows `batch` until `close`. */
    sl_status (*open)(const void *job, sl_batch *batch, void **task, sl_error *err);
    /* Adds any number of rows; with none, the message counts as filtered. SL_DATA makes the message
     * a dirty record and drops the rows that it gave. Any other failure ends the run. */
    sl_status (*decode)(void *task, const sl_message *message, sl_error *err);
    void (*close)(void *task);
    void (*end)(void *job); /* Optional. */
} sl_decoder;

/* For a reader of messages. */
sl_status sl_find_decoder(const char *name, const sl_decoder **decoder, sl_error *err);

#endif
