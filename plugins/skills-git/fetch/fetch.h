/* The parts of toolhost-git-fetch. A failure ends the program. */
#ifndef SKILLS_GIT_FETCH_H
#define SKILLS_GIT_FETCH_H

#include "../contract.h"

#include <git2.h>
#include <stdbool.h>

/* The text lasts as long as the program. */
__attribute__((format(printf, 1, 2), returns_nonnull)) char *format(const char *pattern, ...);
/* NULL for a key that is not set. */
const char *setting(const char *key);

/* Prints the message without the secrets that libgit2 or a server may have put in it. */
_Noreturn void give_up(const char *message);
/* Gives up, with libgit2's reason and a hint, if `result` is one of its errors. */
void must(int result, const char *doing);

/* Starts libgit2 so that it trusts what the settings name, and reads nobody's Git config. */
void start_libgit2(const char *folder);
/* For fetching with the settings' credentials. */
git_fetch_options fetch_options(void);

/* Makes it if need be, and clears away what a killed fetch has left. */
git_repository *open_clone(const char *folder);

#endif
