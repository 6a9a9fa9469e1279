/* Reports the pointers that escape through a call to code that may not be instrumented. */
#include "base/alloc.h"
#include "collect/llvm/trace/plan.h"

/* The calls whose transfers the PMPI wrappers record, with the positions of their buffers. */
static const struct {
    const char *name;
    uint8_t buffers[2];
} message_functions[] = {
    {"Send", {1}},      {"Bsend", {1}},     {"Ssend", {1}},        {"Rsend", {1}},
    {"Isend", {1}},     {"Ibsend", {1}},    {"Issend", {1}},       {"Irsend", {1}},
    {"Recv", {1}},      {"Irecv", {1}},     {"Sendrecv", {1, 6}},  {"Sendrecv_replace", {1}},
    {"Bcast", {1}},     {"Reduce", {1, 2}}, {"Allreduce", {1, 2}}, {"Send_init", {1}},
    {"Recv_init", {1}},
};

static bool is_message_buffer(LLVMValueRef call, unsigned place)
{
    struct slice name = slice_of(calls_callee_name(call));
    if (!slice_take_prefix(&name, "MPI_") && !slice_take_prefix(&name, "mpi_"))
        return false;
    name.length -= slice_ends_with(name, "_");
    for (size_t at = 0; at < COUNT_OF(message_functions); at++)
        if (strlen(message_functions[at].name) == name.length &&
            strncasecmp(message_functions[at].name, name.data, name.length) == 0)
            return memchr(message_functions[at].buffers, (int)place, 2) != NULL;
    return false;
}

/* How much of an argument's target the callee can use, if the runtime would guess more; else 0. */
static uint32_t bytes_in_reach(LLVMValueRef call, unsigned place)
{
    /* A string's only pointer comes first. Its inline buffer may hold stale pointers. */
    static const char *const string_methods[] = {"_ZNSt7__cxx1112basic_string",
                                                 "_ZNKSt7__cxx1112basic_string", NULL};
    static const char name[] = "dereferenceable";
    if (slice_starts_with_any(slice_of(calls_callee_name(call)), string_methods))
        return sizeof(uint64_t);
    /* MPI follows no pointer, and a request is often a member of the struct that holds all arrays.
     */
    if (slice_starts_with(slice_of(calls_callee_name(call)), "MPI_"))
        return 1;
    LLVMAttributeRef stated = LLVMGetCallSiteEnumAttribute(
        call, place, LLVMGetEnumAttributeKindForName(name, strlen(name)));
    const uint64_t size = stated ? LLVMGetEnumAttributeValue(stated) : 0;
    return size < TRACE_GUESSED_VARIABLE ? (uint32_t)size : 0;
}

void escape_report(struct plan *plan, LLVMValueRef call)
{
    const struct ir_module *module = plan->function.module;
    LLVMValueRef callee = LLVMGetCalledValue(call);
    if (LLVMIsAInlineAsm(callee) || (ir_callee(call) && LLVMGetIntrinsicID(ir_callee(call))) ||
        (ir_callee(call) && LLVMGetLinkage(ir_callee(call)) == LLVMAvailableExternallyLinkage))
        callee = emit_number(plan->emitter, 0);
    for (unsigned place = 1; place <= LLVMGetNumArgOperands(call); place++) {
        LLVMValueRef pointer = ir_argument(call, place);
        if (!ir_is_pointer(pointer))
            continue;
        struct trace_point wanted = {.flags = TRACE_UNSEEN, .width = bytes_in_reach(call, place)};
        if (is_message_buffer(call, place))
            wanted.flags |= TRACE_BY_MESSAGE;
        /* An argument may be a caller's small variable, which may still lead to blocks. */
        LLVMValueRef root = pointer_root(pointer);
        if (!LLVMIsAArgument(root) && !pointer_is_tracked(module, root)) {
            const bool holds_no_pointer = wanted.width && wanted.width < sizeof(uint64_t);
            wanted.width = holds_no_pointer ? 0 : pointer_holder_size(module, pointer);
            if (!wanted.width)
                continue;
            pointer = ir_pointer_root(pointer);
        }
        calls_report(plan, call, HOOK_ESCAPE, wanted, pointer, callee);
    }
}

/* The small variable whose lifetime starts at an instruction, or NULL. */
static LLVMValueRef variable_starting_at(const struct ir_module *module, LLVMValueRef instruction)
{
    LLVMValueRef variable = instruction;
    if (ir_is_call(instruction) &&
        slice_starts_with(slice_of(calls_callee_name(instruction)), "llvm.lifetime.start"))
        variable = ir_pointer_root(ir_argument(instruction, LLVMGetNumArgOperands(instruction)));
    return LLVMIsAAllocaInst(variable) && !pointer_is_tracked(module, variable) ? variable : NULL;
}

void escape_clear_variables(struct plan *plan)
{
    const struct emitter *emitter = plan->emitter;
    LLVMValueRef zero = LLVMConstNull(LLVMInt8TypeInContext(emitter->module->context));
    each_block (block, plan->function.llvm) {
        each_instruction (instruction, block) {
            LLVMValueRef variable = variable_starting_at(emitter->module, instruction);
            const uint32_t size = variable ? pointer_holder_size(emitter->module, variable) : 0;
            if (size <= sizeof(uint64_t))
                continue;
            LLVMPositionBuilderBefore(emitter->builder, LLVMGetNextInstruction(instruction));
            LLVMBuildMemSet(emitter->builder, variable, zero, emit_number(emitter, size),
                            LLVMGetAlignment(variable));
        }
    }
}
