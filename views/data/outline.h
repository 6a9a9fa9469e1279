/*
 * The outline of a program: its scopes in program order, each loop's body once, with what each
 * reads and writes. It leaves out what would only hide the structure: the frames around main, loops
 * of one trip, branches that are always taken, the insides of containers, and scalars.
 */
#ifndef VIEWS_DATA_OUTLINE_H
#define VIEWS_DATA_OUTLINE_H

#include "base/number.h"
#include "views/data/query.h"
#include "views/draw/tree.h"

/* A scope, or a run of its own statements between two of its children. */
struct outline_node {
    context_id context;
    bool is_statements;
    site_id place;        /* the line that it is known by: the call, the loop or the first access */
    bool has_namesake;    /* among its siblings */
    uint32_t ordinal;     /* from 1, among those that have its line as well; else 0 */
    struct interval when; /* from its first entry or access, to the first of its last statement */
    double weight;        /* how much it matters, with its descendants; the whole has about 1 */
    size_t first_use;     /* those of a subtree lie together in `uses` */
};

/* The accesses of a node, on all chosen ranks, to one buffer. */
struct outline_use {
    buffer_group_id group;
    buffer_id buffer; /* one of that group */
    bool read;
    bool written;
    bool write_is_read;  /* some of what it writes is read, or may be */
    uint64_t read_bytes; /* may be UNKNOWN, as may written_bytes */
    uint64_t written_bytes;
    double weight;
};

typedef VEC(struct outline_use) outline_uses;

/* A zeroed one is empty. */
struct outline {
    struct tree tree; /* kernels, and all outside the focus, are collapsed */
    VEC(struct outline_node) nodes;
    outline_uses uses;
    uint32_t *node_of_context; /* its own, or the one that it is folded into, or TREE_NONE */
    uint32_t focus;            /* the main loop, or else where most of the work is */
};

struct outline_request {
    struct query query; /* with `all`, nothing is left out */
    const char *filter; /* on the names of buffers and scopes; may be NULL */
    /*
     * By context: 1 + its first entry on the query's one track, or 0; may be NULL. Those scopes are
     * nodes even without accesses, as is every run of statements.
     */
    const position *entries;
};

struct outline outline_build(const struct model *model, const struct outline_request *request);
void outline_free(struct outline *outline);

/* The uses of a node and its descendants are those from `*first` to the result. */
size_t outline_subtree_uses(const struct outline *outline, uint32_t node, size_t *first);

/* Adds `use` to one of the same buffer, or to a zeroed one. */
void outline_use_add(struct outline_use *sum, const struct outline_use *use);

/* The uses of a node and its descendants, one for each buffer, largest first. Free the result. */
outline_uses outline_merged_uses(const struct outline *outline, uint32_t node);

/* The same for one buffer. */
struct outline_use outline_use_of(const struct outline *outline, uint32_t node,
                                  buffer_group_id group);

static inline bool outline_holds(const struct outline *outline, uint32_t outer, uint32_t inner)
{
    return inner >= outer && inner < outline->tree.nodes.items[outer].end;
}

/* outline_shape.c */

/* Sets the focus, and collapses the rest of the program and each kernel. */
void outline_find_kernels(struct outline *outline, const struct model *model);

/* Sets what tells each node from its siblings. */
void outline_tell_apart(struct outline *outline, const struct model *model);

/* "divide:41", "for i:60", "line 56". It is empty if `width` leaves nothing to recognise. */
struct label outline_label(const struct outline *outline, const struct model *model, uint32_t node,
                           int width, bool utf8);

/* The trips of one visit to a loop: " ×998"; empty if there are none to give. */
struct label outline_trips(const struct outline *outline, const struct model *model, uint32_t node,
                           bool utf8);

/* Appends "main › for t › step": as much as fits of the path from below `above` to `node`. */
void outline_append_path(const struct outline *outline, const struct model *model, uint32_t node,
                         uint32_t above, int width, bool utf8, struct bytes *out);

#endif
