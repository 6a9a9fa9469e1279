/* Allocations, which OTF2 has no record for: they are attributes of the allocator's calls. */
#include "import/formats/otf2/reader.h"

#ifdef CAN_READ_OTF2

static bool is_eztrace_allocator(const struct otf_reader *reader, const struct otf_call *call)
{
    const struct site *site = sink_site_at(reader->sink, call->site);
    const struct slice name = slice_of(sink_text(reader->sink, site->name));
    return slice_is_any(name, WORDS("malloc", "calloc", "realloc", "free"));
}

void otf_take_allocator_attribute(struct otf_reader *reader, struct otf_call *call,
                                  struct slice name, uint64_t value)
{
    /* EZTrace's names are those of the arguments, which calls such as fread() have too. */
    const bool by_argument = reader->from_eztrace && is_eztrace_allocator(reader, call);
    struct otf_allocator_call *allocator = &call->allocator;
    if (slice_is(name, by_argument ? "size" : "ALLOCATION_SIZE"))
        allocator->size = value;
    else if (slice_is(name, by_argument ? "ptr" : "ARGUMENT_ADDRESS"))
        allocator->argument = value;
    else if (slice_is(name, by_argument ? "return_value" : "RESULT_ADDRESS"))
        allocator->result = value;
    else if (slice_is(name, "DEALLOCATION_SIZE"))
        allocator->freed_size = value;
    else if (by_argument && slice_is(name, "nmemb"))
        allocator->count = value;
}

static struct sink_block heap_block(struct otf_reader *reader, uint64_t address)
{
    sink_source(reader->sink)->allocations = EVIDENCE_ALL;
    return (struct sink_block){
        .space = sink_space(reader->sink, reader->cursor.process, SPACE_HEAP, "heap"),
        .address = address,
    };
}

static void free_address(struct otf_reader *reader, struct moment moment, uint64_t address)
{
    if (address == 0 || address == UNKNOWN)
        return;
    const struct sink_block block = heap_block(reader, address);
    sink_free(reader->sink, moment, &block);
}

/* A free counts from the entry: another thread may get the address before the call returns. */
void otf_begin_allocator_call(struct otf_reader *reader, struct moment moment,
                              const struct otf_call *call)
{
    if (call->allocator.size == UNKNOWN)
        free_address(reader, moment, call->allocator.argument);
}

static void allocate_address(struct otf_reader *reader, struct moment moment,
                             const struct otf_allocator_call *call)
{
    struct sink_block block = heap_block(reader, call->result);
    block.size = call->count == UNKNOWN ? call->size : count_multiply(call->count, call->size);
    if (call->argument != 0 && call->argument != UNKNOWN) {
        block.flags = BLOCK_RESIZED;
        block.previous = call->argument;
    }
    if (block.address)
        sink_allocate(reader->sink, moment, &block);
    else if (block.size == 0)
        free_address(reader, moment, block.previous);
}

static int compare_steps(const void *a, const void *b)
{
    return COMPARE(((const struct otf_memory_step *)a)->time,
                   ((const struct otf_memory_step *)b)->time);
}

static size_t first_step_from(struct otf_reader *reader, int64_t time)
{
    if (!reader->memory_steps_sorted)
        vec_sort(&reader->memory_steps, compare_steps);
    reader->memory_steps_sorted = true;
    size_t at;
    BISECT(at, 0, reader->memory_steps.count, reader->memory_steps.items[at].time < time);
    return at;
}

/* The space whose metric moved by `change` during a call, or 0. A step serves only one call. */
static space_id claim_step(struct otf_reader *reader, int64_t start, int64_t end, uint64_t change)
{
    for (size_t at = first_step_from(reader, start); at < reader->memory_steps.count; at++) {
        struct otf_memory_step *step = &reader->memory_steps.items[at];
        if (step->time > end)
            break;
        if (step->change == change) {
            step->change = 0;
            return step->space;
        }
    }
    return 0;
}

/* GPU and MPI allocators give only sizes, so a free ends the latest block of its size. */
static void take_size_only(struct otf_reader *reader, struct moment moment,
                           const struct otf_call *call, bool allocates)
{
    static const struct repair_kind unconfirmed = {
        "allocation_without_space",
        "allocator calls have no address and moved no memory metric, as if they failed; dropped"};
    const uint64_t size = allocates ? call->allocator.size : call->allocator.freed_size;
    if (size == 0)
        return;
    const struct sink_block block = {
        .space = claim_step(reader, call->start, moment.time, allocates ? size : 0 - size),
        .flags = BLOCK_SHARED_KEY,
        .address = size,
        .size = size,
    };
    if (!block.space) {
        sink_repair(reader->sink, &unconfirmed, 1);
        return;
    }
    struct source *source = sink_source(reader->sink);
    source->allocations = EVIDENCE_ALL;
    source->lifetimes_assumed = true;
    if (allocates)
        sink_allocate(reader->sink, moment, &block);
    else
        sink_free(reader->sink, moment, &block);
}

void otf_end_allocator_call(struct otf_reader *reader, struct moment moment,
                            const struct otf_call *call)
{
    const struct otf_allocator_call *allocator = &call->allocator;
    if (allocator->size != UNKNOWN && allocator->result != UNKNOWN)
        allocate_address(reader, moment, allocator);
    else if (allocator->size != UNKNOWN)
        take_size_only(reader, moment, call, true);
    else if (allocator->freed_size != UNKNOWN && allocator->argument == UNKNOWN)
        take_size_only(reader, moment, call, false);
}

#endif
