/* The toolhost plugin SDK. A plugin includes this header and links against nothing of ours:
 *
 *     static double add(double a, double b) { return a + b; }
 *
 *     TH_TOOL(double, add, "Add two numbers.",
 *             TH_PARAMS((double, a, "First addend"), (double, b, "Second addend")),
 *             .read_only = true, .concurrency_safe = true);
 *
 *     TH_PLUGIN("maths", "1.0.0", TH_TOOLS(add));
 *
 *     cc -shared -fPIC -Wl,-Bsymbolic -I sdk/include maths.c -o plugins/maths.so
 *
 * The macros fill constant tables, reached from the one exported symbol, `toolhost_plugin`.
 * Each struct begins with its own size and only ever grows at the end, and zero is the default
 * of every field, so a plugin keeps working in later hosts. All text is UTF-8.
 * Names that end in an underscore are private to this header. */
#ifndef TOOLHOST_PLUGIN_H
#define TOOLHOST_PLUGIN_H

#include <assert.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

/* A host refuses a plugin whose number is higher than its own. */
#define TH_ABI_VERSION 1
/* Parameters of one tool, not counting TH_CALL. */
#define TH_MAX_PARAMS 16

/* ---- The host's services ---------------------------------------------------------------- */

/* One call of a tool, or of the plugin's start or stop function. It is valid until that function
 * returns. Until then, any thread may pass it to the functions below. */
typedef struct th_call th_call;

typedef enum { TH_LOG_DEBUG, TH_LOG_INFO, TH_LOG_WARNING, TH_LOG_ERROR } th_log_level;

/* Use the th_ functions below rather than this table. The host copies every string that it is
 * given, and whatever it returns lives until the call ends. */
typedef struct th_services {
    uint32_t size;
    void *(*allocate)(th_call *call, size_t size);
    void (*fail)(th_call *call, const char *message);
    bool (*given)(th_call *call, const char *parameter);
    const char *(*setting)(th_call *call, const char *key);
    void (*log)(th_call *call, uint32_t level, const char *message);
    void (*progress)(th_call *call, double done, double total, const char *message);
    bool (*cancelled)(th_call *call);
    const char *(*fact)(th_call *call, const char *name, const char *key);
    void (*set_state)(th_call *call, const char *key, const char *value);
    void (*stream)(th_call *call, const char *text);
} th_services;

struct th_call {
    const th_services *services;
};

#define TH_PRINTF_(at, first) __attribute__((format(printf, at, first)))
#define TH_API_ __attribute__((unused)) static inline

/* Zeroed memory that the host frees when the call ends. If there is not enough, the call is
 * marked as failed and this returns NULL. */
TH_API_ void *th_alloc(th_call *call, size_t size) { return call->services->allocate(call, size); }

TH_API_ TH_PRINTF_(2, 0) const char *th_vformat(th_call *call, const char *format, va_list values) {
    va_list again;
    va_copy(again, values);
    int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    char *text = (char *)th_alloc(call, length < 0 ? SIZE_MAX : (size_t)length + 1);
    if (!text)
        return "";
    vsnprintf(text, (size_t)length + 1, format, values);
    return text;
}

#define TH_FORMAT_INTO_(text, call, format)              \
    va_list values;                                      \
    va_start(values, format);                            \
    const char *text = th_vformat(call, format, values); \
    va_end(values)

/* Formats like printf. The text lives until the call ends, so a tool may return it. Never NULL. */
TH_API_ TH_PRINTF_(2, 3) const char *th_format(th_call *call, const char *format, ...) {
    TH_FORMAT_INTO_(text, call, format);
    return text;
}

/* Makes the call end as an error with this message, whatever the function then returns. The first
 * message stands. In a start function, it keeps the plugin from being offered. */
TH_API_ TH_PRINTF_(2, 3) void th_fail(th_call *call, const char *format, ...) {
    TH_FORMAT_INTO_(text, call, format);
    call->services->fail(call, text);
}

/* Writes a line to the host's log, under the plugin's name. The model does not see it. */
TH_API_ TH_PRINTF_(3, 4) void th_log(th_call *call, th_log_level level, const char *format, ...) {
    TH_FORMAT_INTO_(text, call, format);
    call->services->log(call, (uint32_t)level, text);
}

