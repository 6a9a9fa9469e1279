#include "import/recorded/skeleton/names.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/number.h"
#include "base/symbols/frames.h"
#include "base/symbols/paths.h"
#include "import/frames/demangle.h"

struct named_calls {
    const struct named_call *own;
    const struct named_call *library;
};

static uint32_t module_of(const struct skeleton *skeleton, const struct skeleton_block *block)
{
    return skeleton->functions.items[block->function].module;
}

/* NULL unless the file has the code that was traced. */
static struct symbols *open_if_traced(const struct skeleton *skeleton, uint32_t module,
                                      const char *path)
{
    struct symbols *symbols = path ? symbols_open(path, &(struct error){0}) : NULL;
    uint64_t checksum = 0;
    vec_each (const struct skeleton_block, block, &skeleton->blocks) {
        if (!symbols || module_of(skeleton, block) != module)
            continue;
        const struct slice code = symbols_bytes(symbols, block->address);
        checksum =
            skeleton_checksum(checksum, (struct slice){code.data, MIN(code.length, block->size)});
    }
    if (checksum == skeleton->modules.items[module].checksum)
        return symbols;
    symbols_reject(symbols, path);
    return NULL;
}

static struct symbols *find_module(const struct skeleton *skeleton, uint32_t module,
                                   const struct reading *reading)
{
    const char *original = skeleton_text(skeleton, skeleton->modules.items[module].path);
    char *folder = path_parent(reading->path);
    char *kept = path_join(folder, path_base(original));
    const char *const paths[] = {module ? NULL : reading->executable, original, kept};
    struct symbols *symbols = NULL;
    for (size_t at = 0; at < COUNT_OF(paths) && !symbols; at++)
        symbols = open_if_traced(skeleton, module, paths[at]);
    free(kept);
    free(folder);
    return symbols;
}

void names_open(struct names *names, const struct skeleton *skeleton, const struct reading *reading)
{
    *names = (struct names){
        .sink = reading->sink,
        .skeleton = skeleton,
        .symbols = NEW_ARRAY(struct symbols *, skeleton->modules.count),
        .functions = NEW_ARRAY(site_id, skeleton->functions.count),
        .loops = NEW_ARRAY(site_id, skeleton->loops.count),
        .operations = NEW_ARRAY(site_id, skeleton->operations.count),
        .calls = NEW_ARRAY(struct named_calls, skeleton->blocks.count),
        .endings = NEW_ARRAY(site_id, skeleton->blocks.count),
    };
    for (uint32_t module = 0; module < skeleton->modules.count; module++)
        names->symbols[module] = find_module(skeleton, module, reading);
}

void names_warn_of_missing(const struct names *names)
{
    const struct skeleton *skeleton = names->skeleton;
    for (uint32_t module = 0; module < skeleton->modules.count; module++)
        if (!names->symbols[module])
            sink_warn(names->sink,
                      "%s is missing or has changed, so it has no lines or variables%s",
                      skeleton_text(skeleton, skeleton->modules.items[module].path),
                      module ? "" : "; give it with --exe");
}

void names_close(struct names *names)
{
    for (size_t module = 0; module < names->skeleton->modules.count; module++)
        symbols_close(names->symbols[module]);
    free(names->symbols);
    free(names->functions);
    free(names->loops);
    free(names->operations);
    free(names->endings);
    free(names->calls);
    map_free(&names->allocations);
}

static struct symbols *symbols_of(const struct names *names, const struct skeleton_block *block)
{
    return names->symbols[module_of(names->skeleton, block)];
}

static struct source_line line_at(const struct names *names, const struct skeleton_block *block,
                                  uint32_t offset)
{
    struct symbols *symbols = symbols_of(names, block);
    return symbols ? symbols_line(symbols, block->address + offset) : (struct source_line){0};
}

static string_id readable(const struct names *names, const char *linker_name)
{
    struct bytes text = {0};
    demangle(slice_of(linker_name), &text);
    const string_id id = sink_string(names->sink, bytes_slice(&text));
    bytes_free(&text);
    return id;
}

