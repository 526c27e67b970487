#include "base/log.h"
#include "cli/command.h"
#include "engine/registry.h"

static sl_status load(const sl_flow_module **module, sl_error *err)
{
    const void *found = NULL;
    SL_TRY(sl_load_module("flow", "sl_flow_entry", &found, err));
    *module = found;
    return SL_OK;
}

sl_status sl_flow_render_window(sl_bytes reference, const char *value, const char *zone,
                                sl_buffer *out, sl_error *err)
{
    const sl_flow_module *module = NULL;
    SL_TRY(load(&module, err));
    return module->render_window(reference, value, zone, out, err);
}

static sl_flow_request request_of(const char *path, const sl_arguments *arguments)
{
    sl_flow_request request = arguments->flow;
    request.path = path;
    request.variables = &arguments->variables;
    request.json = arguments->sql.format == SL_SQL_JSON;
    request.connect = arguments->connect;
    return request;
}

static int execute(sl_flow_action action, const sl_flow_request *request)
{
    sl_signals_install();
    const sl_flow_module *module = NULL;
    sl_flow_outcome outcome = {0};
    sl_error err;
    sl_status status = load(&module, &err);
    if (status == SL_OK)
        status = module->commands[action](request, &outcome, &err);
    if (status == SL_OK)
        return outcome.incomplete ? SL_EXIT_INCOMPLETE : SL_EXIT_OK;
    if (outcome.wrong_call)
        return sl_refuse_call(&err);
    if (sl_signal_received()) {
        sl_log(SL_LOG_INFO, "stopped by a signal; %s",
               action == SL_FLOW_RERUN ? "repeat the command" : "the next run goes on from here");
        return SL_EXIT_SIGNAL;
    }
    sl_log(SL_LOG_ERROR, "%s", err.message);
    return SL_EXIT_FAILED;
}

int sl_command_flow_run(const sl_arguments *arguments)
{
    const sl_flow_request request = request_of(arguments->operands.items[0], arguments);
    return execute(SL_FLOW_RUN, &request);
}

int sl_command_flow_backfill(const sl_arguments *arguments)
{
    const sl_flow_request request = request_of(arguments->operands.items[0], arguments);
    if (!request.from || !request.to)
        return sl_refuse("flow backfill needs --from TIME and --to TIME");
    return execute(SL_FLOW_BACKFILL, &request);
}

int sl_command_flow_rerun(const sl_arguments *arguments)
{
    const sl_flow_request request = request_of(arguments->operands.items[0], arguments);
    if (!request.from || !request.to)
        return sl_refuse("flow rerun needs --from TIME and --to TIME");
    return execute(SL_FLOW_RERUN, &request);
}

int sl_command_flow_status(const sl_arguments *arguments)
{
    const sl_strings operands = arguments->operands;
    sl_flow_request request = request_of(operands.items[0], arguments);
    if (arguments->sql.format == SL_SQL_CSV)
        return sl_refuse("the --format of flow status is table or json");
    if (arguments->complete != (operands.count > 1))
        return sl_refuse("write flow status FLOW, or flow status FLOW --complete FROM [TO]");
    request.from = operands.count > 1 ? operands.items[1] : NULL;
    request.to = operands.count > 2 ? operands.items[2] : NULL;
    return execute(arguments->complete ? SL_FLOW_COMPLETE : SL_FLOW_STATUS, &request);
}

sl_status sl_flow_check(const char *path, const sl_arguments *arguments, sl_error *err)
{
    if (arguments->request.time_zone || arguments->sql.catalog || arguments->sql.config_path)
        sl_log(SL_LOG_WARN,
               "--time-zone, --catalog and --config do not apply to the flow %s, "
               "which names its own",
               path);
    const sl_flow_module *module = NULL;
    SL_TRY(load(&module, err));
    const sl_flow_request request = request_of(path, arguments);
    sl_flow_outcome outcome = {0};
    return module->commands[SL_FLOW_CHECK](&request, &outcome, err);
}
