/* Skills in AgentScope's MySQL tables. */
#include "repository.h"
#include "settings.h"

#include <mysql.h>
#include <signal.h>

/* Left to the first connection, this would race with the second. */
static void start(th_call *call) {
    struct sigaction before; /* libmariadb ignores SIGPIPE, but that is for the program to choose */
    sigaction(SIGPIPE, NULL, &before);
    if (mysql_library_init(0, NULL, NULL) != 0)
        th_fail(call, "libmariadb cannot start");
    sigaction(SIGPIPE, &before, NULL);
}

TH_REPOSITORY(repository, .type = "mysql", .keys = SETTING_KEYS, .fetch = fetch_skills,
              .push = push_skill, .remove = remove_skill, .history = read_history);

TH_PLUGIN("skills-mysql", "1.0.0", TH_TOOLS(), .start = start, .extensions = repository);
