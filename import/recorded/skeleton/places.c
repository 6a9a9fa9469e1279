#include "import/recorded/skeleton/places.h"

#include "base/file.h"
#include "base/number.h"
#include "base/symbols/paths.h"
#include "import/frames/demangle.h"

enum {
    LARGEST_SCALAR = 16,
    PAGE = 4096,
    /* A function's frame lies below the stack pointer that it finds, and may be large. */
    STACK_BELOW = 1 << 20,
    STACK_ABOVE = 16 << 10,
    /* Pages this far apart still make one region. */
    TOUCH_STEP = 16 * PAGE,
    MANY_TOUCHES = 1 << 10,
    MOST_TOUCHES = 1 << 20
};

void places_allocate(struct places *places, uint64_t address, uint64_t size,
                     const struct sink_cache_owner *owner)
{
    const uint32_t number = intern_add(
        &places->owner_keys, INTERN_WORDS(map_key(owner->kind, owner->name),
                                          map_key(owner->place, owner->context), owner->size));
    if (number > places->owners.count)
        vec_push(&places->owners, *owner);
    /* A block whose free was not seen ends where another takes its place. */
    for (struct block *old; (old = blocks_overlapping(&places->blocks, address, MAX(size, 1)));)
        blocks_remove(&places->blocks, old);
    places_release(places, address);
    blocks_add(&places->blocks, address, size, size > 0)->buffer = number;
}

static void add_global(struct places *places, const struct symbol *symbol, uint64_t bias)
{
    struct bytes name = {0};
    demangle(slice_of(symbol->name), &name);
    const struct sink_region region = {
        .space = places->space,
        .kind = BUFFER_GLOBAL,
        .name = sink_string(places->sink, bytes_slice(&name)),
        .minor = symbol->size <= LARGEST_SCALAR || strchr(symbol->name, '@'),
        .address = symbol->address + bias,
        .size = symbol->size,
    };
    bytes_free(&name);
    if (blocks_overlapping(&places->blocks, region.address, region.size))
        return;
    sink_region(places->sink, &region);
    places_allocate(places, region.address, region.size,
                    &(struct sink_cache_owner){
                        .kind = BUFFER_GLOBAL, .name = region.name, .size = region.size});
}

void places_add_module(struct places *places, const char *path, const struct symbols *symbols,
                       uint64_t bias, uint64_t start, uint64_t end)
{
    const struct label name = label_printf("[%.64s]", path_base(path));
    vec_push(&places->landmarks,
             (struct known_region){bias + start, bias + end, BUFFER_REGION,
                                   sink_string(places->sink, slice_of(name.text))});
    size_t count = 0;
    const struct symbol *all =
        symbols && !path_is_system(slice_of(path)) ? symbols_all(symbols, &count) : NULL;
    for (size_t at = 0; at < count; at++)
        if (!all[at].is_function && all[at].size)
            add_global(places, &all[at], bias);
}

void places_add_stack(struct places *places, uint64_t lowest, uint64_t highest)
{
    vec_push(&places->landmarks,
             (struct known_region){lowest - MIN(lowest, STACK_BELOW),
                                   count_add(highest, STACK_ABOVE), BUFFER_STACK,
                                   sink_string(places->sink, slice_of("[stack]"))});
}

bool places_release(struct places *places, uint64_t address)
{
    struct block *block = blocks_find(&places->blocks, address);
    if (block)
        blocks_remove(&places->blocks, block);
    places->known_start = places->known_end = 0;
    places->changes++;
    return block != NULL;
}

void places_touch(struct places *places, uint64_t start, uint64_t end)
{
    if (start >= places->known_start && end <= places->known_end)
        return;
    const struct block *block = blocks_overlapping(&places->blocks, start, 1);
    if (block) {
        places->known_start = block->address;
        places->known_end = block->address + block->life.size;
        return;
    }
    const uint64_t steps = MIN((end - start) / TOUCH_STEP, MOST_TOUCHES);
    if (steps >= MANY_TOUCHES && !places->keep_going(places->context))
        return;
    for (uint64_t step = 0; step <= steps; step++)
        pages_touch(&places->pages, MIN(start + step * TOUCH_STEP, end - 1));
    pages_touch(&places->pages, end - 1);
}

void places_finish(struct places *places)
{
    pages_declare(&places->pages, places->sink, places->space, places->landmarks.items,
                  places->landmarks.count);
    blocks_free(&places->blocks);
    vec_free(&places->owners);
    intern_free(&places->owner_keys);
    vec_free(&places->landmarks);
}
