#include "import/frames/symbols_objects.h"

#include <dwarf.h>

#include "base/symbols/paths.h"

enum {
    DEEPEST_TYPE = 16,
    POINTER_SIZE = 8
};

static size_t location_of(Dwarf_Die *die, unsigned attribute_name, uint64_t at,
                          Dwarf_Op **operations)
{
    Dwarf_Attribute attribute;
    size_t count;
    return dwarf_attr(die, attribute_name, &attribute) &&
                   dwarf_getlocation_addr(&attribute, at, operations, &count, 1) == 1
               ? count
               : 0;
}

static unsigned register_in(const Dwarf_Op *operation)
{
    return operation->atom >= DW_OP_reg0 && operation->atom <= DW_OP_reg15
               ? (unsigned)(operation->atom - DW_OP_reg0)
               : X86_NO_BASE;
}

unsigned objects_register_of(Dwarf_Die *parameter, uint64_t at)
{
    Dwarf_Op *place;
    if (location_of(parameter, DW_AT_location, at, &place) != 1)
        return X86_NO_BASE;
    /* Fortran passes its arguments by reference. */
    if (place->atom >= DW_OP_breg0 && place->atom <= DW_OP_breg15 && place->number == 0)
        return (unsigned)(place->atom - DW_OP_breg0);
    return register_in(place);
}

/* gcc's frame base is the canonical frame address (CFA), and clang's is a register. */
static bool find_frame_base(const struct object_search *search, struct x86_address *base)
{
    Dwarf_Op *rule;
    if (location_of(&search->symbols->scopes.items[1], DW_AT_frame_base, search->at, &rule) != 1)
        return false;
    *base = (struct x86_address){register_in(rule), 0};
    Dwarf_Addr bias;
    Dwarf_CFI *rules = dwfl_module_eh_cfi(search->symbols->module, &bias);
    Dwarf_Frame *frame;
    if (rule->atom == DW_OP_call_frame_cfa && rules &&
        dwarf_cfi_addrframe(rules, search->at, &frame) == 0) {
        size_t count;
        if (dwarf_frame_cfa(frame, &rule, &count) == 0 && count == 1 && rule->atom == DW_OP_bregx)
            *base = (struct x86_address){(unsigned)rule->number, (int64_t)rule->number2};
        free(frame);
    }
    return base->base < X86_NO_BASE;
}

static int64_t added(int64_t a, uint64_t b)
{
    return (int64_t)((uint64_t)a + b);
}

bool objects_address_of(const struct object_search *search, const Dwarf_Op *operation,
                        struct x86_address *address)
{
    if (operation->atom == DW_OP_addr)
        *address = (struct x86_address){X86_NO_BASE, 0};
    else if (operation->atom >= DW_OP_breg0 && operation->atom <= DW_OP_breg15)
        *address = (struct x86_address){(unsigned)(operation->atom - DW_OP_breg0), 0};
    else if (operation->atom != DW_OP_fbreg || !find_frame_base(search, address))
        return false;
    address->offset = added(address->offset, operation->number);
    return true;
}

/* Leaves out the variables of the compiler and of the standard library. */
static struct object object_of(Dwarf_Die *variable, int64_t offset)
{
    const char *name = dwarf_diename(variable);
    struct object object = {.offset = offset, .variable = *variable};
    if (!name || name[0] == '_' || strchr(name, '.') || !symbols_type_of(variable, &object.type))
        return object;
    object.is_known = true;
    object.path.root = label_printf("%s", name);
    return object;
}

static int64_t size_of(Dwarf_Die *type)
{
    Dwarf_Word size;
    if (symbols_is_descriptor(type))
        return POINTER_SIZE;
    return dwarf_aggregate_size(type, &size) == 0 && size < INT64_MAX ? (int64_t)size : 0;
}

bool objects_is_record(Dwarf_Die *type)
{
    return dwarf_tag(type) == DW_TAG_structure_type || dwarf_tag(type) == DW_TAG_class_type;
}

