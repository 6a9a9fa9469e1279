#include "store/pack.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/file.h"

enum {
    WRITE_SIZE = 1 << 20
};

void pack_init(struct pack *pack, int descriptor, uint64_t size, const char *name,
               struct error *error)
{
    *pack = (struct pack){.descriptor = descriptor, .flushed = size, .name = name, .error = error};
}

void pack_init_scratch(struct pack *pack, struct error *error)
{
    pack_init(pack, -1, 0, "a scratch file under $TMPDIR", error);
    pack->is_scratch = true;
}

uint64_t pack_size(const struct pack *pack)
{
    return pack->flushed + pack->pending.length;
}

/* Completes the frame that was appended at `offset`. */
static struct frame_ref end_frame(struct pack *pack, uint64_t offset)
{
    if (pack->pending.length >= WRITE_SIZE && !pack->modified.tv_sec)
        pack_flush(pack);
    return (struct frame_ref){offset, pack_size(pack) - offset};
}

struct frame_ref pack_append(struct pack *pack, struct slice content)
{
    const uint64_t offset = pack_size(pack);
    frame_compress(&pack->framer, content, &pack->pending);
    return end_frame(pack, offset);
}

struct frame_ref pack_append_plain(struct pack *pack, struct slice bytes)
{
    const uint64_t offset = pack_size(pack);
    bytes_append(&pack->pending, bytes);
    return end_frame(pack, offset);
}

bool pack_flush(struct pack *pack)
{
    if (pack->is_scratch && pack->descriptor < 0 && !pack->error->failed)
        pack->descriptor = file_open_scratch(pack->error);
    if (!pack->error->failed && !file_write_all(pack->descriptor, bytes_slice(&pack->pending)))
        error_set_errno(pack->error, "cannot write %s", pack->name);
    if (!pack->is_scratch && pack->pending.length) {
        /* The disk may as well work now, and not only in the fsync() at the end. */
        sync_file_range(pack->descriptor, (off_t)pack->flushed, 0, SYNC_FILE_RANGE_WRITE);
        pack->checksum =
            crc32(pack->checksum, (const Bytef *)pack->pending.data, (uInt)pack->pending.length);
    }
    pack->flushed += pack->pending.length;
    pack->pending.length = 0;
    return !pack->error->failed;
}

bool pack_damaged(struct pack *pack, uint64_t offset)
{
    return error_set(pack->error, "%s is damaged at byte %" PRIu64 "; import the trace again",
                     pack->name, offset);
}

struct timespec file_modified(int descriptor)
{
    struct stat status;
    return fstat(descriptor, &status) == 0 ? status.st_mtim : (struct timespec){0};
}

bool file_is_unchanged(int descriptor, struct timespec modified, const char *name,
                       struct error *error)
{
    const struct timespec now = modified.tv_sec ? file_modified(descriptor) : modified;
    return (now.tv_sec == modified.tv_sec && now.tv_nsec == modified.tv_nsec) ||
           error_set(error, "%s has changed since it was opened; open it again", name);
}

static bool is_unchanged(struct pack *pack)
{
    return file_is_unchanged(pack->descriptor, pack->modified, pack->name, pack->error);
}

bool pack_read_plain(struct pack *pack, struct frame_ref frame, struct slice *bytes)
{
    const bool is_pending = frame.offset >= pack->flushed;
    const uint64_t end = pack->flushed + (is_pending ? pack->pending.length : 0);
    if (frame.offset >= end || frame.size > end - frame.offset)
        return pack_damaged(pack, frame.offset);

    if (is_pending)
        *bytes = (struct slice){pack->pending.data + (frame.offset - pack->flushed), frame.size};
    else if (file_read_at(pack->descriptor, frame.offset, frame.size, &pack->compressed))
        *bytes = bytes_slice(&pack->compressed);
    else
        return is_unchanged(pack) && error_set_errno(pack->error, "cannot read %s", pack->name);
    return is_unchanged(pack);
}

bool pack_read(struct pack *pack, struct frame_ref frame, struct slice *content)
{
    struct slice compressed = {0};
    if (!pack_read_plain(pack, frame, &compressed))
        return false;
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
