/* Files beneath the roots. The kernel keeps each lookup inside its root. */
#ifndef FILES_ROOTS_H
#define FILES_ROOTS_H

#include <toolhost/plugin.h>

void check_roots(th_call *call);
const char *locate(th_call *call, const char *path);

/* Returns a descriptor, or -1 having failed the call. */
int open_beneath(th_call *call, const char *path, int flags);
/* Makes the folders on the way, and replaces the file all at once. */
bool replace_beneath(th_call *call, const char *path, const char *text, size_t length);

#endif
