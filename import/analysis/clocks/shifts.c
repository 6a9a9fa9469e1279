/*
 * Meetings bound the difference of two clocks from either side. A bound is tight where its call had
 * to wait, since that call ends as soon as the other rank comes. So each clock in turn is placed by
 * its longest wait, within its bounds to the clocks that are placed already.
 */
#include "import/analysis/clocks/alignment.h"

enum {
    /* The shortest calls of a collective entered last. Their bounds imply most of the others. */
    LATE_PARTS = 4,
    MOST_PASSES = 256,
    /* Ranks that leave this many collectives this far apart, every time, point to a wrong clock. */
    TELLING_COLLECTIVES = 8,
    TELLING_OFFSET_NS = 1000000
};

/* Spans and shifts stay below this, so that the sum of three cannot overflow. */
#define LARGEST_SPAN (INT64_C(1) << 61)
#define NO_SPAN INT64_MAX

/* What is known of the way from one clock to another. Rows 2n and 2n + 1 are each other's reverse.
 */
struct edge_of_clocks {
    uint32_t to;
    size_t next;     /* from the same clock: its row + 1, or 0 */
    int64_t span;    /* the least from a begin there to an end that depends on it */
    int64_t longest; /* of the calls with such an end */
    int64_t shortest;
    uint64_t collectives;
};

struct clock_node {
    uint64_t id;
    uint64_t rank;     /* the lowest on it */
    size_t first_edge; /* its row + 1, or 0 */
    bool is_queued;
    bool is_placed;
    int64_t placed_at;
    int64_t suspected;
    int64_t shift;
};

struct solver {
    VEC(struct clock_node) clocks;
    VEC(struct edge_of_clocks) edges;
    struct map row_of_clock; /* both give a row + 1 */
    struct map row_of_edge;
    VEC(struct meeting_part) meeting;
};

static int64_t limited(int64_t span)
{
    return MAX(-LARGEST_SPAN, MIN(span, LARGEST_SPAN));
}

/* Bounds */

static uint32_t clock_of(struct solver *solver, const struct meeting_part *part)
{
    if (!map_get(&solver->row_of_clock, part->clock)) {
        vec_push(&solver->clocks, (struct clock_node){.id = part->clock, .rank = part->rank});
        map_set(&solver->row_of_clock, part->clock, solver->clocks.count);
    }
    const uint32_t row = (uint32_t)map_get(&solver->row_of_clock, part->clock) - 1;
    solver->clocks.items[row].rank = MIN(solver->clocks.items[row].rank, part->rank);
    return row;
}

static void add_edge(struct solver *solver, uint32_t from, uint32_t to)
{
    size_t *first = &solver->clocks.items[from].first_edge;
    vec_push(&solver->edges, (struct edge_of_clocks){to, *first, NO_SPAN, -1, LARGEST_SPAN, 0});
    *first = solver->edges.count;
    map_set(&solver->row_of_edge, map_key(from, to), *first);
}

static void add_bound(struct solver *solver, const struct meeting_part *cause,
                      const struct meeting_part *effect)
{
    int64_t span;
    int64_t length;
    if (cause->clock == effect->clock || cause->role == MEETING_RECEIVE ||
        effect->role == MEETING_SEND || __builtin_sub_overflow(effect->end, cause->begin, &span) ||
        __builtin_sub_overflow(effect->end, effect->begin, &length) || span != limited(span))
        return;
    const uint32_t from = clock_of(solver, cause);
    const uint32_t to = clock_of(solver, effect);
    if (!map_get(&solver->row_of_edge, map_key(from, to))) {
        add_edge(solver, from, to);
        add_edge(solver, to, from);
    }
    struct edge_of_clocks *edge =
        &solver->edges.items[map_get(&solver->row_of_edge, map_key(from, to)) - 1];
    edge->span = MIN(edge->span, span);
    edge->longest = MAX(edge->longest, length);
    edge->shortest = MIN(edge->shortest, length);
    edge->collectives += effect->role == MEETING_COLLECTIVE;
}

/* A rank takes part twice where the traces of several runs are mixed. */
static bool repeats_a_rank(const struct solver *solver)
{
    struct map ranks = {0};
    vec_each (const struct meeting_part, part, &solver->meeting)
        map_set(&ranks, part->rank, 1);
    const bool repeats = ranks.count < solver->meeting.count;
    map_free(&ranks);
    return repeats;
}

static void finish_meeting(struct solver *solver)
{
    const size_t count = repeats_a_rank(solver) ? 0 : solver->meeting.count;
    const struct meeting_part *parts = solver->meeting.items;
    /* The tightest edges are added last, so that they are followed first. */
    for (size_t late = MIN(count, (size_t)LATE_PARTS); late-- > 0;) {
        for (size_t other = late + 1; other < count; other++) {
            add_bound(solver, &parts[late], &parts[other]);
            add_bound(solver, &parts[other], &parts[late]);
        }
    }
    solver->meeting.count = 0;
}

