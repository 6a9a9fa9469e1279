/* Turns the rows of a track's spans back into the entries and exits that made them. */
#ifndef STORE_NESTING_H
#define STORE_NESTING_H

#include "store/cursor.h"
#include "store/store.h"

struct nesting {
    const struct model *model;
    struct interval range;
    VEC(struct cursor) rows; /* by depth */
    VEC(struct span_item) open;
};

struct nesting_step {
    bool is_entry;
    position at; /* within the range: scopes that pass its edges begin and end there */
    struct span_item span;
};

/* Close the result. */
struct nesting nesting_open(struct store *store, track_id track, struct interval range);

/* Gives the next step, or fails after the last. Every entry gets its exit. */
bool nesting_next(struct nesting *nesting, struct nesting_step *step);

void nesting_close(struct nesting *nesting);

#endif
