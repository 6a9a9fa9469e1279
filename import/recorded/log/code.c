#include "import/recorded/log/code.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/fingerprint.h"
#include "base/number.h"
#include "base/symbols/frames.h"
#include "base/symbols/paths.h"
#include "collect/formats/trace_log.h"
#include "import/frames/demangle.h"

struct module {
    char *path;
    struct bytes build_id;
    uint64_t fingerprint; /* of a file without a build id; or 0 */
    bool is_program;
    bool is_python;
    bool was_searched;
    struct symbols *symbols;
    bool arrays_listed;
    global_list arrays;
};

struct logged_code {
    const struct reading *reading;
    struct intern module_keys;
    VEC(struct module) modules;
    struct intern call_keys;
    VEC(struct call_chain) calls;
    struct bytes text; /* scratch */
};

struct logged_code *logged_code_create(const struct reading *reading)
{
    struct logged_code *code = NEW(struct logged_code);
    code->reading = reading;
    vec_push(&code->modules, (struct module){.path = alloc_string(""), .was_searched = true});
    vec_extend(&code->calls, 1);
    return code;
}

void logged_code_close(struct logged_code *code)
{
    vec_each (struct module, module, &code->modules) {
        free(module->path);
        bytes_free(&module->build_id);
        symbols_close(module->symbols);
        vec_free(&module->arrays);
    }
    intern_free(&code->module_keys);
    vec_free(&code->modules);
    intern_free(&code->call_keys);
    vec_free(&code->calls);
    bytes_free(&code->text);
    free(code);
}

module_id logged_code_add_module(struct logged_code *code, struct slice path, struct slice build_id,
                                 uint64_t fingerprint, enum log_module_kind kind)
{
    bytes_assign(&code->text, path);
    bytes_append_byte(&code->text, '\0');
    bytes_append(&code->text, build_id);
    bytes_append(&code->text, INTERN_WORDS(fingerprint));
    const module_id id = intern_add(&code->module_keys, bytes_slice(&code->text));
    if (id == code->modules.count) {
        struct module module = {.path = alloc_string(bytes_string(&code->text)),
                                .fingerprint = fingerprint,
                                .is_program = kind == LOG_MODULE_PROGRAM,
                                .is_python = kind == LOG_MODULE_PYTHON,
                                .was_searched = kind == LOG_MODULE_PYTHON};
        bytes_assign(&module.build_id, build_id);
        vec_push(&code->modules, module);
    }
    return id;
}

/* Checks the build, since another build's symbols would give plausible but wrong names. */
static bool try_file(struct module *module, const char *path, struct error *failure)
{
    struct symbols *symbols = symbols_open(path, failure);
    if (!symbols)
        return false;
    char buffer[1 << 14];
    if (!slice_equals(symbols_build_id(symbols), bytes_slice(&module->build_id)) ||
        (module->fingerprint &&
         module->fingerprint != fingerprint_of_file(path, buffer, sizeof buffer))) {
        symbols_reject(symbols, path);
        return error_set(failure, "%s is another build than the one that was recorded", path);
    }
    module->symbols = symbols;
    return true;
}

/* Looks where the log says, then at --exe, then beside the log. */
static void find_file(const struct reading *reading, struct module *module)
{
    struct error failure = {0};
    char *folder = path_parent(reading->path);
    char *beside = path_join(folder, path_base(module->path));
    const bool may_be_named = reading->executable && module->is_program;
    const bool found = (may_be_named && !module->build_id.length &&
                        try_file(module, reading->executable, &failure)) ||
                       try_file(module, module->path, &failure) ||
                       (may_be_named && try_file(module, reading->executable, &failure)) ||
                       try_file(module, beside, &failure);
    if (!found && !path_is_system(slice_of(module->path)) && module->path[0] == '/')
        sink_warn(reading->sink, "%s; addresses stand for its names until you %s", failure.message,
                  module->is_program ? "give it with --exe" : "put it beside the logs");
    free(beside);
    free(folder);
}

struct symbols *logged_code_symbols(struct logged_code *code, module_id id)
{
    struct module *module = &code->modules.items[id];
    if (!module->was_searched)
        find_file(code->reading, module);
    module->was_searched = true;
    return module->symbols;
}

int64_t logged_code_program_modified(const struct logged_code *code, module_id id)
{
    const struct module *module = &code->modules.items[id];
    return module->is_program ? path_modified(module->path) : 0;
}

const global_list *logged_code_static_arrays(struct logged_code *code, module_id id)
{
    struct module *module = &code->modules.items[id];
    struct symbols *symbols = module->arrays_listed || path_is_system(slice_of(module->path))
                                  ? NULL
                                  : logged_code_symbols(code, id);
    module->arrays_listed = true;
    /* Their names take a pass through all the debug information, which most programs are spared. */
    if (symbols && symbols_data_size(symbols) >= SINK_LEAST_STATIC_TOTAL)
        module->arrays =
            globals_of(code->reading->sink, symbols, module->path, SINK_LEAST_STATIC_ARRAY);
    return &module->arrays;
}

/* Without a symbol, returns MODULE+OFFSET of the function's start, or "" for runtime code. */
static struct slice function_at(struct logged_code *code, module_id id, uint64_t address)
{
    const struct symbols *symbols = logged_code_symbols(code, id);
    const struct symbol *symbol = symbols ? symbols_at(symbols, address) : NULL;
    if (symbol && symbol->is_function)
        return demangle_symbol(symbol->name, &code->text);
    const char *path = code->modules.items[id].path;
    code->text.length = 0;
    if (!id || path_is_system(slice_of(path)))
        return slice_of("");
    if (symbols && symbols_is_in_plt(symbols, address))
        return slice_of("(PLT)");
    const uint64_t start = symbols ? symbols_function_start(symbols, address) : address;
    if (symbols && code->modules.items[id].is_program && start == symbols_entry(symbols))
        return slice_of("_start");
    bytes_printf(&code->text, "%.64s+0x%" PRIx64, path_base(path), start);
    return slice_of(bytes_string(&code->text));
}

