#include <stdarg.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "store/evidence.h"
#include "store/quirks.h"
#include "views/cycles/gather.h"
#include "views/data/rankings.h"
#include "views/text/labels.h"

const char *const cycle_stack_grouping_names[] = {
    [STACKS_BY_TRACK] = "track", [STACKS_BY_PROCESS] = "rank", [STACKS_BY_SCOPE] = "scope", NULL};

enum cycle_stack_basis cycle_stacks_basis(const struct model *model)
{
    const struct overview *overview = &model->overview;
    if (stated_parts_event(model))
        return BASIS_COUNTED;
    if (model->cache_counts.count && trace_clock_counts_instructions(model))
        return BASIS_ESTIMATED;
    /* An instruction count can serve as time for one thread, but cannot align several. */
    const bool has_time = trace_has_real_time(model) ||
                          (trace_clock_counts_instructions(model) && overview->tracks == 1);
    if (has_time && overview->scopes)
        return BASIS_TIMED;
    /* Samples of accesses, or of calls, say nothing of time. */
    const bool has_samples =
        model->sample_totals.count && !trace_has_accesses(model) && !trace_counts_calls(model);
    return has_samples ? BASIS_SAMPLED : BASIS_NONE;
}

/* Names */

static bool is_worker(const struct track *track)
{
    return (track->kind == TRACK_THREAD || track->kind == TRACK_STREAM) &&
           !track->collector_total && (track->depth || track->sample_depth);
}

/* `workers` counts the threads and streams of the track's process, `all_workers` all of them. */
static struct label name_track(const struct model *model, track_id id, uint64_t workers,
                               uint64_t all_workers)
{
    const struct track *track = model_track(model, id);
    const struct label process = label_process(model, track->process);
    const char *name = track->name ? model_string(model, track->name) : "thread";
    const char *lane = track->lane_of ? " (overlapping)" : "";
    const bool has_rank = model_process(model, track->process)->rank != UNKNOWN;
    if (workers == 1 && track->kind != TRACK_STREAM &&
        (has_rank || (workers < all_workers && !track->name)))
        return process;
    if (workers == all_workers || !process.text[0] || strcmp(process.text, name) == 0)
        return label_printf("%.72s%s", name, lane);
    return label_printf("%.32s %.48s%s", process.text, name, lane);
}

/* By process; entry 0 is the total. The caller frees the result. */
static uint64_t *count_workers(const struct model *model)
{
    uint64_t *workers = NEW_ARRAY(uint64_t, model->processes.count);
    model_each (const struct track, track, &model->tracks) {
        if (is_worker(track) && track->process) {
            workers[track->process]++;
            workers[0]++;
        }
    }
    return workers;
}

struct label cycle_stacks_track_label(const struct model *model, track_id track)
{
    uint64_t *workers = count_workers(model);
    const struct label name =
        name_track(model, track, workers[model_track(model, track)->process], workers[0]);
    free(workers);
    return name;
}

context_id cycle_stacks_own_scope(const struct model *model, context_id context)
{
    for (; context && model_context(model, context)->parent;
         context = model_context(model, context)->parent) {
        const struct site *site = model_context_site(model, context);
        struct library_call call;
        if (!site->runtime && !site_is_communication_or_sync(site) &&
            !call_named(slice_of(model_string(model, site->name)), &call))
            break;
    }
    return context;
}

static struct label name_scope(const struct model *model, const struct cycle_stack_row *row)
{
    if (!row->context)
        return label_printf("(in no scope)");
    return label_scope(model, model_context(model, row->context)->site);
}

