/* Publishes a commit's files, several at a time where each takes a round trip. */
#include <pthread.h>
#include <stdatomic.h>

#include "storage/storage.h"

enum { PUBLISHERS = 8 };

typedef struct publication {
    sl_storage *storage;
    const sl_staged *files;
    size_t count;
    atomic_size_t next;
    atomic_bool stopped;
    /* Written by the thread that sets `stopped`. */
    sl_status status;
    size_t failed;
    sl_error *err;
} publication;

static void *publish_the_rest(void *argument)
{
    publication *all = argument;
    for (size_t i = 0; !all->stopped && (i = all->next++) < all->count;) {
        sl_error err;
        const sl_status status = all->storage->ops->publish(all->storage, &all->files[i], &err);
        if (status != SL_OK && !atomic_exchange(&all->stopped, true)) {
            all->status = status;
            all->failed = i;
            *all->err = err;
        }
    }
    return NULL;
}

sl_status sl_storage_publish(sl_storage *storage, const sl_staged *files, size_t count,
                             size_t *failed, sl_error *err)
{
    publication all = {storage, files, count, .err = err};
    const size_t wanted = storage->concurrent ? SL_MIN(PUBLISHERS, count) : 1;
    pthread_t helpers[PUBLISHERS - 1];
    size_t started = 0;
    while (started + 1 < wanted &&
           pthread_create(&helpers[started], NULL, publish_the_rest, &all) == 0)
        started++;
    publish_the_rest(&all);
    for (size_t i = 0; i < started; i++)
        pthread_join(helpers[i], NULL);
    *failed = all.failed;
    return all.status;
}
