/* The importer's side of the sink: create it, pass it to a format for each input, and finish it. */
#ifndef IMPORT_SINK_SESSION_H
#define IMPORT_SINK_SESSION_H

#include "base/progress.h"
#include "import/sink/roles.h"
#include "import/sink/sink.h"
#include "store/writer.h"

/* Everything here is borrowed until the sink is closed, and may be left zero. */
struct sink_options {
    const struct roles *roles;
    bool align_start; /* start all inputs together, instead of relating their clocks */
    progress_function progress;
};

/* `error` is the writer's, and takes the sink's failures too. */
struct sink *sink_create(struct store_writer *store, const struct sink_options *options,
                         struct error *error);

/* Starts an input. Its processes get `rank` (or UNKNOWN) unless the format knows better. */
void sink_begin_input(struct sink *sink, const char *name, uint64_t rank);

/* Whether the current input has reported any event. */
bool sink_input_has_events(const struct sink *sink);

/* Ends the current input. Without `keep`, the store will hold none of its events. */
void sink_end_input(struct sink *sink, bool keep);

bool sink_kept_an_input(const struct sink *sink);

/* Orders and analyses the events, and fills the store. The caller then commits it. */
bool sink_finish(struct sink *sink);

void sink_close(struct sink *sink);

#endif
