/* Logs the new nodes and the changed counts of a tree, while its thread keeps running. */
#include "collect/runtime/calls/recorder.h"
#include "collect/runtime/log/queue.h"
#include "collect/runtime/mode_budget.h"

enum {
    ITEM_NUMBERS = 3,
    /* The usual size in the log of a node and its last count */
    NODE_SIZE = 14,
    /* Reading this many nodes takes about as long as logging one byte. */
    NODES_PER_BYTE = 16
};

/* The record that is being filled. Callers hold the lock of the recorder list, so one is enough. */
static struct {
    enum call_tree_kind kind;
    uint32_t stream;
    uint32_t last_number;
    uint64_t written;
    size_t length;
    char text[LOG_LONGEST_TEXT];
} batch;

static void flush(void)
{
    if (batch.length)
        batch.written += process_log((struct log_record){.kind = (enum log_kind)batch.kind,
                                                         LOG_FIELDS(batch.stream),
                                                         .text = {batch.text, batch.length}});
    batch.length = 0;
    batch.last_number = 0;
}

static void put_item(uint64_t first, uint64_t second, uint64_t third)
{
    const char *end =
        varint_put(varint_put(varint_put(batch.text + batch.length, first), second), third);
    batch.length = (size_t)(end - batch.text);
    if (batch.length + ITEM_NUMBERS * VARINT_MAX_SIZE > sizeof batch.text)
        flush();
}

static struct call_node *next_of(const struct call_node *node)
{
    return atomic_load_explicit(&node->next, memory_order_acquire);
}

static void write_nodes(struct recorder *recorder)
{
    batch.kind = LOG_TREE_NODES;
    for (const struct call_node *node = next_of(&recorder->tree.root); node; node = next_of(node)) {
        if (node->number <= recorder->logged_nodes)
            continue;
        static atomic_flag warned = ATOMIC_FLAG_INIT;
        if (!mode_budget_has_structure()) {
            if (!atomic_flag_test_and_set(&warned))
                runtime_warn(false, "the program has more contexts than fit in --log-limit");
            break;
        }
        mode_budget_spend(NODE_SIZE);
        const struct call_node *parent = node->key.owner;
        const struct code_place place = node->module
                                            ? (struct code_place){node->module, node->address}
                                            : modules_locate(node->key.code);
        put_item(node->number - parent->number, place.module, place.address);
        recorder->logged_nodes = node->number;
    }
    flush();
}

struct count {
    uint64_t seen;
    uint64_t unseen;
};

static struct count add_count(struct count sum, const struct call_node *node)
{
    sum.seen += atomic_load_explicit(&node->seen, memory_order_acquire);
    sum.unseen += atomic_load_explicit(&node->unseen, memory_order_relaxed);
    return sum;
}

static void write_count(struct call_node *node, struct count count)
{
    const uint64_t seen = count.seen;
    if (seen == node->logged_seen)
        return;
    const uint32_t step = node->number - batch.last_number;
    batch.last_number = node->number;
    node->logged_seen = seen;
    put_item(step, seen, count.unseen);
}

static void write_counts(struct recorder *recorder)
{
    const bool is_cut = !mode_budget_has_structure();
    batch.kind = LOG_TREE_COUNTS;
    /* Nodes that the log has no room for count as those that the tree had none for. */
    struct count outside = add_count((struct count){0}, &recorder->tree.outside);
    for (const struct call_node *node = next_of(&recorder->tree.root); node && is_cut;
         node = next_of(node))
        if (node->number > recorder->logged_nodes)
            outside = add_count(outside, node);
    write_count(&recorder->tree.outside, outside);
    for (struct call_node *node = next_of(&recorder->tree.root);
         node && node->number <= recorder->logged_nodes; node = next_of(node))
        write_count(node, add_count((struct count){0}, node));
    flush();
}

void checkpoint_write(struct recorder *recorder, struct checkpoint_cost *cost)
{
    batch.stream = recorder->stream;
    /* The child of a fork may have inherited half a record. */
    batch.written = batch.length = batch.last_number = 0;
    write_nodes(recorder);
    const uint64_t of_nodes = batch.written;
    write_counts(recorder);
    cost->bytes += batch.written - of_nodes;
    cost->work += batch.written + recorder->logged_nodes / NODES_PER_BYTE;
}
