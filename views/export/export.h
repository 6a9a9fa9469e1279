/* What an export format provides. Each exports one of these, and has a line in registry.c. */
#ifndef VIEWS_EXPORT_EXPORT_H
#define VIEWS_EXPORT_EXPORT_H

#include <stdio.h>

#include "views/data/query.h"
#include "views/draw/canvas.h"

/* The options that a format accepts. Giving it any other is a usage error. */
enum export_option {
    EXPORT_ACCEPTS_RANGE = 1,
    EXPORT_ACCEPTS_TRACKS = 2,
    EXPORT_ACCEPTS_WEIGHT = 4, /* and the choice of a sampled event */
    EXPORT_ACCEPTS_ALL = 8,
    EXPORT_ACCEPTS_SCREEN = 16,
};

/* One export in progress. The caller fills the first group, and frees `text` and `notices`. */
struct export_job {
    struct store *store;
    const struct model *model;
    const struct query *query;
    bool count_calls;            /* rather than self time */
    const struct canvas *screen; /* only with EXPORT_ACCEPTS_SCREEN */
    FILE *out;
    struct error *error;

    struct bytes text;    /* buffered output */
    struct bytes notices; /* warnings, one a line: what the format could not hold */
};

struct export_format {
    const char *name; /* on the command line, so never renamed */
    const char *description;
    unsigned accepts;

    /* Appends to the job's text. It refuses a store by setting the error before any output. */
    void (*write)(struct export_job *job);
};

/* The formats in order, then NULL. */
const struct export_format *export_format_at(size_t index);

/* The format of that name, or NULL. */
const struct export_format *export_format_named(const char *name);

/* Writes the whole export. Fails if the format refuses, the store is damaged or a write fails. */
bool export_run(const struct export_format *format, struct export_job *job);

/* For formats */

/* Flushes the text when the buffer is full. Call it in every loop, and stop when it fails. */
bool export_keep_going(struct export_job *job);

void export_notice(struct export_job *job, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
