#include "views/memory/usage.h"

#include <math.h>

#include "base/alloc.h"
#include "base/map.h"
#include "store/evidence.h"
#include "views/data/rankings.h"
#include "views/memory/exits.h"
#include "views/text/labels.h"

/* Kernel memory and the page cache count against a limit too, and the last samples are lost. */
#define CRITICAL_PERCENT 85.0

struct gathering {
    struct store *store;
    const struct model *model;
    enum usage_grouping grouping;
    usage_list rows;
    struct map row_of_key;  /* + 1 */
    size_t *row_of_process; /* + 1 */
    struct interval *ends;  /* by process: from its last record to its end */
};

struct interval usage_range(const struct model *model, const struct query *query)
{
    const position end = MIN(query->range.end, model->overview.end + 1);
    return (struct interval){MIN(query->range.start, end), end};
}

static struct usage blank_usage(const struct gathering *gathering, process_id process)
{
    return (struct usage){
        .name = label_process(gathering->model, process),
        .grouping = gathering->grouping,
        .process = process,
        .host = model_process(gathering->model, process)->host,
        .peak = UNKNOWN,
        .peak_at = UNKNOWN,
        .resident = UNKNOWN,
        .limit = UNKNOWN,
        .limit_sharers = 1,
    };
}

/* The row that a process has added to, or NULL. */
static struct usage *row_of(const struct gathering *gathering, process_id id)
{
    const size_t row = gathering->row_of_process[id];
    return row ? &gathering->rows.items[row - 1] : NULL;
}

static struct usage *row_for(struct gathering *gathering, process_id id)
{
    const struct process *process = model_process(gathering->model, id);
    const bool by_host = gathering->grouping == USAGE_BY_HOST;
    uint64_t key = process->rank == UNKNOWN ? map_key(1, id) : process->rank;
    if (by_host)
        key = process->host ? map_key(2, process->host) : key;
    if (!map_get(&gathering->row_of_key, key)) {
        struct usage usage = blank_usage(gathering, id);
        if (by_host && process->host)
            usage.name = label_printf("%s", model_string(gathering->model, process->host));
        else if (by_host)
            usage.name = label_printf("host of %.80s", usage.name.text);
        vec_push(&gathering->rows, usage);
        map_set(&gathering->row_of_key, key, gathering->rows.count);
    }
    gathering->row_of_process[id] = map_get(&gathering->row_of_key, key);
    return &gathering->rows.items[gathering->row_of_process[id] - 1];
}

static void add_space(const struct gathering *gathering, struct usage *usage, space_id id)
{
    if (!usage->space ||
        model_space(gathering->model, id)->peak > model_space(gathering->model, usage->space)->peak)
        usage->space = id;
    vec_push(
        &usage->tracked,
        (struct addend){.series = store_series(gathering->store, SERIES_SPACE_LIVE, id, 0),
                        .end = gathering->ends[model_space(gathering->model, id)->process].end});
}

static void gather_spaces(struct gathering *gathering, const bool *is_chosen)
{
    const struct model *model = gathering->model;
    const bool wants_devices = gathering->grouping == USAGE_BY_DEVICE;
    for (space_id id = 1; id < model->spaces.count; id++) {
        const struct space *space = model_space(model, id);
        if (space->peak == UNKNOWN || !is_chosen[space->process] ||
            (space->kind == SPACE_DEVICE) != wants_devices)
            continue;
        if (!wants_devices) {
            add_space(gathering, row_for(gathering, space->process), id);
            continue;
        }
        /* gpu:0 may be a different device in each rank, so device spaces are never added up. */
        vec_push(&gathering->rows, blank_usage(gathering, space->process));
        struct usage *usage = vec_last(&gathering->rows);
        usage->name = label_space(model, id);
        usage->limit = space->capacity ? space->capacity : UNKNOWN;
        add_space(gathering, usage, id);
        if (space->reserved_track)
            vec_push(&usage->residents,
                     (struct addend){.series = store_series(gathering->store, SERIES_COUNTER,
                                                            space->reserved_track, 0),
                                     .end = UNKNOWN});
    }
}

static void gather_rss(struct gathering *gathering, const bool *is_chosen)
{
    for (process_id id = 1; id < gathering->model->processes.count; id++) {
        const track_id track = model_process(gathering->model, id)->exit_info.resident_track;
        if (!track || !is_chosen[id])
            continue;
        struct usage *usage = row_for(gathering, id);
        vec_push(&usage->residents,
                 (struct addend){store_series(gathering->store, SERIES_COUNTER, track, 0), UNKNOWN,
                                 gathering->ends[id],
                                 model_process(gathering->model, id)->exit_info.resident_last});
    }
}

