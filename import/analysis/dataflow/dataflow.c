/*
 * An edge runs from the last writer of some data to each later reader. A loop carries it when both
 * ends lie in one entry of the loop, but in different iterations.
 *
 * Where one body stands for all iterations, the second is never seen. A read of data from before
 * such a loop is therefore left undecided until the loop ends: if the body has by then written the
 * same data, every iteration but the first reads that instead. A fold treats writes likewise.
 */
#include "base/alloc.h"
#include "import/analysis/memory.h"

enum {
    HISTORY_BUDGET = 40 << 20,
    /* A body that is recorded once is short. This only bounds a trace that is not what it claims.
     */
    MAX_UNDECIDED = 1 << 16
};

/* What is doubtful about the cells that name a context. */
enum doubt {
    DOUBTFUL_WRITER = 1,
    DOUBTFUL_READER = 2
};

struct dataflow {
    struct histories histories;
    struct intern edge_keys;
    struct map doubts; /* by context and buffer */
};

/* The earlier end of an edge. */
struct origin {
    context_id context;
    uint64_t sequence; /* 0 if there is none */
};

/* The later end. */
struct arrival {
    enum edge_kind kind;
    struct block *block;
    context_id context;
    struct interval when;
    uint64_t bytes;
    bool approximate;
};

struct undecided_access {
    struct origin origin;
    struct arrival arrival;
    struct extent extent;
    uint64_t unchanged_since; /* no later access bears on its origin */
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
        if (map_get(&dataflow->doubts, map_key(edge->from, edge->buffer)) &
            (edge->kind == EDGE_WRITE_AFTER_READ ? DOUBTFUL_READER : DOUBTFUL_WRITER))
            edge->approximate = true;
    intern_free(&dataflow->edge_keys);
    map_free(&dataflow->doubts);
    free(dataflow);
}

static void add_edge(struct memory *memory, context_id from, const struct arrival *to,
                     context_id carrier)
{
    struct model *model = memory->model;
    struct dataflow *dataflow = memory->dataflow;
    const buffer_id buffer = to->block->buffer;
    const uint32_t id =
        intern_add(&dataflow->edge_keys,
                   INTERN_WORDS(map_key(from, to->context), map_key(buffer, carrier), to->kind));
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
                             struct origin origin)
{
    for (size_t at = loops->count; at-- > 0;) {
        const struct open_loop *loop = &loops->items[at];
        if (origin.sequence < loop->entry_sequence)
            continue;
        /* Another thread may have written during the loop without being in it. */
        const bool carried = origin.sequence < loop->iteration_sequence &&
                             model_is_within(model, origin.context, loop->context);
        return carried ? loop->context : 0;
    }
    return 0;
}

static struct origin origin_in(const struct history_cell *cell, enum edge_kind kind)
{
    return kind == EDGE_WRITE_AFTER_READ ? (struct origin){cell->reader, cell->read_sequence}
                                         : (struct origin){cell->writer, cell->write_sequence};
}

/* The innermost loop whose later iterations may give an arrival another origin, or NULL. */
static struct open_loop *deciding_loop(loop_stack *loops, const struct arrival *arrival,
                                       uint64_t unchanged_since)
{
    const uint64_t newest = MAX(unchanged_since, arrival->block->life.birth_sequence);
    for (size_t at = loops->count; at-- > 0 && newest < loops->items[at].entry_sequence;) {
        struct open_loop *loop = &loops->items[at];
        if (!loop->recorded_once ||
            (loop->folded_iterations == UNKNOWN && arrival->kind != EDGE_READ_AFTER_WRITE))
            continue;
        if (loop->undecided.count < MAX_UNDECIDED)
            return loop;
        arrival->block->hides_gaps = true;
    }
    return NULL;
}

/* Adds the edge of an arrival, unless the end of some open loop must decide it. */
static void settle(struct memory *memory, loop_stack *loops, struct origin origin,
                   const struct arrival *arrival, const struct extent *extent,
                   uint64_t unchanged_since)
{
    struct open_loop *loop = deciding_loop(loops, arrival, unchanged_since);
    if (loop) {
        vec_push(&loop->undecided,
                 (struct undecided_access){origin, *arrival, *extent, unchanged_since});
        arrival->block->undecided++;
    } else if (origin.sequence) {
        add_edge(memory, origin.context, arrival, carrier_of(memory->model, loops, origin));
    }
}

static void add_doubt(struct dataflow *dataflow, context_id context, buffer_id buffer,
                      enum doubt doubt)
{
    const uint64_t key = map_key(context, buffer);
    map_set(&dataflow->doubts, key, map_get(&dataflow->doubts, key) | doubt);
}

/* Either the use or what it is about to replace in the cell may be the true origin of later edges.
 */
static void doubt_cell(struct dataflow *dataflow, const struct use *use,
                       const struct history_cell *cell)
{
    const bool write = use->access->flags & ACCESS_WRITE;
    const buffer_id buffer = use->block->buffer;
    add_doubt(dataflow, use->context, buffer, write ? DOUBTFUL_WRITER : DOUBTFUL_READER);
    if (cell->read_sequence)
        add_doubt(dataflow, cell->reader, buffer, DOUBTFUL_READER);
    if (write && cell->write_sequence)
        add_doubt(dataflow, cell->writer, buffer, DOUBTFUL_WRITER);
}

