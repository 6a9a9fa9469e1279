/* Writes a recording: compressed to a file, uncompressed to a pipe, or both. */
#ifndef COLLECT_X86_OUTPUT_H
#define COLLECT_X86_OUTPUT_H

#include <zstd.h>

#include "base/bytes.h"
#include "collect/formats/bounded_file.h"
#include "collect/formats/skeleton_log.h"

/* A failure is stored in `error`, and closes that destination. */
struct output {
    struct bounded_file file;
    int pipe;           /* or -1 */
    uint64_t unflushed; /* what the compressor has taken since all was in the file */
    ZSTD_CCtx *compressor;
    struct bytes pending;
    struct bytes compressed;
    struct error *error;
};

/* Either path may be NULL. Call output_close() even if this fails. */
bool output_open(struct output *output, const char *file, uint64_t limit, const char *pipe,
                 struct error *error);

void output_piece(struct output *output, enum piece_kind kind, uint32_t stream, struct slice data);

void output_close(struct output *output);

#endif
