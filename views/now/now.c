#include "views/now/now.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "views/memory/exits.h"
#include "views/text/labels.h"

enum {
    /* Ranks with one stack get a row for each peer, unless that makes more rows than this. */
    MOST_ROWS_A_STACK = 4,
    LONGEST_CYCLE_IN_ROWS = 8,
    NAMED_RANGES = 4
};

static void append_ranks(const char *word, const rank_list *ranks, struct bytes *out)
{
    bytes_printf(out, "%s ", word);
    const size_t rest = ranks->count - append_ranges(ranks->items, ranks->count, NAMED_RANGES, out);
    if (rest)
        bytes_printf(out, " and %s more", number_grouped(rest).text);
}

/* The peers of one kind, in order and once each. UNKNOWN, for any, comes last. */
struct partners {
    rank_list ranks;
    uint64_t tag; /* UNKNOWN unless all have the same */
};

static struct partners partners_of(const struct waiter *waiter, enum peer_kind kind)
{
    struct partners partners = {.tag = UNKNOWN};
    rank_list *ranks = &partners.ranks;
    vec_each (const struct awaited_peer *, peer, &waiter->peers) {
        if ((*peer)->kind != kind)
            continue;
        partners.tag = !ranks->count || partners.tag == (*peer)->tag ? (*peer)->tag : UNKNOWN;
        vec_push(ranks, (*peer)->rank);
    }
    vec_sort(ranks, compare_numbers);
    size_t kept = 0;
    vec_each (const uint64_t, rank, ranks)
        if (!kept || *rank != ranks->items[kept - 1])
            ranks->items[kept++] = *rank;
    ranks->count = kept;
    return partners;
}

static const rank_list *absentees_of(const struct now *now, process_id process)
{
    const uint32_t gathering = now->waits.of_process[process].gathering;
    return gathering ? &now->waits.absentees.items[gathering - 1] : NULL;
}

void now_append_peers(const struct now *now, process_id process, struct bytes *out)
{
    const rank_list *absentees = absentees_of(now, process);
    if (absentees && absentees->count)
        append_ranks("without", absentees, out);
    const char *separator = "";
    for (enum peer_kind kind = PEER_SENDER; kind <= PEER_RECEIVER; kind++) {
        struct partners partners = partners_of(&now->waits.of_process[process], kind);
        if (!partners.ranks.count)
            continue;
        bytes_append_string(out, separator);
        separator = "; ";
        if (*vec_last(&partners.ranks) == UNKNOWN)
            bytes_append_string(out, "from any rank");
        else
            append_ranks(kind == PEER_SENDER ? "from" : "to", &partners.ranks, out);
        if (partners.tag != UNKNOWN)
            bytes_printf(out, ", tag %" PRIu64, partners.tag);
        vec_free(&partners.ranks);
    }
}

/* A row of one process. What it receives says more than what it sends. */
static struct now_row row_of(struct now *now, process_id process)
{
    const struct waiter *waiter = &now->waits.of_process[process];
    struct partners partners = partners_of(waiter, PEER_SENDER);
    if (!partners.ranks.count)
        partners = partners_of(waiter, PEER_RECEIVER);
    struct bytes text = {0};
    now_append_peers(now, process, &text);
    struct now_row row = {
        .state = waiter->state,
        .peers =
            intern_key(&now->texts, intern_add(&now->texts, slice_of(bytes_string(&text)))).data,
        .peer = partners.ranks.count == 1 ? partners.ranks.items[0] : UNKNOWN,
        .tag = partners.tag,
        .absentees = absentees_of(now, process),
        .lasted = waiter->state ? waiter->state->lasted : 0,
        .resident = waiter->state ? model_process(now->model, process)->exit_info.resident_last : 0,
        .is_stuck = waiter->is_stuck,
        .urgency = waiter->is_in_cycle  ? 3
                   : waiter->is_awaited ? 2
                                        : waiter->state != NULL,
    };
    vec_push(&row.members, process);
    bytes_free(&text);
    vec_free(&partners.ranks);
    return row;
}

static void join(struct now_row *row, const struct now_row *more)
{
    vec_push(&row->members, more->members.items[0]);
    if (row->peers != more->peers) {
        row->peers = "";
        row->absentees = NULL;
    }
    row->peer = row->peer == more->peer ? row->peer : UNKNOWN;
    row->tag = row->tag == more->tag ? row->tag : UNKNOWN;
    row->lasted = MAX(row->lasted, more->lasted);
    row->resident = MAX(row->resident, more->resident);
    row->is_stuck &= more->is_stuck;
    row->urgency = MAX(row->urgency, more->urgency);
}

