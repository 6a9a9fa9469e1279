/* Blocks and their accesses. Those of a regular nest become runs, and all others ranges. */
#include "import/recorded/static/reader.h"

enum {
    ALIGNMENT = 4096
};

#define LAST_ADDRESS (UINT64_C(1) << 62)
#define LAST_TIME (UINT64_C(1) << 52)

static struct static_block *find_block(struct static_reader *reader, enum static_number member)
{
    const uint64_t place = map_get(&reader->block_of, static_count(&reader->event, member));
    if (place && reader->blocks.items)
        return &reader->blocks.items[place - 1];
    json_fail(&reader->json, "this event names no block that came before it");
    return NULL;
}

/* A block too large for any machine is treated as of unknown size. */
static struct static_block add_block(struct static_reader *reader, uint64_t size)
{
    const struct slice kind = static_text(&reader->event, STATIC_KIND);
    const bool sized = size < (LAST_ADDRESS - reader->next_address) / 2;
    const struct static_block block = {
        .space = sink_space(reader->sink, reader->process, SPACE_HEAP,
                            slice_is(kind, "mapping") ? "mappings" : "heap"),
        .address = reader->next_address + ALIGNMENT,
        .span = sized ? size : 1,
        .sized = sized,
        .on_heap = slice_is(kind, "heap"),
    };
    reader->next_address = block.address + block.span - block.span % ALIGNMENT + ALIGNMENT;
    vec_push(&reader->blocks, block);
    map_set(&reader->block_of, static_count(&reader->event, STATIC_BLOCK), reader->blocks.count);
    return block;
}

static void leave_heap(struct static_reader *reader, struct static_block *block)
{
    if (block->on_heap && block->sized)
        reader->live -= block->span;
    block->on_heap = false;
}

void static_allocate(struct static_reader *reader)
{
    const struct static_event *event = &reader->event;
    if (vec_last(&reader->scopes)->nest > 0) {
        json_fail(&reader->json, "a regular loop may not allocate");
        return;
    }
    struct sink_block request = {
        .place = static_site(reader, SITE_STATEMENT, slice_of("")),
        .name = sink_string(reader->sink, static_text(event, STATIC_NAME)),
        .copies = static_count(event, STATIC_COPIES),
    };
    struct static_block *previous =
        event->numbers[STATIC_PREVIOUS] == NO_NUMBER ? NULL : find_block(reader, STATIC_PREVIOUS);
    if (previous) {
        request.flags = BLOCK_RESIZED;
        request.previous = previous->address;
        leave_heap(reader, previous);
    }
    const struct static_block block =
        add_block(reader, count_multiply(static_count(event, STATIC_SIZE), request.copies));
    request.flags |= block.sized ? BLOCK_SEVERAL : BLOCK_UNSIZED;
    request.space = block.space;
    request.address = block.address;
    request.size = block.span;
    sink_allocate(reader->sink, reader->now, &request);

    reader->unsized_blocks += !block.sized;
    reader->conditional_blocks += vec_last(&reader->scopes)->conditional;
    reader->live += block.on_heap && block.sized ? block.span : 0;
    reader->peak = MAX(reader->peak, reader->live);
}

void static_variable(struct static_reader *reader)
{
    const struct static_event *event = &reader->event;
    const struct static_block block = add_block(reader, static_count(event, STATIC_SIZE));
    const struct sink_region region = {
        .space = block.space,
        .kind = slice_is(static_text(event, STATIC_KIND), "stack") ? BUFFER_STACK : BUFFER_GLOBAL,
        .name = sink_string(reader->sink, static_text(event, STATIC_NAME)),
        .place = static_site(reader, SITE_STATEMENT, slice_of("")),
        .address = block.address,
        .size = block.span,
        .unsized = !block.sized,
    };
    sink_region(reader->sink, &region);
}

void static_free(struct static_reader *reader)
{
    struct static_block *block = find_block(reader, STATIC_BLOCK);
    if (!block)
        return;
    sink_free(reader->sink, reader->now,
              &(struct sink_block){.space = block->space, .address = block->address});
    leave_heap(reader, block);
}

