#include "views/findings/access_index.h"

#include "base/alloc.h"

/* A counting sort of the rows from `first_row` on. Frees `keys`. */
static struct buckets sort_rows(uint32_t *keys, size_t first_row, size_t count, size_t key_count)
{
    const struct buckets buckets = {NEW_ARRAY(uint32_t, key_count + 1), NEW_ARRAY(uint32_t, count)};
    for (size_t row = first_row; row < count; row++)
        buckets.first[keys[row]]++;
    for (size_t key = 0; key < key_count; key++)
        buckets.first[key + 1] += buckets.first[key];
    for (size_t row = count; row-- > first_row;)
        buckets.rows[--buckets.first[keys[row]]] = (uint32_t)row;
    free(keys);
    return buckets;
}

static void number_contexts(struct access_index *index)
{
    const struct model *model = index->model;
    uint32_t *below = NEW_ARRAY(uint32_t, model->contexts.count);
    for (size_t id = model->contexts.count - 1; id > 0; id--)
        below[model_context(model, id)->parent] += below[id] + 1;
    index->order = NEW_ARRAY(uint32_t, model->contexts.count);
    index->order_end = NEW_ARRAY(uint32_t, model->contexts.count);
    index->order_end[0] = 1;
    for (size_t id = 1; id < model->contexts.count; id++) {
        uint32_t *next = &index->order_end[model_context(model, id)->parent];
        index->order[id] = *next;
        index->order_end[id] = *next + 1;
        *next += below[id] + 1;
    }
    free(below);
}

struct access_index access_index_build(const struct model *model)
{
    struct access_index index = {.model = model};
    number_contexts(&index);
    uint32_t *orders = NEW_ARRAY(uint32_t, model->patterns.count);
    uint32_t *buffers = NEW_ARRAY(uint32_t, model->patterns.count);
    model_each (const struct pattern, pattern, &model->patterns) {
        orders[pattern_row] = index.order[pattern->context];
        buffers[pattern_row] = pattern->buffer;
    }
    index.patterns_by_order = sort_rows(orders, 1, model->patterns.count, model->contexts.count);
    index.patterns_by_buffer = sort_rows(buffers, 1, model->patterns.count, model->buffers.count);
    buffers = NEW_ARRAY(uint32_t, model->edges.count);
    model_each (const struct edge, edge, &model->edges)
        buffers[edge_row] = edge->buffer;
    index.edges_by_buffer = sort_rows(buffers, 0, model->edges.count, model->buffers.count);
    uint32_t *sites = NEW_ARRAY(uint32_t, model->contexts.count);
    model_each (const struct context, context, &model->contexts)
        sites[context_row] = context->site;
    index.contexts_by_site = sort_rows(sites, 1, model->contexts.count, model->sites.count);
    return index;
}

void access_index_free(struct access_index *index)
{
    const struct buckets *all[] = {&index->patterns_by_order, &index->patterns_by_buffer,
                                   &index->edges_by_buffer, &index->contexts_by_site};
    for (size_t at = 0; at < COUNT_OF(all); at++) {
        free(all[at]->first);
        free(all[at]->rows);
    }
    free(index->order);
    free(index->order_end);
}

context_id index_common_scope(const struct access_index *index, context_id a, context_id b)
{
    while (!index_is_within(index, b, a))
        a = model_context(index->model, a)->parent;
    return a;
}

uint32_t index_line_in(const struct access_index *index, context_id scope, context_id inner)
{
    const struct model *model = index->model;
    const struct context *child =
        model_context(model, model_ancestor(model, inner, model_context(model, scope)->depth + 1));
    const struct site *site = model_site(model, child->site);
    if (inner == scope || (!child->call_site && site->kind == SITE_FUNCTION))
        return 0;
    return child->call_site ? model_site(model, child->call_site)->line : site->line;
}

static struct row_list rows_between(const struct buckets *buckets, uint32_t first, uint32_t end)
{
    if (!buckets->first)
        return (struct row_list){0};
    return (struct row_list){buckets->rows + buckets->first[first],
                             buckets->first[end] - buckets->first[first]};
}

struct row_list index_patterns_in(const struct access_index *index, context_id context)
{
    return rows_between(&index->patterns_by_order, index->order[context],
                        index->order[context] + 1);
}

struct row_list index_patterns_within(const struct access_index *index, context_id context)
{
    return rows_between(&index->patterns_by_order, index->order[context],
                        index->order_end[context]);
}

struct row_list index_contexts_of(const struct access_index *index, site_id site)
{
    return rows_between(&index->contexts_by_site, site, site + 1);
}

struct row_list index_patterns_of(const struct access_index *index, buffer_id buffer)
{
    return rows_between(&index->patterns_by_buffer, buffer, buffer + 1);
}

struct row_list index_edges_of(const struct access_index *index, buffer_id buffer)
{
    return rows_between(&index->edges_by_buffer, buffer, buffer + 1);
}
