/* The records of one drmemtrace file: plain, gzip or zstd, or the chunks of a zip archive. */
#ifndef IMPORT_FORMATS_DRMEMTRACE_STREAM_H
#define IMPORT_FORMATS_DRMEMTRACE_STREAM_H

#include "import/formats/format.h"

/* The types of trace_entry_t that matter here. */
enum entry_type {
    ENTRY_READ = 0,
    ENTRY_WRITE = 1,
    ENTRY_INSTRUCTION = 10,
    ENTRY_DIRECT_JUMP = 11,
    ENTRY_INDIRECT_JUMP = 12,
    ENTRY_CONDITIONAL_JUMP = 13,
    ENTRY_DIRECT_CALL = 14,
    ENTRY_INDIRECT_CALL = 15,
    ENTRY_RETURN = 16,
    ENTRY_BUNDLE = 17,
    ENTRY_THREAD = 22,
    ENTRY_PROCESS = 24,
    ENTRY_HEADER = 25,
    ENTRY_FOOTER = 26,
    ENTRY_MARKER = 28,
    ENTRY_MAYBE_REPEAT = 30,
    ENTRY_SYSENTER = 31,
    ENTRY_TAKEN_JUMP = 48,
    ENTRY_UNTAKEN_JUMP = 49,
    ENTRY_TYPE_COUNT
};

struct entry {
    uint16_t type;
    uint16_t size; /* of a marker: its kind */
    uint64_t value;
};

struct stream {
    struct input *input; /* with the file's name, and the error */
    uint64_t records;    /* returned so far */
    bool has_footer;     /* the latest record is a footer, and no partial record follows */

    /* The rest is private. */
    size_t record_size;
    progress_function progress;
    bool zipped;
    void *archive;
    struct bytes unzipped;
    struct slice unread; /* in `unzipped` */
};

/* Whether `head` is the start of a trace, or of an archive of chunks. */
bool stream_recognises(struct slice head);

/* Begins to read `input`, which was opened from `path`. Call stream_close() even if this fails. */
bool stream_open(struct stream *stream, struct input *input, const char *path,
                 progress_function progress);

/* Returns false at the end, and on failure, with the error set. */
bool stream_next(struct stream *stream, struct entry *entry);

/* Sets the error to "NAME: record N: cause" and returns false. */
bool stream_fail(const struct stream *stream, const char *cause);

/* Leaves the input open. */
void stream_close(struct stream *stream);

#endif
