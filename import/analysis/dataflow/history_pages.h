/* A history as shadow memory, whose cells are as coarse as the accesses allow. */
#ifndef IMPORT_ANALYSIS_DATAFLOW_HISTORY_PAGES_H
#define IMPORT_ANALYSIS_DATAFLOW_HISTORY_PAGES_H

#include "base/map.h"
#include "import/analysis/dataflow/history.h"

enum {
    SHADOW_PAGE_SHIFT = 12
};

/* A zeroed one is empty. Its memory counts in `histories->used`. */
struct shadow {
    VEC(struct shadow_page) pages;
    struct map page_of_number; /* index + 1 */
    size_t bytes;
};

void shadow_visit(struct histories *histories, struct shadow *shadow, const struct extent *extent,
                  struct history_visitor *visitor);

/* Visits every cell, in order of address. */
void shadow_visit_all(struct shadow *shadow, struct history_visitor *visitor);

/* Makes no cell smaller than `histories->finest_shift` allows. */
void shadow_coarsen(struct histories *histories, struct shadow *shadow);

/* Marks the pages that overlap `extent` as approximate. */
void shadow_mark_approximate(struct shadow *shadow, const struct extent *extent);

/* Leaves it empty. */
void shadow_free(struct histories *histories, struct shadow *shadow);

#endif