static void name_rows(const struct gatherer *gatherer)
{
    const struct model *model = gatherer->model;
    uint64_t *workers = count_workers(model);
    /* PyTorch gives a rank's GPU a process of its own. */
    bool *has_threads = NEW_ARRAY(bool, model->processes.count);
    model_each (const struct track, track, &model->tracks)
        has_threads[track->process] |= track->kind == TRACK_THREAD && is_worker(track);
    vec_each (struct cycle_stack_row, row, &gatherer->stacks->rows) {
        const process_id process = model_track(model, row->track)->process;
        if (gatherer->grouping == STACKS_BY_TRACK)
            row->stack.name = name_track(model, row->track, workers[process], workers[0]);
        else if (gatherer->grouping == STACKS_BY_PROCESS && !has_threads[process] &&
                 model_track(model, row->track)->kind == TRACK_STREAM)
            row->stack.name = label_device(model, row->track);
        else if (gatherer->grouping == STACKS_BY_PROCESS)
            row->stack.name = label_process(model, process);
        else
            row->stack.name = name_scope(model, row);
    }
    free(has_threads);
    free(workers);
}

/* Gathering */

static struct cycle_stack_row *row_for(struct gatherer *gatherer, track_id track,
                                       context_id context)
{
    const struct model *model = gatherer->model;
    struct cycle_stack_row row = {.track = track};
    uint64_t key = track;
    if (gatherer->grouping == STACKS_BY_PROCESS) {
        key = model_track(model, track)->process;
    } else if (gatherer->grouping != STACKS_BY_TRACK) {
        const context_id call = gatherer->context_activities[context].call;
        if (!gatherer->own_scopes[call])
            gatherer->own_scopes[call] = cycle_stacks_own_scope(model, call);
        row.context = gatherer->own_scopes[call];
        if (gatherer->grouping == STACKS_BY_CALL && call != row.context &&
            gatherer->context_activities[call].activity != ACTIVITY_COMPUTE) {
            const site_id call_site = model_context(model, call)->call_site;
            row.call = model_context(model, call)->site;
            row.call_site = model_site(model, call_site)->runtime ? 0 : call_site;
        }
        key = hash_word(hash_word(0, row.call_site),
                        map_key(model_context(model, row.context)->site, row.call));
    }
    if (!map_get(&gatherer->row_of_key, key)) {
        row.key = key;
        row.stack = cycle_stack_create(&gatherer->stacks->scheme, (struct label){{0}});
        vec_push(&gatherer->stacks->rows, row);
        map_set(&gatherer->row_of_key, key, gatherer->stacks->rows.count);
    }
    return &gatherer->stacks->rows.items[map_get(&gatherer->row_of_key, key) - 1];
}

static bool counts(const struct gatherer *gatherer, context_id context, uint64_t amount)
{
    return amount && amount != UNKNOWN && (!gatherer->in_scope || gatherer->in_scope[context]);
}

void gather(struct gatherer *gatherer, track_id track, context_id context, size_t part,
            uint64_t amount)
{
    if (gatherer->scheduling)
        scheduling_hold(gatherer->scheduling, context, part, amount);
    if (gatherer->scheduling || !counts(gatherer, context, amount))
        return;
    cycle_stack_add(&gatherer->stacks->all, part, amount);
    struct cycle_stack_row *row = row_for(gatherer, track, context);
    cycle_stack_add(&row->stack, part, amount);
    if (part == 0) {
        row->work_of_last = count_add(row->last_track == track ? row->work_of_last : 0, amount);
        row->last_track = track;
        row->most_work = MAX(row->most_work, row->work_of_last);
    }
}

void gather_instructions(struct gatherer *gatherer, track_id track, context_id context,
                         uint64_t count)
{
    if (!counts(gatherer, context, count))
        return;
    struct cycle_stack *stacks[] = {&gatherer->stacks->all,
                                    &row_for(gatherer, track, context)->stack};
    for (size_t at = 0; at < COUNT_OF(stacks); at++)
        stacks[at]->instructions = count_add(stacks[at]->instructions, count);
}

