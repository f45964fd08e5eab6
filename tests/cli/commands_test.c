#include "support/process.h"

#include <signal.h>

static void sample(void) {
    add_plugin("sample");
    put("toolhost.ini", "");
}

static const char *usage_error(process *p) {
    assert_status(p, 2);
    assert_string_equal(p->out, "");
    return p->err;
}

TEST(help_and_version_need_no_config) {
    assert_has(output_of(toolhost("--help")), "call TOOL [JSON | KEY=VALUE...]");
    assert_has(output_of(toolhost("--version")), "toolhost 0.");
}

TEST(wrong_usage_exits_with_2) {
    sample();
    assert_has(usage_error(run(TOOLHOST)), "Usage:");
    assert_has(usage_error(toolhost("lsit")), "did you mean \"list\"?");
    assert_has(usage_error(toolhost("list", "--jsno")), "did you mean \"--json\"?");
    assert_has(usage_error(toolhost("check", "--all")), "check has no option --all");
    assert_has(usage_error(toolhost("list", "x")), "does not expect \"x\"");
    assert_has(usage_error(toolhost("list", "-c")), "must be followed by FILE");
    assert_has(usage_error(toolhost("call")), "usage: toolhost call");
    assert_has(usage_error(toolhost("call", "ad")), "did you mean \"add\"?");
    assert_has(usage_error(toolhost("call", "add", "1")), "is not KEY=VALUE");
    assert_has(usage_error(toolhost("call", "add", "{a:1}")), "not valid JSON");
    assert_has(usage_error(toolhost("call", "add", "a=1", "a=2")), "given twice");
}

TEST(the_config_is_looked_for_in_order) {
    assert_has(usage_error(toolhost("list")), "or make one");
    static const char *const places[] = {"workspace/toolhost.ini", "toolhost.ini", "named.ini"};
    for (size_t i = 0; i < TH_LENGTH(places); i++) {
        put(places[i], "");
        set_variable("TOOLHOST_CONFIG", i == 2 ? places[i] : NULL);
        assert_has(output_of(toolhost("check")), fmt("ok       %s\n", places[i]));
    }
    assert_has(usage_error(toolhost("-c", "absent.ini", "check")), "cannot read absent.ini");
    put("bad.ini", "[hots]");
    assert_has(usage_error(toolhost("list", "--config=bad.ini")), "bad.ini:1: unknown section");
}

TEST(a_value_is_text_for_a_string_and_json_otherwise) {
    sample();
    assert_string_equal(output_of(toolhost("call", "say", "text=007", "suffix==\"", "times=-2")),
                        "007=\" x-2");
    assert_string_equal(output_of(toolhost("call", "add", dq("{'a': 0.1, 'b': 0.2}"))),
                        "0.30000000000000004");
    assert_string_equal(output_of(toolhost("call", "取反", "x=4")), "-4");
}

TEST(a_tools_failure_exits_with_1) {
    sample();
    process *p = toolhost("call", "say", "text=");
    assert_status(p, 1);
    assert_string_equal(p->err, "text is empty\n");
    p = toolhost("call", "--json", "say", "text=");
    assert_status(p, 1);
    assert_json(parse(p->out),
                "{'content':[{'type':'text','text':'text is empty'}],'isError':true}");
}

TEST(calling_a_plugin_starts_no_server) {
    sample();
    put("toolhost.ini", "[mcp.m]\ncommand = touch started");
    assert_string_equal(output_of(shell(TOOLHOST " call add a=1; ls")), "1\nplugins\ntoolhost.ini");
}

TEST(list_shows_what_is_equipped_and_a_line_for_each_other_group) {
    sample();
    const char *table = output_of(toolhost("list"));
    assert_has(table, "Always equipped (6 tools, ~");
    assert_has(table, "  add                   plugin.sample  Add two numbers.\n");
    assert_has(table, "  maths                 1 tool, ~");
    assert_lacks(table, "取反");
    assert_has(output_of(toolhost("list", "--all")),
               "  取反                  plugin.sample  取负数。");
}

TEST(list_as_json_adds_source_and_groups) {
    sample();
    assert_null(find_by(at(parse(output_of(toolhost("list", "--json"))), "tools"), "name", "取反"));
    th_json *tool =
        find_by(at(parse(output_of(toolhost("list", "--json", "--all"))), "tools"), "name", "取反");
    assert_at(tool, "source", "plugin.sample");
    assert_json(at(tool, "groups"), "['maths']");
    assert_at(tool, "inputSchema.type", "object");
}

TEST(output_that_cannot_be_written_is_a_failure) {
    sample();
    process *p = shell(TOOLHOST " list > /dev/full");
    assert_status(p, 1);
    assert_has(p->err, "No space left");
}

TEST(an_interrupt_cancels_the_call) {
    add_plugin("services");
    put("toolhost.ini", "");
    process *p = start(TOOLHOST, "call", "until_cancelled");
    await_log(p, "watching");
    kill(p->pid, SIGINT);
    assert_status(finish(p), 130);
    assert_has(p->err, "saw the cancellation");
}
