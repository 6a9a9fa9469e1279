/*
 * A rank is stuck only if every rank that it may be waiting for is stuck too. That holds for
 * MPI_ANY_SOURCE and MPI_Waitany(), and is safe for MPI_Waitall(), of whose requests some may be
 * complete. So the stuck ranks are those from which no wait leads to a rank that is free.
 *
 * The states are of different moments, and a message may be on its way. So a wait counts only once
 * both ranks were seen blocked together for longer than what either is sending could take. Then
 * the first of them to return could have been released by none of the others.
 */
#include "views/now/waits.h"

#include "base/alloc.h"
#include "base/graph/graph.h"
#include "base/json_writer.h"
#include "base/map.h"
#include "base/settling.h"
#include "views/text/labels.h"

enum {
    FREE = 0, /* the first node of the graph. The processes follow, and then the groups of them */
    NAMED_IN_CYCLE = 5
};

/* When a process was blocked, or when all of a group were. */
struct blockage {
    uint64_t start;
    uint64_t end;
    uint64_t in_flight;
};

struct analysis {
    const struct model *model;
    struct waits *waits;
    struct cfg graph;               /* an edge goes from a node to one that waits for it */
    VEC(struct blockage) blockages; /* by node */
    struct map process_of_rank;
    VEC(struct communicator_use) members; /* by communicator, then process */
    struct intern groups;                 /* each has a node, and a row of `absentees` */
};

static struct slice call_of(const struct model *model, const struct thread_state *state)
{
    const string_id name = model_context_site(model, state->where.context)->name;
    return slice_of(state->in_call ? model_string(model, name) : "");
}

/* A thread that waits for the others of its process says less than any of those. */
static int interest_of(const struct model *model, const struct thread_state *state)
{
    const bool is_first = model_track(model, state->track)->sort_index == 0;
    if (slice_starts_with(call_of(model, state), "MPI_"))
        return 4 + is_first;
    if (state->in_call && model_context_site(model, state->where.context)->kind == SITE_SYNC)
        return is_first;
    return 2 + is_first;
}

static void take_states(struct analysis *analysis)
{
    const struct model *model = analysis->model;
    model_each (const struct thread_state, state, &model->thread_states) {
        const process_id process = model_track(model, state->track)->process;
        struct waiter *waiter = &analysis->waits->of_process[process];
        if (!waiter->state || interest_of(model, state) > interest_of(model, waiter->state))
            waiter->state = state;
        struct blockage *blockage = &analysis->blockages.items[process];
        blockage->end = state->seen;
        blockage->in_flight = state->in_flight;
        if (state->outlook == OUTLOOK_BLOCKED)
            blockage->start = MAX(blockage->start, state->seen - MIN(state->seen, state->lasted));
        if (state->outlook == OUTLOOK_FREE)
            cfg_add_edge(&analysis->graph, FREE, process);
    }
}

static int compare_members(const void *a, const void *b)
{
    const struct communicator_use *left = a;
    const struct communicator_use *right = b;
    return FIRST_ORDER(COMPARE(left->communicator, right->communicator),
                       COMPARE(left->process, right->process));
}

/* The first member that does not sort before this one. */
static size_t find_member(const struct analysis *analysis, uint64_t communicator,
                          process_id process)
{
    const struct communicator_use wanted = {process, communicator, .size = 0};
    size_t at = 0;
    BISECT(at, 0, analysis->members.count,
           compare_members(&analysis->members.items[at], &wanted) < 0);
    return at;
}

/* The collective of that communicator which a process is in, or "". MPI_Bcast_c is MPI_Bcast. */
static struct slice collective_of(const struct analysis *analysis, process_id process,
                                  uint64_t communicator)
{
    const struct waiter *waiter = &analysis->waits->of_process[process];
    const struct awaited_peer *peer = waiter->peers.count ? waiter->peers.items[0] : NULL;
    if (!peer || peer->kind != PEER_COLLECTIVE || peer->communicator != communicator)
        return slice_of("");
    struct slice name = call_of(analysis->model, waiter->state);
    name.length -= slice_ends_with(name, "_c") ? strlen("_c") : 0;
    return name;
}

/* One that has entered another collective in the place of this one will never join it. */
static bool is_absent(const struct analysis *analysis, const struct communicator_use *member,
                      const struct communicator_use *waiting)
{
    const struct slice own = collective_of(analysis, waiting->process, waiting->communicator);
    const struct slice other = collective_of(analysis, member->process, member->communicator);
    if (member->collectives != waiting->collectives)
        return member->collectives < waiting->collectives;
    return own.length && other.length && !slice_equals(own, other);
}

