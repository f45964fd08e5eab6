/* One step's request to the model. If the API refuses it for its length, its images or a tool, it
 * is made again with less. */
#ifndef TH_AGENT_THINK_H
#define TH_AGENT_THINK_H

#include "agent/run.h"

typedef struct th_thought th_thought;

/* `delta` and `done` are as for the model, and `done` comes later. For the `last_word` no tools
 * are offered, and the model is asked to sum up. */
th_thought *th_think(const th_run_setup *setup, bool last_word, const th_model_listener *listener);
void th_thought_cancel(th_thought *thought);

#endif
