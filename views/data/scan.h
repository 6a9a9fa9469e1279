/* Reads chosen items of many series, and leaves unread the parts of the store that hold none. */
#ifndef VIEWS_DATA_SCAN_H
#define VIEWS_DATA_SCAN_H

#include "store/store.h"

/* A zeroed one is empty. */
struct context_set {
    bool *has;       /* by context */
    struct map rows; /* of spans, in which those lie */
};

void context_set_add(struct context_set *set, const struct model *model, context_id context);
void context_set_free(struct context_set *set);

/* Both ends count. */
struct bounds {
    uint64_t least;
    uint64_t most;
};

/* Narrow the public part before the first scan_next(). It needs no release. */
struct scan {
    struct bounds owners;
    struct bounds rows;
    struct bounds indexes;              /* of the items in each series */
    const bool *tracks;                 /* the chosen owners, by id; NULL for all */
    const struct context_set *contexts; /* NULL for all; only where items have a context */
    struct interval starts;
    position least_end;
    uint64_t least_length;

    /* The item that was last given. */
    struct series_root root;
    uint64_t index;
    union item item;

    struct store *store;
    struct series series;
    uint64_t next;
    uint64_t end;
};

/* Of all items of one kind. */
struct scan scan_of(struct store *store, enum series_kind kind);

/* Of the items of one owner. */
struct scan scan_of_owner(struct store *store, enum series_kind kind, uint32_t owner);

/* Gives the next item, by owner, row and time. Fails after the last, and if the work is stopped. */
bool scan_next(struct scan *scan);

/* Whether a link lies in a scope. Where two meet, a message is received in the first. */
static inline bool link_is_in(const struct link_item *link, struct interval scope)
{
    const position at = link->when.start;
    const bool is_receive = !link->outgoing && link->bytes != UNKNOWN;
    return scope.start <= at && at <= scope.end &&
           (scope.start == scope.end || at != (is_receive ? scope.start : scope.end));
}

/* Whether a span is one visit at its true time, and neither a total nor made of samples. */
bool span_is_exact(const struct model *model, const struct span_item *span);

#endif
