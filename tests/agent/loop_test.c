#include "support/service.h"

#define MOCK "[mcp.mock]\ncommand = " MOCK_MCP "\n"

TEST(the_shipped_workspace_answers_four_messages) {
    assert_status(
        shell("mkdir plugins && cp -r '" SOURCE_DIR "/workspace' . && rm -rf workspace/sessions"),
        0);
    service *s = start_host(start_model());
    model_calls(s, "['get_current_datetime',{}]");
    th_json *answer = request(s, "POST", "/api/chat", "{'message':'现在几点了？'}").body;
    assert_at(answer, "reply", "ok");
    assert_json(at(answer, "usage"), "{'inputTokens':20,'outputTokens':4}");
    th_json *first = model_saw(s);
    assert_at(first, "model", "scripted");
    assert_json(at(first, "messages.1"), "{'role':'user','content':'现在几点了？'}");
    assert_has(text_at(first, "messages.0.content"), "Answer in the user's language");
    assert_has(text_at(first, "messages.0.content"), "<skill-id>demo-skill</skill-id>");
    assert_string_equal(offered(first),
                        "get_current_datetime list_files call_helper "
                        "reset_equipped_tools call_tool load_skill_through_path search_tools");
    assert_int_equal(strlen(text_at(model_saw(s), "messages.-1.content")),
                     strlen("2026-12-25 16:31:13"));

    model_calls(s, "['list_files',{}]");
    chat(s, "请列出当前目录下的文件");
    assert_int_equal(th_json_count(at(model_saw(s), "messages")), 2);
    assert_has(text_at(model_saw(s), "messages.-1.content"), "plugins/\nworkspace/");

    model_calls(s, "['load_skill_through_path',{'skillId':'demo-skill'}]");
    chat(s, "加载 demo-skill 技能");
    assert_lacks(show(model_saw(s)), "count-files.sh");
    assert_has(text_at(model_saw(s), "messages.-1.content"), "scripts/count-files.sh");

    model_will(s, "{'say':'它会数文件'}");
    assert_at(chat(s, "这个技能是做什么的？"), "reply", "它会数文件");
    assert_has(text_at(model_saw(s), "messages.-3.content"), "scripts/count-files.sh");
    assert_string_equal(shut_down(s), "");
}

TEST(a_tool_equipped_in_one_step_is_offered_in_the_next) {
    service *s = serve("[plugin.calculator]");
    model_will(s, "{'calls':[['calculate',{'expression':'1'}]]}");
    model_will(s, "{'calls':[['reset_equipped_tools',{'to_activate':['calculator']}]]}");
    model_calls(s, "['calculate',{'expression':'6*7'}]");
    th_json *answer = chat(s, "go"), *first = model_saw(s);
    assert_string_equal(pluck(at(answer, "toolCalls"), "isError"), "true false false");
    assert_json(at(answer, "groups"), "['calculator']");
    assert_string_equal(offered(first), "reset_equipped_tools call_tool search_tools");
    assert_has(text_at(first, "tools.0.function.description"), "- calculator: ");
    assert_has(text_at(model_saw(s), "messages.-1.content"), "which is not equipped");
    th_json *third = model_saw(s);
    assert_has(offered(third), "calculate ");
    assert_has(text_at(third, "messages.0.content"), "are equipped:\n- calculator: ");
    assert_at(model_saw(s), "messages.-1.content", "42");
    shut_down(s);
}

TEST(safe_calls_run_together_and_others_alone_in_order) {
    add_plugin("services");
    add_plugin("memory");
    service *s = serve("");
    model_calls(s,
                "['note',{'word':'a'}],['meet',{}],['meet',{}],['meet',{}],['note',{'word':'b'}]");
    th_json *events = read_response(start_request(s, "POST", "/api/chat", "{'message':'go'}",
                                                  "-H Accept:text/event-stream"))
                          .body;
    assert_string_equal(pluck(events, "event"),
                        "start step tool_start tool_end tool_start tool_start tool_start tool_end "
                        "tool_end tool_end tool_start tool_end step text text done");
    model_saw(s);
    assert_has(pluck(at(model_saw(s), "messages"), "tool_call_id"),
               "call_1 call_2 call_3 call_4 call_5");
    shut_down(s);
}

TEST(after_max_iters_the_model_sums_up_without_tools) {
    service *s =
        serve("extra_body = {\"tool_choice\": \"auto\"}\n[plugin.clock]\n[agent]\nmax_iters = 2");
    for (int i = 0; i < 3; i++)
        model_will(s, "{'say':'more','calls':[['get_current_datetime',{}]]}");
    th_json *answer = chat(s, "go");
    assert_at(answer, "status", "max_iters");
    assert_int_equal(th_json_count(at(answer, "toolCalls")), 2);
    model_saw(s);
    assert_at(model_saw(s), "tool_choice", "auto");
    th_json *last = model_saw(s);
    assert_null(at(last, "tools") ?: at(last, "tool_choice"));
    assert_has(text_at(last, "messages.-1.content"), "used all your steps");
    assert_has(pluck(at(last, "messages"), "role"), "tool assistant user");
    shut_down(s);
}

