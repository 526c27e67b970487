#include "flow/module.h"

#include <stdio.h>

#include "base/calendar.h"
#include "base/log.h"
#include "flow/child.h"
#include "flow/flow_options.h"
#include "flow/lock.h"
#include "flow/monitor.h"
#include "flow/rerun.h"
#include "flow/runner.h"
#include "flow/status.h"
#include "flow/step.h"
#include "flow/window_variables.h"
#include "sluice/plugin.h"

static sl_status read_time(const sl_flow *flow, const char *option, const char *text,
                           int64_t *moment, sl_flow_outcome *outcome, sl_error *err)
{
    outcome->wrong_call = true;
    SL_TRY_IN(flow_parse_time(text, flow->schedule.zone, moment, err), err, "%s", option);
    outcome->wrong_call = false;
    return SL_OK;
}

/* Without an end, the range is a day. */
static sl_status read_range(const sl_flow *flow, const sl_flow_request *request, bool is_to_run,
                            flow_span *range, sl_flow_outcome *outcome, sl_error *err)
{
    const sl_zone *zone = flow->schedule.zone;
    SL_TRY(read_time(flow, is_to_run ? "--from" : "--complete", request->from, &range->begin,
                     outcome, err));
    range->end = flow_moment_of(zone, flow_wall(zone, range->begin) + SL_DAY_SECONDS);
    if (request->to)
        SL_TRY(read_time(flow, is_to_run ? "--to" : "--complete", request->to, &range->end, outcome,
                         err));
    outcome->wrong_call = true;
    if (range->end <= range->begin)
        return SL_FAIL(err, SL_CONFIG,
                       "the range from %s to %s is empty; its end is not part of it, so a day "
                       "reaches to the next day's date",
                       flow_show_time(zone, range->begin).text,
                       flow_show_time(zone, range->end).text);
    if (is_to_run && range->end > sl_now().seconds)
        return SL_FAIL(err, SL_CONFIG,
                       "--to is in the future; write --to now, or use `sluice flow run --until`");
    outcome->wrong_call = false;
    return SL_OK;
}

static sl_status print(sl_buffer *text, sl_error *err)
{
    if (fputs(sl_buffer_text(text), stdout) < 0 || fflush(stdout) != 0)
        return SL_FAIL_ERRNO(err, SL_IO, "cannot write to standard output");
    return SL_OK;
}

static sl_status run(const sl_flow_request *request, sl_flow_outcome *outcome, sl_error *err)
{
    SL_AUTO(flow_free) sl_flow flow = {0};
    SL_TRY(flow_load(&flow, request->path, request->variables, err));
    int64_t until = FLOW_FOR_EVER;
    if (request->until)
        SL_TRY(read_time(&flow, "--until", request->until, &until, outcome, err));
    flow_children_prepare();
    SL_TRY(flow_check_steps(&flow, false, err));
    SL_AUTO(flow_unlock) int lock = -1;
    SL_TRY(flow_lock_runner(&flow, &lock, err));
    SL_AUTO(flow_http_stop) flow_http *server = NULL;
    if (request->listen) {
        const sl_status status = flow_monitor_start(&flow, request->listen, &server, err);
        outcome->wrong_call = status == SL_CONFIG;
        SL_TRY_IN(status, err, "--listen");
    }
    return flow_run(&flow, until, err);
}

typedef sl_status range_action(const sl_flow *flow, flow_span range, sl_error *err);

static sl_status act_on_range(const sl_flow_request *request, range_action *action,
                              sl_flow_outcome *outcome, sl_error *err)
{
    SL_AUTO(flow_free) sl_flow flow = {0};
    SL_TRY(flow_load(&flow, request->path, request->variables, err));
    flow_span range;
    SL_TRY(read_range(&flow, request, true, &range, outcome, err));
    flow_children_prepare();
    SL_TRY(flow_check_steps(&flow, false, err));
    return action(&flow, range, err);
}

static sl_status backfill(const sl_flow_request *request, sl_flow_outcome *outcome, sl_error *err)
{
    return act_on_range(request, flow_backfill, outcome, err);
}

static sl_status rerun(const sl_flow_request *request, sl_flow_outcome *outcome, sl_error *err)
{
    return act_on_range(request, flow_rerun, outcome, err);
}

static sl_status show_status(const sl_flow_request *request, sl_flow_outcome *outcome,
                             sl_error *err)
{
    (void)outcome;
    SL_AUTO(flow_free) sl_flow flow = {0};
    SL_TRY(flow_load(&flow, request->path, request->variables, err));
    SL_AUTO(flow_state_free) flow_state state = {0};
    SL_TRY(flow_state_load(&flow, &state, err));
    SL_AUTO(sl_buffer_free) sl_buffer text = {0};
    (request->json ? flow_status_json : flow_status_table)(&flow, &state, &text);
    return print(&text, err);
}

static sl_status complete(const sl_flow_request *request, sl_flow_outcome *outcome, sl_error *err)
{
    SL_AUTO(flow_free) sl_flow flow = {0};
    SL_TRY(flow_load(&flow, request->path, request->variables, err));
    flow_span range;
    SL_TRY(read_range(&flow, request, false, &range, outcome, err));
    SL_AUTO(flow_state_free) flow_state state = {0};
    SL_TRY(flow_state_load(&flow, &state, err));
    SL_AUTO(sl_buffer_free) sl_buffer text = {0};
    outcome->incomplete = !flow_status_of_range(&flow, &state, range, request->json, &text);
    return print(&text, err);
}

static sl_status check(const sl_flow_request *request, sl_flow_outcome *outcome, sl_error *err)
{
    (void)outcome;
    SL_AUTO(flow_free) sl_flow flow = {0};
    SL_TRY(flow_load(&flow, request->path, request->variables, err));
    flow_children_prepare();
    SL_TRY(flow_check_steps(&flow, request->connect, err));
    SL_AUTO(sl_buffer_free) sl_buffer text = {0};
    sl_redact(request->path, &text);
    sl_buffer_printf(&text, ": ok: flow %s, every %s, steps %zu, time zone %s\n", flow.name,
                     flow.every, flow.step_count, sl_zone_name(flow.schedule.zone));
    return print(&text, err);
}

const sl_flow_module sl_flow_entry = {SL_ABI_VERSION,
                                      {run, backfill, rerun, show_status, complete, check},
                                      &flow_keys,
                                      flow_render_window};
