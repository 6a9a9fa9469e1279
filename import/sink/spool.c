/*
 * An external merge sort. A full buffer is sorted and written as a run of frames, in which each
 * record is a mask of the words that differ from the record before it, and those differences.
 */
#include "import/sink/spool.h"

#include "base/alloc.h"
#include "base/file.h"
#include "base/varint.h"
#include "base/vec.h"
#include "store/pack.h"

enum {
    KEY_WORDS = sizeof(struct spool_key) / sizeof(uint64_t),
    MAX_WORDS = SPOOL_MAX_RECORD_SIZE / sizeof(uint64_t),
    FRAME_SIZE = 24 * 1024,
    /* A frame of each run is in memory while they merge. */
    MAX_MERGED_RUNS = 512,
    /* Groups below this are ids, few enough to sort by counting. */
    DENSE_GROUPS = 1 << 20
};

struct run {
    VEC(struct frame_ref) frames;
    size_t next_frame;
    struct bytes frame; /* the one being written or read */
    struct slice unread;
    uint64_t record[MAX_WORDS]; /* the one last written or read */
};

struct spool {
    size_t width;
    size_t buffer_limit; /* records */
    uint64_t count;
    struct error *error;
    VEC(uint64_t) buffer;
    uint32_t *order; /* the buffered records, sorted */
    size_t served;   /* of those, when nothing was spilled */
    bool reading;
    struct pack scratch;
    VEC(struct run) runs;
    VEC(struct run *) heap; /* the runs in a merge, least record first */
};

struct spool *spool_create(size_t record_size, size_t budget, struct error *error)
{
    struct spool *spool = NEW(struct spool);
    spool->width = record_size / sizeof(uint64_t);
    spool->buffer_limit = budget / record_size + 1;
    spool->error = error;
    pack_init(&spool->scratch, -1, 0, "a scratch file under $TMPDIR", error);
    return spool;
}

static inline int compare_keys(const uint64_t *left, const uint64_t *right)
{
    for (size_t word = 0; word < KEY_WORDS; word++)
        if (left[word] != right[word])
            return left[word] < right[word] ? -1 : 1;
    return 0;
}

/* Sorting in memory */

static inline const uint64_t *buffered(const struct spool *spool, size_t index)
{
    return spool->buffer.items + index * spool->width;
}

static size_t buffered_count(const struct spool *spool)
{
    return spool->buffer.count / spool->width;
}

static inline bool in_order(const struct spool *spool, uint32_t first, uint32_t second)
{
    return compare_keys(buffered(spool, first), buffered(spool, second)) <= 0;
}

/* Stable, and linear on input that is in order already, as most is. */
static void merge_sort(const struct spool *spool, uint32_t *order, size_t count, uint32_t *spare)
{
    if (count < 2)
        return;
    const size_t half = count / 2;
    merge_sort(spool, order, half, spare);
    merge_sort(spool, order + half, count - half, spare);
    if (in_order(spool, order[half - 1], order[half]))
        return;

    memcpy(spare, order, half * sizeof *order);
    size_t right = half;
    for (size_t left = 0, out = 0; left < half; out++) {
        const bool take_left = right == count || in_order(spool, spare[left], order[right]);
        order[out] = take_left ? spare[left++] : order[right++];
    }
}

/* Untangles interleaved tracks in one pass, which leaves the merge sort little to do. */
static void order_by_group(const struct spool *spool, uint32_t *order, uint32_t count)
{
    uint64_t highest = 0;
    for (uint32_t at = 0; at < count; at++) {
        order[at] = at;
        highest = MAX(highest, buffered(spool, at)[0]);
    }
    if (highest == 0 || highest >= DENSE_GROUPS)
        return;
    uint32_t *starts = NEW_ARRAY(uint32_t, highest + 2);
    for (uint32_t at = 0; at < count; at++)
        starts[buffered(spool, at)[0] + 1]++;
    for (uint64_t group = 0; group < highest; group++)
        starts[group + 1] += starts[group];
    for (uint32_t at = 0; at < count; at++)
        order[starts[buffered(spool, at)[0]]++] = at;
    free(starts);
}

static void sort_buffer(struct spool *spool)
{
    const size_t count = buffered_count(spool);
    spool->order = alloc_resize(spool->order, count, sizeof *spool->order);
    order_by_group(spool, spool->order, (uint32_t)count);
    uint32_t *spare = NEW_ARRAY(uint32_t, count / 2);
    merge_sort(spool, spool->order, count, spare);
    free(spare);
}

/* Runs on disk */

static void run_flush(struct spool *spool, struct run *run)
{
    if (run->frame.length)
        vec_push(&run->frames, pack_append(&spool->scratch, bytes_slice(&run->frame)));
    run->frame.length = 0;
}

static void run_write(struct spool *spool, struct run *run, const uint64_t *record)
{
    uint64_t changed = 0;
    for (size_t word = 0; word < spool->width; word++)
        changed |= (uint64_t)(record[word] != run->record[word]) << word;

    char *end = bytes_reserve(&run->frame, (spool->width + 1) * VARINT_MAX_SIZE);
    end = varint_put(end, changed);
    for (; changed; changed &= changed - 1) {
        const int word = __builtin_ctzll(changed);
        end = varint_put(end, zigzag_encode(record[word] - run->record[word]));
        run->record[word] = record[word];
    }
    run->frame.length = (size_t)(end - run->frame.data);
    if (run->frame.length >= FRAME_SIZE)
        run_flush(spool, run);
}

