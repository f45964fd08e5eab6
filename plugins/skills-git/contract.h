/* What the plugin and its program, toolhost-git-fetch, agree on.
 *
 * All that touches the network runs in that program, because libgit2 1.5 has no timeouts, cannot be
 * interrupted while it waits, has one list of CAs and one known_hosts for a whole process, and
 * leaks on each SSH connection.
 *
 * It is started as `toolhost-git-fetch FOLDER`. Settings reach it in the environment, which other
 * users cannot read. It prints DONE, or why it failed. */
#ifndef SKILLS_GIT_CONTRACT_H
#define SKILLS_GIT_CONTRACT_H

/* Comes before a key to make its variable's name. An empty value is a key that is not set. */
#define SETTING_PREFIX "TOOLHOST_GIT_"
#define DONE "done"

/* The bare clone inside FOLDER, and its only reference: the commit whose skills are served. */
#define CLONE "clone.git"
#define SERVED "refs/served"

#endif
