/* The steps of a diff. Each sets its totals, or their `why_not`, and appends its rows. */
#ifndef VIEWS_DIFF_PARTS_H
#define VIEWS_DIFF_PARTS_H

#include "views/diff/match.h"

#define NO_CHANGE_KNOWN ((struct change){{UNKNOWN, UNKNOWN}})

/* Appends `count` rows that are in neither run and have no values, and returns the first. */
struct diff_row *diff_add_rows(struct diff *diff, enum diff_kind kind, size_t count);

/* Records a row's place in one run. If it has one already, this only updates `several`. */
void diff_row_note_place(struct diff_row *row, enum diff_side side, struct diff_place place);

/* What is left out of one side's peak: its static arrays, unless both traces know theirs. */
uint64_t diff_uncompared_static_bytes(const struct diff *diff, enum diff_side side);

void diff_add_scopes(struct diff *diff, const struct matching *contexts);
void diff_add_similarity(struct diff *diff, const struct matching *contexts, uint64_t threshold);
void diff_add_buffers(struct diff *diff, const struct matching *buffers);
void diff_add_findings(struct diff *diff, const struct matching *contexts,
                       const struct matching *buffers);

#endif
