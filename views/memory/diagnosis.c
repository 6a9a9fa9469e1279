#include "views/memory/diagnosis.h"

#include <inttypes.h>

#include "base/signal_name.h"
#include "views/draw/glyphs.h"
#include "views/memory/exits.h"
#include "views/memory/out_of_memory.h"
#include "views/now/waits.h"
#include "views/text/labels.h"

enum {
    NAMED_BUFFERS = 3,
    JSON_BUFFERS = 5,
    NEGLIGIBLE_PART = 1000, /* buffers below 1/1000 of the largest are not named */
    NAMED_GROUPS = 2,
    NAMED_RANGES = 6,
    NAMED_FRAMES = 5
};

/* For people */

void diagnosis_append_location(const struct model *model, struct code_location seen, bool utf8,
                               struct bytes *out)
{
    const uint32_t depth = model_context(model, seen.context)->depth;
    /* The outermost scope of a light recording only stands for the thread. */
    const bool has_root =
        model_context_site(model, model_ancestor(model, seen.context, 1))->kind == SITE_REGION;
    uint32_t first = has_root && depth > 1 ? 2 : 1;
    if (depth - first >= NAMED_FRAMES) {
        first = depth + 1 - NAMED_FRAMES;
        bytes_printf(out, "%s %s ", glyph_text(GLYPH_ELLIPSIS, utf8), glyph_text(GLYPH_INTO, utf8));
    }
    for (uint32_t at = first; at <= depth; at++) {
        const site_id site = model_context(model, model_ancestor(model, seen.context, at))->site;
        if (at > first)
            bytes_printf(out, " %s ", glyph_text(GLYPH_INTO, utf8));
        bytes_append_string(out, label_site(model, site).text);
    }
    const struct label place = label_location(model, seen.place);
    if (place.text[0])
        bytes_printf(out, " (%s)", place.text);
}

void diagnosis_append_buffers(const struct model *model, live_buffer_list *list, size_t most,
                              struct bytes *out)
{
    const live_buffer_list live_buffers = *list;
    for (size_t at = 0; at < MIN(live_buffers.count, most); at++) {
        const struct live_buffer *live = &live_buffers.items[at];
        if (live->bytes < live_buffers.items[0].bytes / NEGLIGIBLE_PART)
            break;
        const struct label name = label_buffer(model, live->buffer);
        const struct label place = label_location(model, model_buffer(model, live->buffer)->place);
        bytes_printf(out, "%s%s %s", at ? ", " : "Live then: ", number_size(live->bytes).text,
                     name.text);
        if (place.text[0] && strcmp(place.text, name.text) != 0)
            bytes_printf(out, " (%s)", place.text);
    }
    if (live_buffers.count)
        bytes_append_string(out, ".\n");
    vec_free(list);
}

static void append_failed_allocations(const struct model *model, const struct exit_info *exit_info,
                                      bool utf8, struct bytes *out)
{
    bytes_printf(out, "An allocation of %s failed", number_size(exit_info->failed_size).text);
    if (exit_info->failed_at.context) {
        bytes_append_string(out, " in ");
        diagnosis_append_location(model, exit_info->failed_at, utf8, out);
    }
    if (exit_info->failed_allocations > 1)
        bytes_printf(out, ", after %s",
                     number_counted(exit_info->failed_allocations - 1, "other", "others").text);
    bytes_append_string(out, ".\n");
}

/* "aborted with code 9" */
static struct label fate_of(const struct exit_info *exit_info)
{
    static const char *const verbs[ENDING_COUNT] = {
        [ENDING_EXEC] = "became another program",
        [ENDING_UNCLEAN] = "was killed or crashed",
        [ENDING_RUNNING] = "was still running",
        [ENDING_UNRECORDED] = "stopped logging",
    };
    if (exit_info->at_time_limit)
        return label_printf("was killed at the job's time limit");
    if (exit_info->aborted)
        return label_printf("aborted with code %d", (int)exit_info->exit_status);
    if (exit_info->signal)
        return label_printf("%s %s",
                            signal_is_request(exit_info->signal) ? "was ended by" : "died of",
                            signal_name(exit_info->signal).text);
    if (exit_info->ending == ENDING_EXIT)
        return label_printf("exited with status %" PRIu32, exit_info->exit_status);
    return label_printf("%s", verbs[exit_info->ending]);
}

/* Sizes would suggest a lack of memory where the cause is known to be another. */
static bool may_lack_memory(const struct exit_info *exit_info)
{
    return (exit_is_silent(exit_info) && !exit_info->at_time_limit) ||
           exit_info->failed_allocations;
}