static void run_finish_writing(struct spool *spool, struct run *run)
{
    run_flush(spool, run);
    bytes_free(&run->frame);
    memset(run->record, 0, sizeof run->record);
}

static void run_free(struct run *run)
{
    vec_free(&run->frames);
    bytes_free(&run->frame);
}

/* Moves `run->record` on. Returns false at the end of the run. */
static bool run_read(struct spool *spool, struct run *run)
{
    if (run->unread.length == 0) {
        struct slice content;
        if (run->next_frame >= run->frames.count ||
            !pack_read(&spool->scratch, run->frames.items[run->next_frame++], &content)) {
            run_free(run);
            return false;
        }
        bytes_assign(&run->frame, content);
        run->unread = bytes_slice(&run->frame);
    }
    uint64_t changed = 0;
    uint64_t difference;
    varint_take(&run->unread, &changed);
    for (; changed && varint_take(&run->unread, &difference); changed &= changed - 1)
        run->record[__builtin_ctzll(changed)] += zigzag_decode(difference);
    return true;
}

static void spill(struct spool *spool)
{
    if (spool->scratch.descriptor < 0)
        spool->scratch.descriptor = file_open_scratch(spool->error);
    sort_buffer(spool);
    struct run run = {0};
    for (size_t at = 0, count = buffered_count(spool); at < count; at++)
        run_write(spool, &run, buffered(spool, spool->order[at]));
    run_finish_writing(spool, &run);
    vec_push(&spool->runs, run);
    spool->buffer.count = 0;
}

void spool_add(struct spool *spool, const struct spool_key *record)
{
    const size_t full = spool->buffer_limit * spool->width;
    if (spool->buffer.count == full)
        spill(spool);
    /* Pages that are never touched cost nothing, and growing by steps would overshoot. */
    vec_reserve(&spool->buffer, full);
    memcpy(spool->buffer.items + spool->buffer.count, record, spool->width * sizeof(uint64_t));
    spool->buffer.count += spool->width;
    spool->count++;
}

/* Merging */

static bool comes_before(const struct run *left, const struct run *right)
{
    const int order = compare_keys(left->record, right->record);
    return order < 0 || (order == 0 && left < right);
}

static void sift_down(struct spool *spool, size_t at)
{
    struct run **heap = spool->heap.items;
    for (size_t child = 2 * at + 1; child < spool->heap.count; child = 2 * at + 1) {
        if (child + 1 < spool->heap.count && comes_before(heap[child + 1], heap[child]))
            child++;
        if (comes_before(heap[at], heap[child]))
            return;
        struct run *lowered = heap[at];
        heap[at] = heap[child];
        heap[child] = lowered;
        at = child;
    }
}

static void merge_begin(struct spool *spool, size_t first, size_t end)
{
    for (size_t at = first; at < end; at++)
        if (run_read(spool, &spool->runs.items[at]))
            vec_push(&spool->heap, &spool->runs.items[at]);
    for (size_t at = spool->heap.count / 2; at-- > 0;)
        sift_down(spool, at);
}

/* Drops the least record, which is `heap.items[0]->record`. */
static void merge_advance(struct spool *spool)
{
    if (!run_read(spool, spool->heap.items[0]))
        spool->heap.items[0] = spool->heap.items[--spool->heap.count];
    sift_down(spool, 0);
}

/* Replaces each MAX_MERGED_RUNS neighbouring runs by one. */
static void reduce_runs(struct spool *spool)
{
    size_t kept = 0;
    for (size_t first = 0; first < spool->runs.count; first += MAX_MERGED_RUNS) {
        struct run merged = {0};
        merge_begin(spool, first, MIN(first + MAX_MERGED_RUNS, spool->runs.count));
        for (; spool->heap.count; merge_advance(spool))
            run_write(spool, &merged, spool->heap.items[0]->record);
        run_finish_writing(spool, &merged);
        spool->runs.items[kept++] = merged;
    }
    spool->runs.count = kept;
}

static void begin_reading(struct spool *spool)
{
    spool->reading = true;
    if (spool->runs.count == 0) {
        sort_buffer(spool);
        return;
    }
    spill(spool);
    vec_free(&spool->buffer);
    while (spool->runs.count > MAX_MERGED_RUNS)
        reduce_runs(spool);
    merge_begin(spool, 0, spool->runs.count);
}

bool spool_next(struct spool *spool, struct spool_key *record)
{
    if (!spool->reading && !spool->error->failed)
        begin_reading(spool);
    if (spool->error->failed)
        return false;

    const size_t size = spool->width * sizeof(uint64_t);
    if (spool->heap.count) {
        memcpy(record, spool->heap.items[0]->record, size);
        merge_advance(spool);
        return true;
    }
    if (spool->served * spool->width >= spool->buffer.count)
        return false;
    memcpy(record, buffered(spool, spool->order[spool->served++]), size);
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
    vec_each (struct run, run, &spool->runs)
        run_free(run);
    vec_free(&spool->runs);
    vec_free(&spool->heap);
    vec_free(&spool->buffer);
    free(spool->order);
    pack_close(&spool->scratch);
    free(spool);
}
