/* The console's files, which are built in from host/console/. They hold no data, so need no token.
 */
#ifndef TH_HTTP_CONSOLE_H
#define TH_HTTP_CONSOLE_H

#include "http/exchange.h"

/* Returns false, having done nothing, if the path is not one of theirs. */
bool th_console_serve(th_exchange *x, const char *path);

#endif
