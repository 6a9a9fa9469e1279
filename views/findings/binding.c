/* Binding: more threads want to run on some cores of a host than there are cores. */
#include "base/alloc.h"
#include "store/uses.h"
#include "views/data/cores.h"
#include "views/findings/rule.h"

/* The threads must want this many times what the cores can give. Less may be a matter of timing. */
#define SMALLEST_OVERLOAD 1.15

/* A thread is one of the crowd if it is ready but not running for this share of the time lost. */
#define SMALLEST_SUFFERING 0.25

enum {
    INTERVALS = 64,
    NAMED_RANGES = 4
};

/* The threads of one host that were allowed the same cores. */
struct binding {
    string_id host;
    string_id list;
    struct core_set cores;
    double wanted[INTERVALS]; /* the time running or ready */
};

typedef VEC(struct binding) binding_list;

struct crowd {
    const struct binding *binding; /* of its cores, to some of which its threads may be bound */
    double lost;                   /* wall time */
    double most_wanted;            /* in cores */
    size_t busiest;                /* the interval of that */
};

static position interval_length(const struct model *model)
{
    return model->overview.end / INTERVALS + 1;
}

static string_id host_of(const struct model *model, const struct processor_use *use)
{
    return model_process(model, model_track(model, use->track)->process)->host;
}

static int compare_hosts(const void *a, const void *b)
{
    const struct binding *left = a;
    const struct binding *right = b;
    return FIRST_ORDER(COMPARE(left->host, right->host), COMPARE(left->list, right->list));
}

static binding_list list_bindings(const struct model *model, struct interval range)
{
    binding_list bindings = {0};
    struct intern keys = {0};
    const position length = interval_length(model);
    model_each (const struct processor_use, use, &model->processor_uses) {
        if (!use->cores || use->ready == UNKNOWN)
            continue;
        const uint32_t id = intern_add(&keys, INTERN_WORDS(host_of(model, use), use->cores));
        vec_extend(&bindings, id);
        struct binding *binding = &bindings.items[id - 1];
        if (!binding->list)
            *binding = (struct binding){host_of(model, use), use->cores,
                                        .cores = core_set_parse(model_string(model, use->cores))};
        for (position at = use->start / length; at <= MIN(use->end / length, INTERVALS - 1); at++) {
            /* Time ready is counted once it is over, so a use may have more than its length. */
            struct processor_use part = *use;
            if (interval_overlaps((struct interval){at * length, (at + 1) * length}, range) &&
                processor_use_clip(&part, (struct interval){MAX(at * length, range.start),
                                                            MIN((at + 1) * length, range.end)}))
                binding->wanted[at] +=
                    (double)MIN(count_add(part.running, part.ready), part.end - part.start);
        }
    }
    intern_free(&keys);
    vec_sort(&bindings, compare_hosts);
    return bindings;
}

/* `first` is the first binding of the same host. */
static struct crowd crowd_on(const struct model *model, const struct binding *binding,
                             const struct binding *first, const struct binding *end)
{
    double wanted[INTERVALS] = {0};
    for (const struct binding *other = first; other < end && other->host == binding->host; other++)
        if (core_set_holds(&binding->cores, &other->cores))
            for (size_t at = 0; at < INTERVALS; at++)
                wanted[at] += other->wanted[at];
    struct crowd crowd = {.binding = binding};
    const double length = (double)interval_length(model);
    const double cores = (double)core_set_count(&binding->cores);
    for (size_t at = 0; at < INTERVALS; at++) {
        const double threads = wanted[at] / length;
        if (threads > SMALLEST_OVERLOAD * cores)
            crowd.lost += length * (1 - cores / threads);
        if (threads > crowd.most_wanted) {
            crowd.most_wanted = threads;
            crowd.busiest = at;
        }
    }
    return crowd;
}

struct members {
    uint64_t threads;
    uint64_t processes;
    VEC(uint64_t) ranks;
    track_id worst;
    double ready; /* of all */
    double wanted;
};

