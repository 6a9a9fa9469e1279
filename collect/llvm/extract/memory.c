/* An aggregate in a register is kept in a temporary object, and its value is a pointer to that. */
#include "collect/llvm/extract/walk.h"

enum {
    LONGEST_COPY = 1 << 16, /* bytes whose cells are copied one by one */
};

struct value memory_at(struct walk *walk, struct value pointer, int64_t offset)
{
    if (offset != 0)
        pointer.form = form_add(walk->terms, pointer.form, form_of_number(walk->terms, offset));
    return pointer;
}

/* The symbol for what a cell holds has the name of the variable or member there. */
static form_id named_after_cell(struct walk *walk, form_id form, const struct location *at)
{
    const struct object *object = &walk->trace->objects.items[at->object];
    const struct symbol *symbol = form_symbol(walk->terms, form);
    const bool is_variable =
        LLVMIsAAllocaInst(object->origin) || LLVMIsAGlobalVariable(object->origin);
    if (!symbol || symbol->name || !is_variable || !object->name.text)
        return form;
    return walk_name(walk, form, ir_name_within(walk->module, &object->name, at->offset).text);
}

static struct value load_from(struct walk *walk, object_id object, form_id offset, uint32_t width)
{
    struct terms *terms = walk->terms;
    const struct location at = location_of(terms, object, offset, width, 0);
    bool sure;
    struct value value = cells_load(&walk->ground, &walk->path.memory, &at, &sure);
    const struct targets targets = set_objects(terms, value.targets);
    const bool one_of_many = at.period != 0 && targets.count > 0 &&
                             walk->trace->objects.items[targets.items[0]].loop != 0;
    if (!sure || !value.form || one_of_many) {
        const form_id source = form_of_operation(terms, "at", offset, value.form);
        const form_id symbol =
            form_of_input(terms, INTERN_WORDS(INPUT_LOADED, source, object, width),
                          form_variance(terms, source), true);
        value.form =
            sure && one_of_many
                ? form_add(terms, value.form,
                           form_multiply(terms, symbol, form_of_number(terms, WHICH_BLOCK)))
                : symbol;
    }
    if (!value.targets)
        value.form = named_after_cell(walk, value.form, &at);
    return value;
}

struct value memory_load(struct walk *walk, struct value pointer, uint32_t width)
{
    const struct targets targets = set_objects(walk->terms, pointer.targets);
    struct value all = {0};
    for (size_t at = 0; at < targets.count; at++) {
        const struct value next = load_from(walk, targets.items[at], pointer.form, width);
        all = value_join(walk->terms, all, next,
                         INTERN_WORDS(INPUT_EITHER, all.form, next.form, walk->terms->loop));
    }
    return all;
}

static void store_within(struct walk *walk, LLVMValueRef instruction, struct value pointer,
                         uint32_t width, struct value value, int64_t span)
{
    const struct targets targets = set_objects(walk->terms, pointer.targets);
    for (size_t at = 0; at < targets.count; at++) {
        const struct location location =
            location_of(walk->terms, targets.items[at], pointer.form, width, span);
        cells_store(&walk->ground, &walk->path.memory, &location, value, targets.count == 1,
                    walk_key(walk, instruction));
    }
}

void memory_store(struct walk *walk, LLVMValueRef instruction, struct value pointer, uint32_t width,
                  struct value value)
{
    store_within(walk, instruction, pointer, width, value, 0);
}

static bool exact_location(struct walk *walk, struct value pointer, struct location *at)
{
    const struct targets targets = set_objects(walk->terms, pointer.targets);
    if (targets.count != 1)
        return false;
    *at = location_of(walk->terms, targets.items[0], pointer.form, 1, 0);
    return at->period == 0;
}

