/* Checksummed zstd frames: the form in which everything reaches the disk. */
#ifndef STORE_FRAME_H
#define STORE_FRAME_H

#include "base/bytes.h"

/* A zeroed one is ready. It keeps zstd's working memory between frames. */
struct framer {
    int level; /* zstd's, or 0 for the store's. Set it before the first frame */
    struct ZSTD_CCtx_s *compressor;
    struct ZSTD_DCtx_s *decompressor;
};

/* Appends `data` to `out` as one frame. */
void frame_compress(struct framer *framer, struct slice data, struct bytes *out);

/* Replaces the content of `out` by that of `frame`. Fails if the frame is damaged. */
bool frame_decompress(struct framer *framer, struct slice frame, struct bytes *out);

void framer_free(struct framer *framer);

#endif
