#include "import/input/unpack.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/alloc.h"
#include "base/slice.h"
#include "base/vec.h"

enum {
    LEAST_BUFFER_SIZE = 4096,
    MOST_PACKED_SIZE = 128 * 1024,
    MAGIC_SIZE = 4,
    GZIP_WINDOW_BITS = 15 + 16,
    /* Accepts what `zstd --long=31` writes. */
    ZSTD_WINDOW_BITS = 31
};

enum packing {
    PACKING_NONE,
    PACKING_GZIP,
    PACKING_ZSTD
};

struct unpacker {
    int descriptor;
    const char *name;
    struct error *error;
    struct unpacker_status status;
    enum packing packing;
    bool within_stream; /* a gzip member or zstd frame has begun and not ended */
    z_stream gzip;
    ZSTD_DCtx *zstd;
    struct slice unread;
    char *packed;
    size_t packed_size;
};

static size_t read_file(struct unpacker *unpacker, char *out, size_t size)
{
    const ssize_t got = read(unpacker->descriptor, out, size);
    if (got < 0 && errno == EINTR) /* Only the signals that ask us to stop interrupt a read. */
        error_set(unpacker->error, "interrupted");
    else if (got < 0)
        error_set_errno(unpacker->error, "cannot read %s", unpacker->name);
    else
        unpacker->status.bytes_read += (size_t)got;
    return got < 0 ? 0 : (size_t)got;
}

static enum packing packing_of(struct slice head)
{
    if (slice_starts_with(head, "\x1f\x8b"))
        return PACKING_GZIP;
    /* pzstd starts its output with a skippable frame. */
    const bool skippable = head.length >= MAGIC_SIZE && (head.data[0] & 0xf0) == 0x50 &&
                           slice_starts_with(slice_after(head, 1), "\x2a\x4d\x18");
    return skippable || slice_starts_with(head, "\x28\xb5\x2f\xfd") ? PACKING_ZSTD : PACKING_NONE;
}

size_t unpacker_buffer_size(const struct unpacker *unpacker, size_t most)
{
    const uint64_t size = unpacker->status.file_size;
    if (size == 0 || size >= most || unpacker->status.packed)
        return most;
    return MAX((size_t)size, (size_t)LEAST_BUFFER_SIZE);
}

struct unpacker *unpacker_create(int descriptor, const char *name, struct error *error)
{
    struct unpacker *unpacker = NEW(struct unpacker);
    unpacker->descriptor = descriptor;
    unpacker->name = name;
    unpacker->error = error;
    struct stat status;
    if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode))
        unpacker->status.file_size = (uint64_t)status.st_size;
    unpacker->packed_size = unpacker_buffer_size(unpacker, MOST_PACKED_SIZE);
    unpacker->packed = alloc_resize(NULL, unpacker->packed_size, 1);

    size_t length = 0;
    for (size_t got = 1; got && length < MAGIC_SIZE; length += got)
        got = read_file(unpacker, unpacker->packed + length, unpacker->packed_size - length);
    unpacker->unread = (struct slice){unpacker->packed, length};
    unpacker->packing = packing_of(unpacker->unread);
    unpacker->status.packed = unpacker->packing != PACKING_NONE;

    if (unpacker->packing == PACKING_GZIP &&
        inflateInit2(&unpacker->gzip, GZIP_WINDOW_BITS) != Z_OK)
        fatal("out of memory for zlib");
    if (unpacker->packing == PACKING_ZSTD) {
        unpacker->zstd = ZSTD_createDCtx();
        if (!unpacker->zstd)
            fatal("out of memory for zstd");
        ZSTD_DCtx_setParameter(unpacker->zstd, ZSTD_d_windowLogMax, ZSTD_WINDOW_BITS);
    }
    return unpacker;
}

static size_t fail_damaged(struct unpacker *unpacker, const char *packing, const char *cause)
{
    error_set(unpacker->error, "%s: byte %" PRIu64 ": cannot unpack its %s data: %s",
              unpacker->name, unpacker->status.bytes_read - unpacker->unread.length, packing,
              cause);
    return 0;
}

static size_t step_gzip(struct unpacker *unpacker, char *out, size_t size)
{
    /* Tape tools and some file systems pad with zeros. */
    while (!unpacker->within_stream && unpacker->unread.length && unpacker->unread.data[0] == '\0')
        unpacker->unread = slice_after(unpacker->unread, 1);
    if (!unpacker->within_stream && unpacker->unread.length == 0)
        return 0;

    z_stream *stream = &unpacker->gzip;
    stream->next_in = (const Bytef *)unpacker->unread.data;
    stream->avail_in = (uInt)unpacker->unread.length;
    stream->next_out = (Bytef *)out;
    stream->avail_out = (uInt)size;
    const int status = inflate(stream, Z_NO_FLUSH);
    unpacker->unread = (struct slice){(const char *)stream->next_in, stream->avail_in};
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
        return fail_damaged(unpacker, "gzip", stream->msg ? stream->msg : zError(status));

    const size_t produced = size - stream->avail_out;
    unpacker->within_stream = status != Z_STREAM_END;
    if (status == Z_STREAM_END)
        inflateReset(stream); /* Another member may follow. */
    return produced;
}

static size_t step_zstd(struct unpacker *unpacker, char *out, size_t size)
{
    if (!unpacker->within_stream && unpacker->unread.length == 0)
        return 0;
    ZSTD_inBuffer from = {unpacker->unread.data, unpacker->unread.length, 0};
    ZSTD_outBuffer to = {.size = size};
    to.dst = out;
    const size_t status = ZSTD_decompressStream(unpacker->zstd, &to, &from);
    unpacker->unread = slice_after(unpacker->unread, from.pos);
    if (ZSTD_isError(status))
        return fail_damaged(unpacker, "zstd", ZSTD_getErrorName(status));
    unpacker->within_stream = status != 0;
    return to.pos;
}

static size_t read_plain(struct unpacker *unpacker, char *out, size_t size)
{
    if (unpacker->unread.length == 0)
        return read_file(unpacker, out, size);
    const size_t length = MIN(size, unpacker->unread.length);
    memcpy(out, unpacker->unread.data, length);
    unpacker->unread = slice_after(unpacker->unread, length);
    return length;
}

size_t unpacker_read(struct unpacker *unpacker, char *out, size_t size)
{
    if (unpacker->packing == PACKING_NONE)
        return read_plain(unpacker, out, size);
    while (!unpacker->error->failed) {
        const size_t produced = unpacker->packing == PACKING_GZIP ? step_gzip(unpacker, out, size)
                                                                  : step_zstd(unpacker, out, size);
        if (produced)
            return produced;
        if (unpacker->unread.length)
            continue;
        const size_t got = read_file(unpacker, unpacker->packed, unpacker->packed_size);
        unpacker->unread = (struct slice){unpacker->packed, got};
        if (got == 0) {
            unpacker->status.cut = unpacker->within_stream;
            break;
        }
    }
    return 0;
}

struct unpacker_status unpacker_status(const struct unpacker *unpacker)
{
    return unpacker->status;
}

void unpacker_close(struct unpacker *unpacker)
{
    if (!unpacker)
        return;
    if (unpacker->packing == PACKING_GZIP)
        inflateEnd(&unpacker->gzip);
    ZSTD_freeDCtx(unpacker->zstd);
    close(unpacker->descriptor);
    free(unpacker->packed);
    free(unpacker);
}
