#include "collect/x86/output.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"

enum {
    WRITE_SIZE = 1 << 16,
    /* The program waits whenever the log is compressed more slowly than it is written. */
    COMPRESSION_LEVEL = -4
};

bool output_open(struct output *output, const char *file, const char *pipe, struct error *error)
{
    *output = (struct output){.file_path = file, .file = -1, .pipe = -1, .error = error};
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
    /* A recording names the user's code, and holds values that it has loaded. */
    output->file = open(file, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    return output->file >= 0 || error_set_errno(error, "cannot create %s", file);
}

static void compress_data(struct output *output, struct slice data, ZSTD_EndDirective directive)
{
    ZSTD_inBuffer in = {data.data, data.length, 0};
    for (size_t left = 1; output->file >= 0 && (in.pos < in.size || (directive && left));) {
        const size_t room = ZSTD_CStreamOutSize();
        ZSTD_outBuffer out = {bytes_reserve(&output->compressed, room), room, 0};
        left = ZSTD_compressStream2(output->compressor, &out, &in, directive);
        if (ZSTD_isError(left) || !file_write_all(output->file, (struct slice){out.dst, out.pos})) {
            error_set_errno(output->error, "cannot write %s", output->file_path);
            close(output->file);
            output->file = -1;
        }
    }
}

/* If the pipe breaks, its reader reports the reason. */
static void write_out(struct output *output, struct slice data)
{
    if (output->pipe >= 0 && !file_write_all(output->pipe, data)) {
        close(output->pipe);
        output->pipe = -1;
    }
    compress_data(output, data, ZSTD_e_continue);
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
    compress_data(output, slice_of(""), ZSTD_e_end);
    if (output->file >= 0 && close(output->file) != 0)
        error_set_errno(output->error, "cannot write %s", output->file_path);
    if (output->pipe >= 0)
        close(output->pipe);
    ZSTD_freeCCtx(output->compressor);
    bytes_free(&output->pending);
    bytes_free(&output->compressed);
}