TEST(agents_md_is_read_again_for_each_turn) {
    service *s = serve("");
    for (int i = 0; i < 2; i++) {
        put("AGENTS.md", fmt("\xEF\xBB\xBF规则\r\n%d\r\n", i));
        model_will(s, "{'say':'ok'}");
        chat(s, "go");
        assert_at(model_saw(s), "messages.0.content", fmt("规则\n%d", i));
    }
    put("AGENTS.md", "\xB9\xE6\xD4\xF2");
    assert_has(text_at(chat(s, "go"), "error.message"), "AGENTS.md:1: this is not UTF-8");
    shut_down(s);
}

TEST(an_old_skill_fades_from_the_request_but_not_from_the_history) {
    put("skills/maps/SKILL.md", "---\ndescription: Maps\n---\nFold it twice.");
    service *s = serve("");
    result_of(s, "['load_skill_through_path',{'skillId':'maps'}]");
    for (int after = 2; after <= 8; after += 2) {
        model_will(s, "{'say':'ok'}");
        chat(s, "go");
        assert_has(text_at(model_saw(s), "messages.3.content"),
                   after <= 6 ? "Fold it twice."
                              : "call load_skill_through_path with skillId \"maps\"");
    }
    assert_has(request(s, "GET", "/api/sessions/s", NULL).text, "Fold it twice.");
    shut_down(s);
}

TEST(a_5_mb_result_is_cut_and_the_rest_can_be_read) {
    add_plugin("memory");
    service *s = serve("");
    model_calls(s, "['fill',{'count':1700000}]");
    chat(s, "go");
    assert_lacks(offered(model_saw(s)), "read_tool_result");
    th_json *second = model_saw(s);
    assert_has(offered(second), "read_tool_result");
    assert_at(second, "messages.-1.content",
              fmt("%s\n[Cut after 32766 of 5100003 bytes. For more, call read_tool_result with id "
                  "\"call_1\" and offset 32766.]",
                  repeat("字", 10922)));
    assert_has(result_of(s, "['read_tool_result',{'id':'call_1','offset':32766}]"),
               "字\n[Cut after 65532 of 5100003 bytes. For more, call read_tool_result with id "
               "\"call_1\" and offset 65532.]");
    assert_string_equal(result_of(s, "['read_tool_result',{'id':'call_1','offset':5099998}]"),
                        "字END");
    assert_has(result_of(s, "['read_tool_result',{'id':'nope'}]"), "no result has the id");
    shut_down(s);
}

TEST(a_page_that_is_cut_again_leads_on_in_the_first_result_and_fades_with_it) {
    put("skills/maps/SKILL.md", fmt("---\ndescription: Maps\n---\n%s", repeat("fold ", 20000)));
    service *s = serve("context_window = 8k");
    assert_has(result_of(s, "['load_skill_through_path',{'skillId':'maps'}]"),
               "Cut after 16384 of");
    assert_has(result_of(s, "['read_tool_result',{'id':'call_1','offset':16384}]"),
               "with id \"call_1\" and offset 32768.]");
    assert_has(text_at(request(s, "GET", "/api/sessions/s", NULL).body, "messages.-2.fades_to"),
               "skillId \"maps\"");
    shut_down(s);
}

TEST(a_long_history_is_trimmed_by_whole_exchanges) {
    add_plugin("memory");
    service *s = serve("context_window = 4k");
    for (int i = 0; i < 5; i++) {
        model_calls(s, "['fill',{'count':9}]");
        chat(s, repeat("字", 1000));
        model_saw(s);
        model_saw(s);
    }
    model_will(s, "{'say':'ok'}");
    chat(s, "I am Ann");
    assert_string_equal(pluck(at(model_saw(s), "messages"), "role"),
                        "system user assistant tool assistant user assistant tool assistant user");
    assert_int_equal(th_json_count(at(request(s, "GET", "/api/sessions/s", NULL).body, "messages")),
                     22);
    assert_has(result_of(s, "['fill',{'count':9000}]"), "[Cut after 8190 of 27003 bytes");
    model_will(s, "{'say':'ok'}");
    chat(s, repeat("字", 500));
    assert_has(show(model_saw(s)), "I am Ann");
    shut_down(s);
}

TEST(meta_and_ids_reach_servers_and_plugins) {
    add_plugin("memory");
    service *s = serve(MOCK);
    model_calls(s, "['who',{}],['echo',{'n':9007199254740993}],['recent',{}]");
    request(s, "POST", "/api/chat",
            "{'message':'go','userId':'安娜','sessionId':'x','meta':{'trace':'t1'}}");
    model_saw(s);
    th_json *messages = at(model_saw(s), "messages"),
            *echoed = parse(text_at(messages, "-2.content"));
    assert_at(messages, "-3.content", "安娜 x t1");
    assert_at(echoed, "_meta.trace", "t1");
    assert_at(echoed, "arguments.n", "9007199254740993");
    assert_json(parse(text_at(messages, "-1.content")),
                "[{'role':'user','content':'go'},{'role':'assistant','content':''}]");
    shut_down(s);
}

