#include "collect/llvm/trace/emitter.h"

#include <llvm-c/Comdat.h>

#include "base/alloc.h"
#include "base/recent_lines.h"

enum {
    MOST_ARGUMENTS = 4,
    /* Before any constructor of the program's, whose priorities start at 101. */
    CONSTRUCTOR_PRIORITY = 1,
    /* memory(inaccessiblemem: readwrite), as LLVM encodes it from version 16 on. */
    ONLY_OWN_MEMORY = 3 << 2
};

/* Each letter is a parameter: a pointer or a word. */
static const struct {
    const char *parameters;
    bool reads_program_memory;
} signatures[HOOK_COUNT] = {
    [HOOK_BEGIN] = {"p", false},
    [HOOK_ENTER] = {"pp", false},
    [HOOK_ITERATE] = {"pw", false},
    [HOOK_LEAVE] = {"pw", false},
    [HOOK_END_NEST] = {"ppp", true},
    [HOOK_ACCESS] = {"ppw", false},
    [HOOK_ACCESS_BYTES] = {"ppww", false},
    [HOOK_ESCAPE] = {"ppww", true},
    [HOOK_DECLARE] = {"ppww", false},
    [HOOK_FORK] = {"p", false},
    [HOOK_GAP] = {"pw", false},
    [HOOK_END_GAP] = {"pwww", false},
};

_Static_assert(sizeof(struct trace_hooks) == HOOK_COUNT * sizeof(void (*)(void)), "a hook is new");

static LLVMTypeRef type_of_hook(const struct emitter *emitter, enum hook hook)
{
    LLVMTypeRef parameters[MOST_ARGUMENTS];
    unsigned count = 0;
    for (const char *letter = signatures[hook].parameters; *letter; letter++)
        parameters[count++] = *letter == 'p' ? emitter->pointer : emitter->word;
    LLVMTypeRef result = hook == HOOK_BEGIN ? emitter->pointer
                         : hook == HOOK_GAP ? emitter->word
                                            : LLVMVoidTypeInContext(emitter->module->context);
    return LLVMFunctionType(result, parameters, count, false);
}

static LLVMValueRef add_variable(const struct emitter *emitter, const char *name,
                                 LLVMValueRef content)
{
    LLVMValueRef variable = LLVMAddGlobal(emitter->module->llvm, LLVMTypeOf(content), name);
    LLVMSetInitializer(variable, content);
    LLVMSetLinkage(variable, LLVMPrivateLinkage);
    return variable;
}

static LLVMValueRef as_pointer(const struct emitter *emitter, LLVMValueRef constant)
{
    return LLVMConstPointerCast(constant, emitter->pointer);
}

static LLVMValueRef structure_of(const struct emitter *emitter, LLVMValueRef *fields, size_t count)
{
    return LLVMConstStructInContext(emitter->module->context, fields, (unsigned)count, false);
}

/* Adds a function, and puts the builder in its body. */
static LLVMValueRef begin_function(struct emitter *emitter, const char *name, LLVMTypeRef type)
{
    LLVMValueRef function = LLVMAddFunction(emitter->module->llvm, name, type);
    LLVMSetLinkage(function, LLVMInternalLinkage);
    LLVMPositionBuilderAtEnd(emitter->builder,
                             LLVMAppendBasicBlockInContext(emitter->module->context, function, ""));
    LLVMSetCurrentDebugLocation2(emitter->builder, NULL);
    return function;
}

/* All modules of a program or library share it, since static TLS takes room in every thread. */
static LLVMValueRef thread_variable(struct emitter *emitter, const char *name, LLVMTypeRef type)
{
    LLVMValueRef variable = LLVMGetNamedGlobal(emitter->module->llvm, name);
    if (variable)
        return variable;
    variable = add_variable(emitter, name, LLVMConstNull(type));
    LLVMSetThreadLocal(variable, true);
    LLVMSetLinkage(variable, LLVMLinkOnceODRLinkage);
    LLVMSetVisibility(variable, LLVMHiddenVisibility);
    LLVMSetComdat(variable, LLVMGetOrInsertComdat(emitter->module->llvm, name));
    return variable;
}

