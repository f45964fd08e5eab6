#include "toolkit/session.h"

th_session *th_session_new(void) {
    th_session *session = TH_NEW(th_session);
    session->choices = th_json_object();
    return session;
}

void th_session_free(th_session *session) {
    th_json_free(session->choices);
    free(session);
}

bool th_session_has(const th_session *session, const th_group *group) {
    const th_json *choice = session ? th_json_get(session->choices, group->name) : NULL;
    return choice ? th_json_is_true(choice) : group->active;
}

bool th_session_equip(th_session *session, const th_group *group, bool equipped) {
    if (th_session_has(session, group) == equipped)
        return false;
    th_json_set(session->choices, group->name, th_json_bool(equipped));
    return true;
}

void th_session_changed(th_session *session) {
    if (session->changed)
        session->changed(session->data);
}