static int compare_firsts(const void *a, const void *b, void *model)
{
    const process_id left = ((const struct now_row *)a)->members.items[0];
    const process_id right = ((const struct now_row *)b)->members.items[0];
    return FIRST_ORDER(COMPARE(model_process(model, left)->rank, model_process(model, right)->rank),
                       COMPARE(left, right));
}

static int compare_rows(const void *a, const void *b, void *model)
{
    const struct now_row *left = a;
    const struct now_row *right = b;
    return FIRST_ORDER(COMPARE(right->urgency, left->urgency),
                       COMPARE(left->members.count, right->members.count),
                       compare_firsts(a, b, model));
}

/* The same for the processes that are at the same place and have met the same fate. */
static uint32_t stack_of(const struct now *now, const struct now_row *single, struct intern *stacks)
{
    const struct exit_info *exit_info =
        &model_process(now->model, single->members.items[0])->exit_info;
    return intern_add(stacks, INTERN_WORDS(single->state ? single->state->where.context : UNKNOWN,
                                           exit_info->ending == ENDING_RUNNING,
                                           single->state ? 0 : exit_info->ending,
                                           single->state ? 0 : exit_info->exit_status));
}

static void group_rows(struct now *now, struct now_row *singles, size_t count)
{
    if (!count)
        return;
    struct intern stacks = {0};
    struct intern variants = {0};
    uint32_t *variants_of_stack = NEW_ARRAY(uint32_t, count + 1);
    for (struct now_row *single = singles; single < singles + count; single++) {
        const uint32_t stack = stack_of(now, single, &stacks);
        const size_t known = variants.keys.count;
        variants_of_stack[stack] +=
            intern_add(&variants, INTERN_WORDS(stack, (uintptr_t)single->peers)) > known;
    }
    struct intern keys = {0};
    for (struct now_row *single = singles; single < singles + count; single++) {
        const uint32_t stack = stack_of(now, single, &stacks);
        const bool stands_out = now->waits.of_process[single->members.items[0]].is_in_cycle &&
                                now->waits.cycle.count <= LONGEST_CYCLE_IN_ROWS;
        const bool by_peers = stands_out || variants_of_stack[stack] <= MOST_ROWS_A_STACK;
        const uint32_t id =
            intern_add(&keys, INTERN_WORDS(stack, by_peers ? (uintptr_t)single->peers : 0));
        if (id > now->rows.count) {
            vec_push(&now->rows, *single);
        } else {
            join(&now->rows.items[id - 1], single);
            vec_free(&single->members);
        }
    }
    intern_free(&keys);
    free(variants_of_stack);
    intern_free(&variants);
    intern_free(&stacks);
}

struct now now_compute(const struct model *model, const struct query *query)
{
    struct now now = {model, .waits = waits_compute(model)};
    bool has_ranks = false;
    bool is_running = false;
    model_each (const struct process, process, &model->processes) {
        has_ranks |= process->rank != UNKNOWN;
        is_running |= process->exit_info.ending == ENDING_RUNNING;
    }
    bool *chosen = query_processes(query, model);
    VEC(struct now_row) singles = {0};
    for (process_id id = 1; id < model->processes.count && model->thread_states.count; id++)
        if (chosen[id] && (model_process(model, id)->rank != UNKNOWN ||
                           (now.waits.of_process[id].state && (query->all || !has_ranks))))
            vec_push(&singles, row_of(&now, id));
    vec_sort_with(&singles, compare_firsts, (void *)model);
    group_rows(&now, singles.items, singles.count);
    vec_each (struct now_row, row, &now.rows)
        row->has_died = is_running && exit_is_abnormal(model_process(model, row->members.items[0]));
    vec_sort_with(&now.rows, compare_rows, (void *)model);
    vec_free(&singles);
    free(chosen);
    now_append_heading(&now);
    return now;
}

void now_free(struct now *now)
{
    vec_each (struct now_row, row, &now->rows)
        vec_free(&row->members);
    vec_free(&now->rows);
    waits_free(&now->waits);
    intern_free(&now->texts);
    bytes_free(&now->heading);
}
