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

static int compare_ranges(const void *a, const void *b)
{
    const struct code_range *left = a;
    const struct code_range *right = b;
    return FIRST_ORDER(COMPARE(left->start, right->start), COMPARE(left->end, right->end));
}

/* The linker moves the ranges of the code that it discards to 0 or 1. */
static void add_ranges(code_ranges *ranges, Dwarf_Die *die, struct code_range range)
{
    Dwarf_Addr base;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &range.start, &range.end)) > 0;)
        if (range.start > 1 && range.end > range.start)
            vec_push(ranges, range);
}

static struct code_range *range_at(const code_ranges *ranges, uint64_t address)
{
    size_t after = 0;
    BISECT(after, 0, ranges->count, ranges->items[after].start <= address);
    return after && address < ranges->items[after - 1].end ? &ranges->items[after - 1] : NULL;
}

void symbols_list_units(struct symbols *symbols)
{
    if (symbols->units_listed)
        return;
    symbols->units_listed = true;
    Dwarf_Addr bias;
    for (Dwarf_Die *unit = NULL; (unit = dwfl_module_nextcu(symbols->module, unit, &bias));) {
        add_ranges(&symbols->unit_ranges, unit, (struct code_range){.unit = symbols->units.count});
        vec_push(&symbols->units, (struct unit){.lines = *unit, .tree = *unit});
    }
    vec_sort(&symbols->unit_ranges, compare_ranges);
}

static bool may_hold_functions(int tag)
{
    return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_subprogram ||
           tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_lexical_block;
}

static void list_functions(struct unit *unit, Dwarf_Die *parent, int depth)
{
    each_child (child, parent) {
        if (dwarf_tag(&child) == DW_TAG_subprogram)
            add_ranges(&unit->functions, &child, (struct code_range){.function = child});
        if (depth < MAX_SCOPE_DEPTH && may_hold_functions(dwarf_tag(&child)))
            list_functions(unit, &child, depth + 1);
    }
}

Dwarf_Die *symbols_tree_of(struct unit *unit)
{
    uint8_t type;
    Dwarf_Die split;
    if (dwarf_cu_info(unit->lines.cu, NULL, &type, NULL, &split, NULL, NULL, NULL) == 0 &&
        type == DW_UT_skeleton && split.addr)
        unit->tree = split;
    return &unit->tree;
}

static void open_unit(struct unit *unit)
{
    if (unit->is_listed)
        return;
    unit->is_listed = true;
    list_functions(unit, symbols_tree_of(unit), 0);
    vec_sort(&unit->functions, compare_ranges);
}

/* The start of `parent`'s list in `inner_scopes`, which saves passing its variables and calls. */
static size_t list_inner_scopes(struct symbols *symbols, Dwarf_Die *parent)
{
    const uint64_t known = map_get(&symbols->inner_scopes_of, (uintptr_t)parent->addr);
    if (known)
        return known - 1;
    const size_t first = symbols->inner_scopes.count;
    map_set(&symbols->inner_scopes_of, (uintptr_t)parent->addr, first + 1);
    each_child (child, parent)
        if (dwarf_tag(&child) == DW_TAG_lexical_block ||
            dwarf_tag(&child) == DW_TAG_inlined_subroutine)
            vec_push(&symbols->inner_scopes, child);
    vec_push(&symbols->inner_scopes, (Dwarf_Die){0});
    return first;
}

/* A block may have no ranges of its own, and yet hold scopes that have. */
static bool descend(struct symbols *symbols, Dwarf_Die *parent, uint64_t address, int depth)
{
    if (depth > MAX_SCOPE_DEPTH)
        return false;
    for (size_t at = list_inner_scopes(symbols, parent); symbols->inner_scopes.items[at].addr;
         at++) {
        Dwarf_Die child = symbols->inner_scopes.items[at];
        if (dwarf_haspc(&child, address) > 0) {
            vec_push(&symbols->scopes, child);
            descend(symbols, &child, address, depth + 1);
            return true;
        }
        if (dwarf_tag(&child) == DW_TAG_lexical_block &&
            descend(symbols, &child, address, depth + 1))
            return true;
    }
    return false;
}

bool symbols_find_scopes(struct symbols *symbols, uint64_t address)
{
    if (symbols->scopes.count && address == symbols->scoped_address)
        return true;
    symbols_list_units(symbols);
    symbols->scopes.count = 0;
    symbols->scoped_address = address;
    const struct code_range *of_unit = range_at(&symbols->unit_ranges, address);
    if (!of_unit)
        return false;
    symbols->unit = &symbols->units.items[of_unit->unit];
    open_unit(symbols->unit);
    vec_push(&symbols->scopes, symbols->unit->tree);
    struct code_range *of_function = range_at(&symbols->unit->functions, address);
    if (of_function) {
        vec_push(&symbols->scopes, of_function->function);
        descend(symbols, &of_function->function, address, 0);
    }
    return true;
}

