/* The text of a diff, shared by the report, the pane and the limits. */
#ifndef VIEWS_DIFF_LABELS_H
#define VIEWS_DIFF_LABELS_H

#include "views/diff/diff.h"

enum diff_unit {
    UNIT_COUNT,
    UNIT_BYTES,
    UNIT_NANOSECONDS
};

/* A change as people read it. What is not known is "-". */
struct change_labels {
    struct label before;
    struct label after;
    struct label change;  /* "+8.0 KiB" */
    struct label percent; /* "+25%" or "x760"; empty where nothing was before, or nothing changed */
};

/* These are keys in JSON and names in limits, so they are never changed. */
const char *diff_total_name(enum diff_total total);
const char *diff_kind_name(enum diff_kind kind);
const char *diff_status_name(enum diff_status status);

/* The name of a metric in a row of that kind, such as "calls" or "blocks". */
const char *diff_metric_name(enum diff_kind kind, enum diff_metric metric);

static inline bool diff_total_is_bytes(enum diff_total total)
{
    return total == DIFF_PEAK || total == DIFF_RESIDENT || total == DIFF_TRAFFIC ||
           total == DIFF_ALLOCATED;
}

/* The unit of a total in one run. */
enum diff_unit diff_total_unit(const struct diff *diff, enum diff_total total, enum diff_side side);

struct change_labels diff_bytes_labels(struct change change);
struct change_labels diff_total_labels(const struct diff *diff, enum diff_total total);
struct change_labels diff_metric_labels(const struct diff *diff, const struct diff_row *row,
                                        enum diff_metric metric);

/* A total's name, with what it counts where that is not plain: "time (instructions)". */
struct label diff_total_title(const struct diff *diff, enum diff_total total);

/* Overlap and hot-edge coverage. The similarity must be known. */
struct label diff_similarity_label(const struct tree_similarity *similarity);

/* A row's subject, in at most `width` bytes. */
struct label diff_row_label(const struct diff *diff, const struct diff_row *row, size_t width);

/* Its file and line in the run of diff_row_side(); may be empty. */
struct label diff_row_location(const struct diff *diff, const struct diff_row *row);

/* Appends "bytes +8.0 KiB, blocks +1" for the changes in all metrics but `except`. */
void diff_append_changes(const struct diff *diff, const struct diff_row *row,
                         enum diff_metric except, struct bytes *out);

/* The sentence for a diff in which no row has changed. */
const char *diff_why_no_rows(const struct diff *diff);

/* Appends a line for each thing that limits the comparison. */
void diff_append_caveats(const struct diff *diff, struct bytes *out);

#endif
