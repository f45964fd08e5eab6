/* Each test has a Redis of its own. Its settings and nginx's are those in docs/replicas.md. */
#include "base/text.h"
#include "support/client.h"
#include "support/service.h"

#include <signal.h>

#define PASSWORD "s3cret/p@ss"
#define ENCODED "s3cret%2Fp%40ss"
#define CLIENT "redis-cli", "-s", "redis.sock", "--no-auth-warning", "--raw", "-a", PASSWORD
#define redis(...) output_of(run(CLIENT, __VA_ARGS__))
#define SESSION "toolhost:v1:{__anon__/s}:session"
#define LEASE "toolhost:v1:{__anon__/s}:lease"
#define SHORT_LEASE "lease = 3s\n"
#define MOCK "[mcp.mock]\ncommand = " MOCK_MCP "\n"

static process *server;
static int port;

static const char *documented(const char *language) {
    const char *fence = strstr(slurp(SOURCE_DIR "/docs/replicas.md"), fmt("```%s\n", language));
    assert_non_null(fence);
    const char *block = strchr(fence, '\n') + 1;
    return fmt("%.*s", (int)(strstr(block, "```") - block), block);
}

static void run_redis(void) {
    server = start("redis-server", "./redis.conf");
    await_output(server, "Ready to accept connections");
}

static void start_redis(const char *more) {
    need_program(BUILD_DIR "/bundled/sessions-redis.so");
    need_program("redis-server");
    need_program("redis-cli");
    port = free_port();
    put("redis.conf", fmt("%sbind 127.0.0.1\nport %d\nunixsocket redis.sock\nrequirepass %s\n%s\n",
                          documented("conf"), port, PASSWORD, more));
    run_redis();
}

static void kill_now(process *p) {
    kill(p->pid, SIGKILL);
    finish(p);
}

static const char *store(const char *more) {
    return fmt("[sessions]\ntype = redis\nurl = redis://:%s@127.0.0.1:%d\n%s", ENCODED, port, more);
}

/* `more` goes on from [sessions]. */
static service *first_replica(const char *more) {
    start_redis("");
    return serve(store(more));
}

static service *beside(const service *s) {
    service *other = defer(free, TH_NEW(service));
    other->model = s->model;
    return other;
}

static const char *replaced(const char *text, const char *old, const char *with) {
    assert_has(text, old);
    const char *done = "";
    for (const char *found; (found = strstr(text, old)); text = found + strlen(old))
        done = fmt("%s%.*s%s", done, (int)(found - text), text, with);
    return fmt("%s%s", done, text);
}

static const char *address(const service *s) { return s->url + strlen("http://"); }

/* Its answers name the replica in X-Replica. */
static service *balance(const service *one, const service *two) {
    set_variable("PATH", fmt("%s:/usr/sbin", getenv("PATH")));
    need_program("nginx");
    service *front = beside(one);
    front->url = fmt("http://127.0.0.1:%d", free_port());
    const char *site = replaced(documented("nginx"), "127.0.0.1:8080", address(front));
    site = replaced(replaced(site, "127.0.0.1:8081", address(one)), "127.0.0.1:8082", address(two));
    put("nginx.conf",
        fmt("daemon off; master_process off; pid nginx.pid; error_log stderr notice; events {}\n"
            "http { access_log off; client_body_temp_path t1; proxy_temp_path t2;\n"
            "fastcgi_temp_path t3; uwsgi_temp_path t4; scgi_temp_path t5;\n"
            "add_header X-Replica $upstream_addr always;\n%s}\n",
            site));
    front->host = start("sh", "-c", "exec nginx -e stderr -p \"$PWD\" -c nginx.conf");
    await_log(front->host, "getrlimit"); /* which it logs once it listens */
    return front;
}

static const char *header(response got, const char *name) {
    assert_has(got.headers, fmt("%s: ", name));
    const char *value = strstr(got.headers, fmt("%s: ", name)) + strlen(name) + 2;
    return fmt("%.*s", (int)strcspn(value, "\r"), value);
}

static process *begin_turn(service *s, const char *message) {
    return start_request(s, "POST", "/api/chat", fmt("{'sessionId':'s','message':'%s'}", message),
                         "");
}

