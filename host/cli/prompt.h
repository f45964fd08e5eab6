/* Lines from the person, with editing and history on a terminal. The loop runs meanwhile. */
#ifndef TH_CLI_PROMPT_H
#define TH_CLI_PROMPT_H

#include "cli/cli.h"

typedef struct th_prompt th_prompt;

th_prompt *th_prompt_new(th_cli *cli);
bool th_prompt_is_interactive(const th_prompt *prompt);
/* Returns NULL at the end of the input, or after a signal. The caller frees the line. */
char *th_prompt_read(th_prompt *prompt, const char *label);
void th_prompt_free(th_prompt *prompt);

#endif
