/* The C API has few accessors for debug nodes, so most are read by operand index. */
#include "collect/llvm/analysis/names.h"

#include <llvm-c/DebugInfo.h>

#include "base/bytes.h"
#include "collect/llvm/analysis/calls.h"
#include "collect/llvm/analysis/descriptions.h"

enum {
    VARIABLE_NAME = 1,
    VARIABLE_TYPE = 3,
    TYPE_FILE = 0,
    TYPE_NAME = 2,
    TYPE_BASE = LLVM_VERSION_MAJOR >= 21 ? 5 : 3, /* after the size and the offset, from 21 on */
    TYPE_MEMBERS = TYPE_BASE + 1,
    LONGEST_CHAIN = 12, /* of loads, casts and phis that a search follows */
};

static const struct ir_name nameless = {.place = {.file = ""}};

static bool is_kind(LLVMValueRef node, LLVMMetadataKind kind)
{
    return node && LLVMGetMetadataKind(LLVMValueAsMetadata(node)) == kind;
}

static uint64_t size_of(LLVMValueRef type)
{
    return LLVMDITypeGetSizeInBits(LLVMValueAsMetadata(type)) / 8;
}

/* Looks through typedefs and qualifiers, which have no size of their own. */
static LLVMValueRef plain_type(LLVMValueRef type)
{
    while (is_kind(type, LLVMDIDerivedTypeMetadataKind) && size_of(type) == 0)
        type = ir_node_operand(type, TYPE_BASE);
    return type;
}

static struct ir_place place_of_type(struct ir_module *module, LLVMValueRef type)
{
    LLVMValueRef file = ir_node_operand(type, TYPE_FILE);
    return ir_place_in_file(module, file ? LLVMValueAsMetadata(file) : NULL,
                            LLVMDITypeGetLine(LLVMValueAsMetadata(type)));
}

static struct ir_name name_of_variable(struct ir_module *module, LLVMValueRef variable)
{
    LLVMMetadataRef node = LLVMValueAsMetadata(variable);
    const struct slice text = ir_node_text(variable, VARIABLE_NAME);
    if (text.length == 0)
        return nameless;
    return (struct ir_name){
        .text = ir_text(module, text),
        .path = ir_text(module, text),
        .place = ir_place_in_file(module, LLVMDIVariableGetFile(node), LLVMDIVariableGetLine(node)),
        .type = ir_node_operand(variable, VARIABLE_TYPE),
    };
}

/* The member or base class of a structure that covers `*offset`, which becomes relative to it. */
static LLVMValueRef member_at(LLVMValueRef structure, uint64_t *offset)
{
    LLVMValueRef members = ir_node_operand(structure, TYPE_MEMBERS);
    LLVMValueRef found = NULL;
    uint64_t found_start = 0;
    for (unsigned at = 0; members && at < LLVMGetMDNodeNumOperands(members); at++) {
        LLVMValueRef member = ir_node_operand(members, at);
        if (!is_kind(member, LLVMDIDerivedTypeMetadataKind) ||
            LLVMDITypeGetFlags(LLVMValueAsMetadata(member)) & LLVMDIFlagStaticMember)
            continue;
        const uint64_t start = LLVMDITypeGetOffsetInBits(LLVMValueAsMetadata(member)) / 8;
        LLVMValueRef type = plain_type(member);
        /* An empty base class shares its offset with the member that follows it. */
        if (type && *offset >= start && *offset - start < size_of(type)) {
            found = member;
            found_start = start;
        }
    }
    *offset -= found_start;
    return found;
}

static struct ir_name descend(struct ir_module *module, struct ir_name name, uint64_t offset,
                              const char *joint)
{
    LLVMValueRef type = plain_type(name.type);
    if (!is_kind(type, LLVMDICompositeTypeMetadataKind))
        return name;
    LLVMValueRef element = plain_type(ir_node_operand(type, TYPE_BASE));
    if (element) {
        name.type = element;
        return descend(module, name, size_of(element) ? offset % size_of(element) : 0, joint);
    }
    LLVMValueRef member = place_of_type(module, type).system ? NULL : member_at(type, &offset);
    if (!member)
        return name;
    name.type = ir_node_operand(member, TYPE_BASE);
    const struct slice text = ir_node_text(member, TYPE_NAME);
    if (text.length == 0)
        return descend(module, name, offset, joint);

    struct bytes path = {0};
    if (name.path && strcmp(name.path, "this") != 0)
        bytes_printf(&path, "%s%s", name.path, joint);
    bytes_append(&path, text);
    name.text = ir_text(module, text);
    name.path = ir_text(module, bytes_slice(&path));
    name.place = place_of_type(module, member);
    name.is_member = true;
    name.is_parameter = false;
    bytes_free(&path);
    return descend(module, name, offset, ".");
}

