/* The workspace and the plugins that are shipped. */
#include "support/process.h"

#include <time.h>

#define shipped(...) toolhost("-c", SOURCE_DIR "/workspace/toolhost.ini", __VA_ARGS__)

static void assert_time_is_ahead_by(const char *argument, time_t offset) {
    time_t before = time(NULL);
    const char *text = output_of(shipped("call", "get_current_datetime", argument));
    struct tm parts = {0};
    assert_string_equal(strptime(text, "%Y-%m-%d %H:%M:%S", &parts) ?: text, "");
    assert_int_equal(strlen(text), 19);
    assert_in_range(timegm(&parts) - offset, before, time(NULL) + 1);
}

TEST(the_shipped_workspace_passes_its_check) {
    assert_has(output_of(shipped("check")), "0 failures, 0 warnings");
}

TEST(the_clock_tells_the_time_in_any_zone) {
    set_variable("TZ", "XXX-2");
    assert_time_is_ahead_by("{}", 7200);
    assert_time_is_ahead_by("timezone=Asia/Shanghai", 28800);
    assert_time_is_ahead_by("timezone=UTC", 0);
    assert_time_is_ahead_by("timezone=UTC+8", 28800);
    assert_time_is_ahead_by("timezone=-03:30", -12600);
    assert_has(shipped("call", "get_current_datetime", "timezone=Mars/Base")->err,
               "not a known time zone");
    assert_has(shipped("call", "get_current_datetime", "timezone=Asia")->err,
               "not a known time zone");
}

TEST(the_calculator_follows_the_usual_precedence) {
    assert_lacks(output_of(shipped("list", "--json")), "\"calculate\"");
    static const char *const cases[][2] = {{"1 + 2*3", "7"},
                                           {"-2^2", "-4"},
                                           {"2**3^2", "512"},
                                           {"10-4-3", "3"},
                                           {"sqrt(16) / (1+1) % 3", "2"},
                                           {"round(pi * 1e2)", "314"},
                                           {"2^-1", "0.5"}};
    for (size_t i = 0; i < TH_LENGTH(cases); i++)
        assert_string_equal(
            output_of(shipped("call", "calculate", fmt("expression=%s", cases[i][0]))),
            cases[i][1]);
    assert_has(shipped("call", "calculate", "expression=1,000")->err,
               "expected an operator at character 2");
    assert_has(shipped("call", "calculate", "expression=1/0")->err, "not a finite number");
    assert_has(shipped("call", "calculate", fmt("expression=%s", repeat("(", 100000)))->err,
               "nested too deeply");
}

TEST(file_list_shows_the_project_and_nothing_outside) {
    assert_has(output_of(shipped("call", "list_files")), "CMakeLists.txt\n");
    assert_has(output_of(shipped("call", "list_files", "path=sdk")), "include/");
    assert_has(shipped("call", "list_files", "path=..")->err, "outside the project's folder");
}

TEST(the_demo_skill_loads_and_its_script_runs) {
    assert_has(output_of(shipped("call", "load_skill_through_path", "skillId=demo-skill")),
               "- references/report-format.md\n- scripts/count-files.sh");
    put("a.c", "");
    put("d/b.c", "");
    assert_string_equal(
        output_of(run(SOURCE_DIR "/workspace/skills/demo-skill/scripts/count-files.sh")),
        "      2 c");
}
