#include "import/frames/namer.h"

#include "base/alloc.h"
#include "base/file.h"
#include "base/map.h"
#include "base/symbols/paths.h"
#include "import/frames/missed_files.h"

struct named_call {
    struct namer *namer;
    uint32_t id;
    struct site site;
    struct naming_frame frame; /* without its texts, which may move */
    string_id receiver;
    struct symbols *symbols;
    uint64_t address;
};

struct named_stack {
    struct named_stack *parent;
    const struct named_call *call;
    uint32_t id;
    bool is_named;
    string_id name;
};

struct namer {
    struct sink *sink;
    char *folder;
    int64_t written; /* the input's time of modification */
    struct source_files files;
    struct intern call_keys;
    VEC(struct named_call *) calls;
    struct map stack_of_key;
    VEC(struct named_stack *) stacks;
    struct intern step_keys;
    VEC(struct naming) steps; /* what a call makes of the naming so far */
    struct bytes text;        /* scratch */
};

struct namer *namer_create(struct sink *sink, const char *path)
{
    struct namer *namer = NEW(struct namer);
    namer->sink = sink;
    namer->folder = path_parent(path);
    namer->written = path_modified(path);
    return namer;
}

void namer_close(struct namer *namer)
{
    vec_each (struct source_file *, file, &namer->files.files)
        if (!(*file)->tokens && (*file)->path[0] == '/')
            missed_files_note((*file)->path);
    source_files_free(&namer->files);
    vec_each (struct named_call *, call, &namer->calls)
        free(*call);
    vec_each (struct named_stack *, stack, &namer->stacks)
        free(*stack);
    free(namer->folder);
    intern_free(&namer->call_keys);
    vec_free(&namer->calls);
    map_free(&namer->stack_of_key);
    vec_free(&namer->stacks);
    intern_free(&namer->step_keys);
    vec_free(&namer->steps);
    bytes_free(&namer->text);
    free(namer);
}

static const struct named_call *add_call(struct sink *sink, struct named_call call)
{
    struct namer *namer = sink_namer(sink);
    const struct site *site = &call.site;
    call.namer = namer;
    call.id = intern_add(
        &namer->call_keys,
        INTERN_WORDS(map_key(site->function, site->file), map_key(site->line, call.frame.column),
                     map_key(call.receiver, site->runtime * 2U + call.frame.returns),
                     (uintptr_t)call.symbols, call.address));
    if (call.id > namer->calls.count) {
        vec_push(&namer->calls, NEW(struct named_call));
        **vec_last(&namer->calls) = call;
    }
    return namer->calls.items[call.id - 1];
}

const struct named_call *namer_statement(struct sink *sink, site_id statement,
                                         struct naming_frame frame)
{
    const string_id receiver = sink_string(sink, slice_of(frame.receiver ? frame.receiver : ""));
    return add_call(sink, (struct named_call){.site = *sink_site_at(sink, statement),
                                              .frame = frame,
                                              .receiver = receiver});
}

const struct named_call *namer_library(struct sink *sink, string_id function)
{
    return add_call(sink, (struct named_call){.site = {.function = function, .runtime = true}});
}

const struct named_call *namer_code(struct sink *sink, site_id statement, struct symbols *symbols,
                                    uint64_t address)
{
    return add_call(sink, (struct named_call){.site = *sink_site_at(sink, statement),
                                              .symbols = symbols,
                                              .address = address});
}

struct named_stack *namer_push(struct named_stack *stack, const struct named_call *call)
{
    if (!call)
        return stack;
    struct namer *namer = call->namer;
    const uint64_t key = map_key(stack ? stack->id : 0, call->id);
    uint64_t id = map_get(&namer->stack_of_key, key);
    if (!id) {
        id = namer->stacks.count + 1;
        vec_push(&namer->stacks, NEW(struct named_stack));
        **vec_last(&namer->stacks) = (struct named_stack){stack, call, (uint32_t)id, false, 0};
        map_set(&namer->stack_of_key, key, id);
    }
    return namer->stacks.items[id - 1];
}