TEST(the_model_sees_structured_content_and_images) {
    service *s = serve(MOCK);
    assert_string_equal(result_of(s, "['result',{'value':{'content':[{'type':'text','text':'ok'}],'"
                                     "structuredContent':{'n':1}}}]"),
                        "ok\n{\"n\":1}");
    assert_string_equal(
        result_of(s,
                  "['result',{'value':{'content':[{'type':'text','text':'a\\ud83d\\u0000b'}]}}]"),
        "a\uFFFD b");
    th_json *parts = parse(result_of(s, "['result',{'value':{'content':[{'type':'image','mimeType':"
                                        "'image/png','data':'AAAA'}]}}]"));
    assert_at(parts, "1.image_url.url", "data:image/png;base64,AAAA");

    model_will(s, "{'status':400,'raw':'This model does not support image input'}");
    model_will(s, "{'say':'blind'}");
    assert_at(chat(s, "go"), "reply", "blind");
    th_json *messages = at(model_saw(s), "messages");
    assert_has(show(messages), "image_url");
    assert_lacks(pluck(messages, "role"), "tool user");
    assert_lacks(show(model_saw(s)), "image_url");
    shut_down(s);
}

TEST(a_sub_agent_has_its_own_prompt_history_tools_and_skills) {
    add_plugin("memory");
    put("skills/maps/SKILL.md", "---\ndescription: Maps\n---\n");
    put("skills/tax/SKILL.md", "---\ndescription: Tax\n---\n");
    put("subagents/sums.md", "---\ndescription: Does sums\nmodel: small\ntemperature: 0.1\ntools: "
                             "calculate, who\nskills: [tax]\n---\nYou add.\n");
    service *s = serve("[plugin.calculator]");
    model_will(s, "{'calls':[['call_sums',{'message':'six sevens','session_id':'k'}]]}");
    model_will(
        s, "{'calls':[['calculate',{'expression':'6*7'}],['note',{'word':'x'}],['call_sums',{}]]}");
    model_will(s, "{'say':'It is 42.'}");
    model_will(s, "{'say':'ok'}");
    assert_json(at(chat(s, "a secret"), "usage"), "{'inputTokens':40,'outputTokens':8}");
    model_saw(s);
    th_json *inner = model_saw(s);
    assert_at(inner, "model", "small");
    assert_at(inner, "temperature", "0.1");
    assert_string_equal(offered(inner), "calculate who load_skill_through_path search_tools");
    assert_has(text_at(inner, "messages.0.content"),
               "You add.\n\n<available_skills>\n<skill>\n<name>tax<");
    assert_lacks(show(inner), "maps");
    assert_lacks(show(inner), "a secret");
    const char *results = pluck(at(model_saw(s), "messages"), "content");
    assert_has(results, " 42 Error: there is no tool named \"note\"");
    assert_has(results, "there is no tool named \"call_sums\"");
    assert_at(model_saw(s), "messages.-1.content", "It is 42.\n\n(session_id: k)");

    model_will(s, "{'calls':[['call_sums',{'message':'again','session_id':'k'}]]}");
    model_will(s, "{'say':'Still.'}");
    model_will(s, "{'say':'ok'}");
    chat(s, "go");
    model_saw(s);
    assert_at(model_saw(s), "messages.-2.content", "It is 42.");
    shut_down(s);
}

TEST(a_sub_agent_written_for_another_program_keeps_its_limits) {
    put("subagents/cc.md",
        "---\ndescription: Any\ntools: Read, pid, echo\ndisallowedTools: pid\nskills: nope\n---\n");
    service *s = serve(MOCK);
    const char *report = output_of(toolhost("check"));
    assert_has(report, "\"cc\" names the tool \"Read\", but there is none");
    assert_has(report, "\"cc\" names the skill \"nope\"");
    assert_has(report, "2 warnings");
    model_will(s, "{'say':'ok'}");
    request(s, "POST", "/api/tools/call_cc", "{'message':'go'}");
    assert_string_equal(offered(model_saw(s)), "echo");
    shut_down(s);
}

TEST(a_sub_agent_with_a_mistake_is_named_and_skipped) {
    put("toolhost.ini", "");
    put("subagents/a.md", "---\ndescription: A\ntool: read\n---\n");
    put("subagents/b.md", "---\nsteps: 3\n---\n");
    put("subagents/c.md", "---\ndescription: C\ntools: read write\n---\n");
    process *p = toolhost("check");
    assert_status(p, 1);
    assert_has(p->out, "a.md: unknown key \"tool\"");
    assert_has(p->out, "b.md: it has no description");
    assert_has(p->out, "c.md: tools: \"read write\" is not one name");
}
