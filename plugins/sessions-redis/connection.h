/* Commands to the server, over a pool of connections. Any thread may send one. There is one pool,
 * since [sessions] does not change while the host runs. */
#ifndef SESSIONS_REDIS_CONNECTION_H
#define SESSIONS_REDIS_CONNECTION_H

#include "settings.h"

#include <hiredis.h>

/* `words` ends with NULL. The command may be sent twice, so it must be safe to repeat. Returns a
 * reply that is no error, for freeReplyObject; or NULL, having failed the call. */
redisReply *send_command(th_call *call, const settings *config, const char **words);

void close_idle_connections(void);

#endif
