#include "http/mcp_clients.h"

#include "base/random.h"

#include <stdlib.h>
#include <string.h>

enum { ID_LENGTH = 32 };

static void touch(th_client *client) {
    client->used_ms = th_now_ms();
    TAILQ_REMOVE(&client->clients->all, client, link);
    TAILQ_INSERT_TAIL(&client->clients->all, client, link);
}

static th_client *longest_idle(const th_clients *clients) {
    th_client *client;
    TAILQ_FOREACH (client, &clients->all, link)
        if (client->id && !client->connections)
            break;
    return client;
}

static void sweep(void *data) {
    th_clients *clients = data;
    for (th_client *client; (client = longest_idle(clients));) {
        int64_t left = client->used_ms + clients->gateway->config->session_timeout_ms - th_now_ms();
        if (left > 0) {
            th_timer_set(&clients->sweep, left);
            return;
        }
        th_client_end(client);
    }
}

void th_clients_init(th_clients *clients, th_gateway *gateway) {
    *clients = (th_clients){.gateway = gateway};
    TAILQ_INIT(&clients->all);
    th_timer_init(&clients->sweep, gateway->toolkit->loop, sweep, clients);
}

void th_clients_clear(th_clients *clients) {
    for (th_client *client = TAILQ_FIRST(&clients->all), *next; client; client = next) {
        next = TAILQ_NEXT(client, link);
        th_client_end(client);
    }
    th_timer_stop(&clients->sweep);
    th_map_free(&clients->sessions);
}

th_client *th_client_new(th_clients *clients, const th_token_config *token) {
    th_client *client = TH_NEW(th_client);
    *client =
        (th_client){.clients = clients,
                    .peer = th_peer_new(clients->gateway, true),
                    .owner = token ? th_sprintf("%s\n%s", token->name, token->user) : th_strdup(""),
                    .holds = 1};
    th_peer_set_token(client->peer, token);
    TAILQ_INSERT_TAIL(&clients->all, client, link);
    return client;
}

th_client *th_client_find(th_clients *clients, const char *id, const th_token_config *token) {
    th_client *client = th_map_get(&clients->sessions, id);
    char *owner = token ? th_sprintf("%s\n%s", token->name, token->user) : NULL;
    client = client && strcmp(client->owner, owner ?: "") == 0 ? client : NULL;
    free(owner);
    if (client) {
        client->holds++;
        th_peer_set_token(client->peer, token);
    }
    return client;
}

bool th_client_enrol(th_client *client) {
    th_clients *clients = client->clients;
    if ((int64_t)clients->sessions.count >= clients->gateway->config->max_sessions) {
        th_client *oldest = longest_idle(clients);
        if (!oldest)
            return false;
        th_client_end(oldest);
    }
    client->id = th_random_id(ID_LENGTH);
    client->holds++;
    th_map_put(&clients->sessions, client->id, client);
    return true;
}

void th_client_end(th_client *client) {
    th_peer_cancel_all(client->peer);
    if (!client->id)
        return;
    th_map_remove(&client->clients->sessions, client->id);
    th_replace(&client->id, NULL);
    th_client_release(client);
}

void th_client_release(th_client *client) {
    th_clients *clients = client->clients;
    if (client->id) {
        touch(client);
        if (!event_pending(&clients->sweep.event, EV_TIMEOUT, NULL))
            th_timer_set(&clients->sweep, clients->gateway->config->session_timeout_ms);
    }
    if (--client->holds)
        return;
    TAILQ_REMOVE(&clients->all, client, link);
    th_peer_free(client->peer);
    free(client->owner);
    free(client);
}
