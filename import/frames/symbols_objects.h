/* Which variable or member lies at a place in the registers or in memory, by DWARF. */
#ifndef IMPORT_FRAMES_SYMBOLS_OBJECTS_H
#define IMPORT_FRAMES_SYMBOLS_OBJECTS_H

#include "import/frames/symbols_moves.h"
#include "import/frames/symbols_state.h"

/* A byte of a variable, or of what it points to. */
struct object {
    bool is_known;
    struct holder path;
    Dwarf_Die type; /* of what the path names */
    int64_t offset;
    int64_t offset_in_whole; /* what `offset` was before objects_narrow() */
    Dwarf_Die variable;      /* at the root of the path */
    unsigned pointers;       /* that the path follows, references included */
};

/* The first `scopes` of `symbols->scopes` are searched, as they are at the instruction `at`. */
struct object_search {
    struct symbols *symbols;
    size_t scopes;
    uint64_t at;
    uint32_t line; /* of the allocation, in the innermost of those scopes */
};

/* The places that have one pointer. */
struct copies {
    uint64_t registers; /* a bit for each */
    bool has_slot;
    struct x86_address slot;
};

/* The pointer variable, or the part of a variable, that lives in one of those places. */
struct object objects_among(const struct object_search *search, const struct copies *copies);

struct object objects_at(const struct object_search *search, struct x86_address address);

/* What the pointer at that byte points to. */
struct object objects_behind(struct object pointer);

/* Narrows it to the pointer, Fortran array or library's container there. False if there is none. */
bool objects_narrow(struct object *object);

/* Whether a type is a struct or a class. */
bool objects_is_record(Dwarf_Die *type);

/* The address that a location operation computes. */
bool objects_address_of(const struct object_search *search, const Dwarf_Op *operation,
                        struct x86_address *address);

/* The register that holds a parameter at `at`, or X86_NO_BASE. */
unsigned objects_register_of(Dwarf_Die *parameter, uint64_t at);

#endif
