/* A trace as a stream of bytes: from a file or a pipe, decompressed if it is gzip or zstd. */
#ifndef IMPORT_INPUT_INPUT_H
#define IMPORT_INPUT_INPUT_H

#include "base/bytes.h"
#include "base/progress.h"

enum {
    /* No line or token may be longer. This bounds the memory used on a file that is not a trace. */
    INPUT_LONGEST_RECORD = 16 << 20,
    INPUT_PADDING = 64
};

struct input {
    const char *name;    /* for messages; borrowed */
    struct error *error; /* borrowed. Once it is set, the input ends */
    struct slice unread; /* what is buffered, then INPUT_PADDING NULs. Readers consume its front */
    uint64_t line;       /* for messages, from 1; a reader of `unread` counts the lines itself */
    uint64_t line_start; /* the offset of that line */
    bool cut;            /* the compressed stream is truncated */

    /* The rest is private. */
    struct read_ahead *reader;
    struct bytes buffer;
    uint64_t buffer_offset;
    uint64_t kept_from; /* the offset + 1 of a place that input_rewind() may return to, or 0 */
    bool ended;
    bool has_cr_line_ends;
    bool has_path;
    uint64_t plain_size; /* 0 for a pipe, and for compressed input */
    bool line_pending;   /* input_line() has returned line number `line` */
    progress_function progress;
};

/*
 * Starts to read from `descriptor`, which the input takes over, and buffers the first 64 KiB
 * or all there is. A UTF-8 byte-order mark is dropped, and lines that end in CR alone get LF.
 * Call input_close() even if this fails.
 */
bool input_start(struct input *input, int descriptor, const char *name, progress_function progress,
                 struct error *error);

/* The same for a file, or for standard input if `path` is "-". */
bool input_open(struct input *input, const char *path, progress_function progress,
                struct error *error);

void input_close(struct input *input);

/* Adds to `unread`, which moves, so slices into it go stale. Returns false at the end. */
bool input_more(struct input *input);

/* Makes `unread` hold at least `size` bytes. Returns false if the input ends first. */
bool input_need(struct input *input, size_t size);

/* The number of decompressed bytes before `unread`. */
static inline uint64_t input_offset(const struct input *input)
{
    return input->buffer_offset + (input->buffer.length - input->unread.length);
}

struct input_place {
    uint64_t offset;
    uint64_t line;
    uint64_t line_start;
};

/* The current place, which stays buffered until the next call, or until it lies far behind. */
static inline struct input_place input_keep_place(struct input *input)
{
    input->kept_from = input_offset(input) + 1;
    return (struct input_place){input_offset(input), input->line, input->line_start};
}

/* What has been consumed from `offset` on, or nothing if that is no longer buffered. */
struct slice input_since(const struct input *input, uint64_t offset);

/* Goes back to a place. Fails if that is no longer buffered. */
bool input_rewind(struct input *input, struct input_place place);

/*
 * Gives the next line without its LF or CRLF, valid until the next call; false at the end.
 * `*complete` is false for a last line that lacks its newline, as where a job was killed.
 */
bool input_line(struct input *input, struct slice *line, bool *complete);

/*
 * For a library or program that wants a file: the input's size if nothing of it has been consumed
 * and its path gives the same bytes, without decompression; else 0.
 */
uint64_t input_size_in_place(const struct input *input);

/* Consumes the rest, and writes it to a file under $TMPDIR. */
bool input_copy_to_scratch(struct input *input, int descriptor);

/* Sets the error to "NAME:LINE: message" and returns false. */
bool input_fail(struct input *input, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