LLVMValueRef emit_recent_lines(struct emitter *emitter)
{
    enum {
        TABLES = 64 /* more than the gathers of most nests */
    };
    LLVMTypeRef line = LLVMInt32TypeInContext(emitter->module->context);
    LLVMValueRef lines = thread_variable(emitter, "catscope.recent_lines",
                                         LLVMArrayType(line, TABLES * RECENT_LINES));
    LLVMValueRef first = emit_number(emitter, emitter->gather_count++ % TABLES * RECENT_LINES);
    return LLVMBuildGEP2(emitter->builder, line,
                         LLVMConstPointerCast(lines, LLVMPointerType(line, 0)), &first, 1, "");
}

static LLVMValueRef noop_hook(struct emitter *emitter, enum hook hook)
{
    LLVMValueRef function = begin_function(emitter, "catscope.idle", type_of_hook(emitter, hook));
    if (hook == HOOK_BEGIN) {
        /* Each call writes to it, so threads must not share it. */
        LLVMTypeRef head =
            LLVMArrayType(emitter->word, sizeof(struct trace_frame_head) / sizeof(uint64_t));
        LLVMBuildRet(emitter->builder,
                     as_pointer(emitter, thread_variable(emitter, "catscope.frame", head)));
    } else if (hook == HOOK_GAP) {
        LLVMBuildRet(emitter->builder, emit_number(emitter, UINT64_MAX));
    } else {
        LLVMBuildRetVoid(emitter->builder);
    }
    return as_pointer(emitter, function);
}

void emitter_init(struct emitter *emitter, struct ir_module *module)
{
    LLVMContextRef context = module->context;
    LLVMTypeRef word = LLVMInt64TypeInContext(context);
    LLVMTypeRef half = LLVMInt32TypeInContext(context);
    LLVMTypeRef pointer = LLVMPointerType(LLVMInt8TypeInContext(context), 0);
    LLVMTypeRef fields[] = {word, pointer, pointer, pointer, word, word, half,
                            half, half,    half,    half,    half, half, half};
    *emitter = (struct emitter){
        .module = module,
        .builder = LLVMCreateBuilderInContext(context),
        .word = word,
        .pointer = pointer,
        .point = LLVMStructTypeInContext(context, fields, COUNT_OF(fields), false),
    };
    LLVMValueRef hooks[HOOK_COUNT];
    for (enum hook hook = 0; hook < HOOK_COUNT; hook++)
        hooks[hook] = noop_hook(emitter, hook);
    emitter->hooks =
        add_variable(emitter, "catscope.hooks", LLVMConstArray(pointer, hooks, HOOK_COUNT));
}

LLVMValueRef emit_number(const struct emitter *emitter, uint64_t number)
{
    return LLVMConstInt(emitter->word, number, false);
}

LLVMValueRef emit_word(const struct emitter *emitter, LLVMValueRef value)
{
    return ir_is_pointer(value)
               ? LLVMBuildPtrToInt(emitter->builder, value, emitter->word, "")
               : LLVMBuildIntCast2(emitter->builder, value, emitter->word, false, "");
}

static LLVMValueRef emit_text(struct emitter *emitter, const char *text)
{
    text = text ? text : "";
    if (!map_get(&emitter->texts, IR_KEY(text))) {
        LLVMValueRef variable =
            add_variable(emitter, "catscope.text",
                         LLVMConstStringInContext(emitter->module->context, text,
                                                  (unsigned)strlen(text), false));
        LLVMSetGlobalConstant(variable, true);
        LLVMSetUnnamedAddress(variable, LLVMGlobalUnnamedAddr);
        LLVMSetAlignment(variable, 1);
        vec_push(&emitter->constants, as_pointer(emitter, variable));
        map_set(&emitter->texts, IR_KEY(text), emitter->constants.count);
    }
    return emitter->constants.items[map_get(&emitter->texts, IR_KEY(text)) - 1];
}

struct trace_point point_at(enum trace_point_kind kind, struct ir_place place, const char *function)
{
    return (struct trace_point){.kind = kind,
                                .flags = place.system ? TRACE_SYSTEM : 0,
                                .function = function,
                                .file = place.file,
                                .line = place.line,
                                .column = place.column,
                                .length = 1};
}