/* Of an empty base class and the member that shares its offset, this takes the member. */
static bool enter_member(struct object *object)
{
    Dwarf_Die found = {0};
    int64_t found_start = 0;
    each_child (member, &object->type) {
        const int tag = dwarf_tag(&member);
        const int64_t start = (int64_t)symbols_number(&member, DW_AT_data_member_location);
        if ((tag == DW_TAG_member || tag == DW_TAG_inheritance) &&
            !dwarf_hasattr(&member, DW_AT_declaration) && start >= found_start &&
            start <= object->offset) {
            found = member;
            found_start = start;
        }
    }
    if (!found.addr)
        return false;
    if (dwarf_diename(&found))
        holder_add_member(&object->path, symbols_in_fortran(&found) ? '%' : '.',
                          slice_of(dwarf_diename(&found)));
    object->offset -= found_start;
    return symbols_type_of(&found, &object->type) != 0;
}

static bool enter_element(struct object *object)
{
    const int64_t size = symbols_type_of(&object->type, &object->type) ? size_of(&object->type) : 0;
    if (size == 0)
        return false;
    holder_add_steps(&object->path, "[");
    object->offset %= size;
    return true;
}

bool objects_narrow(struct object *object)
{
    object->offset_in_whole = object->offset;
    for (int depth = 0; object->is_known && object->offset >= 0 && depth < DEEPEST_TYPE; depth++) {
        Dwarf_Die *type = &object->type;
        const int tag = dwarf_tag(type);
        if (tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
            symbols_is_descriptor(type))
            return object->offset == 0;
        const char *file = objects_is_record(type) ? symbols_file(type, DW_AT_decl_file) : NULL;
        /* clang only declares the classes that another file defines, such as std::string. */
        if (objects_is_record(type) && dwarf_hasattr(type, DW_AT_declaration))
            return object->offset == 0;
        if (file && path_is_system(slice_of(file)))
            return object->offset < size_of(type);
        if (objects_is_record(type) ? !enter_member(object)
                                    : tag != DW_TAG_array_type || !enter_element(object))
            return false;
    }
    return false;
}

struct object objects_behind(struct object pointer)
{
    if (!objects_narrow(&pointer) || objects_is_record(&pointer.type))
        return (struct object){0};
    if (dwarf_tag(&pointer.type) != DW_TAG_reference_type)
        holder_add_steps(&pointer.path, symbols_is_descriptor(&pointer.type) ? "[" : "*");
    pointer.pointers++;
    pointer.is_known = symbols_type_of(&pointer.type, &pointer.type) != 0;
    return pointer;
}

/* A part of a variable, and the operations that say where it is. */
struct piece {
    const Dwarf_Op *place;
    size_t count;
    int64_t offset;
    int64_t size;
};

typedef struct object piece_test(const struct object_search *search, Dwarf_Die *variable,
                                 const struct piece *piece, const void *wanted);

static struct object test_pieces(const struct object_search *search, Dwarf_Die *variable,
                                 piece_test *test, const void *wanted)
{
    Dwarf_Op *operations = NULL;
    const size_t count = location_of(variable, DW_AT_location, search->at, &operations);
    struct piece piece = {operations, 0, 0, 0};
    for (size_t at = 0; at < count; at++) {
        const bool ends_piece = operations[at].atom == DW_OP_piece;
        piece.count += !ends_piece;
        if (!ends_piece && at + 1 < count)
            continue;
        piece.size = ends_piece ? (int64_t)(uint32_t)operations[at].number : 0;
        const struct object found =
            piece.count ? test(search, variable, &piece, wanted) : (struct object){0};
        if (found.is_known)
            return found;
        piece = (struct piece){&operations[at + 1], 0, piece.offset + piece.size, 0};
    }
    return (struct object){0};
}

/*
 * The best is declared on the line of the allocation, and the next best in the outermost scope. One
 * that is declared further down only shares the place: it does not exist yet.
 */
