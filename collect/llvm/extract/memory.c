/* An aggregate in a register is kept in a temporary object, and its value is a pointer to that. */
#include "collect/llvm/extract/interpreter.h"

enum {
    LONGEST_COPY = 1 << 16, /* bytes whose cells are copied one by one */
};

struct value memory_at(struct interpreter *interp, struct value pointer, int64_t offset)
{
    if (offset != 0)
        pointer.expr =
            expr_add(interp->domain, pointer.expr, expr_of_number(interp->domain, offset));
    return pointer;
}

/* The symbol for what a cell holds has the name of the variable or member there. */
static expr_id named_after_cell(struct interpreter *interp, expr_id expr, const struct location *at)
{
    const struct object *object = &interp->trace->objects.items[at->object];
    const struct symbol *symbol = expr_symbol(interp->domain, expr);
    const bool is_variable =
        LLVMIsAAllocaInst(object->origin) || LLVMIsAGlobalVariable(object->origin);
    if (!symbol || symbol->name || !is_variable || !object->name.text)
        return expr;
    return interp_name(interp, expr,
                       ir_name_within(interp->module, &object->name, at->offset).text);
}

static struct value load_from(struct interpreter *interp, object_id object, expr_id offset,
                              uint32_t width)
{
    struct domain *domain = interp->domain;
    const struct location at = location_of(domain, object, offset, width, 0);
    bool sure;
    struct value value = cells_load(&interp->environment, &interp->path.memory, &at, &sure);
    const struct targets targets = set_objects(domain, value.targets);
    const bool one_of_many = at.period != 0 && targets.count > 0 &&
                             interp->trace->objects.items[targets.items[0]].loop != 0;
    if (!sure || !value.expr || one_of_many) {
        const expr_id source = expr_of_operation(domain, "at", offset, value.expr);
        const expr_id symbol =
            expr_of_input(domain, INTERN_WORDS(INPUT_LOADED, source, object, width),
                          expr_variance(domain, source), true);
        value.expr =
            sure && one_of_many
                ? expr_add(domain, value.expr,
                           expr_multiply(domain, symbol, expr_of_number(domain, WHICH_BLOCK)))
                : symbol;
    }
    if (!value.targets)
        value.expr = named_after_cell(interp, value.expr, &at);
    return value;
}

struct value memory_load(struct interpreter *interp, struct value pointer, uint32_t width)
{
    const struct targets targets = set_objects(interp->domain, pointer.targets);
    struct value all = {0};
    for (size_t at = 0; at < targets.count; at++) {
        const struct value next = load_from(interp, targets.items[at], pointer.expr, width);
        all = value_join(interp->domain, all, next,
                         INTERN_WORDS(INPUT_EITHER, all.expr, next.expr, interp->domain->loop));
    }
    return all;
}

static void store_within(struct interpreter *interp, LLVMValueRef instruction, struct value pointer,
                         uint32_t width, struct value value, int64_t span)
{
    const struct targets targets = set_objects(interp->domain, pointer.targets);
    for (size_t at = 0; at < targets.count; at++) {
        const struct location location =
            location_of(interp->domain, targets.items[at], pointer.expr, width, span);
        cells_store(&interp->environment, &interp->path.memory, &location, value,
                    targets.count == 1, interp_key(interp, instruction));
    }
}

void memory_store(struct interpreter *interp, LLVMValueRef instruction, struct value pointer,
                  uint32_t width, struct value value)
{
    store_within(interp, instruction, pointer, width, value, 0);
}

static bool exact_location(struct interpreter *interp, struct value pointer, struct location *at)
{
    const struct targets targets = set_objects(interp->domain, pointer.targets);
    if (targets.count != 1)
        return false;
    *at = location_of(interp->domain, targets.items[0], pointer.expr, 1, 0);
    return at->period == 0;
}