void diagnosis_append_process(const struct model *model, process_id id, size_t buffers, bool utf8,
                              struct bytes *out)
{
    const struct process *process = model_process(model, id);
    const struct exit_info *exit_info = &process->exit_info;
    if (exit_info->ending == ENDING_UNKNOWN)
        return;
    bytes_printf(out, "%s on %s %s after %s", label_process(model, id).text,
                 model_string(model, process->host), fate_of(exit_info).text,
                 number_duration(exit_info->duration).text);
    if (exit_info->resident_last && buffers)
        bytes_printf(out, ", with %s resident", number_size(exit_info->resident_last).text);
    bytes_append_string(out, ".\n");

    if (exit_info->failed_allocations)
        append_failed_allocations(model, exit_info, utf8, out);
    if (exit_info->last.context && exit_info->ending != ENDING_EXIT &&
        (!exit_info->failed_allocations || exit_info->signal)) {
        bytes_append_string(out, exit_info->still_there ? "It was in " : "Last seen in ");
        diagnosis_append_location(model, exit_info->last, utf8, out);
        bytes_append_string(out, ".\n");
    }
    if (buffers) {
        live_buffer_list live = exits_live_buffers(model, id);
        diagnosis_append_buffers(model, &live, buffers, out);
    }
}

static int compare_by_rank(const void *a, const void *b, void *state)
{
    const struct model *const *model = state;
    return COMPARE(model_process(*model, *(const process_id *)a)->rank,
                   model_process(*model, *(const process_id *)b)->rank);
}

/* "ranks 0-1,3", "rank 2 and 2 other processes", "bash 4711". It sorts the list. */
static void append_names(const struct model *model, process_list *group, struct bytes *out)
{
    if (group->count == 0)
        return;
    vec_sort_with(group, compare_by_rank, &model);
    rank_list ranks = {0};
    vec_each (const process_id, id, group)
        if (model_process(model, *id)->rank != UNKNOWN)
            vec_push(&ranks, model_process(model, *id)->rank);
    if (ranks.count)
        bytes_append_string(out, ranks.count > 1 ? "ranks " : "rank ");
    size_t named = append_ranges(ranks.items, ranks.count, NAMED_RANGES, out);
    vec_free(&ranks);
    if (named == 0)
        bytes_append_string(out, label_process(model, group->items[named++]).text);
    if (named < group->count)
        bytes_printf(out, " and %s more", number_grouped(group->count - named).text);
}

static bool are_alike(const struct exit_info *one, const struct exit_info *other)
{
    return one->last.context == other->last.context && one->still_there == other->still_there &&
           strcmp(fate_of(one).text, fate_of(other).text) == 0;
}

/* Removes and returns the processes that ended as and where the first did; or `all` of them. */
static process_list take_alike(const struct model *model, process_list *rest, bool all)
{
    const struct exit_info *first = &model_process(model, rest->items[0])->exit_info;
    process_list group = {0};
    size_t kept = 0;
    vec_each (const process_id, id, rest) {
        if (all || are_alike(&model_process(model, *id)->exit_info, first))
            vec_push(&group, *id);
        else
            rest->items[kept++] = *id;
    }
    rest->count = kept;
    return group;
}

static void append_largest_rss(const struct model *model, const process_list *group,
                               struct bytes *out)
{
    uint64_t largest = 0;
    vec_each (const process_id, id, group)
        largest = MAX(largest, model_process(model, *id)->exit_info.resident_last);
    bytes_printf(out, ", with %s%s resident", group->count > 1 ? "up to " : "",
                 number_size(largest).text);
}

/* Gives a sentence to each of a few groups of `rest`, and one to all the others. It empties `rest`.
 */
static void append_groups(const struct model *model, process_list *rest, const char *predicate,
                          bool with_rss, bool utf8, struct bytes *out)
{
    for (size_t groups = 0; rest->count; groups++) {
        const struct exit_info *first = &model_process(model, rest->items[0])->exit_info;
        const bool is_mixed = groups == NAMED_GROUPS && rest->count > 1;
        process_list group = take_alike(model, rest, is_mixed);
        append_names(model, &group, out);
        bytes_printf(out, " %s", predicate);
        if (!is_mixed && first->ending != ENDING_RUNNING &&
            (!exit_is_silent(first) || first->at_time_limit))
            bytes_printf(out, " (%s)", ending_label(first).text);
        if (with_rss)
            append_largest_rss(model, &group, out);
        if (first->last.context && !is_mixed) {
            bytes_append_string(out, first->still_there ? ", in " : ", last seen in ");
            diagnosis_append_location(model, first->last, utf8, out);
        }
        bytes_append_string(out, ".\n");
        vec_free(&group);
    }
}

static process_list processes_with(const struct model *model, enum ending ending)
{
    process_list group = {0};
    for (process_id id = 1; id < model->processes.count; id++)
        if (model_process(model, id)->exit_info.ending == ending)
            vec_push(&group, id);
    return group;
}

