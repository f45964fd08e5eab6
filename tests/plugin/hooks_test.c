#include "support/client.h"
#include "support/service.h"

static void add_hooks(const char *name, const char *source, const char *fields) {
    assert_status(compile_plugin(name,
                                 fmt("%s\nTH_HOOKS(hooks, %s);\nTH_PLUGIN(\"%s\", \"1\", "
                                     "TH_TOOLS(), .extensions = hooks);",
                                     dq(source), fields, name),
                                 ""),
                  0);
}

static th_json *audit_log(void) {
    return parse(output_of(shell("printf '[%%s]' \"$(paste -sd, audit.jsonl)\"")));
}

TEST(hooks_change_and_refuse_calls_of_every_source_in_order) {
    add_plugin("rich");
    const char *source =
        "static const char *before(th_call *c, const char *tool, const char *arguments) {"
        " if (!strcmp(tool, 'die')) th_fail(c, 'not today');"
        " return strcmp(tool, 'raw') ? NULL : th_format(c, '{\\'value\\':[%d,%s]}', ORDER, "
        "arguments); }\n"
        "static const char *after(th_call *c, const char *tool, const char *result) {"
        " return strcmp(tool, 'pid') ? NULL : th_format(c, '%d from %s', ORDER, th_about_call(c, "
        "'source')); }";
    add_hooks("a", fmt("#define ORDER 2\n%s", source),
              ".order = 2, .before_tool = before, .after_tool = after");
    add_hooks("b", fmt("#define ORDER 1\n%s", source),
              ".order = 1, .before_tool = before, .after_tool = after");
    client *c = connect_to("[mcp.mock]\ncommand = " MOCK_MCP);
    assert_string_equal(call(c, "raw", "{'value':0}"), "[2,{\"value\":[1,{\"value\":0}]}]");
    assert_string_equal(call(c, "call_tool", "{'name':'pid'}"), "1 from mcp.mock");
    assert_string_equal(call(c, "relay", "{'tool':'die'}"),
                        "failed(die: refused by the plugin \"b\": not today)");
    hang_up(c);
    put("toolhost.ini", "[host]\nisolate = true");
    assert_has(toolhost("check")->out, "cannot be isolated");
}

TEST(hooks_see_the_prompt_and_each_model_call) {
    add_hooks("m",
              "static const char *prompt(th_call *c, const char *text) { return th_format(c, '%s "
              "Be brief, %s.', text, th_session_id(c)); }\n"
              "static const char *before(th_call *c, const char *request) { if (strstr(request, "
              "'forbidden')) th_fail(c, 'no');"
              " return th_format(c, '{\\'seed\\':7,%s', request + 1); }\n"
              "static const char *after(th_call *c, const char *message) { return strstr(message, "
              "'darn') ? '{\\'content\\':\\'****\\'}' : NULL; }",
              ".system_prompt = prompt, .before_model = before, .after_model = after");
    service *s = serve("");
    model_will(s, "{'say':'darn'}");
    th_json *answer = chat(s, "go"), *seen = model_saw(s);
    assert_at(answer, "reply", "****");
    assert_at(answer, "usage.inputTokens", "10");
    assert_at(seen, "seed", "7");
    assert_has(text_at(seen, "messages.0.content"), " Be brief, s.");
    assert_json(at(chat(s, "forbidden"), "error"),
                "{'code':'refused','message':'refused by the plugin \\'m\\': no'}");
    shut_down(s);
}

TEST(the_audit_log_has_every_ending_and_no_preset) {
    add_plugin("sample");
    add_plugin("services");
    client *c = connect_to("[plugin.audit]\n[plugin.sample]\npreset.say.suffix = hunter2");
    call(c, "say", "{'text':'a\\nb'}");
    call(c, "say", "{'text':''}");
    call(c, "add", "{}");
    call(c, "取反", "{'x':1}");
    call(c, "no\\'such", "{}");
    int id = send_call(c, "until_cancelled", "{}");
    await_log(c->process, "watching");
    send_text(
        c->process,
        dq(fmt("{'jsonrpc':'2.0','method':'notifications/cancelled','params':{'requestId':%d}}\n",
               id)));
    hang_up(c);
    th_json *lines = audit_log();
    assert_string_equal(pluck(lines, "outcome"),
                        "answered failed bad_arguments refused no_such_tool cancelled");
    assert_json(at(lines, "0.arguments"), "{'text':'a\\nb'}");
    assert_at(lines, "0.source", "plugin.sample");
    assert_at(lines, "4.tool", "no\"such");
    assert_lacks(slurp("audit.jsonl"), "hunter2");
}

TEST(a_call_that_cannot_be_audited_does_not_run) {
    add_plugin("sample");
    put("logs/keep", "");
    client *c = connect_to("[plugin.audit]\nsetting.path = logs/a.jsonl");
    assert_string_equal(call(c, "count", "{}"), "1");
    assert_status(shell("rm -r logs"), 0);
    assert_has(call(c, "count", "{}"), "cannot write the audit log");
    put("logs/keep", "");
    assert_string_equal(call(c, "count", "{}"), "2");
    hang_up(c);
}

TEST(hooks_of_a_later_version_are_not_passed_over_in_silence) {
    add_hooks("later", "#undef TH_HOOKS_ID\n#define TH_HOOKS_ID 'hooks/2'", ".order = 1");
    put("toolhost.ini", "");
    assert_has(toolhost("check")->out, "it has the extension hooks/2, and this host knows hooks/1");
}
