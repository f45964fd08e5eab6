/* A program with toolhost inside: it adds a function and a server, and calls both. */
#include <stdlib.h>
#include <toolhost/toolhost.h>

static double add(double a, double b) { return a + b; }

TH_TOOL(double, add, "Add two numbers.",
        TH_PARAMS((double, a, "First addend"), (double, b, "Second addend")), .read_only = true);

TOOLHOST_FUNCTIONS(maths, "maths", TH_TOOLS(add));

static bool print(char *result) {
    bool ok = result && puts(result) >= 0;
    free(result);
    return ok;
}

int main(void) {
    static const char *const files[] = {"command", "toolhost-file-list .", NULL};
    char *error = NULL;
    toolhost *host = toolhost_new(".", "", &error);
    bool ok = host && toolhost_add_functions(host, &maths, &error) &&
              toolhost_add_server(host, "files", files, &error) &&
              print(toolhost_call(host, "add", "{\"a\": 2, \"b\": 40}", &error)) &&
              print(toolhost_call(host, "list_files", NULL, &error));
    if (error)
        fprintf(stderr, "%s\n", error);
    free(error);
    toolhost_close(host);
    return !ok;
}
