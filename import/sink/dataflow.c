/*
 * An edge runs from the last writer of some data to each later reader. A loop carries it when both
 * ends lie in one entry of the loop, but in different iterations.
 *
 * Where one body stands for all iterations, the second is never seen. A read of data from before
 * such a loop is therefore left undecided until the loop ends: if the body has by then written the
 * same data, every iteration but the first reads that instead.
 */
#include "base/alloc.h"
#include "import/sink/memory.h"

enum {
    HISTORY_BUDGET = 40 << 20,
    /* A body that is recorded once is short. This only bounds a trace that is not what it claims.
     */
    MAX_UNDECIDED = 1 << 16
};

struct dataflow {
    struct histories histories;
    struct intern edge_keys;
};

/* The earlier end of an edge. */
struct origin {
    context_id context;
    uint64_t sequence; /* 0 if there is none */
};

/* The later end. */
struct arrival {
    struct block *block;
    context_id context;
    position at;
    uint64_t bytes;
    bool approximate;
};

struct undecided_read {
    struct origin writer;
    struct arrival reader;
    struct extent extent;
};

struct dataflow *dataflow_create(void)
{
    struct dataflow *dataflow = NEW(struct dataflow);
    dataflow->histories.budget = HISTORY_BUDGET;
    return dataflow;
}

void dataflow_free(struct dataflow *dataflow)
{
    vec_free(&dataflow->histories.pieces);
    intern_free(&dataflow->edge_keys);
    free(dataflow);
}

static void add_edge(struct memory *memory, enum edge_kind kind, context_id from,
                     const struct arrival *to, context_id carrier)
{
    struct model *model = memory->model;
    const buffer_id buffer = to->block->buffer;
    const uint32_t id =
        intern_add(&memory->dataflow->edge_keys,
                   INTERN_WORDS(map_key(from, to->context), map_key(buffer, carrier), kind));
    if (id > model->edges.count)
        vec_push(&model->edges, (struct edge){.kind = kind,
                                              .from = from,
                                              .to = to->context,
                                              .buffer = buffer,
                                              .carrier = carrier,
                                              .first = to->at});
    struct edge *edge = &model->edges.items[id - 1];
    edge->bytes = figure_add(edge->bytes, to->bytes);
    edge->approximate = edge->approximate || to->approximate;
    edge->first = MIN(edge->first, to->at);
    edge->last = MAX(edge->last, to->at);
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

static void connect(struct memory *memory, const loop_stack *loops, enum edge_kind kind,
                    struct origin from, const struct arrival *to)
{
    if (from.sequence)
        add_edge(memory, kind, from.context, to, carrier_of(memory->model, loops, from));
}

/* Adds the edge of a read, unless the end of some open loop must decide it. */
static void settle_read(struct memory *memory, loop_stack *loops, const struct undecided_read *read)
{
    const uint64_t newest = MAX(read->writer.sequence, read->reader.block->life.birth_sequence);
    for (size_t at = loops->count; at-- > 0 && newest < loops->items[at].entry_sequence;) {
        struct open_loop *loop = &loops->items[at];
        if (loop->recorded_once && loop->undecided.count < MAX_UNDECIDED) {
            vec_push(&loop->undecided, *read);
            read->reader.block->undecided_reads++;
            return;
        }
    }
    connect(memory, loops, EDGE_READ_AFTER_WRITE, read->writer, &read->reader);
}

static void take_piece(struct memory *memory, const struct use *use,
                       const struct history_piece *piece)
{
    loop_stack *loops = &memory->loops.items[use->track];
    struct history_cell *cell = piece->cell;
    const struct origin writer = {cell->writer, cell->write_sequence};
    const struct arrival arrival = {
        .block = use->block,
        .context = use->context,
        .at = memory->at,
        .bytes = use->bytes == UNKNOWN || use->extent.stated
                     ? UNKNOWN
                     : figure_multiply(piece->length, use->weight),
        .approximate = piece->approximate || use->whole_buffer,
    };

    neighbours_take(memory, use, piece);
    if (use->access->flags & ACCESS_WRITE) {
        const struct origin reader = {cell->reader, cell->read_sequence};
        connect(memory, loops, EDGE_WRITE_AFTER_WRITE, writer, &arrival);
        connect(memory, loops, EDGE_WRITE_AFTER_READ, reader, &arrival);
        *cell = (struct history_cell){.writer = use->context, .write_sequence = memory->sequence};
    } else {
        const struct extent extent = {piece->start, piece->start + piece->length,
                                      use->extent.stated};
        settle_read(memory, loops, &(struct undecided_read){writer, arrival, extent});
        gaps_note_read(memory, use, piece);
        cell->reader = use->context;
        cell->read_sequence = memory->sequence;
    }
}

void dataflow_add(struct memory *memory, const struct use *use)
{
    struct histories *histories = &memory->dataflow->histories;
    history_find(histories, &use->block->history, use->extent);
    vec_each (const struct history_piece, piece, &histories->pieces)
        take_piece(memory, use, piece);
}

/* Gives the later iterations of a read to the writers in `loop`, and leaves it the rest. */
static void carry(struct memory *memory, const struct open_loop *loop, struct undecided_read *read)
{
    const uint64_t iterations = loop->folded_iterations;
    const bool counted = iterations != UNKNOWN && read->reader.bytes != UNKNOWN;
    if (iterations < 2)
        return;
    const uint64_t reads_of_each_byte =
        counted ? read->reader.bytes / (read->extent.end - read->extent.start) : 0;

    struct histories *histories = &memory->dataflow->histories;
    history_find(histories, &read->reader.block->history, read->extent);
    vec_each (const struct history_piece, piece, &histories->pieces) {
        if (piece->cell->write_sequence < loop->entry_sequence)
            continue;
        struct arrival later = read->reader;
        later.approximate = later.approximate || piece->approximate || !counted;
        if (counted) {
            later.bytes = reads_of_each_byte / iterations * (iterations - 1) * piece->length;
            read->reader.bytes -= later.bytes;
        } else {
            later.bytes = read->reader.bytes = UNKNOWN;
        }
        add_edge(memory, EDGE_READ_AFTER_WRITE, piece->cell->writer, &later, loop->context);
    }
}

void dataflow_leave_loop(struct memory *memory, track_id track, struct open_loop *loop)
{
    vec_each (struct undecided_read, read, &loop->undecided) {
        read->reader.block->undecided_reads--;
        carry(memory, loop, read);
        settle_read(memory, &memory->loops.items[track], read);
    }
    vec_free(&loop->undecided);
}

/* A block that is freed within a loop is not read again in the next iteration. */
static void decide_reads_of(struct memory *memory, struct open_loop *loop, struct block *block)
{
    size_t kept = 0;
    vec_each (const struct undecided_read, read, &loop->undecided) {
        if (read->reader.block != block)
            loop->undecided.items[kept++] = *read;
        else if (read->writer.sequence)
            add_edge(memory, EDGE_READ_AFTER_WRITE, read->writer.context, &read->reader, 0);
    }
    block->undecided_reads -= loop->undecided.count - kept;
    loop->undecided.count = kept;
}

struct history *dataflow_release(struct memory *memory, struct block *block)
{
    for (size_t track = 0; block->undecided_reads && track < memory->loops.count; track++)
        vec_each (struct open_loop, loop, &memory->loops.items[track])
            decide_reads_of(memory, loop, block);
    struct history *history = block->history;
    block->history = NULL;
    return history;
}

void dataflow_forget(struct memory *memory, struct history *history)
{
    history_free(&memory->dataflow->histories, history);
}
