/* The subcommands of `skills`. Each has an open host, as ready as its `needs` says, and the
 * words after its name. */
#ifndef TH_CLI_SKILLS_H
#define TH_CLI_SKILLS_H

#include "cli/cli.h"

typedef int th_skills_command(th_cli *cli, const th_list *words);
th_skills_command th_skills_validate, th_skills_push, th_skills_remove, th_skills_history;

#endif
