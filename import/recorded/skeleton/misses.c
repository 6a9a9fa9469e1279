/* Simulates private caches for each thread, and counts misses by context, site and buffer. */
#include "base/alloc.h"
#include "import/recorded/replay/curve.h"
#include "import/recorded/replay/expand.h"
#include "import/recorded/skeleton/reader.h"

enum {
    /* Each key has a count for each hierarchy and each number of levels that can miss. */
    OUTCOMES = MOST_CACHE_LEVELS + 1,
    /* The owners that are not blocks. */
    OTHER_MEMORY = 0,
    STACK_MEMORY = UINT32_MAX,
    STACK_REACH = 1 << 20
};

struct thread_caches {
    struct hierarchy hierarchies[MOST_HIERARCHIES];
    struct curve curve;
};

struct count_key {
    context_id context;
    track_id track;
    site_id site;
    uint32_t owner;
    uint32_t write;
};

/* Caches the counts that an operation used last, and the address range for which they apply. */
struct memo {
    uint64_t start;
    uint64_t size;
    uint64_t changes;
    context_id context;
    track_id track;
    size_t counts;
};

struct misses {
    const struct cache_request *request;
    struct intern keys;
    VEC(uint64_t) counts;
    struct memo *memos; /* two for each operation: its reads and its writes */
    uint64_t curve[CURVE_POINTS + 1];

    /* For the accesses being simulated */
    struct thread_caches *caches;
    context_id context;
    track_id track;
    const struct linear_run *run; /* or NULL */
};

struct misses *misses_create(const struct skeleton_reader *reader)
{
    struct misses *misses = NEW(struct misses);
    misses->request = reader->reading->caches;
    misses->memos = NEW_ARRAY(struct memo, 2 * reader->skeleton.operations.count);
    return misses;
}

static void prepare(struct skeleton_reader *reader, const struct linear_run *run)
{
    struct misses *misses = reader->misses;
    struct traced_thread *thread = reader->thread;
    if (!thread->caches) {
        thread->caches = NEW(struct thread_caches);
        for (size_t at = 0; at < misses->request->count; at++)
            thread->caches->hierarchies[at] = hierarchy_create(&misses->request->hierarchies[at]);
    }
    misses->caches = thread->caches;
    misses->context = control_context(reader);
    misses->track = thread->folding.track;
    misses->run = run;
}

static const struct skeleton_block *block_of(const struct skeleton_reader *reader,
                                             const struct operation *operation)
{
    const size_t number = (size_t)(operation - reader->skeleton.operations.items);
    for (size_t at = 0; reader->misses->run && at < reader->misses->run->path.count; at++) {
        const struct skeleton_block *block = reader->misses->run->path.items[at].block;
        if (number - block->operations.first < block->operations.count)
            return block;
    }
    return reader->block;
}

/* Returns the owner of `address`, and sets the memo to a range with the same owner. */
static uint32_t find_owner(const struct skeleton_reader *reader, uint64_t address,
                           struct memo *memo)
{
    const struct block *block = blocks_overlapping(&reader->memory_map.blocks, address, 1);
    memo->start = block ? block->address : address;
    memo->size = block ? block->life.size : 1;
    if (block)
        return block->buffer;
    /* Most stack accesses keep their address, or come back with another context anyway. */
    const uint64_t stack_pointer = vec_last(&reader->thread->frames)->stack_pointer;
    const bool in_stack = address + STACK_REACH >= stack_pointer &&
                          address <= reader->thread->highest_stack + sizeof(uint64_t);
    return in_stack ? STACK_MEMORY : OTHER_MEMORY;
}

static void renew(struct skeleton_reader *reader, struct memo *memo,
                  const struct operation *operation, uint64_t address, bool write)
{
    struct misses *misses = reader->misses;
    const struct count_key key = {
        .context = misses->context,
        .track = misses->track,
        .site = names_operation(&reader->names, block_of(reader, operation), operation),
        .owner = find_owner(reader, address, memo),
        .write = write,
    };
    const size_t size = misses->request->count * OUTCOMES;
    const size_t number = intern_add(&misses->keys, (struct slice){(const char *)&key, sizeof key});
    vec_extend(&misses->counts, number * size);
    memo->counts = (number - 1) * size;
    memo->changes = reader->memory_map.changes;
    memo->context = key.context;
    memo->track = key.track;
}

static void simulate(void *context, const struct operation *operation, uint64_t address, bool write)
{
    struct skeleton_reader *reader = context;
    struct misses *misses = reader->misses;
    struct memo *memo = &misses->memos[2 * (operation - reader->skeleton.operations.items) + write];
    if (address - memo->start >= memo->size || memo->context != misses->context ||
        memo->track != misses->track || memo->changes != reader->memory_map.changes)
        renew(reader, memo, operation, address, write);

    uint64_t *counts = &misses->counts.items[memo->counts];
    for (size_t at = 0; at < misses->request->count; at++, counts += OUTCOMES)
        counts[hierarchy_access(&misses->caches->hierarchies[at], address, operation->width)]++;
    misses->curve[curve_access(&misses->caches->curve, address, operation->width)]++;
}

