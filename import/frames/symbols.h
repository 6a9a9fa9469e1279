/*
 * Names and lines for the addresses of one ELF file, through libdw. Addresses are the file's own:
 * subtract the load bias first. Texts last until the file is closed.
 */
#ifndef IMPORT_FRAMES_SYMBOLS_H
#define IMPORT_FRAMES_SYMBOLS_H

#include "base/error.h"
#include "base/symbols/naming.h"

struct symbols;

struct symbol {
    const char *name; /* as the linker has it */
    uint64_t address;
    uint64_t size;
    bool is_function;
    bool is_global;
};

/* The innermost frame at an address that is not in a system header. */
struct source_line {
    const char *inlined_function; /* may be mangled; NULL if the code is its symbol's own */
    const char *file;             /* NULL if not known */
    uint32_t line;
    uint32_t inline_depth;
    const char *outer_file; /* of inlined code: where its symbol's own code calls it */
    uint32_t outer_line;
};

/* A function whose code is at an address, inlined or not, and the place in it. */
struct source_frame {
    const char *function; /* as the source has it, without its class or module; may be NULL */
    const char *file;     /* NULL if not known */
    uint32_t line;
    uint32_t column;         /* 0 if not known */
    const char *linker_name; /* of an inlined function; may be NULL */
};

/* NULL on failure, also where catscope was built without libdw. */
struct symbols *symbols_open(const char *path, struct error *error);

/* Takes NULL. */
void symbols_close(struct symbols *symbols);

/* The same for a file that is not the traced one, so that the cache notices when that is back. */
void symbols_reject(struct symbols *symbols, const char *path);

/* The functions and variables, by address, one for each address. */
const struct symbol *symbols_all(const struct symbols *symbols, size_t *count);

/* The function or variable that covers `address`, or NULL. */
const struct symbol *symbols_at(const struct symbols *symbols, uint64_t address);

/* Where the function that holds `address` starts, by the unwind tables; or else `address`. */
uint64_t symbols_function_start(const struct symbols *symbols, uint64_t address);

/* Whether the code is one of the stubs through which calls reach other files. */
bool symbols_is_in_plt(const struct symbols *symbols, uint64_t address);

/* Where a program starts to run. */
uint64_t symbols_entry(const struct symbols *symbols);

/* Empty if the file has none. */
struct slice symbols_build_id(const struct symbols *symbols);

/* See path_modified(). */
int64_t symbols_modified(const struct symbols *symbols);

bool symbols_are_x86_64(const struct symbols *symbols);

/* The address after the last loaded byte. */
uint64_t symbols_end(const struct symbols *symbols);

/* The size of the writable segments at that end, which hold the variables. */
uint64_t symbols_data_size(const struct symbols *symbols);

/* The file's bytes from `address` to the end of their segment; empty if there are none. */
struct slice symbols_bytes(const struct symbols *symbols, uint64_t address);

/*
 * All the frames at an address, from the innermost inlined function to its symbol's own. There are
 * none without debug information. They are valid until the next look-up.
 */
const struct source_frame *symbols_frames(struct symbols *symbols, uint64_t address, size_t *count);

struct source_line symbols_line(struct symbols *symbols, uint64_t address);

/* Where the function whose code holds `address` is declared. */
struct source_line symbols_function_line(struct symbols *symbols, uint64_t address);

/* The variable declared on `line` and in scope at `address`, such as a loop counter; or NULL. */
const char *symbols_variable_of_line(struct symbols *symbols, uint64_t address, uint32_t line);

/* Allocation wrappers, such as xmalloc(). Their blocks are attributed to their caller. */
struct wrapping {
    struct source_line caller; /* of the inlined wrappers; its line is 0 if there are none */
    size_t outer_scopes;       /* how many DWARF scopes enclose those wrappers, or 0 */
    bool whole_symbol;         /* the out-of-line function is a wrapper too */
};

struct wrapping symbols_wrapping(struct symbols *symbols, uint64_t address);

/* Whether the loop on `line` may be a reduction, judging by the types of variables in scope. */
bool symbols_loop_may_reduce(struct symbols *symbols, uint64_t address, uint32_t line);

/* The folder in which the code at `address` was compiled. */
const char *symbols_build_folder(struct symbols *symbols, uint64_t address);

/*
 * What holds a block after the call that returns to `address`, given the naming beneath that call.
 * All but wrappers need x86-64 code.
 */
bool symbols_holder(struct symbols *symbols, uint64_t address, const struct naming *naming,
                    struct holder *holder);

/* Sets the siblings and the ordinal of the Fortran call that returns to `address`. */
void symbols_count_siblings(struct symbols *symbols, uint64_t address, struct naming_frame *frame);

struct static_variable {
    const char *name;
    uint64_t address;
    const char *file; /* may be NULL */
    uint32_t line;
    bool is_descriptor; /* of a Fortran array, whose block has the same name */
    bool is_common;     /* it is a whole COMMON block, whose variables DWARF lacks */
};

/* The last variable of a symbol that starts before `end`. A COMMON block has several. */
bool symbols_variable_before(struct symbols *symbols, const struct symbol *symbol, uint64_t end,
                             struct static_variable *variable);

#endif
