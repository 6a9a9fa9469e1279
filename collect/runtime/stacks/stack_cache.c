/* A trie from the innermost frame outward. Each node says where the next return address lies. */
#include "collect/runtime/stacks/stack_cache.h"

#include <unwind.h>

#include "base/hash.h"
#include "collect/runtime/stacks/modules.h"
#include "collect/runtime/stacks/stack.h"

enum {
    ROOT_BITS = 8,
    NODE_COUNT = 2048,
    /* Finding the places takes the compiler's slow unwinder, so only a frequent stack repays it. */
    MISSES_BETWEEN_ENTRIES = 61
};

struct node {
    uintptr_t key;   /* a return address; of a root, its frame address and setting */
    uint32_t offset; /* of the next return address from the frame address; 0 at a stack's end */
    frame_id frame;  /* at a stack's end */
    uint16_t child;
    uint16_t sibling;
};

struct stack_cache {
    unsigned unloads;
    uint16_t count; /* node 0 stands for none */
    uint16_t roots[1 << ROOT_BITS];
    struct node nodes[NODE_COUNT];
};

static THREAD_LOCAL unsigned misses;

static size_t root_index(uintptr_t key)
{
    return hash_index(key, 64 - ROOT_BITS);
}

static uintptr_t word_at(uintptr_t address)
{
    uintptr_t word;
    memcpy(&word, memory_at(address), sizeof word);
    return word;
}

/* A word is read only if the return address before it matched, so its frame exists. */
frame_id stack_cache_find(const struct thread *thread, uintptr_t here, uintptr_t setting)
{
    const struct stack_cache *cache = thread->stack_cache;
    if (!cache || cache->unloads != modules_unloads())
        return 0;
    uintptr_t key = here ^ setting;
    for (size_t at = cache->roots[root_index(key)]; at;) {
        const struct node *node = &cache->nodes[at];
        /* A stack's nodes are mostly in a row, and then no load waits for the one before it. */
        for (; node->key == key && node->child == at + 1; node++, at++)
            key = word_at(here + node->offset);
        if (node->key != key) {
            at = node->sibling;
        } else if (node->offset) {
            key = word_at(here + node->offset);
            at = node->child;
        } else {
            return node->frame;
        }
    }
    return 0;
}

struct places {
    uintptr_t here;
    uintptr_t below; /* the stack pointer of the frame before */
    size_t count;
    bool is_outside; /* the frames of the runtime, which tell nothing, have been passed */
    bool is_complete;
    uint32_t offsets[MAX_DEPTH];
};

/* x86-64 pushes a return address; other processors save it low in the callee's frame. */
static uintptr_t place_of(uintptr_t address, uintptr_t below, uintptr_t stack_pointer)
{
#ifdef __x86_64__
    below = stack_pointer - sizeof address;
#endif
    for (uintptr_t at = below; at < stack_pointer; at += sizeof address)
        if (word_at(at) == address)
            return at;
    return 0;
}

static _Unwind_Reason_Code take_place(struct _Unwind_Context *context, void *state)
{
    struct places *places = state;
    const uintptr_t stack_pointer = _Unwind_GetCFA(context);
    const uintptr_t address = _Unwind_GetIP(context);
    places->is_outside |= !range_holds(modules_own_range(), address);
    if (address && places->is_outside) {
        const bool is_near =
            places->below < stack_pointer && stack_pointer - places->here < UINT32_MAX;
        const uintptr_t place = is_near ? place_of(address, places->below, stack_pointer) : 0;
        /* That happens in a signal's frame, and where return addresses are signed. */
        if (place <= places->here) {
            places->is_complete = false;
            return _URC_END_OF_STACK;
        }
        places->offsets[places->count++] = (uint32_t)(place - places->here);
    }
    places->below = stack_pointer;
    return places->count < MAX_DEPTH ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static void enter(struct stack_cache *cache, const struct places *places, uintptr_t key,
                  frame_id frame)
{
    uint16_t *first = &cache->roots[root_index(key)];
    for (size_t depth = 0; depth <= places->count; depth++) {
        const uint32_t offset = depth < places->count ? places->offsets[depth] : 0;
        uint16_t at = *first;
        while (at && cache->nodes[at].key != key)
            at = cache->nodes[at].sibling;
        if (!at) {
            at = ++cache->count;
            cache->nodes[at] = (struct node){key, offset, frame, .sibling = *first};
            *first = at;
        }
        /* A frame that has used alloca() may have another size this time. */
        if (cache->nodes[at].offset != offset)
            return;
        first = &cache->nodes[at].child;
        key = word_at(places->here + offset);
    }
}

void stack_cache_note(struct thread *thread, uintptr_t here, uintptr_t setting, frame_id frame)
{
    if (++misses % MISSES_BETWEEN_ENTRIES)
        return;
    if (!thread->stack_cache)
        thread->stack_cache = pages_take(sizeof *thread->stack_cache);
    struct stack_cache *cache = thread->stack_cache;
    struct places places = {.here = here, .is_complete = true};
    _Unwind_Backtrace(take_place, &places);
    if (!cache || !places.is_complete || !places.count)
        return;
    if (cache->unloads != modules_unloads() || cache->count + places.count + 1 >= NODE_COUNT) {
        memset(cache->roots, 0, sizeof cache->roots);
        cache->count = 0;
        cache->unloads = modules_unloads();
    }
    enter(cache, &places, here ^ setting, frame);
}

void stack_cache_release(struct thread *thread)
{
    pages_release(thread->stack_cache, sizeof *thread->stack_cache);
}
