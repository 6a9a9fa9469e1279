/* The address space of the traced process: its live blocks, globals, stacks and other pages. */
#ifndef IMPORT_RECORDED_SKELETON_MEMORY_MAP_H
#define IMPORT_RECORDED_SKELETON_MEMORY_MAP_H

#include "import/analysis/footprint/blocks.h"
#include "import/frames/symbols.h"
#include "import/instructions/pages.h"
#include "import/sink/caches.h"

/* Set the first four members, and leave the rest zeroed. */
struct memory_map {
    struct sink *sink;
    space_id space;
    bool (*keep_going)(void *context); /* polled before long work; false aborts the import */
    void *context;
    struct blocks blocks;                /* whose `buffer` is 1 + an index of `owners` */
    VEC(struct sink_cache_owner) owners; /* each once */
    struct intern owner_keys;
    VEC(struct known_region) known_regions;
    struct pages pages;
    uint64_t known_start; /* an address range that needs no more page tracking */
    uint64_t known_end;
    uint64_t changes; /* counts allocations and frees */
};

/* Declares a module's variables, if `symbols` is not NULL, and the rest of its memory. */
void memory_map_add_module(struct memory_map *memory_map, const char *path, struct symbols *symbols,
                           uint64_t bias, uint64_t start, uint64_t end);

/* A thread's stack pointer has stayed within these bounds. */
void memory_map_add_stack(struct memory_map *memory_map, uint64_t lowest, uint64_t highest);

void memory_map_allocate(struct memory_map *memory_map, uint64_t address, uint64_t size,
                         const struct sink_cache_owner *owner);

/* Whether there was such a block. */
bool memory_map_release(struct memory_map *memory_map, uint64_t address);

/* Notes that the bytes from `start` to `end` may have been accessed. */
void memory_map_touch(struct memory_map *memory_map, uint64_t start, uint64_t end);

/* Declares regions for what was touched outside all blocks, and frees the rest. */
void memory_map_finish(struct memory_map *memory_map);

#endif