void gather_processor_time(struct gatherer *gatherer, track_id track, context_id context,
                           uint64_t time, const struct core_set *cores)
{
    if (!counts(gatherer, context, time))
        return;
    struct cycle_stack_row *row = row_for(gatherer, track, context);
    gatherer->stacks->processor_time = count_add(gatherer->stacks->processor_time, time);
    row->processor_time = count_add(row->processor_time, time);
    if (gatherer->grouping == STACKS_BY_TRACK || gatherer->grouping == STACKS_BY_PROCESS)
        core_set_add(&row->cores, cores);
}

void gather_note(struct gatherer *gatherer, const char *format, ...)
{
    char text[ERROR_MESSAGE_SIZE];
    FORMAT_INTO(text, format);
    bytes_printf(&gatherer->stacks->notes, "%s\n", text);
}

void scheme_add_activities(struct cycle_stack_scheme *scheme)
{
    for (enum activity activity = 0; activity < ACTIVITY_DESCHEDULED; activity++)
        scheme_part(scheme, activity_name(activity));
}

/* Computing and sorting */

static int compare_rows(const void *a, const void *b, void *context)
{
    const struct gatherer *gatherer = context;
    const struct cycle_stack_row *rows[] = {a, b};
    const struct model *model = gatherer->model;
    if (gatherer->grouping == STACKS_BY_SCOPE || gatherer->grouping == STACKS_BY_CALL) {
        const int order = COMPARE(rows[1]->stack.total, rows[0]->stack.total);
        return order ? order : COMPARE(rows[0]->context, rows[1]->context);
    }
    const struct track *left = model_track(model, rows[0]->track);
    const struct track *right = model_track(model, rows[1]->track);
    const int orders[] = {
        COMPARE(model_process(model, left->process)->rank,
                model_process(model, right->process)->rank),
        COMPARE(model_process(model, left->process)->sort_index,
                model_process(model, right->process)->sort_index),
        COMPARE(left->process, right->process),
        COMPARE(left->kind, right->kind),
        COMPARE(left->sort_index, right->sort_index),
    };
    for (size_t at = 0; at < COUNT_OF(orders); at++)
        if (orders[at])
            return orders[at];
    return COMPARE(rows[0]->track, rows[1]->track);
}

static bool *mark_scope(const struct model *model, const bool *sites)
{
    bool *in_scope = NEW_ARRAY(bool, model->contexts.count);
    for (context_id id = 1; id < model->contexts.count; id++)
        in_scope[id] =
            sites[model_context(model, id)->site] || in_scope[model_context(model, id)->parent];
    return in_scope;
}

static void explain_absence(struct gatherer *gatherer)
{
    const struct model *model = gatherer->model;
    if (model_is_from_hardware_counters(model))
        gather_note(gatherer, "These counters do not show where the cycles go. `perf stat -M "
                              "TopdownL1,TopdownL2` does, on a processor that has such counters.");
    else
        gather_note(gatherer, "This trace has neither times nor cycles. `catscope record` and "
                              "`perf stat -M TopdownL1` supply them, and `catscope replay -o` an "
                              "estimate.");
}

static void gather_stored(struct gatherer *gatherer)
{
    const struct model *model = gatherer->model;
    struct cycle_stacks *stacks = gatherer->stacks;
    stacks->scheme.unit =
        label_printf("%s", model_string(model, model->overview.rankings.stack_unit));
    bytes_append_string(&stacks->notes, model_string(model, model->overview.rankings.stack_notes));
    stacks->has_estimated_waits = model->overview.rankings.has_estimated_waits;
    struct map part_of_name = {0};
    model_each (const struct track_part, stored, &model->track_parts) {
        if (stored->track) {
            gather(gatherer, stored->track, 0, map_get(&part_of_name, stored->name),
                   stored->amount);
        } else if (!stacks->rows.count) {
            const size_t part = scheme_part(&stacks->scheme, model_string(model, stored->name));
            stacks->scheme.unknown[part] = stored->amount == UNKNOWN;
            map_set(&part_of_name, stored->name, part);
        }
    }
    map_free(&part_of_name);
}

