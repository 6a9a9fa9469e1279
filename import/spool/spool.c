/*
 * An external merge sort that is cheap for records that are already in order, as most are.
 *
 * A record that is not before the last of its group is encoded at once into the group's buffer.
 * Late records are kept unencoded. When memory is full, the group buffers are concatenated into one
 * sorted run, and the late records are sorted into another. In the end, all sorted runs are merged.
 */
#include "import/spool/spool.h"

#include "base/alloc.h"
#include "base/vec.h"
#include "import/spool/order.h"
#include "import/spool/sorted_run.h"

enum {
    MAX_MERGED_SORTED_RUNS = 1024,
    PREFETCH_DISTANCE = 12, /* in records */
    /* Higher groups are hashes rather than ids, and have few records each. */
    GROUPS_WITH_BUFFERS = 1 << 16
};

struct group_buffer {
    struct bytes coded;
    record_word last[];
};

/* Several sorted runs, read as one. */
struct merge {
    VEC(struct sorted_run_reader) readers;
    VEC(struct sorted_run_reader *) heap; /* those that have a record, the least first */
};

struct spool {
    size_t width;
    size_t budget; /* for the group buffers, and again for late records */
    uint64_t count;
    struct error *error;
    VEC(struct group_buffer *) group_buffers; /* by group; NULL where it has none */
    size_t group_buffer_bytes;
    VEC(uint64_t) late_records;
    struct sorted_run_file file;
    VEC(struct sorted_run) runs;
    bool reading;
    struct merge merge;
};

struct spool *spool_create(size_t record_size, size_t budget, struct error *error)
{
    struct spool *spool = NEW(struct spool);
    spool->width = record_size / sizeof(uint64_t);
    spool->budget = budget / 2;
    spool->error = error;
    sorted_run_file_init(&spool->file, spool->width, error);
    return spool;
}

/* Adding */

static void drop_group_buffers(struct spool *spool)
{
    vec_each (struct group_buffer *, buffer, &spool->group_buffers) {
        if (*buffer)
            bytes_free(&(*buffer)->coded);
        free(*buffer);
    }
    vec_free(&spool->group_buffers);
    spool->group_buffer_bytes = 0;
}

static void spill_group_buffers(struct spool *spool)
{
    struct sorted_run_writer writer = sorted_run_begin(&spool->file);
    vec_each (struct group_buffer *, buffer, &spool->group_buffers)
        if (*buffer)
            sorted_run_write_coded(&writer, bytes_slice(&(*buffer)->coded), (*buffer)->last);
    vec_push(&spool->runs, sorted_run_finish(&writer));
    drop_group_buffers(spool);
}

static void spill_late_records(struct spool *spool)
{
    const uint32_t count = (uint32_t)(spool->late_records.count / spool->width);
    uint32_t *order = order_of_records(spool->late_records.items, spool->width, count);
    struct sorted_run_writer writer = sorted_run_begin(&spool->file);
    const record_word *records = spool->late_records.items;
    for (size_t at = 0; at < count; at++) {
        const record_word *soon =
            records + order[MIN(at + PREFETCH_DISTANCE, count - 1)] * spool->width;
        __builtin_prefetch(soon);
        __builtin_prefetch(soon + spool->width / 2);
        __builtin_prefetch(soon + spool->width - 1);
        sorted_run_write(&writer, records + order[at] * spool->width);
    }
    vec_push(&spool->runs, sorted_run_finish(&writer));
    spool->late_records.count = 0;
    free(order);
}

/*
 * A late record arrived after any equal one in a group buffer, so this order keeps the sort stable.
 */
static void spill(struct spool *spool)
{
    if (spool->group_buffers.count)
        spill_group_buffers(spool);
    if (spool->late_records.count)
        spill_late_records(spool);
}

static struct group_buffer *begin_group_buffer(struct spool *spool, size_t group)
{
    const size_t size = sizeof(struct group_buffer) + pairs_in(spool->width) * sizeof(word_pair);
    vec_extend(&spool->group_buffers, group + 1);
    spool->group_buffers.items[group] = alloc_zeroed(1, size);
    spool->group_buffer_bytes += size + LONGEST_CODED_RECORD;
    return spool->group_buffers.items[group];
}

static void add_to_group_buffer(struct spool *spool, struct group_buffer *buffer,
                                const record_word *record)
{
    struct bytes *coded = &buffer->coded;
    char *start = coded->length + LONGEST_CODED_RECORD < coded->capacity
                      ? coded->data + coded->length
                      : bytes_reserve(coded, LONGEST_CODED_RECORD);
    const size_t size = (size_t)(put_record(start, buffer->last, record, spool->width) - start);
    coded->length += size;
    spool->group_buffer_bytes += size;
    if (spool->group_buffer_bytes >= spool->budget)
        spill(spool);
}

