/* The list of the formats, and the choice among them. */
#include "base/alloc.h"
#include "import/formats/format.h"

/* Where two are equally likely, the earlier wins. */
#define FORMATS(X)           \
    X(cats_format)           \
    X(static_format)         \
    X(chrome_format)         \
    X(lackey_format)         \
    X(otf2_format)           \
    X(nsys_format)           \
    X(rocprof_format)        \
    X(perfetto_format)       \
    X(perf_format)           \
    X(perf_data_format)      \
    X(perf_stat_format)      \
    X(sniper_format)         \
    X(heaptrack_format)      \
    X(massif_format)         \
    X(dhat_format)           \
    X(callgrind_format)      \
    X(torch_snapshot_format) \
    X(drmemtrace_format)     \
    X(pinatrace_format)      \
    X(folded_format)         \
    X(skeleton_format)       \
    X(log_format)

#define DECLARE(name) extern const struct format name;
#define ADDRESS(name) &(name),

FORMATS(DECLARE)
static const struct format *const formats[] = {FORMATS(ADDRESS)};

const struct format *format_at(size_t index)
{
    return index < COUNT_OF(formats) ? formats[index] : NULL;
}

const struct format *format_named(const char *name)
{
    for (size_t at = 0; at < COUNT_OF(formats); at++)
        if (strcmp(formats[at]->name, name) == 0)
            return formats[at];
    return NULL;
}

const struct format *format_of(struct slice head)
{
    const struct format *best = NULL;
    enum confidence highest = NO_MATCH;
    for (size_t at = 0; at < COUNT_OF(formats); at++) {
        const enum confidence confidence = formats[at]->probe(head);
        if (confidence > highest) {
            best = formats[at];
            highest = confidence;
        }
    }
    return best;
}