/* Identifies a process's limit: its cgroup if that has one, and else the whole host. */
static uint64_t limit_key(const struct process *process)
{
    return map_key(process->host,
                   process->exit_info.limit ? process->exit_info.limit_group + 1 : 0);
}

/* A host's limit is the sum of its cgroups' limits, capped at its physical memory. */
static void add_limits(struct gathering *gathering)
{
    const struct model *model = gathering->model;
    struct map sharers = {0};
    struct map ranked_sharers = {0};
    for (process_id id = 1; id < model->processes.count; id++) {
        const struct process *process = model_process(model, id);
        const struct exit_info *exit_info = &process->exit_info;
        const uint64_t key = limit_key(process);
        const uint64_t earlier = map_get(&sharers, key);
        map_set(&sharers, key, earlier + 1);
        map_set(&ranked_sharers, key, map_get(&ranked_sharers, key) + (process->rank != UNKNOWN));
        struct usage *usage = row_of(gathering, id);
        if (!usage || !exit_info->host_memory)
            continue;
        const uint64_t own = exit_info->limit ? exit_info->limit : exit_info->host_memory;
        if (usage->limit == UNKNOWN)
            usage->limit = MIN(own, exit_info->host_memory);
        else if (!earlier)
            usage->limit = MIN(count_add(usage->limit, own), exit_info->host_memory);
    }
    vec_each (struct usage, usage, &gathering->rows) {
        const uint64_t key = limit_key(model_process(model, usage->process));
        const uint64_t ranks = map_get(&ranked_sharers, key);
        if (gathering->grouping == USAGE_BY_RANK && usage->limit != UNKNOWN)
            usage->limit_sharers = ranks ? ranks : map_get(&sharers, key);
    }
    map_free(&sharers);
    map_free(&ranked_sharers);
}

static void count_ranks(struct gathering *gathering)
{
    struct map seen = {0};
    for (process_id id = 1; id < gathering->model->processes.count; id++) {
        const uint64_t rank = model_process(gathering->model, id)->rank;
        struct usage *usage = row_of(gathering, id);
        if (!usage || rank == UNKNOWN || map_get(&seen, rank))
            continue;
        usage->ranks++;
        map_set(&seen, rank, true);
    }
    map_free(&seen);
}

/* The kernel's RSS high-water mark also covers a peak between two samples. */
static void add_high_water_marks(struct gathering *gathering)
{
    for (process_id id = 1; id < gathering->model->processes.count; id++) {
        struct usage *usage = row_of(gathering, id);
        if (usage && usage->resident != UNKNOWN)
            usage->resident =
                MAX(usage->resident, model_process(gathering->model, id)->exit_info.resident_peak);
    }
}

static void find_peaks(const struct model *model, const struct query *query, struct usage *usage)
{
    const struct interval range = usage_range(model, query);
    const bool can_add = trace_has_common_clock(model);
    if (usage->tracked.count == 1 && !query_is_ranged(query)) {
        usage->peak = model_space(model, usage->space)->peak;
        usage->peak_at =
            trace_has_clock(model) ? model_space(model, usage->space)->peak_at : UNKNOWN;
    } else if (usage->tracked.count && (can_add || usage->tracked.count == 1) &&
               usage->tracked.items[0].series.root.count) {
        const struct level_sum_peak peak = level_sum_peak(&usage->tracked, range);
        usage->peak = peak.bytes;
        usage->peak_at = peak.at;
    }
    if (usage->residents.count)
        usage->resident = level_sum_peak(&usage->residents, range).bytes;
}

uint64_t usage_bytes(const struct usage *usage)
{
    return MAX(usage->peak == UNKNOWN ? 0 : usage->peak,
               usage->resident == UNKNOWN ? 0 : usage->resident);
}

static int compare_usage(const void *a, const void *b)
{
    const struct usage *left = a;
    const struct usage *right = b;
    if (usage_bytes(left) != usage_bytes(right))
        return COMPARE(usage_bytes(right), usage_bytes(left));
    return strverscmp(left->name.text, right->name.text);
}

static void recall_peaks(const struct model *model, enum usage_grouping grouping, usage_list *rows)
{
    size_t at = grouping == USAGE_BY_HOST ? model->overview.rankings.rank_peaks : 0;
    vec_each (struct usage, usage, rows) {
        const struct usage_peak *stored = model_usage_peak(model, at++);
        usage->peak = stored->tracked;
        usage->peak_at = stored->tracked_at;
        usage->resident = stored->resident;
    }
}

