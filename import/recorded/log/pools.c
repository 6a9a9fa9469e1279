/* Blocks that a log has only as totals. The live bytes of each stack are one block in the store. */
#include "base/alloc.h"
#include "import/recorded/log/reader.h"

struct pool {
    size_t thread; /* its row in the process */
    uint32_t node;
    enum log_space space;
    uint64_t shown_live;
    struct log_total shown;
};

struct statement {
    uint32_t pool;
    uint64_t live;
    struct log_total total;
    uint64_t largest;
};

struct log_pools {
    struct intern keys;
    VEC(struct pool) pools;
    VEC(struct statement) pending; /* for the next checkpoint */
    uint64_t shown_until[LOG_SPACE_COUNT];
};

static bool take_statement(struct log_process *process, const uint64_t *fields)
{
    struct log_pools *pools = process->pools;
    const uint64_t row_after = map_get(&process->thread_of_stream, fields[0]);
    uint32_t node;
    if (!row_after || fields[2] >= LOG_SPACE_COUNT ||
        !log_stacks_node(&process->threads.items[row_after - 1], fields[1], &node))
        return false;
    const uint32_t row =
        intern_add(&pools->keys, INTERN_WORDS(fields[0], fields[1], fields[2])) - 1;
    if (row == pools->pools.count)
        vec_push(&pools->pools,
                 (struct pool){row_after - 1, node, .space = (enum log_space)fields[2]});
    vec_push(&pools->pending,
             (struct statement){row, fields[3], {fields[4], fields[5]}, fields[6]});
    return true;
}

/* The former block of every pool ends before any new one begins, so no false peak arises. */
static void apply(struct log_process *process, const struct statement *stated, uint64_t time,
                  bool begins)
{
    struct pool *pool = &process->pools->pools.items[stated->pool];
    const struct log_thread *thread = &process->threads.items[pool->thread];
    struct moment moment = log_moment(process, thread, time);
    struct sink_block block = log_block_of(process, thread, pool->node, pool->space, &moment);
    if (begins && stated->total.count > pool->shown.count) {
        struct sink_block counted = block;
        counted.flags |= BLOCK_ONLY_COUNTED;
        counted.level = stated->total.count - pool->shown.count;
        counted.size = stated->total.amount - MIN(stated->total.amount, pool->shown.amount);
        counted.largest = stated->largest;
        sink_allocate(process->sink, moment, &counted);
        pool->shown = stated->total;
        log_note_activity(process, thread, pool->node, time);
    }
    if (stated->live == pool->shown_live || (!begins && !pool->shown_live))
        return;
    /* No address in a process has the highest bit. */
    block.address = ~(uint64_t)stated->pool;
    block.flags |= BLOCK_POOL | BLOCK_SHARED_KEY;
    block.size = pool->shown_live = begins ? stated->live : 0;
    (begins ? sink_allocate : sink_free)(process->sink, moment, &block);
}

/* In the tail, a single allocation or free has a checkpoint of its own. */
static void note_missed_changes(struct log_process *process, uint64_t time)
{
    const struct log_pools *pools = process->pools;
    if (!pools->pending.count)
        return;
    const struct pool *pool = &pools->pools.items[pools->pending.items->pool];
    if (pools->pending.count == 1 && pools->pending.items->total.count - pool->shown.count <= 1)
        return;
    sink_allocate(process->sink, log_moment(process, &process->threads.items[pool->thread], time),
                  &(struct sink_block){log_space(process, pool->space), .flags = BLOCK_MISSED});
}

bool log_pools_take(struct log_process *process, const struct log_record *record)
{
    if (!process->pools) {
        process->pools = NEW(struct log_pools);
        sink_source(process->sink)->past_detail = true;
    }
    struct log_pools *pools = process->pools;
    if (record->kind == LOG_POOL)
        return take_statement(process, record->fields);
    if (record->fields[0] >= LOG_SPACE_COUNT)
        return false;

    /* A slot of the tail repeats a peak that the slot before it may have shown. */
    const uint64_t time = record->fields[1] ? MIN(record->fields[1], record->time) : record->time;
    uint64_t *shown_until = &pools->shown_until[record->fields[0]];
    if (time >= *shown_until) {
        note_missed_changes(process, time);
        vec_each (const struct statement, stated, &pools->pending)
            apply(process, stated, time, false);
        vec_each (const struct statement, stated, &pools->pending)
            apply(process, stated, time, true);
        *shown_until = time;
    }
    pools->pending.count = 0;
    return true;
}

void log_pools_free(struct log_pools *pools)
{
    if (!pools)
        return;
    intern_free(&pools->keys);
    vec_free(&pools->pools);
    vec_free(&pools->pending);
    free(pools);
}
