/* Builds what collect/runtime/trace/interface.h describes: points, hooks and the module's table. */
#ifndef COLLECT_LLVM_TRACE_EMITTER_H
#define COLLECT_LLVM_TRACE_EMITTER_H

#include "collect/llvm/analysis/places.h"
#include "collect/runtime/trace/interface.h"

/* In the order of struct trace_hooks. */
enum hook {
    HOOK_BEGIN,
    HOOK_ENTER,
    HOOK_ITERATE,
    HOOK_LEAVE,
    HOOK_END_NEST,
    HOOK_ACCESS,
    HOOK_ACCESS_BYTES,
    HOOK_ESCAPE,
    HOOK_DECLARE,
    HOOK_FORK,
    HOOK_GAP,
    HOOK_END_GAP,
    HOOK_COUNT
};

typedef VEC(LLVMValueRef) value_list;
typedef VEC(struct trace_point) point_list;

struct emitter {
    struct ir_module *module;
    LLVMBuilderRef builder;
    LLVMTypeRef word;
    LLVMTypeRef pointer;
    LLVMTypeRef point;
    LLVMValueRef hooks;
    struct map texts;     /* an ir_text() to 1 + the index of its constant */
    value_list constants; /* of those texts */
    value_list functions; /* for the table, as is the rest */
    value_list globals;
    uint64_t untraced_count;
    uint64_t gather_count;
};

void emitter_init(struct emitter *emitter, struct ir_module *module);

/* Adds the module's table and its constructor, and frees the emitter. */
void emitter_finish(struct emitter *emitter, const char *source);

LLVMValueRef emit_number(const struct emitter *emitter, uint64_t number);

/* A pointer or an unsigned integer as a word. */
LLVMValueRef emit_word(const struct emitter *emitter, LLVMValueRef value);

/* The first word of a thread's table (base/recent_lines.h) for a new gather. Tables are reused. */
LLVMValueRef emit_recent_lines(struct emitter *emitter);

/* A point at a place. Its texts must be ir_text()'s, or live as long. */
struct trace_point point_at(enum trace_point_kind kind, struct ir_place place,
                            const char *function);

/* An array of points, which may be used before it is filled in. */
LLVMValueRef emit_room_for_points(struct emitter *emitter, size_t count);
void emit_points_into(struct emitter *emitter, LLVMValueRef array,
                      const struct trace_point *points);

/* Both at once. */
LLVMValueRef emit_points(struct emitter *emitter, const struct trace_point *points, size_t count);

/* Calls a hook at the builder's position, converting each argument to the hook's type. */
LLVMValueRef emit_hook_call(struct emitter *emitter, enum hook hook, const LLVMValueRef *arguments);
#define emit_hook(emitter, hook, ...) \
    emit_hook_call(emitter, hook, (const LLVMValueRef[]){__VA_ARGS__})

/* An enum attribute. NULL if this LLVM does not know it. */
LLVMAttributeRef emit_attribute(const struct ir_module *module, const char *name, uint64_t value);

/* Lists a global variable in the module's table. */
void emit_global(struct emitter *emitter, LLVMValueRef variable, const struct trace_point *point,
                 uint64_t size);

#endif
