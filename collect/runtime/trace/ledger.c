#include "collect/runtime/trace/ledger.h"

#include "collect/runtime/sampler.h"
#include "collect/runtime/trace/tracer.h"

enum {
    LARGE_BLOCK = 1 << 20,
    PAGE = 4096,
    /* A block this large may come where a gap was seen. Smaller ones come from the heap. */
    SMALLEST_MAPPED_BLOCK = 1 << 16,
    /* So many peaks show all their blocks. After that, only one that is higher by this part. */
    PEAKS_IN_FULL = 256,
    NOTABLE_RISE = 64
};

struct level {
    uint64_t live;
    uint64_t peak;
    uint64_t peak_time;
    uint32_t peak_stream;
    uint64_t shown;  /* the highest at which all blocks were logged */
    uint64_t stated; /* the highest that the log tells in any way */
};

static struct {
    lock guard;
    struct stretch *root;
    struct arena arena;
    struct block *spare;
    struct block *held_back; /* the latest first */
    struct level levels[TRACE_SPACE_COUNT];
    uint64_t peaks_shown;
    uint64_t time;
    uint64_t last_serial;
    uint64_t lowest;
    uint64_t highest;
} ledger;

/* Apart from the rest, since all threads read it all the time. */
static _Alignas(64) volatile uint64_t gap_serial;

static struct block *block_of(struct stretch *stretch)
{
    return (struct block *)stretch;
}

/* Times under the lock put all births and deaths in their true order, with room for a use. */
static uint64_t take_time(uint64_t *clock)
{
    const uint64_t now = runtime_now();
    return *clock = ledger.time = MAX(now, MAX(ledger.time, *clock) + 2);
}

static void log_birth(struct thread *thread, struct block *block, uint64_t former)
{
    const struct crowd *crowd = block->crowd;
    TRACE_LOG(thread, TRACE_LOG_BIRTH, 0, block->stream, block->birth,
              crowd ? crowd->node_number : 0, crowd && crowd->point ? crowd->point->number : 0,
              block->space, block->stretch.size, block->stretch.start, former);
    block->is_logged = true;
}

static void stop_holding_back(struct block *block)
{
    *(block->previous ? &block->previous->next : &ledger.held_back) = block->next;
    if (block->next)
        block->next->previous = block->previous;
}

static void log_late(struct thread *thread, struct block *block)
{
    stop_holding_back(block);
    log_birth(thread, block, 0);
}

static void log_held_back(struct thread *thread)
{
    while (ledger.held_back)
        log_late(thread, ledger.held_back);
    for (struct level *level = ledger.levels; level < ledger.levels + TRACE_SPACE_COUNT; level++)
        if (level->live == level->peak)
            level->shown = level->stated = level->peak;
}

/* Before the level falls: if it is at a new peak, the user will ask what that consists of. */
static void show_peak(struct thread *thread, const struct level *level)
{
    if (level->live < level->peak || level->peak == level->shown)
        return;
    if (!ledger.held_back || ledger.peaks_shown++ < PEAKS_IN_FULL ||
        level->peak - level->shown > level->shown / NOTABLE_RISE)
        log_held_back(thread);
}

static void log_hidden_uses(struct thread *thread, const struct block *block, uint64_t end)
{
    if (!block->is_foreign && !block->first_use)
        return;
    const uint64_t times[] = {block->is_foreign ? 0 : block->first_use,
                              block->is_foreign ? end : block->last_use};
    for (size_t at = 0; at < COUNT_OF(times); at++)
        TRACE_LOG(thread, TRACE_LOG_USE, 0, thread->stream,
                  MAX(MIN(times[at], end - 1), block->birth + 1), block->space,
                  block->stretch.start, block->stretch.size, block->is_foreign);
}

static void release(struct block *block)
{
    if (--block->holders > 0)
        return;
    block->next = ledger.spare;
    ledger.spare = block;
}

