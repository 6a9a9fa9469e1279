/*
 * An external merge sort that does little for records that are in order already, as most are.
 *
 * A record that is not before the last of its group is coded at once, onto the group's strand. The
 * others, the stragglers, are kept whole. When memory is full, the strands in order of their groups
 * are one sorted tape as they stand, and the stragglers are sorted into another. In the end, all
 * tapes are merged.
 */
#include "import/spool/spool.h"

#include "base/alloc.h"
#include "base/vec.h"
#include "import/spool/order.h"
#include "import/spool/sorted_run.h"

enum {
    MAX_MERGED_TAPES = 1024,
    /* Higher groups are hashes rather than ids, and have few records each. */
    GROUPS_WITH_STRANDS = 1 << 16
};

struct strand {
    struct bytes coded;
    record_word last[];
};

/* Some tapes, read as one. */
struct merge {
    VEC(struct tape_reader) readers;
    VEC(struct tape_reader *) heap; /* those that have a record, the least first */
};

struct spool {
    size_t width;
    size_t budget; /* for the strands, and again for the stragglers */
    uint64_t count;
    struct error *error;
    VEC(struct strand *) strands; /* by group; NULL where it has none */
    size_t strand_bytes;
    VEC(uint64_t) stragglers;
    struct tape_file file;
    VEC(struct tape) tapes;
    bool reading;
    struct merge merge;
};

struct spool *spool_create(size_t record_size, size_t budget, struct error *error)
{
    struct spool *spool = NEW(struct spool);
    spool->width = record_size / sizeof(uint64_t);
    spool->budget = budget / 2;
    spool->error = error;
    tape_file_init(&spool->file, spool->width, error);
    return spool;
}

/* Adding */

static void drop_strands(struct spool *spool)
{
    vec_each (struct strand *, strand, &spool->strands) {
        if (*strand)
            bytes_free(&(*strand)->coded);
        free(*strand);
    }
    vec_free(&spool->strands);
    spool->strand_bytes = 0;
}

static void spill_strands(struct spool *spool)
{
    struct tape_writer writer = tape_begin(&spool->file);
    vec_each (struct strand *, strand, &spool->strands)
        if (*strand)
            tape_write_coded(&writer, bytes_slice(&(*strand)->coded), (*strand)->last);
    vec_push(&spool->tapes, tape_finish(&writer));
    drop_strands(spool);
}

static void spill_stragglers(struct spool *spool)
{
    const uint32_t count = (uint32_t)(spool->stragglers.count / spool->width);
    uint32_t *order = order_of_records(spool->stragglers.items, spool->width, count);
    struct tape_writer writer = tape_begin(&spool->file);
    for (size_t at = 0; at < count; at++)
        tape_write(&writer, spool->stragglers.items + order[at] * spool->width);
    vec_push(&spool->tapes, tape_finish(&writer));
    spool->stragglers.count = 0;
    free(order);
}

/* A straggler came after any equal record on a strand, so this order of tapes keeps ties. */
static void spill(struct spool *spool)
{
    if (spool->strands.count)
        spill_strands(spool);
    if (spool->stragglers.count)
        spill_stragglers(spool);
}

static struct strand *begin_strand(struct spool *spool, size_t group)
{
    const size_t size = sizeof(struct strand) + spool->width * sizeof(record_word);
    vec_extend(&spool->strands, group + 1);
    spool->strands.items[group] = alloc_zeroed(1, size);
    spool->strand_bytes += size + LONGEST_CODED_RECORD;
    return spool->strands.items[group];
}

static void add_to_strand(struct spool *spool, struct strand *strand, const record_word *record)
{
    struct bytes *coded = &strand->coded;
    char *start = coded->length + LONGEST_CODED_RECORD < coded->capacity
                      ? coded->data + coded->length
                      : bytes_reserve(coded, LONGEST_CODED_RECORD);
    const size_t size = (size_t)(put_record(start, strand->last, record, spool->width) - start);
    coded->length += size;
    spool->strand_bytes += size;
    if (spool->strand_bytes >= spool->budget)
        spill(spool);
}

static void add_straggler(struct spool *spool, const record_word *record)
{
    const size_t full = spool->budget / sizeof *record;
    /* Pages that are never touched cost nothing, and growing by steps would overshoot. */
    vec_reserve(&spool->stragglers, full + spool->width);
    memcpy(spool->stragglers.items + spool->stragglers.count, record,
           spool->width * sizeof *record);
    spool->stragglers.count += spool->width;
    if (spool->stragglers.count >= full)
        spill(spool);
}

