/* Gathers items into blocks. Compressing them, and making tiles, may be left to a worker. */
#include "store/series_writer.h"

#include "base/alloc.h"
#include "store/writer_state.h"

enum {
    /*
     * Past this many words in unwritten blocks of all series, blocks are written before they are
     * full.
     */
    PENDING_WORD_BUDGET = 2 << 20,
    SHORTEST_BLOCK = 16,
    /* Enough work to be worth waking a thread for. */
    WORDS_IN_BATCH = 128 * 1024,
    MOST_TASKS_IN_BATCH = 4096
};

struct series series_written(struct store_writer *store, const struct series_root *root)
{
    return (struct series){.nodes = &store->nodes, .kind = root->key.kind, .root = root->node};
}

/* The worker's side */

static void run_tasks(void *subject)
{
    struct store_writer *store = subject;
    vec_each (const struct write_task, task, &store->given) {
        if (task->items.rows) {
            pyramid_add_block(&store->nodes, task->pyramid, task->items);
            continue;
        }
        const struct node_ref root = pyramid_finish(&store->nodes, task->pyramid);
        vec_push(&store->model.series, (struct series_root){task->pyramid->key, root});
        free(task->pyramid);
    }
    store->given.count = 0;
}

/* The caller's side */

static void wait_for_tasks(struct store_writer *store)
{
    worker_wait(store->worker);
    if (store->worker_error.failed)
        error_set(store->error, "%s", store->worker_error.message);
}

static void hand_over_tasks(struct store_writer *store)
{
    wait_for_tasks(store);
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
    if (store->worker)
        store->nodes.pack.error = &store->worker_error;
}

void series_end_background(struct store_writer *store)
{
    hand_over_tasks(store);
    wait_for_tasks(store);
    worker_dismiss(store->worker);
    store->worker = NULL;
    store->nodes.pack.error = store->error;
}

static void write_block(struct store_writer *store, struct series_writer *series)
{
    const size_t width = item_width(series->key.kind);
    const struct matrix items = {series->words.items, series->words.count / width, width};
    store->pending_words -= series->words.count;
    series->words.items = NULL;
    vec_free(&series->words);
    add_task(store, (struct write_task){series->pyramid, items});
}

/* While memory is short, no series keeps more than its share. */
static bool is_due(const struct store_writer *store, size_t words, size_t width)
{
    if (words == BLOCK_ITEMS * width)
        return true;
    return store->pending_words > PENDING_WORD_BUDGET && words >= SHORTEST_BLOCK * width &&
           words * store->open_series >= PENDING_WORD_BUDGET;
}

void series_append(struct store_writer *store, struct series_writer *series, const union item *item)
{
    if (!series->pyramid) {
        series->pyramid = NEW(struct pyramid);
        series->pyramid->key = series->key;
        series->width = item_width(series->key.kind);
        store->open_series++;
    }
    const size_t width = series->width;
    vec_reserve(&series->words, series->words.count + width);
    uint64_t *row = series->words.items + series->words.count;
    /* The item was just stored word by word, and wider loads would stall store forwarding. */
    for (size_t word = 0; word < width; word++)
        row[word] = item->words[word];
    series->words.count += width;
    store->pending_words += width;
    if (is_due(store, series->words.count, width))
        write_block(store, series);
}

void series_finish(struct store_writer *store, struct series_writer *series)
{
    if (!series->pyramid)
        return;
    if (series->words.count)
        write_block(store, series);
    add_task(store, (struct write_task){.pyramid = series->pyramid});
    series->pyramid = NULL;
    store->open_series--;
}
