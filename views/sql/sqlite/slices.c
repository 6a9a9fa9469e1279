/* What Perfetto's tables have and a store does not keep: ids, parents, and the ends of flows. */
#include "views/sql/sqlite/series.h"

static void list_series(struct numbering *numbering)
{
    if (numbering->series.count)
        return;
    uint64_t id = 0;
    struct series_root root = {.key.kind = numbering->first_kind};
    while (store_next_series(numbering->store, &root) && root.key.kind <= numbering->last_kind) {
        vec_push(&numbering->series, (struct numbered_series){root.key, id});
        id += root.node.count;
    }
}

static bool is_before(struct series_key left, struct series_key right)
{
    return left.kind != right.kind
               ? left.kind < right.kind
               : map_key(left.owner, left.row) < map_key(right.owner, right.row);
}

uint64_t numbering_id(struct numbering *numbering, struct series_key key, uint64_t index)
{
    list_series(numbering);
    size_t at;
    BISECT(at, 0, numbering->series.count, is_before(numbering->series.items[at].key, key));
    return at < numbering->series.count ? numbering->series.items[at].first_id + index : UNKNOWN;
}

bool numbering_find(struct numbering *numbering, uint64_t id, struct located *found)
{
    list_series(numbering);
    size_t after;
    BISECT(after, 0, numbering->series.count, numbering->series.items[after].first_id <= id);
    if (!after)
        return false;
    found->key = numbering->series.items[after - 1].key;
    found->index = id - numbering->series.items[after - 1].first_id;
    struct series series =
        store_series(numbering->store, found->key.kind, found->key.owner, found->key.row);
    return series_get(&series, found->index, &found->item);
}

bool slice_find_at_link(struct store *store, track_id track, const struct link_item *link,
                        struct located *slice)
{
    bool found = false;
    for (uint32_t depth = 0; depth < model_track(store_model(store), track)->depth; depth++) {
        struct series row = store_series(store, SERIES_SPANS, track, depth);
        struct located span = {.key = {SERIES_SPANS, track, depth},
                               .index = series_count_before(&row, link->when.start + 1)};
        bool holds = false;
        while (!holds && span.index-- > 0 && series_get(&row, span.index, &span.item) &&
               span.item.when.end >= link->when.start)
            holds = link_is_in(link, span.item.when);
        if (!holds)
            break;
        *slice = span;
        found = true;
    }
    return found;
}

static void list_holders(struct holders *holders, struct series *row)
{
    map_free(&holders->index_of_context);
    union item item;
    for (uint64_t end = series_count_before(row, holders->when.start + 1);
         end > 0 && series_get(row, end - 1, &item) && item.when.end >= holders->when.end; end--)
        if (!map_get(&holders->index_of_context, item.span.context))
            map_set(&holders->index_of_context, item.span.context, end);
}

bool slice_find_parent(struct store *store, struct holders *holders, const struct located *child,
                       struct located *parent)
{
    const struct interval when = child->item.when;
    if (child->key.kind == SERIES_MARKERS)
        return slice_find_at_link(store, child->key.owner,
                                  &(struct link_item){when, .outgoing = true}, parent);
    if (child->key.row == 0)
        return false;
    /* Several spans may touch one of no length, and its context tells whose it is. */
    const context_id wanted = model_context(store_model(store), child->item.span.context)->parent;
    parent->key = (struct series_key){SERIES_SPANS, child->key.owner, child->key.row - 1};
    struct series row = store_series(store, SERIES_SPANS, parent->key.owner, parent->key.row);
    if (memcmp(&holders->key, &parent->key, sizeof parent->key) != 0 ||
        holders->when.start != when.start || holders->when.end != when.end ||
        !map_get(&holders->index_of_context, wanted)) {
        holders->key = parent->key;
        holders->when = when;
        list_holders(holders, &row);
    }
    parent->index = map_get(&holders->index_of_context, wanted) - 1;
    return series_get(&row, parent->index, &parent->item);
}

const char *site_text(const struct model *model, site_id id, enum role role)
{
    const struct site *site = model_site(model, id);
    if (role == ROLE_NAME)
        return model_string(model, site->name);
    return role == ROLE_CATEGORY && site->category ? model_string(model, site->category)
           : id                                    ? site_kind_name(site->kind)
                                                   : "";
}