static struct members members_of(const struct model *model, const struct crowd *crowd)
{
    struct members members = {0};
    double *ready = NEW_ARRAY(double, model->tracks.count);
    model_each (const struct processor_use, use, &model->processor_uses) {
        if (host_of(model, use) != crowd->binding->host || !use->cores || use->ready == UNKNOWN)
            continue;
        struct core_set cores = core_set_parse(model_string(model, use->cores));
        if (core_set_holds(&crowd->binding->cores, &cores)) {
            ready[use->track] += (double)use->ready;
            members.ready += (double)use->ready;
            members.wanted += (double)use->ready + (double)use->running;
            members.worst = ready[use->track] > ready[members.worst] ? use->track : members.worst;
        }
        vec_free(&cores.words);
    }
    bool *is_counted = NEW_ARRAY(bool, model->processes.count);
    for (track_id track = 1; track < model->tracks.count; track++) {
        const process_id process = model_track(model, track)->process;
        if (ready[track] < SMALLEST_SUFFERING * MIN(crowd->lost, ready[members.worst]))
            continue;
        members.threads++;
        members.processes += !is_counted[process];
        if (!is_counted[process] && model_process(model, process)->rank != UNKNOWN)
            vec_push(&members.ranks, model_process(model, process)->rank);
        is_counted[process] = true;
    }
    vec_sort(&members.ranks, compare_numbers);
    free(is_counted);
    free(ready);
    return members;
}

/* "ranks 0-3", "8 threads of rank 0", "3 processes" */
static void append_members(const struct model *model, const struct members *members,
                           struct bytes *out)
{
    if (members->threads > members->processes)
        bytes_printf(out, "%s threads of ", number_grouped(members->threads).text);
    if (members->processes == 1) {
        bytes_append_string(out,
                            label_process(model, model_track(model, members->worst)->process).text);
    } else if (members->ranks.count < members->processes) {
        bytes_printf(out, "%s processes", number_grouped(members->processes).text);
    } else {
        bytes_append_string(out, "ranks ");
        const size_t rest =
            members->ranks.count -
            append_ranges(members->ranks.items, members->ranks.count, NAMED_RANGES, out);
        if (rest)
            bytes_printf(out, " and %s more", number_grouped(rest).text);
    }
}

static void add_finding(struct rule_context *rule_context, const struct crowd *crowd,
                        uint64_t other_crowds)
{
    const struct model *model = rule_context->model;
    struct members members = members_of(model, crowd);
    const uint64_t cores = core_set_count(&crowd->binding->cores);
    if (members.threads <= cores) {
        vec_free(&members.ranks);
        return;
    }
    struct finding *finding = rule_context_add(rule_context, FINDING_BINDING, 0);
    finding->minor = false;
    finding->track = members.worst;
    finding->at = crowd->busiest * interval_length(model);
    rule_context_set_gain(rule_context, finding, GAIN_TIME, (uint64_t)crowd->lost);

    struct bytes *message = &finding->message;
    append_members(model, &members, message);
    finding->subject = label_printf("%.60s on %.20s", bytes_string(message),
                                    number_counted(cores, "core", "cores").text);
    bytes_printf(message,
                 " share core%s %s of %s. They are ready to run but have no processor for %s of "
                 "the time that they want one.",
                 cores == 1 ? "" : "s", model_string(model, crowd->binding->list),
                 model_string(model, crowd->binding->host),
                 number_percent(100 * members.ready / members.wanted).text);
    if (other_crowds)
        bytes_printf(
            message, " The same goes for %s.",
            number_counted(other_crowds, "other set of cores", "other sets of cores").text);
    bytes_append_string(
        &finding->advice,
        members.processes == 1
            ? "Give the process a core for each thread (srun --cpus-per-task=N, mpirun --map-by "
              "slot:PE=N), check OMP_PLACES, or start fewer threads."
            : "Give each its own cores (srun --cpu-bind=cores, mpirun --bind-to core), or run "
              "fewer ranks or threads on a host.");
    vec_free(&members.ranks);
}

static bool has_chosen_track(const struct rule_context *rule_context, const struct binding *binding)
{
    if (!rule_context->query->tracks)
        return true;
    model_each (const struct processor_use, use, &rule_context->model->processor_uses)
        if (query_has_track(rule_context->query, use->track) && use->cores == binding->list &&
            host_of(rule_context->model, use) == binding->host)
            return true;
    return false;
}

static void examine(struct rule_context *rule_context)
{
    const struct model *model = rule_context->model;
    binding_list bindings = list_bindings(model, rule_context->query->range);
    const struct binding *first = bindings.items;
    struct crowd worst = {0};
    uint64_t crowds = 0;
    vec_each (const struct binding, binding, &bindings) {
        first = first->host == binding->host ? first : binding;
        if (!has_chosen_track(rule_context, binding))
            continue;
        const struct crowd crowd = crowd_on(model, binding, first, bindings.items + bindings.count);
        crowds += crowd.lost > SMALLEST_SHARE * (double)model->overview.end;
        if (crowd.lost > worst.lost)
            worst = crowd;
    }
    if (worst.binding)
        add_finding(rule_context, &worst, crowds - (crowds > 0));
    vec_each (struct binding, binding, &bindings)
        vec_free(&binding->cores.words);
    vec_free(&bindings);
}

const struct rule binding_rule = {.name = "binding", .examine = examine};
