#include "store/frame.h"

#include <zstd.h>

enum {
    /* On event columns, level 3 saves at most 5% and takes up to half as long again. */
    COMPRESSION_LEVEL = 1,
    /* A damaged header must not cause an unbounded allocation. */
    MAX_CONTENT_SIZE = 1 << 28
};

void frame_compress(struct framer *framer, struct slice data, struct bytes *out)
{
    if (!framer->compressor) {
        framer->compressor = ZSTD_createCCtx();
        if (!framer->compressor)
            fatal("out of memory for zstd");
        ZSTD_CCtx_setParameter(framer->compressor, ZSTD_c_compressionLevel,
                               framer->level ? framer->level : COMPRESSION_LEVEL);
        ZSTD_CCtx_setParameter(framer->compressor, ZSTD_c_checksumFlag, 1);
    }
    const size_t bound = ZSTD_compressBound(data.length);
    const size_t size = ZSTD_compress2(framer->compressor, bytes_reserve(out, bound), bound,
                                       data.data, data.length);
    if (ZSTD_isError(size))
        fatal(ZSTD_getErrorName(size));
    out->length += size;
}

bool frame_decompress(struct framer *framer, struct slice frame, struct bytes *out)
{
    if (!framer->decompressor)
        framer->decompressor = ZSTD_createDCtx();
    if (!framer->decompressor)
        fatal("out of memory for zstd");

    out->length = 0;
    const unsigned long long expected = ZSTD_getFrameContentSize(frame.data, frame.length);
    if (expected > MAX_CONTENT_SIZE)
        return false;
    const size_t size = ZSTD_decompressDCtx(framer->decompressor, bytes_reserve(out, expected),
                                            expected, frame.data, frame.length);
    if (ZSTD_isError(size))
        return false;
    out->length = size;
    return true;
}

void framer_free(struct framer *framer)
{
    ZSTD_freeCCtx(framer->compressor);
    ZSTD_freeDCtx(framer->decompressor);
    *framer = (struct framer){0};
}