/* Clocks that drift give contradictory bounds. Both sides then give way by half. */
static void allow_for_drift(struct solver *solver)
{
    for (size_t row = 0; row < solver->edges.count; row += 2) {
        struct edge_of_clocks *pair = &solver->edges.items[row];
        if (pair[0].span == NO_SPAN || pair[1].span == NO_SPAN || pair[0].span + pair[1].span >= 0)
            continue;
        pair[0].span = (pair[0].span - pair[1].span) / 2;
        pair[1].span = -pair[0].span;
    }
}

/* Shifts */

/* The likeliest shift of the clock that `out` comes from, less that of the clock it leads to. */
static int64_t likeliest_offset(const struct edge_of_clocks *out, const struct edge_of_clocks *in)
{
    const int64_t shortest = MIN(out->shortest, in->shortest);
    const int64_t round_trip =
        out->span == NO_SPAN || in->span == NO_SPAN ? 0 : out->span + in->span;
    const int64_t latency = MIN(shortest, round_trip / 2);
    return in->longest >= out->longest ? latency - in->span : out->span - latency;
}

static void place(struct solver *solver, struct clock_node *clock, enum clock_trust trust)
{
    int64_t low = INT64_MIN;
    int64_t high = INT64_MAX;
    int64_t likeliest = 0;
    int64_t longest = -1;
    int64_t telling = INT64_MAX;
    for (size_t row = clock->first_edge; row; row = solver->edges.items[row - 1].next) {
        const struct edge_of_clocks *out = &solver->edges.items[row - 1];
        const struct edge_of_clocks *in = &solver->edges.items[(row - 1) ^ 1];
        const struct clock_node *other = &solver->clocks.items[out->to];
        if (!other->is_placed)
            continue;
        if (in->span != NO_SPAN)
            low = MAX(low, other->shift - in->span);
        if (out->span != NO_SPAN)
            high = MIN(high, other->shift + out->span);
        if (MAX(in->longest, out->longest) > longest) {
            longest = MAX(in->longest, out->longest);
            likeliest = other->shift + likeliest_offset(out, in);
            telling = in->collectives < TELLING_COLLECTIVES
                          ? INT64_MAX
                          : TELLING_OFFSET_NS + MIN(in->shortest, out->shortest);
        }
    }
    if (trust == CLOCKS_UNRELATED || low > 0 || high < 0)
        clock->shift = clock->placed_at = limited(MAX(low, MIN(likeliest, high)));
    else if (llabs(likeliest) > telling)
        clock->suspected = limited(likeliest);
    clock->is_placed = true;
}

/* Places the clocks that are connected to the one of the lowest rank left. Fails if none is left.
 */
static bool place_next_group(struct solver *solver, enum clock_trust trust)
{
    struct clock_node *first = NULL;
    vec_each (struct clock_node, clock, &solver->clocks)
        if (!clock->is_queued && (!first || clock->rank < first->rank))
            first = clock;
    if (!first)
        return false;
    VEC(uint32_t) queue = {0};
    vec_push(&queue, (uint32_t)(first - solver->clocks.items));
    first->is_queued = true;
    for (size_t at = 0; at < queue.count; at++) {
        struct clock_node *clock = &solver->clocks.items[queue.items[at]];
        place(solver, clock, trust);
        for (size_t row = clock->first_edge; row; row = solver->edges.items[row - 1].next) {
            const uint32_t to = solver->edges.items[row - 1].to;
            if (!solver->clocks.items[to].is_queued)
                vec_push(&queue, to);
            solver->clocks.items[to].is_queued = true;
        }
    }
    vec_free(&queue);
    return true;
}

/* One pass of Bellman-Ford: delays each clock that is still too early. Returns whether any was. */
static bool delay_early_clocks(struct solver *solver)
{
    bool delayed = false;
    for (size_t row = 0; row < solver->edges.count; row++) {
        const struct edge_of_clocks *edge = &solver->edges.items[row];
        const int64_t from = solver->clocks.items[solver->edges.items[row ^ 1].to].shift;
        int64_t *to = &solver->clocks.items[edge->to].shift;
        if (edge->span != NO_SPAN && *to < from - edge->span) {
            *to = limited(from - edge->span);
            delayed = true;
        }
    }
    return delayed;
}

clock_shifts alignment_solve(struct alignment *alignment, enum clock_trust trust)
{
    struct solver solver = {0};
    uint64_t meeting = 0;
    for (struct sampled_part next; alignment_take(alignment, &next); meeting = next.key.group) {
        if (next.key.group != meeting)
            finish_meeting(&solver);
        vec_push(&solver.meeting, next.part);
    }
    finish_meeting(&solver);
    allow_for_drift(&solver);
    while (place_next_group(&solver, trust))
        continue;
    /* Drift around a ring of clocks never converges; then they stay where they were placed. */
    int passes = 0;
    while (passes < MOST_PASSES && delay_early_clocks(&solver))
        passes++;

    clock_shifts shifts = {0};
    vec_each (const struct clock_node, clock, &solver.clocks)
        vec_push(&shifts, (struct clock_shift){
                              clock->id, passes < MOST_PASSES ? clock->shift : clock->placed_at,
                              clock->suspected});
    vec_free(&solver.clocks);
    vec_free(&solver.edges);
    vec_free(&solver.meeting);
    map_free(&solver.row_of_clock);
    map_free(&solver.row_of_edge);
    alignment_free(alignment);
    return shifts;
}
