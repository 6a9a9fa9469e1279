/*
 * A recursion is followed while some whole-number argument is known and changing, for a bounded
 * number of calls. Otherwise it is cut: the function is walked once with its numbers unknown, and
 * stands for all depths.
 */
#include "base/alloc.h"
#include "collect/llvm/extract/walk.h"

enum {
    MOST_REPEATS = 255,
    DEEPEST_CALL = 300,
    MOST_STEPS = 30 * 1000 * 1000,
    MOST_EVENTS = 2 * 1000 * 1000,
};

/* The name of the container that a library's method works on, or that it returns. */
static const char *owner_of(const struct frame *caller, LLVMValueRef call)
{
    if (caller->body->in_library)
        return caller->owner;
    LLVMValueRef first = ir_argument(call, 1);
    return first && ir_is_pointer(first) ? ir_name_at(&caller->body->names, first).text : NULL;
}

static bool makes_progress(const struct walk *walk, const struct frame *before,
                           const value_list *arguments)
{
    LLVMValueRef function = before->body->function.llvm;
    for (unsigned at = 0; at < MIN(LLVMCountParams(function), arguments->count); at++) {
        LLVMValueRef parameter = LLVMGetParam(function, at);
        const form_id then = frame_value(before, parameter).form;
        int64_t number;
        if (ir_integer_width(parameter) && then != arguments->items[at].form &&
            form_is_number(walk->terms, arguments->items[at].form, &number))
            return true;
    }
    return false;
}

/* Whether a call is a repeat that is not followed. */
static bool cuts_recursion(struct walk *walk, struct body *body, const value_list *arguments)
{
    struct frame *latest = NULL;
    struct frame *first = NULL;
    for (struct frame *frame = walk->frame; frame; frame = frame->caller) {
        if (frame->body == body) {
            latest = latest ? latest : frame;
            first = frame;
        }
    }
    if (!first || (!body->is_cut && ++first->repeats <= MOST_REPEATS &&
                   makes_progress(walk, latest, arguments)))
        return false;
    walk->starts_again |= !body->is_cut;
    body->is_cut = true;
    return true;
}

static void define_parameters(struct walk *walk, const value_list *arguments)
{
    const struct body *body = walk->frame->body;
    for (unsigned at = 0; at < LLVMCountParams(body->function.llvm); at++) {
        LLVMValueRef parameter = LLVMGetParam(body->function.llvm, at);
        struct value value = at < arguments->count ? arguments->items[at] : (struct value){0};
        if (!value.form || (body->is_cut && ir_integer_width(parameter)))
            value = walk_unknown(walk, parameter);
        walk_define(walk, parameter, value);
    }
}

static void leave(struct walk *walk, struct frame *frame)
{
    const struct targets result = set_objects(walk->terms, frame->result.targets);
    vec_free(&walk->path.memory);
    walk->path = frame->returned;
    walk->path.scope = walk->trace->scopes.items[frame->scope].parent;
    walk->frame = frame->caller;
    vec_each (const object_id, local, &frame->locals) {
        if (frame->caller && result.count > 0 && *local == result.items[0])
            vec_push(&frame->caller->locals, *local);
        else
            cells_forget(&walk->path.memory, *local);
    }
    for (size_t edge = 0; edge < frame->body->function.graph.edges.count; edge++)
        vec_free(&frame->edges[edge].memory);
    free(frame->edges);
    vec_free(&frame->locals);
    map_free(&frame->values);
}

static scope_id open_scope(struct walk *walk, LLVMValueRef call, const struct body *body,
                           enum scope_kind kind)
{
    struct scope scope = {
        .kind = body->in_library && kind == SCOPE_FUNCTION ? SCOPE_HIDDEN : kind,
        .parent = walk->path.scope,
        .spot = {ir_function_place(walk->module, body->function.llvm), body->name},
        .name =
            kind == SCOPE_PARALLEL && ir_is_outlined(body->function.llvm) ? "parallel" : body->name,
        .in_library = body->in_library,
        .recursive = body->is_cut,
    };
    if (call)
        scope.call = walk_spot(walk, call);
    walk->path.scope = walk_add_scope(walk, scope);
    if (scope.kind != SCOPE_HIDDEN)
        walk_note(walk, NULL, (struct event){.kind = EVENT_ENTER});
    return walk->path.scope;
}

