/*
 * The lines of `perf script`. Any field can be left out and nothing declares which, so fields are
 * recognised by their shape and by the widths in which perf prints them. Slices point into the
 * line.
 */
#ifndef IMPORT_FORMATS_PERF_LINE_H
#define IMPORT_FORMATS_PERF_LINE_H

#include "base/slice.h"

/* The field that identifies the first line of a sample. */
enum perf_anchor {
    ANCHOR_NONE,
    ANCHOR_EVENT,
    ANCHOR_TIME
};

/* `comm [pid/]tid [cpu] time: period event:`, which samples and PERF_RECORD lines begin with. */
struct perf_heading {
    struct slice comm; /* empty where it is left out, as are the other slices */
    struct slice pid;
    struct slice tid;
    int64_t time;    /* in nanoseconds; only with ANCHOR_TIME */
    uint64_t period; /* 1 where it is left out */
    struct slice event;
    struct slice record; /* what follows "PERF_RECORD_", if this is no sample */
    struct slice tail;   /* the rest of a sample's line, with its leading blanks */
};

struct perf_frame {
    uint64_t address;
    struct slice symbol; /* without its offset */
    struct slice module;
};

enum perf_operation {
    OPERATION_UNKNOWN,
    OPERATION_LOAD,
    OPERATION_STORE
};

struct perf_tail {
    uint64_t data_address; /* 0 if there is none */
    enum perf_operation operation;
    bool has_frame;
    bool frame_leads; /* so it is really the data address, if a call chain follows */
    struct perf_frame frame;
};

/* Fails if the line lacks the anchor. With ANCHOR_NONE, it reads up to the first address. */
bool perf_parse_heading(struct slice line, enum perf_anchor anchor, struct perf_heading *heading);

struct perf_tail perf_parse_tail(struct slice tail);

/* Reads `hex symbol[+0xoffset] (module)`, of which only the number is required. */
bool perf_parse_frame(struct slice line, struct perf_frame *frame);

/* Reads the `file:line` that `-F +srcline` puts under a frame. Fails where perf found none. */
bool perf_parse_source(struct slice line, struct slice *file, uint32_t *number);

/* For the two files that implement the above */

enum {
    /* Addresses, data sources and weights are right-aligned in this many characters. */
    PERF_COLUMN_WIDTH = 16
};

struct perf_word {
    struct slice text;
    size_t width; /* with the blanks before it */
};

/* Consumes the next blank-separated word. Its text is empty at the end. */
struct perf_word perf_take_word(struct slice *rest);

/* Whether the word is a hexadecimal number that fills a column. */
bool perf_is_column(struct perf_word word);

#endif
