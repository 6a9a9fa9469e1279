#include "collect/x86/drain.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/vec.h"

_Static_assert(sizeof(struct channel) <= CHANNEL_SIZE, "the streams start after the channel");

bool drain_open(struct drain *drain, struct error *error)
{
    /* Only the pages that are written take memory. */
    drain->file = memfd_create("catscope-skeleton", MFD_CLOEXEC);
    if (drain->file < 0 || ftruncate(drain->file, (off_t)stream_offset(MOST_STREAMS)) != 0)
        return error_set_errno(error, "cannot make a memory file to share with the program");
    drain->channel = mmap(NULL, CHANNEL_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, drain->file, 0);
    if (drain->channel == MAP_FAILED)
        return error_set_errno(error, "cannot map memory to share with the program");
    drain->channel->recorder = getpid();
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
        drain->streams[number] = mmap(NULL, STREAM_SIZE, PROT_READ, MAP_SHARED, drain->file,
                                      (off_t)stream_offset(number));
        if (drain->streams[number] == MAP_FAILED)
            fatal("out of memory for the log of a thread");
    }
    return drain->streams[number];
}

static void copy_out(struct drain *drain, struct notice notice, struct output *output)
{
    /* A stray write by the program can corrupt the shared memory. */
    if (notice.stream >= MOST_STREAMS || notice.cursor > STREAM_SIZE)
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

void drain_rest(struct drain *drain, struct output *output)
{
    drain_announced(drain, output);
    /* The main thread, which usually ends the program, comes last. */
    for (uint32_t count = MIN(drain->channel->streams, MOST_STREAMS); count > 0; count--)
        copy_out(drain, (struct notice){count - 1, (uint32_t)stream_of(drain, count - 1)->cursor},
                 output);
}
