#include "collect/llvm/extract/interpreter.h"

#include "base/alloc.h"

struct body *interp_body(struct interpreter *interp, LLVMValueRef function)
{
    const uint64_t place = map_get(&interp->body_of, IR_KEY(function));
    if (place > 0 && place <= interp->bodies.count)
        return interp->bodies.items[place - 1];
    struct body *body = NEW(struct body);
    ir_function_init(&body->function, interp->module, function);
    ir_names_init(&body->names, interp->module, function);
    body->name = ir_function_name(interp->module, function);
    body->in_library = ir_function_place(interp->module, function).system;
    body->succeeds =
        paths_find_successes(&body->function, strcmp(ir_value_name(function), "main") == 0);
    vec_push(&interp->bodies, body);
    map_set(&interp->body_of, IR_KEY(function), interp->bodies.count);
    return body;
}

uint32_t interp_key(struct interpreter *interp, const void *code)
{
    return intern_add(&interp->contexts,
                      INTERN_WORDS(interp->frame ? interp->frame->context : 0, IR_KEY(code)));
}

struct site interp_site(struct interpreter *interp, LLVMValueRef instruction)
{
    const struct frame *frame = interp->frame;
    if (frame->body->in_library && frame->site.function)
        return frame->site;
    return (struct site){ir_place_of(interp->module, instruction), frame->body->name};
}

bool interp_is_in_library(struct interpreter *interp, LLVMValueRef instruction)
{
    return interp->frame->body->in_library || ir_place_of(interp->module, instruction).from_system;
}

scope_id interp_add_scope(struct interpreter *interp, struct scope scope)
{
    scope.depth = interp->trace->scopes.items[scope.parent].depth + 1;
    scope.loop = interp->domain->loop;
    vec_push(&interp->trace->scopes, scope);
    return (scope_id)interp->trace->scopes.count - 1;
}

void interp_note(struct interpreter *interp, LLVMValueRef instruction, struct event event)
{
    event.scope = interp->path.scope;
    if (instruction)
        event.site = interp_site(interp, instruction);
    vec_push(&interp->trace->events, event);
}

void interp_caveat(struct interpreter *interp, enum caveat caveat)
{
    interp_note(interp, NULL, (struct event){.kind = EVENT_CAVEAT, .caveat = caveat});
}

object_id interp_find_object(const struct interpreter *interp, LLVMValueRef origin)
{
    return intern_find(&interp->object_keys, INTERN_WORDS(OBJECT_OF_PROGRAM, IR_KEY(origin)));
}

struct value interp_object(struct interpreter *interp, enum object_role role, struct object object,
                           enum filling filling)
{
    uint64_t identity = role == OBJECT_OF_PROGRAM ? IR_KEY(object.origin) : 0;
    if (role == OBJECT_LOCAL || role == OBJECT_BLOCK)
        identity = interp_key(interp, object.origin);
    const object_id id = intern_add(&interp->object_keys, INTERN_WORDS(role, identity));
    vec_extend(&interp->trace->objects, (size_t)id + 1);
    vec_extend(&interp->environment.fillings, (size_t)id + 1);
    if (!object.name.text)
        object.name = interp->trace->objects.items[id].name;
    interp->trace->objects.items[id] = object;
    interp->environment.fillings.items[id] = filling;
    return (struct value){expr_of_number(interp->domain, 0), set_of(interp->domain, id)};
}

struct value interp_number(struct interpreter *interp, int64_t number)
{
    return (struct value){expr_of_number(interp->domain, number), 0};
}

struct value interp_unknown(struct interpreter *interp, LLVMValueRef instruction)
{
    const struct slice key = INTERN_WORDS(INPUT_RESULT, interp_key(interp, instruction));
    return (struct value){
        expr_of_input(interp->domain, key, interp->domain->loop, LLVMIsALoadInst(instruction)), 0};
}

struct value interp_value(struct interpreter *interp, LLVMValueRef value)
{
    int64_t number;
    if (ir_constant(value, &number))
        return interp_number(interp, number);
    if (LLVMIsAInstruction(value) || LLVMIsAArgument(value))
        return frame_value(interp->frame, value);
    if (LLVMIsAConstantFP(value)) {
        LLVMBool inexact;
        const double real = LLVMConstRealGetDouble(value, &inexact);
        memcpy(&number, &real, sizeof number);
        return interp_number(interp, number);
    }
    if (LLVMIsAGlobalAlias(value))
        return interp_value(interp, LLVMAliasGetAliasee(value));
    if (LLVMIsAConstantExpr(value))
        return arithmetic_evaluate(interp, value);
    return LLVMIsUndef(value) || !LLVMIsAConstant(value) ? (struct value){0}
                                                         : variables_of_constant(interp, value);
}

struct value interp_argument(struct interpreter *interp, LLVMValueRef call, unsigned place)
{
    LLVMValueRef given = ir_argument(call, place);
    return given ? interp_value(interp, given) : (struct value){0};
}

expr_id interp_name(struct interpreter *interp, expr_id expr, const char *name)
{
    struct symbol *symbol = expr_symbol(interp->domain, expr);
    if (!symbol)
        return expr;
    if (!symbol->name && !symbol->operation)
        symbol->name = name;
    int64_t number;
    return symbol->name && settings_value(interp->settings, symbol->name, &number)
               ? expr_of_number(interp->domain, number)
               : expr;
}

