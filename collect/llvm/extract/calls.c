/*
 * A recursion is followed while some integer argument is known and changing, for a bounded number
 * of calls. Otherwise it is cut: the function is interpreted once with unknown integer arguments,
 * and stands for all depths.
 */
#include "base/alloc.h"
#include "base/symbols/naming.h"
#include "collect/llvm/extract/interpreter.h"

enum {
    MOST_REPEATS = 255
};

/* The name of the container that a library's method works on, or that it returns. */
static const char *owner_of(const struct frame *caller, LLVMValueRef call)
{
    if (caller->body->in_library)
        return caller->owner;
    LLVMValueRef first = ir_argument(call, 1);
    return first && ir_is_pointer(first) ? ir_name_at(&caller->body->names, first).text : NULL;
}

static bool makes_progress(const struct interpreter *interp, const struct frame *before,
                           const value_list *arguments)
{
    LLVMValueRef function = before->body->function.llvm;
    for (unsigned at = 0; at < MIN(LLVMCountParams(function), arguments->count); at++) {
        LLVMValueRef parameter = LLVMGetParam(function, at);
        const expr_id then = frame_value(before, parameter).expr;
        int64_t number;
        if (ir_integer_width(parameter) && then != arguments->items[at].expr &&
            expr_is_number(interp->domain, arguments->items[at].expr, &number))
            return true;
    }
    return false;
}

/* Whether a call is a recursive one that is not followed. */
static bool cuts_recursion(struct interpreter *interp, struct body *body,
                           const value_list *arguments)
{
    struct frame *latest = NULL;
    struct frame *first = NULL;
    for (struct frame *frame = interp->frame; frame; frame = frame->caller) {
        if (frame->body == body) {
            latest = latest ? latest : frame;
            first = frame;
        }
    }
    if (!first || (!body->is_cut && ++first->repeats <= MOST_REPEATS &&
                   makes_progress(interp, latest, arguments)))
        return false;
    interp->must_restart |= !body->is_cut;
    body->is_cut = true;
    return true;
}

static void define_parameters(struct interpreter *interp, const value_list *arguments)
{
    const struct body *body = interp->frame->body;
    for (unsigned at = 0; at < LLVMCountParams(body->function.llvm); at++) {
        LLVMValueRef parameter = LLVMGetParam(body->function.llvm, at);
        struct value value = at < arguments->count ? arguments->items[at] : (struct value){0};
        if (!value.expr || (body->is_cut && ir_integer_width(parameter)))
            value = interp_unknown(interp, parameter);
        interp_define(interp, parameter, value);
    }
}

static void leave(struct interpreter *interp, struct frame *frame)
{
    const struct targets result = set_objects(interp->domain, frame->result.targets);
    vec_free(&interp->path.memory);
    interp->path = frame->returned;
    interp->path.scope = interp->trace->scopes.items[frame->scope].parent;
    interp->frame = frame->caller;
    vec_each (const object_id, local, &frame->locals) {
        if (frame->caller && result.count > 0 && *local == result.items[0])
            vec_push(&frame->caller->locals, *local);
        else
            cells_forget(&interp->path.memory, *local);
    }
    for (size_t edge = 0; edge < frame->body->function.graph.edges.count; edge++)
        vec_free(&frame->edges[edge].memory);
    free(frame->edges);
    vec_free(&frame->locals);
    map_free(&frame->values);
}

static scope_id open_scope(struct interpreter *interp, LLVMValueRef call, const struct body *body,
                           enum scope_kind kind)
{
    struct scope scope = {
        .kind = body->in_library && kind == SCOPE_FUNCTION ? SCOPE_HIDDEN : kind,
        .parent = interp->path.scope,
        .site = {ir_function_place(interp->module, body->function.llvm), body->name},
        .name =
            kind == SCOPE_PARALLEL && ir_is_outlined(body->function.llvm) ? "parallel" : body->name,
        .in_library = body->in_library,
        .recursive = body->is_cut,
    };
    if (call)
        scope.call = interp_site(interp, call);
    interp->path.scope = interp_add_scope(interp, scope);
    if (scope.kind != SCOPE_HIDDEN)
        interp_note(interp, NULL, (struct event){.kind = EVENT_ENTER});
    return interp->path.scope;
}