void memory_copy(struct interpreter *interp, LLVMValueRef instruction, struct value to,
                 struct value from, expr_id length)
{
    struct domain *domain = interp->domain;
    struct location places[2];
    int64_t size;
    const bool sized = expr_is_number(domain, length, &size) && size >= 0 && size <= LONGEST_COPY;
    if (sized && exact_location(interp, to, &places[0]) &&
        exact_location(interp, from, &places[1])) {
        cells_copy(&interp->environment, &interp->path.memory, &places[0], &places[1], size,
                   interp_key(interp, instruction));
        return;
    }
    struct value anything = {interp_unknown(interp, instruction).expr, 0};
    const struct targets sources = set_objects(domain, from.targets);
    for (size_t at = 0; at < sources.count; at++)
        anything.targets = set_union(
            domain, anything.targets,
            cells_pointers_in(&interp->environment, &interp->path.memory, sources.items[at]));
    const bool bounded = sized && exact_location(interp, to, &places[0]);
    if (sized && size == 0)
        return;
    if (!sized || size > 1)
        to.expr = expr_add(domain, to.expr, anything.expr);
    store_within(interp, instruction, to, 1, anything, bounded ? size : 0);
}

void memory_name_blocks(struct interpreter *interp, struct value pointer, const char *name)
{
    const struct targets targets = set_objects(interp->domain, pointer.targets);
    for (size_t at = 0; at < targets.count; at++) {
        struct object *object = &interp->trace->objects.items[targets.items[at]];
        if (!object->name.text &&
            (object->storage == STORAGE_HEAP || object->storage == STORAGE_MAPPING))
            object->name.text = name;
    }
}

static void note_access(struct interpreter *interp, LLVMValueRef instruction, struct value pointer,
                        struct event event)
{
    const struct targets targets = set_objects(interp->domain, pointer.targets);
    if (targets.count == 0 && !interp_is_in_library(interp, instruction))
        interp_caveat(interp, CAVEAT_POINTER);
    event.offset = pointer.expr;
    event.ambiguous = targets.count > 1;
    for (size_t at = 0; at < targets.count; at++) {
        event.object = targets.items[at];
        if (interp->trace->objects.items[event.object].storage != STORAGE_OTHER)
            interp_note(interp, instruction, event);
    }
}

void memory_note_span(struct interpreter *interp, LLVMValueRef instruction, enum event_kind kind,
                      struct value pointer, expr_id length)
{
    if (length != expr_of_number(interp->domain, 0))
        note_access(interp, instruction, pointer, (struct event){.kind = kind, .length = length});
}

static struct value read_value(struct interpreter *interp, LLVMValueRef instruction,
                               struct value pointer)
{
    LLVMTypeRef type = LLVMTypeOf(instruction);
    if (ir_is_aggregate(type)) {
        const struct value copy = variables_temporary(interp, instruction);
        memory_copy(interp, instruction, copy, pointer,
                    expr_of_number(interp->domain, ir_size_of(interp->module, type)));
        return copy;
    }
    const struct value value = ir_is_word(type)
                                   ? memory_load(interp, pointer, ir_width_of(interp->module, type))
                                   : (struct value){0};
    return value.expr ? value : interp_unknown(interp, instruction);
}

/* The bytes of the array type that an address indexes, or 0. */
static int64_t span_of(const struct interpreter *interp, LLVMValueRef address)
{
    address = ir_strip_casts(address);
    LLVMTypeRef type =
        ir_opcode(address) == LLVMGetElementPtr ? LLVMGetGEPSourceElementType(address) : NULL;
    return type && LLVMGetTypeKind(type) == LLVMArrayTypeKind && LLVMGetNumOperands(address) > 2
               ? ir_size_of(interp->module, type)
               : 0;
}

