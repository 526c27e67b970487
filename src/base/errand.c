#include "base/errand.h"

static void *perform(void *argument)
{
    sl_errand *errand = argument;
    errand->status = errand->call(errand->argument, &errand->failure);
    return NULL;
}

void sl_errand_start(sl_errand *errand, bool beside)
{
    errand->running = beside && pthread_create(&errand->thread, NULL, perform, errand) == 0;
    if (!errand->running)
        perform(errand);
}

sl_status sl_errand_wait(sl_errand *errand, sl_error *err)
{
    if (errand->running)
        pthread_join(errand->thread, NULL);
    errand->running = false;
    if (errand->status != SL_OK)
        *err = errand->failure;
    return errand->status;
}