/* Returns once the model has been asked, and so the lease is held. */
static process *hold_turn(service *s, const char *message) {
    process *curl = begin_turn(s, message);
    model_saw(s);
    return curl;
}

static response end_turn(service *s, process *curl) {
    model_will(s, "{'say':'ok'}");
    return read_response(curl);
}

static response talk(service *s, const char *message) {
    response got = end_turn(s, hold_turn(s, message));
    assert_at(got.body, "reply", "ok");
    return got;
}

static const char *history(service *s, const char *session) {
    return pluck(at(request(s, "GET", fmt("/api/sessions/%s", session), NULL).body, "messages"),
                 "content");
}

static void assert_store_failed(response got, const char *why) {
    assert_int_equal(got.status, 503);
    assert_at(got.body, "error.code", "store_failed");
    assert_has(text_at(got.body, "error.message"), why);
    assert_lacks(got.text, "s3cret");
}

static bool exists(const char *key) { return th_text_is(redis("EXISTS", key), "1"); }

static void await_gone(const char *key) {
    while (exists(key))
        continue;
}

/* ---- Behind nginx ---- */

/* Takes turns until there is a file "stop", and prints each one's word and status. The message is
 * the model's script, so that it replies with the word, which ends with the file "mark". */
static process *start_talker(const service *front, int number, const char *session) {
    const char *script =
        "n=0; while [ ! -e stop ]; do n=$((n + 1)); word=\"<$1-$n$(cat mark)>\"\n"
        "curl -s --noproxy '*' -o /dev/null -w \"$word %{http_code}\\n\" \"$3/api/chat\" -d "
        "'{\"sessionId\":\"'$2'\",\"message\":\"[{\\\"say\\\":\\\"'$word'\\\"}]\"}'; done\n";
    return start("sh", "-c", script, "talker", fmt("%d", number), session, front->url);
}

/* Returns how many of the talker's turns had no answer. */
static size_t check_answered_turns_are_kept(const process *talker, const char *kept) {
    size_t unanswered = 0;
    const char *rest = kept;
    for (const char *line = talker->out; *line; line = strchr(line, '\n') + 1) {
        const char *reply = fmt(" %.*s", (int)strcspn(line, " "), line);
        if (!th_text_starts(strchr(line, ' '), " 200")) {
            unanswered++;
            continue;
        }
        assert_int_equal(occurrences(kept, reply), 1);
        rest = strstr(rest, reply);
        assert_non_null(rest);
    }
    return unanswered;
}

TEST(no_answered_turn_is_lost_when_a_replica_is_killed_under_load) {
    service *one = first_replica(SHORT_LEASE), *two = start_host(beside(one));
    service *front = balance(one, two);
    const char *first = header(talk(front, "a"), "X-Replica");
    assert_string_not_equal(header(talk(front, "b"), "X-Replica"), first);
    process *doomed = start_request(one, "POST", "/api/chat", "{'sessionId':'s','message':'c'}",
                                    "-H 'Accept: text/event-stream'");
    model_will(one, "{'say':'never done','hang':true}");
    await_output(doomed, "event: text");

    enum { TALKERS = 6, SESSIONS = 3 };
    process *talkers[TALKERS];
    put("mark", "");
    for (int i = 0; i < TALKERS; i++)
        talkers[i] = start_talker(front, i, fmt("load%d", i % SESSIONS));
    for (int i = 0; i < TALKERS; i++)
        await_output(talkers[i], "-8> ");
    kill_now(one->host);
    model_will(two, "{'say':'ok'}");
    process *next = begin_turn(front, "d");
    put("mark", "later");
    for (int i = 0; i < TALKERS; i++)
        await_output(talkers[i], "later> 200");
    put("stop", "");
    for (int i = 0; i < TALKERS; i++)
        finish(talkers[i]);

    for (int i = 0; i < TALKERS; i++) {
        const char *kept = history(front, fmt("load%d", i % SESSIONS));
        assert_in_range(check_answered_turns_are_kept(talkers[i], kept), 0, 1);
    }
    assert_at(read_response(next).body, "reply", "ok");
    assert_string_equal(history(front, "s"), "a ok b ok d ok");
    assert_string_equal(shut_down(two), "");
}

