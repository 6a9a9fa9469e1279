#include "import/input/decompress.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "base/alloc.h"
#include "base/slice.h"
#include "base/vec.h"
#include "import/input/gzip.h"

enum {
    LEAST_BUFFER_SIZE = 4096,
    MOST_COMPRESSED_SIZE = 128 * 1024,
    MAGIC_SIZE = 4,
    /* Accepts what `zstd --long=31` writes. */
    ZSTD_WINDOW_BITS = 31
};

enum compression {
    COMPRESSION_NONE,
    COMPRESSION_GZIP,
    COMPRESSION_ZSTD
};

struct decompressor {
    int descriptor;
    const char *name;
    struct error *error;
    struct decompressor_status status;
    enum compression compression;
    bool within_stream; /* a gzip member or zstd frame has begun and not ended */
    struct gzip *gzip;
    ZSTD_DCtx *zstd;
    struct slice unread;
    char *compressed;
    size_t compressed_size;
};

static size_t read_file(struct decompressor *decompressor, char *out, size_t size)
{
    const ssize_t got = read(decompressor->descriptor, out, size);
    if (got < 0 && errno == EINTR) /* Only the signals that ask us to stop interrupt a read. */
        error_set(decompressor->error, "interrupted");
    else if (got < 0)
        error_set_errno(decompressor->error, "cannot read %s", decompressor->name);
    else
        decompressor->status.bytes_read += (size_t)got;
    return got < 0 ? 0 : (size_t)got;
}

static enum compression compression_of(struct slice head)
{
    if (slice_starts_with(head, "\x1f\x8b"))
        return COMPRESSION_GZIP;
    /* pzstd starts its output with a skippable frame. */
    const bool skippable = head.length >= MAGIC_SIZE && (head.data[0] & 0xf0) == 0x50 &&
                           slice_starts_with(slice_after(head, 1), "\x2a\x4d\x18");
    return skippable || slice_starts_with(head, "\x28\xb5\x2f\xfd") ? COMPRESSION_ZSTD
                                                                    : COMPRESSION_NONE;
}

size_t decompressor_buffer_size(const struct decompressor *decompressor, size_t most)
{
    const uint64_t size = decompressor->status.file_size;
    if (size == 0 || size >= most || decompressor->status.compressed)
        return most;
    return MAX((size_t)size, (size_t)LEAST_BUFFER_SIZE);
}

struct decompressor *decompressor_create(int descriptor, const char *name, struct error *error)
{
    struct decompressor *decompressor = NEW(struct decompressor);
    decompressor->descriptor = descriptor;
    decompressor->name = name;
    decompressor->error = error;
    struct stat status;
    if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode))
        decompressor->status.file_size = (uint64_t)status.st_size;
    decompressor->compressed_size = decompressor_buffer_size(decompressor, MOST_COMPRESSED_SIZE);
    decompressor->compressed = alloc_resize(NULL, decompressor->compressed_size, 1);

    size_t length = 0;
    for (size_t got = 1; got && length < MAGIC_SIZE; length += got)
        got = read_file(decompressor, decompressor->compressed + length,
                        decompressor->compressed_size - length);
    decompressor->unread = (struct slice){decompressor->compressed, length};
    decompressor->compression = compression_of(decompressor->unread);
    decompressor->status.compressed = decompressor->compression != COMPRESSION_NONE;

    if (decompressor->compression == COMPRESSION_GZIP)
        decompressor->gzip = gzip_create();
    if (decompressor->compression == COMPRESSION_ZSTD) {
        decompressor->zstd = ZSTD_createDCtx();
        if (!decompressor->zstd)
            fatal("out of memory for zstd");
        ZSTD_DCtx_setParameter(decompressor->zstd, ZSTD_d_windowLogMax, ZSTD_WINDOW_BITS);
    }
    return decompressor;
}

static size_t fail_damaged(struct decompressor *decompressor, const char *compression,
                           const char *cause)
{
    error_set(decompressor->error, "%s: byte %" PRIu64 ": cannot unpack its %s data: %s",
              decompressor->name, decompressor->status.bytes_read - decompressor->unread.length,
              compression, cause);
    return 0;
}

static size_t step_gzip(struct decompressor *decompressor, char *out, size_t size)
{
    /* Tape tools and some file systems pad with zeros. */
    while (!decompressor->within_stream && decompressor->unread.length &&
           decompressor->unread.data[0] == '\0')
        decompressor->unread = slice_after(decompressor->unread, 1);
    if (!decompressor->within_stream && decompressor->unread.length == 0)
        return 0;

    const struct gzip_step step =
        gzip_inflate(decompressor->gzip, &decompressor->unread, out, size);
    decompressor->within_stream = !step.ends_member;
    return step.fault ? fail_damaged(decompressor, "gzip", step.fault) : step.produced;
}

static size_t step_zstd(struct decompressor *decompressor, char *out, size_t size)
{
    if (!decompressor->within_stream && decompressor->unread.length == 0)
        return 0;
    ZSTD_inBuffer from = {decompressor->unread.data, decompressor->unread.length, 0};
    ZSTD_outBuffer to = {.size = size};
    to.dst = out;
    const size_t status = ZSTD_decompressStream(decompressor->zstd, &to, &from);
    decompressor->unread = slice_after(decompressor->unread, from.pos);
    if (ZSTD_isError(status))
        return fail_damaged(decompressor, "zstd", ZSTD_getErrorName(status));
    decompressor->within_stream = status != 0;
    return to.pos;
}

static size_t read_plain(struct decompressor *decompressor, char *out, size_t size)
{
    if (decompressor->unread.length == 0)
        return read_file(decompressor, out, size);
    const size_t length = MIN(size, decompressor->unread.length);
    memcpy(out, decompressor->unread.data, length);
    decompressor->unread = slice_after(decompressor->unread, length);
    return length;
}

size_t decompressor_read(struct decompressor *decompressor, char *out, size_t size)
{
    if (decompressor->compression == COMPRESSION_NONE)
        return read_plain(decompressor, out, size);
    while (!decompressor->error->failed) {
        const size_t produced = decompressor->compression == COMPRESSION_GZIP
                                    ? step_gzip(decompressor, out, size)
                                    : step_zstd(decompressor, out, size);
        if (produced)
            return produced;
        if (decompressor->unread.length)
            continue;
        const size_t got =
            read_file(decompressor, decompressor->compressed, decompressor->compressed_size);
        decompressor->unread = (struct slice){decompressor->compressed, got};
        if (got == 0) {
            decompressor->status.cut = decompressor->within_stream;
            break;
        }
    }
    return 0;
}

struct decompressor_status decompressor_status(const struct decompressor *decompressor)
{
    return decompressor->status;
}

void decompressor_close(struct decompressor *decompressor)
{
    if (!decompressor)
        return;
    gzip_close(decompressor->gzip);
    ZSTD_freeDCtx(decompressor->zstd);
    close(decompressor->descriptor);
    free(decompressor->compressed);
    free(decompressor);
}
