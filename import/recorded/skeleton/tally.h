/* One thread's calling context tree, with how often each basic block has run in each context. */
#ifndef IMPORT_RECORDED_SKELETON_TALLY_H
#define IMPORT_RECORDED_SKELETON_TALLY_H

#include "import/recorded/skeleton/names.h"

struct block_tally {
    const struct skeleton_block *block;
    struct tally *owner;
    uint64_t runs; /* watched or counted */
    uint64_t watched_runs;
    uint64_t gap_runs;       /* its share of the gap that is being laid out */
    struct course **courses; /* see courses.h; NULL until it has one */
};

/* A basic block or an inner scope; the other is NULL. */
struct tally_member {
    struct block_tally *block;
    struct tally *scope;
};

/* A function or a loop in one context, or the top of a thread, which has no `parent`. */
struct tally {
    struct tally *parent;
    struct tally *innermost_loop; /* itself, or one around it in any function, or NULL */
    uint32_t number;
    uint32_t function;
    uint32_t loop; /* SKELETON_NONE for a function */
    site_id site;
    site_id call_site;
    context_id context;               /* 0 until it is asked for */
    VEC(struct tally_member) members; /* in the order in which they first ran */
    uint64_t visits; /* but for those that go on with another part of the same source loop */
    uint64_t passes; /* the iterations of a loop, or the calls of a function */

    /* Its latest watched visit */
    uint64_t visit;
    uint64_t iteration;
    const struct tally *ended_loop; /* the latest inner one, in this iteration or call */
    int64_t settled;                /* the time of its second iteration, or else of its start */

    /* Its share of the gap that is being laid out */
    uint64_t gap_passes;
    uint64_t gap_time;
};

/* Set `names`, and leave the rest zeroed. */
struct tallies {
    struct names *names;
    VEC(struct tally *) scopes;
    VEC(struct block_tally *) blocks;
    struct intern scope_keys;
    struct map block_of_key;
};

/* Each finds a tally, or adds it. They last until tallies_free(). */
struct tally *tally_top(struct tallies *tallies);
struct tally *tally_of_call(struct tallies *tallies, struct tally *caller, uint32_t function,
                            site_id call_site);
struct tally *tally_of_loop(struct tallies *tallies, struct tally *outer, uint32_t loop);
struct block_tally *tally_of_block(struct tallies *tallies, struct tally *scope,
                                   const struct skeleton_block *block);

/* The tally of a block's innermost loop, in the function of `scope`. */
struct tally *tally_around_block(struct tallies *tallies, struct tally *scope,
                                 const struct skeleton_block *block);

context_id tally_context(const struct tallies *tallies, struct tally *scope);

/* Gives each context's floating-point operations to the sink. */
void tallies_report_arithmetic(const struct tallies *tallies);
void tallies_free(struct tallies *tallies);

#endif