static struct object test_variables(const struct object_search *search, piece_test *test,
                                    const void *wanted)
{
    struct object best = {0};
    uint64_t line = search->line;
    for (size_t at = search->scopes; at-- > 1;) {
        Dwarf_Die *scope = &search->symbols->scopes.items[at];
        each_child (child, scope) {
            const int tag = dwarf_tag(&child);
            if (tag != DW_TAG_variable && tag != DW_TAG_formal_parameter)
                continue;
            const uint64_t declared = symbols_number(&child, DW_AT_decl_line);
            if (declared > line && !symbols_in_fortran(&child))
                continue;
            const struct object found = test_pieces(search, &child, test, wanted);
            if (found.is_known && declared == line)
                return found;
            if (found.is_known)
                best = found;
        }
        if (dwarf_tag(scope) == DW_TAG_inlined_subroutine)
            line = symbols_number(scope, DW_AT_call_line);
    }
    return best;
}

static struct object test_copies(const struct object_search *search, Dwarf_Die *variable,
                                 const struct piece *piece, const void *wanted)
{
    const struct copies *copies = wanted;
    struct object object = object_of(variable, piece->offset);
    struct x86_address address;
    if (piece->count != 1 || !object.is_known)
        return (struct object){0};
    bool has_it = copies->registers >> register_in(piece->place) & 1;
    if (objects_address_of(search, piece->place, &address)) {
        /* An automatic array lives where the pointer points. */
        if (address.offset == 0 && (copies->registers >> address.base & 1))
            return dwarf_tag(&object.type) == DW_TAG_array_type ? object : (struct object){0};
        has_it = copies->has_slot && address.base == copies->slot.base &&
                 address.offset == copies->slot.offset;
    }
    return has_it && objects_narrow(&object) ? object : (struct object){0};
}

struct object objects_among(const struct object_search *search, const struct copies *copies)
{
    return test_variables(search, test_copies, copies);
}

/* A pointer with a list of locations may be about to leave its slot to another. */
static bool owns_slot(const struct object_search *search, struct object *object)
{
    Dwarf_Attribute attribute;
    Dwarf_Block block;
    return dwarf_tag(&object->type) != DW_TAG_pointer_type ||
           dwarf_formblock(dwarf_attr(&object->variable, DW_AT_location, &attribute), &block) ==
               0 ||
           symbols_number(&object->variable, DW_AT_decl_line) == search->line;
}

static struct object test_address(const struct object_search *search, Dwarf_Die *variable,
                                  const struct piece *piece, const void *wanted)
{
    const struct x86_address *sought = wanted;
    struct object object = object_of(variable, piece->offset);
    struct x86_address address = {register_in(piece->place), 0};
    const bool is_value = piece->count == 1
                              ? address.base != X86_NO_BASE
                              : piece->count == 2 && piece->place[1].atom == DW_OP_stack_value;
    if (!object.is_known || (!is_value && piece->count != 1) ||
        (address.base == X86_NO_BASE && !objects_address_of(search, piece->place, &address)) ||
        address.base != sought->base)
        return (struct object){0};
    const int64_t offset = added(sought->offset, -(uint64_t)address.offset);
    if (is_value)
        object = objects_behind(object);
    else
        object.pointers += address.base != X86_RSP && address.base != X86_NO_BASE &&
                           piece->place->atom != DW_OP_fbreg && symbols_in_fortran(variable);
    const int64_t size = !object.is_known           ? 0
                         : piece->size && !is_value ? piece->size
                                                    : size_of(&object.type);
    if (offset < 0 || offset >= size || (!is_value && !owns_slot(search, &object)))
        return (struct object){0};
    object.offset = added(object.offset, (uint64_t)offset);
    return object;
}

static struct object global_at(struct symbols *symbols, uint64_t address)
{
    const struct symbol *symbol = symbols_at(symbols, address);
    struct global *global = symbol ? symbols_global_at(symbols, address) : NULL;
    if (!global || global->address < symbol->address)
        return (struct object){0};
    return object_of(&global->variable, (int64_t)(address - global->address));
}

struct object objects_at(const struct object_search *search, struct x86_address address)
{
    return address.base == X86_NO_BASE ? global_at(search->symbols, (uint64_t)address.offset)
                                       : test_variables(search, test_address, &address);
}