void interp_define(struct interpreter *interp, LLVMValueRef defined, struct value value)
{
    const struct body *body = interp->frame->body;
    const struct symbol *symbol = expr_symbol(interp->domain, value.expr);
    if (symbol && !symbol->operation && !value.targets && ir_integer_width(defined) > 1)
        value.expr = interp_name(
            interp, value.expr, symbol->name ? NULL : ir_name_of_value(&body->names, defined).text);
    frame_set(interp->frame, defined, value);
}

/* The parameters of an entry point are inputs, and its pointers lead to memory of any size. */
static void interpret_entry(struct interpreter *interp, LLVMValueRef function, enum scope_kind kind)
{
    const struct body *body = interp_body(interp, function);
    const bool is_main = strcmp(ir_value_name(function), "main") == 0;
    value_list arguments = {0};
    for (unsigned at = 0; at < LLVMCountParams(function); at++) {
        LLVMValueRef parameter = LLVMGetParam(function, at);
        struct object object = {
            .storage = is_main ? STORAGE_OTHER : STORAGE_ARGUMENT,
            .origin = parameter,
            .name = ir_name_of_value(&body->names, parameter),
            .site = {ir_function_place(interp->module, function), body->name},
        };
        vec_push(&arguments, ir_is_pointer(parameter) ? interp_object(interp, OBJECT_OF_PROGRAM,
                                                                      object, FILLED_WITH_INPUT)
                                                      : interp_unknown(interp, parameter));
    }
    interp->path.taken = true;
    interp->path.scope = 0;
    calls_enter(interp, NULL, function, &arguments, kind);
    vec_free(&arguments);
}

static void interpret_constructors(struct interpreter *interp)
{
    LLVMValueRef list = LLVMGetNamedGlobal(interp->module->llvm, "llvm.global_ctors");
    LLVMValueRef entries = list ? LLVMGetInitializer(list) : NULL;
    for (int at = 0; entries && at < LLVMGetNumOperands(entries); at++) {
        LLVMValueRef entry = LLVMGetOperand(entries, (unsigned)at);
        LLVMValueRef function = LLVMGetNumOperands(entry) > 1
                                    ? LLVMIsAFunction(ir_strip_casts(LLVMGetOperand(entry, 1)))
                                    : NULL;
        if (function && !LLVMIsDeclaration(function))
            interpret_entry(interp, function, SCOPE_HIDDEN);
    }
}

static ir_values find_entries(struct ir_module *module, const char *wanted)
{
    ir_values entries = {0};
    ir_values exported = {0};
    each_function (function, module->llvm) {
        if (LLVMIsDeclaration(function) || ir_is_outlined(function))
            continue;
        if (strcmp(ir_value_name(function), wanted ? wanted : "main") == 0 ||
            (wanted && strcmp(ir_function_name(module, function), wanted) == 0))
            vec_push(&entries, function);
        if (LLVMGetLinkage(function) == LLVMExternalLinkage && !LLVMGetFirstUse(function))
            vec_push(&exported, function);
    }
    const bool named = wanted || entries.count > 0;
    free(named ? exported.items : entries.items);
    return named ? entries : exported;
}

static void interp_free(struct interpreter *interp)
{
    vec_each (struct body *, body, &interp->bodies) {
        ir_names_free(&(*body)->names);
        ir_function_free(&(*body)->function);
        free((*body)->succeeds);
        free(*body);
    }
    vec_each (carried_list, list, &interp->carried)
        vec_free(list);
    vec_free(&interp->carried);
    vec_free(&interp->bodies);
    vec_free(&interp->path.memory);
    vec_free(&interp->environment.fillings);
    vec_free(&interp->environment.initial);
    map_free(&interp->body_of);
    intern_free(&interp->contexts);
    intern_free(&interp->object_keys);
}

/* The depth down to which the calls took only a small part of the work. */
static uint32_t affordable_depth(const struct interpreter *interp)
{
    uint32_t depth = 0;
    uint64_t work = interp->work_at_depth[0] + interp->work_at_depth[1];
    while (depth + 1 < interp->deepest && work < interp->work / 4)
        work += interp->work_at_depth[++depth + 1];
    return depth;
}

bool interpret_program(struct ir_module *module, struct settings *settings, const char *entry,
                       struct trace *trace, struct error *error)
{
    domain_init(&trace->domain);
    ir_values entries = find_entries(module, entry);
    if (entries.count == 0)
        return entry ? error_set(error, "the code defines no function %s", entry)
                     : error_set(error, "the code defines neither main nor a function that is "
                                        "exported and not called; name one with --entry");
    struct interpreter interp = {
        .module = module,
        .settings = settings,
        .trace = trace,
        .domain = &trace->domain,
        .environment = {.domain = &trace->domain},
        .deepest = DEEPEST_CALL,
    };
    vec_extend(&trace->scopes, 1);
    vec_extend(&trace->objects, 1);
    do {
        interp.must_restart = false;
        memset(interp.work_at_depth, 0, sizeof interp.work_at_depth);
        interp.work = trace->events.count = interp.path.memory.count = 0;
        trace->scopes.count = 1;
        interpret_constructors(&interp);
        vec_each (LLVMValueRef, function, &entries)
            interpret_entry(&interp, *function, SCOPE_FUNCTION);
        if (interp.deepest && interp_is_exhausted(&interp) && !interp.must_restart) {
            interp.deepest = affordable_depth(&interp);
            interp.must_restart = true;
        }
    } while (interp.must_restart);
    vec_free(&entries);
    interp_free(&interp);
    return true;
}

void trace_free(struct trace *trace)
{
    domain_free(&trace->domain);
    vec_free(&trace->scopes);
    vec_free(&trace->objects);
    vec_free(&trace->events);
}