TEST(groups_and_a_pending_approval_cross_replicas) {
    service *one = first_replica(MOCK "group = g\n[permissions]\nask = progress");
    service *two = start_host(beside(one)), *front = balance(one, two);
    model_will(one, "{'calls':[['reset_equipped_tools',{'to_activate':['g']}]]}");
    model_calls(one, "['progress',{}]");
    response paused = read_response(begin_turn(front, "go"));
    assert_at(paused.body, "pending.0.type", "approval");
    assert_lacks(offered(model_saw(one)), "progress");
    model_saw(one);

    const char *yes = fmt("{'answers':{'%s':'once'}}", text_at(paused.body, "pending.0.id"));
    response resumed = request(front, "POST", "/api/sessions/s/resume", yes);
    assert_string_not_equal(header(resumed, "X-Replica"), header(paused, "X-Replica"));
    assert_json(at(resumed.body, "groups"), "['g']");
    th_json *seen = model_saw(one);
    assert_has(offered(seen), "progress");
    assert_at(seen, "messages.-1.content", "done");
    assert_int_equal(request(front, "POST", "/api/sessions/s/resume", yes).status, 409);
    shut_down(one);
    shut_down(two);
}

TEST(a_stream_passes_the_balancer_at_once_and_leaving_it_frees_the_session) {
    service *one = first_replica("lease = 1h"), *two = start_host(beside(one));
    service *front = balance(one, two);
    model_will(one, "{'say':'so far','hang':true}");
    process *curl = start_request(front, "POST", "/api/chat", "{'sessionId':'s','message':'a'}",
                                  "-H 'Accept: text/event-stream'");
    await_output(curl, "far");
    model_saw(one);
    kill_now(curl);
    talk(front, "b");
    assert_has(history(front, "s"), "so far");
    shut_down(one);
    shut_down(two);
}

static response post(service *s, const char *options, const char *method, const char *params) {
    return read_response(
        start_request(s, "POST", "/mcp",
                      fmt("{'jsonrpc':'2.0','id':1,'method':'%s','params':{%s}}", method, params),
                      fmt("-H 'Accept: application/json, text/event-stream' %s", options)));
}

static response call_alone(service *s, const char *tool, const char *more) {
    return post(s,
                fmt("-H 'MCP-Protocol-Version: 2026-07-28' -H 'Mcp-Method: tools/call' "
                    "-H 'Mcp-Name: %s'",
                    tool),
                "tools/call",
                fmt("'name':'%s',%s'_meta':{'io.modelcontextprotocol/protocolVersion':'2026-07-28',"
                    "'io.modelcontextprotocol/clientCapabilities':{'elicitation':{}}}",
                    tool, more));
}

static const char *approval_of(response asked) {
    assert_at(asked.body, "result.resultType", "input_required");
    return fmt("'requestState':'%s','inputResponses':{'approval':{'action':'accept'}},",
               text_at(asked.body, "result.requestState"));
}

TEST(a_stateless_mcp_approval_is_asked_by_one_replica_and_accepted_by_another) {
    service *one =
        first_replica(MOCK "[permissions]\nask = progress\n[serve]\nstate_key = the same on both");
    service *two = start_host(beside(one)), *front = balance(one, two);
    response asked = call_alone(front, "progress", "");
    response done = call_alone(front, "progress", approval_of(asked));
    assert_string_equal(reply_text(done.body), "done");
    assert_string_not_equal(header(done, "X-Replica"), header(asked, "X-Replica"));

    asked = call_alone(one, "progress", "");
    kill_now(one->host);
    kill_now(server);
    assert_string_equal(reply_text(call_alone(front, "progress", approval_of(asked)).body), "done");
    assert_has(reply_text(call_alone(front, "progress", approval_of(asked)).body), "requestState");
    shut_down(two);
}

TEST(an_mcp_session_stays_with_its_replica) {
    service *one = first_replica(""), *two = start_host(beside(one)), *front = balance(one, two);
    const char *hello = "'protocolVersion':'2025-11-25','capabilities':{}";
    response begun = post(front, "", "initialize", hello);
    const char *session = fmt("-H 'MCP-Protocol-Version: 2025-11-25' -H 'Mcp-Session-Id: %s'",
                              header(begun, "Mcp-Session-Id"));
    for (int i = 0; i < 4; i++)
        assert_int_equal(post(front, session, "ping", "").status, 200);
    bool is_first = th_text_is(header(begun, "X-Replica"), address(one));
    kill_now((is_first ? one : two)->host);
    assert_int_equal(post(front, session, "ping", "").status, 404);
    assert_int_equal(post(front, "", "initialize", hello).status, 200);
    shut_down(is_first ? two : one);
}

