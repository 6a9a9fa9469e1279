/* The variables at fixed addresses: globals, statics, and those of Fortran modules and COMMON. */
#include <dwarf.h>

#include "import/frames/symbols_state.h"

enum {
    MAX_SCOPE_DEPTH = 64
};

/* A split unit has an index into a table in place of the address. */
static uint64_t fixed_address_of(Dwarf_Die *variable)
{
    Dwarf_Attribute location;
    Dwarf_Attribute indexed;
    Dwarf_Op *place;
    size_t count;
    Dwarf_Addr address = 0;
    if (!dwarf_attr(variable, DW_AT_location, &location) ||
        dwarf_getlocation(&location, &place, &count) != 0 || count == 0)
        return 0;
    if (place->atom == DW_OP_addr)
        address = place->number;
    else if ((place->atom == DW_OP_addrx || place->atom == DW_OP_GNU_addr_index) &&
             dwarf_getlocation_attr(&location, place, &indexed) == 0)
        dwarf_formaddr(&indexed, &address);
    if (address && count == 2 && place[1].atom == DW_OP_plus_uconst)
        return address + place[1].number;
    return count == 1 ? address : 0;
}

/* gfortran lists neither the variables nor the address of a COMMON block in a module. */
static uint64_t address_of_bare_common(const struct symbols *symbols, Dwarf_Die *block)
{
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr(block, DW_AT_linkage_name, &attribute));
    if (name && !dwarf_haschildren(block))
        vec_each (const struct symbol, symbol, &symbols->table)
            if (!symbol->is_function && strcmp(symbol->name, name) == 0)
                return symbol->address;
    return 0;
}

static void list_globals(struct symbols *symbols, Dwarf_Die *parent, int depth)
{
    each_child (child, parent) {
        const int tag = dwarf_tag(&child);
        const uint64_t address = tag == DW_TAG_variable ? fixed_address_of(&child)
                                 : tag == DW_TAG_common_block
                                     ? address_of_bare_common(symbols, &child)
                                     : 0;
        if (address)
            vec_push(&symbols->globals, (struct global){address, child});
        if (depth < MAX_SCOPE_DEPTH &&
            (tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_common_block ||
             tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block))
            list_globals(symbols, &child, depth + 1);
    }
}

/* Procedures may give the parts of one COMMON block different names. The first of them counts. */
static int compare_globals(const void *a, const void *b)
{
    struct global left = *(const struct global *)a;
    struct global right = *(const struct global *)b;
    return FIRST_ORDER(COMPARE(left.address, right.address),
                       COMPARE(dwarf_dieoffset(&right.variable), dwarf_dieoffset(&left.variable)));
}

struct global *symbols_global_at(struct symbols *symbols, uint64_t address)
{
    if (!symbols->globals_listed) {
        symbols->globals_listed = true;
        symbols_list_units(symbols);
        vec_each (struct unit, unit, &symbols->units)
            list_globals(symbols, symbols_tree_of(unit), 0);
        vec_sort(&symbols->globals, compare_globals);
    }
    size_t after = 0;
    BISECT(after, 0, symbols->globals.count, symbols->globals.items[after].address <= address);
    return after ? &symbols->globals.items[after - 1] : NULL;
}

bool symbols_variable_before(struct symbols *symbols, const struct symbol *symbol, uint64_t end,
                             struct static_variable *variable)
{
    struct global *global = symbols_global_at(symbols, end - 1);
    if (!global || global->address < symbol->address || !dwarf_diename(&global->variable))
        return false;
    Dwarf_Die type;
    *variable = (struct static_variable){
        .name = dwarf_diename(&global->variable),
        .address = global->address,
        .is_descriptor = symbols_type_of(&global->variable, &type) && symbols_is_descriptor(&type),
        .is_common = dwarf_tag(&global->variable) == DW_TAG_common_block,
        .file = symbols_file(&global->variable, DW_AT_decl_file),
        .line = (uint32_t)symbols_number(&global->variable, DW_AT_decl_line),
    };
    return true;
}
