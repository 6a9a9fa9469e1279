/*
 * Lets several sinks each write a part of one trace, and another sink merge their stores.
 *
 * A part has whole processes, so it can nest its scopes and analyse its memory alone, given the
 * other parts' clocks. Messages and sync events span processes, and are left to the merger.
 */
#ifndef IMPORT_COPY_MERGE_PARTS_H
#define IMPORT_COPY_MERGE_PARTS_H

#include "import/sink/session.h"
#include "store/store.h"

/* parts.c */

/* Call this before the first input. Every part begins and ends every input, read or not. */
void part_begin(struct sink *sink);

/*
 * After the last input, one part learns the meetings of all the others, and finds the shifts of the
 * hosts' clocks. part_next_meetings() replaces `out`, and returns false once that is empty.
 */
bool part_next_meetings(struct sink *sink, struct bytes *out);
void part_learn_meetings(struct sink *sink, struct slice meetings);
void part_find_shifts(struct sink *sink, struct bytes *out);

/* Each part applies those shifts. The parts then exchange descriptions of the inputs they read. */
void part_measure_inputs(struct sink *sink, struct slice shifts_found);
void part_describe_inputs(const struct sink *sink, struct bytes *out);
void part_learn_inputs(struct sink *sink, struct slice description);

/* False if there are accesses: medians and loop pairs cannot be combined from parts. */
bool part_is_mergeable(const struct sink *sink);

/* Takes the place of sink_finish(). */
bool part_finish(struct sink *sink);

/* Replaces `out` by the part's next merge message. Returns false after the last. */
bool part_next_message(struct sink *sink, struct bytes *out);

/* merge.c */

struct merger;

/* `sink` is a new one. With `same_processes`, each part has defined all processes of the trace. */
struct merger *merger_create(struct sink *sink, bool same_processes);

/* For each part in turn: its merge messages, and then the rest of its store. */
void merger_take_message(struct merger *merger, struct store *part, struct slice message);
void merger_take_part(struct merger *merger, struct store *part);

/* Takes the place of sink_finish(), and frees the merger. */
bool merger_finish(struct merger *merger);

#endif
