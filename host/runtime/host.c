#include "runtime/host.h"

#include "base/child.h"
#include "base/error.h"
#include "mcp/client.h"
#include "plugin/loader.h"
#include "skills/skills.h"

/* Long enough for a child that ignores both EOF and SIGTERM to be killed. */
enum { CLOSE_PATIENCE_MS = 3 * TH_CHILD_GRACE_MS };

th_host *th_host_open(const char *config_path, const char *home, char **error) {
    th_config *config = th_config_load(config_path, error);
    th_loop *loop = config ? th_loop_new(error) : NULL;
    if (!loop) {
        if (config)
            th_config_free(config);
        return NULL;
    }
    th_problems_log(&config->problems, NULL);
    th_host *host = TH_NEW(th_host);
    *host = (th_host){.config = config,
                      .home = th_strdup(home),
                      .loop = loop,
                      .toolkit = th_toolkit_new(loop, &config->toolkit)};
    host->plugins = th_loader_start(host->toolkit, config, host->home);
    TH_EACH (const th_server_config, server, &config->servers)
        if (server->source.enabled != TH_OFF)
            th_list_add(&host->unconnected, th_mcp_client_add(host->toolkit, server, host->home));
    host->skills = th_skills_add(host->toolkit, config);
    host->agent = th_agent_new(host->toolkit, config);
    return host;
}

void th_host_connect(th_host *host) {
    TH_EACH (th_source, source, &host->unconnected)
        th_mcp_client_connect(source);
    th_list_free(&host->unconnected);
}

void th_host_go_live(th_host *host) {
    th_host_connect(host);
    th_loader_watch(host->plugins);
}

bool th_host_close(th_host *host) {
    th_loader_free(host->plugins);
    th_toolkit_free(host->toolkit);
    th_agent_close(host->agent);
    bool clean = th_loop_close(host->loop, CLOSE_PATIENCE_MS);
    if (clean)
        th_agent_free(host->agent);
    th_config_free(host->config);
    th_list_free(&host->unconnected);
    free(host->home);
    free(host);
    return clean;
}