void cycle_stacks_write_rankings(struct store_writer *writer, struct rankings *rankings)
{
    const enum cycle_stack_basis basis = cycle_stacks_basis(store_writer_model(writer));
    if (basis != BASIS_TIMED && basis != BASIS_SAMPLED)
        return;
    struct cycle_stacks stacks =
        cycle_stacks_compute(store_writer_store(writer), &QUERY_EVERYTHING, STACKS_BY_TRACK);
    const struct cycle_stack_scheme *scheme = &stacks.scheme;
    VEC(struct track_part) parts = {0};
    for (size_t part = 0; part < scheme->count; part++)
        vec_push(&parts,
                 (struct track_part){0, store_writer_string(writer, slice_of(scheme->names[part])),
                                     scheme->unknown[part] ? UNKNOWN : stacks.all.parts[part]});
    vec_each (const struct cycle_stack_row, row, &stacks.rows)
        for (size_t part = 0; part < scheme->count; part++)
            if (row->stack.parts[part])
                vec_push(&parts, (struct track_part){row->track, parts.items[part].name,
                                                     row->stack.parts[part]});
    store_writer_put_table(writer, TABLE_TRACK_PARTS, parts.items, parts.count);
    rankings->stack_unit = store_writer_string(writer, slice_of(scheme->unit.text));
    rankings->stack_notes = store_writer_string(writer, bytes_slice(&stacks.notes));
    rankings->has_estimated_waits = stacks.has_estimated_waits;
    vec_free(&parts);
    cycle_stacks_free(&stacks);
}

struct cycle_stacks cycle_stacks_compute(struct store *store, const struct query *query,
                                         enum cycle_stack_grouping grouping)
{
    static void (*const gatherers[])(struct gatherer *) = {
        [BASIS_NONE] = explain_absence,       [BASIS_TIMED] = gather_timed,
        [BASIS_SAMPLED] = gather_sampled,     [BASIS_COUNTED] = gather_counted,
        [BASIS_ESTIMATED] = gather_estimated,
    };
    const struct model *model = store_model(store);
    struct cycle_stacks stacks = {
        .scheme.basis = cycle_stacks_basis(model),
        .all = {.name = label_printf("all"), .parts = NEW_ARRAY(uint64_t, MAX_PARTS)},
    };
    const bool is_stored =
        rankings_answer(model, query) && model->track_parts.count && grouping <= STACKS_BY_PROCESS;
    struct context_activity *context_activities = is_stored ? NULL : context_activities_of(model);
    struct gatherer gatherer = {
        .store = store,
        .model = model,
        .query = query,
        .grouping = grouping,
        .stacks = &stacks,
        .context_activities = context_activities,
        .in_scope = query->scope_sites ? mark_scope(model, query->scope_sites) : NULL,
        .own_scopes = NEW_ARRAY(context_id, model->contexts.count),
    };
    (is_stored ? gather_stored : gatherers[stacks.scheme.basis])(&gatherer);
    name_rows(&gatherer);
    vec_sort_with(&stacks.rows, compare_rows, &gatherer);
    map_free(&gatherer.row_of_key);
    free(gatherer.own_scopes);
    free(gatherer.in_scope);
    free(context_activities);
    return stacks;
}

void cycle_stacks_free(struct cycle_stacks *stacks)
{
    vec_each (struct cycle_stack_row, row, &stacks->rows) {
        cycle_stack_free(&row->stack);
        vec_free(&row->cores.words);
    }
    vec_free(&stacks->rows);
    cycle_stack_free(&stacks->all);
    bytes_free(&stacks->notes);
}

const struct cycle_stack_row *cycle_stacks_most_imbalanced(const struct cycle_stacks *stacks,
                                                           uint64_t threads)
{
    const struct cycle_stack_row *worst = NULL;
    double longest = 0;
    vec_each (const struct cycle_stack_row, row, &stacks->rows) {
        const double unused =
            (double)row->most_work * (double)threads - (double)row->stack.parts[0];
        if (row->context && unused > longest) {
            longest = unused;
            worst = row;
        }
    }
    return worst;
}
