/*
 * Finds the ELF files of an instruction trace. Another build's symbols would give plausible but
 * wrong names, so a file is used only if it has the call instructions that the trace saw.
 */
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/symbols/paths.h"
#include "import/instructions/state.h"

enum {
    DIRECT_CALL_OPCODE = 0xe8,
    DIRECT_CALL_LENGTH = 5,
    /* Where Valgrind loads a position-independent program. */
    VALGRIND_PIE_BIAS = 0x108000,
    /* Without modules to go by, a longer jump than this is taken to leave its function. */
    FAR_JUMP = 4 << 20
};

static char *copy_of(struct slice text)
{
    struct bytes copy = {0};
    bytes_append(&copy, text);
    return bytes_release(&copy);
}

void code_set_program(struct code *code, struct slice path)
{
    free(code->program_path);
    code->program_path = copy_of(path);
}

void code_add_module(struct code *code, const struct code_module *added)
{
    for (module_id id = 1; id < code->modules.count; id++) {
        struct module *module = &code->modules.items[id];
        if (!slice_is(added->path, module->path))
            continue;
        if (module->bias == added->bias) {
            module->start = MIN(module->start, added->start);
            module->end = MAX(module->end, added->end);
        }
        /* An unknown bias adds nothing. Another known bias means that the file was loaded again. */
        if (module->bias == added->bias || added->bias == UNKNOWN)
            return;
    }
    vec_push(&code->modules, (struct module){
                                 .path = copy_of(added->path),
                                 .is_program = added->path.length == 0,
                                 .is_runtime = path_is_system(added->path),
                                 .bias = added->bias,
                                 .start = added->start,
                                 .end = added->end,
                             });
}

module_id modules_find(const struct code *code, uint64_t address)
{
    module_id nearest = 0;
    for (module_id id = 1; id < code->modules.count; id++) {
        const uint64_t start = code->modules.items[id].start;
        if (start <= address && start >= code->modules.items[nearest].start)
            nearest = id;
    }
    const uint64_t end = code->modules.items[nearest].end;
    return end == 0 || address < end ? nearest : 0;
}

static bool is_direct_call_to(struct slice bytes, const struct node *call, uint64_t target)
{
    int32_t distance;
    if (bytes.length < DIRECT_CALL_LENGTH || (uint8_t)bytes.data[0] != DIRECT_CALL_OPCODE)
        return false;
    memcpy(&distance, bytes.data + 1, sizeof distance);
    return call->address + DIRECT_CALL_LENGTH + (uint64_t)(int64_t)distance == target;
}

/* Nine in ten must match: Valgrind redirects a few calls, and a signal can look like one. */
static bool has_traced_calls(const struct code *code, module_id id, const struct symbols *symbols,
                             uint64_t bias)
{
    uint64_t calls = 0;
    uint64_t matches = 0;
    vec_each (const struct node, node, &code->nodes) {
        if (node->module != id || !node->callee || node->length != DIRECT_CALL_LENGTH ||
            node->loads)
            continue;
        calls++;
        matches += is_direct_call_to(symbols_bytes(symbols, node->address - bias), node,
                                     code->nodes.items[node->callee].address);
    }
    return matches * 10 >= calls * 9;
}

static bool try_file(struct code *code, module_id id, const char *path, struct error *failure)
{
    struct module *module = &code->modules.items[id];
    struct symbols *symbols = symbols_open(path, failure);
    if (!symbols)
        return false;
    const bool known = module->bias != UNKNOWN;
    const uint64_t biases[] = {known ? module->bias : VALGRIND_PIE_BIAS, 0};
    for (size_t at = 0; at < (known ? 1 : COUNT_OF(biases)); at++) {
        if (has_traced_calls(code, id, symbols, biases[at])) {
            module->symbols = symbols;
            module->bias = biases[at];
            module->end = biases[at] + symbols_end(symbols);
            return true;
        }
    }
    symbols_reject(symbols, path);
    return error_set(failure, "%s is not the program that was traced: its code differs", path);
}

