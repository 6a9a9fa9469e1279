#include "collect/llvm/trace/trace.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/DebugInfo.h>

#include "collect/llvm/trace/plan.h"

static struct trace_point describe_variable(const struct ir_names *names, LLVMValueRef variable,
                                            const char *function)
{
    const struct ir_name name = ir_name_of_whole(names, variable);
    struct ir_place place = name.place;
    if (!name.text && LLVMIsAInstruction(variable))
        place = ir_place_of(names->module, variable);
    struct trace_point point = point_at(TRACE_VARIABLE, place, function);
    point.name = name.text || LLVMIsAInstruction(variable) ? name.text : ir_value_name(variable);
    return point;
}

static void declare_array(struct plan *plan, LLVMValueRef array)
{
    struct emitter *emitter = plan->emitter;
    struct trace_point point = describe_variable(&plan->names, array, plan->name);
    point.depth = plan_scope_at(plan, plan_node_of(plan, array))->point.depth;
    LLVMPositionBuilderBefore(emitter->builder, LLVMGetNextInstruction(array));
    LLVMValueRef size =
        LLVMBuildMul(emitter->builder, emit_word(emitter, LLVMGetOperand(array, 0)),
                     emit_number(emitter, LLVMABISizeOfType(emitter->module->layout,
                                                            LLVMGetAllocatedType(array))),
                     "");
    emit_hook(emitter, HOOK_DECLARE, plan->frame, emit_points(emitter, &point, 1), array, size);
}

static void free_plan(struct plan *plan)
{
    vec_each (struct group, group, &plan->groups)
        vec_free(&group->members);
    vec_free(&plan->groups);
    vec_free(&plan->calls);
    vec_free(&plan->arrays);
    vec_free(&plan->scopes);
    map_free(&plan->own);
    free(plan->calls_in);
    free(plan->scope_of);
    ir_names_free(&plan->names);
    ir_exprs_free(&plan->exprs);
    ir_function_free(&plan->function);
}

static struct map instructions_of(LLVMValueRef function)
{
    struct map instructions = {0};
    each_block (block, function)
        each_instruction (instruction, block)
            map_set(&instructions, (uintptr_t)instruction, true);
    return instructions;
}

/* Gives the instructions that were added the column by which a sample is known to be a probe's. */
static void mark_probes(const struct ir_module *module, LLVMValueRef function,
                        const struct map *original)
{
    LLVMMetadataRef described = LLVMGetSubprogram(function);
    if (!described)
        return;
    LLVMMetadataRef location = LLVMDIBuilderCreateDebugLocation(
        module->context, LLVMDISubprogramGetLine(described), TRACE_PROBE_COLUMN, described, NULL);
    each_block (block, function)
        each_instruction (instruction, block)
            if (!map_get(original, (uintptr_t)instruction) && !ir_is_annotation(instruction))
                LLVMInstructionSetDebugLoc(instruction, location);
}

/* Each pass inserts its code at a basic block's start, before that of the earlier passes. */
static void instrument_function(struct emitter *emitter, const struct copies *copies,
                                LLVMValueRef function, const char *name)
{
    struct plan plan = {emitter, copies, instructions_of(function), .name = name};
    ir_function_init(&plan.function, emitter->module, function);
    ir_exprs_init(&plan.exprs, &plan.function);
    ir_names_init(&plan.names, emitter->module, function);
    groups_find(&plan);
    scopes_find(&plan);
    facts_find(&plan);
    gaps_find(&plan);

    plan.scopes.items[0].emitted = emit_room_for_points(emitter, 1);
    scopes_go_to_start(&plan, 0);
    plan.frame = emit_hook(emitter, HOOK_BEGIN, plan.scopes.items[0].emitted);
    calls_instrument(&plan);
    vec_each (LLVMValueRef, array, &plan.arrays)
        declare_array(&plan, *array);
    groups_instrument(&plan);
    scopes_instrument(&plan);
    nests_instrument(&plan);
    escape_clear_variables(&plan);
    gaps_instrument(&plan);
    vec_each (const struct scope, scope, &plan.scopes)
        if (scope->emitted)
            emit_points_into(emitter, scope->emitted, &scope->point);
    mark_probes(emitter->module, function, &plan.own);
    free_plan(&plan);
}

/* An available_externally body is only a copy of the one in a library. */
static bool has_own_body(LLVMValueRef function)
{
    return !LLVMIsDeclaration(function) &&
           LLVMGetLinkage(function) != LLVMAvailableExternallyLinkage;
}

/* Whether a call in another module, or one through a pointer, may reach it. */
static bool may_be_called_externally(LLVMValueRef function)
{
    const LLVMLinkage linkage = LLVMGetLinkage(function);
    if (linkage != LLVMInternalLinkage && linkage != LLVMLinkOnceODRLinkage)
        return true;
    each_use (use, function)
        if (!ir_is_call(LLVMGetUser(use)) || LLVMGetCalledValue(LLVMGetUser(use)) != function)
            return true;
    return false;
}