static usage_list list_unsorted(struct store *store, const struct query *query,
                                enum usage_grouping grouping)
{
    const struct model *model = store_model(store);
    bool *is_chosen = query_processes(query, model);
    struct gathering gathering = {.store = store,
                                  .model = model,
                                  .grouping = grouping,
                                  .ends = exits_find_ends(store),
                                  .row_of_process = NEW_ARRAY(size_t, model->processes.count)};
    gather_spaces(&gathering, is_chosen);
    if (grouping != USAGE_BY_DEVICE) {
        gather_rss(&gathering, is_chosen);
        add_limits(&gathering);
        count_ranks(&gathering);
    }
    if (rankings_answer(model, query) && grouping != USAGE_BY_DEVICE)
        recall_peaks(model, grouping, &gathering.rows);
    else
        vec_each (struct usage, usage, &gathering.rows)
            find_peaks(model, query, usage);
    if (!query_is_ranged(query))
        add_high_water_marks(&gathering);

    map_free(&gathering.row_of_key);
    free(gathering.row_of_process);
    free(gathering.ends);
    free(is_chosen);
    return gathering.rows;
}

usage_list usage_compute(struct store *store, const struct query *query,
                         enum usage_grouping grouping)
{
    usage_list rows = list_unsorted(store, query, grouping);
    vec_sort(&rows, compare_usage);
    return rows;
}

void usage_write_rankings(struct store_writer *writer, struct rankings *rankings)
{
    VEC(struct usage_peak) peaks = {0};
    for (enum usage_grouping grouping = USAGE_BY_RANK; grouping <= USAGE_BY_HOST; grouping++) {
        rankings->rank_peaks = (uint32_t)peaks.count;
        usage_list rows = list_unsorted(store_writer_store(writer), &QUERY_EVERYTHING, grouping);
        vec_each (const struct usage, usage, &rows)
            vec_push(&peaks, (struct usage_peak){usage->peak, usage->peak_at, usage->resident});
        usage_list_free(&rows);
    }
    store_writer_put_table(writer, TABLE_USAGE_PEAKS, peaks.items, peaks.count);
    vec_free(&peaks);
}

void usage_list_free(usage_list *list)
{
    vec_each (struct usage, usage, list) {
        vec_free(&usage->tracked);
        vec_free(&usage->residents);
    }
    vec_free(list);
}

double usage_percent(const struct usage *usage)
{
    if (usage->limit == UNKNOWN || usage->limit_sharers > 1)
        return NAN;
    return 100 * (double)usage_bytes(usage) / (double)usage->limit;
}

bool usage_is_critical(const struct usage *usage)
{
    return usage_percent(usage) >= CRITICAL_PERCENT;
}

const struct usage *usage_fullest(const usage_list *list)
{
    const struct usage *fullest = NULL;
    vec_each (const struct usage, usage, list)
        if (usage_percent(usage) > (fullest ? usage_percent(fullest) : -1))
            fullest = usage;
    return fullest;
}

void usage_append_sentence(const struct usage *usage, struct bytes *out)
{
    bytes_append_string(out, usage->name.text);
    if (usage->ranks > 1)
        bytes_printf(out, " (%s ranks)", number_grouped(usage->ranks).text);
    bytes_append_string(out, " peaks at ");
    if (usage->peak != UNKNOWN)
        bytes_printf(out, "%s allocated%s", number_size(usage->peak).text,
                     usage->resident != UNKNOWN ? " and " : "");
    if (usage->resident != UNKNOWN)
        bytes_printf(out, "%s %s", number_size(usage->resident).text,
                     usage->grouping == USAGE_BY_DEVICE ? "reserved" : "resident");
    if (usage->peak == UNKNOWN && usage->resident == UNKNOWN)
        bytes_append_string(out, "an unknown size");
    if (!isnan(usage_percent(usage)))
        bytes_printf(out, ", %s of its %s%s", number_percent(usage_percent(usage)).text,
                     usage->grouping == USAGE_BY_DEVICE ? "" : "limit of ",
                     number_size(usage->limit).text);
    else if (usage->limit != UNKNOWN)
        bytes_printf(out, "; %s processes share its limit of %s",
                     number_grouped(usage->limit_sharers).text, number_size(usage->limit).text);
}
