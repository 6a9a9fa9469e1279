/* Finds the patterns within a scope, and the patterns and edges of a buffer, without a scan. */
#ifndef VIEWS_FINDINGS_ACCESS_INDEX_H
#define VIEWS_FINDINGS_ACCESS_INDEX_H

#include "store/model.h"

/* Borrowed row numbers, for vec_each(). */
struct row_list {
    const uint32_t *items;
    size_t count;
};

/* Row numbers, sorted by a small key. */
struct buckets {
    uint32_t *first; /* by key, and one more */
    uint32_t *rows;
};

struct access_index {
    const struct model *model;

    /* By context: its number in preorder, and the number after those of all within it. */
    uint32_t *order;
    uint32_t *order_end;

    struct buckets contexts_by_site;
    struct buckets patterns_by_order;
    struct buckets patterns_by_buffer;
    struct buckets edges_by_buffer;
};

struct access_index access_index_build(const struct model *model);
void access_index_free(struct access_index *index);

/* model_is_within(), in constant time. */
static inline bool index_is_within(const struct access_index *index, context_id inner,
                                   context_id outer)
{
    return index->order[outer] <= index->order[inner] &&
           index->order[inner] < index->order_end[outer];
}

/* The innermost context that holds both. */
context_id index_common_scope(const struct access_index *index, context_id a, context_id b);

/* The line in `scope` of the call, loop or block that leads to `inner`; 0 if it is not known. */
uint32_t index_line_in(const struct access_index *index, context_id scope, context_id inner);

/* Those of a context's own code; and those of all scopes within it too. */
struct row_list index_patterns_in(const struct access_index *index, context_id context);
struct row_list index_patterns_within(const struct access_index *index, context_id context);

struct row_list index_contexts_of(const struct access_index *index, site_id site);
struct row_list index_patterns_of(const struct access_index *index, buffer_id buffer);
struct row_list index_edges_of(const struct access_index *index, buffer_id buffer);

#endif