static bool take_frame(struct namer *namer, struct naming *naming, struct naming_frame frame,
                       const char *folder)
{
    char *path = *frame.path && *frame.path != '/' ? path_join(folder, frame.path) : NULL;
    frame.path = path ? path : frame.path;
    const bool can_tell = naming_take_frame(naming, &namer->files, &frame);
    free(path);
    return can_tell;
}

static bool take_statement(const struct named_call *call, struct naming *naming)
{
    struct namer *namer = call->namer;
    struct naming_frame frame = call->frame;
    frame.function = sink_text(namer->sink, call->site.function);
    frame.in_runtime = call->site.runtime;
    frame.path = sink_text(namer->sink, call->site.file);
    frame.line = call->site.line;
    frame.built = frame.built ? frame.built : namer->written;
    frame.receiver = sink_text(namer->sink, call->receiver);
    return take_frame(namer, naming, frame, namer->folder);
}

/* Whether the source tells for all of the frames, or has completed the name before. */
static bool take_inlined_frames(const struct named_call *call, struct naming *naming)
{
    size_t count;
    const struct source_frame *frames = symbols_frames(call->symbols, call->address - 1, &count);
    const char *folder = symbols_build_folder(call->symbols, call->address - 1);
    for (size_t at = 0; at < count && naming->holder.route != ROUTE_NONE; at++) {
        struct naming_frame frame = {
            .function = frames[at].function ? frames[at].function : "",
            .path = frames[at].file ? frames[at].file : "",
            .line = frames[at].line,
            .column = frames[at].column,
            .built = symbols_modified(call->symbols),
            .receiver = "",
        };
        frame.in_runtime = path_is_system(slice_of(frame.path)) ||
                           slice_starts_with(slice_of(frame.function), "operator new");
        if (at == 0)
            symbols_count_siblings(call->symbols, call->address, &frame);
        if (!take_frame(call->namer, naming, frame, folder))
            return false;
    }
    return true;
}

static bool take_code(const struct named_call *call, struct naming *naming)
{
    if (!call->symbols || !symbols_line(call->symbols, call->address - 1).file)
        return take_statement(call, naming);
    const struct naming before = *naming;
    if (take_inlined_frames(call, naming))
        return true;
    /* If the source has told a variable or member already, DWARF may only put more before it. */
    struct holder holder;
    if (!symbols_holder(call->symbols, call->address, &before, &holder) ||
        (!naming_is_result(naming) &&
         !slice_equals(holder_last_name(&holder), holder_last_name(&naming->holder)) &&
         naming->holder.route != ROUTE_ARGUMENT))
        return false;
    naming_take_holder(naming, &holder, sink_text(call->namer->sink, call->site.function));
    return true;
}

static struct naming step(const struct named_call *call, struct naming naming)
{
    struct namer *namer = call->namer;
    const struct holder *holder = &naming.holder;
    bytes_assign(&namer->text,
                 INTERN_WORDS(call->id, holder->route, holder->argument, (uint64_t)holder->offset));
    bytes_printf(&namer->text, "%s %s %s", holder->root.text, holder->steps.text,
                 naming.callee.text);
    const uint32_t id = intern_add(&namer->step_keys, bytes_slice(&namer->text));
    if (id > namer->steps.count) {
        if (!take_code(call, &naming))
            naming.holder.route = ROUTE_NONE;
        vec_push(&namer->steps, naming);
    }
    return namer->steps.items[id - 1];
}

string_id namer_name(struct named_stack *stack)
{
    if (stack && !stack->is_named) {
        struct naming naming = {0};
        for (const struct named_stack *at = stack; at && naming.holder.route != ROUTE_NONE;
             at = at->parent)
            naming = step(at->call, naming);
        stack->name =
            sink_string(stack->call->namer->sink, slice_of(holder_name(&naming.holder).text));
        stack->is_named = true;
    }
    return stack ? stack->name : 0;
}
