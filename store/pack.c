#include "store/pack.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/file.h"

enum {
    WRITE_SIZE = 1 << 20
};

void pack_init(struct pack *pack, int descriptor, uint64_t size, const char *name,
               struct error *error)
{
    *pack = (struct pack){.descriptor = descriptor, .flushed = size, .name = name, .error = error};
}

struct frame_ref pack_append(struct pack *pack, struct slice content)
{
    const size_t before = pack->pending.length;
    frame_compress(&pack->framer, content, &pack->pending);
    const struct frame_ref frame = {pack->flushed + before, pack->pending.length - before};
    if (pack->pending.length >= WRITE_SIZE)
        pack_flush(pack);
    return frame;
}

bool pack_flush(struct pack *pack)
{
    if (!pack->error->failed && !file_write_all(pack->descriptor, bytes_slice(&pack->pending)))
        error_set_errno(pack->error, "cannot write %s", pack->name);
    pack->flushed += pack->pending.length;
    pack->pending.length = 0;
    return !pack->error->failed;
}

bool pack_damaged(struct pack *pack, uint64_t offset)
{
    return error_set(pack->error, "%s is damaged at byte %" PRIu64 "; import the trace again",
                     pack->name, offset);
}

bool pack_read(struct pack *pack, struct frame_ref frame, struct slice *content)
{
    const bool is_pending = frame.offset >= pack->flushed;
    const uint64_t end = pack->flushed + (is_pending ? pack->pending.length : 0);
    if (frame.offset >= end || frame.size > end - frame.offset)
        return pack_damaged(pack, frame.offset);

    struct slice compressed;
    if (is_pending)
        compressed =
            (struct slice){pack->pending.data + (frame.offset - pack->flushed), frame.size};
    else if (file_read_at(pack->descriptor, frame.offset, frame.size, &pack->compressed))
        compressed = bytes_slice(&pack->compressed);
    else
        return error_set_errno(pack->error, "cannot read %s", pack->name);

    if (!frame_decompress(&pack->framer, compressed, &pack->content))
        return pack_damaged(pack, frame.offset);
    *content = bytes_slice(&pack->content);
    return true;
}

void pack_close(struct pack *pack)
{
    if (pack->descriptor >= 0)
        close(pack->descriptor);
    pack->descriptor = -1;
    bytes_free(&pack->pending);
    bytes_free(&pack->compressed);
    bytes_free(&pack->content);
    framer_free(&pack->framer);
}
