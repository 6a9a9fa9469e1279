#include "collect/llvm/extract/walk.h"

#include "base/alloc.h"

struct body *walk_body(struct walk *walk, LLVMValueRef function)
{
    const uint64_t place = map_get(&walk->body_of, IR_KEY(function));
    if (place > 0 && place <= walk->bodies.count)
        return walk->bodies.items[place - 1];
    struct body *body = NEW(struct body);
    ir_function_init(&body->function, walk->module, function);
    ir_names_init(&body->names, walk->module, function);
    body->name = ir_function_name(walk->module, function);
    body->in_library = ir_function_place(walk->module, function).system;
    body->succeeds =
        paths_find_successes(&body->function, strcmp(ir_value_name(function), "main") == 0);
    vec_push(&walk->bodies, body);
    map_set(&walk->body_of, IR_KEY(function), walk->bodies.count);
    return body;
}

uint32_t walk_key(struct walk *walk, const void *code)
{
    return intern_add(&walk->contexts,
                      INTERN_WORDS(walk->frame ? walk->frame->context : 0, IR_KEY(code)));
}

struct spot walk_spot(struct walk *walk, LLVMValueRef instruction)
{
    const struct frame *frame = walk->frame;
    if (frame->body->in_library && frame->spot.function)
        return frame->spot;
    return (struct spot){ir_place_of(walk->module, instruction), frame->body->name};
}

bool walk_is_in_library(struct walk *walk, LLVMValueRef instruction)
{
    return walk->frame->body->in_library || ir_place_of(walk->module, instruction).from_system;
}

scope_id walk_add_scope(struct walk *walk, struct scope scope)
{
    scope.depth = walk->trace->scopes.items[scope.parent].depth + 1;
    scope.loop = walk->terms->loop;
    vec_push(&walk->trace->scopes, scope);
    return (scope_id)walk->trace->scopes.count - 1;
}

void walk_note(struct walk *walk, LLVMValueRef instruction, struct event event)
{
    event.scope = walk->path.scope;
    if (instruction)
        event.spot = walk_spot(walk, instruction);
    vec_push(&walk->trace->events, event);
}

void walk_doubt(struct walk *walk, enum doubt doubt)
{
    walk_note(walk, NULL, (struct event){.kind = EVENT_DOUBT, .doubt = doubt});
}

object_id walk_find_object(const struct walk *walk, LLVMValueRef origin)
{
    return intern_find(&walk->object_keys, INTERN_WORDS(OBJECT_OF_PROGRAM, IR_KEY(origin)));
}

struct value walk_object(struct walk *walk, enum object_role role, struct object object,
                         enum filling filling)
{
    uint64_t identity = role == OBJECT_OF_PROGRAM ? IR_KEY(object.origin) : 0;
    if (role == OBJECT_LOCAL || role == OBJECT_BLOCK)
        identity = walk_key(walk, object.origin);
    const object_id id = intern_add(&walk->object_keys, INTERN_WORDS(role, identity));
    vec_extend(&walk->trace->objects, (size_t)id + 1);
    vec_extend(&walk->ground.fillings, (size_t)id + 1);
    if (!object.name.text)
        object.name = walk->trace->objects.items[id].name;
    walk->trace->objects.items[id] = object;
    walk->ground.fillings.items[id] = filling;
    return (struct value){form_of_number(walk->terms, 0), set_of(walk->terms, id)};
}

struct value walk_number(struct walk *walk, int64_t number)
{
    return (struct value){form_of_number(walk->terms, number), 0};
}

struct value walk_unknown(struct walk *walk, LLVMValueRef instruction)
{
    const struct slice key = INTERN_WORDS(INPUT_RESULT, walk_key(walk, instruction));
    return (struct value){
        form_of_input(walk->terms, key, walk->terms->loop, LLVMIsALoadInst(instruction)), 0};
}

struct value walk_value(struct walk *walk, LLVMValueRef value)
{
    int64_t number;
    if (ir_constant(value, &number))
        return walk_number(walk, number);
    if (LLVMIsAInstruction(value) || LLVMIsAArgument(value))
        return frame_value(walk->frame, value);
    if (LLVMIsAConstantFP(value)) {
        LLVMBool inexact;
        const double real = LLVMConstRealGetDouble(value, &inexact);
        memcpy(&number, &real, sizeof number);
        return walk_number(walk, number);
    }
    if (LLVMIsAGlobalAlias(value))
        return walk_value(walk, LLVMAliasGetAliasee(value));
    if (LLVMIsAConstantExpr(value))
        return arithmetic_evaluate(walk, value);
    return LLVMIsUndef(value) || !LLVMIsAConstant(value) ? (struct value){0}
                                                         : variables_of_constant(walk, value);
}

