#include "plugin/crash.h"

#include "base/mem.h"

#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

enum { HANDLER_STACK_SIZE = 32 << 10 };

static const int signals[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL, SIGTRAP};
static struct sigaction earlier[TH_LENGTH(signals)];
static const char *advice;
static _Thread_local const char *current_plugin, *current_what;

/* Without a stack of its own, the handler could not run after a stack overflow. */
static void give_handler_a_stack(void) {
    static _Thread_local char stack[HANDLER_STACK_SIZE];
    static _Thread_local bool given;
    stack_t old;
    if (!given && sigaltstack(NULL, &old) == 0 && old.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    given = true;
}

void th_crash_enter(const char *plugin, const char *what) {
    if (advice)
        give_handler_a_stack();
    current_plugin = plugin;
    current_what = what;
}

static void say(const char *how, const char *signal_name) {
    const char *const words[] = {
        "error: the plugin \"", current_plugin, "\" ", how, signal_name, " in ",
        current_what,           advice,         "\n"};
    struct iovec pieces[TH_LENGTH(words)];
    for (size_t i = 0; i < TH_LENGTH(words); i++)
        pieces[i] = (struct iovec){(void *)words[i], strlen(words[i])};
    (void)!writev(STDERR_FILENO, pieces, TH_LENGTH(pieces));
}

/* A fault of the host's own is left to whatever handled it before, such as a sanitizer. */
static void on_signal(int number, siginfo_t *info, void *context) {
    (void)context;
    if (current_plugin)
        say("crashed with SIG", sigabbrev_np(number));
    for (size_t i = 0; i < TH_LENGTH(signals); i++)
        sigaction(signals[i],
                  current_plugin ? &(struct sigaction){.sa_handler = SIG_DFL} : &earlier[i], NULL);
    if (current_plugin || info->si_code <= 0 || number == SIGTRAP)
        raise(number);
}

static void on_exit_call(int status, void *data) {
    (void)data;
    if (current_plugin) {
        say("called exit", "");
        _exit(status ?: EXIT_FAILURE);
    }
}

void th_crash_report(const char *hint) {
    advice = hint;
    for (size_t i = 0; i < TH_LENGTH(signals); i++)
        sigaction(
            signals[i],
            &(struct sigaction){.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK},
            &earlier[i]);
    on_exit(on_exit_call, NULL);
}