/* Whether it is declared inline, and is a short formula such as a wrapper of fabs(). */
static bool is_formula(struct ir_module *module, LLVMValueRef llvm)
{
    enum {
        LONGEST_FORMULA = 24
    };
    if (!has_own_body(llvm) || !ir_has_attribute(llvm, LLVMAttributeFunctionIndex, "inlinehint") ||
        ir_has_attribute(llvm, LLVMAttributeFunctionIndex, "noinline"))
        return false;
    unsigned length = 0;
    each_block (block, llvm) {
        each_instruction (instruction, block) {
            if (ir_is_annotation(instruction))
                continue;
            const struct ir_known *known = ir_known_call(instruction);
            if (++length > LONGEST_FORMULA ||
                ir_access_of(module, instruction, &(struct ir_access){0}) ||
                (ir_is_call(instruction) && !(known && known->effect == IR_COMPUTES)))
                return false;
        }
    }
    struct ir_function function;
    ir_function_init(&function, module, llvm);
    const bool has_loop = function.nest.loops.count > 0 || function.nest.irreducible;
    ir_function_free(&function);
    return !has_loop;
}

/* A formula is inlined: its hooks would dwarf it, and a loop that calls it could not be a nest. */
static bool prepare(struct ir_module *module, struct error *error)
{
    each_function (function, module->llvm)
        if (has_own_body(function) && !ir_function_place(module, function).system)
            variables_note(module, function);
    if (!ir_module_run(module, "function(sroa)", error))
        return false;
    each_function (function, module->llvm)
        if (is_formula(module, function))
            LLVMAddAttributeAtIndex(function, (unsigned)LLVMAttributeFunctionIndex,
                                    emit_attribute(module, "alwaysinline", 0));
    return ir_module_prepare(module, IR_INLINE_LIBRARY | IR_INLINE_ACCESSORS, error);
}

static void list_globals(struct emitter *emitter)
{
    struct ir_names names = {.module = emitter->module};
    for (LLVMValueRef global = LLVMGetFirstGlobal(emitter->module->llvm); global;
         global = LLVMGetNextGlobal(global)) {
        const uint64_t size = pointer_fixed_size(emitter->module, global);
        if (!size || LLVMGetLinkage(global) == LLVMAvailableExternallyLinkage)
            continue;
        const struct trace_point point = describe_variable(&names, global, NULL);
        emit_global(emitter, global, &point, size);
    }
}

static bool verify(const struct ir_module *module, struct error *error)
{
    char *message = NULL;
    if (LLVMVerifyModule(module->llvm, LLVMReturnStatusAction, &message))
        error_set(error, "the instrumented code is not valid: %.*s", (int)strcspn(message, "\n"),
                  message);
    LLVMDisposeMessage(message);
    return !error->failed;
}

bool trace_instrument(struct ir_module *module, const char *source, struct bytes *warnings,
                      struct error *error)
{
    if (LLVMPointerSize(module->layout) != sizeof(uint64_t))
        return error_set(error, "only code with pointers of 64 bits can be traced");
    if (!prepare(module, error))
        return false;
    value_list functions = {0};
    VEC(const char *) names = {0};
    each_function (function, module->llvm) {
        if (!has_own_body(function))
            continue;
        vec_push(&functions, function);
        vec_push(&names, ir_function_name(module, function));
    }

    struct emitter emitter;
    emitter_init(&emitter, module);
    list_globals(&emitter);
    struct copies copies;
    copies_init(&copies, module, &functions);
    for (size_t at = 0; at < functions.count; at++) {
        LLVMValueRef function = functions.items[at];
        const char *obstacle = calls_obstacle_in(function);
        if (obstacle) {
            bytes_printf(warnings, "%s is not traced, since %s\n", names.items[at], obstacle);
            emitter.untraced_count++;
            continue;
        }
        if (may_be_called_externally(function))
            vec_push(&emitter.functions, function);
        instrument_function(&emitter, &copies, function, names.items[at]);
    }
    copies_finish(&copies);
    emitter_finish(&emitter, source);
    vec_free(&functions);
    vec_free(&names);
    return verify(module, error) && ir_module_run(module, "function(mem2reg)", error);
}

void trace_leave_out(struct ir_module *module, const char *source)
{
    if (LLVMPointerSize(module->layout) != sizeof(uint64_t))
        return;
    uint64_t count = 0;
    each_function (function, module->llvm)
        count += has_own_body(function);
    struct emitter emitter;
    emitter_init(&emitter, module);
    emitter.untraced_count = count;
    emitter_finish(&emitter, source);
}