/* ---- Leases ---- */

TEST(a_lease_is_renewed_through_a_long_turn_while_another_replica_waits) {
    service *one = first_replica(SHORT_LEASE), *two = start_host(beside(one));
    process *slow = hold_turn(one, "a"), *waiting = begin_turn(two, "b");
    const char *holder = redis("GET", LEASE);
    process *monitor = start(CLIENT, "MONITOR");
    for (int renewals = 0; renewals < 5;)
        renewals += strstr(read_line(monitor), "\"PEXPIRE\"") != NULL;
    kill_now(monitor);
    assert_string_equal(redis("GET", LEASE), holder);
    assert_at(end_turn(one, slow).body, "reply", "ok");
    assert_at(end_turn(two, waiting).body, "reply", "ok");
    assert_string_equal(history(one, "s"), "a ok b ok");
    assert_string_equal(shut_down(one), "");
    assert_string_equal(shut_down(two), "");
    assert_false(exists(LEASE));
}

TEST(a_lease_is_renewed_through_a_turn_that_saves_all_the_time) {
    add_plugin("memory");
    service *s = first_replica(SHORT_LEASE "[agent]\nmax_iters = 100000");
    process *curl = hold_turn(s, "a");
    redis("SET", "longer-than-the-lease", "", "PX", "4000");
    for (int i = 0; exists("longer-than-the-lease"); i++) {
        assert_true(exists(LEASE));
        model_will(s, fmt("{'calls':[['note',{'word':'%d'}]]}", i % 10));
        read_line(s->model);
    }
    assert_at(end_turn(s, curl).body, "reply", "ok");
    assert_string_equal(shut_down(s), "");
}

TEST(a_replica_that_lost_its_lease_cannot_write_nor_free_anothers) {
    service *one = first_replica(SHORT_LEASE), *two = start_host(beside(one));
    talk(one, "a");
    process *stale = hold_turn(one, "stale");
    kill(one->host->pid, SIGSTOP);
    process *fresh = hold_turn(two, "b");
    const char *holder = redis("GET", LEASE);
    kill(one->host->pid, SIGCONT);
    assert_store_failed(end_turn(one, stale), "the lease on the session \"__anon__/s\" was lost");
    shut_down(one);
    assert_string_equal(redis("GET", LEASE), holder);
    assert_string_equal(history(two, "s"), "a ok");
    assert_at(end_turn(two, fresh).body, "reply", "ok");
    assert_string_equal(history(two, "s"), "a ok b ok");
    shut_down(two);
}

TEST(a_lapsed_lease_is_not_taken_anew_and_stops_calls_that_change_things) {
    add_plugin("memory");
    service *s = first_replica(SHORT_LEASE);
    process *stale = start_request(s, "POST", "/api/chat", "{'sessionId':'s','message':'stale'}",
                                   "-H 'Accept: text/event-stream'");
    model_saw(s);
    kill(s->host->pid, SIGSTOP);
    await_gone(LEASE);
    kill(s->host->pid, SIGCONT);
    await_log(s->host, "was lost");
    model_will(s, "{'calls':[['sing',{}]]}");
    response got = read_response(stale);
    assert_has(got.text, "store_failed");
    assert_lacks(got.text, "tool_output");
    assert_false(exists(SESSION));
    talk(s, "a");
    shut_down(s);
}

TEST(a_holder_may_repeat_its_lock) {
    service *s = first_replica("");
    process *monitor = start(CLIENT, "MONITOR");
    await_output(monitor, "OK");
    process *curl = hold_turn(s, "a");
    const char *line;
    while (!(line = strstr(read_line(monitor), "\"EVAL\"")))
        continue;
    put("again", fmt("%s\n%s\n", line, replaced(line, redis("GET", LEASE), "another")));
    assert_string_equal(output_of(shell("redis-cli -s redis.sock -a " PASSWORD " < again")),
                        "1\n0");
    assert_at(end_turn(s, curl).body, "reply", "ok");
    shut_down(s);
}

