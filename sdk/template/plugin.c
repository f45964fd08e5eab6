/* Build it into the plugin folder, and try it:
 *
 *     toolhost build NAME.c
 *     toolhost call NAME_greet name=Ann
 */
#include <toolhost/plugin.h>

static const char *greet(th_call *call, const char *name, bool loud) {
    return th_format(call, "Hello, %s%s", name, loud ? "!" : ".");
}

/* A model knows the tool by these descriptions alone. */
TH_TOOL(th_string, greet, "Greet someone by name.",
        TH_PARAMS(TH_CALL, (th_string, name, "Whom to greet", .length = {1, 80}),
                  (bool, loud, "Whether to shout", .default_value = "false")),
        .name = "NAME_greet", .read_only = true, .concurrency_safe = true);

TH_PLUGIN("NAME", "0.1.0", TH_TOOLS(greet));
