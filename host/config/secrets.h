/* A server may quote its keys back, in an error or on stderr. These keep them out of what the host
 * then says. */
#ifndef TH_CONFIG_SECRETS_H
#define TH_CONFIG_SECRETS_H

#include "config/config.h"

/* Adds copies of the values of headers and query parameters, and of those variables and command
 * options whose names suggest a key. */
void th_secrets_collect(const th_server_config *config, th_list *secrets);
void th_secrets_of_model(const th_model_config *config, th_list *secrets);
void th_secrets_of_settings(const th_json *settings, th_list *secrets);
bool th_name_suggests_a_secret(const char *name);
/* Puts "***" in the place of each. */
void th_secrets_hide(const th_list *secrets, char **text);

#endif