void static_unseen(struct static_reader *reader)
{
    const struct static_block *block = find_block(reader, STATIC_BLOCK);
    if (!block)
        return;
    const struct sink_access access = {
        .space = block->space,
        .site = static_site(reader, SITE_STATEMENT, slice_of("")),
        .flags = ACCESS_UNSEEN,
        .address = block->address,
    };
    sink_access(reader->sink, reader->now, &access);
}

/* The clock counts accesses. Past what any machine could do, each event counts once. */
static void advance_clock(struct static_reader *reader, uint64_t accesses)
{
    reader->now.time +=
        accesses < LAST_TIME - MIN((uint64_t)reader->now.time, LAST_TIME) ? (int64_t)accesses : 1;
}

static enum access_class class_named(struct slice name)
{
    enum access_class found = CLASS_COUNT - 1;
    while (found != CLASS_UNKNOWN && !slice_is(name, access_class_name(found)))
        found--;
    return found;
}

/* Narrows a range to the bounds that the event gives. Returns whether they lie inside the block. */
static bool narrow(const struct static_event *event, const struct static_block *block,
                   struct sink_range *range)
{
    const int64_t low = event->numbers[STATIC_LOW];
    const int64_t high = event->numbers[STATIC_HIGH];
    const int64_t start = MAX(low, 0);
    const int64_t end = MIN(high, (int64_t)block->span);
    if (!block->sized || low == NO_NUMBER || start >= end)
        return false;
    range->address += (uint64_t)start;
    range->size = (uint64_t)(end - start);
    return start == low && end == high;
}

static void take_run(struct static_reader *reader, const struct sink_range *range, uint64_t base)
{
    const int64_t *numbers = reader->event.numbers;
    struct sink_run run = {.space = range->space,
                           .site = range->site,
                           .flags = range->flags,
                           .width = range->width,
                           .address = base + (uint64_t)numbers[STATIC_OFFSET]};
    for (size_t at = 0; at < SINK_RUN_DEPTH && numbers[STATIC_STEP1 + at] != NO_NUMBER; at++)
        run.strides[at] = numbers[STATIC_STEP1 + at];
    sink_run(reader->sink, reader->now, &run);
}

void static_access(struct static_reader *reader)
{
    enum {
        WORD = 8
    };
    const struct static_event *event = &reader->event;
    const struct static_scope *scope = vec_last(&reader->scopes);
    const struct static_block *block = find_block(reader, STATIC_BLOCK);
    if (!block)
        return;
    const uint64_t width = static_count(event, STATIC_WIDTH);
    const int64_t stride = event->numbers[STATIC_STRIDE];
    struct sink_range range = {
        .space = block->space,
        .site = static_site(reader, SITE_STATEMENT, slice_of("")),
        .flags = (slice_is(static_text(event, STATIC_EVENT), "write") ? ACCESS_WRITE : 0U) |
                 (static_flag(event, STATIC_AMBIGUOUS) ? ACCESS_CONDITIONAL : 0U),
        .width = width <= UINT16_MAX ? (uint32_t)width : 0,
        .address = block->address,
        .size = block->span,
        .count = scope->executions,
        .access_class = class_named(static_text(event, STATIC_CLASS)),
        .stride = stride >= INT32_MIN && stride <= INT32_MAX ? (int32_t)stride : 0,
    };
    const bool inside = narrow(event, block, &range);
    const bool whole = static_flag(event, STATIC_WHOLE);
    uint64_t words = 1;
    if (whole) {
        range.width = width == UNKNOWN || width % WORD == 0 ? WORD : 1;
        range.stride = (int32_t)range.width;
        words = width == UNKNOWN ? UNKNOWN : width / range.width;
        range.count = count_multiply(scope->executions, words);
    }
    /* A single access at a known address is as exact as a run. */
    const bool in_place = inside && range.size == width && !scope->aggregated;
    if (whole && in_place)
        range.flags |= ACCESS_EVERY_BYTE;
    if (!whole && inside && event->numbers[STATIC_OFFSET] != NO_NUMBER &&
        (scope->nest > 0 || (in_place && range.access_class == CLASS_UNKNOWN)))
        take_run(reader, &range, block->address);
    else
        sink_range(reader->sink, reader->now, &range);
    advance_clock(reader, count_multiply(scope->least_executions, words == UNKNOWN ? 1 : words));
}
