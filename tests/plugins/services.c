/* Tools that use the host's services, block, or make a noise. */
#include <toolhost/plugin.h>

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <unistd.h>

static sem_t gate;
static pthread_barrier_t meeting;

static void start(th_call *call) {
    sem_init(&gate, 0, 0);
    pthread_barrier_init(&meeting, NULL, 3);
    puts("printed by start");
    if (th_setting(call, "refuse", NULL))
        th_fail(call, "no licence");
    if (th_setting(call, "hang", NULL))
        sem_wait(&gate);
}

static void stop(th_call *call) { th_log(call, TH_LOG_INFO, "stopped"); }

static const char *setting(th_call *call, const char *key) {
    return th_setting(call, key, "unset");
}
TH_TOOL(th_string, setting, "Read a setting.", TH_PARAMS(TH_CALL, (th_string, key, "")));

static int noisy(th_call *call) {
    puts("printed by noisy");
    th_log(call, TH_LOG_WARNING, "logged %d", 7);
    return (int)write(STDOUT_FILENO, "written\n", 8) + getchar();
}
TH_TOOL(int, noisy, "Use the standard streams.", TH_PARAMS(TH_CALL));

static void steps(th_call *call) {
    th_progress(call, 1, 2, "first");
    th_progress(call, 2, 2, NULL);
}
TH_TOOL(void, steps, "Report progress.", TH_PARAMS(TH_CALL));

static void block(th_call *call) {
    th_log(call, TH_LOG_INFO, "blocked");
    sem_wait(&gate);
}
TH_TOOL(void, block, "Wait for release.", TH_PARAMS(TH_CALL));

static void release(void) { sem_post(&gate); }
TH_TOOL(void, release, "Let block return.", TH_NO_PARAMS, .thread_safe = true);

static void meet(void) { pthread_barrier_wait(&meeting); }
TH_TOOL(void, meet, "Return once three calls are inside.", TH_NO_PARAMS, .concurrency_safe = true);

static void until_cancelled(th_call *call) {
    th_log(call, TH_LOG_INFO, "watching");
    while (!th_cancelled(call))
        usleep(1000);
    th_log(call, TH_LOG_INFO, "saw the cancellation");
}
TH_TOOL(void, until_cancelled, "Run until cancelled.", TH_PARAMS(TH_CALL));

static bool allocate(th_call *call, size_t size) { return th_alloc(call, size); }
TH_TOOL(bool, allocate, "Allocate.", TH_PARAMS(TH_CALL, (size_t, size, "")));

TH_PLUGIN("services", "1.0.0",
          TH_TOOLS(setting, noisy, steps, block, release, meet, until_cancelled, allocate),
          .start = start, .stop = stop);