void memory_copy(struct walk *walk, LLVMValueRef instruction, struct value to, struct value from,
                 form_id length)
{
    struct terms *terms = walk->terms;
    struct location places[2];
    int64_t size;
    const bool sized = form_is_number(terms, length, &size) && size >= 0 && size <= LONGEST_COPY;
    if (sized && exact_location(walk, to, &places[0]) && exact_location(walk, from, &places[1])) {
        cells_copy(&walk->ground, &walk->path.memory, &places[0], &places[1], size,
                   walk_key(walk, instruction));
        return;
    }
    struct value anything = {walk_unknown(walk, instruction).form, 0};
    const struct targets sources = set_objects(terms, from.targets);
    for (size_t at = 0; at < sources.count; at++)
        anything.targets =
            set_union(terms, anything.targets,
                      cells_pointers_in(&walk->ground, &walk->path.memory, sources.items[at]));
    const bool bounded = sized && exact_location(walk, to, &places[0]);
    if (sized && size == 0)
        return;
    if (!sized || size > 1)
        to.form = form_add(terms, to.form, anything.form);
    store_within(walk, instruction, to, 1, anything, bounded ? size : 0);
}

void memory_name_blocks(struct walk *walk, struct value pointer, const char *name)
{
    const struct targets targets = set_objects(walk->terms, pointer.targets);
    for (size_t at = 0; at < targets.count; at++) {
        struct object *object = &walk->trace->objects.items[targets.items[at]];
        if (!object->name.text &&
            (object->storage == STORAGE_HEAP || object->storage == STORAGE_MAPPING))
            object->name.text = name;
    }
}

static void note_access(struct walk *walk, LLVMValueRef instruction, struct value pointer,
                        struct event event)
{
    const struct targets targets = set_objects(walk->terms, pointer.targets);
    if (targets.count == 0 && !walk_is_in_library(walk, instruction))
        walk_doubt(walk, DOUBT_POINTER);
    event.offset = pointer.form;
    event.ambiguous = targets.count > 1;
    for (size_t at = 0; at < targets.count; at++) {
        event.object = targets.items[at];
        if (walk->trace->objects.items[event.object].storage != STORAGE_OTHER)
            walk_note(walk, instruction, event);
    }
}

void memory_note_span(struct walk *walk, LLVMValueRef instruction, enum event_kind kind,
                      struct value pointer, form_id length)
{
    if (length != form_of_number(walk->terms, 0))
        note_access(walk, instruction, pointer, (struct event){.kind = kind, .length = length});
}

static struct value read_value(struct walk *walk, LLVMValueRef instruction, struct value pointer)
{
    LLVMTypeRef type = LLVMTypeOf(instruction);
    if (ir_is_aggregate(type)) {
        const struct value copy = variables_temporary(walk, instruction);
        memory_copy(walk, instruction, copy, pointer,
                    form_of_number(walk->terms, ir_size_of(walk->module, type)));
        return copy;
    }
    const struct value value = ir_is_word(type)
                                   ? memory_load(walk, pointer, ir_width_of(walk->module, type))
                                   : (struct value){0};
    return value.form ? value : walk_unknown(walk, instruction);
}

/* The bytes of the array type that an address indexes, or 0. */
static int64_t span_of(const struct walk *walk, LLVMValueRef address)
{
    address = ir_strip_casts(address);
    LLVMTypeRef type =
        ir_opcode(address) == LLVMGetElementPtr ? LLVMGetGEPSourceElementType(address) : NULL;
    return type && LLVMGetTypeKind(type) == LLVMArrayTypeKind && LLVMGetNumOperands(address) > 2
               ? ir_size_of(walk->module, type)
               : 0;
}