/* Whether the caller, or a preset, gave this parameter a value. */
TH_API_ bool th_given(th_call *call, const char *parameter) {
    return call->services->given(call, parameter);
}

/* The value of `setting.KEY` in the plugin's config section, or `fallback`. It lives until the
 * call ends: a start function copies what it wants to keep. */
TH_API_ const char *th_setting(th_call *call, const char *key, const char *fallback) {
    const char *value = call->services->setting(call, key);
    return value ? value : fallback;
}

/* Tells a caller who asked how far the work is. `done` must grow from one report to the next;
 * `total` is 0 if unknown; `message` may be NULL. */
TH_API_ void th_progress(th_call *call, double done, double total, const char *message) {
    call->services->progress(call, done, total, message);
}

/* Whether the caller has gone or the deadline has passed. Long work should look, and return. */
TH_API_ bool th_cancelled(th_call *call) { return call->services->cancelled(call); }

/* Shows a person some output now. The model sees only the function's result. */
TH_API_ TH_PRINTF_(2, 3) void th_stream(th_call *call, const char *format, ...) {
    TH_FORMAT_INTO_(text, call, format);
    call->services->stream(call, text);
}

/* The ids of the conversation, or NULL where there is none. */
TH_API_ const char *th_session_id(th_call *call) {
    return call->services->fact(call, "session", NULL);
}
TH_API_ const char *th_user_id(th_call *call) { return call->services->fact(call, "user", NULL); }

/* A member of the request's `meta`: its text if it is a string, else its JSON; NULL if absent.
 * With a NULL key, the JSON of the whole. */
TH_API_ const char *th_meta(th_call *call, const char *key) {
    return call->services->fact(call, "meta", key);
}

/* The last `.messages` messages of the conversation, oldest first, as a JSON array of
 * {"role", "content"}. NULL unless the tool has that option. */
TH_API_ const char *th_messages(th_call *call) {
    return call->services->fact(call, "messages", NULL);
}

/* The plugin's own state in this session, which is stored with it. th_state returns NULL for a key
 * that is not set, and a NULL value removes one. Changes are kept when the call is answered. */
TH_API_ const char *th_state(th_call *call, const char *key) {
    return call->services->fact(call, "state", key);
}
TH_API_ void th_set_state(th_call *call, const char *key, const char *value) {
    call->services->set_state(call, key, value);
}

/* ---- The tables ------------------------------------------------------------------------- */

#ifdef __cplusplus
#define TH_ZERO_ = {} /* keeps -Wextra quiet about the options that an annotation leaves out */
#else
#define TH_ZERO_
#endif

typedef enum {
    TH_KIND_VOID,
    TH_KIND_CALL,
    TH_KIND_BOOL,
    TH_KIND_SIGNED,
    TH_KIND_UNSIGNED,
    TH_KIND_FLOAT,
    TH_KIND_STRING
} th_kind;

typedef struct th_type_def {
    uint32_t size;
    uint32_t kind;    /* a th_kind */
    uint32_t width;   /* sizeof the C type */
    const char *name; /* as C spells it */
} th_type_def;

typedef struct th_param_def {
    uint32_t size;
    const th_type_def *type;
    const char *name;
    const char *description;
    /* Options: */
    const char *default_value TH_ZERO_; /* JSON, so a string's default has its own quotes */
    bool optional TH_ZERO_;             /* no default: 0 or NULL when left out; see th_given */
} th_param_def;

typedef struct th_tool_options {
    uint32_t size;
    const char *name TH_ZERO_;      /* default: the function's */
    const char *group TH_ZERO_;     /* default: none, so the tool is always equipped */
    bool read_only TH_ZERO_;        /* it changes nothing */
    bool concurrency_safe TH_ZERO_; /* it may run beside any other call, in any order */
    bool thread_safe TH_ZERO_;      /* it does its own locking, but its order matters */
    uint32_t messages TH_ZERO_;     /* how many recent messages th_messages gives it */
} th_tool_options;

typedef struct th_tool_def {
    uint32_t size;
    uint32_t param_count;
    const char *symbol; /* the function's name in C */
    void (*function)(void);
    const char *description;
    const th_type_def *result;
    const th_param_def *params; /* an array, whose stride is its first element's size */
    const th_tool_options *options;
} th_tool_def;