uint64_t symbols_number(Dwarf_Die *die, unsigned attribute_name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    return dwarf_formudata(dwarf_attr_integrate(die, attribute_name, &attribute), &value) == 0
               ? value
               : 0;
}

/* Before 0.191, dwarf_decl_file() aborts on a split unit. */
const char *symbols_file(Dwarf_Die *die, unsigned attribute_name)
{
    Dwarf_Attribute attribute;
    Dwarf_Die unit;
    Dwarf_Files *files;
    size_t count;
    if (!dwarf_attr_integrate(die, attribute_name, &attribute) ||
        !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
        dwarf_getsrcfiles(&unit, &files, &count) != 0)
        return NULL;
    return dwarf_filesrc(files, symbols_number(die, attribute_name), NULL, NULL);
}

bool symbols_in_fortran(Dwarf_Die *die)
{
    Dwarf_Die unit;
    const int language = dwarf_srclang(dwarf_diecu(die, &unit, NULL, NULL));
    return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
           language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
           language == DW_LANG_Fortran08;
}

const char *symbols_build_folder(struct symbols *symbols, uint64_t address)
{
    Dwarf_Attribute attribute;
    const char *folder =
        symbols_find_scopes(symbols, address)
            ? dwarf_formstring(dwarf_attr(&symbols->unit->lines, DW_AT_comp_dir, &attribute))
            : NULL;
    return folder ? folder : ".";
}

const struct source_frame *symbols_frames(struct symbols *symbols, uint64_t address, size_t *count)
{
    *count = symbols->frames.count = 0;
    if (!symbols_find_scopes(symbols, address))
        return NULL;
    struct source_frame frame = {0};
    Dwarf_Line *row = dwarf_getsrc_die(&symbols->unit->lines, address);
    int line = 0;
    int column = 0;
    if (row && dwarf_lineno(row, &line) == 0 && dwarf_linecol(row, &column) == 0)
        frame = (struct source_frame){NULL, dwarf_linesrc(row, NULL, NULL), (uint32_t)line,
                                      .column = (uint32_t)column};
    for (size_t at = symbols->scopes.count; at-- > 2;) {
        Dwarf_Die *scope = &symbols->scopes.items[at];
        if (dwarf_tag(scope) != DW_TAG_inlined_subroutine)
            continue;
        Dwarf_Attribute attribute;
        frame.function = dwarf_diename(scope);
        frame.linker_name =
            dwarf_formstring(dwarf_attr_integrate(scope, DW_AT_linkage_name, &attribute));
        vec_push(&symbols->frames, frame);
        frame = (struct source_frame){NULL, symbols_file(scope, DW_AT_call_file),
                                      (uint32_t)symbols_number(scope, DW_AT_call_line),
                                      .column = (uint32_t)symbols_number(scope, DW_AT_call_column)};
    }
    frame.function = symbols->scopes.count > 1 ? dwarf_diename(&symbols->scopes.items[1]) : NULL;
    vec_push(&symbols->frames, frame);
    *count = symbols->frames.count;
    return symbols->frames.items;
}

struct source_line symbols_line(struct symbols *symbols, uint64_t address)
{
    size_t count;
    const struct source_frame *frame = symbols_frames(symbols, address, &count);
    if (count == 0)
        return (struct source_line){0};
    const struct source_frame *outermost = &frame[count - 1];
    while (frame < outermost && frame->file && path_is_system(slice_of(frame->file)))
        frame++;
    if (frame == outermost)
        return (struct source_line){.file = frame->file, .line = frame->line};
    /* An operator's own name tells nothing without its class. */
    const bool needs_class = frame->function && frame->linker_name &&
                             slice_starts_with(slice_of(frame->function), "operator");
    return (struct source_line){needs_class ? frame->linker_name : frame->function,
                                frame->file,
                                frame->line,
                                (uint32_t)(outermost - frame),
                                outermost->file,
                                outermost->line};
}

struct source_line symbols_function_line(struct symbols *symbols, uint64_t address)
{
    if (symbols_find_scopes(symbols, address) && symbols->scopes.count > 1) {
        Dwarf_Die *function = &symbols->scopes.items[1];
        const struct source_line declared = {
            .file = symbols_file(function, DW_AT_decl_file),
            .line = (uint32_t)symbols_number(function, DW_AT_decl_line)};
        if (declared.file && declared.line)
            return declared;
    }
    return symbols_line(symbols, address);
}

const char *symbols_variable_of_line(struct symbols *symbols, uint64_t address, uint32_t line)
{
    symbols_find_scopes(symbols, address);
    for (size_t at = symbols->scopes.count; at-- > 1;) {
        Dwarf_Die *scope = &symbols->scopes.items[at];
        if (dwarf_tag(scope) != DW_TAG_lexical_block)
            continue;
        each_child (child, scope) {
            const char *name = dwarf_diename(&child);
            if (dwarf_tag(&child) == DW_TAG_variable &&
                symbols_number(&child, DW_AT_decl_line) == line && name && name[0] != '_')
                return name;
        }
    }
    return NULL;
}
