#include "cli/transcript.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum { COLUMNS = 160 };

void th_transcript_end_line(th_transcript *transcript) {
    if (transcript->unfinished) {
        fputc('\n', transcript->unfinished);
        fflush(transcript->unfinished);
    }
    transcript->unfinished = NULL;
}

static void stream(th_transcript *transcript, FILE *to, const char *kind, const th_json *event) {
    if (transcript->kind != kind)
        th_transcript_end_line(transcript);
    th_buf text = {0};
    th_text_add_printable(&text, th_json_get_text(event, "text"));
    fputs(th_buf_text(&text), to);
    fflush(to);
    transcript->kind = kind;
    transcript->unfinished = th_text_ends(th_buf_text(&text), "\n") ? NULL : to;
    th_buf_free(&text);
}

static void show_line(th_transcript *transcript, const char *mark, const th_json *event,
                      const char *detail) {
    th_transcript_end_line(transcript);
    char *excerpt = th_text_excerpt(detail, COLUMNS);
    th_cli_complain(0, "%s %s %s", mark, th_json_get_text(event, "name"), excerpt);
    free(excerpt);
}

static void show_text(th_transcript *transcript, const th_json *event) {
    stream(transcript, transcript->cli->output, "text", event);
}

static void show_reasoning(th_transcript *transcript, const th_json *event) {
    stream(transcript, stderr, "reasoning", event);
}

static void show_output(th_transcript *transcript, const th_json *event) {
    stream(transcript, stderr, "output", event);
}

static void show_start(th_transcript *transcript, const th_json *event) {
    char *arguments = th_json_print(th_json_get(event, "arguments"));
    show_line(transcript, "->", event, arguments);
    free(arguments);
}

static void show_progress(th_transcript *transcript, const th_json *event) {
    if (th_json_get_text(event, "message"))
        show_line(transcript, "..", event, th_json_get_text(event, "message"));
}

static void show_end(th_transcript *transcript, const th_json *event) {
    show_line(transcript, th_json_is_true(th_json_get(event, "isError")) ? "!!" : "<-", event,
              th_json_get_text(event, "text"));
}

static void show_step(th_transcript *transcript, const th_json *event) {
    th_transcript_end_line(transcript);
    th_buf names = {0};
    TH_JSON_EACH (name, th_json_get(event, "tools"))
        th_buf_printf(&names, "%s%s", th_json_text(name), name->next ? ", " : "");
    th_cli_complain(0, "[~%s tokens; offered: %s]", th_json_token(th_json_get(event, "tokens")),
                    names.text ?: "no tools");
    th_buf_free(&names);
}

void th_transcript_show(th_transcript *transcript, const char *type, const th_json *event) {
    static const struct {
        const char *type;
        void (*show)(th_transcript *transcript, const th_json *event);
        bool is_detail;
    } kinds[] = {{"text", show_text, false},          {"reasoning", show_reasoning, true},
                 {"step", show_step, true},           {"tool_start", show_start, false},
                 {"tool_output", show_output, false}, {"tool_progress", show_progress, false},
                 {"tool_end", show_end, false}};
    for (size_t i = 0; i < TH_LENGTH(kinds); i++)
        if (strcmp(type, kinds[i].type) == 0 &&
            (!kinds[i].is_detail || transcript->cli->options.values[TH_OPTION_VERBOSE]))
            kinds[i].show(transcript, event);
}
