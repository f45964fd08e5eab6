/* What is probably a mistake in the options, now that every source has been heard from. */
#ifndef TH_TOOLKIT_SLIPS_H
#define TH_TOOLKIT_SLIPS_H

#include "toolkit/catalog.h"

/* Adds to the problems of a catalog being built. `used_denials` has the globs that denied a tool.
 */
void th_catalog_find_slips(th_catalog *catalog, const th_map *used_denials);

#endif
