#include "flow/window_variables.h"

#include <inttypes.h>

#include "base/calendar.h"
#include "flow/clock.h"

#define DEFAULT_PATTERN "yyyyMMddHHmmss"

static size_t edge_size(const char *text)
{
    if (strncmp(text, "begin", strlen("begin")) == 0)
        return strlen("begin");
    return strncmp(text, "end", strlen("end")) == 0 ? strlen("end") : 0;
}

bool flow_next_window_reference(const char **text, sl_bytes *reference)
{
    for (const char *at = *text; (at = strstr(at, "${"));) {
        at += strlen("${");
        const char *after = at + edge_size(at);
        const bool shifted = (*after == '+' || *after == '-') && sl_is_digit(after[1]);
        if (after == at || (*after != '}' && *after != ':' && !shifted))
            continue;
        const size_t size = strcspn(at, "{}=\n");
        if (at[size] == '}') {
            *reference = (sl_bytes){at, size};
            *text = at + size;
            return true;
        }
    }
    return false;
}

/* Whole days keep the time of day, even if the clocks change in between. */
static sl_status take_shifts(sl_cursor *text, const sl_zone *zone, int64_t *moment, sl_error *err)
{
    while (text->at < text->end && !sl_take(text, ':')) {
        const bool back = sl_take(text, '-');
        int64_t millis = 0;
        if ((!back && !sl_take(text, '+')) || !flow_take_duration(text, &millis) || millis % 1000)
            return SL_FAIL(err, SL_CONFIG, "a shift is written as in -1d, +8h, -5m or -1s");
        const int64_t seconds = (back ? -millis : millis) / 1000;
        const bool in_days = strchr("dDwW", text->at[-1]) && seconds % SL_DAY_SECONDS == 0;
        *moment =
            in_days ? flow_moment_of(zone, flow_wall(zone, *moment) + seconds) : *moment + seconds;
    }
    return SL_OK;
}

static sl_status render(sl_bytes reference, flow_span window, const sl_zone *zone, sl_buffer *out,
                        sl_error *err)
{
    sl_cursor rest = sl_cursor_of(reference);
    int64_t moment = *rest.at == 'b' ? window.begin : window.end;
    rest.at += edge_size(rest.at);
    SL_TRY(take_shifts(&rest, zone, &moment, err));
    const sl_bytes format = sl_cursor_rest(&rest);
    if (sl_is_word(format, "epoch") || sl_is_word(format, "epochMillis")) {
        sl_buffer_printf(out, "%" PRId64, sl_is_word(format, "epoch") ? moment : moment * 1000);
        return SL_OK;
    }
    SL_AUTO(sl_arena_free) sl_arena arena = {0};
    const sl_time_pattern *pattern = NULL;
    SL_TRY(sl_time_pattern_compile(
        &arena, format.size > 0 ? sl_arena_copy(&arena, format) : DEFAULT_PATTERN, &pattern, err));
    sl_time_format(pattern, (sl_instant){.seconds = moment}, zone, out);
    return SL_OK;
}

static sl_status define_all(sl_variables *variables, const char *text, flow_span window,
                            const sl_zone *zone, sl_error *err)
{
    for (sl_bytes reference; flow_next_window_reference(&text, &reference);) {
        SL_AUTO(sl_buffer_free) sl_buffer definition = {0};
        sl_buffer_printf(&definition, "%.*s=", SL_BYTES_ARGS(reference));
        SL_TRY_IN(render(reference, window, zone, &definition, err), err, "${%s}",
                  sl_excerpt_of(reference).text);
        SL_TRY(sl_variables_define(variables, sl_buffer_text(&definition), err));
    }
    return SL_OK;
}

sl_status flow_define_window(sl_variables *variables, const char *text, flow_span window,
                             const sl_zone *zone, sl_error *err)
{
    SL_TRY(define_all(variables, "${begin}${end}", window, zone, err));
    return define_all(variables, text, window, zone, err);
}

sl_status flow_spell_window(const char *text, flow_span window, const sl_zone *zone, sl_buffer *out,
                            sl_error *err)
{
    for (sl_bytes reference; flow_next_window_reference(&text, &reference);)
        SL_TRY(render(reference, window, zone, out, err));
    return SL_OK;
}

sl_status flow_render_window(sl_bytes reference, const char *value, const char *zone_name,
                             sl_buffer *out, sl_error *err)
{
    SL_AUTO(sl_arena_free) sl_arena arena = {0};
    const sl_zone *zone = NULL;
    int64_t moment = 0;
    SL_TRY(sl_zone_load(&arena, zone_name, &zone, err));
    SL_TRY(flow_parse_fixed_time(value, zone, &moment, err));
    return render(reference, (flow_span){moment, moment}, zone, out, err);
}
