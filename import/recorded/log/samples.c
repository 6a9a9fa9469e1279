/* Turns a thread's samples into stacks, and gives the time that each stands for to its line. */
#include "import/recorded/log/reader.h"
#include "import/recorded/log/weave.h"
#include "store/quirks.h"

/* A day. It keeps the sums of a damaged log's weights in range. */
#define LONGEST_WEIGHT UINT64_C(86400000000000)

enum {
    DEEPEST_SAMPLE = 512
};

static bool take_frames(struct log_process *process, struct log_thread *thread,
                        const struct log_record *record)
{
    if (record->fields[3] > thread->sampled_frames.count)
        return false;
    thread->sampled_frames.count = record->fields[3];
    for (struct slice rest = record->text; rest.length;) {
        uint64_t module;
        uint64_t address;
        if (!varint_take(&rest, &module) || !varint_take(&rest, &address) ||
            thread->sampled_frames.count == DEEPEST_SAMPLE)
            return false;
        vec_push(&thread->sampled_frames,
                 (struct logged_frame){log_module(process, module), address});
    }
    return true;
}

bool log_samples_take(struct log_process *process, struct log_thread *thread,
                      const struct log_record *record)
{
    struct woven_sample sample = {
        .time = log_moment(process, thread, record->time).time,
        .weight = MAX(MIN(record->fields[1], LONGEST_WEIGHT), 1),
        .has_slept = record->fields[2] & LOG_SAMPLE_SLEPT,
    };
    if (!log_stacks_node(thread, record->fields[0], &sample.within) ||
        !take_frames(process, thread, record))
        return false;
    if (process->mode->own_scopes)
        return true;
    if (record->fields[2] & LOG_SAMPLE_IN_RUNTIME) {
        sample.node = log_stacks_placeholder(process, thread, sample.within, thread->latest_sample,
                                             RECORDER_SCOPE);
    } else {
        sample.node = thread->latest_sample = log_stacks_of_sample(process, thread, sample.within);
        thread->latest_sample_time = record->time;
    }
    if (!sample.node)
        return true;
    process->has_samples = sink_source(process->sink)->samples_time = true;
    weave_sample(process, thread, sample);
    return true;
}

void log_samples_time_line(struct log_process *process, const struct stack_node *node,
                           struct moment start, uint64_t time)
{
    struct sink *sink = process->sink;
    struct site statement = *sink_site_at(sink, node->stack.innermost);
    start.stack = node->stack.context;
    if (statement.line)
        start.stack = sink_context(sink, start.stack, sink_site(sink, &statement, 0), 0);
    sink_sample(sink, start, sink_string(sink, slice_of(LINE_TIME_EVENT)), 1, time);
}
