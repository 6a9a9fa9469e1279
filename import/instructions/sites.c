/* Names functions, loops and statements: by the program's symbols, or else by their addresses. */
#include <inttypes.h>

#include "base/file.h"
#include "base/number.h"
#include "base/symbols/frames.h"
#include "base/symbols/paths.h"
#include "import/frames/demangle.h"
#include "import/instructions/state.h"

static const struct module *module_of(const struct code *code, node_id node)
{
    return &code->modules.items[code->nodes.items[node].module];
}

/* The runtime's lines are of no use to the user, and its debug files are slow to decompress. */
static bool has_lines(const struct module *module)
{
    return module->symbols && !module->is_runtime;
}

static struct source_line line_of(const struct code *code, node_id node)
{
    const struct module *module = module_of(code, node);
    if (!has_lines(module))
        return (struct source_line){0};
    return symbols_line(module->symbols, code->nodes.items[node].address - module->bias);
}

static string_id readable_name(struct code *code, const char *linker_name)
{
    struct bytes text = {0};
    const string_id id = sink_string(code->sink, demangle_symbol(linker_name, &text));
    bytes_free(&text);
    return id;
}

/* "libc.so.6+0x9a3e0" can be looked up with addr2line. */
static struct label address_label(const struct code *code, node_id node)
{
    const struct module *module = module_of(code, node);
    const uint64_t address = code->nodes.items[node].address;
    if (!module->path || module->bias == UNKNOWN)
        return label_printf("0x%" PRIx64, address);
    return label_printf("%.64s+0x%" PRIx64, path_base(module->path), address - module->bias);
}

static site_id add_site(struct code *code, struct site site, node_id node, struct source_line line,
                        uint64_t variant)
{
    const struct slice file = path_without_dots(slice_of(line.file ? line.file : ""));
    site.file = sink_string(code->sink, file);
    site.line = line.file ? line.line : 0;
    if (line.inlined_function && site.kind != SITE_FUNCTION)
        site.function = readable_name(code, line.inlined_function);
    /* An access is not judged by name: an array that std::sort() alone touches is the user's. */
    const bool is_access = site.kind == SITE_STATEMENT && !code->nodes.items[node].callee;
    const string_id function = site.kind == SITE_FUNCTION ? site.name
                               : is_access                ? 0
                                                          : site.function;
    site.runtime = module_of(code, node)->is_runtime ||
                   frame_is_runtime(slice_of(sink_text(code->sink, function)), file, slice_of(""));
    return sink_site(code->sink, &site, variant);
}

site_id sites_function(struct code *code, node_id entry)
{
    struct node *node = &code->nodes.items[entry];
    if (node->function_site)
        return node->function_site;

    const struct module *module = module_of(code, entry);
    struct site site = {.kind = SITE_FUNCTION};
    struct source_line line = {0};
    if (node->function) {
        const uint64_t address = node->function - module->bias;
        const struct symbol *symbol = symbols_at(module->symbols, address);
        site.name = symbol ? readable_name(code, symbol->name) : 0;
        if (has_lines(module))
            line = symbols_function_line(module->symbols, address);
    }
    if (!site.name)
        site.name = sink_string(code->sink, slice_of(address_label(code, entry).text));
    /* A wrapper and the function that it wraps may share a name. */
    const uint64_t variant = line.file ? 0 : node->module;
    node->function_site = add_site(code, site, entry, line, variant);
    return node->function_site;
}

/* The loop statement is the branch with the least inline depth, then the lowest line. */
static node_id loop_statement(const struct code *code, const struct loop *loop,
                              struct source_line *line)
{
    node_id best = loop->header;
    *line = (struct source_line){0};
    vec_each (const node_id, branch, &loop->branches) {
        const struct source_line here = line_of(code, *branch);
        const bool earlier = here.inline_depth != line->inline_depth
                                 ? here.inline_depth < line->inline_depth
                                 : here.line < line->line;
        if (here.line && (!line->line || earlier)) {
            best = *branch;
            *line = here;
        }
    }
    if (!line->line)
        *line = line_of(code, best);
    return best;
}

site_id sites_loop(struct code *code, loop_id id, site_id function)
{
    struct loop *loop = &code->loops.items[id];
    if (loop->site)
        return loop->site;

    struct source_line line;
    const node_id node = loop_statement(code, loop, &line);
    const struct module *module = module_of(code, node);
    const uint64_t address = code->nodes.items[node].address - module->bias;
    const char *counter =
        line.line ? symbols_variable_of_line(module->symbols, address, line.line) : NULL;
    const struct node *header = &code->nodes.items[loop->header];
    struct label name = label_printf("loop");
    if (counter)
        name = label_printf("for %.64s", counter);
    else if (!line.line && header->function && header->address >= header->function)
        name = label_printf("loop +0x%" PRIx64, header->address - header->function);
    else if (!line.line)
        name = label_printf("loop at %s", address_label(code, loop->header).text);

    const struct site site = {
        .kind = SITE_LOOP,
        .name = sink_string(code->sink, slice_of(name.text)),
        .function = sink_site_at(code->sink, function)->name,
        .may_reduce = !line.line || symbols_loop_may_reduce(module->symbols, address, line.line),
    };
    loop->site = add_site(code, site, node, line, header->address);
    return loop->site;
}

site_id sites_statement(struct code *code, node_id id, site_id function)
{
    struct node *node = &code->nodes.items[id];
    if (!node->statement_site) {
        const struct site site = {.kind = SITE_STATEMENT,
                                  .function = sink_site_at(code->sink, function)->name};
        node->statement_site = add_site(code, site, id, line_of(code, id), node->address);
    }
    return node->statement_site;
}

const struct named_call *sites_named_call(struct code *code, node_id call, site_id statement)
{
    struct node *node = &code->nodes.items[call];
    const struct module *module = module_of(code, call);
    if (!node->named)
        node->named = namer_code(code->sink, statement, has_lines(module) ? module->symbols : NULL,
                                 node->address + node->length - module->bias);
    return node->named;
}

site_id sites_allocation(struct code *code, node_id call, site_id statement)
{
    struct node *node = &code->nodes.items[call];
    const struct module *module = module_of(code, call);
    if (node->allocation_sought || !has_lines(module))
        return has_lines(module) ? node->allocation_site : statement;
    node->allocation_sought = true;
    const struct wrapping wrapping =
        symbols_wrapping(module->symbols, node->address - module->bias);
    if (wrapping.whole_symbol)
        return 0;
    node->allocation_site = statement;
    if (wrapping.caller.line) {
        const struct symbol *symbol = symbols_at(module->symbols, node->address - module->bias);
        const struct site site = {.kind = SITE_STATEMENT,
                                  .function = symbol ? readable_name(code, symbol->name) : 0};
        node->allocation_site = add_site(code, site, call, wrapping.caller, node->address);
    }
    return node->allocation_site;
}
