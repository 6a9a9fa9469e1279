#include "collect/llvm/analysis/writes.h"

#include "base/alloc.h"
#include "collect/llvm/analysis/calls.h"

enum {
    MAX_CALL_DEPTH = 200
};

static const struct ir_write anything = {0};

static LLVMValueRef object_at(LLVMValueRef pointer)
{
    LLVMValueRef root = ir_pointer_root(pointer);
    const struct ir_known *known = ir_known_call(root);
    const bool is_object = LLVMIsAAllocaInst(root) || LLVMIsAGlobalVariable(root) ||
                           (known && known->effect == IR_ALLOCATES && !known->maps);
    return is_object ? root : NULL;
}

static LLVMValueRef type_accessed(const struct ir_module *module, LLVMValueRef access)
{
    return ir_node_operand(ir_attached_node(module, access, "tbaa"), 1);
}

static void add_write(struct ir_writes *writes, struct ir_write write)
{
    vec_each (const struct ir_write, known, &writes->list)
        if (known->type == write.type && known->object == write.object)
            return;
    vec_push(&writes->list, write);
}

static void add_instruction(struct ir_writes *writes, struct ir_module *module,
                            LLVMValueRef instruction, unsigned depth);

/* A function whose writes are still being collected, as in a recursion, may write anything. */
static const struct ir_writes *writes_of(struct ir_module *module, LLVMValueRef function,
                                         unsigned depth)
{
    const uint64_t place = map_get(&module->writes_of, IR_KEY(function));
    if (place)
        return module->writes.items[place - 1];
    struct ir_writes *summary = NEW(struct ir_writes);
    vec_push(&module->writes, summary);
    map_set(&module->writes_of, IR_KEY(function), module->writes.count);
    add_write(summary, anything);

    struct ir_writes found = {0};
    each_block (block, function)
        each_instruction (instruction, block)
            add_instruction(&found, module, instruction, depth + 1);
    summary->list.count = 0;
    vec_each (const struct ir_write, write, &found.list) {
        /* A caller cannot have read the function's own variables or new blocks before the call. */
        if (!write->object || LLVMIsAGlobalVariable(write->object))
            add_write(summary, *write);
    }
    ir_writes_free(&found);
    return summary;
}

static bool body_is_final(LLVMValueRef function)
{
    const LLVMLinkage linkage = LLVMGetLinkage(function);
    return !LLVMIsDeclaration(function) && linkage != LLVMWeakAnyLinkage &&
           linkage != LLVMLinkOnceAnyLinkage;
}

static void add_call(struct ir_writes *writes, struct ir_module *module, LLVMValueRef call,
                     unsigned depth)
{
    const struct ir_known *known = ir_known_call(call);
    LLVMValueRef callee = ir_callee(call);
    if (known && known->effect != IR_FORKS) {
        if (known->pointer)
            add_write(writes,
                      (struct ir_write){.object = object_at(ir_argument(call, known->pointer))});
    } else if (callee && body_is_final(callee) && depth < MAX_CALL_DEPTH) {
        const struct ir_writes *summary = writes_of(module, callee, depth);
        vec_each (const struct ir_write, write, &summary->list)
            add_write(writes, *write);
    } else {
        add_write(writes, anything);
        for (unsigned at = 0; at < LLVMGetNumArgOperands(call); at++)
            if (ir_is_pointer(LLVMGetOperand(call, at)))
                add_write(writes, (struct ir_write){.object = object_at(LLVMGetOperand(call, at))});
    }
}

static void add_instruction(struct ir_writes *writes, struct ir_module *module,
                            LLVMValueRef instruction, unsigned depth)
{
    const LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    /* After synchronisation, the writes of other threads are visible. */
    const bool synchronises =
        opcode == LLVMFence || opcode == LLVMAtomicRMW || opcode == LLVMAtomicCmpXchg ||
        (opcode == LLVMLoad && LLVMGetOrdering(instruction) != LLVMAtomicOrderingNotAtomic);
    if (opcode == LLVMStore)
        add_write(writes, (struct ir_write){type_accessed(module, instruction),
                                            object_at(LLVMGetOperand(instruction, 1))});
    else if (synchronises || opcode == LLVMCallBr || opcode == LLVMVAArg)
        add_write(writes, anything);
    else if (ir_is_call(instruction) && !ir_is_annotation(instruction))
        add_call(writes, module, instruction, depth);
}

void ir_writes_add(struct ir_writes *writes, struct ir_module *module, LLVMValueRef instruction)
{
    add_instruction(writes, module, instruction, 0);
}

/* Whether the address is used only by loads, stores and OpenMP's worksharing calls. */
static bool is_private(LLVMValueRef address)
{
    each_use (use, address) {
        LLVMValueRef user = LLVMGetUser(use);
        LLVMValueRef callee = ir_is_call(user) ? ir_callee(user) : NULL;
        const struct slice name = slice_of(callee ? ir_value_name(callee) : "");
        const bool harmless = LLVMIsALoadInst(user) || ir_is_annotation(user) ||
                              (LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) != address) ||
                              (LLVMIsABitCastInst(user) && is_private(user)) ||
                              slice_starts_with(name, "__kmpc_for_static_init") ||
                              slice_starts_with(name, "__kmpc_dispatch_next");
        if (!harmless)
            return false;
    }
    return true;
}

/* Walks up the TBAA tree. Returns the root, and sets `*found` if it passes `sought`. */
static LLVMValueRef tbaa_root(LLVMValueRef type, LLVMValueRef sought, bool *found)
{
    for (LLVMValueRef parent = type; parent; parent = ir_node_operand(type, 1)) {
        type = parent;
        *found |= type == sought;
    }
    return type;
}

static bool types_may_alias(LLVMValueRef a, LLVMValueRef b)
{
    bool related = false;
    return !a || !b || tbaa_root(a, b, &related) != tbaa_root(b, a, &related) || related;
}

bool ir_writes_reach(const struct ir_writes *writes, const struct ir_module *module,
                     LLVMValueRef load)
{
    if (LLVMGetVolatile(load) || LLVMGetOrdering(load) != LLVMAtomicOrderingNotAtomic)
        return true;
    LLVMValueRef object = object_at(LLVMGetOperand(load, 0));
    LLVMValueRef type = type_accessed(module, load);
    if (object && LLVMIsAGlobalVariable(object) && LLVMIsGlobalConstant(object))
        return false;
    const bool hidden = object && LLVMIsAAllocaInst(object) && is_private(object);
    vec_each (const struct ir_write, write, &writes->list) {
        const bool may_overlap = write->object ? !object || write->object == object : !hidden;
        if (may_overlap && types_may_alias(type, write->type))
            return true;
    }
    return false;
}

void ir_writes_free(struct ir_writes *writes)
{
    vec_free(&writes->list);
}