static void write_value(struct interpreter *interp, LLVMValueRef instruction, struct value pointer,
                        LLVMValueRef datum, int64_t span)
{
    LLVMTypeRef type = LLVMTypeOf(datum);
    const struct value value = interp_value(interp, datum);
    if (ir_is_aggregate(type) && value.expr)
        memory_copy(interp, instruction, pointer, value,
                    expr_of_number(interp->domain, ir_size_of(interp->module, type)));
    else if (ir_is_word(type))
        store_within(interp, instruction, pointer, ir_width_of(interp->module, type), value, span);
    else if (LLVMGetTypeKind(type) == LLVMVectorTypeKind && ir_is_word(LLVMGetElementType(type)))
        memory_copy(interp, instruction, pointer, (struct value){0},
                    expr_of_number(interp->domain, ir_size_of(interp->module, type)));
}

static void store(struct interpreter *interp, LLVMValueRef instruction, struct value pointer)
{
    LLVMValueRef datum = LLVMGetOperand(instruction, 0);
    LLVMValueRef address = LLVMGetOperand(instruction, 1);
    write_value(interp, instruction, pointer, datum, span_of(interp, address));
    struct value stored = interp_value(interp, datum);
    const struct targets targets = set_objects(interp->domain, stored.targets);
    if (targets.count == 0)
        return;
    if (ir_is_aggregate(LLVMTypeOf(datum)))
        stored = memory_load(interp, stored, WORD);
    memory_name_blocks(interp, stored, ir_name_at(&interp->frame->body->names, address).text);
    /* A pointer that is stored to an unknown address escapes. */
    if (set_objects(interp->domain, pointer.targets).count == 0)
        note_access(interp, instruction, stored, (struct event){.kind = EVENT_UNSEEN});
}

static void access_memory(struct interpreter *interp, LLVMValueRef instruction,
                          const struct ir_access *access)
{
    const struct value pointer = interp_value(interp, access->pointer);
    if (access->reads)
        note_access(interp, instruction, pointer,
                    (struct event){.kind = EVENT_READ, .width = access->width});
    if (access->writes)
        note_access(interp, instruction, pointer,
                    (struct event){.kind = EVENT_WRITE, .width = access->width});
    if (!access->reads) {
        store(interp, instruction, pointer);
    } else if (!access->writes && !LLVMGetVolatile(instruction)) {
        interp_define(interp, instruction, read_value(interp, instruction, pointer));
    } else {
        /*
         * Another thread or a signal may have changed an integer, but hardly a pointer's targets.
         */
        struct value value = interp_unknown(interp, instruction);
        if (ir_is_pointer(instruction))
            value = read_value(interp, instruction, pointer);
        interp_define(interp, instruction, value);
        if (access->writes && ir_is_word(access->type))
            memory_store(interp, instruction, pointer, access->width, value);
    }
}

/* The part of an aggregate, which is at `whole`, that an extractvalue or insertvalue names. */
static struct value part_of(struct interpreter *interp, LLVMValueRef instruction,
                            struct value whole)
{
    LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(instruction, 0));
    for (unsigned at = 0; at < LLVMGetNumIndices(instruction); at++)
        whole = memory_at(interp, whole,
                          ir_step_into(interp->module, &type, LLVMGetIndices(instruction)[at]));
    return whole;
}

bool memory_evaluate(struct interpreter *interp, LLVMValueRef instruction)
{
    struct ir_access access;
    if (ir_access_of(interp->module, instruction, &access)) {
        access_memory(interp, instruction, &access);
    } else if (LLVMIsAAllocaInst(instruction)) {
        interp_define(interp, instruction, variables_on_stack(interp, instruction));
    } else if (LLVMIsAExtractValueInst(instruction)) {
        const struct value whole = interp_value(interp, LLVMGetOperand(instruction, 0));
        interp_define(interp, instruction,
                      read_value(interp, instruction, part_of(interp, instruction, whole)));
    } else if (LLVMIsAInsertValueInst(instruction)) {
        const struct value copy = variables_temporary(interp, instruction);
        write_value(interp, instruction, copy, LLVMGetOperand(instruction, 0), 0);
        write_value(interp, instruction, part_of(interp, instruction, copy),
                    LLVMGetOperand(instruction, 1), 0);
        interp_define(interp, instruction, copy);
    } else {
        return false;
    }
    return true;
}
