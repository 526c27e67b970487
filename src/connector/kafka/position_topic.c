#include "position_topic.h"

#include "consumer.h"
#include "sluice/cancel.h"

static void close_consumer(sl_kafka_consumer **consumer)
{
    sl_kafka_consumer_close(*consumer);
}

/* Up to the very end, and not only to the stable one: the marker of the last run's commit may still
 * be on its way. */
static sl_status read_all(const sl_kafka_topic *topic, sl_bytes key, sl_buffer *last, sl_error *err)
{
    int64_t *begins = NULL;
    int64_t *ends = NULL;
    SL_TRY(sl_kafka_list_offsets(topic, RD_KAFKA_OFFSET_SPEC_EARLIEST, &begins, err));
    SL_TRY(sl_kafka_list_offsets(topic, RD_KAFKA_OFFSET_SPEC_LATEST, &ends, err));
    if (*begins >= *ends)
        return SL_OK;
    sl_kafka_range range = {0, *topic->leaders, *begins, *ends};
    const sl_kafka_request request = {.topic = topic->name,
                                      .read_committed = true,
                                      .patience_millis = topic->patience_millis,
                                      .poll_millis = SL_KAFKA_POLL_MILLIS,
                                      .max_fetch_bytes = SL_MIB,
                                      .max_partition_fetch_bytes = SL_MIB};
    SL_AUTO(close_consumer)
    sl_kafka_consumer *consumer = sl_kafka_consumer_new(&request, topic->conf);
    SL_TRY(sl_kafka_consumer_start(consumer, (sl_kafka_ranges){&range, 1}, err));
    while (sl_kafka_consumer_remaining(consumer) > 0) {
        const rd_kafka_message_t *message = NULL;
        SL_TRY(sl_check_cancel(err));
        SL_TRY(sl_kafka_consumer_next(consumer, &message, err));
        if (!message || !sl_bytes_equal((sl_bytes){message->key, message->key_len}, key))
            continue;
        last->size = 0;
        sl_buffer_append(last, message->payload, message->len);
    }
    return SL_OK;
}

sl_status sl_kafka_read_position(sl_kafka_topic *topic, sl_bytes key, const char **position,
                                 sl_error *err)
{
    SL_AUTO(sl_buffer_free) sl_buffer last = {0};
    topic->only_partition = topic->partition_count = 0;
    topic->is_compacted = true;
    const sl_status status = sl_kafka_find_topic(topic, err);
    if (status == SL_NOT_FOUND)
        return SL_OK;
    SL_TRY(status);
    SL_TRY(read_all(topic, key, &last, err));
    *position = last.size > 0 ? sl_arena_copy(topic->arena, sl_buffer_bytes(&last)) : NULL;
    return SL_OK;
}