/* Tries `folder`/`name` if it exists. */
static bool try_in(struct code *code, module_id id, struct slice folder, const char *name,
                   struct error *failure)
{
    struct bytes path = {0};
    bytes_printf(&path, "%.*s/%s", (int)folder.length, folder.data, name);
    const bool found =
        access(bytes_string(&path), F_OK) == 0 && try_file(code, id, bytes_string(&path), failure);
    bytes_free(&path);
    return found;
}

/* Looks where the trace says, then beside the trace, then as a shell would. */
static bool search_for(struct code *code, module_id id, const char *path, struct error *failure)
{
    if (access(path, F_OK) == 0 && try_file(code, id, path, failure))
        return true;
    char *beside = path_parent(code->options.trace_path);
    bool found = try_in(code, id, slice_of(beside), path, failure) ||
                 try_in(code, id, slice_of(beside), path_base(path), failure);
    free(beside);
    const char *search_path = strchr(path, '/') ? NULL : getenv("PATH");
    for (struct slice rest = slice_of(search_path ? search_path : ""); !found && rest.length;)
        found = try_in(code, id, slice_take_until(&rest, ':'), path, failure);
    return found || error_set(failure, "the program %s is not here", path);
}

static bool open_program(struct code *code, module_id id)
{
    struct module *module = &code->modules.items[id];
    const char *path = code->program_path ? code->program_path : code->options.executable;
    free(module->path);
    module->path = alloc_string(path ? path : "program");
    if (code->options.executable)
        return try_file(code, id, code->options.executable, code->options.error);

    struct error failure = {0};
    if (!path)
        error_set(&failure, "the trace does not name its program");
    if (!path || !search_for(code, id, path, &failure))
        sink_warn(code->sink, "%s, so addresses stand for names; give it with --exe",
                  failure.message);
    return true;
}

/* gcc moves unlikely code to NAME.cold, which is still part of NAME. */
static uint64_t function_address(const struct symbols *symbols, const struct symbol *symbol)
{
    const char *suffix = strstr(symbol->name, ".cold");
    size_t count = 0;
    const struct symbol *all = suffix ? symbols_all(symbols, &count) : NULL;
    for (size_t at = 0; at < count; at++)
        if (slice_is((struct slice){symbol->name, (size_t)(suffix - symbol->name)}, all[at].name))
            return all[at].address;
    return symbol->address;
}

bool modules_resolve(struct code *code)
{
    for (node_id id = 1; id < code->nodes.count; id++)
        code->nodes.items[id].module = modules_find(code, code->nodes.items[id].address);
    struct module *allocator = &code->modules.items[code->nodes.items[code->allocator_node].module];
    allocator->is_runtime = allocator->is_runtime || !allocator->is_program;

    /* Code that is in no module is a library's, if we know where the program is. */
    bool program_known = false;
    vec_each (const struct node, node, &code->nodes) {
        struct module *module = &code->modules.items[node->module];
        if (!node->module || module->sought)
            continue;
        module->sought = true;
        program_known = program_known || module->is_program;
        if (!module->is_program)
            search_for(code, node->module, module->path, &(struct error){0});
        else if (!open_program(code, node->module))
            return false;
    }
    code->modules.items[0].is_runtime = program_known;

    vec_each (struct node, node, &code->nodes) {
        const struct module *module = &code->modules.items[node->module];
        const struct symbol *symbol =
            module->symbols ? symbols_at(module->symbols, node->address - module->bias) : NULL;
        if (symbol && symbol->is_function)
            node->function = function_address(module->symbols, symbol) + module->bias;
    }
    return true;
}

bool modules_jump_leaves(const struct node *from, const struct node *to)
{
    const uint64_t distance = MAX(from->address, to->address) - MIN(from->address, to->address);
    return from->function != to->function || from->module != to->module ||
           (!to->module && distance > FAR_JUMP);
}