static site_id site_on_line(const struct names *names, struct site site, struct source_line line,
                            uint64_t variant)
{
    const struct slice file = path_without_dots(slice_of(line.file ? line.file : ""));
    site.file = sink_string(names->sink, file);
    site.line = line.line;
    const char *function = site.kind == SITE_FUNCTION ? sink_text(names->sink, site.name) : "";
    /* A library is traced by choice, but the program may be an interpreter. */
    const char *program =
        path_base(skeleton_text(names->skeleton, names->skeleton->modules.items->path));
    const bool in_program = strcmp(sink_text(names->sink, site.module), program) == 0;
    site.runtime = frame_is_runtime(slice_of(function), file, slice_of(in_program ? program : ""));
    if (line.inlined_function && site.kind != SITE_FUNCTION)
        site.function = readable(names, line.inlined_function);
    return sink_site(names->sink, &site, variant);
}

static string_id module_name(const struct names *names, uint32_t function)
{
    const struct skeleton *skeleton = names->skeleton;
    const uint32_t path = skeleton->modules.items[skeleton->functions.items[function].module].path;
    return sink_string(names->sink, slice_of(path_base(skeleton_text(skeleton, path))));
}

site_id names_function(struct names *names, uint32_t number)
{
    if (names->functions[number])
        return names->functions[number];
    const struct skeleton *skeleton = names->skeleton;
    const struct skeleton_function *function = &skeleton->functions.items[number];
    const char *path = skeleton_text(skeleton, skeleton->modules.items[function->module].path);
    const struct label place = label_printf("%.64s+0x%" PRIx64, path_base(path), function->address);
    const struct site site = {
        .kind = SITE_FUNCTION,
        .module = module_name(names, number),
        .name =
            readable(names, function->name ? skeleton_text(skeleton, function->name) : place.text),
    };
    struct symbols *symbols = names->symbols[function->module];
    return names->functions[number] =
               site_on_line(names, site,
                            symbols ? symbols_function_line(symbols, function->address)
                                    : (struct source_line){0},
                            0);
}

static string_id function_name(struct names *names, const struct skeleton_block *block)
{
    const site_id function = names_function(names, block->function);
    return sink_site_at(names->sink, function)->name;
}

static bool ends_iteration(const struct skeleton *skeleton, uint32_t loop,
                           const struct skeleton_block *block)
{
    if (block->loop != loop || ending_edge_count(block->ending) < 2)
        return false;
    for (const struct skeleton_edge *edge = block->edges; edge < block->edges + 2; edge++)
        if (edge->block == skeleton->loops.items[loop].header ||
            !skeleton_loop_encloses(skeleton, loop, skeleton->blocks.items[edge->block].loop))
            return true;
    return false;
}

/* The loop statement's branch: of its latches and exits, the least inlined, then the first. */
static const struct skeleton_block *loop_statement(const struct names *names, uint32_t loop,
                                                   struct source_line *line)
{
    const struct skeleton *skeleton = names->skeleton;
    const struct skeleton_block *header =
        &skeleton->blocks.items[skeleton->loops.items[loop].header];
    const struct skeleton_block *best = NULL;
    const struct skeleton_block *block = header;
    while (block > skeleton->blocks.items && block[-1].function == header->function)
        block--;
    for (; block <= vec_last(&skeleton->blocks) && block->function == header->function; block++) {
        if (!ends_iteration(skeleton, loop, block))
            continue;
        const struct source_line here = line_at(names, block, block->last_offset);
        if (here.line && (!best || map_key(here.inline_depth, here.line) <
                                       map_key(line->inline_depth, line->line))) {
            best = block;
            *line = here;
        }
    }
    if (!best)
        *line = line_at(names, header, header->last_offset);
    return best ? best : header;
}

/* The same for a loop's versions, vector body and remainder: its line, in all inlined calls. */
static uint64_t variant_of_loop(const struct names *names, uint32_t loop,
                                const struct skeleton_block *statement)
{
    const struct skeleton *skeleton = names->skeleton;
    struct symbols *symbols = symbols_of(names, statement);
    size_t count = 0;
    const struct source_frame *frames =
        symbols ? symbols_frames(symbols, statement->address + statement->last_offset, &count)
                : NULL;
    if (!count || !frames->line)
        return skeleton->blocks.items[skeleton->loops.items[loop].header].address;
    uint64_t variant = 0;
    for (size_t at = 0; at < count; at++)
        variant = hash_word(variant, map_key(frames[at].line, at ? frames[at].column : 0));
    /* A statement on whole arrays is a nest in one place. */
    for (; loop != SKELETON_NONE; loop = skeleton->loops.items[loop].parent)
        variant++;
    return variant;
}

