#include "toolkit/hooks.h"

#include "toolkit/result.h"

#include <stdlib.h>

bool th_hooks_exist(const th_catalog *catalog, th_hook_point point) {
    TH_EACH (const th_hook, hook, &catalog->hooks)
        if (hook->points & 1U << point)
            return true;
    return false;
}

static th_hook *next_hook(th_passage *passage) {
    const th_list *hooks = &passage->catalog->hooks;
    bool backwards = passage->point == TH_AFTER_TOOL || passage->point == TH_AFTER_MODEL;
    if (passage->refusal || (!passage->done && passage->point != TH_AFTER_TOOL))
        return NULL;
    while (passage->passed < hooks->count) {
        size_t step = passage->passed++;
        th_hook *hook = hooks->items[backwards ? hooks->count - 1 - step : step];
        if (hook->points & 1U << passage->point)
            return hook;
    }
    return NULL;
}

static void finish(th_passage *passage) {
    th_passage ended = *passage;
    if (ended.left_behind)
        th_session_free(ended.caller.session);
    free(passage);
    if (ended.done) {
        *ended.handle = NULL;
        ended.done(ended.data, ended.value, ended.refusal);
    } else {
        th_json_free(ended.value);
    }
    th_catalog_release(ended.catalog);
    th_json_free(ended.about);
    th_json_free(ended.left_behind);
    free(ended.refusal);
}

void th_passage_next(th_passage *passage, th_json *replacement, const char *refusal) {
    /* The tool has run, so a refusal is its result, and the other hooks see that. */
    if (refusal && passage->point == TH_AFTER_TOOL) {
        th_json_free(replacement);
        replacement = th_result_error(refusal);
    } else if (refusal) {
        passage->refusal = th_strdup(refusal);
    }
    if (replacement) {
        th_json_free(passage->value);
        passage->value = replacement;
    }
    th_hook *hook = next_hook(passage);
    if (hook)
        hook->visit(hook, passage);
    else
        finish(passage);
}

void th_passage_start(th_catalog *catalog, const th_passage *setup, th_passage **handle) {
    th_passage *passage = *handle = TH_NEW(th_passage);
    *passage = *setup;
    passage->handle = handle;
    passage->catalog = th_catalog_hold(catalog);
    th_passage_next(passage, NULL, NULL);
}

void th_passage_leave(th_passage *passage) {
    const th_session *old = passage->caller.session ?: &(th_session){0};
    th_session *stand_in = th_session_new();
    th_json *kept = passage->left_behind = th_json_object();
    th_json_add_text(kept, "id", old->id);
    th_json_add_text(kept, "user", th_caller_user(&passage->caller));
    stand_in->id = th_json_get_text(kept, "id");
    stand_in->user = th_json_get_text(kept, "user");
    passage->meta = passage->meta ? th_json_add(kept, "meta", th_json_copy(passage->meta)) : NULL;
    passage->caller = (th_caller){.route = passage->caller.route, .session = stand_in};
    passage->done = NULL;
}
