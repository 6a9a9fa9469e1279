/* How a format reports the use of files and processors, and what its threads were last doing. */
#ifndef IMPORT_SINK_USAGE_H
#define IMPORT_SINK_USAGE_H

#include "import/sink/sink.h"

/* `start` and `end` are the source's times, which the sink turns into positions. */
void sink_file_use(struct sink *sink, struct file_use use);
void sink_processor_use(struct sink *sink, struct processor_use use);

void sink_thread_state(struct sink *sink, struct thread_state state);
void sink_awaited_peer(struct sink *sink, struct awaited_peer peer);
void sink_communicator_use(struct sink *sink, struct communicator_use use);

#endif
