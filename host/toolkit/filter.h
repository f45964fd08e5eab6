/* Which of a source's tools its options let through. */
#ifndef TH_TOOLKIT_FILTER_H
#define TH_TOOLKIT_FILTER_H

#include "toolkit/source.h"

/* Adds the tools to `kept`, and a th_problem for each pattern that does nothing. A tool that such a
 * pattern was probably meant to disable or to preset is withheld. */
void th_filter_tools(const th_source *source, const th_source_options *options, th_list *kept,
                     th_list *problems);

#endif