bool ir_has_library_type(struct ir_module *module, const struct ir_name *name)
{
    LLVMValueRef type = plain_type(name->type);
    return is_kind(type, LLVMDICompositeTypeMetadataKind) && place_of_type(module, type).system;
}

struct ir_name ir_name_within(struct ir_module *module, const struct ir_name *whole, int64_t offset)
{
    return descend(module, *whole, (uint64_t)offset, ".");
}

struct ir_name ir_name_of_global(struct ir_module *module, LLVMValueRef global)
{
    size_t count;
    LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(global, &count);
    struct ir_name name = nameless;
    for (unsigned at = 0; at < count; at++) {
        LLVMMetadataRef node = LLVMValueMetadataEntriesGetMetadata(entries, at);
        if (LLVMGetMetadataKind(node) == LLVMDIGlobalVariableExpressionMetadataKind) {
            node = LLVMDIGlobalVariableExpressionGetVariable(node);
            name = name_of_variable(module, LLVMMetadataAsValue(module->context, node));
        }
    }
    LLVMDisposeValueMetadataEntries(entries);
    struct slice symbol = slice_of(ir_value_name(global));
    if (name.text || LLVMGetLinkage(global) == LLVMPrivateLinkage || symbol.length == 0)
        return name;
    /* flang has no debug information for saved variables. Their symbols end in E and the name. */
    if (slice_starts_with(symbol, "_Q") && strrchr(symbol.data, 'E'))
        symbol = slice_of(strrchr(symbol.data, 'E') + 1);
    name.text = name.path = ir_text(module, symbol);
    return name;
}

static struct ir_name listed_name(const struct ir_names *names, const struct map *map,
                                  LLVMValueRef value)
{
    const uint64_t place = map_get(map, IR_KEY(value));
    if (!place)
        return nameless;
    struct ir_name name = name_of_variable(names->module, names->variables.items[place - 1]);
    name.is_parameter = LLVMIsAArgument(value);
    return name;
}

/* Records the variable, unless its value has one already. */
static void note_variable(struct ir_names *names, const struct ir_description *description)
{
    LLVMValueRef value = ir_strip_casts(description->value);
    LLVMValueRef variable = description->variable;
    const struct ir_name name = name_of_variable(names->module, variable);
    /* `this` has no file, so it takes its scope's to tell a library's from the user's. */
    LLVMMetadataRef file =
        LLVMDIScopeGetFile(LLVMDIVariableGetScope(LLVMValueAsMetadata(variable)));
    if (!name.text || name.text[0] == '.' || ir_place_in_file(names->module, file, 0).system)
        return;
    struct map *map = description->is_address ? &names->lives_at : &names->held_by;
    if (!map_get(map, IR_KEY(value))) {
        vec_push(&names->variables, variable);
        map_set(map, IR_KEY(value), names->variables.count);
    }
}

void ir_names_init(struct ir_names *names, struct ir_module *module, LLVMValueRef function)
{
    *names = (struct ir_names){.module = module};
    ir_descriptions descriptions = ir_descriptions_in(function);
    vec_each (const struct ir_description, description, &descriptions)
        note_variable(names, description);
    vec_free(&descriptions);
}

struct ir_name ir_name_of_whole(const struct ir_names *names, LLVMValueRef address)
{
    return LLVMIsAGlobalVariable(address) ? ir_name_of_global(names->module, address)
                                          : listed_name(names, &names->lives_at, address);
}

static struct ir_name name_at(const struct ir_names *names, LLVMValueRef pointer, int chain);

