/* What a report provides. Each exports one of these, and has a line in registry.c. */
#ifndef VIEWS_REPORTS_REPORT_H
#define VIEWS_REPORTS_REPORT_H

#include "views/data/query.h"
#include "views/table/table.h"

/* The parts of a query that a report accepts. Giving it any other is a usage error. */
enum report_option {
    ACCEPTS_RANGE = 1,
    ACCEPTS_TRACKS = 2,
    ACCEPTS_EVENT = 4,
    ACCEPTS_LIVE_AT = 8,
    ACCEPTS_SCOPE = 16,
    ACCEPTS_LATENCIES = 32,
    ACCEPTS_CALLS = 128,
    ACCEPTS_STEP = 256,
};

struct report {
    const char *name; /* on the command line, so never renamed */
    const char *description;
    unsigned accepts;
    bool needs_only_status;       /* of logs, so that it is quick on a running job */
    const char *const *groupings; /* optional: what --by takes, the default first, then NULL */

    /* Fills a table that has its `model` set and is otherwise zeroed. */
    void (*build)(struct store *store, const struct query *query, struct table *table);

    /* Optional: prints the table instead of table_print(). */
    void (*print)(struct store *store, const struct table *table, enum table_style style,
                  FILE *out);

    /* Optional: releases what the table's rows own. */
    void (*release)(struct table *table);
};

/* The reports in order, then NULL. */
const struct report *report_at(size_t index);

/* The report of that name, or NULL. */
const struct report *report_named(const char *name);

/* Prints at most `top` rows. Prints nothing, and fails, if the store turns out to be damaged. */
bool report_print(const struct report *report, struct store *store, const struct query *query,
                  uint64_t top, enum table_style style, FILE *out);

/* Adds a sentence to the table's note. Ignores NULL. */
void report_note(struct table *table, const char *sentence);

#endif
