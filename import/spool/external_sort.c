/*
 * An external merge sort that is cheap for records that are already in order, as most are.
 *
 * A record that is not before the last of its group is encoded at once into the group's buffer.
 * Late records are kept unencoded. When memory is full, the group buffers are concatenated into one
 * sorted run, and the late records are sorted into another. In the end, all sorted runs are merged.
 */
#include "import/spool/external_sort.h"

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

struct external_sort {
    size_t width;
    size_t budget; /* for the group buffers, and again for late records */
    struct error *error;
    VEC(struct group_buffer *) group_buffers; /* by group; NULL where it has none */
    size_t group_buffer_bytes;
    VEC(uint64_t) late_records;
    struct sorted_run_file file;
    VEC(struct sorted_run) runs;
    bool reading;
    struct merge merge;
};

struct external_sort *external_sort_create(size_t width, size_t budget, struct error *error)
{
    struct external_sort *sort = NEW(struct external_sort);
    sort->width = width;
    sort->budget = budget / 2;
    sort->error = error;
    sorted_run_file_init(&sort->file, sort->width, error);
    return sort;
}

/* Adding */

static void drop_group_buffers(struct external_sort *sort)
{
    vec_each (struct group_buffer *, buffer, &sort->group_buffers) {
        if (*buffer)
            bytes_free(&(*buffer)->coded);
        free(*buffer);
    }
    vec_free(&sort->group_buffers);
    sort->group_buffer_bytes = 0;
}

static void spill_group_buffers(struct external_sort *sort)
{
    struct sorted_run_writer writer = sorted_run_begin(&sort->file);
    vec_each (struct group_buffer *, buffer, &sort->group_buffers)
        if (*buffer)
            sorted_run_write_coded(&writer, bytes_slice(&(*buffer)->coded), (*buffer)->last);
    vec_push(&sort->runs, sorted_run_finish(&writer));
    drop_group_buffers(sort);
}

static void spill_late_records(struct external_sort *sort)
{
    const uint32_t count = (uint32_t)(sort->late_records.count / sort->width);
    uint32_t *order = order_of_records(sort->late_records.items, sort->width, count);
    struct sorted_run_writer writer = sorted_run_begin(&sort->file);
    const record_word *records = sort->late_records.items;
    for (size_t at = 0; at < count; at++) {
        const record_word *soon =
            records + order[MIN(at + PREFETCH_DISTANCE, count - 1)] * sort->width;
        __builtin_prefetch(soon);
        __builtin_prefetch(soon + sort->width / 2);
        __builtin_prefetch(soon + sort->width - 1);
        sorted_run_write(&writer, records + order[at] * sort->width);
    }
    vec_push(&sort->runs, sorted_run_finish(&writer));
    sort->late_records.count = 0;
    free(order);
}

/*
 * A late record arrived after any equal one in a group buffer, so this order keeps the sort stable.
 */
static void spill(struct external_sort *sort)
{
    if (sort->group_buffers.count)
        spill_group_buffers(sort);
    if (sort->late_records.count)
        spill_late_records(sort);
}

static struct group_buffer *begin_group_buffer(struct external_sort *sort, size_t group)
{
    const size_t size = sizeof(struct group_buffer) + pairs_in(sort->width) * sizeof(word_pair);
    vec_extend(&sort->group_buffers, group + 1);
    sort->group_buffers.items[group] = alloc_zeroed(1, size);
    sort->group_buffer_bytes += size + LONGEST_CODED_RECORD;
    return sort->group_buffers.items[group];
}

static void add_to_group_buffer(struct external_sort *sort, struct group_buffer *buffer,
                                const record_word *record)
{
    struct bytes *coded = &buffer->coded;
    char *start = coded->length + LONGEST_CODED_RECORD < coded->capacity
                      ? coded->data + coded->length
                      : bytes_reserve(coded, LONGEST_CODED_RECORD);
    const size_t size = (size_t)(put_record(start, buffer->last, record, sort->width) - start);
    coded->length += size;
    sort->group_buffer_bytes += size;
    if (sort->group_buffer_bytes >= sort->budget)
        spill(sort);
}

static void add_late_record(struct external_sort *sort, const record_word *record)
{
    const size_t full = sort->budget / sizeof *record;
    /* Pages that are never touched cost nothing, and growing by steps would overshoot. */
    vec_reserve(&sort->late_records, full + sort->width);
    memcpy(sort->late_records.items + sort->late_records.count, record,
           sort->width * sizeof *record);
    sort->late_records.count += sort->width;
    if (sort->late_records.count >= full)
        spill(sort);
}

void external_sort_add(struct external_sort *sort, const record_word *records, size_t count)
{
    for (const record_word *record = records; count--; record += sort->width) {
        const uint64_t group = record[0];
        struct group_buffer *buffer =
            group < sort->group_buffers.count ? sort->group_buffers.items[group] : NULL;
        if (!buffer && group < GROUPS_WITH_BUFFERS)
            buffer = begin_group_buffer(sort, group);
        if (buffer && compare_keys(record, buffer->last) >= 0)
            add_to_group_buffer(sort, buffer, record);
        else
            add_late_record(sort, record);
    }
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
static void reduce_sorted_runs(struct external_sort *sort)
{
    struct sorted_run *runs = sort->runs.items;
    size_t kept = 0;
    for (size_t first = 0; first < sort->runs.count;) {
        const size_t left = sort->runs.count - first;
        const size_t excess = kept + left - MIN(kept + left, (size_t)MAX_MERGED_SORTED_RUNS);
        const size_t count = MIN(excess + 1, MIN(left, (size_t)MAX_MERGED_SORTED_RUNS));
        runs[kept++] =
            count == 1 ? runs[first] : join_sorted_runs(&sort->file, runs + first, count);
        first += count;
    }
    sort->runs.count = kept;
}

static void begin_reading(struct external_sort *sort)
{
    sort->reading = true;
    spill(sort);
    vec_free(&sort->late_records);
    while (sort->runs.count > MAX_MERGED_SORTED_RUNS)
        reduce_sorted_runs(sort);
    sort->merge = merge_begin(&sort->file, sort->runs.items, sort->runs.count);
}

size_t external_sort_take(struct external_sort *sort, record_word *records, size_t most)
{
    if (!sort->reading && !sort->error->failed)
        begin_reading(sort);
    size_t count = 0;
    for (; count < most && sort->merge.heap.count; count++) {
        memcpy(records + count * sort->width, sort->merge.heap.items[0]->record,
               sort->width * sizeof *records);
        merge_advance(&sort->merge);
    }
    return count;
}

void external_sort_close(struct external_sort *sort)
{
    drop_group_buffers(sort);
    vec_free(&sort->late_records);
    vec_free(&sort->runs);
    merge_free(&sort->merge);
    sorted_run_file_close(&sort->file);
    free(sort);
}