static void append_survived_failure(const struct model *model, bool utf8, struct bytes *out)
{
    for (process_id id = 1; id < model->processes.count; id++) {
        const struct exit_info *exit_info = &model_process(model, id)->exit_info;
        if (exit_info->failed_allocations && !exit_info->failed_space) {
            bytes_printf(out, "%s: ", label_process(model, id).text);
            append_failed_allocations(model, exit_info, utf8, out);
            return;
        }
    }
}

void diagnosis_append(struct store *store, bool utf8, struct bytes *out)
{
    const struct model *model = store_model(store);
    struct waits waits = waits_compute(model);
    const bool is_deadlocked = waits.cycle.count > 0;
    waits_append_deadlock(model, &waits, out);
    waits_free(&waits);
    process_list abnormal = exits_list_abnormal(store);
    if (abnormal.count) {
        const bool of_memory =
            !is_deadlocked && may_lack_memory(&model_process(model, abnormal.items[0])->exit_info);
        diagnosis_append_process(model, abnormal.items[0], of_memory ? NAMED_BUFFERS : 0, utf8,
                                 out);
        memmove(abnormal.items, abnormal.items + 1, --abnormal.count * sizeof *abnormal.items);
        append_groups(model, &abnormal, "ended badly too", of_memory, utf8, out);
    } else {
        append_survived_failure(model, utf8, out);
    }
    refusal_append(store, utf8, out);
    process_list running = processes_with(model, ENDING_RUNNING);
    append_groups(model, &running, "had not ended when the logs were read", false, utf8, out);
    /* Where the waits are known, they would have shown a deadlock that is sure. */
    const uint64_t stuck = is_deadlocked ? 0 : exits_time_in_deadlock(model);
    if (stuck)
        bytes_printf(out, "%s %s, all recorded ranks waited in MPI.\n",
                     model->thread_states.count ? "For" : "Likely a deadlock: for",
                     number_duration(stuck).text);
    process_list unrecorded = processes_with(model, ENDING_UNRECORDED);
    append_names(model, &unrecorded, out);
    if (unrecorded.count)
        bytes_append_string(out, " ran on after the log stopped, as on a full disk.\n");
    const char *missing = model_string(model, model->overview.missing_ranks);
    if (*missing)
        bytes_printf(out, "%s %s left no log.\n", strpbrk(missing, ",-") ? "ranks" : "rank",
                     missing);
    vec_free(&abnormal);
    vec_free(&running);
    vec_free(&unrecorded);
}

/* For scripts */

void diagnosis_put_stack(const struct model *model, context_id context, const char *key,
                         struct json_writer *json)
{
    json_printf(json, "%s: [", key);
    for (uint32_t depth = 1; depth <= model_context(model, context)->depth; depth++)
        json_printf(
            json, "%s",
            model_string(model,
                         model_context_site(model, model_ancestor(model, context, depth))->name));
    json_printf(json, "]");
}

static void put_process(const struct model *model, process_id id, struct json_writer *json)
{
    const struct process *process = model_process(model, id);
    const struct exit_info *exit_info = &process->exit_info;

    json_printf(json, "{name: %s, host: %s, ending: %s, signal: %s", label_process(model, id).text,
                model_string(model, process->host), ending_name(exit_info->ending),
                exit_info->signal ? signal_name(exit_info->signal).text : NULL);
    /* The code of an abort may be negative. */
    json_put_raw(json, "exit_status",
                 exit_status_of(exit_info) == UNKNOWN
                     ? "null"
                     : label_printf("%d", (int)exit_info->exit_status).text);
    json_put_raw(json, "aborted", exit_info->aborted ? "true" : "false");
    json_put_raw(json, "time_limit", exit_info->at_time_limit ? "true" : "false");
    json_printf(json, "failed_allocations: %" PRIu64, exit_info->failed_allocations);
    diagnosis_put_stack(model, exit_info->last.context, "last_stack", json);
    json_printf(json, "buffers: [");
    live_buffer_list live_buffers = exits_live_buffers(model, id);
    for (size_t at = 0; at < MIN(live_buffers.count, (size_t)JSON_BUFFERS); at++) {
        const struct buffer *buffer = model_buffer(model, live_buffers.items[at].buffer);
        json_printf(json, "{name: %s, live_bytes: %" PRIu64 "}", model_string(model, buffer->name),
                    live_buffers.items[at].bytes);
    }
    vec_free(&live_buffers);
    json_printf(json, "]}");
}

void diagnosis_put_json(struct store *store, const char *key, struct json_writer *json)
{
    process_list abnormal = exits_list_abnormal(store);
    json_printf(json, "%s: [", key);
    for (size_t at = 0; at < abnormal.count; at++) {
        if (at)
            json_printf(json, "\n  ");
        put_process(store_model(store), abnormal.items[at], json);
    }
    json_printf(json, "]");
    vec_free(&abnormal);
}
