/* A diff as a report. */
#ifndef VIEWS_DIFF_PRINT_H
#define VIEWS_DIFF_PRINT_H

#include "views/diff/diff.h"
#include "views/table/table.h"

/* The rows to print: the first `top` of those that diff_row_is_listed() with `all`. */
struct diff_choice {
    bool all;
    uint64_t top;
};

/* print_text.c: the totals, the rows and the caveats, for people. */
void diff_print_text(const struct diff *diff, struct diff_choice choice, FILE *out);

/* print_data.c: JSON is {"totals": {...}, "rows": [...]}, and CSV has only the rows. */
void diff_print_json(const struct diff *diff, struct diff_choice choice, FILE *out);
void diff_print_csv(const struct diff *diff, struct diff_choice choice, FILE *out);

#endif
