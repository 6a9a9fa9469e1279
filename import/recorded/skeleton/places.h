/* What lies where in the traced process: its live blocks, its globals, stacks and other pages. */
#ifndef IMPORT_RECORDED_SKELETON_PLACES_H
#define IMPORT_RECORDED_SKELETON_PLACES_H

#include "import/analysis/footprint/blocks.h"
#include "import/frames/symbols.h"
#include "import/instructions/pages.h"
#include "import/sink/caches.h"

/* Set the first four members, and leave the rest zeroed. */
struct places {
    struct sink *sink;
    space_id space;
    bool (*keep_going)(void *context); /* asked before long work; false has failed the import */
    void *context;
    struct blocks blocks;                /* whose `buffer` is 1 + an index of `owners` */
    VEC(struct sink_cache_owner) owners; /* each once */
    struct intern owner_keys;
    VEC(struct known_region) landmarks;
    struct pages pages;
    uint64_t known_start; /* a stretch whose pages need no more noting */
    uint64_t known_end;
    uint64_t changes; /* how often blocks have come or gone */
};

/* Declares a module's variables, if `symbols` is not NULL, and the rest of its memory. */
void places_add_module(struct places *places, const char *path, const struct symbols *symbols,
                       uint64_t bias, uint64_t start, uint64_t end);

/* A thread's stack pointer has stayed within these bounds. */
void places_add_stack(struct places *places, uint64_t lowest, uint64_t highest);

void places_allocate(struct places *places, uint64_t address, uint64_t size,
                     const struct sink_cache_owner *owner);

/* Whether there was such a block. */
bool places_release(struct places *places, uint64_t address);

/* Notes that the bytes from `start` to `end` may have been accessed. */
void places_touch(struct places *places, uint64_t start, uint64_t end);

/* Declares regions for what was touched outside all blocks, and frees the rest. */
void places_finish(struct places *places);

#endif
