/*
 * Finds data dependences. An edge runs from the last writer of some bytes to each later reader. It
 * is loop-carried if both ends lie in one entry of a loop, but in different iterations.
 *
 * If one body stands for all iterations, the second iteration is never seen. So a read of data from
 * before such a loop is deferred until the loop ends: if the body has by then written the same
 * bytes, every iteration but the first reads that write instead. Folded loops defer writes too.
 */
#include "import/analysis/dataflow/dataflow.h"
#include "base/alloc.h"
#include "import/analysis/access/access.h"
#include "import/analysis/open_loops.h"

enum {
    HISTORY_BUDGET = 40 << 20,
    /* A body that is recorded once is short, so only a malformed trace reaches this. */
    MAX_DEFERRED = 1 << 16
};

/* Marks a context that history cells may wrongly name as the last writer or reader. */
enum uncertainty {
    UNCERTAIN_WRITER = 1,
    UNCERTAIN_READER = 2
};

/* The edges that end at the reads, or the writes, of one context on one buffer. */
struct edge_group {
    uint64_t bytes;                       /* of those accesses */
    position sourceless[EDGE_KIND_COUNT]; /* when some of them last had no such edge */
    VEC(uint32_t) edges;
};

struct dataflow {
    struct histories histories;
    struct intern edge_keys;
    struct map uncertainties; /* by context and buffer */

    /* Only where accesses were watched in bursts */
    struct intern group_keys;
    VEC(struct edge_group) groups;
    struct map partly_watched; /* by buffer */
};

/* The earlier end of an edge. */
struct edge_source {
    context_id context;
    uint64_t sequence; /* 0 if there is none */
};

/* The later end. */
struct edge_target {
    enum edge_kind kind;
    struct block *block;
    context_id context;
    struct interval when;
    uint64_t bytes;
    bool approximate;
};

struct deferred_access {
    struct edge_source source;
    struct edge_target target;
    struct extent extent;
    uint64_t unchanged_since; /* no later access changes its source */
};

struct dataflow *dataflow_create(void)
{
    struct dataflow *dataflow = NEW(struct dataflow);
    dataflow->histories.budget = HISTORY_BUDGET;
    return dataflow;
}

void dataflow_finish(struct memory *memory)
{
    struct dataflow *dataflow = memory->dataflow;
    vec_each (struct edge, edge, &memory->model->edges)
        if (map_get(&dataflow->uncertainties, map_key(edge->from, edge->buffer)) &
                (edge->kind == EDGE_WRITE_AFTER_READ ? UNCERTAIN_READER : UNCERTAIN_WRITER) ||
            map_get(&dataflow->partly_watched, edge->buffer))
            edge->approximate = true;
    vec_each (struct edge_group, group, &dataflow->groups)
        vec_free(&group->edges);
    vec_free(&dataflow->groups);
    intern_free(&dataflow->group_keys);
    map_free(&dataflow->partly_watched);
    intern_free(&dataflow->edge_keys);
    map_free(&dataflow->uncertainties);
    free(dataflow);
}

static struct edge_group *group_of(struct dataflow *dataflow, context_id context, buffer_id buffer,
                                   bool writes)
{
    const uint32_t id =
        intern_add(&dataflow->group_keys, INTERN_WORDS(map_key(context, buffer), writes));
    vec_extend(&dataflow->groups, id);
    return &dataflow->groups.items[id - 1];
}

