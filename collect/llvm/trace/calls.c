/* Instruments calls: their call sites, what they allocate, and the memory that they access. */
#include "base/alloc.h"
#include "collect/llvm/trace/plan.h"

/* Functions that read `size` times `count` bytes at `pointer`. Argument positions count from 1. */
static const struct output_function {
    const char *name;
    uint8_t pointer;
    uint8_t size;
    uint8_t count;
} output_functions[] = {
    {"fwrite", 1, 2, 3}, {"fwrite_unlocked", 1, 2, 3}, {"write", 2, 3, 0},
    {"pwrite", 2, 3, 0}, {"pwrite64", 2, 3, 0},
};

/* These only forward or track the program's pointers, and do not access the memory. */
static const char *const harmless_prefixes[] = {
    "__kmpc_",
    "__cxa_",
    "_Unwind_",
    "__clang_call_terminate",
    "pthread_create",
    "malloc_usable_size",
    "madvise",
    "llvm.stack",
    "_FortranAAllocatableAllocate",
    "_FortranAAllocatableDeallocate",
    "_FortranAAllocatableSetBounds",
    "_FortranAPointerAllocate",
    "_FortranAPointerDeallocate",
    "_FortranAPointerSetBounds",
    NULL,
};

static const char *const fortran_allocators[] = {
    "_FortranAAllocatableAllocate", "_FortranAPointerAllocate", "_FortranAAssign", NULL};

const char *calls_callee_name(LLVMValueRef call)
{
    return ir_callee(call) ? ir_value_name(ir_callee(call)) : "";
}

const char *calls_obstacle_in(LLVMValueRef function)
{
    if (ir_has_attribute(function, LLVMAttributeFunctionIndex, "naked"))
        return "it is naked";
    each_block (block, function)
        each_instruction (instruction, block)
            if (LLVMIsAIntrinsicInst(instruction) &&
                slice_starts_with(slice_of(calls_callee_name(instruction)), "llvm.coro.begin"))
                return "it is a coroutine";
    return NULL;
}

bool calls_reach_instrumented(LLVMValueRef callee)
{
    return callee && !LLVMIsDeclaration(callee) &&
           LLVMGetLinkage(callee) != LLVMAvailableExternallyLinkage &&
           LLVMGetLinkage(callee) != LLVMWeakAnyLinkage && !calls_obstacle_in(callee);
}

/* Flang passes a new array's address through the first field of one descriptor after another. */
static const char *name_of_descriptor(const struct plan *plan, LLVMValueRef value)
{
    const char *name = NULL;
    each_use (use, value) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) == value)
            name = ir_name_at(&plan->names, ir_pointer_root(LLVMGetOperand(user, 1))).text;
        else if (LLVMIsAInsertValueInst(user) ||
                 (LLVMIsAExtractValueInst(user) && LLVMGetIndices(user)[0] == 0))
            name = name_of_descriptor(plan, user);
        if (name)
            break;
    }
    return name;
}

/*
 * A container's allocation is named after the container, and that of getline() after its argument.
 * What a function such as MPI_Init() allocates for itself is named after the function.
 */
static const char *name_of_owner(const struct plan *plan, LLVMValueRef call)
{
    LLVMValueRef first = ir_argument(call, 1);
    const struct slice callee = slice_of(calls_callee_name(call));
    const bool is_c = !slice_starts_with(callee, "_Z") && !slice_starts_with(callee, "_Fortran");
    if (first && ir_is_pointer(first) &&
        (!is_c || pointer_holder_size(plan->function.module, first)))
        return ir_name_at(&plan->names, first).text;
    return is_c && !ir_is_pointer(call) ? ir_text(plan->function.module, callee) : NULL;
}

static struct trace_point describe(struct plan *plan, LLVMValueRef call)
{
    struct ir_module *module = plan->function.module;
    const struct ir_known *known = ir_known_call(call);
    const bool allocates =
        known && (known->effect == IR_ALLOCATES || known->effect == IR_REALLOCATES);
    const bool is_fortran = slice_starts_with(slice_of(calls_callee_name(call)), "_FortranA");
    struct trace_point point = point_at(TRACE_CALL, ir_place_of(module, call), plan->name);
    if (allocates || slice_starts_with_any(slice_of(calls_callee_name(call)), fortran_allocators))
        point.flags |= TRACE_ALLOCATES;
    if (ir_result_is_returned(call))
        point.flags |= TRACE_RETURNED;

    if (!known && ir_callee(call) &&
        ((point.flags & TRACE_ALLOCATES) || ir_function_place(module, ir_callee(call)).system))
        point.name = name_of_owner(plan, call);
    if (!point.name && (allocates || (ir_is_pointer(call) && !is_fortran)))
        point.name = ir_name_of_receiver(&plan->names, call).text;
    if (!point.name && allocates)
        point.name = name_of_descriptor(plan, call);
    return point;
}

