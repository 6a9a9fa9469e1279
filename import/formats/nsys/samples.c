/* CPU samples, joined to their stacks. */
#include "import/formats/nsys/reader.h"

#ifdef HAVE_SQLITE3

#include "base/file.h"
#include "base/symbols/frames.h"
#include "import/frames/demangle.h"

enum {
    SAMPLE_ID,
    SAMPLE_TIME,
    SAMPLE_THREAD,
    SAMPLE_ON_CPU
};

enum {
    FRAME_SAMPLE_ID,
    FRAME_DEPTH,
    FRAME_SYMBOL,
    FRAME_MODULE,
    FRAME_UNRESOLVED
};

struct stacks {
    struct nsys_rows frames; /* by sample, outermost first */
    bool has_frame;
    struct map site_of_frame; /* by the ids of symbol and module */
};

/* An address without a symbol is named after its module, without the folder, which is private. */
static site_id define_frame(const struct nsys_rows *frames)
{
    struct nsys_reader *reader = frames->reader;
    const struct slice module = nsys_string(frames, FRAME_MODULE);
    const char *module_name = path_base(module.data);
    struct site site = {.runtime = module_is_runtime(module)};
    reader->name.length = 0;
    bytes_printf(&reader->name, *module_name == '[' ? "%s" : "[%s]",
                 *module_name ? module_name : "unknown");

    const struct slice symbol = nsys_string(frames, FRAME_SYMBOL);
    if (symbol.length && !nsys_integer(frames, FRAME_UNRESOLVED))
        demangle(symbol, &reader->name);
    site.name = sink_string(reader->sink, bytes_slice(&reader->name));
    site.runtime |= function_is_runtime(bytes_slice(&reader->name));
    return sink_site(reader->sink, &site, 0);
}

static site_id site_of_frame(struct stacks *stacks)
{
    const uint64_t key = map_key((uint32_t)nsys_integer(&stacks->frames, FRAME_SYMBOL),
                                 (uint32_t)nsys_integer(&stacks->frames, FRAME_MODULE));
    if (!map_get(&stacks->site_of_frame, key))
        map_set(&stacks->site_of_frame, key, define_frame(&stacks->frames));
    return (site_id)map_get(&stacks->site_of_frame, key);
}

/* Samples must be asked for in the order of their ids. */
static context_id stack_of(struct stacks *stacks, int64_t sample)
{
    struct sink *sink = stacks->frames.reader->sink;
    context_id stack = 0;
    while (stacks->has_frame && nsys_integer(&stacks->frames, FRAME_SAMPLE_ID) <= sample) {
        if (nsys_integer(&stacks->frames, FRAME_SAMPLE_ID) == sample)
            stack = sink_context(sink, stack, site_of_frame(stacks), 0);
        stacks->has_frame = nsys_next(&stacks->frames);
    }
    if (stack)
        return stack;
    const struct site unknown = {.name = sink_string(sink, slice_of("[unknown]"))};
    return sink_context(sink, 0, sink_site(sink, &unknown, 0), 0);
}

void nsys_read_samples(struct nsys_reader *reader)
{
    static const char *const sample_columns[] = {"id", "start", "globalTid", "cpuCycles", NULL};
    static const char *const frame_columns[] = {"id",     "stackDepth", "symbol",
                                                "module", "unresolved", NULL};
    static const struct nsys_query samples = {.table = "COMPOSITE_EVENTS",
                                              .columns = sample_columns,
                                              .required = SAMPLE_ON_CPU,
                                              .order = "1"};
    static const struct nsys_query frames = {.table = "SAMPLING_CALLCHAINS",
                                             .columns = frame_columns,
                                             .required = FRAME_MODULE,
                                             .order = "1, 2 DESC"};

    struct source *source = sink_source(reader->sink);
    struct stacks stacks = {.frames = nsys_select(reader, &frames)};
    stacks.has_frame = nsys_next(&stacks.frames);
    for (struct nsys_rows rows = nsys_select(reader, &samples); nsys_next(&rows);) {
        sink_count_records(reader->sink, 1);
        source->scopes = MAX(source->scopes, EVIDENCE_SAMPLED);
        const struct moment moment = {
            .track = nsys_thread(reader, nsys_integer(&rows, SAMPLE_THREAD)),
            .stack = stack_of(&stacks, nsys_integer(&rows, SAMPLE_ID)),
            .time = nsys_time(&rows, SAMPLE_TIME),
        };
        /* A stack without cycles was taken as its thread left the CPU, not by the timer. */
        const bool on_cpu =
            nsys_is_null(&rows, SAMPLE_ON_CPU) || nsys_integer(&rows, SAMPLE_ON_CPU);
        const char *event = on_cpu ? "cpu" : "context-switch";
        sink_sample(reader->sink, moment, sink_string(reader->sink, slice_of(event)), 1, 1);
    }
    nsys_stop(&stacks.frames);
    map_free(&stacks.site_of_frame);
}

#endif
