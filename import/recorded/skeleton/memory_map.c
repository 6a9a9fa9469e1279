#include "import/recorded/skeleton/memory_map.h"

#include "base/file.h"
#include "base/number.h"
#include "base/symbols/paths.h"
#include "import/frames/globals.h"

enum {
    PAGE = 4096,
    /* A function's frame lies below its stack pointer at entry, and may be large. */
    STACK_BELOW = 1 << 20,
    STACK_ABOVE = 16 << 10,
    /* Pages this far apart still make one region. */
    TOUCH_STEP = 16 * PAGE,
    MANY_TOUCHES = 1 << 10,
    MOST_TOUCHES = 1 << 20
};

void memory_map_allocate(struct memory_map *memory_map, uint64_t address, uint64_t size,
                         const struct sink_cache_owner *owner)
{
    const uint32_t number = intern_add(
        &memory_map->owner_keys, INTERN_WORDS(map_key(owner->kind, owner->name),
                                              map_key(owner->place, owner->context), owner->size));
    if (number > memory_map->owners.count)
        vec_push(&memory_map->owners, *owner);
    /* A block whose free was not seen ends where another overlaps it. */
    for (struct block *old; (old = blocks_overlapping(&memory_map->blocks, address, MAX(size, 1)));)
        blocks_remove(&memory_map->blocks, old);
    memory_map_release(memory_map, address);
    blocks_add(&memory_map->blocks, address, size, size > 0)->buffer = number;
}

static void add_global(struct memory_map *memory_map, struct sink_region region, uint64_t bias)
{
    region.space = memory_map->space;
    region.address += bias;
    if (blocks_overlapping(&memory_map->blocks, region.address, region.size))
        return;
    sink_region(memory_map->sink, &region);
    memory_map_allocate(memory_map, region.address, region.size,
                        &(struct sink_cache_owner){
                            .kind = BUFFER_GLOBAL, .name = region.name, .size = region.size});
}

void memory_map_add_module(struct memory_map *memory_map, const char *path, struct symbols *symbols,
                           uint64_t bias, uint64_t start, uint64_t end)
{
    const struct label name = label_printf("[%.64s]", path_base(path));
    vec_push(&memory_map->known_regions,
             (struct known_region){bias + start, bias + end, BUFFER_REGION,
                                   sink_string(memory_map->sink, slice_of(name.text))});
    if (!symbols || path_is_system(slice_of(path)))
        return;
    global_list globals = globals_of(memory_map->sink, symbols, path, 1);
    vec_each (const struct sink_region, global, &globals)
        add_global(memory_map, *global, bias);
    vec_free(&globals);
    sink_source(memory_map->sink)->static_arrays = true;
}

void memory_map_add_stack(struct memory_map *memory_map, uint64_t lowest, uint64_t highest)
{
    vec_push(&memory_map->known_regions,
             (struct known_region){lowest - MIN(lowest, STACK_BELOW),
                                   count_add(highest, STACK_ABOVE), BUFFER_STACK,
                                   sink_string(memory_map->sink, slice_of("[stack]"))});
}

bool memory_map_release(struct memory_map *memory_map, uint64_t address)
{
    struct block *block = blocks_find(&memory_map->blocks, address);
    if (block)
        blocks_remove(&memory_map->blocks, block);
    memory_map->known_start = memory_map->known_end = 0;
    memory_map->changes++;
    return block != NULL;
}

void memory_map_touch(struct memory_map *memory_map, uint64_t start, uint64_t end)
{
    if (start >= memory_map->known_start && end <= memory_map->known_end)
        return;
    const struct block *block = blocks_overlapping(&memory_map->blocks, start, 1);
    if (block) {
        memory_map->known_start = block->address;
        memory_map->known_end = block->address + block->life.size;
        return;
    }
    const uint64_t steps = MIN((end - start) / TOUCH_STEP, MOST_TOUCHES);
    if (steps >= MANY_TOUCHES && !memory_map->keep_going(memory_map->context))
        return;
    for (uint64_t step = 0; step <= steps; step++)
        pages_touch(&memory_map->pages, MIN(start + step * TOUCH_STEP, end - 1));
    pages_touch(&memory_map->pages, end - 1);
}

void memory_map_finish(struct memory_map *memory_map)
{
    pages_declare(&memory_map->pages, memory_map->sink, memory_map->space,
                  memory_map->known_regions.items, memory_map->known_regions.count);
    blocks_free(&memory_map->blocks);
    vec_free(&memory_map->owners);
    intern_free(&memory_map->owner_keys);
    vec_free(&memory_map->known_regions);
}