struct value calls_enter(struct walk *walk, LLVMValueRef call, LLVMValueRef function,
                         const value_list *arguments, enum scope_kind kind)
{
    struct body *body = walk_body(walk, function);
    struct frame *caller = walk->frame;
    const bool cut = cuts_recursion(walk, body, arguments);
    const bool too_much = caller && (caller->depth == DEEPEST_CALL || walk->steps > MOST_STEPS ||
                                     walk->trace->events.count > MOST_EVENTS);
    const scope_id scope = open_scope(walk, call, body, kind);
    if (cut || too_much) {
        walk->trace->scopes.items[scope].is_repeat = cut;
        walk_doubt(walk, cut ? DOUBT_RECURSION : DOUBT_BUDGET);
        libraries_hand_over(walk, call, !cut);
        walk->path.scope = walk->trace->scopes.items[scope].parent;
        return walk_unknown(walk, call);
    }
    struct frame frame = {
        .caller = caller,
        .body = body,
        .context = intern_add(&walk->contexts, INTERN_WORDS(walk_key(walk, call), IR_KEY(body), 0)),
        .depth = caller ? caller->depth + 1 : 0,
        .scope = scope,
        .spot = walk->trace->scopes.items[scope].call,
        .owner = caller && body->in_library ? owner_of(caller, call) : NULL,
        .edges = NEW_ARRAY(struct path, body->function.graph.edges.count),
    };
    walk->frame = &frame;
    define_parameters(walk, arguments);
    paths_walk_region(walk, CFG_NONE);
    leave(walk, &frame);
    return frame.result;
}

struct value calls_allocate(struct walk *walk, LLVMValueRef call, const struct ir_known *how,
                            form_id size, struct value previous)
{
    const struct frame *frame = walk->frame;
    struct object object = {
        .storage = how->maps ? STORAGE_MAPPING : STORAGE_HEAP,
        .origin = call,
        .spot = walk_spot(walk, call),
        .size = size,
        .loop = walk->terms->loop,
        .by_library = frame->body->in_library,
    };
    /* Fortran's library returns a status, whose variable is not the block's. */
    if (ir_is_pointer(call) || how->pointer)
        object.name = ir_name_of_receiver(&frame->body->names, call);
    if (!object.name.text)
        object.name.text = frame->owner;
    const struct value block = walk_object(walk, OBJECT_BLOCK, object,
                                           how->maps     ? FILLED_WITH_INPUT
                                           : how->zeroes ? FILLED_WITH_ZEROS
                                                         : FILLED_WITH_NOTHING);
    const object_id id = set_objects(walk->terms, block.targets).items[0];
    if (previous.targets)
        memory_copy(walk, call, block, previous, size);
    else if (!object.loop)
        cells_forget(&walk->path.memory, id);
    walk_note(walk, call,
              (struct event){.kind = EVENT_ALLOCATE, .object = id, .previous = previous.targets});
    return block;
}

void calls_free(struct walk *walk, LLVMValueRef call, struct value pointer)
{
    const struct targets targets = set_objects(walk->terms, pointer.targets);
    int64_t null;
    if (targets.count == 0 && !form_is_number(walk->terms, pointer.form, &null) &&
        !walk_is_in_library(walk, call))
        walk_doubt(walk, DOUBT_POINTER);
    for (size_t at = 0; at < targets.count; at++)
        walk_note(walk, call,
                  (struct event){.kind = EVENT_FREE,
                                 .object = targets.items[at],
                                 .ambiguous = targets.count > 1});
}

static void copy_or_fill(struct walk *walk, LLVMValueRef call, const struct ir_known *known)
{
    const struct value to = walk_argument(walk, call, known->pointer);
    const form_id length = walk_argument(walk, call, known->size).form;
    struct value from = walk_argument(walk, call, known->source);
    if (known->effect == IR_COPIES)
        memory_note_span(walk, call, EVENT_READ, from, length);
    else if (walk_argument(walk, call, 2).form == form_of_number(walk->terms, 0))
        from = walk_object(walk, OBJECT_ZEROS, (struct object){.origin = call}, FILLED_WITH_ZEROS);
    memory_note_span(walk, call, EVENT_WRITE, to, length);
    memory_copy(walk, call, to, from, length);
    /* This is how the descriptor of a Fortran array, or a struct, comes to its variable. */
    if (known->effect == IR_COPIES)
        memory_name_blocks(
            walk, memory_load(walk, to, WORD),
            ir_name_at(&walk->frame->body->names, ir_argument(call, known->pointer)).text);
}

