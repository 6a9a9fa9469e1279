/* Names what a store of logs leaves out: the other runs in the folder, and ranks without a log. */
#ifndef IMPORT_RECORDED_LOG_ABSENT_H
#define IMPORT_RECORDED_LOG_ABSENT_H

#include "import/recorded/log/runs.h"
#include "import/sink/sink.h"

void log_name_other_runs(struct sink *sink, const char *folder, const struct log_runs *runs);

/* It sorts the run's files. */
void log_name_missing_ranks(struct sink *sink, struct log_run *run);

/* Orders pointers to logs by rank. */
int log_compare_ranks(const void *a, const void *b);

#endif
