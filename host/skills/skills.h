/* The skill repositories, as one source. It scans them again whenever the toolkit is refreshed. */
#ifndef TH_SKILLS_SKILLS_H
#define TH_SKILLS_SKILLS_H

#include "config/config.h"
#include "skills/library.h"
#include "toolkit/toolkit.h"

/* Adds a source that is busy until its first scan is done. */
th_source *th_skills_add(th_toolkit *toolkit, const th_config *config);
void th_skills_reconfigure(th_source *source, const th_config *config);
/* What the last scan found, or NULL before the first. */
const th_library *th_skills_library(const th_source *source);

#endif
