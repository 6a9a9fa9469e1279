#include "import/sink/usage.h"

#include "import/sink/state.h"

void sink_file_use(struct sink *sink, struct file_use use)
{
    vec_push(&sink->model->file_uses, use);
}

void sink_processor_use(struct sink *sink, struct processor_use use)
{
    vec_push(&sink->model->processor_uses, use);
}

void sink_thread_state(struct sink *sink, struct thread_state state)
{
    vec_push(&sink->model->thread_states, state);
}

void sink_awaited_peer(struct sink *sink, struct awaited_peer peer)
{
    vec_push(&sink->model->awaited_peers, peer);
}

void sink_communicator_use(struct sink *sink, struct communicator_use use)
{
    vec_push(&sink->model->communicator_uses, use);
}

/* A use is no event, so it may reach beyond the trace. */
static position place(const struct sink *sink, process_id process, uint64_t time)
{
    const struct overview *overview = &sink->model->overview;
    const int64_t since_start = (int64_t)(time + (uint64_t)sink->processes.items[process].shift);
    return MIN((uint64_t)MAX(since_start, 0), model_time(sink->model, overview->end))
           << overview->subtick_bits;
}

void usage_place(struct sink *sink)
{
    vec_each (struct file_use, use, &sink->model->file_uses) {
        use->start = place(sink, use->process, use->start);
        use->end = place(sink, use->process, use->end);
    }
    vec_each (struct processor_use, use, &sink->model->processor_uses) {
        const process_id process = sink->model->tracks.items[use->track].process;
        use->start = place(sink, process, use->start);
        use->end = place(sink, process, use->end);
    }
}
