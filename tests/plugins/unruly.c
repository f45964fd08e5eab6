/* Tools that bring their process down. */
#include <toolhost/plugin.h>

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static void segfault(void) { raise(SIGSEGV); }
TH_TOOL(void, segfault, "Crash.", TH_NO_PARAMS, .thread_safe = true);
TH_TOOL(void, abort, "Abort.", TH_NO_PARAMS);
TH_TOOL(void, exit, "Exit.", TH_PARAMS((int, status, "", .default_value = "3")));

static void spin(void) {
    for (volatile bool always = true; always;)
        continue;
}
TH_TOOL(void, spin, "Never return.", TH_NO_PARAMS, .timeout_ms = 40);

static void hog(th_call *call) {
    enum { STEP = 1 << 20 };
    for (char *memory; (memory = th_alloc(call, STEP));)
        memset(memory, 1, STEP);
}
TH_TOOL(void, hog, "Take all memory.", TH_PARAMS(TH_CALL));

static void linger(th_call *call) {
    th_log(call, TH_LOG_INFO, "lingering");
    for (;;)
        pause();
}
TH_TOOL(void, linger, "Wait for ever.", TH_PARAMS(TH_CALL), .thread_safe = true);

static int pid(void) { return getpid(); }
TH_TOOL(int, pid, "Name the process.", TH_NO_PARAMS);

TH_PLUGIN("unruly", "1.0.0", TH_TOOLS(segfault, abort, exit, spin, hog, linger, pid));
