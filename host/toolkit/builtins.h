/* The tools that are about the toolkit itself. */
#ifndef TH_TOOLKIT_BUILTINS_H
#define TH_TOOLKIT_BUILTINS_H

#include "toolkit/tool.h"

void th_add_reset_equipped_tools(th_toolset *set);
void th_add_call_tool(th_toolset *set);

#endif