static void add_edge(struct memory *memory, context_id from, const struct edge_target *to,
                     context_id carrier)
{
    struct model *model = memory->model;
    struct dataflow *dataflow = memory->dataflow;
    const buffer_id buffer = to->block->buffer;
    const uint32_t id =
        intern_add(&dataflow->edge_keys,
                   INTERN_WORDS(map_key(from, to->context), map_key(buffer, carrier), to->kind));
    if (id > model->edges.count && memory->unwatched)
        vec_push(&group_of(dataflow, to->context, buffer, to->kind != EDGE_READ_AFTER_WRITE)->edges,
                 id - 1);
    if (id > model->edges.count)
        vec_push(&model->edges, (struct edge){.kind = to->kind,
                                              .from = from,
                                              .to = to->context,
                                              .buffer = buffer,
                                              .carrier = carrier,
                                              .first = to->when.start});
    struct edge *edge = &model->edges.items[id - 1];
    edge->bytes = count_add(edge->bytes, to->bytes);
    edge->first = MIN(edge->first, to->when.start);
    edge->last = MAX(edge->last, to->when.end);
    edge->approximate = edge->approximate || to->approximate;
}

static context_id carrier_of(const struct model *model, const loop_stack *loops,
                             struct edge_source source)
{
    for (size_t at = loops->count; at-- > 0;) {
        const struct open_loop *loop = &loops->items[at];
        if (source.sequence < loop->entry_sequence)
            continue;
        /* Another thread may have written during the loop without being in it. */
        const bool carried = source.sequence < loop->iteration_sequence &&
                             model_is_within(model, source.context, loop->context);
        return carried ? loop->context : 0;
    }
    return 0;
}

static struct edge_source source_in(const struct history_cell *cell, enum edge_kind kind)
{
    return kind == EDGE_WRITE_AFTER_READ ? (struct edge_source){cell->reader, cell->read_sequence}
                                         : (struct edge_source){cell->writer, cell->write_sequence};
}

/* The innermost loop whose later iterations may give the access another source, or NULL. */
static struct open_loop *deferring_loop(loop_stack *loops, const struct edge_target *target,
                                        uint64_t unchanged_since)
{
    const uint64_t newest = MAX(unchanged_since, target->block->life.birth_sequence);
    for (size_t at = loops->count; at-- > 0 && newest < loops->items[at].entry_sequence;) {
        struct open_loop *loop = &loops->items[at];
        if (!loop->recorded_once ||
            (loop->folded_iterations == UNKNOWN && target->kind != EDGE_READ_AFTER_WRITE))
            continue;
        if (loop->deferred.count < MAX_DEFERRED)
            return loop;
        target->block->hides_gaps = true;
    }
    return NULL;
}

/* Adds an edge, or defers it until the end of an open loop. */
static void add_or_defer(struct memory *memory, loop_stack *loops, struct edge_source source,
                         const struct edge_target *target, const struct extent *extent,
                         uint64_t unchanged_since)
{
    struct open_loop *loop = deferring_loop(loops, target, unchanged_since);
    if (loop) {
        vec_push(&loop->deferred,
                 (struct deferred_access){source, *target, *extent, unchanged_since});
        target->block->deferred++;
    } else if (source.sequence) {
        add_edge(memory, source.context, target, carrier_of(memory->model, loops, source));
    } else if (memory->unwatched) {
        group_of(memory->dataflow, target->context, target->block->buffer,
                 target->kind != EDGE_READ_AFTER_WRITE)
            ->sourceless[target->kind] = memory->at;
    }
}

static void add_uncertainty(struct dataflow *dataflow, context_id context, buffer_id buffer,
                            enum uncertainty uncertainty)
{
    const uint64_t key = map_key(context, buffer);
    map_set(&dataflow->uncertainties, key, map_get(&dataflow->uncertainties, key) | uncertainty);
}

/* Later edges may truly start at the use, or at the access that it replaces in the cell. */
static void mark_cell_uncertain(struct dataflow *dataflow, const struct block_use *use,
                                const struct history_cell *cell)
{
    const bool write = use->access->flags & ACCESS_WRITE;
    const buffer_id buffer = use->block->buffer;
    add_uncertainty(dataflow, use->context, buffer, write ? UNCERTAIN_WRITER : UNCERTAIN_READER);
    if (cell->read_sequence)
        add_uncertainty(dataflow, cell->reader, buffer, UNCERTAIN_READER);
    if (write && cell->write_sequence)
        add_uncertainty(dataflow, cell->writer, buffer, UNCERTAIN_WRITER);
}

