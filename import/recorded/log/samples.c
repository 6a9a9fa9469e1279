/* Turns a thread's samples into stacks, and gives the time that each stands for to its line. */
#include "base/alloc.h"
#include "import/recorded/log/reader.h"
#include "import/recorded/log/weave.h"
#include "store/quirks.h"

/* A day. It keeps the sums of a damaged log's weights in range. */
#define LONGEST_WEIGHT UINT64_C(86400000000000)

/* A signal comes after the instruction that took the time, so the one before it decides. */
static bool is_recorders(const struct log_process *process, const struct log_thread *thread,
                         const struct log_record *record)
{
    if (record->fields[2] & LOG_SAMPLE_IN_RUNTIME)
        return true;
    if (!process->mode->own_scopes || !thread->sampled->depth)
        return false;
    const struct log_sampled_frame *leaf = &thread->sampled->frames[thread->sampled->depth - 1];
    return logged_code_is_probe(process->job->code, log_module(process, leaf->module),
                                leaf->address - 1);
}

/* The scopes are the mode's own, so a sample only weighs the one that it names. */
static void weigh_scope(struct log_process *process, struct log_thread *thread,
                        const struct log_record *record, struct woven_sample sample)
{
    struct sink *sink = process->sink;
    const struct stack_node *node = &thread->nodes.items[sample.node];
    const struct site site = *sink_site_at(sink, node->site);
    struct moment moment = log_moment(process, thread, record->time);
    moment.stack =
        site.collector_total
            ? node->stack.context
            : process->mode->sampled_context(process, thread, record->fields[0], sample.node);
    const bool in_library = site.runtime && !site.file;
    if (moment.stack && in_library)
        moment.stack = sink_context(sink, moment.stack, node->site, node->own_place);
    if (moment.stack)
        log_samples_time_line(sink, moment, in_library ? 0 : node->own_place, sample.weight);
}

bool log_samples_take(struct log_process *process, struct log_thread *thread,
                      const struct log_record *record)
{
    const bool own_scopes = process->mode->own_scopes;
    struct woven_sample sample = {
        .time = log_moment(process, thread, record->time).time,
        .weight = MAX(MIN(record->fields[1], LONGEST_WEIGHT), 1),
        .has_slept = record->fields[2] & LOG_SAMPLE_SLEPT,
    };
    if (!thread->sampled)
        thread->sampled = NEW(struct log_sampled_stack);
    if (!log_stacks_node(thread, own_scopes ? 0 : record->fields[0], &sample.within) ||
        !log_take_sampled_stack(record, thread->sampled))
        return false;
    if (is_recorders(process, thread, record)) {
        sample.node = log_stacks_placeholder(
            process, thread, sample.within, own_scopes ? 0 : thread->latest_sample, RECORDER_SCOPE);
    } else {
        sample.node = thread->latest_sample = log_stacks_of_sample(process, thread, sample.within);
    }
    if (!sample.node || (own_scopes && !process->mode->sampled_context))
        return true;
    thread->nodes.items[sample.within].is_sampled = true;
    process->has_samples = sink_source(process->sink)->samples_time = true;
    if (own_scopes)
        weigh_scope(process, thread, record, sample);
    else
        weave_sample(process, thread, sample);
    return true;
}

void log_samples_time_line(struct sink *sink, struct moment start, site_id statement, uint64_t time)
{
    struct site line = *sink_site_at(sink, statement);
    line.inlines = false;
    if (statement)
        start.stack = sink_context(sink, start.stack, sink_site(sink, &line, 0), 0);
    sink_sample(sink, start, sink_string(sink, slice_of(LINE_TIME_EVENT)), 1, time);
}
