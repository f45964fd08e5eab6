/* Which groups one conversation or connection has equipped. That is kept here and nowhere else. */
#ifndef TH_TOOLKIT_SESSION_H
#define TH_TOOLKIT_SESSION_H

#include "toolkit/catalog.h"

typedef struct {
    /* Group names to booleans. A group that is absent is in its starting state, so a new session
     * differs from one that has turned everything off. */
    th_json *choices;
    /* Called by th_session_changed; may be NULL. */
    void (*changed)(void *data);
    void *data;
} th_session;

th_session *th_session_new(void);
/* None of its calls may be under way. */
void th_session_free(th_session *session);

/* NULL stands for a new session. */
bool th_session_has(const th_session *session, const th_group *group);
/* Returns whether that changed anything. After a run of changes, call th_session_changed. */
bool th_session_equip(th_session *session, const th_group *group, bool equipped);
void th_session_changed(th_session *session);

#endif