static void add_late_record(struct spool *spool, const record_word *record)
{
    const size_t full = spool->budget / sizeof *record;
    /* Pages that are never touched cost nothing, and growing by steps would overshoot. */
    vec_reserve(&spool->late_records, full + spool->width);
    memcpy(spool->late_records.items + spool->late_records.count, record,
           spool->width * sizeof *record);
    spool->late_records.count += spool->width;
    if (spool->late_records.count >= full)
        spill(spool);
}

void spool_add(struct spool *spool, const struct spool_key *record)
{
    const record_word *words = (const record_word *)record;
    const uint64_t group = record->group;
    struct group_buffer *buffer =
        group < spool->group_buffers.count ? spool->group_buffers.items[group] : NULL;
    if (!buffer && group < GROUPS_WITH_BUFFERS)
        buffer = begin_group_buffer(spool, group);
    spool->count++;
    if (buffer && compare_keys(words, buffer->last) >= 0)
        add_to_group_buffer(spool, buffer, words);
    else
        add_late_record(spool, words);
}

/* Merging */

static inline bool comes_before(const struct sorted_run_reader *left,
                                const struct sorted_run_reader *right)
{
    const int order = compare_keys(left->record, right->record);
    return order < 0 || (order == 0 && left < right);
}

static inline void sift_down(struct merge *merge, size_t at)
{
    struct sorted_run_reader **heap = merge->heap.items;
    for (size_t child = 2 * at + 1; child < merge->heap.count; child = 2 * at + 1) {
        if (child + 1 < merge->heap.count && comes_before(heap[child + 1], heap[child]))
            child++;
        if (comes_before(heap[at], heap[child]))
            return;
        struct sorted_run_reader *lowered = heap[at];
        heap[at] = heap[child];
        heap[child] = lowered;
        at = child;
    }
}

static struct merge merge_begin(struct sorted_run_file *file, const struct sorted_run *runs,
                                size_t count)
{
    struct merge merge = {0};
    for (size_t at = 0; at < count; at++)
        vec_push(&merge.readers, (struct sorted_run_reader){.file = file, .rest = runs[at]});
    vec_each (struct sorted_run_reader, reader, &merge.readers)
        if (sorted_run_read(reader))
            vec_push(&merge.heap, reader);
    for (size_t at = merge.heap.count / 2; at-- > 0;)
        sift_down(&merge, at);
    return merge;
}

/* Drops the least record, which is `heap.items[0]->record`. */
static inline void merge_advance(struct merge *merge)
{
    if (!sorted_run_read(merge->heap.items[0]))
        merge->heap.items[0] = merge->heap.items[--merge->heap.count];
    sift_down(merge, 0);
}

static void merge_free(struct merge *merge)
{
    vec_each (struct sorted_run_reader, reader, &merge->readers)
        bytes_free(&reader->coded);
    vec_free(&merge->readers);
    vec_free(&merge->heap);
}

static struct sorted_run join_sorted_runs(struct sorted_run_file *file,
                                          const struct sorted_run *runs, size_t count)
{
    struct merge merge = merge_begin(file, runs, count);
    struct sorted_run_writer writer = sorted_run_begin(file);
    for (; merge.heap.count; merge_advance(&merge))
        sorted_run_write(&writer, merge.heap.items[0]->record);
    merge_free(&merge);
    return sorted_run_finish(&writer);
}

/* Merges adjacent sorted runs, but only until few enough are left for one final merge. */
static void reduce_sorted_runs(struct spool *spool)
{
    struct sorted_run *runs = spool->runs.items;
    size_t kept = 0;
    for (size_t first = 0; first < spool->runs.count;) {
        const size_t left = spool->runs.count - first;
        const size_t excess = kept + left - MIN(kept + left, (size_t)MAX_MERGED_SORTED_RUNS);
        const size_t count = MIN(excess + 1, MIN(left, (size_t)MAX_MERGED_SORTED_RUNS));
        runs[kept++] =
            count == 1 ? runs[first] : join_sorted_runs(&spool->file, runs + first, count);
        first += count;
    }
    spool->runs.count = kept;
}

static void begin_reading(struct spool *spool)
{
    spool->reading = true;
    spill(spool);
    vec_free(&spool->late_records);
    while (spool->runs.count > MAX_MERGED_SORTED_RUNS)
        reduce_sorted_runs(spool);
    spool->merge = merge_begin(&spool->file, spool->runs.items, spool->runs.count);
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
    drop_group_buffers(spool);
    vec_free(&spool->late_records);
    vec_free(&spool->runs);
    merge_free(&spool->merge);
    sorted_run_file_close(&spool->file);
    free(spool);
}
