#include "views/cycles/runs.h"

#include <math.h>

#include "base/alloc.h"
#include "store/activity.h"
#include "store/evidence.h"
#include "store/quirks.h"
#include "views/text/labels.h"

enum {
    /* Recording an event takes 50 to 200 ns: at this interval, more than a few percent. */
    DISTORTING_EVENT_INTERVAL_NS = 2000
};

static void warn_of_distortion(const struct model *model, struct run *run)
{
    const struct overview *overview = &model->overview;
    const char *name = run->stack.name.text;
    uint64_t busy = 0;
    model_each (const struct track, track, &model->tracks)
        busy = count_add(busy, track->kind == TRACK_THREAD ? track->busy : 0);
    const uint64_t events = count_add(overview->scopes, overview->allocations);
    if (trace_is_cut(model))
        bytes_printf(&run->warnings, "%s covers only a part of its run.\n", name);
    if (run->scheme.basis != BASIS_TIMED)
        return;
    if (!trace_has_real_time(model))
        bytes_printf(
            &run->warnings,
            "The collector of %s distorts time, so instructions are used instead; they show "
            "no waits and no cache misses.\n",
            name);
    else if (trace_has_every_access(model))
        bytes_printf(&run->warnings,
                     "The collector of %s distorts time: it records memory accesses.\n", name);
    else if (events && events != UNKNOWN && busy && busy / events < DISTORTING_EVENT_INTERVAL_NS)
        bytes_printf(&run->warnings,
                     "The collector of %s distorts time: it records an event every %s.\n", name,
                     number_duration(busy / events).text);
}

/* Adds the notes as warnings, except those that an earlier run already has. */
static void take_notes(const struct runs *runs, struct slice notes, struct run *run)
{
    struct bytes note = {0};
    while (notes.length) {
        bytes_assign(&note, slice_take_until(&notes, '\n'));
        bool is_new = true;
        vec_each (const struct run, earlier, &runs->list)
            is_new = is_new && !slice_find(bytes_slice(&earlier->warnings), bytes_string(&note));
        if (is_new)
            bytes_printf(&run->warnings, "%s: %s\n", run->stack.name.text, bytes_string(&note));
    }
    bytes_free(&note);
}

static void take_places(const struct model *model, struct cycle_stacks *stacks, struct run *run)
{
    vec_each (struct cycle_stack_row, row, &stacks->rows) {
        /* A call outside all of the program's scopes counts as a scope itself. */
        const site_id site = row->call ? row->call : model_context(model, row->context)->site;
        const char *name = model_string(model, model_site(model, site)->name);
        struct library_call call;
        struct run_place place = {
            .stack = row->stack,
            .location = label_location(model, model_site(model, row->call_site)->line
                                                  ? row->call_site
                                                  : model_context(model, row->context)->site),
            .is_join = call_named(slice_of(name), &call) && call.awaits == AWAITS_THREAD_END,
            .is_launch = call_starts_or_ends_mpi(slice_of(name)),
        };
        if (!row->context)
            place.stack.name.text[0] = '\0';
        if (row->call)
            place.call = label_site(model, row->call);
        vec_push(&run->places, place);
        row->stack.parts = NULL;
    }
}

static void measure(struct store *store, const struct query *query, struct run *run)
{
    const struct model *model = store_model(store);
    const enum cycle_stack_basis basis = run->scheme.basis;
    struct cycle_stacks tracks = cycle_stacks_compute(store, query, STACKS_BY_TRACK);
    uint64_t longest = 0;
    bool cores_are_added = false;
    vec_each (const struct cycle_stack_row, row, &tracks.rows) {
        if (basis == BASIS_COUNTED && track_name_is_all_cores(row->stack.name.text))
            cores_are_added = true;
        longest = MAX(longest, row->stack.total);
        run->most_work = MAX(run->most_work, row->stack.parts[0]);
        run->streams += model_track(model, row->track)->kind == TRACK_STREAM &&
                        !model_track(model, row->track)->lane_of;
    }
    run->cores = basis == BASIS_TIMED ? count_working_threads(store) : tracks.rows.count;
    if (!run->cores || cores_are_added)
        run->cores = UNKNOWN;
    run->whole = !query->scope_sites;
    if (basis == BASIS_TIMED || basis == BASIS_ESTIMATED)
        run->time = longest;
    else if (run->whole && trace_has_real_time(model) && model->overview.end)
        run->time = model_time(model, model->overview.end);
    cycle_stacks_free(&tracks);
}

static void take_details(struct store *store, const struct query *query,
                         struct cycle_stacks *stacks, struct run *run)
{
    const struct model *model = store_model(store);
    measure(store, query, run);
    if (run->scheme.basis == BASIS_COUNTED)
        return;
    const struct cycle_stack_row *most_imbalanced =
        run->cores == UNKNOWN ? NULL
                              : cycle_stacks_most_imbalanced(stacks, run->cores + run->streams);
    if (most_imbalanced) {
        run->most_imbalanced = most_imbalanced->stack.name;
        run->is_serial = most_imbalanced->most_work >= most_imbalanced->stack.parts[0] / 10 * 9;
    }
    take_places(model, stacks, run);
    for (context_id id = 1; id < model->contexts.count; id++)
        intern_add(&run->scope_names,
                   slice_of(model_string(model, model_context_site(model, id)->name)));
}

