#include "views/memory/exits.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/map.h"
#include "base/signal_name.h"
#include "store/evidence.h"
#include "views/data/counts.h"

enum {
    /* An idle process logs every 1.1 s, and a record waits up to 0.5 s to be written. */
    LONGEST_SILENCE_NS = 1600 * 1000 * 1000,
    /* Ranks that all wait for this long can hardly be moving a message. */
    SHORTEST_DEADLOCK_NS = 2000 * 1000 * 1000,
    /* How far the clocks of two hosts may disagree. */
    CLOCK_ERROR_NS = 100 * 1000 * 1000
};

const char *ending_name(enum ending ending)
{
    static const char *const names[ENDING_COUNT] = {
        [ENDING_UNKNOWN] = "",        [ENDING_EXIT] = "exit",
        [ENDING_EXEC] = "exec",       [ENDING_UNCLEAN] = "unclean",
        [ENDING_RUNNING] = "running", [ENDING_UNRECORDED] = "unrecorded",
    };
    return names[ending];
}

struct label ending_label(const struct exit_info *exit_info)
{
    if (exit_info->at_time_limit)
        return label_printf("timeout");
    if (exit_info->signal)
        return signal_name(exit_info->signal);
    if (exit_info->aborted)
        return label_printf("abort %d", (int)exit_info->exit_status);
    if (exit_info->ending == ENDING_EXIT && exit_info->exit_status)
        return label_printf("exit %" PRIu32, exit_info->exit_status);
    const bool is_usual = exit_info->ending == ENDING_EXIT || exit_info->ending == ENDING_EXEC;
    return label_printf("%s", is_usual ? "" : ending_name(exit_info->ending));
}

bool exit_is_abnormal(const struct process *process)
{
    const struct exit_info *exit_info = &process->exit_info;
    if (exit_is_dismissal(exit_info) && process->rank == UNKNOWN)
        return false;
    return exit_info->ending == ENDING_UNCLEAN ||
           (exit_info->failed_allocations && exit_info->exit_status);
}

bool exit_is_silent(const struct exit_info *exit_info)
{
    return exit_info->ending == ENDING_UNCLEAN && !exit_info->signal && !exit_info->aborted;
}

uint64_t exit_status_of(const struct exit_info *exit_info)
{
    return exit_info->ending == ENDING_EXIT || exit_info->aborted ? exit_info->exit_status
                                                                  : UNKNOWN;
}

/* When they ended */

/* A process's RSS falls to 0 where its log ends. */
static position end_of_log(struct store *store, process_id process)
{
    const track_id track = model_process(store_model(store), process)->exit_info.resident_track;
    struct series series = store_series(store, SERIES_COUNTER, track, 0);
    union item last;
    if (!track || !series.root.count || !series_get(&series, series.root.count - 1, &last))
        return UNKNOWN;
    return level_to_double(last.level.value) == 0 ? last.when.start : UNKNOWN;
}

static position span_of(const struct model *model, uint64_t nanoseconds)
{
    return nanoseconds << model->overview.subtick_bits;
}

/* A process that started after the other's log ended may be the next attempt, unless both are
 * ranks. */
static bool ran_together(const struct model *model, const struct process *quiet, position quiet_end,
                         const struct process *other, position other_end)
{
    const position life = span_of(model, other->exit_info.duration + other->exit_info.lingered);
    return (quiet->rank != UNKNOWN && other->rank != UNKNOWN) || other_end - quiet_end <= life;
}

static int compare_ends(const void *a, const void *b, void *state)
{
    const struct interval *ends = state;
    return COMPARE(ends[*(const process_id *)a].start, ends[*(const process_id *)b].start);
}

struct interval *exits_find_ends(struct store *store)
{
    const struct model *model = store_model(store);
    struct interval *ends = NEW_ARRAY(struct interval, model->processes.count);
    process_list killed = {0};
    for (process_id id = 0; id < model->processes.count; id++) {
        ends[id].start = ends[id].end = end_of_log(store, id);
        if (model_process(model, id)->exit_info.ending == ENDING_UNCLEAN &&
            ends[id].start != UNKNOWN)
            vec_push(&killed, id);
    }
    vec_sort_with(&killed, compare_ends, ends);
    for (size_t at = 0, reach = 0; at < killed.count; at++) {
        const struct process *quiet = model_process(model, killed.items[at]);
        struct interval *end = &ends[killed.items[at]];
        const position latest = end->start + span_of(model, LONGEST_SILENCE_NS);
        while (reach + 1 < killed.count && ends[killed.items[reach + 1]].start <= latest)
            reach++;
        for (size_t other = reach; other > at && exit_is_silent(&quiet->exit_info); other--) {
            const process_id id = killed.items[other];
            if (ran_together(model, quiet, end->start, model_process(model, id), ends[id].start)) {
                end->end = ends[id].start;
                break;
            }
        }
    }
    vec_free(&killed);
    return ends;
}

