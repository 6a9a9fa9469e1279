#include "collect/llvm/edges/weights.h"

#include <dirent.h>

#include "base/alloc.h"
#include "base/file.h"
#include "collect/formats/edges.h"

/* Lines and folders may differ from one build to the next, so they are not in the key. */
static struct bytes identity_of(const struct counted_function *function)
{
    struct bytes key = {0};
    varint_append(&key, function->edges.count);
    bytes_append(&key, function->name);
    vec_each (const struct cfg_edge, edge, &function->graph.edges) {
        varint_append(&key, edge->from);
        varint_append(&key, edge->to);
    }
    return key;
}

static void add_function(struct weights *weights, const struct counted_function *function)
{
    struct bytes key = identity_of(function);
    const uint32_t id = intern_add(&weights->functions, bytes_slice(&key));
    bytes_free(&key);
    vec_extend(&weights->counts, id);
    double **counts = &weights->counts.items[id - 1];
    if (!*counts)
        *counts = NEW_ARRAY(double, function->edges.count);
    for (size_t at = 0; at < function->edges.count; at++)
        (*counts)[at] += (double)MAX((int64_t)function->edges.items[at].count, 0);
}

static void add_records(struct weights *weights, struct slice records, struct bytes *pieces)
{
    uint64_t clock = 0;
    uint64_t fields[LOG_MAX_FIELDS];
    for (struct log_record record; log_take_record(&records, &clock, fields, &record);) {
        if ((enum edges_kind)record.kind == LOG_EDGES_PIECE)
            bytes_append(pieces, record.text);
        if ((enum edges_kind)record.kind != LOG_EDGES_UNIT_END)
            continue;
        struct counted_unit unit = {0};
        const bool whole = counted_unit_read(&unit, bytes_slice(pieces));
        for (size_t at = 0; whole && at < unit.functions.count; at++)
            if (!unit.functions.items[at].by_blocks)
                add_function(weights, &unit.functions.items[at]);
        counted_unit_free(&unit);
        pieces->length = 0;
    }
}

static void add_log(struct weights *weights, struct slice rest)
{
    if (rest.length < LOG_HEADER_SIZE || !slice_starts_with(rest, LOG_MAGIC))
        return;
    struct bytes pieces = {0};
    const unsigned version = (uint8_t)rest.data[LOG_VERSION_OFFSET];
    rest = slice_after(rest, LOG_HEADER_SIZE);
    for (struct log_chunk chunk; log_take_chunk(&rest, version, &chunk) == LOG_CHUNK_WHOLE;)
        if (chunk.stream == LOG_PROCESS_STREAM)
            add_records(weights, chunk.content, &pieces);
    bytes_free(&pieces);
}

bool weights_read(struct weights *weights, const char *folder, struct error *error)
{
    enum {
        LARGEST_LOG = 1 << 30
    };
    DIR *listing = opendir(folder);
    if (!listing)
        return error_set_errno(error, "cannot read the weights in %s", folder);
    struct bytes log = {0};
    for (const struct dirent *entry; (entry = readdir(listing));) {
        char *path = path_join(folder, entry->d_name);
        if (slice_ends_with(slice_of(path), LOG_SUFFIX) && file_read_whole(path, LARGEST_LOG, &log))
            add_log(weights, bytes_slice(&log));
        free(path);
    }
    closedir(listing);
    bytes_free(&log);
    return weights->counts.count > 0 ||
           error_set(error, "%s holds no edge counts; record with --mode edges --keep DIR", folder);
}

const double *weights_of(const struct weights *weights, const struct counted_function *function)
{
    struct bytes key = identity_of(function);
    const uint32_t id = intern_find(&weights->functions, bytes_slice(&key));
    bytes_free(&key);
    return id ? weights->counts.items[id - 1] : NULL;
}

void weights_free(struct weights *weights)
{
    vec_each (double *, counts, &weights->counts)
        free(*counts);
    vec_free(&weights->counts);
    intern_free(&weights->functions);
}
