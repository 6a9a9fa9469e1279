#include "collect/x86/drain.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/vec.h"

_Static_assert(sizeof(struct channel) <= CHANNEL_SIZE, "the streams start after the channel");

bool drain_open(struct drain *drain, uint32_t counters, struct error *error)
{
    /* Only the pages that are written take memory. */
    drain->file = memfd_create("catscope-skeleton", MFD_CLOEXEC);
    if (drain->file < 0 ||
        ftruncate(drain->file, (off_t)stream_offset(counters, MOST_STREAMS)) != 0)
        return error_set_errno(error, "cannot make a memory file to share with the program");
    drain->channel = mmap(NULL, CHANNEL_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, drain->file, 0);
    if (drain->channel == MAP_FAILED)
        return error_set_errno(error, "cannot map memory to share with the program");
    drain->channel->recorder = getpid();
    drain->counters = drain->channel->counters = counters;
    return true;
}

struct label drain_path(const struct drain *drain)
{
    /* The environment is on the stack, so a fixed length keeps stack addresses repeatable. */
    static const char slashes[] = "////////////////////////////////";
    const struct label path = label_printf("/proc/%d/fd/%d", (int)getpid(), drain->file);
    return label_printf("%s%s", &slashes[strlen(path.text)], path.text);
}

static const struct stream *stream_of(struct drain *drain, uint32_t number)
{
    if (!drain->streams[number]) {
        drain->streams[number] = mmap(NULL, stream_size(drain->counters), PROT_READ, MAP_SHARED,
                                      drain->file, (off_t)stream_offset(drain->counters, number));
        if (drain->streams[number] == MAP_FAILED)
            fatal("out of memory for the log of a thread");
    }
    return drain->streams[number];
}

static void copy_out(struct drain *drain, struct notice notice, struct output *output)
{
    /* A stray write by the program can corrupt the shared memory. */
    if (notice.stream >= MOST_STREAMS || notice.cursor > CHUNKS_SIZE)
        return;
    uint32_t *copied = &drain->copied[notice.stream];
    const uint32_t chunk = notice.cursor / CHUNK_SPACING;
    const uint32_t start = chunk * CHUNK_SPACING + CHUNK_START;
    const uint32_t from = *copied / CHUNK_SPACING == chunk ? MAX(*copied, start) : start;
    if (notice.cursor > from)
        output_piece(output, PIECE_RECORDS, notice.stream,
                     (struct slice){(const char *)stream_of(drain, notice.stream) + from,
                                    notice.cursor - from});
    *copied = notice.cursor;
}

bool drain_announced(struct drain *drain, struct output *output)
{
    struct channel *channel = drain->channel;
    const uint64_t first = channel->taken;
    const uint64_t end = MIN(channel->queued, first + QUEUE_LENGTH);
    for (uint64_t at = first; at < end; at++) {
        copy_out(drain, channel->queue[at % QUEUE_LENGTH], output);
        channel->taken = at + 1;
    }
    return end > first;
}

static void add_record(struct bytes *records, enum log_tag tag, const uint64_t *values,
                       size_t count)
{
    bytes_append(records, (struct slice){(const char *)&(uint16_t){(uint16_t)(2 * tag)}, TAG_SIZE});
    bytes_append(records, (struct slice){(const char *)values, count * sizeof *values});
}

/* A thread that ends in a gap has not logged its counts. */
static void copy_counts(struct drain *drain, uint32_t number, struct output *output)
{
    const struct watch *watch = watch_of(stream_of(drain, number));
    struct bytes records = {0};
    for (uint32_t block = 0; block < drain->counters; block++)
        if (block_count(&watch->counters[block]))
            add_record(&records, TAG_COUNT,
                       (const uint64_t[]){block, block_count(&watch->counters[block])}, 2);
    if (records.length) {
        add_record(&records, TAG_GAP, (const uint64_t[]){watch->flags}, 1);
        output_piece(output, PIECE_RECORDS, number, bytes_slice(&records));
    }
    bytes_free(&records);
}

void drain_rest(struct drain *drain, struct output *output)
{
    drain_announced(drain, output);
    /* The main thread, which usually ends the program, comes last. */
    for (uint32_t count = MIN(drain->channel->streams, MOST_STREAMS); count > 0; count--) {
        copy_out(drain, (struct notice){count - 1, (uint32_t)stream_of(drain, count - 1)->cursor},
                 output);
        copy_counts(drain, count - 1, output);
    }
}