/* ---- Redis failing ---- */

TEST(with_redis_down_turns_fail_clearly_and_go_on_once_it_is_back) {
    service *s = first_replica(SHORT_LEASE);
    talk(s, "a");
    process *under_way = hold_turn(s, "unsaved");
    kill_now(server);
    const char *why = fmt("Redis at 127.0.0.1:%d cannot be reached: Connection refused", port);
    assert_store_failed(end_turn(s, under_way), why);
    assert_store_failed(read_response(begin_turn(s, "refused")), why);
    assert_store_failed(request(s, "GET", "/api/sessions/s", NULL), why);
    assert_store_failed(request(s, "DELETE", "/api/sessions/s", NULL), why);
    run_redis();
    talk(s, "b");
    assert_string_equal(history(s, "s"), "a ok b ok");
    assert_lacks(shut_down(s), "s3cret");
}

TEST(a_restart_of_redis_fails_neither_the_next_turn_nor_one_under_way) {
    service *s = first_replica("lease = 1h");
    talk(s, "a");
    await_gone(LEASE);
    kill_now(server);
    run_redis();
    process *under_way = hold_turn(s, "b");
    kill_now(server);
    run_redis();
    assert_at(end_turn(s, under_way).body, "reply", "ok");
    assert_string_equal(history(s, "s"), "a ok b ok");
    assert_string_equal(shut_down(s), "");
}

TEST(a_host_that_starts_before_redis_recovers) {
    start_redis("");
    kill_now(server);
    service *s = serve(store(""));
    await_log(s->host, "cannot be reached");
    assert_has(request(s, "GET", "/api/sources", NULL).text, "cannot be reached");
    run_redis();
    talk(s, "a");
    assert_string_equal(history(s, "s"), "a ok");
    assert_lacks(request(s, "GET", "/api/sources", NULL).text, "\"failed\"");
    shut_down(s);
}

TEST(a_redis_that_hangs_or_is_full_fails_the_turn) {
    service *s = first_replica(SHORT_LEASE "timeout = 1.5s");
    talk(s, "a");
    kill(server->pid, SIGSTOP);
    assert_store_failed(read_response(begin_turn(s, "x")), "did not answer within 1500 ms");
    kill(server->pid, SIGCONT);
    process *under_way = hold_turn(s, "y");
    redis("CONFIG", "SET", "maxmemory", "1");
    assert_store_failed(end_turn(s, under_way), "OOM");
    redis("CONFIG", "SET", "maxmemory", "0");
    talk(s, "b");
    assert_string_equal(history(s, "s"), "a ok b ok");
    shut_down(s);
}

TEST(a_damaged_session_is_left_as_it_is_until_it_is_deleted) {
    service *s = first_replica("");
    const char *const texts[] = {"", "{", "[]", "{\"version\":2}",
                                 "{\"version\":1,\"messages\":7}"};
    for (size_t i = 0; i < TH_LENGTH(texts); i++) {
        redis("SET", SESSION, texts[i]);
        assert_at(chat(s, "a"), "error.code", "damaged_session");
        assert_string_equal(redis("GET", SESSION), texts[i]);
    }
    assert_in_range(request(s, "DELETE", "/api/sessions/s", NULL).status, 200, 204);
    assert_false(exists(SESSION));
    assert_int_equal(request(s, "GET", "/api/sessions/s", NULL).status, 404);
    shut_down(s);
}

/* ---- Keys and settings ---- */

TEST(chinese_ids_and_a_large_message_are_stored_under_the_documented_key) {
    service *one = first_replica(""), *two = start_host(beside(one));
    model_will(one, fmt("{'say':'%s'}", repeat("好%s ", 200000)));
    response got = request(one, "POST", "/api/chat",
                           "{'userId':'张 三','sessionId':'旅行%s}','message':'你好'}");
    assert_int_equal(got.status, 200);
    const char *key = "toolhost:v1:{张 三/旅行%s}}:session";
    assert_at(parse(redis("GET", key)), "messages.0.content", "你好");
    assert_string_equal(redis("PTTL", key), "-1");
    assert_string_equal(history(two, "%E6%97%85%E8%A1%8C%25s%7D?userId=%E5%BC%A0%20%E4%B8%89"),
                        fmt("你好 %s", text_at(got.body, "reply")));
    shut_down(one);
    shut_down(two);
}

