#include "views/data/scan.h"

#include "base/alloc.h"

void context_set_add(struct context_set *set, const struct model *model, context_id context)
{
    if (!set->has)
        set->has = NEW_ARRAY(bool, model->contexts.count);
    set->has[context] = true;
    map_set(&set->rows, model_context(model, context)->depth - 1, true);
}

void context_set_free(struct context_set *set)
{
    free(set->has);
    map_free(&set->rows);
    *set = (struct context_set){0};
}

struct scan scan_of(struct store *store, enum series_kind kind)
{
    return (struct scan){.owners = {1, UINT32_MAX},
                         .rows = {0, UINT32_MAX},
                         .indexes = {0, INT64_MAX},
                         .starts = WHOLE_TRACE,
                         .root.key.kind = kind,
                         .store = store,
                         .series.kind = kind};
}

struct scan scan_of_owner(struct store *store, enum series_kind kind, uint32_t owner)
{
    struct scan scan = scan_of(store, kind);
    scan.owners = (struct bounds){owner, owner};
    return scan;
}

static bool is_chosen(const struct scan *scan, struct series_root root)
{
    const struct context_set *contexts = scan->contexts;
    return root.key.row >= scan->rows.least && root.key.row <= scan->rows.most &&
           root.node.start < scan->starts.end && root.node.end >= scan->starts.start &&
           root.node.end >= scan->least_end && (!scan->tracks || scan->tracks[root.key.owner]) &&
           (!contexts || (contexts->has && (root.key.kind != SERIES_SPANS ||
                                            map_get(&contexts->rows, root.key.row))));
}

static bool next_series(struct scan *scan)
{
    const enum series_kind kind = scan->series.kind;
    struct series_key *key = &scan->root.key;
    if (scan->owners.least > MIN(scan->owners.most, UINT32_MAX))
        return false;
    do {
        if (key->owner < scan->owners.least)
            *key = (struct series_key){kind, (uint32_t)scan->owners.least - 1, UINT32_MAX};
        if (!store_next_series(scan->store, &scan->root) || key->kind != kind ||
            key->owner > scan->owners.most)
            return false;
    } while (!is_chosen(scan, scan->root));

    struct series *series = &scan->series;
    *series = store_series(scan->store, kind, key->owner, key->row);
    scan->next = series_count_before(series, scan->starts.start);
    scan->end = series_count_before(series, scan->starts.end);
    if (scan->least_end && kind != SERIES_ALLOCATIONS && kind != SERIES_ACCESSES) {
        const uint64_t first = series_first_from(series, scan->least_end - 1);
        scan->next = MAX(scan->next, first);
    }
    scan->next = MAX(scan->next, scan->indexes.least);
    scan->end = MIN(scan->end, scan->indexes.most + 1);
    return true;
}

static bool next_in_series(struct scan *scan)
{
    struct series *series = &scan->series;
    const bool *wanted = scan->contexts ? scan->contexts->has : NULL;
    const struct interval *when = &scan->item.when;
    while (scan->next < scan->end) {
        const bool in_block = scan->next - series->block_first < series->block.count;
        if (!in_block && (wanted || scan->least_length) &&
            !series_skip(series, wanted, scan->least_length, &scan->next, scan->end))
            break;
        scan->index = scan->next++;
        if (!series_get(series, scan->index, &scan->item))
            break;
        if ((!wanted || wanted[scan->item.span.context]) && when->end >= scan->least_end &&
            when->end - when->start >= scan->least_length)
            return true;
    }
    return false;
}

bool scan_next(struct scan *scan)
{
    while (!next_in_series(scan))
        if (store_is_stopped(scan->store) || !next_series(scan))
            return false;
    return true;
}

bool span_is_exact(const struct model *model, const struct span_item *span)
{
    return span->weight == 1 && !span->flags &&
           !model_context_site(model, (context_id)span->context)->caller;
}