void spool_add(struct spool *spool, const struct spool_key *record)
{
    const record_word *words = (const record_word *)record;
    const uint64_t group = record->group;
    struct strand *strand = group < spool->strands.count ? spool->strands.items[group] : NULL;
    if (!strand && group < GROUPS_WITH_STRANDS)
        strand = begin_strand(spool, group);
    spool->count++;
    if (strand && compare_keys(words, strand->last) >= 0)
        add_to_strand(spool, strand, words);
    else
        add_straggler(spool, words);
}

/* Merging */

static inline bool comes_before(const struct tape_reader *left, const struct tape_reader *right)
{
    const int order = compare_keys(left->record, right->record);
    return order < 0 || (order == 0 && left < right);
}

static inline void sift_down(struct merge *merge, size_t at)
{
    struct tape_reader **heap = merge->heap.items;
    for (size_t child = 2 * at + 1; child < merge->heap.count; child = 2 * at + 1) {
        if (child + 1 < merge->heap.count && comes_before(heap[child + 1], heap[child]))
            child++;
        if (comes_before(heap[at], heap[child]))
            return;
        struct tape_reader *lowered = heap[at];
        heap[at] = heap[child];
        heap[child] = lowered;
        at = child;
    }
}

static struct merge merge_begin(struct tape_file *file, const struct tape *tapes, size_t count)
{
    struct merge merge = {0};
    for (size_t at = 0; at < count; at++)
        vec_push(&merge.readers, (struct tape_reader){.file = file, .rest = tapes[at]});
    vec_each (struct tape_reader, reader, &merge.readers)
        if (tape_read(reader))
            vec_push(&merge.heap, reader);
    for (size_t at = merge.heap.count / 2; at-- > 0;)
        sift_down(&merge, at);
    return merge;
}

/* Drops the least record, which is `heap.items[0]->record`. */
static inline void merge_advance(struct merge *merge)
{
    if (!tape_read(merge->heap.items[0]))
        merge->heap.items[0] = merge->heap.items[--merge->heap.count];
    sift_down(merge, 0);
}

static void merge_free(struct merge *merge)
{
    vec_each (struct tape_reader, reader, &merge->readers)
        bytes_free(&reader->coded);
    vec_free(&merge->readers);
    vec_free(&merge->heap);
}

static struct tape join_tapes(struct tape_file *file, const struct tape *tapes, size_t count)
{
    struct merge merge = merge_begin(file, tapes, count);
    struct tape_writer writer = tape_begin(file);
    for (; merge.heap.count; merge_advance(&merge))
        tape_write(&writer, merge.heap.items[0]->record);
    merge_free(&merge);
    return tape_finish(&writer);
}

/* Joins neighbouring tapes, but no more than it takes to leave few enough for one merge. */
static void reduce_tapes(struct spool *spool)
{
    struct tape *tapes = spool->tapes.items;
    size_t kept = 0;
    for (size_t first = 0; first < spool->tapes.count;) {
        const size_t left = spool->tapes.count - first;
        const size_t excess = kept + left - MIN(kept + left, (size_t)MAX_MERGED_TAPES);
        const size_t count = MIN(excess + 1, MIN(left, (size_t)MAX_MERGED_TAPES));
        tapes[kept++] = count == 1 ? tapes[first] : join_tapes(&spool->file, tapes + first, count);
        first += count;
    }
    spool->tapes.count = kept;
}

static void begin_reading(struct spool *spool)
{
    spool->reading = true;
    spill(spool);
    vec_free(&spool->stragglers);
    while (spool->tapes.count > MAX_MERGED_TAPES)
        reduce_tapes(spool);
    spool->merge = merge_begin(&spool->file, spool->tapes.items, spool->tapes.count);
}

bool spool_next(struct spool *spool, struct spool_key *record)
{
    if (!spool->reading && !spool->error->failed)
        begin_reading(spool);
    if (spool->error->failed || spool->merge.heap.count == 0)
        return false;
    memcpy(record, spool->merge.heap.items[0]->record, spool->width * sizeof(record_word));
    merge_advance(&spool->merge);
    return true;
}

uint64_t spool_count(const struct spool *spool)
{
    return spool->count;
}

void spool_close(struct spool *spool)
{
    if (!spool)
        return;
    drop_strands(spool);
    vec_free(&spool->stragglers);
    vec_free(&spool->tapes);
    merge_free(&spool->merge);
    tape_file_close(&spool->file);
    free(spool);
}
