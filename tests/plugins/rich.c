/* Tools with compound types, several parts, and calls of their own. */
#include <toolhost/plugin.h>

typedef enum { LOW = -1, HIGH = 7 } level;
TH_ENUM(level, (LOW, "low"), (HIGH, "高"));
TH_ARRAY(words, th_string);

typedef struct {
    int8_t stars;
    const char *remark;
} rating;
TH_STRUCT(rating, (int8_t, stars, "How good", .range = {1, 5}),
          (th_string, remark, "Why", .optional = true));
TH_ARRAY(ratings, rating);

typedef struct {
    ratings all;
    level mood;
    words tags;
} review;
TH_STRUCT(review, (ratings, all, "", .length = {1, 2}),
          (level, mood, "", .default_value = "\"low\""), (words, tags, "", .optional = true));

static review copy(review given) { return given; }
TH_TOOL(review, copy, "Echo.", TH_PARAMS((review, given, "")), .title = "Copy", .destructive = true,
        .idempotent = true);

static level flip(level from) { return from == LOW ? HIGH : (level)3; }
TH_TOOL(level, flip, "Flip.", TH_PARAMS((level, from, "")));

static th_raw_json raw(th_raw_json value) { return value; }
TH_TOOL(th_raw_json, raw, "Echo JSON.", TH_PARAMS((th_raw_json, value, "")));

static th_bytes blob(th_bytes data, const char *label) {
    (void)label;
    return data;
}
TH_TOOL(th_bytes, blob, "Echo bytes.",
        TH_PARAMS((th_bytes, data, "", .length = {0, 4}),
                  (th_string, label, "", .optional = true, .length = {2, TH_NO_LIMIT})));

static const char *album(th_call *call) {
    th_add_image(call, "image/png", "abc", 3);
    th_add_audio(call, "audio/wav", "", 0);
    th_add_file(call, "a b.csv", "text/csv", "1,2", 3);
    th_add_text(call, "%d more", 3);
    return "first";
}
TH_TOOL(th_string, album, "Give parts.", TH_PARAMS(TH_CALL));

static const char *as_stars(th_call *call, const char *json) {
    return th_format(call, "*%s*", json);
}
static rating top(void) { return (rating){5, NULL}; }
TH_TOOL(rating, top, "Convert.", TH_NO_PARAMS, .converter = as_stars);

static const char *relay(th_call *call, const char *tool, th_raw_json arguments) {
    th_answer answer = th_call_tool(call, tool, arguments);
    return th_format(call, "%s(%s)", answer.ok ? "ok" : "failed", answer.text);
}
#define RELAYED \
    TH_PARAMS(TH_CALL, (th_string, tool, ""), (th_raw_json, arguments, "", .optional = true))
TH_TOOL(th_string, relay, "Call another.", RELAYED);

static const char *hasty(th_call *call, const char *tool, th_raw_json arguments) {
    th_progress(call, 1, 1, NULL);
    return relay(call, tool, arguments);
}
TH_TOOL(th_string, hasty, "Call another from the loop.", RELAYED, .instant = true);

static const char *forever(th_call *call) { return th_call_tool(call, "forever", NULL).text; }
TH_TOOL(th_string, forever, "Call itself.", TH_PARAMS(TH_CALL));

static void log_in(th_call *call) { th_set_state(call, "in", "yes"); }
TH_TOOL(void, log_in, "Log in.", TH_PARAMS(TH_CALL));

static bool is_in(th_call *call) { return th_state(call, "in"); }
static int balance(void) { return 9; }
TH_TOOL(int, balance, "Needs a login.", TH_NO_PARAMS, .available = is_in);

#ifndef NAME
#define NAME "rich"
#endif
TH_PLUGIN(NAME, "1.0.0",
          TH_TOOLS(copy, flip, raw, blob, album, top, relay, hasty, forever, log_in, balance));