struct taker {
    struct history_visitor visitor;
    struct memory *memory;
    const struct use *use;
};

static void take_piece(struct history_visitor *visitor, const struct history_piece *piece)
{
    struct memory *memory = ((struct taker *)visitor)->memory;
    const struct use *use = ((struct taker *)visitor)->use;
    const bool write = use->access->flags & ACCESS_WRITE;
    loop_stack *loops = &memory->loops.items[use->track];
    struct history_cell *cell = piece->cell;
    struct arrival arrival = {
        .kind = write ? EDGE_WRITE_AFTER_WRITE : EDGE_READ_AFTER_WRITE,
        .block = use->block,
        .context = use->context,
        .when = use->when,
        .bytes = use_bytes_in(use, piece),
        .approximate = piece->approximate || use->whole_buffer || use->vague,
    };

    neighbours_take(memory, use, piece);
    if (use->vague || use->unordered)
        doubt_cell(memory->dataflow, use, cell);
    settle(memory, loops, origin_in(cell, arrival.kind), &arrival, &piece->extent,
           cell->write_sequence);
    /* What a vague write leaves out may still be read. */
    if (!write || use->vague)
        gaps_note_read(memory, use->block, piece);
    if (write) {
        arrival.kind = EDGE_WRITE_AFTER_READ;
        settle(memory, loops, origin_in(cell, arrival.kind), &arrival, &piece->extent,
               MAX(cell->write_sequence, cell->read_sequence));
        *cell = (struct history_cell){.writer = use->context, .write_sequence = memory->sequence};
    } else {
        cell->reader = use->context;
        cell->read_sequence = memory->sequence;
    }
}

void dataflow_add(struct memory *memory, const struct use *use)
{
    struct dataflow *dataflow = memory->dataflow;
    /* Between two samples, anyone may have written. */
    if (memory->model->overview.source.accesses == EVIDENCE_SAMPLED)
        return;
    neighbours_note_use(memory, use);
    struct taker taker = {{take_piece}, memory, use};
    history_visit(&dataflow->histories, &use->block->history, use->block->life.size, &use->extent,
                  &taker.visitor);
}

struct decider {
    struct history_visitor visitor;
    struct memory *memory;
    loop_stack *loops;
    const struct open_loop *loop;
    const struct undecided_access *access;
};

/* Gives the later iterations of an access to what the loop did last, and settles the first. */
static void decide_piece(struct history_visitor *visitor, const struct history_piece *piece)
{
    const struct decider *decider = (const struct decider *)visitor;
    const struct undecided_access *access = decider->access;
    const struct open_loop *loop = decider->loop;
    struct arrival first = access->arrival;
    first.bytes =
        count_share(first.bytes, extent_size(&piece->extent), extent_size(&access->extent));
    if (first.kind == EDGE_READ_AFTER_WRITE)
        gaps_note_read(decider->memory, first.block, piece);

    if (piece->cell->write_sequence >= loop->entry_sequence && loop->folded_iterations > 1) {
        const bool counted = loop->folded_iterations != UNKNOWN && first.bytes != UNKNOWN;
        const struct origin origin = origin_in(piece->cell, first.kind);
        struct arrival later = first;
        later.approximate = later.approximate || piece->approximate || !counted;
        first.bytes = counted ? first.bytes / loop->folded_iterations : UNKNOWN;
        later.bytes = counted ? later.bytes - first.bytes : UNKNOWN;
        if (origin.sequence)
            add_edge(decider->memory, origin.context, &later, loop->context);
    }
    settle(decider->memory, decider->loops, access->origin, &first, &piece->extent,
           access->unchanged_since);
}

void dataflow_leave_loop(struct memory *memory, track_id track, struct open_loop *loop)
{
    vec_each (const struct undecided_access, access, &loop->undecided) {
        struct block *block = access->arrival.block;
        struct decider decider = {
            {decide_piece}, memory, &memory->loops.items[track], loop, access};
        block->undecided--;
        history_visit(&memory->dataflow->histories, &block->history, block->life.size,
                      &access->extent, &decider.visitor);
    }
    vec_free(&loop->undecided);
}

/* A block that is freed within a loop is not used again in the next iteration. */
static void decide_accesses_to(struct memory *memory, struct open_loop *loop, struct block *block)
{
    size_t kept = 0;
    vec_each (const struct undecided_access, access, &loop->undecided) {
        if (access->arrival.block != block)
            loop->undecided.items[kept++] = *access;
        else if (access->origin.sequence)
            add_edge(memory, access->origin.context, &access->arrival, 0);
    }
    block->undecided -= loop->undecided.count - kept;
    loop->undecided.count = kept;
}

struct history *dataflow_release(struct memory *memory, struct block *block)
{
    for (size_t track = 0; block->undecided && track < memory->loops.count; track++)
        vec_each (struct open_loop, loop, &memory->loops.items[track])
            decide_accesses_to(memory, loop, block);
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
