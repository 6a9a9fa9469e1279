/*
 * Finds where a variable that a loop reads is next assigned. Registers forget that, so the loads
 * and stores of variables are noted before they are promoted, in an attribute of their function.
 */
#include <llvm-c/DebugInfo.h>

#include "collect/llvm/trace/plan.h"

static const char attribute[] = "catscope-variables";

/* The local variable that a pointer leads into, even through a local pointer to it; or NULL. */
static LLVMValueRef variable_at(LLVMValueRef pointer)
{
    LLVMValueRef root = ir_pointer_root(pointer);
    if (!LLVMIsALoadInst(root) || !LLVMIsAAllocaInst(LLVMGetOperand(root, 0)))
        return LLVMIsAAllocaInst(root);
    each_use (use, LLVMGetOperand(root, 0)) {
        LLVMValueRef store = LLVMIsAStoreInst(LLVMGetUser(use));
        if (store && LLVMIsAAllocaInst(ir_pointer_root(LLVMGetOperand(store, 0))))
            return ir_pointer_root(LLVMGetOperand(store, 0));
    }
    return NULL;
}

void variables_note(struct ir_module *module, LLVMValueRef function)
{
    struct ir_names names;
    struct map number_of = {0};
    struct bytes text = {0};
    ir_names_init(&names, module, function);
    each_block (block, function) {
        each_instruction (instruction, block) {
            struct ir_access access;
            if (!ir_access_of(module, instruction, &access) || !facts_line_of(instruction))
                continue;
            LLVMValueRef variable = variable_at(access.pointer);
            if (!variable)
                continue;
            /* Texts are interned, so the fields of a struct differ by their address. */
            const struct ir_name name = ir_name_at(&names, access.pointer);
            const uint64_t key = IR_KEY(variable) * 31 + (name.is_member ? IR_KEY(name.text) : 0);
            if (!map_get(&number_of, key))
                map_set(&number_of, key, number_of.count + 1);
            const uint32_t line = facts_line_of(instruction);
            fact_append(&text, &(struct fact){access.writes ? FACT_WRITES : FACT_READS,
                                              (uint32_t)map_get(&number_of, key), line, line,
                                              slice_of("")});
        }
    }
    LLVMAddAttributeAtIndex(function, (unsigned)LLVMAttributeFunctionIndex,
                            LLVMCreateStringAttribute(module->context, attribute,
                                                      sizeof attribute - 1, bytes_string(&text),
                                                      (unsigned)text.length));
    bytes_free(&text);
    map_free(&number_of);
    ir_names_free(&names);
}

fact_list variables_take(LLVMValueRef function)
{
    const unsigned index = (unsigned)LLVMAttributeFunctionIndex;
    LLVMAttributeRef noted =
        LLVMGetStringAttributeAtIndex(function, index, attribute, sizeof attribute - 1);
    unsigned length = 0;
    const char *text = noted ? LLVMGetStringAttributeValue(noted, &length) : "";
    fact_list accesses = {0};
    struct slice rest = {text, length};
    for (struct fact fact; fact_take(&rest, &fact);)
        vec_push(&accesses, fact);
    LLVMRemoveStringAttributeAtIndex(function, index, attribute, sizeof attribute - 1);
    return accesses;
}

uint32_t variables_next_assignment(const fact_list *accesses, uint32_t first_line,
                                   uint32_t last_line)
{
    struct map first_use = {0};
    uint32_t next = 0;
    vec_each (const struct fact, access, accesses) {
        if (access->first_line > last_line && access->kind == FACT_WRITES &&
            map_get(&first_use, access->number) == FACT_READS)
            next = next ? MIN(next, access->first_line) : access->first_line;
        else if (access->first_line >= first_line && access->first_line <= last_line &&
                 !map_get(&first_use, access->number))
            map_set(&first_use, access->number, access->kind);
    }
    map_free(&first_use);
    return next;
}