typedef struct th_group_def {
    uint32_t size;
    const char *name TH_ZERO_;
    const char *description TH_ZERO_;
    /* Options: */
    bool active TH_ZERO_; /* a new session starts with it equipped */
} th_group_def;

typedef struct th_plugin_options {
    uint32_t size;
    /* Declared with TH_GROUPS: an array that ends with an element of size 0. */
    const th_group_def *groups TH_ZERO_;
    /* Runs once, on a pool thread, before any tool. */
    void (*start)(th_call *call) TH_ZERO_;
    /* Runs once, on a pool thread, after the last tool has returned, unless start failed. */
    void (*stop)(th_call *call) TH_ZERO_;
} th_plugin_options;

typedef struct th_plugin_def {
    uint32_t size;
    uint32_t abi_version;
    const char *name;
    const char *version;
    const th_tool_def *const *tools; /* ends with NULL */
    const th_plugin_options *options;
} th_plugin_def;

/* ---- The types that an annotation can name ---------------------------------------------- */

/* An argument lives until the call ends. A result is copied as soon as the function returns, and
 * is never freed: return a literal, a static, an argument or what th_format gave. */
typedef const char *th_string;
typedef th_call *th_call_pointer;

/* clang-format off */
#define TH_TYPE_(id, kind, width, name) \
    __attribute__((unused)) static const th_type_def id = {sizeof(th_type_def), kind, width, name}
#define TH_SCALAR_(type, kind) TH_TYPE_(th_type_##type, kind, sizeof(type), #type)

TH_TYPE_(th_type_void, TH_KIND_VOID, 0, "void");
TH_TYPE_(th_type_th_call_pointer, TH_KIND_CALL, sizeof(void *), "th_call *");
/* Before C23, `bool` is a macro for `_Bool`. */
TH_TYPE_(th_type_bool, TH_KIND_BOOL, sizeof(bool), "bool");
#ifndef __cplusplus
TH_TYPE_(th_type__Bool, TH_KIND_BOOL, sizeof(bool), "bool");
#endif
TH_SCALAR_(int8_t, TH_KIND_SIGNED);   TH_SCALAR_(uint8_t, TH_KIND_UNSIGNED);
TH_SCALAR_(int16_t, TH_KIND_SIGNED);  TH_SCALAR_(uint16_t, TH_KIND_UNSIGNED);
TH_SCALAR_(int32_t, TH_KIND_SIGNED);  TH_SCALAR_(uint32_t, TH_KIND_UNSIGNED);
TH_SCALAR_(int64_t, TH_KIND_SIGNED);  TH_SCALAR_(uint64_t, TH_KIND_UNSIGNED);
TH_SCALAR_(int, TH_KIND_SIGNED);      TH_SCALAR_(unsigned, TH_KIND_UNSIGNED);
TH_SCALAR_(long, TH_KIND_SIGNED);     TH_SCALAR_(size_t, TH_KIND_UNSIGNED);
TH_SCALAR_(short, TH_KIND_SIGNED);    TH_SCALAR_(th_string, TH_KIND_STRING);
TH_SCALAR_(float, TH_KIND_FLOAT);     TH_SCALAR_(double, TH_KIND_FLOAT);

/* ---- The annotations -------------------------------------------------------------------- */

/* TH_TOOL(result type, function, "description", TH_PARAMS(...) or TH_NO_PARAMS, options...);
 * The options are the fields of th_tool_options. */