uint64_t exits_time_in_deadlock(const struct model *model)
{
    uint64_t shortest = UINT64_MAX;
    size_t ranks = 0;
    model_each (const struct process, process, &model->processes) {
        const struct exit_info *exit_info = &process->exit_info;
        if (process->rank == UNKNOWN)
            continue;
        const struct slice call =
            slice_of(model_string(model, model_context_site(model, exit_info->last.context)->name));
        const bool is_stuck = exit_info->still_there && slice_starts_with(call, "MPI_") &&
                              !slice_starts_with_any(call, WORDS("MPI_File_", "MPI_Init"));
        shortest = MIN(shortest, is_stuck ? exit_info->stalled : 0);
        ranks++;
    }
    return ranks > 1 && shortest >= SHORTEST_DEADLOCK_NS ? shortest : 0;
}

/* Ordering */

/* A launcher ends all ranks when one fails, by SIGTERM or SIGKILL. These go from cause to effect.
 */
enum blame {
    KILLED_BEFORE_ANY_FAILURE,
    FAILED, /* it crashed, aborted or exited with an error */
    KILLED_BEFORE_ANY_REQUEST,
    ASKED_TO_END, /* or it failed as the job was being ended */
    KILLED_LATER
};

struct suspect {
    process_id process;
    bool lacks_rank;
    enum blame blame;
    bool allocation_failed;
    uint64_t excess; /* its RSS, if that is over 1.5 times the median */
    position end;
};

typedef VEC(struct suspect) suspect_list;

static int compare_suspects(const void *a, const void *b)
{
    const struct suspect *left = a;
    const struct suspect *right = b;
    if (left->lacks_rank != right->lacks_rank)
        return COMPARE(left->lacks_rank, right->lacks_rank);
    if (left->blame != right->blame)
        return COMPARE(left->blame, right->blame);
    if (left->allocation_failed != right->allocation_failed)
        return COMPARE(right->allocation_failed, left->allocation_failed);
    if (left->excess != right->excess)
        return COMPARE(right->excess, left->excess);
    return left->end != right->end ? COMPARE(left->end, right->end)
                                   : COMPARE(left->process, right->process);
}

static uint64_t median_rss(const struct model *model)
{
    VEC(uint64_t) sizes = {0};
    model_each (const struct process, process, &model->processes)
        if (process->exit_info.resident_last)
            vec_push(&sizes, process->exit_info.resident_last);
    vec_sort(&sizes, compare_numbers);
    const uint64_t median = sizes.count ? sizes.items[(sizes.count - 1) / 2] : 0;
    vec_free(&sizes);
    return median;
}

/* Only of a silent death is it unknown when it came, so only there does memory give a hint. */
static struct suspect suspect_of(struct store *store, process_id id, uint64_t usual_rss)
{
    const struct model *model = store_model(store);
    const struct exit_info *exit_info = &model_process(model, id)->exit_info;
    const position end = end_of_log(store, id);
    struct suspect suspect = {
        .process = id,
        .lacks_rank = model_process(model, id)->rank == UNKNOWN,
        .blame = signal_is_request(exit_info->signal) ? ASKED_TO_END : FAILED,
        .end = end == UNKNOWN ? end : end - MIN(end, span_of(model, exit_info->lingered)),
    };
    if (exit_is_silent(exit_info)) {
        const uint64_t rss = exit_info->resident_last;
        suspect.blame = KILLED_LATER;
        suspect.allocation_failed = exit_info->failed_allocations > 0;
        suspect.excess = rss - rss / 3 > usual_rss ? rss : 0;
    }
    return suspect;
}

static position first_with(const suspect_list *suspects, enum blame blame)
{
    position first = UNKNOWN;
    vec_each (const struct suspect, suspect, suspects)
        if (suspect->blame == blame && !suspect->lacks_rank)
            first = MIN(first, suspect->end);
    return first;
}

