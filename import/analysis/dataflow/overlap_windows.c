/*
 * A call that waits for messages could wait later: until something touches what it received, or
 * changes what it sent. Visits that follow each other before that, as in a loop over neighbours,
 * count as one.
 */
#include "base/alloc.h"
#include "import/analysis/memory.h"

enum {
    MOST_PENDING = 256
};

/* The buffer of a message that nothing has needed yet. */
struct pending {
    context_id call;
    track_id track;
    position at;
    struct block *block;
    struct interval offsets;
    bool received;
};

struct slacks {
    VEC(struct pending) pending;
    struct map row_of_call; /* index + 1 */
    struct map callers;     /* by call and track */
};

struct slacks *slacks_create(void)
{
    return NEW(struct slacks);
}

static void add_slack(struct memory *memory, struct slack slack)
{
    struct slacks *slacks = memory->slacks;
    struct model *model = memory->model;
    if (!map_get(&slacks->row_of_call, slack.call)) {
        vec_push(&model->slacks, slack);
        map_set(&slacks->row_of_call, slack.call, model->slacks.count);
    }
    struct slack *row = &model->slacks.items[map_get(&slacks->row_of_call, slack.call) - 1];
    slack.tracks = row->tracks + !map_get(&slacks->callers, map_key(slack.call, slack.track));
    map_set(&slacks->callers, map_key(slack.call, slack.track), 1);
    if (slack.end - slack.start < row->end - row->start)
        *row = slack;
    row->tracks = slack.tracks;
}

/* One buffer that is needed ends the slack of all that the call waits for. */
static void end_slack(struct memory *memory, struct pending needed, context_id needed_in,
                      position at)
{
    struct slacks *slacks = memory->slacks;
    size_t kept = 0;
    vec_each (const struct pending, pending, &slacks->pending) {
        if (pending->call != needed.call || pending->track != needed.track) {
            slacks->pending.items[kept++] = *pending;
            continue;
        }
        needed.at = MAX(needed.at, pending->at);
        pending->block->messages--;
    }
    slacks->pending.count = kept;
    add_slack(memory, (struct slack){.call = needed.call,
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

void slacks_begin(struct memory *memory, const struct use *use)
{
    struct slacks *slacks = memory->slacks;
    const struct pending message = {
        .call = use->context,
        .track = use->track,
        .at = memory->at,
        .block = use->block,
        .offsets = {use->extent.start, use->extent.end},
        .received = use->access->flags & ACCESS_WRITE,
    };
    /* A scalar may be used from a register or a part of the stack that the source does not show. */
    const struct buffer *buffer =
        &memory->model->buffers.items[use->block ? use->block->buffer : 0];
    if (!use->block || buffer->kind == BUFFER_STACK || (use->block->region && buffer->minor) ||
        slacks->pending.count == MOST_PENDING) {
        end_slack(memory, message, message.call, memory->at);
        return;
    }
    vec_each (struct pending, pending, &slacks->pending) {
        if (is_same_buffer(pending, &message)) {
            pending->at = message.at;
            return;
        }
    }
    vec_push(&slacks->pending, message);
    use->block->messages++;
}

void slacks_note_use(struct memory *memory, const struct use *use, position at)
{
    const struct interval offsets = {use->extent.start, extent_limit(&use->extent)};
    const bool changes = use->access->flags & (ACCESS_WRITE | ACCESS_UNSEEN);
    for (size_t next = 0; next < memory->slacks->pending.count;) {
        const struct pending pending = memory->slacks->pending.items[next++];
        if (pending.block == use->block && (changes || pending.received) &&
            interval_overlaps(pending.offsets, offsets)) {
            end_slack(memory, pending, use->context, at);
            next = 0;
        }
    }
}

void slacks_release_block(struct memory *memory, struct block *block)
{
    for (size_t next = 0; block->messages;) {
        const struct pending pending = memory->slacks->pending.items[next++];
        if (pending.block == block) {
            end_slack(memory, pending, 0, memory->at);
            next = 0;
        }
    }
}

void slacks_finish(struct memory *memory)
{
    vec_free(&memory->slacks->pending);
    map_free(&memory->slacks->row_of_call);
    map_free(&memory->slacks->callers);
    free(memory->slacks);
}