static struct blockage common_to(struct blockage one, struct blockage other)
{
    return (struct blockage){MAX(one.start, other.start), MIN(one.end, other.end),
                             MAX(one.in_flight, other.in_flight)};
}

/* A node for all the ranks of a communicator, or for those that a collective lacks. */
static void add_group(struct analysis *analysis, const struct communicator_use *waiting,
                      bool is_collective)
{
    const uint32_t node = cfg_add_node(&analysis->graph);
    struct blockage blockage = {.end = UINT64_MAX};
    rank_list ranks = {0};
    const size_t first = find_member(analysis, waiting->communicator, 0);
    const size_t end = find_member(analysis, waiting->communicator, UINT32_MAX);
    for (size_t at = first; at < end; at++) {
        const struct communicator_use *member = &analysis->members.items[at];
        if (is_collective && !is_absent(analysis, member, waiting))
            continue;
        cfg_add_edge(&analysis->graph, member->process, node);
        blockage = common_to(blockage, analysis->blockages.items[member->process]);
        vec_push(&ranks, model_process(analysis->model, member->process)->rank);
        analysis->waits->of_process[member->process].is_awaited |= is_collective;
    }
    if (end - first != waiting->size || !ranks.count)
        cfg_add_edge(&analysis->graph, FREE, node);
    vec_sort(&ranks, compare_numbers);
    vec_push(&analysis->waits->absentees, ranks);
    vec_push(&analysis->blockages, blockage);
}

/* FREE where that is not known. */
static uint32_t node_awaited(struct analysis *analysis, process_id process,
                             const struct awaited_peer *peer)
{
    if (peer->kind != PEER_COLLECTIVE && peer->rank != UNKNOWN)
        return (uint32_t)map_get(&analysis->process_of_rank, peer->rank);
    const size_t at = find_member(analysis, peer->communicator, process);
    if (at == analysis->members.count || analysis->members.items[at].process != process ||
        analysis->members.items[at].communicator != peer->communicator)
        return FREE;
    const struct communicator_use *own = &analysis->members.items[at];
    const bool is_collective = peer->kind == PEER_COLLECTIVE;
    struct waiter *waiter = &analysis->waits->of_process[process];
    const string_id call = model_context_site(analysis->model, waiter->state->where.context)->name;
    const uint32_t group = intern_add(
        &analysis->groups, is_collective ? INTERN_WORDS(own->communicator, own->collectives, call,
                                                        peer->track == waiter->state->track)
                                         : INTERN_WORDS(own->communicator));
    if (group > analysis->waits->absentees.count)
        add_group(analysis, own, is_collective);
    if (is_collective && peer->track == waiter->state->track)
        waiter->gathering = group;
    return (uint32_t)analysis->waits->count - 1 + group;
}

static bool has_settled(struct blockage one, struct blockage other)
{
    const struct blockage both = common_to(one, other);
    return both.end > both.start && messages_have_settled(both.end - both.start, both.in_flight);
}

static void take_peers(struct analysis *analysis)
{
    const struct model *model = analysis->model;
    struct waiter *waiters = analysis->waits->of_process;
    model_each (const struct awaited_peer, peer, &model->awaited_peers) {
        struct waiter *waiter = &waiters[model_track(model, peer->track)->process];
        if (waiter->state && waiter->state->track == peer->track)
            vec_push(&waiter->peers, peer);
    }
    model_each (const struct awaited_peer, peer, &model->awaited_peers) {
        const process_id process = model_track(model, peer->track)->process;
        const uint32_t node = waiters[process].state ? node_awaited(analysis, process, peer) : FREE;
        const struct blockage *blockages = analysis->blockages.items;
        cfg_add_edge(&analysis->graph,
                     has_settled(blockages[process], blockages[node]) ? node : FREE, process);
        if (node < analysis->waits->count)
            waiters[node].is_awaited = true;
    }
}

/* Something that a stuck node waits for, other than the process `from` if there is a choice. */
static uint32_t first_awaited(const struct cfg *graph, uint32_t node, process_id from)
{
    vec_each (const uint32_t, edge, &graph->nodes.items[node].in)
        if (graph->edges.items[*edge].from != from)
            return graph->edges.items[*edge].from;
    return from;
}

static process_id next_in_chain(const struct analysis *analysis, process_id process)
{
    const uint32_t node = first_awaited(&analysis->graph, process, process);
    return node < analysis->waits->count ? node : first_awaited(&analysis->graph, node, process);
}