TEST(a_user_with_the_documented_rights_a_database_a_prefix_and_an_expiry) {
    start_redis("user 应用 on >p:w%d ~team:* +eval +get +set +del +pexpire +select");
    service *s = serve(fmt("[sessions]\ntype = redis\nprefix = team:\nexpire = 30d 12h\n"
                           "url = redis://%%E5%%BA%%94%%E7%%94%%A8:p%%3Aw%%25d@localhost:%d/3",
                           port));
    talk(s, "a");
    assert_in_range(strtoll(redis("-n", "3", "TTL", "team:v1:{__anon__/s}:session"), NULL, 10),
                    30 * 86400, 30 * 86400 + 12 * 3600);
    assert_string_equal(redis("DBSIZE"), "0");
    assert_string_equal(shut_down(s), "");
}

TEST(chat_goes_on_over_a_unix_socket) {
    start_redis("");
    service *s = with_model(
        "[sessions]\ntype = redis\nurl = unix://:wrong@redis.sock?db=2\npassword = " PASSWORD);
    for (int i = 0; i < 2; i++) {
        model_will(s, "{'say':'ok'}");
        assert_string_equal(output_of(toolhost("chat", "--session", "s", "a")), "ok");
    }
    assert_string_equal(pluck(at(parse(redis("-n", "2", "GET", SESSION)), "messages"), "content"),
                        "a ok a ok");
    assert_string_equal(redis("-n", "2", "DBSIZE"), "1");
}

/* Both `check` and a turn must say it. */
static void assert_refused(const char *keys, const char *why) {
    with_model(th_text_starts(keys, "[") ? keys : fmt("[sessions]\n%s", keys));
    process *check = toolhost("check"), *turn = toolhost("chat", "a");
    assert_status(check, 1);
    assert_has(check->out, why);
    assert_status(turn, 1);
    assert_has(turn->err, why);
    assert_lacks(fmt("%s%s%s%s", check->out, check->err, turn->out, turn->err), "s3c");
}

static void assert_url_refused(const char *url, const char *why) {
    assert_refused(fmt("type = redis\nurl = %s", replaced(url, "HERE", fmt("127.0.0.1:%d", port))),
                   why);
}

TEST(a_wrong_key_type_or_password_is_named) {
    start_redis("");
    with_model(store(""));
    assert_status(toolhost("check"), 0);
    assert_string_equal(redis("DBSIZE"), "0");
    assert_refused(store("pasword = s3cret"), "unknown key \"pasword\" in [sessions]");
    assert_refused(store("pasword = s3cret"), "did you mean \"password\"?");
    assert_refused("type = reddis", "no plugin provides the [sessions] type \"reddis\"");
    assert_refused("type = redis", "[sessions] has no url");
    assert_refused(store("password = s3c"), "check the user and the password");
    assert_refused(store("timeout = soon"), "timeout must be a duration");
    assert_refused(store("expire = 0"), "expire must be a duration");
    assert_url_refused("redis://HERE", "set password under [sessions]");
    assert_url_refused("redis://s3c@HERE", "WRONGPASS");
    assert_url_refused("redis://:s3c/@s3c@HERE", "WRONGPASS");
    assert_url_refused("redis://:" ENCODED "@HERE/99", "DB index is out of range");
}

TEST(a_url_that_cannot_be_used_is_refused_without_being_shown) {
    start_redis("rename-command AUTH \"\"");
    assert_url_refused("redis://:s3c@HERE", "answered: "); /* Redis would quote the password */
    assert_url_refused("rediss://:s3c@HERE", "url asks for TLS");
    const char *const malformed[] = {
        "HERE",          "http://:s3c@HERE",         "redis://:s3c@HERE/x", "redis://HERE000000",
        "redis://[HERE", "redis://HERE?password=s3c"};
    for (size_t i = 0; i < TH_LENGTH(malformed); i++)
        assert_url_refused(malformed[i], "url must be such as");
    assert_refused(fmt("type = redis\nurl = unix://%s", repeat("x", 200)), "path is too long");
}