/* A block that is resized lives on in the log. */
static void end_block(struct thread *thread, struct block *block, uint64_t time, bool is_resized)
{
    if (block->is_logged) {
        log_hidden_uses(thread, block, time);
        if (!is_resized && block->space != TRACE_SPACE_GLOBAL)
            TRACE_LOG(thread, TRACE_LOG_DEATH, 0, thread->stream, time, block->space,
                      block->stretch.start);
    } else {
        stop_holding_back(block);
        block->crowd->unlogged_count++;
        block->crowd->unlogged_bytes += block->stretch.size;
    }
    ledger.levels[block->space].live -= block->stretch.size;
    treap_remove(&ledger.root, &block->stretch);
    block->serial = 0;
    block->death = time;
    release(block);
}

static struct block *block_starting_at(uint64_t address)
{
    struct stretch *found = treap_around(ledger.root, address).below;
    return found && found->start == address ? block_of(found) : NULL;
}

static struct block *block_overlapping(uint64_t address, uint64_t size)
{
    struct stretch *last = treap_around(ledger.root, address + MAX(size, 1) - 1).below;
    return last && last->start + MAX(last->size, 1) > address ? block_of(last) : NULL;
}

/* Ends the blocks whose end was missed. False if the new one is not to be followed. */
static bool make_room(struct thread *thread, uint64_t *clock, const struct birth *birth)
{
    for (struct block *old; (old = block_overlapping(birth->address, birth->size));) {
        /* Two modules may define one global, and a thread's stack may lie in a block. */
        if (birth->space >= TRACE_SPACE_STACK && old->space != TRACE_SPACE_STACK)
            return false;
        show_peak(thread, &ledger.levels[old->space]);
        end_block(thread, old, take_time(clock), false);
    }
    return true;
}

static struct block *add_block(struct thread *thread, const struct birth *birth, uint64_t time)
{
    struct block *block = ledger.spare;
    if (block)
        ledger.spare = block->next;
    else if (!(block = arena_take(&ledger.arena, sizeof *block)))
        return NULL;
    *block = (struct block){.stretch = {birth->address, birth->size, NULL, NULL},
                            .serial = ++ledger.last_serial,
                            .crowd = birth->crowd,
                            .space = birth->space,
                            .stream = thread->stream,
                            .holders = 1,
                            .is_foreign = birth->is_foreign,
                            .birth = time};
    treap_insert(&ledger.root, &block->stretch);
    if (birth->space != TRACE_SPACE_HEAP || birth->size >= SMALLEST_MAPPED_BLOCK)
        gap_serial++;
    ledger.lowest = ledger.lowest ? MIN(ledger.lowest, birth->address) : birth->address;
    ledger.highest = MAX(ledger.highest, birth->address + birth->size);

    struct level *level = &ledger.levels[birth->space];
    level->live += birth->size;
    if (level->live > level->peak) {
        level->peak = level->live;
        level->peak_time = time;
        level->peak_stream = thread->stream;
    }
    return block;
}

static void log_or_hold_back(struct thread *thread, const struct birth *birth, struct block *block,
                             uint64_t former)
{
    struct crowd *crowd = birth->summary && !former && birth->size ? birth->crowd : NULL;
    if (crowd && crowd->first) {
        block->next = ledger.held_back;
        if (block->next)
            block->next->previous = block;
        ledger.held_back = block;
        return;
    }
    log_birth(thread, block, former);
    if (crowd) {
        block->holders++;
        crowd->first = block;
        crowd->next_in_summary = *birth->summary;
        *birth->summary = crowd;
    }
}

void ledger_begin(struct thread *thread, uint64_t *clock, const struct birth *birth)
{
    lock_take(&ledger.guard);
    const struct level *level = &ledger.levels[birth->space];
    struct block *former = birth->former ? block_starting_at(birth->former) : NULL;
    if (former && birth->size < former->stretch.size)
        show_peak(thread, level);
    const bool continues = former && former->is_logged;
    if (former)
        end_block(thread, former, take_time(clock), true);

    struct block *block =
        make_room(thread, clock, birth) ? add_block(thread, birth, take_time(clock)) : NULL;
    if (block && birth->space == TRACE_SPACE_GLOBAL)
        block->is_logged = true;
    else if (block)
        log_or_hold_back(thread, birth, block, continues ? birth->former : 0);

    /* This may be the block for which the process is killed. */
    const bool is_urgent = birth->size >= LARGE_BLOCK && level->live > level->shown;
    if (is_urgent)
        show_peak(thread, level);
    lock_release(&ledger.guard);
    if (is_urgent && sampler_allows_early_flush())
        thread_flush(thread);
}