static LLVMValueRef constant_of(struct emitter *emitter, const struct trace_point *point)
{
    const uint32_t halves[] = {point->kind,  point->flags, point->line,   point->column,
                               point->width, point->slot,  point->length, point->depth};
    LLVMValueRef fields[6 + COUNT_OF(halves)] = {
        emit_number(emitter, 0),
        emit_text(emitter, point->name),
        emit_text(emitter, point->function),
        emit_text(emitter, point->file),
        emit_number(emitter, (uint64_t)point->offset),
        emit_number(emitter, (uint64_t)point->stride),
    };
    for (size_t at = 0; at < COUNT_OF(halves); at++)
        fields[COUNT_OF(fields) - COUNT_OF(halves) + at] =
            LLVMConstInt(LLVMInt32TypeInContext(emitter->module->context), halves[at], false);
    return structure_of(emitter, fields, COUNT_OF(fields));
}

LLVMValueRef emit_room_for_points(struct emitter *emitter, size_t count)
{
    return add_variable(emitter, "catscope.points",
                        LLVMConstNull(LLVMArrayType(emitter->point, (unsigned)count)));
}

void emit_points_into(struct emitter *emitter, LLVMValueRef array, const struct trace_point *points)
{
    const unsigned count = LLVMGetArrayLength(LLVMGlobalGetValueType(array));
    LLVMValueRef *constants = NEW_ARRAY(LLVMValueRef, count);
    for (unsigned at = 0; at < count; at++)
        constants[at] = constant_of(emitter, &points[at]);
    LLVMSetInitializer(array, LLVMConstArray(emitter->point, constants, count));
    free(constants);
}

LLVMValueRef emit_points(struct emitter *emitter, const struct trace_point *points, size_t count)
{
    LLVMValueRef array = emit_room_for_points(emitter, count);
    emit_points_into(emitter, array, points);
    return array;
}

LLVMAttributeRef emit_attribute(const struct ir_module *module, const char *name, uint64_t value)
{
    const unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
    return kind ? LLVMCreateEnumAttribute(module->context, kind, value) : NULL;
}

/* With these the optimiser still keeps the program's values in registers across a hook. */
static void promise_no_effects(const struct emitter *emitter, LLVMValueRef call, enum hook hook)
{
    LLVMAttributeRef attributes[] = {
        emit_attribute(emitter->module, "nounwind", 0),
        emit_attribute(emitter->module, "willreturn", 0),
        signatures[hook].reads_program_memory ? NULL
        : LLVM_VERSION_MAJOR >= 16 ? emit_attribute(emitter->module, "memory", ONLY_OWN_MEMORY)
                                   : emit_attribute(emitter->module, "inaccessiblememonly", 0),
    };
    for (size_t at = 0; at < COUNT_OF(attributes); at++)
        if (attributes[at])
            LLVMAddCallSiteAttribute(call, (unsigned)LLVMAttributeFunctionIndex, attributes[at]);
}

LLVMValueRef emit_hook_call(struct emitter *emitter, enum hook hook, const LLVMValueRef *arguments)
{
    LLVMBuilderRef builder = emitter->builder;
    LLVMValueRef converted[MOST_ARGUMENTS];
    unsigned count = 0;
    for (const char *letter = signatures[hook].parameters; *letter; letter++, count++)
        converted[count] =
            *letter == 'p' ? LLVMBuildPointerCast(builder, arguments[count], emitter->pointer, "")
                           : emit_word(emitter, arguments[count]);

    LLVMTypeRef type = type_of_hook(emitter, hook);
    LLVMValueRef indices[] = {emit_number(emitter, 0), emit_number(emitter, hook)};
    LLVMValueRef entry = LLVMBuildInBoundsGEP2(builder, LLVMGlobalGetValueType(emitter->hooks),
                                               emitter->hooks, indices, COUNT_OF(indices), "");
    LLVMValueRef callee =
        LLVMBuildPointerCast(builder, LLVMBuildLoad2(builder, emitter->pointer, entry, ""),
                             LLVMPointerType(type, 0), "");
    LLVMValueRef call = LLVMBuildCall2(builder, type, callee, converted, count, "");
    promise_no_effects(emitter, call, hook);
    return call;
}

void emit_global(struct emitter *emitter, LLVMValueRef variable, const struct trace_point *point,
                 uint64_t size)
{
    LLVMValueRef fields[] = {as_pointer(emitter, emit_points(emitter, point, 1)),
                             as_pointer(emitter, variable), emit_number(emitter, size)};
    vec_push(&emitter->globals, structure_of(emitter, fields, COUNT_OF(fields)));
}

