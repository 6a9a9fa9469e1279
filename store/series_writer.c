/* Gathers items into blocks. Compressing them, and making tiles, may be left to a worker. */
#include "store/series_writer.h"

#include "base/alloc.h"
#include "store/state.h"

enum {
    /*
     * Past room for this many words in unwritten blocks of all series, blocks are written before
     * they are full.
     */
    PENDING_WORD_BUDGET = 3 << 20,
    SHORTEST_BLOCK = 16,
    FEW_OPEN_SERIES = 64, /* so that each can have room for a whole block */
    LONGEST_SHARING_SERIES = 64,
    /* Enough work to be worth waking a thread for. */
    WORDS_IN_BATCH = 128 * 1024,
    MOST_TASKS_IN_BATCH = 4096
};

/* The worker's side */

static void write_shared_block(struct store_writer *store, enum series_kind kind)
{
    struct shared_block *block = &store->shared[kind];
    const size_t width = item_width(kind);
    const struct matrix items = {block->words.items, block->words.count / width, width};
    const struct node_ref written = node_write_block(&store->store.nodes, kind, &items);
    vec_each (struct series_root, root, &block->roots) {
        root->node.offset = written.offset;
        root->node.size = written.size;
        roots_add(&store->store, *root);
    }
    block->words.count = block->roots.count = 0;
}

static void share_block(struct store_writer *store, const struct write_task *task)
{
    struct shared_block *block = &store->shared[task->key.kind];
    const size_t words = task->items.rows * task->items.width;
    struct series_root root = {task->key, block_extent(&task->items)};
    root.node.shared_from = block->words.count / task->items.width + 1;
    vec_push(&block->roots, root);
    vec_reserve(&block->words, block->words.count + words);
    memcpy(block->words.items + block->words.count, task->items.words, words * sizeof(uint64_t));
    block->words.count += words;
    free(task->items.words);
    if (block->words.count >= BLOCK_ITEMS * task->items.width)
        write_shared_block(store, task->key.kind);
}

static void take_activities(struct nodes *nodes, const struct write_task *task)
{
    for (size_t row = 0; task->activities && row < task->items.rows; row++) {
        const uint64_t context = item_in(&task->items, row)->span.context;
        if (context >= nodes->activities.count)
            vec_extend(&nodes->activities, context + 1);
        nodes->activities.items[context] = task->activities[row];
    }
    free(task->activities);
}

static void run_tasks(void *subject)
{
    struct store_writer *store = subject;
    struct nodes *nodes = &store->store.nodes;
    vec_each (const struct write_task, task, &store->given) {
        if (!task->pyramid) {
            share_block(store, task);
        } else if (task->items.rows) {
            take_activities(nodes, task);
            pyramid_add_block(nodes, task->pyramid, task->items);
        } else {
            roots_add(&store->store,
                      (struct series_root){task->key, pyramid_finish(nodes, task->pyramid)});
            free(task->pyramid);
        }
    }
    store->given.count = 0;
}

/* The caller's side */

static void hand_over_tasks(struct store_writer *store)
{
    worker_wait(store->worker);
    const write_task_list emptied = store->given;
    store->given = store->gathered;
    store->gathered = emptied;
    store->gathered_words = 0;
    worker_give(store->worker, run_tasks, store);
}

static void add_task(struct store_writer *store, struct write_task task)
{
    vec_push(&store->gathered, task);
    store->gathered_words += task.items.rows * task.items.width;
    if (!store->worker || store->gathered_words >= WORDS_IN_BATCH ||
        store->gathered.count == MOST_TASKS_IN_BATCH)
        hand_over_tasks(store);
}

void series_begin_background(struct store_writer *store)
{
    store->worker = worker_hire();
}

void series_end_background(struct store_writer *store)
{
    hand_over_tasks(store);
    worker_dismiss(store->worker);
    store->worker = NULL;
}

void series_flush(struct store_writer *store)
{
    for (enum series_kind kind = 0; kind < SERIES_KIND_COUNT; kind++)
        if (store->shared[kind].roots.count)
            write_shared_block(store, kind);
    roots_flush(&store->store);
}

void series_set_activity(struct store_writer *store, context_id context,
                         struct known_activity activity)
{
    vec_extend(&store->activities, (size_t)context + 1);
    store->activities.items[context] = activity;
}

static void write_block(struct store_writer *store, struct series_writer *series, bool is_last)
{
    const struct matrix items = {series->words.items, series->words.count / series->width,
                                 series->width};
    if (!series->pyramid && !(is_last && items.rows <= LONGEST_SHARING_SERIES)) {
        series->pyramid = NEW(struct pyramid);
        series->pyramid->key = series->key;
    }
    store->pending_words -= series->words.capacity;
    series->words.items = NULL;
    vec_free(&series->words);
    struct write_task task = {series->key, series->pyramid, items, NULL};
    if (series->pyramid && series->key.kind == SERIES_SPANS)
        task.activities = NEW_ARRAY(struct known_activity, items.rows);
    for (size_t row = 0; task.activities && row < items.rows; row++)
        task.activities[row] = activity_of(&store->activities, store->store.nodes.model,
                                           (context_id)item_in(&items, row)->span.context);
    add_task(store, task);
}

/* While memory is short, no series keeps more than its share. */
static bool is_due(const struct store_writer *store, size_t words, size_t width)
{
    if (words == BLOCK_ITEMS * width)
        return true;
    return store->pending_words > PENDING_WORD_BUDGET && words >= SHORTEST_BLOCK * width &&
           words * store->open_series >= PENDING_WORD_BUDGET;
}

void series_make_room(struct store_writer *store, struct series_writer *series)
{
    if (!series->width) {
        series->width = item_width(series->key.kind);
        store->open_series++;
    }
    const size_t width = series->width;
    if (is_due(store, series->words.count, width))
        write_block(store, series, false);
    const bool is_long = series->pyramid && store->open_series <= FEW_OPEN_SERIES;
    const size_t capacity = is_long ? BLOCK_ITEMS * width : MAX(2 * series->words.count, width);
    store->pending_words += capacity - series->words.capacity;
    series->words.items = alloc_resize(series->words.items, capacity, sizeof(uint64_t));
    series->words.capacity = capacity;
}

void series_append(struct store_writer *store, struct series_writer *series, const union item *item)
{
    uint64_t *row = (uint64_t *)series_add(store, series);
    /* The item was just stored word by word, and wider loads would stall store forwarding. */
    for (size_t word = 0; word < series->width; word++)
        row[word] = item->words[word];
}

void series_finish(struct store_writer *store, struct series_writer *series)
{
    if (!series->width)
        return;
    if (series->words.count)
        write_block(store, series, true);
    if (series->pyramid)
        add_task(store, (struct write_task){series->key, series->pyramid, {0}, NULL});
    *series = (struct series_writer){.key = series->key};
    store->open_series--;
}
