/* Gives the sampled processor time to the contexts that the replay has counted instructions for. */
#include "base/intern.h"
#include "base/varint.h"
#include "import/recorded/skeleton/reader.h"
#include "store/quirks.h"

enum {
    MOST_TAIL_CALLS = 3 /* in a row */
};

/* A tail call takes its caller off the sampled stack, but not off the replayed one. */
struct callees {
    struct intern keys; /* a context, a call site in it, and a function */
    VEC(context_id) nearest;
};

static void add_callees(struct callees *callees, const struct tallies *tallies, unsigned skipped)
{
    vec_each (struct tally *const, callee, &tallies->scopes) {
        const struct tally *call = *callee;
        for (unsigned up = 0; up < skipped && call->parent; up++)
            call = call->parent;
        if (!call->parent || !(*callee)->passes)
            continue;
        const context_id caller = tally_context(tallies, call->parent);
        if (intern_add(&callees->keys, INTERN_WORDS(caller, call->call_site, (*callee)->site)) >
            callees->nearest.count)
            vec_push(&callees->nearest, tally_context(tallies, *callee));
    }
}

static context_id context_of_call(struct sink *sink, const struct callees *callees,
                                  context_id caller, site_id call_site, site_id function)
{
    const uint32_t id = intern_find(&callees->keys, INTERN_WORDS(caller, call_site, function));
    return id && id <= callees->nearest.count ? callees->nearest.items[id - 1]
                                              : sink_context(sink, caller, function, call_site);
}

static context_id within_loops(struct skeleton_reader *reader, context_id function, uint32_t loop)
{
    if (loop == SKELETON_NONE)
        return function;
    const context_id outer =
        within_loops(reader, function, reader->skeleton.loops.items[loop].parent);
    return sink_context(reader->sink, outer, names_loop(&reader->names, loop), 0);
}

/* The replay has no times, so all samples stand at the start of the first thread. */
void samples_take(void *context, struct slice rest)
{
    struct skeleton_reader *reader = context;
    struct sink *sink = reader->sink;
    const track_id track = reader->threads.count ? reader->threads.items[0]->folding.track : 0;
    const struct skeleton_block *block = NULL;
    struct callees callees = {0};
    for (unsigned skipped = 0; reader->wants_events && skipped <= MOST_TAIL_CALLS; skipped++)
        vec_each (struct traced_thread *, thread, &reader->threads)
            add_callees(&callees, &(*thread)->tallies, skipped);
    context_id stack = 0;
    uint64_t offset = 0;
    for (uint64_t number, value; track && reader->wants_events && varint_take(&rest, &number) &&
                                 varint_take(&rest, &value) &&
                                 number <= reader->skeleton.blocks.count;) {
        if (number) {
            const site_id call_site = block ? names_ending(&reader->names, block) : 0;
            block = &reader->skeleton.blocks.items[number - 1];
            offset = MIN(value, block->last_offset);
            stack = context_of_call(sink, &callees, stack, call_site,
                                    names_function(&reader->names, block->function));
            stack = within_loops(reader, stack, block->loop);
        } else if (block) {
            const site_id statement = names_statement(&reader->names, block, (uint32_t)offset);
            sink_sample(sink, (struct moment){track, sink_context(sink, stack, statement, 0), 0},
                        sink_string(sink, slice_of(LINE_TIME_EVENT)), 1, value);
            sink_source(sink)->samples_time = true;
            block = NULL;
            stack = 0;
        }
    }
    intern_free(&callees.keys);
    vec_free(&callees.nearest);
}