struct value calls_enter(struct interpreter *interp, LLVMValueRef call, LLVMValueRef function,
                         const value_list *arguments, enum scope_kind kind)
{
    struct body *body = interp_body(interp, function);
    struct frame *caller = interp->frame;
    const bool cut = cuts_recursion(interp, body, arguments);
    const bool too_much =
        caller && (caller->depth >= interp->deepest || interp_is_exhausted(interp));
    const scope_id scope = open_scope(interp, call, body, kind);
    if (cut || too_much) {
        interp->trace->scopes.items[scope].is_repeat = cut;
        interp_caveat(interp, cut ? CAVEAT_RECURSION : CAVEAT_BUDGET);
        libraries_note_escape(interp, call, !cut);
        interp->path.scope = interp->trace->scopes.items[scope].parent;
        return interp_unknown(interp, call);
    }
    struct frame frame = {
        .caller = caller,
        .call = call,
        .body = body,
        .context =
            intern_add(&interp->contexts, INTERN_WORDS(interp_key(interp, call), IR_KEY(body), 0)),
        .depth = caller ? caller->depth + 1 : 0,
        .scope = scope,
        .site = interp->trace->scopes.items[scope].call,
        .owner = caller && body->in_library ? owner_of(caller, call) : NULL,
        .edges = NEW_ARRAY(struct path, body->function.graph.edges.count),
    };
    interp->frame = &frame;
    define_parameters(interp, arguments);
    paths_interpret_region(interp, CFG_NONE);
    leave(interp, &frame);
    return frame.result;
}

/* The block's name in the function that makes `call`, or else NULL. */
static const char *receiver_of(const struct frame *frame, LLVMValueRef call)
{
    /* Fortran's library returns a status, whose variable is not the block's. */
    const struct ir_known *known = ir_known_call(call);
    return ir_is_pointer(call) || (known && known->pointer)
               ? ir_name_of_receiver(&frame->body->names, call).text
               : NULL;
}

/* Its name on the whole stack, or else NULL. */
static const char *name_of_block(struct interpreter *interp, LLVMValueRef call)
{
    struct naming naming = {0};
    for (const struct frame *frame = interp->frame; call && naming.holder.route != ROUTE_NONE;
         call = frame->call, frame = frame->caller) {
        const struct ir_place place = ir_place_of(interp->module, call);
        const char *receiver = receiver_of(frame, call);
        const struct naming_frame line = {
            .function = frame->body->name,
            .in_runtime = frame->body->in_library,
            .path = place.file,
            .line = place.line,
            .column = place.column,
            .built = INT64_MAX,
            .receiver = receiver ? receiver : "",
            .returns = ir_result_is_returned(call),
        };
        if (!naming_take_frame(&naming, &interp->module->sources, &line))
            break;
    }
    const struct label name = holder_name(&naming.holder);
    return name.text[0] ? ir_text(interp->module, slice_of(name.text)) : NULL;
}

/* A block belongs to the caller of a function that returns it, as xmalloc() does. */
static struct site site_of_block(struct interpreter *interp, LLVMValueRef call)
{
    struct site site = interp_site(interp, call);
    for (const struct frame *frame = interp->frame; frame->call && ir_result_is_returned(call);
         call = frame->call, frame = frame->caller)
        site = frame->site;
    return site;
}

struct value calls_allocate(struct interpreter *interp, LLVMValueRef call,
                            const struct ir_known *how, expr_id size, struct value previous)
{
    const struct frame *frame = interp->frame;
    struct object object = {
        .storage = how->maps ? STORAGE_MAPPING : STORAGE_HEAP,
        .origin = call,
        .name.text = name_of_block(interp, call),
        .site = site_of_block(interp, call),
        .size = size,
        .loop = interp->domain->loop,
        .by_library = frame->body->in_library,
    };
    if (!object.name.text)
        object.name.text = frame->owner;
    const struct value block = interp_object(interp, OBJECT_BLOCK, object,
                                             how->maps     ? FILLED_WITH_INPUT
                                             : how->zeroes ? FILLED_WITH_ZEROS
                                                           : FILLED_WITH_NOTHING);
    const object_id id = set_objects(interp->domain, block.targets).items[0];
    if (previous.targets)
        memory_copy(interp, call, block, previous, size);
    else if (!object.loop)
        cells_forget(&interp->path.memory, id);
    interp_note(interp, call,
                (struct event){.kind = EVENT_ALLOCATE, .object = id, .previous = previous.targets});
    return block;
}

void calls_free(struct interpreter *interp, LLVMValueRef call, struct value pointer)
{
    const struct targets targets = set_objects(interp->domain, pointer.targets);
    int64_t null;
    if (targets.count == 0 && !expr_is_number(interp->domain, pointer.expr, &null) &&
        !interp_is_in_library(interp, call))
        interp_caveat(interp, CAVEAT_POINTER);
    for (size_t at = 0; at < targets.count; at++)
        interp_note(interp, call,
                    (struct event){.kind = EVENT_FREE,
                                   .object = targets.items[at],
                                   .ambiguous = targets.count > 1});
}

static void copy_or_fill(struct interpreter *interp, LLVMValueRef call,
                         const struct ir_known *known)
{
    const struct value to = interp_argument(interp, call, known->pointer);
    const expr_id length = interp_argument(interp, call, known->size).expr;
    struct value from = interp_argument(interp, call, known->source);
    if (known->effect == IR_COPIES)
        memory_note_span(interp, call, EVENT_READ, from, length);
    else if (interp_argument(interp, call, 2).expr == expr_of_number(interp->domain, 0))
        from =
            interp_object(interp, OBJECT_ZEROS, (struct object){.origin = call}, FILLED_WITH_ZEROS);
    memory_note_span(interp, call, EVENT_WRITE, to, length);
    memory_copy(interp, call, to, from, length);
    /* This is how a Fortran array descriptor, or a struct, is assigned to its variable. */
    if (known->effect == IR_COPIES)
        memory_name_blocks(
            interp, memory_load(interp, to, WORD),
            ir_name_at(&interp->frame->body->names, ir_argument(call, known->pointer)).text);
}

