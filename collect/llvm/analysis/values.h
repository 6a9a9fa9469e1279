/* Small helpers for LLVM's C API. */
#ifndef COLLECT_LLVM_ANALYSIS_VALUES_H
#define COLLECT_LLVM_ANALYSIS_VALUES_H

#include "collect/llvm/analysis/module.h"

/* Each runs the next statement for every element. The current one must not be removed. */
#define each_function(name, module) \
    for (LLVMValueRef name = LLVMGetFirstFunction(module); name; name = LLVMGetNextFunction(name))
#define each_block(name, function)                                        \
    for (LLVMBasicBlockRef name = LLVMGetFirstBasicBlock(function); name; \
         name = LLVMGetNextBasicBlock(name))
#define each_instruction(name, block)                              \
    for (LLVMValueRef name = LLVMGetFirstInstruction(block); name; \
         name = LLVMGetNextInstruction(name))
#define each_use(name, value) \
    for (LLVMUseRef name = LLVMGetFirstUse(value); name; name = LLVMGetNextUse(name))

typedef VEC(LLVMValueRef) ir_values;

/* A value, block or debug node as the key of a map. */
#define IR_KEY(reference) ((uint64_t)(uintptr_t)(reference))

/* The opcode of an instruction or constant expression; 0 for anything else. */
LLVMOpcode ir_opcode(LLVMValueRef value);

/* The name in the IR, which for a C++ function is mangled. It is terminated. */
const char *ir_value_name(LLVMValueRef value);

bool ir_is_pointer(LLVMValueRef value);

/* The bits of an integer, or 0 for another type. */
unsigned ir_integer_width(LLVMValueRef value);

/* Whether a type is a struct or an array. */
bool ir_is_aggregate(LLVMTypeRef type);

/* Whether it is a pointer, or an integer of up to 64 bits. */
bool ir_is_word(LLVMTypeRef type);

/* A type's alloc size, or 0 if it is unsized; and its store size. Both are in bytes. */
int64_t ir_size_of(const struct ir_module *module, LLVMTypeRef type);
uint32_t ir_width_of(const struct ir_module *module, LLVMTypeRef type);

/* The offset of a member or element, whose type replaces `*type`. */
int64_t ir_step_into(const struct ir_module *module, LLVMTypeRef *type, unsigned index);

/* Whether the value is an integer of at most 64 bits, or a null pointer. Only i1 is unsigned. */
bool ir_constant(LLVMValueRef value, int64_t *number);

/* The same for the label of a switch's successor. Successor 0 is the default, which has none. */
bool ir_case_label(LLVMValueRef choice, unsigned successor, int64_t *label);

/* `index` is LLVMAttributeFunctionIndex, or a parameter's position from 1. */
bool ir_has_attribute(LLVMValueRef function, int index, const char *name);

/* The number of an attribute such as "noinline", or 0 if this LLVM has no such one. */
unsigned ir_attribute_kind(const char *name);

/* Gives a whole function an attribute that takes no value. */
void ir_add_attribute(const struct ir_module *module, LLVMValueRef function, const char *name);

/* Looks through casts between pointers, and aliases. */
LLVMValueRef ir_strip_casts(LLVMValueRef pointer);

/* Looks through offsets as well, to the alloca, global, argument, call, load or phi. */
LLVMValueRef ir_pointer_root(LLVMValueRef pointer);

enum {
    IR_MAX_INDICES = 8
};

/* What a getelementptr adds to its first operand, in bytes. */
struct ir_offset {
    int64_t constant;
    unsigned count;
    struct ir_index {
        LLVMValueRef value;
        int64_t scale;
    } indices[IR_MAX_INDICES];
};

/* False if it works on vectors of pointers, or has too many variable indices. */
bool ir_gep_offset(const struct ir_module *module, LLVMValueRef gep, struct ir_offset *offset);

/* The value that a phi takes when control comes from `block`, or NULL. */
LLVMValueRef ir_incoming(LLVMValueRef phi, LLVMBasicBlockRef block);

/* An operand of a metadata node, both wrapped as values. NULL if either is missing. */
LLVMValueRef ir_node_operand(LLVMValueRef node, unsigned index);

/* The same for an operand that is a string; empty if it is not. */
struct slice ir_node_text(LLVMValueRef node, unsigned index);

/* The node that an instruction holds under a name such as "tbaa", or NULL. */
LLVMValueRef ir_attached_node(const struct ir_module *module, LLVMValueRef instruction,
                              const char *name);

#endif
