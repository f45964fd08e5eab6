/* Tools that know who is calling. */
#include <toolhost/plugin.h>

static const char *who(th_call *call) {
    return th_format(call, "%s %s %s", th_user_id(call) ?: "-", th_session_id(call) ?: "-",
                     th_meta(call, "trace") ?: "-");
}
TH_TOOL(th_string, who, "Name the caller.", TH_PARAMS(TH_CALL), .read_only = true,
        .concurrency_safe = true);

static const char *recent(th_call *call) { return th_messages(call); }
TH_TOOL(th_string, recent, "Show two messages.", TH_PARAMS(TH_CALL), .messages = 2);

static const char *note(th_call *call, const char *word) {
    th_set_state(call, "notes", th_format(call, "%s%s", th_state(call, "notes") ?: "", word));
    return th_state(call, "notes");
}
TH_TOOL(th_string, note, "Add to the notes.", TH_PARAMS(TH_CALL, (th_string, word, "")));

static const char *sing(th_call *call) {
    th_stream(call, "la ");
    th_stream(call, "di\n");
    return "sung";
}
TH_TOOL(th_string, sing, "Stream two chunks.", TH_PARAMS(TH_CALL));

static const char *fill(th_call *call, size_t count) {
    char *bytes = th_alloc(call, count * 3 + 4);
    for (size_t i = 0; bytes && i <= count; i++)
        snprintf(bytes + i * 3, 4, "%s", i < count ? "字" : "END");
    return bytes;
}
TH_TOOL(th_string, fill, "Give many characters.", TH_PARAMS(TH_CALL, (size_t, count, "")),
        .read_only = true);

TH_PLUGIN("memory", "1.0.0", TH_TOOLS(who, recent, note, sing, fill));
