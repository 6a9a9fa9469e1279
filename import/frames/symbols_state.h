/* The definition of `struct symbols`, shared by the files that read ELF and DWARF. */
#ifndef IMPORT_FRAMES_SYMBOLS_STATE_H
#define IMPORT_FRAMES_SYMBOLS_STATE_H

#include <elfutils/libdwfl.h>

#include "base/map.h"
#include "base/vec.h"
#include "import/frames/symbols.h"

struct code_range {
    uint64_t start;
    uint64_t end;
    union {
        size_t unit;
        Dwarf_Die function;
    };
};

typedef VEC(struct code_range) code_ranges; /* by their start */

struct unit {
    Dwarf_Die lines; /* with -gsplit-dwarf the skeleton unit, and otherwise the same as `tree` */
    Dwarf_Die tree;
    bool is_listed;
    code_ranges functions;
};

struct global {
    uint64_t address;
    Dwarf_Die variable;
};

struct symbols {
    Dwfl *session;
    Dwfl_Module *module;
    Elf *elf;
    int64_t modified;
    VEC(struct symbol) table;
    bool globals_listed;
    VEC(struct global) globals; /* by address */
    bool units_listed;
    VEC(struct unit) units;
    code_ranges unit_ranges;
    VEC(Dwarf_Die) inner_scopes; /* lists, each ended by a blank */
    struct map inner_scopes_of;  /* by a scope's `addr`: the start of its list, + 1 */
    /* From symbols_find_scopes(). */
    uint64_t scoped_address;
    struct unit *unit;
    VEC(Dwarf_Die) scopes;
    VEC(struct source_frame) frames;
};

/* Runs the next statement with `child` as each child of `parent` in turn. */
#define each_child(child, parent)                                                        \
    for (Dwarf_Die child, *more = dwarf_child(parent, &(child)) ? NULL : &(child); more; \
         more = dwarf_siblingof(more, more) ? NULL : more)

/* Fills `symbols->scopes` with the unit, functions and blocks around `address`, outermost first. */
bool symbols_find_scopes(struct symbols *symbols, uint64_t address);

/* The value of an attribute that is a number, or 0. */
uint64_t symbols_number(Dwarf_Die *die, unsigned attribute_name);

/* The file that an attribute such as DW_AT_decl_file names, or NULL. */
const char *symbols_file(Dwarf_Die *die, unsigned attribute_name);

bool symbols_in_fortran(Dwarf_Die *die);

void symbols_list_units(struct symbols *symbols);

/* Opens the .dwo file of a split unit, if it is there. */
Dwarf_Die *symbols_tree_of(struct unit *unit);

/* The last variable that starts at `address` or before it, or NULL. */
struct global *symbols_global_at(struct symbols *symbols, uint64_t address);

/* Whether a type is a Fortran array's descriptor, which starts with the address of the elements. */
bool symbols_is_descriptor(Dwarf_Die *type);

/* Whether a function, inlined or not, is like xmalloc(). */
bool symbols_is_wrapper(Dwarf_Die *function);

/* Finds the type of `die` under its typedefs and qualifiers. Returns its tag, or 0 for void. */
int symbols_type_of(Dwarf_Die *die, Dwarf_Die *type);

#endif
