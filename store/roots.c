#include "store/roots.h"

#include "store/rows.h"
#include "store/state.h"

enum {
    OWNER_BITS = 8, /* that the owners of one bucket differ in */
    MOST_UNWRITTEN = 1 << 15,
    MOST_HELD = 1 << 17
};

static uint32_t bucket_of(struct series_key key)
{
    return (uint32_t)key.kind << (32 - OWNER_BITS) | key.owner >> OWNER_BITS;
}

static int compare_keys(struct series_key left, struct series_key right)
{
    if (left.kind != right.kind)
        return COMPARE(left.kind, right.kind);
    return left.owner != right.owner ? COMPARE(left.owner, right.owner)
                                     : COMPARE(left.row, right.row);
}

/* Of two with one key, that which was written later comes first. */
static int compare_roots(const void *a, const void *b)
{
    const struct series_root *left = a;
    const struct series_root *right = b;
    const int order = compare_keys(left->key, right->key);
    return order ? order
                 : FIRST_ORDER(COMPARE(right->node.offset, left->node.offset),
                               COMPARE(right->node.shared_from, left->node.shared_from));
}

static void forget_buckets(struct roots *roots)
{
    vec_each (root_list, bucket, &roots->buckets)
        vec_free(bucket);
    vec_free(&roots->buckets);
    map_free(&roots->place_of_bucket);
    roots->held = 0;
}

void roots_free(struct roots *roots)
{
    forget_buckets(roots);
    vec_free(&roots->unwritten);
}

void roots_add(struct store *store, struct series_root root)
{
    vec_push(&store->roots.unwritten, root);
    if (store->roots.unwritten.count == MOST_UNWRITTEN)
        roots_flush(store);
}

void roots_flush(struct store *store)
{
    root_list *list = &store->roots.unwritten;
    if (list->count)
        forget_buckets(&store->roots);
    vec_sort(list, compare_roots);
    struct bytes encoded = {0};
    for (size_t first = 0, end = 0; first < list->count; first = end, encoded.length = 0) {
        const uint32_t bucket = bucket_of(list->items[first].key);
        while (end < list->count && bucket_of(list->items[end].key) == bucket)
            end++;
        rows_encode(&series_root_schema, &list->items[first], end - first, false, &encoded);
        database_put(store->database, series_root_schema.name,
                     (struct database_entry){map_key(bucket, store->roots.frames_written++),
                                             pack_append(&store->nodes.pack, bytes_slice(&encoded)),
                                             end - first});
    }
    bytes_free(&encoded);
    list->count = 0;
}

static bool read_frame(struct store *store, struct database_entry entry, root_list *out)
{
    struct slice encoded;
    size_t count = 0;
    if (!pack_read(&store->nodes.pack, entry.frame, &encoded))
        return false;
    struct series_root *roots = rows_decode(&series_root_schema, encoded, &count);
    bool is_valid = roots && count == entry.rows;
    for (size_t at = 0; is_valid && at < count; at++) {
        is_valid = roots[at].key.kind < SERIES_KIND_COUNT &&
                   bucket_of(roots[at].key) == entry.key >> 32 &&
                   (store->nodes.are_trusted ||
                    roots[at].key.owner <
                        model_row_count(&store->model, series_schemas[roots[at].key.kind].owner));
        if (is_valid)
            vec_push(out, roots[at]);
    }
    free(roots);
    return is_valid || pack_damaged(&store->nodes.pack, entry.frame.offset);
}

static const root_list *read_bucket(struct store *store, uint32_t bucket)
{
    struct roots *roots = &store->roots;
    const uint64_t place = map_get(&roots->place_of_bucket, bucket);
    if (place)
        return &roots->buckets.items[place - 1];
    if (roots->held > MOST_HELD)
        forget_buckets(roots);
    root_list list = {0};
    size_t frames = 0;
    for (struct database_entry entry = {.key = map_key(bucket, 0)};
         database_find(store->database, series_root_schema.name, entry.key, &entry) &&
         entry.key >> 32 == bucket && read_frame(store, entry, &list);
         entry.key++)
        frames++;
    if (frames > 1)
        vec_sort(&list, compare_roots);
    roots->held += list.count + 1;
    vec_push(&roots->buckets, list);
    map_set(&roots->place_of_bucket, bucket, roots->buckets.count);
    return vec_last(&roots->buckets);
}

struct node_ref roots_find(struct store *store, struct series_key key)
{
    const root_list *list = read_bucket(store, bucket_of(key));
    size_t at;
    BISECT(at, 0, list->count, compare_keys(list->items[at].key, key) < 0);
    const bool found = at < list->count && compare_keys(list->items[at].key, key) == 0;
    return found ? list->items[at].node : (struct node_ref){0};
}

bool roots_next(struct store *store, struct series_root *root)
{
    const uint32_t end = bucket_of((struct series_key){.kind = SERIES_KIND_COUNT});
    for (uint64_t bucket = bucket_of(root->key); bucket < end;) {
        const root_list *list = read_bucket(store, (uint32_t)bucket);
        size_t at;
        BISECT(at, 0, list->count, compare_keys(list->items[at].key, root->key) <= 0);
        if (at < list->count) {
            *root = list->items[at];
            return true;
        }
        struct database_entry next;
        const bool has_next =
            database_find(store->database, series_root_schema.name, (bucket + 1) << 32, &next);
        bucket = has_next ? MAX(next.key >> 32, bucket + 1) : end;
    }
    return false;
}