void calls_report(struct plan *plan, LLVMValueRef call, enum hook hook, struct trace_point wanted,
                  LLVMValueRef pointer, LLVMValueRef last_argument)
{
    struct scope *scope = plan_scope_at(plan, plan_node_of(plan, call));
    struct trace_point point =
        point_at(TRACE_ACCESS, ir_place_of(plan->function.module, call), plan->name);
    point.flags |= wanted.flags;
    point.name = hook == HOOK_ACCESS_BYTES ? facts_of_access(plan, call, pointer) : NULL;
    point.width = wanted.width;
    point.slot = scope->point.slot++;
    point.depth = scope->point.depth;
    emit_hook(plan->emitter, hook, plan->frame, emit_points(plan->emitter, &point, 1), pointer,
              last_argument);
}

static void report_bytes(struct plan *plan, LLVMValueRef call, uint32_t flags, unsigned place,
                         LLVMValueRef size)
{
    LLVMValueRef pointer = ir_argument(call, place);
    if (pointer && ir_is_pointer(pointer) &&
        pointer_is_tracked(plan->function.module, pointer_root(pointer)))
        calls_report(plan, call, HOOK_ACCESS_BYTES,
                     (struct trace_point){.flags = flags | TRACE_EVERY_BYTE}, pointer, size);
}

static bool report_output(struct plan *plan, LLVMValueRef call)
{
    const struct emitter *emitter = plan->emitter;
    for (size_t at = 0; at < COUNT_OF(output_functions); at++) {
        const struct output_function *output = &output_functions[at];
        LLVMValueRef size = ir_argument(call, output->size);
        LLVMValueRef count =
            output->count ? ir_argument(call, output->count) : emit_number(emitter, 1);
        if (strcmp(calls_callee_name(call), output->name) != 0 || !size || !count ||
            !ir_integer_width(size) || !ir_integer_width(count))
            continue;
        report_bytes(plan, call, TRACE_BY_KERNEL, output->pointer,
                     LLVMBuildMul(emitter->builder, emit_word(emitter, size),
                                  emit_word(emitter, count), ""));
        return true;
    }
    return false;
}

static void store_call_site(struct plan *plan, LLVMValueRef call, const struct trace_point *point)
{
    struct emitter *emitter = plan->emitter;
    LLVMValueRef field = LLVMBuildPointerCast(emitter->builder, plan->frame,
                                              LLVMPointerType(emitter->pointer, 0), "");
    LLVMValueRef address = LLVMConstPointerCast(emit_points(emitter, point, 1), emitter->pointer);
    LLVMSetVolatile(LLVMBuildStore(emitter->builder, address, field), true);

    /* The optimiser would remove a block that is never used, and with it the finding. */
    if (ir_known_call(call) && (point->flags & TRACE_ALLOCATES)) {
        const unsigned whole = (unsigned)LLVMAttributeFunctionIndex;
        LLVMRemoveCallSiteEnumAttribute(
            call, whole, LLVMGetEnumAttributeKind(emit_attribute(emitter->module, "builtin", 0)));
        LLVMAddCallSiteAttribute(call, whole, emit_attribute(emitter->module, "nobuiltin", 0));
        /* Newer versions would still infer from the declaration that the call allocates. */
        ir_add_attribute(emitter->module, ir_callee(call), "nobuiltin");
    }
}

static void instrument_call(struct plan *plan, LLVMValueRef call, const struct trace_point *point)
{
    struct emitter *emitter = plan->emitter;
    const struct ir_known *known = ir_known_call(call);
    const char *name = calls_callee_name(call);
    LLVMPositionBuilderBefore(emitter->builder, call);
    if (known && (known->effect == IR_COPIES || known->effect == IR_FILLS)) {
        report_bytes(plan, call, 0, known->source, ir_argument(call, known->size));
        report_bytes(plan, call, TRACE_WRITE, known->pointer, ir_argument(call, known->size));
        return;
    }
    if (slice_starts_with(slice_of(name), "llvm.stackrestore"))
        emit_hook(emitter, HOOK_DECLARE, plan->frame, LLVMConstNull(emitter->pointer),
                  ir_argument(call, 1), emit_number(emitter, 0));
    if (known && known->effect == IR_FORKS)
        emit_hook(emitter, HOOK_FORK, plan->frame);
    if (!known && !calls_reach_instrumented(ir_callee(call)) &&
        !slice_starts_with_any(slice_of(name), harmless_prefixes) && !report_output(plan, call))
        escape_report(plan, call);
    store_call_site(plan, call, point);

    /* When setjmp() returns a second time, the scopes that the longjmp left are still open. */
    if (LLVMIsACallInst(call) && ir_callee(call) &&
        ir_has_attribute(ir_callee(call), LLVMAttributeFunctionIndex, "returns_twice")) {
        const uint32_t depth = plan_scope_at(plan, plan_node_of(plan, call))->point.depth;
        LLVMPositionBuilderBefore(emitter->builder, LLVMGetNextInstruction(call));
        emit_hook(emitter, HOOK_LEAVE, plan->frame, emit_number(emitter, depth + 1));
    }
}

void calls_instrument(struct plan *plan)
{
    /* Find the names first: they follow the uses of values, and hooks add uses. */
    point_list points = {0};
    vec_each (LLVMValueRef, call, &plan->calls)
        vec_push(&points, describe(plan, *call));
    for (size_t at = 0; at < points.count; at++)
        instrument_call(plan, plan->calls.items[at], &points.items[at]);
    vec_free(&points);
}
