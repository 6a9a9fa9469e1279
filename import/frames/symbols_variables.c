/* Recognises allocation wrappers and possible reductions from DWARF types. */
#include <dwarf.h>

#include "base/symbols/paths.h"
#include "import/frames/symbols_state.h"

static bool is_function(Dwarf_Die *scope)
{
    return dwarf_tag(scope) == DW_TAG_subprogram || dwarf_tag(scope) == DW_TAG_inlined_subroutine;
}

int symbols_type_of(Dwarf_Die *die, Dwarf_Die *type)
{
    Dwarf_Attribute attribute;
    if (!dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type) ||
        dwarf_peel_type(type, type) != 0)
        return 0;
    return dwarf_tag(type);
}

bool symbols_is_descriptor(Dwarf_Die *type)
{
    return dwarf_tag(type) == DW_TAG_array_type && dwarf_hasattr(type, DW_AT_data_location);
}

static bool is_pointer(Dwarf_Die *variable)
{
    Dwarf_Die type;
    return symbols_type_of(variable, &type) == DW_TAG_pointer_type;
}

static bool may_change(Dwarf_Die *variable)
{
    Dwarf_Attribute attribute;
    Dwarf_Die type;
    return dwarf_formref_die(dwarf_attr_integrate(variable, DW_AT_type, &attribute), &type) &&
           dwarf_tag(&type) != DW_TAG_const_type;
}

/*
 * An allocation wrapper returns a pointer to void or scalars, or as a template to anything. It has
 * at most one local pointer.
 */
bool symbols_is_wrapper(Dwarf_Die *function)
{
    Dwarf_Die result;
    Dwarf_Die element;
    if (symbols_type_of(function, &result) != DW_TAG_pointer_type)
        return false;
    const int element_tag = symbols_type_of(&result, &element);
    const char *name = dwarf_diename(function);
    if (element_tag && element_tag != DW_TAG_base_type && !(name && strchr(name, '<')))
        return false;
    size_t pointers = 0;
    Dwarf_Die child;
    for (int more = dwarf_child(function, &child); more == 0;
         more = dwarf_siblingof(&child, &child))
        pointers += dwarf_tag(&child) == DW_TAG_variable && is_pointer(&child);
    return pointers <= 1;
}

struct wrapping symbols_wrapping(struct symbols *symbols, uint64_t address)
{
    struct wrapping wrapping = {0};
    symbols_find_scopes(symbols, address);
    for (size_t at = symbols->scopes.count; at-- > 1;) {
        Dwarf_Die *scope = &symbols->scopes.items[at];
        if (!is_function(scope))
            continue;
        /* The standard library's allocators are no wrappers, but a wrapper may use them. */
        const char *file = symbols_file(scope, DW_AT_decl_file);
        if (file && path_is_system(slice_of(file)))
            continue;
        if (!symbols_is_wrapper(scope))
            break;
        if (dwarf_tag(scope) == DW_TAG_subprogram) {
            wrapping.whole_symbol = true;
            break;
        }
        wrapping.caller.file = symbols_file(scope, DW_AT_call_file);
        wrapping.caller.line = (uint32_t)symbols_number(scope, DW_AT_call_line);
        wrapping.outer_scopes = at;
    }
    return wrapping;
}

bool symbols_loop_may_reduce(struct symbols *symbols, uint64_t address, uint32_t line)
{
    if (!symbols_find_scopes(symbols, address))
        return true;
    for (size_t at = symbols->scopes.count; at-- > 1;) {
        Dwarf_Die *scope = &symbols->scopes.items[at];
        Dwarf_Die child;
        for (int more = dwarf_child(scope, &child); more == 0;
             more = dwarf_siblingof(&child, &child)) {
            Dwarf_Die type;
            int declared = 0;
            if (dwarf_tag(&child) != DW_TAG_variable || !may_change(&child) ||
                symbols_type_of(&child, &type) != DW_TAG_base_type)
                continue;
            /* The induction variable is declared on the loop's line, in a lexical block. */
            const bool is_counter = dwarf_decl_line(&child, &declared) == 0 &&
                                    (uint32_t)declared == line &&
                                    dwarf_tag(scope) == DW_TAG_lexical_block;
            if ((uint32_t)declared <= line && !is_counter)
                return true;
        }
        if (is_function(scope))
            break;
    }
    return false;
}