#define TH_TOOL(result, function, description, ...) \
    TH_TOOL_(result, function, #function, description, __VA_ARGS__, )

/* Each parameter is (type, name, "description", options...), or TH_CALL for a th_call *.
 * The options are the last fields of th_param_def. */
#define TH_PARAMS(...) (TH_COUNT_(__VA_ARGS__), __VA_ARGS__)
#define TH_NO_PARAMS (0, (void, none, ""))
#define TH_CALL (th_call_pointer, call, "")

/* TH_GROUPS(variable, ("name", "description", options...), ...); for `.groups = variable`. */
#define TH_GROUPS(variable, ...) \
    static const th_group_def variable[] = {TH_MAP_(TH_GROUP_, __VA_ARGS__), {.size = 0}}

/* TH_PLUGIN("name", "version", TH_TOOLS(function, ...), options...); once, after the tools.
 * The options are the fields of th_plugin_options. */
#define TH_PLUGIN(name, version, ...) TH_PLUGIN_(name, version, __VA_ARGS__, )
#define TH_TOOLS(...) (__VA_ARGS__)

/* ---- How the annotations expand --------------------------------------------------------- */

#ifdef __cplusplus
#define TH_EXPORT_ extern "C" __attribute__((visibility("default")))
#define TH_CHECK_(function, result, types, message) \
    static_assert([](auto *none) { \
        return requires { static_cast<decltype(none)>(&function); }; \
    }(static_cast<result (*) types>(nullptr)), message)
#else
#define TH_EXPORT_ \
    extern const th_plugin_def toolhost_plugin; __attribute__((visibility("default")))
#define TH_CHECK_(function, result, types, message) \
    static_assert(_Generic(&function, result (*) types: 1, default: 0), message)
#endif

#define TH_TOOL_(result, function, symbol, description, params, ...) \
    TH_CHECK_(function, result, (TH_TYPES_ params), \
              "TH_TOOL: the types given for " symbol " differ from its prototype"); \
    static const th_param_def th_params_##function[] = {TH_PARAM_DEFS_ params}; \
    static const th_tool_options th_options_##function = { \
        .size = sizeof(th_tool_options), __VA_ARGS__}; \
    static const th_tool_def th_tool_def_##function[] = {{ \
        sizeof(th_tool_def), TH_FIRST_ params, symbol, \
        (void (*)(void))(result (*)(TH_TYPES_ params))function, description, \
        &th_type_##result, th_params_##function, &th_options_##function}}

#define TH_PLUGIN_(name, version, tools, ...) \
    static_assert(sizeof(TH_QUOTE_(TH_HEAD_(TH_SKIP256_ tools))) == 1, \
                  "TH_TOOLS: a plugin can have at most 256 tools"); \
    static const th_tool_def *const th_tools_[] = {TH_REFS256_ tools NULL}; \
    static const th_plugin_options th_plugin_options_ = { \
        .size = sizeof(th_plugin_options), __VA_ARGS__}; \
    TH_EXPORT_ const th_plugin_def toolhost_plugin = { \
        sizeof(th_plugin_def), TH_ABI_VERSION, name, version, th_tools_, &th_plugin_options_}

