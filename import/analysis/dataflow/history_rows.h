/*
 * Shortens a history by forgetting which of a context's accesses touched which bytes. Bursts cut
 * a history into single elements and rows, which would slow down every later extent.
 */
#ifndef IMPORT_ANALYSIS_DATAFLOW_HISTORY_ROWS_H
#define IMPORT_ANALYSIS_DATAFLOW_HISTORY_ROWS_H

#include "import/analysis/dataflow/history_spans.h"

/*
 * Around an extent, merges neighbouring pieces that have the same contexts, and then neighbouring
 * rows that are alike. Returns how many pieces are left there.
 */
size_t spans_merge_rows(struct spans *spans, const struct extent *extent);

#endif
