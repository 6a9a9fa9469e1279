/* What a trace is, and where its time and memory go. */
#ifndef VIEWS_REPORTS_SUMMARY_H
#define VIEWS_REPORTS_SUMMARY_H

#include "store/store.h"

/* The peak if each block lived only while it was used; may be UNKNOWN. */
uint64_t summary_lowest_peak(const struct model *model);

/* The count and bytes of all messages. */
struct message_total summary_messages(const struct model *model);

/* Appends the summary for people, as lines of safe text. */
void summary_append_text(struct store *store, struct bytes *out);

/* That of all threads together, or UNKNOWN. */
uint64_t summary_processor_time(const struct model *model);

#endif