struct use_visitor {
    struct history_visitor visitor;
    struct memory *memory;
    const struct block_use *use;
};

static void take_piece(struct history_visitor *visitor, const struct history_piece *piece)
{
    struct memory *memory = ((struct use_visitor *)visitor)->memory;
    const struct block_use *use = ((struct use_visitor *)visitor)->use;
    const bool write = use->access->flags & ACCESS_WRITE;
    loop_stack *loops = &memory->loops.items[use->track];
    struct history_cell *cell = piece->cell;
    struct edge_target target = {
        .kind = write ? EDGE_WRITE_AFTER_WRITE : EDGE_READ_AFTER_WRITE,
        .block = use->block,
        .context = use->context,
        .when = use->when,
        .bytes = use_bytes_in(use, piece),
        .approximate = piece->approximate || use->whole_buffer || use->bounds_only,
    };

    loop_pairs_note_piece(memory, use, piece);
    if ((use->bounds_only || use->unordered) && !use->is_presumed)
        mark_cell_uncertain(memory->dataflow, use, cell);
    add_or_defer(memory, loops, source_in(cell, target.kind), &target, &piece->extent,
                 cell->write_sequence);
    /* Bytes that a bounds-only write skips may still be read later. */
    if (!write || use->bounds_only)
        dead_gaps_note_read(memory, use->block, piece, !use->bounds_only);
    if (write) {
        target.kind = EDGE_WRITE_AFTER_READ;
        add_or_defer(memory, loops, source_in(cell, target.kind), &target, &piece->extent,
                     MAX(cell->write_sequence, cell->read_sequence));
        *cell = (struct history_cell){.writer = use->context, .write_sequence = memory->sequence};
    } else {
        cell->reader = use->context;
        cell->read_sequence = memory->sequence;
    }
}

void dataflow_add(struct memory *memory, const struct block_use *use)
{
    struct dataflow *dataflow = memory->dataflow;
    /* Any write may have happened between two samples. */
    if (memory->model->overview.source.accesses == EVIDENCE_SAMPLED)
        return;
    loop_pairs_note_use(memory, use);
    if (memory->unwatched && use->bytes != UNKNOWN)
        group_of(dataflow, use->context, use->block->buffer, use->access->flags & ACCESS_WRITE)
            ->bytes += use->bytes;
    struct use_visitor use_visitor = {{take_piece}, memory, use};
    if (use->is_presumed)
        map_set(&dataflow->partly_watched, use->block->buffer, 1);
    (use->is_presumed   ? history_visit_loosely
     : use->bounds_only ? history_visit_bounds
                        : history_visit)(&dataflow->histories, &use->block->history,
                                         use->block->life.size, &use->extent, &use_visitor.visitor);
}

/* Shares `bytes` among the recent edges of one kind, but for the part that tends to have none. */
static void grow_edges(struct memory *memory, const struct edge_group *group, enum edge_kind kind,
                       uint64_t bytes, position since)
{
    double all = 0;
    double recent = 0;
    vec_each (const uint32_t, id, &group->edges) {
        const struct edge *edge = &memory->model->edges.items[*id];
        if (edge->kind == kind && edge->bytes != UNKNOWN) {
            all += (double)edge->bytes;
            recent += edge->last >= since ? (double)edge->bytes : 0;
        }
    }
    const double part = group->sourceless[kind] < since ? 1 : MIN(all / (double)group->bytes, 1);
    vec_each (const uint32_t, id, &group->edges) {
        struct edge *edge = &memory->model->edges.items[*id];
        if (edge->kind != kind || edge->bytes == UNKNOWN || !edge->bytes || edge->last < since)
            continue;
        const double share = (double)edge->bytes / recent * part;
        edge->bytes = count_add(edge->bytes, (uint64_t)(share * (double)bytes));
        edge->last = memory->at;
    }
}