static LLVMValueRef emit_list(const struct emitter *emitter, const value_list *list)
{
    if (list->count == 0)
        return LLVMConstNull(emitter->pointer);
    LLVMValueRef array =
        LLVMConstArray(LLVMTypeOf(list->items[0]), list->items, (unsigned)list->count);
    return as_pointer(emitter, add_variable(emitter, "catscope.list", array));
}

static LLVMValueRef emit_table(struct emitter *emitter, const char *source)
{
    vec_each (LLVMValueRef, function, &emitter->functions)
        *function = as_pointer(emitter, *function);
    LLVMValueRef fields[] = {
        emit_number(emitter, TRACE_INTERFACE_VERSION),
        LLVMConstNull(emitter->pointer),
        as_pointer(emitter, emitter->hooks),
        emit_text(emitter, source),
        emit_number(emitter, emitter->untraced_count),
        emit_list(emitter, &emitter->functions),
        emit_number(emitter, emitter->functions.count),
        emit_list(emitter, &emitter->globals),
        emit_number(emitter, emitter->globals.count),
    };
    return as_pointer(emitter, add_variable(emitter, "catscope.module",
                                            structure_of(emitter, fields, COUNT_OF(fields))));
}

static void list_constructor(const struct emitter *emitter, LLVMValueRef constructor)
{
    static const char list_name[] = "llvm.global_ctors";
    value_list entries = {0};
    LLVMValueRef former = LLVMGetNamedGlobal(emitter->module->llvm, list_name);
    if (former) {
        LLVMValueRef content = LLVMGetInitializer(former);
        for (int at = 0; content && at < LLVMGetNumOperands(content); at++)
            vec_push(&entries, LLVMGetOperand(content, (unsigned)at));
        LLVMDeleteGlobal(former);
    }
    LLVMValueRef fields[] = {
        LLVMConstInt(LLVMInt32TypeInContext(emitter->module->context), CONSTRUCTOR_PRIORITY, false),
        constructor, LLVMConstNull(emitter->pointer)};
    vec_push(&entries, structure_of(emitter, fields, COUNT_OF(fields)));
    LLVMValueRef list =
        LLVMConstArray(LLVMTypeOf(*vec_last(&entries)), entries.items, (unsigned)entries.count);
    LLVMSetLinkage(add_variable(emitter, list_name, list), LLVMAppendingLinkage);
    vec_free(&entries);
}

/* if (catscope_trace_attach) catscope_trace_attach(&table); */
static void emit_constructor(struct emitter *emitter, LLVMValueRef table)
{
    LLVMContextRef context = emitter->module->context;
    LLVMBuilderRef builder = emitter->builder;
    LLVMTypeRef nothing = LLVMVoidTypeInContext(context);
    LLVMTypeRef type = LLVMFunctionType(nothing, &emitter->pointer, 1, false);
    LLVMValueRef attach = LLVMAddFunction(emitter->module->llvm, TRACE_ATTACH_SYMBOL, type);
    LLVMSetLinkage(attach, LLVMExternalWeakLinkage);

    LLVMValueRef constructor =
        begin_function(emitter, "catscope.attach", LLVMFunctionType(nothing, NULL, 0, false));
    LLVMBasicBlockRef present = LLVMAppendBasicBlockInContext(context, constructor, "");
    LLVMBasicBlockRef end = LLVMAppendBasicBlockInContext(context, constructor, "");
    LLVMBuildCondBr(builder, LLVMBuildIsNotNull(builder, attach, ""), present, end);
    LLVMPositionBuilderAtEnd(builder, present);
    LLVMBuildCall2(builder, type, attach, &table, 1, "");
    LLVMBuildBr(builder, end);
    LLVMPositionBuilderAtEnd(builder, end);
    LLVMBuildRetVoid(builder);
    list_constructor(emitter, constructor);
}

void emitter_finish(struct emitter *emitter, const char *source)
{
    emit_constructor(emitter, emit_table(emitter, source));
    LLVMDisposeBuilder(emitter->builder);
    map_free(&emitter->texts);
    vec_free(&emitter->constants);
    vec_free(&emitter->functions);
    vec_free(&emitter->globals);
}