#define TH_TYPES_(count, ...) TH_MAP_(TH_FIRST_, __VA_ARGS__)
#define TH_PARAM_DEFS_(count, ...) TH_MAP_(TH_PARAM_, __VA_ARGS__)
#define TH_PARAM_(...) TH_PARAM_FIELDS_(__VA_ARGS__, )
#define TH_PARAM_FIELDS_(t, n, d, ...) \
    {.size = sizeof(th_param_def), .type = &th_type_##t, .name = #n, .description = d, __VA_ARGS__}
#define TH_GROUP_(...) TH_GROUP_FIELDS_(__VA_ARGS__, )
#define TH_GROUP_FIELDS_(n, d, ...) \
    {.size = sizeof(th_group_def), .name = n, .description = d, __VA_ARGS__}

#define TH_FIRST_(first, ...) first
#define TH_HEAD_(...) TH_FIRST_(__VA_ARGS__, )
#define TH_QUOTE_(text) TH_QUOTED_(text)
#define TH_QUOTED_(text) #text
#define TH_JOIN_(a, b) TH_JOINED_(a, b)
#define TH_JOINED_(a, b) a##b##_

/* Applies a macro to each of up to 17 tuples. */
#define TH_MAP_(m, ...) TH_JOIN_(TH_MAP, TH_COUNT_(__VA_ARGS__))(m, __VA_ARGS__)
#define TH_COUNT_(...) \
    TH_25TH_(__VA_ARGS__, TH_OVER_, TH_OVER_, TH_OVER_, TH_OVER_, TH_OVER_, TH_OVER_, TH_OVER_, \
             17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, )
#define TH_25TH_(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, ...) y
#define TH_OVER_ _takes_at_most_16_parameters_or_groups
#define TH_MAP1_(m, a) m a
#define TH_MAP2_(m, a, ...) m a, TH_MAP1_(m, __VA_ARGS__)
#define TH_MAP3_(m, a, ...) m a, TH_MAP2_(m, __VA_ARGS__)
#define TH_MAP4_(m, a, ...) m a, TH_MAP3_(m, __VA_ARGS__)
#define TH_MAP5_(m, a, ...) m a, TH_MAP4_(m, __VA_ARGS__)
#define TH_MAP6_(m, a, ...) m a, TH_MAP5_(m, __VA_ARGS__)
#define TH_MAP7_(m, a, ...) m a, TH_MAP6_(m, __VA_ARGS__)
#define TH_MAP8_(m, a, ...) m a, TH_MAP7_(m, __VA_ARGS__)
#define TH_MAP9_(m, a, ...) m a, TH_MAP8_(m, __VA_ARGS__)
#define TH_MAP10_(m, a, ...) m a, TH_MAP9_(m, __VA_ARGS__)
#define TH_MAP11_(m, a, ...) m a, TH_MAP10_(m, __VA_ARGS__)
#define TH_MAP12_(m, a, ...) m a, TH_MAP11_(m, __VA_ARGS__)
#define TH_MAP13_(m, a, ...) m a, TH_MAP12_(m, __VA_ARGS__)
#define TH_MAP14_(m, a, ...) m a, TH_MAP13_(m, __VA_ARGS__)
#define TH_MAP15_(m, a, ...) m a, TH_MAP14_(m, __VA_ARGS__)
#define TH_MAP16_(m, a, ...) m a, TH_MAP15_(m, __VA_ARGS__)
#define TH_MAP17_(m, a, ...) m a, TH_MAP16_(m, __VA_ARGS__)

/* TH_TOOLS is padded with empty names, which paste to `th_tool_def_` and so become NULL. Unlike a
 * recursive macro, this keeps the compiler's report of a misspelt name short. */
#define th_tool_def_ NULL
#define TH_REF_(function) th_tool_def_##function,
#define TH_TAKE4_(a, b, c, d, ...) TH_REF_(a) TH_REF_(b) TH_REF_(c) TH_REF_(d)
#define TH_DROP4_(a, b, c, d, ...) __VA_ARGS__
#define TH_REFS4_(...) TH_TAKE4_(__VA_ARGS__, , , , )
#define TH_SKIP4_(...) TH_DROP4_(__VA_ARGS__, , , , )
#define TH_SKIP16_(...) TH_SKIP4_(TH_SKIP4_(TH_SKIP4_(TH_SKIP4_(__VA_ARGS__))))
#define TH_SKIP64_(...) TH_SKIP16_(TH_SKIP16_(TH_SKIP16_(TH_SKIP16_(__VA_ARGS__))))
#define TH_SKIP256_(...) TH_SKIP64_(TH_SKIP64_(TH_SKIP64_(TH_SKIP64_(__VA_ARGS__))))
#define TH_REFS16_(...) TH_REFS4_(__VA_ARGS__) TH_REFS4_(TH_SKIP4_(__VA_ARGS__)) \
    TH_REFS4_(TH_SKIP4_(TH_SKIP4_(__VA_ARGS__))) \
    TH_REFS4_(TH_SKIP4_(TH_SKIP4_(TH_SKIP4_(__VA_ARGS__))))
#define TH_REFS64_(...) TH_REFS16_(__VA_ARGS__) TH_REFS16_(TH_SKIP16_(__VA_ARGS__)) \
    TH_REFS16_(TH_SKIP16_(TH_SKIP16_(__VA_ARGS__))) \
    TH_REFS16_(TH_SKIP16_(TH_SKIP16_(TH_SKIP16_(__VA_ARGS__))))
#define TH_REFS256_(...) TH_REFS64_(__VA_ARGS__) TH_REFS64_(TH_SKIP64_(__VA_ARGS__)) \
    TH_REFS64_(TH_SKIP64_(TH_SKIP64_(__VA_ARGS__))) \
    TH_REFS64_(TH_SKIP64_(TH_SKIP64_(TH_SKIP64_(__VA_ARGS__))))
/* clang-format on */

#endif