bool runs_add(struct runs *runs, struct store *store, const struct query *query, const char *name,
              bool with_details, struct error *error)
{
    const struct model *model = store_model(store);
    struct cycle_stacks stacks =
        cycle_stacks_compute(store, query, with_details ? STACKS_BY_CALL : STACKS_BY_PROCESS);
    if (stacks.all.total == 0) {
        struct slice notes = bytes_slice(&stacks.notes);
        const struct slice reason = stacks.scheme.basis == BASIS_NONE
                                        ? slice_take_until(&notes, '\n')
                                        : slice_of("Nothing runs in it.");
        error_set(error, "%s has no cycle stack. %.*s", name, SLICE_ARGS(reason));
        cycle_stacks_free(&stacks);
        return false;
    }
    struct run run = {
        .stack = stacks.all,
        .scheme = stacks.scheme,
        .is_simulated = model_is_from_simulator(model),
        .time = UNKNOWN,
        .cores = UNKNOWN,
    };
    stacks.all.parts = NULL;
    run.stack.name = label_printf("%s", name);
    bytes_append_string(&run.command, model_command(model));
    warn_of_distortion(model, &run);
    take_notes(runs, bytes_slice(&stacks.notes), &run);
    if (with_details)
        take_details(store, query, &stacks, &run);
    vec_push(&runs->list, run);
    cycle_stacks_free(&stacks);
    return !store_error(store) || error_set(error, "%s", store_error(store));
}

static const char *origin_of(const struct run *run)
{
    switch (run->scheme.basis) {
    case BASIS_TIMED:
        return strcmp(run->scheme.unit.text, "ns") == 0 ? "measured times" : "counted instructions";
    case BASIS_SAMPLED:
        return "samples";
    case BASIS_ESTIMATED:
        return "a cache model";
    default:
        return run->is_simulated ? "a simulator" : "hardware counters";
    }
}

static bool check_comparable(const struct run *first, const struct run *other, struct error *error)
{
    if (strcmp(origin_of(first), origin_of(other)) != 0)
        return error_set(
            error, "%s and %s cannot be compared: their cycle stacks come from %s and from %s",
            first->stack.name.text, other->stack.name.text, origin_of(first), origin_of(other));
    if (first->scheme.basis == BASIS_TIMED &&
        first->scheme.unknown[ACTIVITY_IMBALANCE] != other->scheme.unknown[ACTIVITY_IMBALANCE])
        return error_set(
            error,
            "%s and %s cannot be compared: imbalance is unknown in %s; `report "
            "stacks` says why",
            first->stack.name.text, other->stack.name.text,
            (first->scheme.unknown[ACTIVITY_IMBALANCE] ? first : other)->stack.name.text);
    return true;
}

/* A new part goes after its predecessor in `other`, so related parts stay together. */
static void merge_scheme(struct cycle_stack_scheme *scheme, const struct cycle_stack_scheme *other)
{
    size_t next = 0;
    for (size_t part = 0; part < other->count; part++) {
        const size_t count = scheme->count;
        size_t found = scheme_part(scheme, other->names[part]);
        if (found == count && scheme->count < MAX_PARTS) {
            memmove(scheme->names[next + 1], scheme->names[next], (count - next) * PART_NAME_SIZE);
            memcpy(scheme->names[next], other->names[part], PART_NAME_SIZE);
            found = next;
        }
        next = found + 1;
    }
}

static void move_to_scheme(struct cycle_stack *stack, const struct cycle_stack_scheme *old,
                           struct cycle_stack_scheme *scheme)
{
    uint64_t *parts = NEW_ARRAY(uint64_t, scheme->count);
    for (size_t part = 0; part < old->count; part++)
        parts[scheme_part(scheme, old->names[part])] += stack->parts[part];
    free(stack->parts);
    stack->parts = parts;
}

bool runs_unify(struct runs *runs, struct error *error)
{
    runs->scheme = runs->list.items[0].scheme;
    vec_each (const struct run, run, &runs->list) {
        if (!check_comparable(runs->list.items, run, error))
            return false;
        merge_scheme(&runs->scheme, &run->scheme);
    }
    vec_each (struct run, run, &runs->list) {
        move_to_scheme(&run->stack, &run->scheme, &runs->scheme);
        vec_each (struct run_place, place, &run->places)
            move_to_scheme(&place->stack, &run->scheme, &runs->scheme);
    }
    return true;
}

struct cycle_stack runs_typical(const struct runs *runs)
{
    const double units_of_each = 1e9;
    struct cycle_stack typical = cycle_stack_create(&runs->scheme, (struct label){{0}});
    vec_each (const struct run, run, &runs->list)
        for (size_t part = 0; part < runs->scheme.count; part++)
            cycle_stack_add(&typical, part,
                            (uint64_t)ceil(cycle_stack_share(&run->stack, part) * units_of_each));
    return typical;
}

void runs_free(struct runs *runs)
{
    vec_each (struct run, run, &runs->list) {
        cycle_stack_free(&run->stack);
        bytes_free(&run->command);
        bytes_free(&run->warnings);
        vec_each (struct run_place, place, &run->places)
            cycle_stack_free(&place->stack);
        vec_free(&run->places);
        intern_free(&run->scope_names);
    }
    vec_free(&runs->list);
}
