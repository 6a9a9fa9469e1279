/*
 * heaptrack records no build id, and another build's symbols would give plausible but wrong names.
 * For a raw trace, a file must therefore have the recorded segments to the byte. An interpreted
 * trace has no segments, but has lines to compare. In both, each address must follow a call.
 */
#include "import/formats/heap/heaptrack_code.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/number.h"
#include "base/symbols/paths.h"
#include "import/frames/demangle.h"
#include "import/frames/symbols.h"

enum {
    SMALLEST_PAGE = 4096,
    /* Each search reads all of the program, so give up on one that keeps failing. */
    MAX_BIAS_SEARCHES = 32
};

/* A program can be mapped no larger; this bounds a search through a damaged one. */
#define LARGEST_PROGRAM (UINT64_C(1) << 32)

struct module {
    char *path;
    bool is_program;
    bool is_loaded;
    bool sought;
    bool is_x86;
    uint64_t bias;
    VEC(struct loaded_segment) segments;
    struct symbols *symbols; /* NULL unless its file is here, and is the traced one */
};

struct traced_code {
    const struct reading *reading;
    uint64_t to_return;
    VEC(struct module) modules;
    struct bytes text; /* scratch */

    /* --exe, beside an interpreted trace */
    struct symbols *program;
    uint64_t program_bias; /* UNKNOWN until a call has been found in it */
    unsigned bias_searches;
};

struct traced_code *traced_code_create(const struct reading *reading, uint64_t to_return)
{
    struct traced_code *code = NEW(struct traced_code);
    code->reading = reading;
    code->to_return = to_return;
    code->program_bias = UNKNOWN;
    return code;
}

void traced_code_close(struct traced_code *code)
{
    if (!code)
        return;
    if (code->program && code->program_bias == UNKNOWN)
        sink_warn(code->reading->sink,
                  "%s does not have the calls and lines of %s, so it names no buffer",
                  code->reading->executable, code->reading->input->name);
    vec_each (struct module, module, &code->modules) {
        free(module->path);
        vec_free(&module->segments);
        symbols_close(module->symbols);
    }
    vec_free(&code->modules);
    bytes_free(&code->text);
    symbols_close(code->program);
    free(code);
}

/* Whether an x86-64 call instruction could end just before `address`. */
static bool follows_call(const struct symbols *symbols, uint64_t address)
{
    enum {
        DIRECT = 0xe8,
        DIRECT_LENGTH = 5,
        INDIRECT = 0xff,
        INDIRECT_CALL = 2, /* among the operations that share that opcode */
        LONGEST_INDIRECT = 7
    };
    for (uint64_t length = 2; length <= LONGEST_INDIRECT; length++) {
        const struct slice code = symbols_bytes(symbols, address - length);
        if (code.length < length)
            continue;
        const uint8_t opcode = (uint8_t)code.data[0];
        const unsigned operation = (uint8_t)code.data[1] >> 3U & 7U;
        if ((opcode == DIRECT && length == DIRECT_LENGTH) ||
            (opcode == INDIRECT && operation == INDIRECT_CALL))
            return true;
    }
    return false;
}

/* Raw traces */

void traced_code_unload_all(struct traced_code *code)
{
    vec_each (struct module, module, &code->modules)
        module->is_loaded = false;
}

void traced_code_load(struct traced_code *code, const struct loaded_module *loaded)
{
    vec_each (struct module, module, &code->modules) {
        if (module->bias == loaded->bias && slice_is(loaded->path, module->path)) {
            module->is_loaded = true;
            return;
        }
    }
    struct bytes path = {0};
    bytes_append(&path, loaded->path);
    struct module module = {.path = bytes_release(&path),
                            .is_program = loaded->is_program,
                            .is_loaded = true,
                            .bias = loaded->bias};
    for (size_t at = 0; at < loaded->segment_count; at++)
        vec_push(&module.segments, loaded->segments[at]);
    vec_push(&code->modules, module);
}

static struct module *module_at(struct traced_code *code, uint64_t address)
{
    vec_each (struct module, module, &code->modules)
        vec_each (const struct loaded_segment, segment, &module->segments)
            if (module->is_loaded && address - module->bias - segment->address < segment->size)
                return module;
    return NULL;
}

/* The last two segments hold the data, which may be larger in memory than in the file. */
static bool has_segments(const struct symbols *symbols, const struct module *module)
{
    const size_t count = module->segments.count;
    for (size_t at = 0; at < count; at++) {
        const struct loaded_segment *segment = &module->segments.items[at];
        const size_t in_file = symbols_bytes(symbols, segment->address).length;
        const bool may_grow = at > 0 && at + 2 >= count;
        if (may_grow ? in_file > segment->size : in_file != segment->size)
            return false;
    }
    const struct loaded_segment *last = vec_last(&module->segments);
    return symbols_end(symbols) == last->address + last->size;
}

