/*
 * workload calls|allocations COUNT: a real program for collectors to record. It keeps a search tree
 * of words, whose shape makes its calls and the lives of its blocks irregular.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    DISTINCT_KEYS = 50000
};

struct entry {
    uint32_t key;
    char *word;
    struct entry *sides[2];
};

static uint64_t calls;
static uint64_t allocations;

static uint32_t next_key(void)
{
    static uint64_t state;
    calls++;
    state = state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)(state >> 33) % DISTINCT_KEYS;
}

static void *allocate(size_t size)
{
    calls++;
    allocations++;
    void *block = calloc(1, size);
    if (!block)
        abort();
    return block;
}

static struct entry *create(uint32_t key)
{
    calls++;
    struct entry *entry = allocate(sizeof *entry);
    entry->key = key;
    entry->word = allocate(8 + key % 120);
    return entry;
}

/* One tree of two, where all keys of `low` are below those of `high`. */
static struct entry *join(struct entry *low, struct entry *high)
{
    calls++;
    if (!low || !high)
        return low ? low : high;
    if (next_key() % 2) {
        low->sides[1] = join(low->sides[1], high);
        return low;
    }
    high->sides[0] = join(low, high->sides[0]);
    return high;
}

/* Adds the key if it is absent, and removes it otherwise. */
static struct entry *toggle(struct entry *tree, uint32_t key)
{
    calls++;
    if (!tree)
        return create(key);
    if (key != tree->key) {
        tree->sides[key > tree->key] = toggle(tree->sides[key > tree->key], key);
        return tree;
    }
    struct entry *rest = join(tree->sides[0], tree->sides[1]);
    free(tree->word);
    free(tree);
    return rest;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: workload calls|allocations COUNT\n", stderr);
        return 2;
    }
    const uint64_t *counted = strcmp(argv[1], "calls") == 0 ? &calls : &allocations;
    const uint64_t wanted = strtoull(argv[2], NULL, 10);
    static struct entry *tree;
    while (*counted < wanted)
        tree = toggle(tree, next_key());
    return 0;
}
