/* The source's names for values and for memory, from the debug information. */
#ifndef COLLECT_LLVM_ANALYSIS_NAMES_H
#define COLLECT_LLVM_ANALYSIS_NAMES_H

#include "collect/llvm/analysis/places.h"

/*
 * A variable, or a member of the user's types. The members of a library's types stay hidden, so
 * the pointer inside a std::vector has the vector's name. Texts live as long as the module.
 */
struct ir_name {
    const char *text;      /* "nx"; NULL if there is no name */
    const char *path;      /* "opts.nx" or "A->nx"; after `this`, the member alone */
    struct ir_place place; /* of the declaration */
    bool is_member;
    bool is_parameter;
    LLVMValueRef type; /* its debug node, or NULL */
};

/* The variables of one function. */
struct ir_names {
    struct ir_module *module;
    VEC(LLVMValueRef) variables;
    struct map held_by;  /* a value to 1 + the index of the variable that holds it */
    struct map lives_at; /* an address to the variable that is there */
};

void ir_names_init(struct ir_names *names, struct ir_module *module, LLVMValueRef function);

/* The variable in a register that holds the value, or the memory that it was loaded from. */
struct ir_name ir_name_of_value(const struct ir_names *names, LLVMValueRef value);

/*
 * What a pointer points at: an alloca, a global, a member, or an element, which has the name of its
 * array. Given the `this` of a call to the library, it names the container that may allocate.
 */
struct ir_name ir_name_at(const struct ir_names *names, LLVMValueRef pointer);

/* The variable that an alloca or a global is, where ir_name_at() would give its first member. */
struct ir_name ir_name_of_whole(const struct ir_names *names, LLVMValueRef address);
struct ir_name ir_name_of_global(struct ir_module *module, LLVMValueRef global);

/* Whether it is a struct or class from a system header, such as a stream. */
bool ir_has_library_type(struct ir_module *module, const struct ir_name *name);

/* The member of `whole` that lies `offset` bytes into it, or `whole` if there is none. */
struct ir_name ir_name_within(struct ir_module *module, const struct ir_name *whole,
                              int64_t offset);

/*
 * The variable that receives the pointer that a call returns, or stores as posix_memalign does. Of
 * several, the first.
 */
struct ir_name ir_name_of_receiver(const struct ir_names *names, LLVMValueRef call);

/* Whether the calling function returns that pointer. */
bool ir_result_is_returned(LLVMValueRef call);

void ir_names_free(struct ir_names *names);

#endif