void ledger_end(struct thread *thread, uint64_t *clock, uint64_t address)
{
    lock_take(&ledger.guard);
    struct block *block = block_starting_at(address);
    if (block) {
        show_peak(thread, &ledger.levels[block->space]);
        end_block(thread, block, take_time(clock), false);
    }
    lock_release(&ledger.guard);
}

struct sighting ledger_find(uint64_t address)
{
    lock_take(&ledger.guard);
    const struct neighbours around = treap_around(ledger.root, address);
    const uint64_t end_below = around.below ? around.below->start + around.below->size : 0;
    struct sighting sighting;
    if (around.below && address < end_below) {
        struct block *block = block_of(around.below);
        sighting = (struct sighting){block->stretch.start, block->stretch.size, &block->serial,
                                     block->serial, block};
    } else {
        /* The heap may grow into the rest of the gap, but not into a page that is in other use. */
        const uint64_t page = address / PAGE * PAGE;
        const uint64_t start = MAX(page, end_below);
        const uint64_t end = around.above ? MIN(around.above->start, page + PAGE) : page + PAGE;
        sighting = (struct sighting){start, end - start, &gap_serial, gap_serial, NULL};
    }
    lock_release(&ledger.guard);
    return sighting;
}

bool ledger_may_hold(uint64_t address)
{
    return address >= ledger.lowest && address < ledger.highest;
}

struct block *ledger_hold_taker(struct thread *thread, const struct sighting *sighting, bool shares)
{
    lock_take(&ledger.guard);
    struct block *block = sighting->block->serial == sighting->serial ? sighting->block : NULL;
    if (block && !block->is_logged && shares)
        block = block->crowd->first;
    else if (block && !block->is_logged)
        log_late(thread, block);
    if (block)
        block->holders++;
    lock_release(&ledger.guard);
    return block;
}

void ledger_release(struct block *block)
{
    lock_take(&ledger.guard);
    release(block);
    lock_release(&ledger.guard);
}

void ledger_settle(struct thread *thread, struct crowd **summary)
{
    lock_take(&ledger.guard);
    log_held_back(thread);
    for (struct crowd *crowd = *summary; crowd; crowd = crowd->next_in_summary) {
        if (crowd->unlogged_count)
            TRACE_LOG(thread, TRACE_LOG_MORE, 0, crowd->first->stream, crowd->first->birth,
                      crowd->node_number, crowd->point ? crowd->point->number : 0, crowd->space,
                      crowd->unlogged_bytes, crowd->unlogged_count);
        release(crowd->first);
        crowd->first = NULL;
        crowd->unlogged_count = crowd->unlogged_bytes = 0;
    }
    *summary = NULL;
    for (enum trace_space space = 0; space < TRACE_SPACE_GLOBAL; space++) {
        struct level *level = &ledger.levels[space];
        if (level->peak > level->stated)
            TRACE_LOG(thread, TRACE_LOG_PEAK, 0, level->peak_stream, level->peak_time, space,
                      level->peak);
        level->stated = level->peak;
    }
    lock_release(&ledger.guard);
}

void ledger_finish(struct thread *thread, uint64_t now)
{
    lock_take(&ledger.guard);
    log_held_back(thread);
    for (struct stretch *next = treap_around(ledger.root, 0).above; next;
         next = treap_around(ledger.root, next->start).above)
        log_hidden_uses(thread, block_of(next), now);
    lock_release(&ledger.guard);
}

void ledger_forget(void)
{
    memset(&ledger, 0, sizeof ledger);
    gap_serial++;
}
