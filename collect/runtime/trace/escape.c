/*
 * Escaping pointers. Uninstrumented code may use any block that it is given, and any that those
 * point to: the rows of a matrix, the elements of a vector, the array of a Fortran descriptor.
 */
#include "collect/runtime/mpi/loader.h"
#include "collect/runtime/trace/tracer.h"

enum {
    DEEPEST_SEARCH = 3,
    /* The scan of a block ends after this many consecutive words that point to no block. */
    MOST_IDLE_WORDS = 64,
    MOST_WORDS = 1 << 20,
    /* While aggregating, later calls are scanned only when their count is a power of two. */
    SEARCHED_CALLS = 16,
    LONGEST_PATH = DEEPEST_SEARCH + 1
};

struct search {
    struct tracer *tracer;
    struct thread *thread;
    struct trace_point *access;
    size_t words_left;
    uint64_t path[LONGEST_PATH];
};

static void follow(struct search *search, uint64_t address, size_t depth);

static void search_words(struct search *search, uint64_t start, uint64_t end, size_t depth)
{
    const size_t word = sizeof(uint64_t);
    size_t idle = 0;
    for (uint64_t at = (start + word - 1) / word * word;
         at + word <= end && idle < MOST_IDLE_WORDS && search->words_left; at += word) {
        const uint64_t value = *(const volatile uint64_t *)at; /* NOLINT(*-int-to-ptr) */
        const bool leads_on =
            block_table_may_hold(value) && accesses_lookup(search->tracer, value).block;
        idle = leads_on ? 0 : idle + 1;
        search->words_left--;
        if (leads_on)
            follow(search, value, depth + 1);
    }
}

static void follow(struct search *search, uint64_t address, size_t depth)
{
    const struct block_lookup lookup = accesses_lookup(search->tracer, address);
    if (!lookup.block)
        return;
    for (size_t at = 0; at < depth; at++)
        if (search->path[at] == lookup.start)
            return;
    search->path[depth] = lookup.start;
    accesses_take_range(search->tracer, search->thread, search->access,
                        &(struct range){address, address, .count = 1});
    /* A mapping may have pages that cannot be read, or that reading would fault in. */
    if (depth == DEEPEST_SEARCH || lookup.block->space == TRACE_SPACE_MAPPED)
        return;
    const uint64_t end = lookup.start + lookup.size;
    const uint32_t width = depth == 0 ? search->access->width : 0;
    search_words(search, address, width ? MIN(address + width, end) : end, depth);
}

void hook_escape(struct trace_frame *function, struct trace_point *access, uint64_t address,
                 uint64_t callee)
{
    struct trace_frame *frame = frame_at(function, access->depth);
    if (!frame || !address || attach_has_function(callee) ||
        ((access->flags & TRACE_BY_MESSAGE) && mpi_sees_transfers()) ||
        access->slot >= frame->node->slot_count)
        return;
    struct tracer *tracer = frame->head.tracer;
    const uint64_t calls = ++frame->node->slots[access->slot].address;
    if (frame->state >= FRAME_COUNTED && calls > SEARCHED_CALLS && (calls & (calls - 1)) &&
        !access->width && frame->node->slots[access->slot].totals) {
        accesses_count_range(tracer, NULL, frame->node, access,
                             &(struct range){address, address, .count = 1}, tracer->clock);
        return;
    }
    struct search search = {tracer, tracer_enter(tracer), access, MOST_WORDS, {0}};
    if (!search.thread)
        return;
    frames_pop_to(tracer, search.thread, frame, 0);
    const bool is_on_stack =
        address > (uintptr_t)__builtin_frame_address(0) && address < tracer->stack_top;
    if (accesses_lookup(tracer, address).block)
        follow(&search, address, 0);
    else if (access->width || is_on_stack)
        search_words(&search, address,
                     address + (access->width ? access->width : TRACE_GUESSED_VARIABLE), 0);
    tracer_leave(tracer, search.thread);
}
