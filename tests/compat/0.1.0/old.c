/* Uses each table, kind of type and service of this release's SDK. */
#include <toolhost/plugin.h>

typedef enum { SMALL, LARGE = 9 } format;
TH_ENUM(format, (SMALL, "small"), (LARGE, "large"));
TH_ARRAY(weights, float);
typedef struct {
    int8_t count;
    uint64_t id;
    bool urgent;
    format size;
    weights parts;
    th_string label;
    th_bytes seal;
    th_raw_json extra;
} parcel;
TH_STRUCT(parcel, (int8_t, count, "How many", .range = {1, 5}), (uint64_t, id, "Its number"),
          (bool, urgent, "", .optional = true), (format, size, "", .default_value = "\"large\""),
          (weights, parts, ""), (th_string, label, "", .length = {1, 9}), (th_bytes, seal, ""),
          (th_raw_json, extra, ""));

static parcel mirror(parcel given) { return given; }
TH_TOOL(parcel, mirror, "Give a parcel back.", TH_PARAMS((parcel, given, "Any")), .title = "Mirror",
        .group = "post", .read_only = true, .concurrency_safe = true, .instant = true);

static th_string note(th_call *call, th_string word) {
    th_set_state(call, "notes", th_format(call, "%s%s", th_state(call, "notes") ?: "", word));
    return th_state(call, "notes");
}
TH_TOOL(th_string, note, "Add to the notes.", TH_PARAMS(TH_CALL, (th_string, word, "")),
        .destructive = true);

static th_string services(th_call *call, double n) {
    th_log(call, TH_LOG_WARNING, "logged");
    th_progress(call, 1, 2, "half");
    th_stream(call, "streamed");
    th_add_image(call, "image/png", "png", 3);
    if (n < 0)
        th_fail(call, "negative");
    return th_format(call, "%s %d %d %s", th_setting(call, "colour", "none"), th_given(call, "n"),
                     th_cancelled(call),
                     th_call_tool(call, "calculate", "{\"expression\":\"6*7\"}").text);
}
TH_TOOL(th_string, services, "Use the host.",
        TH_PARAMS(TH_CALL, (double, n, "", .default_value = "1")), .name = "use_host",
        .idempotent = true, .thread_safe = true);

static const char *before_tool(th_call *call, const char *tool, const char *arguments) {
    if (strstr(arguments, "forbidden"))
        th_fail(call, "%s is refused by a hook", tool);
    return NULL;
}
TH_HOOKS(hooks, .before_tool = before_tool, .thread_safe = true);

static void start(th_call *call) { th_log(call, TH_LOG_WARNING, "started"); }
static void stop(th_call *call) { th_log(call, TH_LOG_WARNING, "stopped"); }

TH_GROUPS(groups, ("post", "Parcels.", .active = true));
TH_PLUGIN("old", "0.1.0", TH_TOOLS(mirror, note, services), .groups = groups, .start = start,
          .stop = stop, .extensions = hooks, .settings = "colour");
