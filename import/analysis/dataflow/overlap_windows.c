/*
 * Finds overlap windows. A call that waits for messages could be delayed until the program touches
 * a received buffer or overwrites a sent one. Repeated calls before then, as in a loop over
 * neighbour ranks, count as one.
 */
#include "base/alloc.h"
#include "import/analysis/access/access.h"
#include "import/analysis/dataflow/dataflow.h"

enum {
    MOST_PENDING = 256
};

/* A message buffer that the program has not needed yet. */
struct pending {
    context_id call;
    track_id track;
    position at;
    struct block *block;
    struct interval offsets;
    bool received;
};

struct overlap_windows {
    VEC(struct pending) pending;
    struct map row_of_call; /* index + 1 */
    struct map callers;     /* by call and track */
};

struct overlap_windows *overlap_windows_create(void)
{
    return NEW(struct overlap_windows);
}

static void add_overlap_window(struct memory *memory, struct overlap_window window)
{
    struct overlap_windows *windows = memory->overlap_windows;
    struct model *model = memory->model;
    if (!map_get(&windows->row_of_call, window.call)) {
        vec_push(&model->overlap_windows, window);
        map_set(&windows->row_of_call, window.call, model->overlap_windows.count);
    }
    struct overlap_window *row =
        &model->overlap_windows.items[map_get(&windows->row_of_call, window.call) - 1];
    window.tracks = row->tracks + !map_get(&windows->callers, map_key(window.call, window.track));
    map_set(&windows->callers, map_key(window.call, window.track), 1);
    if (window.end - window.start < row->end - row->start)
        *row = window;
    row->tracks = window.tracks;
}

/* The first buffer that is needed ends the window of all messages of that call. */
static void end_overlap_window(struct memory *memory, struct pending needed, context_id needed_in,
                               position at)
{
    struct overlap_windows *windows = memory->overlap_windows;
    size_t kept = 0;
    vec_each (const struct pending, pending, &windows->pending) {
        if (pending->call != needed.call || pending->track != needed.track) {
            windows->pending.items[kept++] = *pending;
            continue;
        }
        needed.at = MAX(needed.at, pending->at);
        pending->block->messages--;
    }
    windows->pending.count = kept;
    add_overlap_window(memory,
                       (struct overlap_window){.call = needed.call,
                                               .needed_in = needed_in,
                                               .buffer = needed.block ? needed.block->buffer : 0,
                                               .received = needed.received,
                                               .track = needed.track,
                                               .start = needed.at,
                                               .end = MAX(at, needed.at)});
}

static bool is_same_buffer(const struct pending *a, const struct pending *b)
{
    return a->call == b->call && a->track == b->track && a->block == b->block &&
           a->offsets.start == b->offsets.start && a->offsets.end == b->offsets.end;
}

void overlap_windows_begin(struct memory *memory, const struct block_use *use)
{
    struct overlap_windows *windows = memory->overlap_windows;
    const struct pending message = {
        .call = use->context,
        .track = use->track,
        .at = memory->at,
        .block = use->block,
        .offsets = {use->extent.start, use->extent.end},
        .received = use->access->flags & ACCESS_WRITE,
    };
    /* A scalar may be used from a register, or from stack memory that the source does not trace. */
    const struct buffer *buffer = memory_buffer(memory, use->block ? use->block->buffer : 0);
    if (!use->block || buffer->kind == BUFFER_STACK || (use->block->region && buffer->minor) ||
        windows->pending.count == MOST_PENDING) {
        end_overlap_window(memory, message, message.call, memory->at);
        return;
    }
    vec_each (struct pending, pending, &windows->pending) {
        if (is_same_buffer(pending, &message)) {
            pending->at = message.at;
            return;
        }
    }
    vec_push(&windows->pending, message);
    use->block->messages++;
}

void overlap_windows_note_use(struct memory *memory, const struct block_use *use, position at)
{
    const struct interval offsets = {use->extent.start, extent_limit(&use->extent)};
    const bool changes = use->access->flags & (ACCESS_WRITE | ACCESS_UNSEEN);
    for (size_t next = 0; next < memory->overlap_windows->pending.count;) {
        const struct pending pending = memory->overlap_windows->pending.items[next++];
        if (pending.block == use->block && (changes || pending.received) &&
            interval_overlaps(pending.offsets, offsets)) {
            end_overlap_window(memory, pending, use->context, at);
            next = 0;
        }
    }
}

void overlap_windows_release_block(struct memory *memory, struct block *block)
{
    for (size_t next = 0; block->messages;) {
        const struct pending pending = memory->overlap_windows->pending.items[next++];
        if (pending.block == block) {
            end_overlap_window(memory, pending, 0, memory->at);
            next = 0;
        }
    }
}

void overlap_windows_finish(struct memory *memory)
{
    vec_free(&memory->overlap_windows->pending);
    map_free(&memory->overlap_windows->row_of_call);
    map_free(&memory->overlap_windows->callers);
    free(memory->overlap_windows);
}