static bool try_file(struct module *module, const char *path, struct error *failure)
{
    struct symbols *symbols = symbols_open(path, failure);
    if (!symbols)
        return false;
    if (!has_segments(symbols, module)) {
        symbols_reject(symbols, path);
        return error_set(failure, "%s is not the program that was traced: its segments differ",
                         path);
    }
    module->is_x86 = symbols_are_x86_64(symbols);
    module->symbols = symbols;
    return true;
}

/* Looks where the trace says, and then beside the trace. */
static void seek_file(struct traced_code *code, struct module *module)
{
    const struct reading *reading = code->reading;
    module->sought = true;
    if (module->is_program && reading->executable) {
        try_file(module, reading->executable, reading->input->error);
        return;
    }
    struct error failure = {0};
    char *folder = path_parent(reading->path);
    char *beside = path_join(folder, path_base(module->path));
    if (!try_file(module, module->path, &failure) && !try_file(module, beside, &failure) &&
        module->is_program)
        sink_warn(reading->sink, "%s; addresses stand for names until you give it with --exe",
                  failure.message);
    free(beside);
    free(folder);
}

static const struct symbol *calling_function(const struct module *module, uint64_t return_address)
{
    if (!module->symbols || (module->is_x86 && !follows_call(module->symbols, return_address)))
        return NULL;
    const struct symbol *symbol = symbols_at(module->symbols, return_address - 1);
    return symbol && symbol->is_function ? symbol : NULL;
}

/* Adds the function of `frame`, and inside it the one that was inlined there, if any. */
static void describe_source(struct traced_code *code, const struct module *module,
                            struct call_frame frame, uint64_t return_address, call_list *calls)
{
    struct sink *sink = code->reading->sink;
    const size_t first = calls->count;
    const struct source_line line = symbols_line(module->symbols, return_address - 1);
    if (line.inlined_function) {
        vec_push(calls, call_of_frame(sink, &frame));
        frame.function = demangle_symbol(line.inlined_function, &code->text);
    }
    frame.file = slice_of(line.file ? line.file : "");
    frame.line = line.line;
    vec_push(calls, call_of_frame(sink, &frame));
    calls_name_by_code(sink, &calls->items[first], calls->count - first, module->symbols,
                       return_address);
}

void traced_code_describe(struct traced_code *code, uint64_t address, call_list *calls)
{
    struct sink *sink = code->reading->sink;
    struct call_frame frame = {
        .function = slice_of(""), .file = slice_of(""), .module = slice_of(""), .address = address};
    struct module *module = module_at(code, address);
    if (!module) {
        vec_push(calls, call_of_frame(sink, &frame));
        return;
    }
    if (!module->sought)
        seek_file(code, module);

    const uint64_t return_address = address - module->bias + code->to_return;
    const struct symbol *function = calling_function(module, return_address);
    /* addr2line can look this up. */
    const struct label offset =
        label_printf("%.64s+0x%" PRIx64, path_base(module->path), return_address - 1);
    frame.module = slice_of(module->path);
    frame.function =
        function ? demangle_symbol(function->name, &code->text) : slice_of(offset.text);
    /* The runtime's lines are of no use to the user, and its debug files are slow to decompress. */
    if (function && !path_is_system(frame.module))
        describe_source(code, module, frame, return_address, calls);
    else
        vec_push(calls, call_of_frame(sink, &frame));
}

/* Interpreted traces */

static bool has_call_at(struct traced_code *code, uint64_t return_address, site_id place)
{
    if (!follows_call(code->program, return_address))
        return false;
    const struct site *site = sink_site_at(code->reading->sink, place);
    const struct source_line line = symbols_line(code->program, return_address - 1);
    const char *file = sink_text(code->reading->sink, site->file);
    return line.file && line.line == site->line &&
           strcmp(path_base(line.file), path_base(file)) == 0;
}

/* The trace does not say where the program was loaded, but the load bias is page-aligned. */
static uint64_t find_bias(struct traced_code *code, uint64_t return_address, site_id place)
{
    const uint64_t end = MIN(symbols_end(code->program), LARGEST_PROGRAM);
    uint64_t bias = UNKNOWN;
    for (uint64_t offset = return_address % SMALLEST_PAGE; offset < end; offset += SMALLEST_PAGE) {
        if (!has_call_at(code, offset, place))
            continue;
        if (bias != UNKNOWN)
            return UNKNOWN;
        bias = return_address - offset;
    }
    return bias;
}

void traced_code_name(struct traced_code *code, uint64_t address, site_id place, struct call *calls,
                      size_t count)
{
    const struct reading *reading = code->reading;
    if (reading->executable && !code->program)
        code->program = symbols_open(reading->executable, reading->input->error);
    if (!code->program || !sink_site_at(reading->sink, place)->line)
        return;

    const uint64_t return_address = address + code->to_return;
    if (code->program_bias == UNKNOWN && code->bias_searches++ < MAX_BIAS_SEARCHES)
        code->program_bias = find_bias(code, return_address, place);
    const uint64_t offset = return_address - code->program_bias;
    if (code->program_bias != UNKNOWN && has_call_at(code, offset, place))
        calls_name_by_code(reading->sink, calls, count, code->program, offset);
}
