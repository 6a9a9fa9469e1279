/*
 * The DWARF side: scopes and lines. libdw's own look-ups need .debug_aranges, which clang leaves
 * out, and do not enter Fortran modules, so this file walks the tree itself.
 */
#include <dwarf.h>

#include "base/symbols/paths.h"
#include "import/frames/symbols_state.h"

enum {
    MAX_SCOPE_DEPTH = 256
};

static void list_units(struct symbols *symbols)
{
    symbols->units_listed = true;
    Dwarf_Addr bias;
    for (Dwarf_Die *unit = NULL; (unit = dwfl_module_nextcu(symbols->module, unit, &bias));) {
        Dwarf_Addr base;
        Dwarf_Addr start;
        Dwarf_Addr end;
        for (ptrdiff_t next = 0; (next = dwarf_ranges(unit, next, &base, &start, &end)) > 0;)
            vec_push(&symbols->units, (struct unit_range){start, end, *unit});
    }
}

static bool may_hold_functions(int tag)
{
    return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_subprogram ||
           tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_lexical_block;
}

static bool descend(struct symbols *symbols, Dwarf_Die *parent, uint64_t address, int depth)
{
    Dwarf_Die child;
    if (depth > MAX_SCOPE_DEPTH || dwarf_child(parent, &child) != 0)
        return false;
    do {
        if (dwarf_haspc(&child, address) > 0) {
            vec_push(&symbols->scopes, child);
            descend(symbols, &child, address, depth + 1);
            return true;
        }
        if (may_hold_functions(dwarf_tag(&child)) && descend(symbols, &child, address, depth + 1))
            return true;
    } while (dwarf_siblingof(&child, &child) == 0);
    return false;
}

bool symbols_find_scopes(struct symbols *symbols, uint64_t address)
{
    if (!symbols->units_listed)
        list_units(symbols);
    symbols->scopes.count = 0;
    vec_each (struct unit_range, range, &symbols->units) {
        if (address >= range->start && address < range->end) {
            vec_push(&symbols->scopes, range->unit);
            descend(symbols, &range->unit, address, 0);
            return true;
        }
    }
    return false;
}

static uint64_t number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) == 0 ? value : 0;
}

void symbols_step_out(Dwarf_Die *unit, Dwarf_Die *inlined, struct source_line *line)
{
    Dwarf_Files *files;
    size_t count;
    line->file = dwarf_getsrcfiles(unit, &files, &count) == 0
                     ? dwarf_filesrc(files, number_of(inlined, DW_AT_call_file), NULL, NULL)
                     : NULL;
    line->line = (uint32_t)number_of(inlined, DW_AT_call_line);
}

struct source_line symbols_line(struct symbols *symbols, uint64_t address)
{
    struct source_line found = {0};
    if (!symbols_find_scopes(symbols, address))
        return found;
    Dwarf_Die *unit = &symbols->scopes.items[0];
    Dwarf_Line *row = dwarf_getsrc_die(unit, address);
    int number = 0;
    if (row && dwarf_lineno(row, &number) == 0) {
        found.file = dwarf_linesrc(row, NULL, NULL);
        found.line = (uint32_t)number;
    }

    for (size_t at = symbols->scopes.count; at-- > 1;) {
        Dwarf_Die *scope = &symbols->scopes.items[at];
        if (dwarf_tag(scope) != DW_TAG_inlined_subroutine)
            continue;
        if (found.inline_depth == 0 && found.file && path_is_system(slice_of(found.file))) {
            symbols_step_out(unit, scope, &found);
            continue;
        }
        if (found.inline_depth++ == 0)
            found.inlined_function = dwarf_diename(scope);
        struct source_line outer;
        symbols_step_out(unit, scope, &outer);
        found.outer_file = outer.file;
        found.outer_line = outer.line;
    }
    return found;
}

struct source_line symbols_function_line(struct symbols *symbols, uint64_t address)
{
    symbols_find_scopes(symbols, address);
    for (size_t at = symbols->scopes.count; at-- > 1;) {
        Dwarf_Die *scope = &symbols->scopes.items[at];
        int line = 0;
        if (dwarf_tag(scope) == DW_TAG_subprogram && dwarf_decl_line(scope, &line) == 0 &&
            dwarf_decl_file(scope))
            return (struct source_line){.file = dwarf_decl_file(scope), .line = (uint32_t)line};
    }
    return symbols_line(symbols, address);
}

const char *symbols_variable_of_line(struct symbols *symbols, uint64_t address, uint32_t line)
{
    symbols_find_scopes(symbols, address);
    for (size_t at = symbols->scopes.count; at-- > 1;) {
        Dwarf_Die *scope = &symbols->scopes.items[at];
        Dwarf_Die child;
        if (dwarf_tag(scope) != DW_TAG_lexical_block || dwarf_child(scope, &child) != 0)
            continue;
        do {
            int declared = 0;
            const char *name = dwarf_diename(&child);
            if (dwarf_tag(&child) == DW_TAG_variable && dwarf_decl_line(&child, &declared) == 0 &&
                (uint32_t)declared == line && name && name[0] != '_')
                return name;
        } while (dwarf_siblingof(&child, &child) == 0);
    }
    return NULL;
}
