/* A tape is a sorted run of coded records. All tapes of a spool share one scratch file. */
#ifndef IMPORT_SPOOL_SORTED_RUN_H
#define IMPORT_SPOOL_SORTED_RUN_H

#include "import/spool/coding.h"
#include "store/pack.h"

/* Where a tape lies in the file. It is all that is kept of a tape between writing and reading. */
struct tape {
    uint64_t start;
    uint64_t end;
};

struct tape_file {
    struct pack pack;
    size_t width;            /* of a record, in words */
    unsigned frames_to_copy; /* before compression is tried again */
    struct bytes frame;      /* scratch */
};

/* One tape is written at a time. */
struct tape_writer {
    struct tape_file *file;
    uint64_t start;
    struct bytes coded;
    record_word record[MAX_RECORD_WORDS]; /* the last one */
};

struct tape_reader {
    struct tape_file *file;
    struct tape rest;
    struct bytes coded;
    size_t taken; /* of `coded` */
    record_word record[MAX_RECORD_WORDS];
};

/* The file is created only once its tapes outgrow a buffer. */
void tape_file_init(struct tape_file *file, size_t width, struct error *error);
void tape_file_close(struct tape_file *file);

struct tape_writer tape_begin(struct tape_file *file);
void tape_write(struct tape_writer *writer, const record_word *record);

/* Appends records that were coded from a zeroed one on, and of which `last` is the last. */
void tape_write_coded(struct tape_writer *writer, struct slice coded, const record_word *last);

/* Releases the writer. */
struct tape tape_finish(struct tape_writer *writer);

/* Private to tape_read(). Returns whether any record is left. */
bool tape_refill(struct tape_reader *reader);

/*
 * Moves `reader->record` on. Returns false at the end, or on failure. A new reader has `file` and
 * `rest` set, and the caller frees its `coded`.
 */
static inline bool tape_read(struct tape_reader *reader)
{
    if (reader->taken + LONGEST_CODED_RECORD > reader->coded.length && !tape_refill(reader))
        return false;
    const char *end = take_record(reader->coded.data + reader->taken, reader->record);
    reader->taken = (size_t)(end - reader->coded.data);
    return true;
}

#endif
