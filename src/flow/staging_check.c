#include "flow/staging_check.h"

#include <strings.h>

#include "flow/step.h"

/* Schedules repeat, so a few hundred windows show how two of them meet. */
enum { SAMPLED_WINDOWS = 400 };

static json_object *side_of(json_object *job, const char *name)
{
    json_object *content = json_object_object_get(json_object_object_get(job, "job"), "content");
    if (json_object_is_type(content, json_type_array))
        content = json_object_array_get_idx(content, 0);
    return json_object_object_get(json_object_object_get(content, name), "parameter");
}

static bool says(json_object *parameter, const char *key, const char *word)
{
    const char *text = sl_value_get_text(parameter, key);
    return text && strcasecmp(text, word) == 0;
}

static bool replaces(json_object *writer)
{
    return says(writer, "writeMode", "truncate") || says(writer, "writeMode", "overwrite") ||
           says(writer, "overwrite", "true");
}

static const flow_schedule *schedule_of(const sl_flow *flow, const flow_step *step)
{
    return step->schedule ? step->schedule : &flow->schedule;
}

/* Whether a step after the job has its turn in the window that ends then. */
static bool is_followed(const sl_flow *flow, const flow_step *job, int64_t end)
{
    const int64_t last = flow_last_boundary(&flow->schedule, end);
    const int64_t turn_end = last == end ? end : flow_next_boundary(&flow->schedule, end);
    const flow_span turn = {flow_last_boundary(&flow->schedule, turn_end - 1), turn_end};
    for (const flow_step *step = job + 1; step < flow->steps + flow->step_count; step++) {
        const flow_span own = flow_step_window(step, turn);
        if (step->kind != FLOW_COMPACT && own.begin < own.end)
            return true;
    }
    return false;
}

/* Whether the job puts other rows into the same place in the window after this one. */
static sl_status loses_window(const sl_flow *flow, const flow_step *step, flow_span window,
                              bool *loses, sl_error *err)
{
    const flow_span next = {window.end, flow_next_boundary(schedule_of(flow, step), window.end)};
    SL_AUTO(sl_value_release) json_object *first = NULL;
    SL_AUTO(sl_value_release) json_object *second = NULL;
    SL_TRY(flow_step_read_job(flow, step, window, &first, err));
    SL_TRY(flow_step_read_job(flow, step, next, &second, err));
    *loses = replaces(side_of(first, "writer")) &&
             json_object_equal(side_of(first, "writer"), side_of(second, "writer")) &&
             !json_object_equal(side_of(first, "reader"), side_of(second, "reader"));
    return SL_OK;
}

static sl_status check_job(const sl_flow *flow, const flow_step *job, const flow_step *reader,
                           sl_error *err)
{
    flow_span window = {.end = flow->schedule.start};
    for (int i = 0; i < SAMPLED_WINDOWS; i++) {
        window = (flow_span){window.end, flow_next_boundary(schedule_of(flow, job), window.end)};
        bool loses = false;
        if (!is_followed(flow, job, window.end))
            SL_TRY(loses_window(flow, job, window, &loses, err));
        if (loses)
            return SL_FAIL(err, SL_CONFIG,
                           "%s replaces each window's rows with the next one's, and %s runs less "
                           "often, so it would miss some; give both the same `every`, let the job "
                           "append, or put the window into its path",
                           job->name, reader->name);
    }
    return SL_OK;
}

sl_status flow_check_staging(const sl_flow *flow, sl_error *err)
{
    const flow_step *reader = NULL;
    for (size_t i = flow->step_count; i > 0; i--) {
        const flow_step *step = &flow->steps[i - 1];
        if (step->kind == FLOW_JOB && reader && reader->schedule)
            SL_TRY(check_job(flow, step, reader, err));
        if (step->kind != FLOW_COMPACT)
            reader = step;
    }
    return SL_OK;
}
