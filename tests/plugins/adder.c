/* The benchmark's work. */
#include <toolhost/plugin.h>

static double add(double a, double b) { return a + b; }
TH_TOOL(double, add, "Add two numbers.",
        TH_PARAMS((double, a, "First"), (double, b, "Second", .default_value = "0")),
        .read_only = true, .concurrency_safe = true);

static double add_now(double a, double b) { return a + b; }
TH_TOOL(double, add_now, "Add two numbers.",
        TH_PARAMS((double, a, "First"), (double, b, "Second", .default_value = "0")),
        .read_only = true, .concurrency_safe = true, .instant = true);

static th_string fill(th_call *call, size_t size) {
    char *text = th_alloc(call, size + 1);
    return text ? memset(text, 'x', size) : NULL;
}
TH_TOOL(th_string, fill, "Give this much text.", TH_PARAMS(TH_CALL, (size_t, size, "In bytes")),
        .read_only = true);

TH_PLUGIN("adder", "1.0.0", TH_TOOLS(add, add_now, fill));