static struct ir_name name_of_value(const struct ir_names *names, LLVMValueRef value, int chain)
{
    value = ir_strip_casts(value);
    const struct ir_name name = listed_name(names, &names->held_by, value);
    if (name.text || !LLVMIsALoadInst(value) || chain == LONGEST_CHAIN)
        return name;
    return name_at(names, LLVMGetOperand(value, 0), chain + 1);
}

static struct ir_name name_at(const struct ir_names *names, LLVMValueRef pointer, int chain)
{
    /* Variable indices move by whole elements, so only the constants select the member. */
    uint64_t offset = 0;
    struct ir_offset step;
    pointer = ir_strip_casts(pointer);
    while (ir_opcode(pointer) == LLVMGetElementPtr &&
           ir_gep_offset(names->module, pointer, &step)) {
        offset += (uint64_t)step.constant;
        pointer = ir_strip_casts(LLVMGetOperand(pointer, 0));
    }
    struct ir_name name = ir_name_of_whole(names, pointer);
    if (name.text)
        return descend(names->module, name, offset, ".");
    if (LLVMIsAAllocaInst(pointer))
        return nameless;

    name = name_of_value(names, pointer, chain);
    LLVMValueRef type = plain_type(name.type);
    name.type = is_kind(type, LLVMDIDerivedTypeMetadataKind)
                    ? plain_type(ir_node_operand(type, TYPE_BASE))
                    : NULL;
    if (name.type && size_of(name.type))
        offset %= size_of(name.type);
    return descend(names->module, name, offset, "->");
}

struct ir_name ir_name_of_value(const struct ir_names *names, LLVMValueRef value)
{
    return name_of_value(names, value, 0);
}

struct ir_name ir_name_at(const struct ir_names *names, LLVMValueRef pointer)
{
    const struct ir_name name = name_at(names, pointer, 0);
    return name.text && strcmp(name.text, "this") == 0 ? nameless : name;
}

static struct ir_name receiver_of(const struct ir_names *names, LLVMValueRef value, int chain)
{
    struct ir_name name = listed_name(names, &names->held_by, value);
    /* The constructor that `new` calls has the block as `this`. */
    if (name.text && strcmp(name.text, "this") != 0)
        return name;
    name = nameless;
    /* Uses are listed latest first. */
    each_use (use, value) {
        LLVMValueRef user = LLVMGetUser(use);
        struct ir_name found = nameless;
        if (LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) == value)
            found = ir_name_at(names, LLVMGetOperand(user, 1));
        else if (chain < LONGEST_CHAIN / 2 &&
                 (LLVMIsACastInst(user) || LLVMIsAPHINode(user) || LLVMIsASelectInst(user) ||
                  LLVMIsAInsertValueInst(user)))
            found = receiver_of(names, user, chain + 1);
        if (found.text)
            name = found;
    }
    return name;
}

struct ir_name ir_name_of_receiver(const struct ir_names *names, LLVMValueRef call)
{
    const struct ir_known *known = ir_known_call(call);
    if (known && known->effect == IR_ALLOCATES && known->pointer)
        return ir_name_at(names, ir_argument(call, known->pointer));
    return receiver_of(names, call, 0);
}

static bool is_returned(LLVMValueRef value, int chain)
{
    each_use (use, value) {
        LLVMValueRef user = LLVMGetUser(use);
        const bool passes_on = LLVMIsABitCastInst(user) || LLVMIsAPHINode(user) ||
                               (LLVMIsALoadInst(user) && LLVMIsAAllocaInst(value));
        if (LLVMIsAReturnInst(user) ||
            (chain < LONGEST_CHAIN / 2 && passes_on && is_returned(user, chain + 1)))
            return true;
    }
    return false;
}

bool ir_result_is_returned(LLVMValueRef call)
{
    const struct ir_known *known = ir_known_call(call);
    if (!known || known->effect != IR_ALLOCATES || !known->pointer)
        return ir_is_pointer(call) && is_returned(call, 0);
    LLVMValueRef variable = ir_strip_casts(ir_argument(call, known->pointer));
    return LLVMIsAAllocaInst(variable) && is_returned(variable, 0);
}

void ir_names_free(struct ir_names *names)
{
    vec_free(&names->variables);
    map_free(&names->held_by);
    map_free(&names->lives_at);
}