struct value walk_argument(struct walk *walk, LLVMValueRef call, unsigned place)
{
    LLVMValueRef given = ir_argument(call, place);
    return given ? walk_value(walk, given) : (struct value){0};
}

form_id walk_name(struct walk *walk, form_id form, const char *name)
{
    struct symbol *symbol = form_symbol(walk->terms, form);
    if (!symbol)
        return form;
    if (!symbol->name && !symbol->operation)
        symbol->name = name;
    int64_t number;
    return symbol->name && settings_value(walk->settings, symbol->name, &number)
               ? form_of_number(walk->terms, number)
               : form;
}

void walk_define(struct walk *walk, LLVMValueRef defined, struct value value)
{
    const struct body *body = walk->frame->body;
    const struct symbol *symbol = form_symbol(walk->terms, value.form);
    if (symbol && !symbol->operation && !value.targets && ir_integer_width(defined) > 1)
        value.form = walk_name(walk, value.form,
                               symbol->name ? NULL : ir_name_of_value(&body->names, defined).text);
    frame_set(walk->frame, defined, value);
}

/* The parameters of an entry point are inputs, and its pointers lead to memory of any size. */
static void walk_entry(struct walk *walk, LLVMValueRef function, enum scope_kind kind)
{
    const struct body *body = walk_body(walk, function);
    const bool is_main = strcmp(ir_value_name(function), "main") == 0;
    value_list arguments = {0};
    for (unsigned at = 0; at < LLVMCountParams(function); at++) {
        LLVMValueRef parameter = LLVMGetParam(function, at);
        struct object object = {
            .storage = is_main ? STORAGE_OTHER : STORAGE_ARGUMENT,
            .origin = parameter,
            .name = ir_name_of_value(&body->names, parameter),
            .spot = {ir_function_place(walk->module, function), body->name},
        };
        vec_push(&arguments, ir_is_pointer(parameter)
                                 ? walk_object(walk, OBJECT_OF_PROGRAM, object, FILLED_WITH_INPUT)
                                 : walk_unknown(walk, parameter));
    }
    walk->path.taken = true;
    walk->path.scope = 0;
    calls_enter(walk, NULL, function, &arguments, kind);
    vec_free(&arguments);
}

static void walk_constructors(struct walk *walk)
{
    LLVMValueRef list = LLVMGetNamedGlobal(walk->module->llvm, "llvm.global_ctors");
    LLVMValueRef entries = list ? LLVMGetInitializer(list) : NULL;
    for (int at = 0; entries && at < LLVMGetNumOperands(entries); at++) {
        LLVMValueRef entry = LLVMGetOperand(entries, (unsigned)at);
        LLVMValueRef function = LLVMGetNumOperands(entry) > 1
                                    ? LLVMIsAFunction(ir_strip_casts(LLVMGetOperand(entry, 1)))
                                    : NULL;
        if (function && !LLVMIsDeclaration(function))
            walk_entry(walk, function, SCOPE_HIDDEN);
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

static void walk_free(struct walk *walk)
{
    vec_each (struct body *, body, &walk->bodies) {
        ir_names_free(&(*body)->names);
        ir_function_free(&(*body)->function);
        free((*body)->succeeds);
        free(*body);
    }
    vec_each (carried_list, list, &walk->carried)
        vec_free(list);
    vec_free(&walk->carried);
    vec_free(&walk->bodies);
    vec_free(&walk->path.memory);
    vec_free(&walk->ground.fillings);
    vec_free(&walk->ground.initial);
    map_free(&walk->body_of);
    intern_free(&walk->contexts);
    intern_free(&walk->object_keys);
}

bool walk_program(struct ir_module *module, struct settings *settings, const char *entry,
                  struct trace *trace, struct error *error)
{
    terms_init(&trace->terms);
    ir_values entries = find_entries(module, entry);
    if (entries.count == 0)
        return entry ? error_set(error, "the code defines no function %s", entry)
                     : error_set(error, "the code defines neither main nor a function that is "
                                        "exported and not called; name one with --entry");
    struct walk walk = {
        .module = module,
        .settings = settings,
        .trace = trace,
        .terms = &trace->terms,
        .ground = {.terms = &trace->terms},
    };
    vec_extend(&trace->scopes, 1);
    vec_extend(&trace->objects, 1);
    do {
        walk.starts_again = false;
        walk.steps = trace->events.count = walk.path.memory.count = 0;
        trace->scopes.count = 1;
        walk_constructors(&walk);
        vec_each (LLVMValueRef, function, &entries)
            walk_entry(&walk, *function, SCOPE_FUNCTION);
    } while (walk.starts_again);
    vec_free(&entries);
    walk_free(&walk);
    return true;
}

void trace_free(struct trace *trace)
{
    terms_free(&trace->terms);
    vec_free(&trace->scopes);
    vec_free(&trace->objects);
    vec_free(&trace->events);
}