static struct value fork_threads(struct interpreter *interp, LLVMValueRef call,
                                 const struct ir_known *known)
{
    LLVMValueRef outlined = ir_outlined(call);
    if (!outlined || LLVMIsDeclaration(outlined))
        return libraries_call(interp, call, NULL);
    const struct value thread =
        interp_object(interp, OBJECT_ZEROS, (struct object){.origin = call}, FILLED_WITH_ZEROS);
    value_list arguments = {0};
    vec_push(&arguments, thread);
    vec_push(&arguments, thread);
    for (unsigned place = known->pointer + 1U; ir_argument(call, place); place++)
        vec_push(&arguments, interp_argument(interp, call, place));
    calls_enter(interp, call, outlined, &arguments, SCOPE_PARALLEL);
    vec_free(&arguments);
    return (struct value){0};
}

static struct value call_known(struct interpreter *interp, LLVMValueRef call,
                               const struct ir_known *known)
{
    const struct value pointer = interp_argument(interp, call, known->pointer);
    expr_id size = interp_argument(interp, call, known->size).expr;
    if (known->count)
        size =
            expr_multiply(interp->domain, size, interp_argument(interp, call, known->count).expr);
    switch (known->effect) {
    case IR_ALLOCATES:
        if (!known->pointer)
            return calls_allocate(interp, call, known, size, pointer);
        memory_store(interp, call, pointer, WORD,
                     calls_allocate(interp, call, known, size, (struct value){0}));
        return interp_number(interp, 0);
    case IR_REALLOCATES:
        return calls_allocate(interp, call, known, size, pointer);
    case IR_FREES:
        calls_free(interp, call, pointer);
        return interp_number(interp, 0);
    case IR_COPIES:
    case IR_FILLS:
        copy_or_fill(interp, call, known);
        return pointer;
    case IR_FORKS:
        return fork_threads(interp, call, known);
    default:
        return arithmetic_call(interp, call);
    }
}

static struct value call_function(struct interpreter *interp, LLVMValueRef call,
                                  LLVMValueRef function)
{
    if (!function || LLVMIsDeclaration(function))
        return libraries_call(interp, call, function);
    value_list arguments = {0};
    for (unsigned place = 1; ir_argument(call, place); place++)
        vec_push(&arguments, interp_argument(interp, call, place));
    const struct value result = calls_enter(interp, call, function, &arguments, SCOPE_FUNCTION);
    vec_free(&arguments);
    return result;
}

/* An indirect call: each possible callee gets a conditional scope. */
static struct value call_any(struct interpreter *interp, LLVMValueRef call, struct targets callees)
{
    struct path before = interp->path;
    struct path after = {0};
    struct value result = {0};
    for (size_t at = 0; at < callees.count; at++) {
        const struct scope scope = {.kind = SCOPE_CONDITIONAL,
                                    .parent = before.scope,
                                    .site = interp_site(interp, call),
                                    .name = "case"};
        interp->path = (struct path){true, interp_add_scope(interp, scope),
                                     cells_clone(&before.memory), 0, false};
        LLVMValueRef function =
            LLVMIsAFunction(interp->trace->objects.items[callees.items[at]].origin);
        result = value_join(interp->domain, result, call_function(interp, call, function),
                            INTERN_WORDS(INPUT_JOINED, interp_key(interp, call)));
        if (interp->path.taken)
            paths_merge_into(interp, &after, call);
        vec_free(&interp->path.memory);
    }
    interp->path = after;
    interp->path.scope = before.scope;
    vec_free(&before.memory);
    return result;
}

void calls_evaluate(struct interpreter *interp, LLVMValueRef call)
{
    const struct ir_known *known = ir_known_call(call);
    const struct targets callees =
        set_objects(interp->domain, interp_value(interp, LLVMGetCalledValue(call)).targets);
    struct value result;
    if (known)
        result = call_known(interp, call, known);
    else if (callees.count > 1)
        result = call_any(interp, call, callees);
    else
        result = call_function(
            interp, call,
            callees.count ? LLVMIsAFunction(interp->trace->objects.items[callees.items[0]].origin)
                          : NULL);
    if (LLVMGetTypeKind(LLVMTypeOf(call)) == LLVMVoidTypeKind)
        return;
    if (result.targets && ir_is_pointer(call) && !ir_result_is_returned(call))
        memory_name_blocks(interp, result,
                           ir_name_of_receiver(&interp->frame->body->names, call).text);
    interp_define(interp, call, result.expr ? result : interp_unknown(interp, call));
}