void dataflow_add_unwatched(struct memory *memory, const struct block_use *use, position since)
{
    const bool write = use->access->flags & ACCESS_WRITE;
    struct edge_group *group = group_of(memory->dataflow, use->context, use->block->buffer, write);
    loop_pairs_note_use(memory, use);
    map_set(&memory->dataflow->partly_watched, use->block->buffer, 1);
    grow_edges(memory, group, write ? EDGE_WRITE_AFTER_WRITE : EDGE_READ_AFTER_WRITE, use->bytes,
               since);
    if (write)
        grow_edges(memory, group, EDGE_WRITE_AFTER_READ, use->bytes, since);
    group->bytes = count_add(group->bytes, use->bytes);
}

struct deferred_visitor {
    struct history_visitor visitor;
    struct memory *memory;
    loop_stack *loops;
    const struct open_loop *loop;
    const struct deferred_access *access;
};

/* Later iterations of a deferred access depend on the loop's own body; the first, on its source. */
static void resolve_piece(struct history_visitor *visitor, const struct history_piece *piece)
{
    const struct deferred_visitor *deferred_visitor = (const struct deferred_visitor *)visitor;
    const struct deferred_access *access = deferred_visitor->access;
    const struct open_loop *loop = deferred_visitor->loop;
    struct edge_target first = access->target;
    first.bytes =
        count_share(first.bytes, extent_size(&piece->extent), extent_size(&access->extent));
    if (first.kind == EDGE_READ_AFTER_WRITE)
        dead_gaps_note_read(deferred_visitor->memory, first.block, piece, !first.approximate);

    if (piece->cell->write_sequence >= loop->entry_sequence && loop->folded_iterations > 1) {
        const bool counted = loop->folded_iterations != UNKNOWN && first.bytes != UNKNOWN;
        const struct edge_source source = source_in(piece->cell, first.kind);
        struct edge_target later = first;
        later.approximate = later.approximate || piece->approximate || !counted;
        first.bytes = counted ? first.bytes / loop->folded_iterations : UNKNOWN;
        later.bytes = counted ? later.bytes - first.bytes : UNKNOWN;
        if (source.sequence)
            add_edge(deferred_visitor->memory, source.context, &later, loop->context);
    }
    add_or_defer(deferred_visitor->memory, deferred_visitor->loops, access->source, &first,
                 &piece->extent, access->unchanged_since);
}

void dataflow_leave_loop(struct memory *memory, track_id track, struct open_loop *loop)
{
    vec_each (const struct deferred_access, access, &loop->deferred) {
        struct block *block = access->target.block;
        struct deferred_visitor deferred_visitor = {
            {resolve_piece}, memory, &memory->loops.items[track], loop, access};
        block->deferred--;
        history_visit(&memory->dataflow->histories, &block->history, block->life.size,
                      &access->extent, &deferred_visitor.visitor);
    }
    vec_free(&loop->deferred);
}

/* A block that is freed within a loop is not used again in the next iteration. */
static void resolve_accesses_to(struct memory *memory, struct open_loop *loop, struct block *block)
{
    size_t kept = 0;
    vec_each (const struct deferred_access, access, &loop->deferred) {
        if (access->target.block != block)
            loop->deferred.items[kept++] = *access;
        else if (access->source.sequence)
            add_edge(memory, access->source.context, &access->target, 0);
    }
    block->deferred -= loop->deferred.count - kept;
    loop->deferred.count = kept;
}

struct history *dataflow_release(struct memory *memory, struct block *block)
{
    for (size_t track = 0; block->deferred && track < memory->loops.count; track++)
        vec_each (struct open_loop, loop, &memory->loops.items[track])
            resolve_accesses_to(memory, loop, block);
    loops_release_block(memory, block);
    if (block->messages)
        overlap_windows_release_block(memory, block);
    struct history *history = block->history;
    block->history = NULL;
    return history;
}

void dataflow_forget(struct memory *memory, struct history *history)
{
    history_free(&memory->dataflow->histories, history);
}