/* Every stuck process waits for another, so a chain of as many steps ends in a cycle. */
static void find_cycle(const struct analysis *analysis, process_id process)
{
    struct waits *waits = analysis->waits;
    for (size_t step = 0; step < waits->count; step++)
        process = next_in_chain(analysis, process);
    process_id lowest = process;
    for (; !waits->of_process[process].is_in_cycle; process = next_in_chain(analysis, process)) {
        waits->of_process[process].is_in_cycle = true;
        if (model_process(analysis->model, process)->rank <
            model_process(analysis->model, lowest)->rank)
            lowest = process;
    }
    for (process = lowest; process != lowest || !waits->cycle.count;
         process = next_in_chain(analysis, process))
        vec_push(&waits->cycle, process);
}

static void find_stuck(struct analysis *analysis)
{
    struct waits *waits = analysis->waits;
    /* Spawned processes and other runs have ranks of their own, which would be taken for these. */
    bool has_strangers = false;
    vec_each (const struct communicator_use, member, &analysis->members)
        has_strangers |= model_process(analysis->model, member->process)->rank == UNKNOWN;
    for (process_id process = 1; process < waits->count; process++) {
        struct waiter *waiter = &waits->of_process[process];
        waiter->is_awaited &= !waiter->peers.count;
        if (!waiter->peers.count || has_strangers)
            cfg_add_edge(&analysis->graph, FREE, process);
    }
    struct cfg_order reached = cfg_order_of(&analysis->graph);
    for (process_id process = 1; process < waits->count; process++) {
        waits->of_process[process].is_stuck = reached.rank[process] == CFG_NONE;
        if (waits->of_process[process].is_stuck && !waits->cycle.count)
            find_cycle(analysis, process);
    }
    cfg_order_free(&reached);
}

struct waits waits_compute(const struct model *model)
{
    const size_t count = model->processes.count;
    struct waits waits = {NEW_ARRAY(struct waiter, count), .count = count};
    if (!model->thread_states.count)
        return waits;
    struct analysis analysis = {model, .waits = &waits};
    vec_extend(&analysis.blockages, count);
    for (process_id process = 0; process < count; process++) {
        cfg_add_node(&analysis.graph);
        if (model_process(model, process)->rank != UNKNOWN)
            map_set(&analysis.process_of_rank, model_process(model, process)->rank, process);
    }
    model_each (const struct communicator_use, member, &model->communicator_uses)
        vec_push(&analysis.members, *member);
    vec_sort(&analysis.members, compare_members);
    take_states(&analysis);
    take_peers(&analysis);
    find_stuck(&analysis);
    cfg_free(&analysis.graph);
    vec_free(&analysis.blockages);
    map_free(&analysis.process_of_rank);
    vec_free(&analysis.members);
    intern_free(&analysis.groups);
    return waits;
}

void waits_free(struct waits *waits)
{
    for (size_t at = 0; at < waits->count; at++)
        vec_free(&waits->of_process[at].peers);
    free(waits->of_process);
    vec_each (rank_list, ranks, &waits->absentees)
        vec_free(ranks);
    vec_free(&waits->absentees);
    vec_free(&waits->cycle);
    *waits = (struct waits){0};
}

void waits_append_deadlock(const struct model *model, const struct waits *waits, struct bytes *out)
{
    const size_t count = waits->cycle.count;
    if (!count)
        return;
    const struct label first = label_process(model, waits->cycle.items[0]);
    bytes_printf(out, "Deadlock: %s waits for ", first.text);
    for (size_t at = 1; at < (count > NAMED_IN_CYCLE ? 3 : count); at++)
        bytes_printf(out, "%s, which waits for ",
                     label_process(model, waits->cycle.items[at]).text);
    if (count > NAMED_IN_CYCLE)
        bytes_printf(out, "%s, and so on round %s ranks.\n",
                     label_process(model, waits->cycle.items[3]).text, number_grouped(count).text);
    else
        bytes_printf(out, "%s.\n", count == 1 ? "itself" : first.text);
}

void waits_put_deadlock(const struct model *model, const struct waits *waits,
                        struct json_writer *json)
{
    if (!waits->cycle.count) {
        json_printf(json, "deadlock: null");
        return;
    }
    json_printf(json, "deadlock: [");
    vec_each (const process_id, process, &waits->cycle)
        json_printf(json, "%" PRIu64, model_process(model, *process)->rank);
    json_printf(json, "]");
}
