/* A tool for each type, which gives its argument back. */
#include <toolhost/plugin.h>

#include <inttypes.h>

#define ECHO(type)                                \
    static type echo_##type(type x) { return x; } \
    TH_TOOL(type, echo_##type, "Echo.", TH_PARAMS((type, x, "")), .name = #type)

ECHO(bool);
ECHO(int8_t);
ECHO(int16_t);
ECHO(int32_t);
ECHO(int64_t);
ECHO(uint8_t);
ECHO(uint16_t);
ECHO(uint32_t);
ECHO(uint64_t);
ECHO(int);
ECHO(long);
ECHO(size_t);
ECHO(float);
ECHO(double);
ECHO(th_string);

static void nothing(void) {}
TH_TOOL(void, nothing, "Return nothing.", TH_NO_PARAMS);

/* More than fit in registers, of mixed classes. */
static const char *sixteen(int8_t a, double b, uint16_t c, float d, int64_t e, bool f,
                           const char *g, double h, th_call *call, int i, float j, uint8_t k,
                           double l, long m, float n, int16_t o, uint64_t p) {
    return th_format(call, "%d %g %d %g %" PRId64 " %d %s %g %d %g %d %g %ld %g %d %" PRIu64, a, b,
                     c, d, e, f, g, h, i, j, k, l, m, n, o, p);
}
TH_TOOL(th_string, sixteen, "Take the most parameters.",
        TH_PARAMS((int8_t, a, ""), (double, b, ""), (uint16_t, c, ""), (float, d, ""),
                  (int64_t, e, ""), (bool, f, ""), (th_string, g, ""), (double, h, ""), TH_CALL,
                  (int, i, ""), (float, j, ""), (uint8_t, k, ""), (double, l, ""), (long, m, ""),
                  (float, n, ""), (int16_t, o, ""), (uint64_t, p, "")));

TH_PLUGIN("types", "1.0.0",
          TH_TOOLS(echo_bool, echo_int8_t, echo_int16_t, echo_int32_t, echo_int64_t, echo_uint8_t,
                   echo_uint16_t, echo_uint32_t, echo_uint64_t, echo_int, echo_long, echo_size_t,
                   echo_float, echo_double, echo_th_string, nothing, sixteen));