/*
 * Adds the functions around the innermost that is the user's, and leaves `frame` with that one's
 * name. Those of system headers are left out.
 */
static void add_inlining_calls(struct logged_code *code, struct symbols *symbols,
                               struct call_frame *frame, struct call_chain *chain)
{
    size_t count;
    const struct source_frame *frames = symbols_frames(symbols, frame->address - 1, &count);
    struct call_frame outer = *frame;
    outer.address = 0; /* all the code of one inlined call has the same stack */
    outer.inlines = true;
    for (size_t at = count - 1, host = at; at-- > 0;) {
        const struct source_frame *inner = &frames[at];
        if (!inner->function || (inner->file && path_is_system(slice_of(inner->file))))
            continue;
        outer.file = slice_of(frames[host].file ? frames[host].file : "");
        outer.line = frames[host].line;
        if (chain->count + 1 < LONGEST_CALL_CHAIN)
            chain->calls[chain->count++] = call_of_frame(code->reading->sink, &outer);
        outer.function = frame->function =
            demangle_symbol(inner->linker_name ? inner->linker_name : inner->function, &code->text);
        host = at;
    }
}

static struct call describe_python_line(struct sink *sink, const struct module *module,
                                        uint64_t line)
{
    const struct call_frame frame = {.function = bytes_slice(&module->build_id),
                                     .file = slice_of(module->path),
                                     .line = line,
                                     .module = slice_of(module->path),
                                     .is_caller = true};
    struct call call = call_of_frame(sink, &frame);
    call.named = NULL; /* names are read only from C and Fortran */
    return call;
}

static struct call_chain describe_call(struct logged_code *code, module_id id, uint64_t address)
{
    struct sink *sink = code->reading->sink;
    if (code->modules.items[id].is_python)
        return (struct call_chain){
            1, {describe_python_line(sink, &code->modules.items[id], address - 1)}};
    struct symbols *symbols = logged_code_symbols(code, id);
    struct call_frame frame = {.function = function_at(code, id, address - 1),
                               .file = slice_of(""),
                               .module = slice_of(code->modules.items[id].path),
                               .address = address,
                               .is_caller = true};
    /* The runtime's lines are of no use to the user, and its debug files are slow to decompress. */
    if (!symbols || path_is_system(frame.module))
        return (struct call_chain){1, {call_of_frame(sink, &frame)}};

    struct call_chain chain = {0};
    const struct source_line line = symbols_line(symbols, address - 1);
    const struct wrapping wrapping = symbols_wrapping(symbols, address - 1);
    if (line.inlined_function && wrapping.caller.line) {
        /* A block belongs to the caller of an allocation wrapper, even if that is inlined too. */
        struct call_frame outer = frame;
        outer.file = slice_of(wrapping.caller.file ? wrapping.caller.file : "");
        outer.line = wrapping.caller.line;
        outer.inlines = true;
        chain.calls[chain.count++] = call_of_frame(sink, &outer);
        frame.function = demangle_symbol(line.inlined_function, &code->text);
    } else if (line.inlined_function) {
        add_inlining_calls(code, symbols, &frame, &chain);
    }
    frame.file = slice_of(line.file ? line.file : "");
    frame.line = line.line;
    struct call call = call_of_frame(sink, &frame);
    if (wrapping.outer_scopes && chain.count)
        chain.calls[0].forwards_result = wrapping.whole_symbol;
    call.forwards_result |= wrapping.outer_scopes || wrapping.whole_symbol;
    chain.calls[chain.count++] = call;
    calls_name_by_code(sink, chain.calls, chain.count, symbols, address);
    return chain;
}

struct call_chain logged_code_call(struct logged_code *code, module_id module, uint64_t address)
{
    const uint32_t id = intern_add(&code->call_keys, INTERN_WORDS(module, address));
    if (id == code->calls.count) {
        const struct call_chain chain = describe_call(code, module, address);
        vec_push(&code->calls, chain);
    }
    return code->calls.items[id];
}

bool logged_code_is_probe(struct logged_code *code, module_id module, uint64_t address)
{
    struct symbols *symbols = path_is_system(slice_of(code->modules.items[module].path))
                                  ? NULL
                                  : logged_code_symbols(code, module);
    size_t count = 0;
    const struct source_frame *frames =
        symbols ? symbols_frames(symbols, address - 1, &count) : NULL;
    return count && frames->column == TRACE_PROBE_COLUMN;
}

struct site logged_code_function(struct logged_code *code, module_id module, uint64_t address)
{
    struct sink *sink = code->reading->sink;
    const struct slice path = slice_of(code->modules.items[module].path);
    const struct slice name = function_at(code, module, address);
    struct site site = {.kind = SITE_FUNCTION};
    site.name = sink_string(sink, name.length ? name : slice_after_last(path, '/'));
    if (!site.name)
        site.name = sink_string(sink, slice_of(label_printf("0x%" PRIx64, address).text));
    site.function = site.name;
    site.module = sink_string(sink, slice_after_last(path, '/'));

    struct symbols *symbols = path_is_system(path) ? NULL : logged_code_symbols(code, module);
    if (symbols) {
        const struct source_line line = symbols_function_line(symbols, address);
        site.file = sink_string(sink, slice_of(line.file ? line.file : ""));
        site.line = line.line;
    }
    site.runtime = frame_is_runtime(name, slice_of(sink_text(sink, site.file)), path);
    return site;
}
