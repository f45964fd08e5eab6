#include "mcp/serve_stdio.h"

#include "base/lines.h"
#include "base/text.h"
#include "mcp/server.h"

/* Past either, no more is read until the client or the tools catch up. */
enum { MAX_OPEN_REQUESTS = 4096, MAX_BACKLOG = 16 << 20 };

struct th_mcp_stdio {
    th_mcp_server *server;
    th_reader *reader;
    th_writer *writer;
    bool input_ended;
};

static void regulate(void *data) {
    th_mcp_stdio *stdio = data;
    th_reader_pause(stdio->reader, th_mcp_server_load(stdio->server) >= MAX_OPEN_REQUESTS ||
                                       th_writer_backlog(stdio->writer) >= MAX_BACKLOG);
}

static void on_line(void *data, const char *text, size_t length, bool cut) {
    th_mcp_server_receive(((th_mcp_stdio *)data)->server, text, length, cut);
    regulate(data);
}

static void on_end(void *data) { ((th_mcp_stdio *)data)->input_ended = true; }

static void send_message(void *data, const th_json *message) {
    th_writer *writer = ((th_mcp_stdio *)data)->writer;
    if (th_writer_backlog(writer) >= MAX_BACKLOG &&
        th_text_is(th_json_get_text(message, "method"), "notifications/progress"))
        return;
    th_buf *out = th_writer_buffer(writer);
    th_json_write(out, message);
    th_buf_putc(out, '\n');
}

th_mcp_stdio *th_mcp_stdio_new(th_toolkit *toolkit, int input, int output) {
    th_mcp_stdio *stdio = TH_NEW(th_mcp_stdio);
    stdio->server = th_mcp_server_new(toolkit, &(th_mcp_server_options){send_message, stdio});
    stdio->writer = th_writer_new(toolkit->loop, output, regulate, stdio);
    stdio->reader = th_reader_new(toolkit->loop, input,
                                  &(th_reader_options){on_line, on_end, stdio, TH_MAX_MESSAGE});
    return stdio;
}

bool th_mcp_stdio_is_done(const th_mcp_stdio *stdio) {
    return th_writer_failure(stdio->writer) ||
           (stdio->input_ended && !th_mcp_server_load(stdio->server) &&
            !th_writer_backlog(stdio->writer));
}

void th_mcp_stdio_free(th_mcp_stdio *stdio) {
    th_mcp_server_free(stdio->server);
    th_reader_free(stdio->reader);
    th_writer_free(stdio->writer);
    free(stdio);
}