/* The first rank that exited with an error while others lived, which were then killed. */
static void add_failed_exit(struct store *store, suspect_list *suspects)
{
    const struct model *model = store_model(store);
    position last_kill = 0;
    vec_each (const struct suspect, suspect, suspects) {
        const position silence = suspect->blame == KILLED_LATER ? LONGEST_SILENCE_NS : 0;
        if (suspect->blame != FAILED && !suspect->lacks_rank)
            last_kill = MAX(last_kill, count_add(suspect->end, span_of(model, silence)));
    }
    struct suspect first = {.end = MIN(last_kill, first_with(suspects, ASKED_TO_END))};
    for (process_id id = 1; id < model->processes.count && last_kill; id++) {
        const struct process *process = model_process(model, id);
        if (process->rank != UNKNOWN && process->exit_info.exit_status &&
            !exit_is_abnormal(process) && end_of_log(store, id) < first.end)
            first = suspect_of(store, id, 0);
    }
    if (first.process)
        vec_push(suspects, first);
}

static void weigh_times(const struct model *model, suspect_list *suspects)
{
    const position failure = first_with(suspects, FAILED);
    const position request = first_with(suspects, ASKED_TO_END);
    const position error = span_of(model, CLOCK_ERROR_NS);
    vec_each (struct suspect, suspect, suspects) {
        const position silence = span_of(model, LONGEST_SILENCE_NS);
        if (suspect->blame == FAILED && suspect->end > count_add(request, error))
            suspect->blame = ASKED_TO_END;
        else if (suspect->blame != KILLED_LATER || suspect->end > request)
            continue;
        else if (failure != UNKNOWN && count_add(suspect->end, silence) < failure)
            suspect->blame = KILLED_BEFORE_ANY_FAILURE;
        else
            suspect->blame = KILLED_BEFORE_ANY_REQUEST;
    }
}

process_list exits_list_abnormal(struct store *store)
{
    const struct model *model = store_model(store);
    const uint64_t usual = median_rss(model);
    suspect_list suspects = {0};
    for (process_id id = 1; id < model->processes.count; id++)
        if (exit_is_abnormal(model_process(model, id)))
            vec_push(&suspects, suspect_of(store, id, usual));
    add_failed_exit(store, &suspects);
    weigh_times(model, &suspects);
    vec_sort(&suspects, compare_suspects);
    process_list abnormal = {0};
    vec_each (const struct suspect, suspect, &suspects)
        vec_push(&abnormal, suspect->process);
    vec_free(&suspects);
    return abnormal;
}

/* What was live */

static int compare_live_buffers(const void *a, const void *b)
{
    const struct live_buffer *left = a;
    const struct live_buffer *right = b;
    return left->bytes != right->bytes ? COMPARE(right->bytes, left->bytes)
                                       : COMPARE(left->buffer, right->buffer);
}

struct live_sum {
    live_buffer_list buffers;
    struct map row_of_place; /* + 1 */
};

static void add_live(struct live_sum *sum, const struct buffer *buffer, struct live_buffer live)
{
    if (!live.bytes || live.bytes == UNKNOWN)
        return;
    const uint64_t key = map_key(buffer->place, buffer->name);
    const size_t row = map_get(&sum->row_of_place, key);
    if (row && row <= sum->buffers.count) {
        sum->buffers.items[row - 1].bytes += live.bytes;
    } else {
        vec_push(&sum->buffers, live);
        map_set(&sum->row_of_place, key, sum->buffers.count);
    }
}

static live_buffer_list finish_live(struct live_sum *sum)
{
    map_free(&sum->row_of_place);
    vec_sort(&sum->buffers, compare_live_buffers);
    return sum->buffers;
}

live_buffer_list exits_live_buffers(const struct model *model, process_id process)
{
    struct live_sum sum = {0};
    const struct buffer_range range = process_buffers(model, process);
    for (buffer_id id = range.first; id < range.end; id++) {
        const struct buffer *buffer = model_buffer(model, id);
        if (model_space(model, buffer->space)->process == process)
            add_live(&sum, buffer, (struct live_buffer){id, buffer->live_at_end});
    }
    return finish_live(&sum);
}

live_buffer_list exits_buffers_at(struct store *store, space_id space, position at)
{
    struct live_sum sum = {0};
    const struct buffer_range range = model_buffers_of(store_model(store), space);
    for (buffer_id id = range.first; id < range.end; id++) {
        const struct buffer *buffer = model_buffer(store_model(store), id);
        struct series live = store_series(store, SERIES_BUFFER_LIVE, id, 0);
        if (buffer->space == space)
            add_live(&sum, buffer, (struct live_buffer){id, level_at(&live, at)});
    }
    return finish_live(&sum);
}
