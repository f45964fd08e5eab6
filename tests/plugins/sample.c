/* The plain tools that most tests need. */
#include <toolhost/plugin.h>

static double add(double a, double b) { return a + b; }
TH_TOOL(double, add, "Add two numbers.",
        TH_PARAMS((double, a, "First"), (double, b, "Second", .default_value = "0")),
        .read_only = true, .concurrency_safe = true);

static const char *say(th_call *call, const char *text, const char *suffix, int times) {
    if (!*text)
        th_fail(call, "text is empty");
    return th_format(call, "%s%s%s", text, suffix,
                     th_given(call, "times") ? th_format(call, " x%d", times) : "");
}
TH_TOOL(th_string, say, "Repeat a text.",
        TH_PARAMS(TH_CALL, (th_string, text, "What"),
                  (th_string, suffix, "Ending", .default_value = "\"!\""),
                  (int, times, "How often", .optional = true)));

static int count(void) {
    static int calls;
    return ++calls;
}
TH_TOOL(int, count, "Count its calls.", TH_NO_PARAMS);

static double negate(double x) { return -x; }
TH_TOOL(double, negate, "取负数。", TH_PARAMS((double, x, "数")), .name = "取反", .group = "maths");

TH_GROUPS(groups, ("maths", "More arithmetic."));
TH_PLUGIN("sample", "1.0.0", TH_TOOLS(add, say, count, negate), .groups = groups);