site_id names_loop(struct names *names, uint32_t loop)
{
    if (names->loops[loop])
        return names->loops[loop];
    const struct skeleton *skeleton = names->skeleton;
    struct source_line line = {0};
    const struct skeleton_block *block = loop_statement(names, loop, &line);
    const uint64_t header = skeleton->blocks.items[skeleton->loops.items[loop].header].address;
    const char *counter =
        line.line ? symbols_variable_of_line(symbols_of(names, block),
                                             block->address + block->last_offset, line.line)
                  : NULL;
    const struct label name = counter     ? label_printf("for %.64s", counter)
                              : line.line ? label_printf("loop")
                                          : label_printf("loop at 0x%" PRIx64, header);
    const struct site site = {
        .kind = SITE_LOOP,
        .module = module_name(names, block->function),
        .name = sink_string(names->sink, slice_of(name.text)),
        .function = function_name(names, block),
        .may_reduce =
            !line.line || symbols_loop_may_reduce(symbols_of(names, block),
                                                  block->address + block->last_offset, line.line)};
    return names->loops[loop] =
               site_on_line(names, site, line, variant_of_loop(names, loop, block));
}

static site_id statement_site(struct names *names, const struct skeleton_block *block,
                              uint32_t offset, uint32_t element_width)
{
    const struct site site = {.kind = SITE_STATEMENT,
                              .function = function_name(names, block),
                              .module = module_name(names, block->function),
                              .element_width = element_width};
    return site_on_line(names, site, line_at(names, block, offset), block->address + offset);
}

site_id names_statement(struct names *names, const struct skeleton_block *block, uint32_t offset)
{
    return statement_site(names, block, offset, 0);
}

site_id names_operation(struct names *names, const struct skeleton_block *block,
                        const struct operation *operation)
{
    site_id *site = &names->operations[operation - names->skeleton->operations.items];
    if (!*site)
        *site = statement_site(names, block, operation->offset,
                               operation->width > sizeof(uint64_t) ? block->lane_width : 0);
    return *site;
}

site_id names_ending(struct names *names, const struct skeleton_block *block)
{
    site_id *site = &names->endings[block - names->skeleton->blocks.items];
    if (!*site)
        *site = names_statement(names, block, block->last_offset);
    return *site;
}

site_id names_allocation(struct names *names, const struct skeleton_block *block)
{
    const uint64_t key = (uint64_t)(block - names->skeleton->blocks.items);
    struct symbols *symbols = symbols_of(names, block);
    if (!map_get(&names->allocations, key)) {
        const uint64_t address = block->address + block->last_offset;
        const struct wrapping wrapping =
            symbols ? symbols_wrapping(symbols, address) : (struct wrapping){0};
        site_id place = wrapping.whole_symbol ? 0 : names_ending(names, block);
        if (place && wrapping.caller.line) {
            const struct site site = {.kind = SITE_STATEMENT,
                                      .function = function_name(names, block)};
            place = site_on_line(names, site, wrapping.caller, address);
        }
        map_set(&names->allocations, key, (uint64_t)place + 1);
    }
    return (site_id)(map_get(&names->allocations, key) - 1);
}

struct named_stack *names_push_call(struct names *names, struct named_stack *stack,
                                    const struct skeleton_block *block)
{
    struct named_calls *calls = &names->calls[block - names->skeleton->blocks.items];
    const char *callee = skeleton_text(names->skeleton, block->callee);
    if (!calls->own && block->ending == END_CALL)
        calls->own = namer_code(names->sink, names_ending(names, block), symbols_of(names, block),
                                block->address + block->size);
    if (!calls->library && *callee)
        calls->library = namer_library(names->sink, readable(names, callee));
    return namer_push(namer_push(stack, calls->own), calls->library);
}
