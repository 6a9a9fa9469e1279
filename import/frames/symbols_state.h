/* The definition of `struct symbols`, shared by the files that read ELF and DWARF. */
#ifndef IMPORT_FRAMES_SYMBOLS_STATE_H
#define IMPORT_FRAMES_SYMBOLS_STATE_H

#include <elfutils/libdwfl.h>

#include "base/vec.h"
#include "import/frames/symbols.h"

struct unit_range {
    uint64_t start;
    uint64_t end;
    Dwarf_Die unit;
};

struct symbols {
    Dwfl *session;
    Dwfl_Module *module;
    Elf *elf;
    VEC(struct symbol) table;
    bool units_listed;
    VEC(struct unit_range) units;
    VEC(Dwarf_Die) scopes; /* from symbols_find_scopes() */
};

/* Fills `symbols->scopes` with the unit, functions and blocks around `address`, outermost first. */
bool symbols_find_scopes(struct symbols *symbols, uint64_t address);

/* Sets `line` to the call site of `inlined`. */
void symbols_step_out(Dwarf_Die *unit, Dwarf_Die *inlined, struct source_line *line);

/* Finds the type of `die` under its typedefs and qualifiers. Returns its tag, or 0 for void. */
int symbols_type_of(Dwarf_Die *die, Dwarf_Die *type);

#endif
