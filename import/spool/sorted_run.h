/* The sorted runs of the external merge sort. All those of a spool share one scratch file. */
#ifndef IMPORT_SPOOL_SORTED_RUN_H
#define IMPORT_SPOOL_SORTED_RUN_H

#include "import/spool/coding.h"
#include "store/pack.h"

/* Where a sorted run lies in the file. Nothing else is kept between writing and reading it. */
struct sorted_run {
    uint64_t start;
    uint64_t end;
};

struct sorted_run_file {
    struct pack pack;
    size_t width;            /* of a record, in words */
    unsigned frames_to_copy; /* before compression is tried again */
    struct bytes frame;      /* scratch */
};

/* One sorted run is written at a time. */
struct sorted_run_writer {
    struct sorted_run_file *file;
    uint64_t start;
    struct bytes coded;
    record_word record[MAX_RECORD_WORDS]; /* the last one */
};

struct sorted_run_reader {
    struct sorted_run_file *file;
    struct sorted_run rest;
    struct bytes coded;
    size_t taken; /* of `coded` */
    record_word record[MAX_RECORD_WORDS];
};

/* The file is created only once its content outgrows a buffer. */
void sorted_run_file_init(struct sorted_run_file *file, size_t width, struct error *error);
void sorted_run_file_close(struct sorted_run_file *file);

struct sorted_run_writer sorted_run_begin(struct sorted_run_file *file);
void sorted_run_write(struct sorted_run_writer *writer, const record_word *record);

/*
 * Appends records that are already encoded, starting from a zeroed record and ending with `last`.
 */
void sorted_run_write_coded(struct sorted_run_writer *writer, struct slice coded,
                            const record_word *last);

/* Releases the writer. */
struct sorted_run sorted_run_finish(struct sorted_run_writer *writer);

/* Private to sorted_run_read(). Returns whether any record is left. */
bool sorted_run_refill(struct sorted_run_reader *reader);

/*
 * Moves `reader->record` on. Returns false at the end, or on failure. A new reader has `file` and
 * `rest` set, and the caller frees its `coded`.
 */
static inline bool sorted_run_read(struct sorted_run_reader *reader)
{
    if (reader->taken + LONGEST_CODED_RECORD > reader->coded.length && !sorted_run_refill(reader))
        return false;
    const char *end =
        take_record(reader->coded.data + reader->taken, reader->record, reader->file->width);
    reader->taken = (size_t)(end - reader->coded.data);
    return true;
}

#endif