void misses_take_access(struct skeleton_reader *reader, const struct operation *operation,
                        uint64_t address)
{
    prepare(reader, NULL);
    expand_access(operation, address, simulate, reader);
}

void misses_take_run(struct skeleton_reader *reader, const struct linear_run *run)
{
    prepare(reader, run);
    expand_run(run, simulate, reader->memory_map.keep_going, reader);
}

static void warm(struct misses *misses, uint64_t address, uint64_t width)
{
    for (size_t at = 0; at < misses->request->count; at++)
        hierarchy_access(&misses->caches->hierarchies[at], address, width);
    curve_access(&misses->caches->curve, address, width);
}

/* The accesses of memset and memcpy are not counted, but they leave their lines in the caches. */
void misses_take_string(struct skeleton_reader *reader, const struct replay_string *string)
{
    enum {
        VECTOR = 32
    };
    prepare(reader, NULL);
    expand_string(string, simulate, reader->memory_map.keep_going, reader);
    for (uint64_t at = 0; string_is_by_library(string) && at < string->count; at += VECTOR) {
        const uint64_t width = MIN(string->count - at, VECTOR);
        if (operation_has_source(string->operation))
            warm(reader->misses, string->source + at, width);
        warm(reader->misses, string->destination + at, width);
    }
}

/* How many accesses missed in at least `least` of `count` caches. */
static uint64_t missing_in(const uint64_t *outcomes, size_t count, size_t least)
{
    uint64_t sum = 0;
    for (; least <= count; least++)
        sum += outcomes[least];
    return sum;
}

static void report_level(struct skeleton_reader *reader, size_t hierarchy, size_t level)
{
    const struct misses *misses = reader->misses;
    const struct cache_shape *shape = &misses->request->hierarchies[hierarchy].levels[level];
    const uint32_t row = sink_cache_level(reader->sink, &(struct cache_level){
                                                            .hierarchy = (uint32_t)hierarchy,
                                                            .level = (uint32_t)level,
                                                            .size = shape->size,
                                                            .ways = shape->ways,
                                                            .line = shape->line,
                                                        });
    for (uint32_t number = 1; number <= misses->keys.keys.count; number++) {
        struct count_key key;
        memcpy(&key, intern_key(&misses->keys, number).data, sizeof key);
        const uint64_t *outcomes =
            &misses->counts.items[((number - 1) * misses->request->count + hierarchy) * OUTCOMES];
        const struct cache_count count = {
            .context = key.context,
            .track = key.track,
            .site = key.site,
            .write = key.write,
            .level = row,
            .accesses = missing_in(outcomes, MOST_CACHE_LEVELS, level),
            .misses = missing_in(outcomes, MOST_CACHE_LEVELS, level + 1),
        };
        struct sink_cache_owner owner = {.kind = key.owner == STACK_MEMORY ? BUFFER_STACK
                                                                           : BUFFER_REGION};
        if (key.owner != STACK_MEMORY && key.owner != OTHER_MEMORY)
            owner = reader->memory_map.owners.items[key.owner - 1];
        owner.space = reader->memory_map.space;
        if (count.accesses)
            sink_cache_count(reader->sink, &owner, &count);
    }
}

void misses_finish(struct skeleton_reader *reader)
{
    struct misses *misses = reader->misses;
    const struct cache_request *request = misses->request;
    for (size_t hierarchy = 0; hierarchy < request->count; hierarchy++)
        for (size_t level = 0; level < request->hierarchies[hierarchy].count; level++)
            report_level(reader, hierarchy, level);
    for (size_t point = 0; point < CURVE_POINTS; point++)
        sink_curve_point(reader->sink,
                         &(struct curve_point){
                             .size = (uint64_t)CURVE_SMALLEST << point,
                             .accesses = missing_in(misses->curve, CURVE_POINTS, 0),
                             .misses = missing_in(misses->curve, CURVE_POINTS, point + 1),
                         });

    vec_each (struct traced_thread *, thread, &reader->threads) {
        struct thread_caches *caches = (*thread)->caches;
        for (size_t at = 0; caches && at < request->count; at++)
            hierarchy_free(&caches->hierarchies[at]);
        if (caches)
            curve_free(&caches->curve);
        free(caches);
    }
    intern_free(&misses->keys);
    vec_free(&misses->counts);
    free(misses->memos);
    free(misses);
}
