/*
 * Checksums would stop any damage before it reached the store's decoders, so this target damages
 * frames after they are unpacked. The linker's --wrap puts it between the readers and zstd.
 */
#include <stdlib.h>

#include "base/alloc.h"
#include "base/number.h"
#include "import/import.h"
#include "store/frame.h"
#include "tests/fuzz/parts.h"

/* An input is a byte that chooses the store, and then any number of these. */
struct edit {
    uint8_t frame;     /* in the order in which they are read */
    uint8_t offset[2]; /* little-endian; it wraps round at the end of the frame */
    uint8_t value;
};

/* Small, since each run reads a whole store, and different, so that every table has rows. */
static const char *const sources[] = {
    "tests/data/format-1/halo.catsdb",
    "tests/data/alloc_patterns.cats",
    "tests/data/workers.chrome.json",
    "tests/data/stencil-1.static.json",
    "tests/data/format-1/burst.catslog",
    "tests/data/format-1/edges.catslog",
    "tests/data/format-1/steps-traced.catslog.zst",
    "tests/data/skeleton/format-1/run.skeleton.zst",
    "tests/data/format-2/gpu.catsdb",
};

static struct slice pending_edits;
static uint8_t frames_read;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
bool __real_frame_decompress(struct framer *framer, struct slice frame, struct bytes *out);
bool __wrap_frame_decompress(struct framer *framer, struct slice frame, struct bytes *out);

bool __wrap_frame_decompress(struct framer *framer, struct slice frame, struct bytes *out)
{
    const bool unpacked = __real_frame_decompress(framer, frame, out);
    if (!unpacked || pending_edits.length == 0 || out->length == 0)
        return unpacked;
    const struct edit *edits = (const struct edit *)pending_edits.data;
    for (size_t at = 0; at < pending_edits.length / sizeof *edits; at++) {
        const size_t offset = edits[at].offset[0] + 256u * edits[at].offset[1];
        if (edits[at].frame == frames_read)
            out->data[offset % out->length] = (char)edits[at].value;
    }
    frames_read++;
    return true;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* The store of a source, which is imported on first use. The caller frees its path. */
static char *store_of(size_t source)
{
    char *path = fuzz_project_file(sources[source]);
    if (store_exists(path))
        return path;
    char *store = alloc_string(label_printf("%zu.catsdb", source).text);
    const struct import_request request = {
        .paths = (const char *[]){path}, .path_count = 1, .jobs = 1};
    struct error error = {0};
    fuzz_require(store_exists(store) || import_traces(&request, store, false, &error),
                 error.message);
    free(path);
    return store;
}

void fuzz_store(struct slice edits)
{
    if (edits.length == 0)
        return;
    char *path = store_of((uint8_t)edits.data[0] % COUNT_OF(sources));
    pending_edits = slice_after(edits, 1);
    frames_read = 0;
    struct store *store = store_open(path, &(struct error){0});
    if (store) {
        store_verify(store);
        fuzz_use_store(store);
    }
    store_close(store);
    pending_edits.length = 0;
    free(path);
}