static struct value fork_threads(struct walk *walk, LLVMValueRef call, const struct ir_known *known)
{
    LLVMValueRef outlined = ir_outlined(call);
    if (!outlined || LLVMIsDeclaration(outlined))
        return libraries_call(walk, call, NULL);
    const struct value thread =
        walk_object(walk, OBJECT_ZEROS, (struct object){.origin = call}, FILLED_WITH_ZEROS);
    value_list arguments = {0};
    vec_push(&arguments, thread);
    vec_push(&arguments, thread);
    for (unsigned place = known->pointer + 1U; ir_argument(call, place); place++)
        vec_push(&arguments, walk_argument(walk, call, place));
    calls_enter(walk, call, outlined, &arguments, SCOPE_PARALLEL);
    vec_free(&arguments);
    return (struct value){0};
}

static struct value call_known(struct walk *walk, LLVMValueRef call, const struct ir_known *known)
{
    const struct value pointer = walk_argument(walk, call, known->pointer);
    form_id size = walk_argument(walk, call, known->size).form;
    if (known->count)
        size = form_multiply(walk->terms, size, walk_argument(walk, call, known->count).form);
    switch (known->effect) {
    case IR_ALLOCATES:
        if (!known->pointer)
            return calls_allocate(walk, call, known, size, pointer);
        memory_store(walk, call, pointer, WORD,
                     calls_allocate(walk, call, known, size, (struct value){0}));
        return walk_number(walk, 0);
    case IR_REALLOCATES:
        return calls_allocate(walk, call, known, size, pointer);
    case IR_FREES:
        calls_free(walk, call, pointer);
        return walk_number(walk, 0);
    case IR_COPIES:
    case IR_FILLS:
        copy_or_fill(walk, call, known);
        return pointer;
    case IR_FORKS:
        return fork_threads(walk, call, known);
    default:
        return arithmetic_call(walk, call);
    }
}

static struct value call_function(struct walk *walk, LLVMValueRef call, LLVMValueRef function)
{
    if (!function || LLVMIsDeclaration(function))
        return libraries_call(walk, call, function);
    value_list arguments = {0};
    for (unsigned place = 1; ir_argument(call, place); place++)
        vec_push(&arguments, walk_argument(walk, call, place));
    const struct value result = calls_enter(walk, call, function, &arguments, SCOPE_FUNCTION);
    vec_free(&arguments);
    return result;
}

/* Each function that a pointer may lead to is called on a condition. */
static struct value call_any(struct walk *walk, LLVMValueRef call, struct targets callees)
{
    struct path before = walk->path;
    struct path after = {0};
    struct value result = {0};
    for (size_t at = 0; at < callees.count; at++) {
        const struct scope scope = {.kind = SCOPE_CONDITIONAL,
                                    .parent = before.scope,
                                    .spot = walk_spot(walk, call),
                                    .name = "case"};
        walk->path =
            (struct path){true, walk_add_scope(walk, scope), cells_clone(&before.memory), 0, false};
        LLVMValueRef function =
            LLVMIsAFunction(walk->trace->objects.items[callees.items[at]].origin);
        result = value_join(walk->terms, result, call_function(walk, call, function),
                            INTERN_WORDS(INPUT_MEETING, walk_key(walk, call)));
        if (walk->path.taken)
            paths_merge_into(walk, &after, call);
        vec_free(&walk->path.memory);
    }
    walk->path = after;
    walk->path.scope = before.scope;
    vec_free(&before.memory);
    return result;
}

void calls_evaluate(struct walk *walk, LLVMValueRef call)
{
    const struct ir_known *known = ir_known_call(call);
    const struct targets callees =
        set_objects(walk->terms, walk_value(walk, LLVMGetCalledValue(call)).targets);
    struct value result;
    if (known)
        result = call_known(walk, call, known);
    else if (callees.count > 1)
        result = call_any(walk, call, callees);
    else
        result = call_function(
            walk, call,
            callees.count ? LLVMIsAFunction(walk->trace->objects.items[callees.items[0]].origin)
                          : NULL);
    if (LLVMGetTypeKind(LLVMTypeOf(call)) == LLVMVoidTypeKind)
        return;
    if (result.targets && ir_is_pointer(call))
        memory_name_blocks(walk, result, ir_name_of_receiver(&walk->frame->body->names, call).text);
    walk_define(walk, call, result.form ? result : walk_unknown(walk, call));
}
