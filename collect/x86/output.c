#include "collect/x86/output.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/vec.h"

enum {
    WRITE_SIZE = 1 << 16,
    FRAME_END_SIZE = 64, /* an empty block and the checksum, with room to spare */
    /* The program waits whenever the log is compressed more slowly than it is written. */
    COMPRESSION_LEVEL = -4
};

bool output_open(struct output *output, const char *file, uint64_t limit, const char *pipe,
                 struct error *error)
{
    *output = (struct output){.file.descriptor = -1, .pipe = -1, .error = error};
    if (pipe) {
        output->pipe = open(pipe, O_WRONLY | O_CLOEXEC);
        if (output->pipe < 0)
            return error_set_errno(error, "cannot open %s", pipe);
    }
    if (!file)
        return true;
    output->compressor = ZSTD_createCCtx();
    if (!output->compressor)
        fatal("out of memory");
    ZSTD_CCtx_setParameter(output->compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(output->compressor, ZSTD_c_checksumFlag, 1);
    return bounded_file_create(&output->file, file, limit, error);
}

static void compress_data(struct output *output, struct slice data, ZSTD_EndDirective directive)
{
    ZSTD_inBuffer in = {data.data, data.length, 0};
    for (size_t left = 1;
         output->file.descriptor >= 0 && (in.pos < in.size || (directive && left));) {
        const size_t room = ZSTD_CStreamOutSize();
        ZSTD_outBuffer out = {bytes_reserve(&output->compressed, room), room, 0};
        left = ZSTD_compressStream2(output->compressor, &out, &in, directive);
        if (ZSTD_isError(left))
            fatal("out of memory");
        bounded_file_append(&output->file, (struct slice){out.dst, out.pos}, output->error);
    }
    output->unflushed = directive == ZSTD_e_continue ? output->unflushed + data.length : 0;
}

static void close_file(struct output *output, bool is_cut)
{
    compress_data(output, slice_of(""), ZSTD_e_end);
    bounded_file_close(&output->file, is_cut, output->error);
}

/*
 * Whether the frame could still be ended, even if `size` more bytes did not compress at all. The
 * compressor holds back at most a block of input and one of output.
 */
static bool has_room(struct output *output, size_t size)
{
    const uint64_t most =
        ZSTD_compressBound(MIN(output->unflushed, (uint64_t)ZSTD_BLOCKSIZE_MAX * 2) + size) +
        FRAME_END_SIZE;
    return bounded_file_room(&output->file, most) == most;
}

/* A recording that is cut lacks its last piece, and so is known to be incomplete. */
static void write_to_file(struct output *output, struct slice data)
{
    while (data.length && output->file.descriptor >= 0) {
        const struct slice part = {data.data, MIN(data.length, (size_t)WRITE_SIZE)};
        data = slice_after(data, part.length);
        if (!has_room(output, part.length))
            compress_data(output, slice_of(""), ZSTD_e_flush);
        if (has_room(output, part.length))
            compress_data(output, part, ZSTD_e_continue);
        else
            close_file(output, true);
    }
}

/* If the pipe breaks, its reader reports the reason. */
static void write_out(struct output *output, struct slice data)
{
    if (output->pipe >= 0 && !file_write_all(output->pipe, data)) {
        close(output->pipe);
        output->pipe = -1;
    }
    write_to_file(output, data);
}

static void write_pending(struct output *output)
{
    write_out(output, bytes_slice(&output->pending));
    output->pending.length = 0;
}

void output_piece(struct output *output, enum piece_kind kind, uint32_t stream, struct slice data)
{
    const struct piece_head head = {(uint16_t)kind, (uint16_t)stream, (uint32_t)data.length};
    if (kind == PIECE_SKELETON)
        bytes_printf(&output->pending, RECORDING_MAGIC "%d\n", RECORDING_VERSION);
    bytes_append(&output->pending, (struct slice){(const char *)&head, sizeof head});
    if (output->pending.length + data.length < WRITE_SIZE) {
        bytes_append(&output->pending, data);
    } else {
        write_pending(output);
        write_out(output, data);
    }
}

void output_close(struct output *output)
{
    write_pending(output);
    close_file(output, false);
    if (output->pipe >= 0)
        close(output->pipe);
    ZSTD_freeCCtx(output->compressor);
    bytes_free(&output->pending);
    bytes_free(&output->compressed);
}
