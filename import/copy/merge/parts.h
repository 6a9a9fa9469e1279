/*
 * Lets several sinks each write a part of one trace, and another sink finish what they merge to.
 *
 * A part has whole processes, so it can nest its scopes and analyse its memory alone, given the
 * other parts' clocks. Messages, sync events and medians span processes, and are left to the
 * sink of the whole.
 */
#ifndef IMPORT_COPY_MERGE_PARTS_H
#define IMPORT_COPY_MERGE_PARTS_H

#include "import/sink/session.h"
#include "store/rows.h"
#include "store/store.h"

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

/* Takes the place of sink_finish(). */
bool part_finish(struct sink *sink);

/* Replaces `out` by the next piece of what the part has left over. Returns false after the last. */
bool part_next_leftovers(struct sink *sink, const struct translation *translation,
                         struct bytes *out);

/* These three are for a new sink, whose store has the merged tables and series of all parts. */
void whole_begin(struct sink *sink);
void whole_take_leftovers(struct sink *sink, struct slice piece);

/* Takes the place of sink_finish(). */
bool whole_finish(struct sink *sink);

#endif
