/* An MCP server as a source of tools.
 *
 * If the server goes down, its calls fail at once and its tools stay listed; the next call starts
 * it again. A call is sent a second time only when the server has said that it did not run. */
#ifndef TH_MCP_CLIENT_H
#define TH_MCP_CLIENT_H

#include "config/config.h"
#include "toolkit/toolkit.h"

/* Adds a busy source, which does nothing until it is connected. `config` and `home`, the folder of
 * toolhost's programs, must outlive it. */
th_source *th_mcp_client_add(th_toolkit *toolkit, const th_server_config *config, const char *home);
void th_mcp_client_connect(th_source *source);

#endif