static void write_value(struct walk *walk, LLVMValueRef instruction, struct value pointer,
                        LLVMValueRef datum, int64_t span)
{
    LLVMTypeRef type = LLVMTypeOf(datum);
    const struct value value = walk_value(walk, datum);
    if (ir_is_aggregate(type) && value.form)
        memory_copy(walk, instruction, pointer, value,
                    form_of_number(walk->terms, ir_size_of(walk->module, type)));
    else if (ir_is_word(type))
        store_within(walk, instruction, pointer, ir_width_of(walk->module, type), value, span);
    else if (LLVMGetTypeKind(type) == LLVMVectorTypeKind && ir_is_word(LLVMGetElementType(type)))
        memory_copy(walk, instruction, pointer, (struct value){0},
                    form_of_number(walk->terms, ir_size_of(walk->module, type)));
}

static void store(struct walk *walk, LLVMValueRef instruction, struct value pointer)
{
    LLVMValueRef datum = LLVMGetOperand(instruction, 0);
    LLVMValueRef address = LLVMGetOperand(instruction, 1);
    write_value(walk, instruction, pointer, datum, span_of(walk, address));
    struct value stored = walk_value(walk, datum);
    const struct targets targets = set_objects(walk->terms, stored.targets);
    if (targets.count == 0)
        return;
    if (ir_is_aggregate(LLVMTypeOf(datum)))
        stored = memory_load(walk, stored, WORD);
    memory_name_blocks(walk, stored, ir_name_at(&walk->frame->body->names, address).text);
    /* Whoever reads it from an unknown place uses it where we cannot see. */
    if (set_objects(walk->terms, pointer.targets).count == 0)
        note_access(walk, instruction, stored, (struct event){.kind = EVENT_UNSEEN});
}

static void access_memory(struct walk *walk, LLVMValueRef instruction,
                          const struct ir_access *access)
{
    const struct value pointer = walk_value(walk, access->pointer);
    if (access->reads)
        note_access(walk, instruction, pointer,
                    (struct event){.kind = EVENT_READ, .width = access->width});
    if (access->writes)
        note_access(walk, instruction, pointer,
                    (struct event){.kind = EVENT_WRITE, .width = access->width});
    if (!access->reads) {
        store(walk, instruction, pointer);
    } else if (!access->writes && !LLVMGetVolatile(instruction)) {
        walk_define(walk, instruction, read_value(walk, instruction, pointer));
    } else {
        /* Another thread or a signal may have changed the number, but hardly what it points to. */
        struct value value = walk_unknown(walk, instruction);
        if (ir_is_pointer(instruction))
            value = read_value(walk, instruction, pointer);
        walk_define(walk, instruction, value);
        if (access->writes && ir_is_word(access->type))
            memory_store(walk, instruction, pointer, access->width, value);
    }
}

/* The part of an aggregate, which is at `whole`, that an extractvalue or insertvalue names. */
static struct value part_of(struct walk *walk, LLVMValueRef instruction, struct value whole)
{
    LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(instruction, 0));
    for (unsigned at = 0; at < LLVMGetNumIndices(instruction); at++)
        whole = memory_at(walk, whole,
                          ir_step_into(walk->module, &type, LLVMGetIndices(instruction)[at]));
    return whole;
}

bool memory_evaluate(struct walk *walk, LLVMValueRef instruction)
{
    struct ir_access access;
    if (ir_access_of(walk->module, instruction, &access)) {
        access_memory(walk, instruction, &access);
    } else if (LLVMIsAAllocaInst(instruction)) {
        walk_define(walk, instruction, variables_on_stack(walk, instruction));
    } else if (LLVMIsAExtractValueInst(instruction)) {
        const struct value whole = walk_value(walk, LLVMGetOperand(instruction, 0));
        walk_define(walk, instruction,
                    read_value(walk, instruction, part_of(walk, instruction, whole)));
    } else if (LLVMIsAInsertValueInst(instruction)) {
        const struct value copy = variables_temporary(walk, instruction);
        write_value(walk, instruction, copy, LLVMGetOperand(instruction, 0), 0);
        write_value(walk, instruction, part_of(walk, instruction, copy),
                    LLVMGetOperand(instruction, 1), 0);
        walk_define(walk, instruction, copy);
    } else {
        return false;
    }
    return true;
}
