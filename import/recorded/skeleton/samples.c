/* Gives the sampled processor time to the contexts that the replay has counted instructions for. */
#include "base/varint.h"
#include "import/recorded/skeleton/reader.h"
#include "store/quirks.h"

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
    context_id stack = 0;
    uint64_t offset = 0;
    for (uint64_t number, value; track && reader->wants_events && varint_take(&rest, &number) &&
                                 varint_take(&rest, &value) &&
                                 number <= reader->skeleton.blocks.count;) {
        if (number) {
            const site_id call_site = block ? names_ending(&reader->names, block) : 0;
            block = &reader->skeleton.blocks.items[number - 1];
            offset = MIN(value, block->last_offset);
            stack = sink_context(sink, stack, names_function(&reader->names, block->function),
                                 call_site);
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
}
