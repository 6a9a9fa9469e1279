#include "views/diff/diff.h"

#include "views/diff/parts.h"

static const double NOTABLE_SHARE = 0.01;

struct diff_row *diff_add_rows(struct diff *diff, enum diff_kind kind, size_t count)
{
    struct diff_row blank = {.kind = kind};
    for (enum diff_metric metric = 0; metric < METRIC_COUNT; metric++)
        blank.metrics[metric] = NO_CHANGE_KNOWN;
    const size_t first = diff->rows.count;
    vec_reserve(&diff->rows, first + count + 1);
    for (size_t at = 0; at < count; at++)
        vec_push(&diff->rows, blank);
    return diff->rows.items + first;
}

void diff_row_note_place(struct diff_row *row, enum diff_side side, struct diff_place place)
{
    struct diff_place *known = &row->in[side];
    if (known->present) {
        known->several = known->several || known->site != place.site;
        return;
    }
    *known = place;
    known->present = true;
}

/* The total of each metric over the rows of each kind: the larger of the two runs' totals. */
struct kind_totals {
    double of[DIFF_KIND_COUNT][METRIC_COUNT];
};

static struct kind_totals sum_rows(const struct diff *diff)
{
    struct kind_totals kind_totals = {0};
    for (enum diff_metric metric = 0; metric < METRIC_COUNT; metric++) {
        double sums[DIFF_KIND_COUNT][SIDE_COUNT] = {0};
        vec_each (const struct diff_row, row, &diff->rows) {
            if (row->minor || !change_is_known(row->metrics[metric]))
                continue;
            sums[row->kind][BEFORE] += (double)row->metrics[metric].of[BEFORE];
            sums[row->kind][AFTER] += (double)row->metrics[metric].of[AFTER];
        }
        for (enum diff_kind kind = 0; kind < DIFF_KIND_COUNT; kind++)
            kind_totals.of[kind][metric] = MAX(MAX(sums[kind][BEFORE], sums[kind][AFTER]), 1.0);
    }
    return kind_totals;
}

/* Callers inherit every change in inclusive time, so it leads a row only as a last resort. */
static void choose_lead(struct diff_row *row, const struct kind_totals *kind_totals)
{
    row->lead = METRIC_OCCURRENCES;
    for (enum diff_metric metric = METRIC_COUNT; metric-- > 0;) {
        const struct change change = row->metrics[metric];
        const double share = (double)change_size(change) / kind_totals->of[row->kind][metric];
        if (metric != METRIC_INCLUSIVE && change_is_known(change) && share >= row->share) {
            row->lead = metric;
            row->share = share;
        }
    }
    if (row->share == 0 && change_size(row->metrics[METRIC_INCLUSIVE]))
        row->lead = METRIC_INCLUSIVE;
}

static enum diff_status status_of(const struct diff_row *row)
{
    if (row->in[BEFORE].present != row->in[AFTER].present)
        return row->in[AFTER].present ? DIFF_ADDED : DIFF_REMOVED;
    return change_size(row->metrics[row->lead]) ? DIFF_CHANGED : DIFF_SAME;
}

/*
 * New findings come first, then removed ones. Any edit slightly changes the time in the loader and
 * the allocator, so small changes in the runtime rank below the program's own.
 */
static int tier_of(const struct diff_row *row)
{
    if (row->status == DIFF_SAME)
        return 4;
    if (row->kind == DIFF_FINDING)
        return change_is_growth(row->metrics[METRIC_OCCURRENCES]) ? 0 : 1;
    return row->of_runtime && row->share < NOTABLE_SHARE ? 3 : 2;
}

static int compare_rows(const void *a, const void *b)
{
    const struct diff_row *left = a;
    const struct diff_row *right = b;
    if (tier_of(left) != tier_of(right))
        return COMPARE(tier_of(left), tier_of(right));
    if (left->share != right->share)
        return COMPARE(right->share, left->share);
    if (left->kind != right->kind)
        return COMPARE(left->kind, right->kind);
    const struct diff_place *one = &left->in[diff_row_side(left)];
    const struct diff_place *other = &right->in[diff_row_side(right)];
    if (one->buffer != other->buffer)
        return COMPARE(one->buffer, other->buffer);
    return one->context != other->context ? COMPARE(other->context, one->context)
                                          : COMPARE(left->status, right->status);
}

static void rank_rows(struct diff *diff)
{
    const struct kind_totals kind_totals = sum_rows(diff);
    size_t kept = 0;
    vec_each (struct diff_row, row, &diff->rows) {
        if (!row->in[BEFORE].present && !row->in[AFTER].present)
            continue;
        choose_lead(row, &kind_totals);
        row->status = status_of(row);
        const enum diff_side side = diff_row_side(row);
        row->of_runtime = row->kind == DIFF_SCOPE &&
                          model_context_site(diff->models[side], row->in[side].context)->runtime;
        diff->rows.items[kept++] = *row;
    }
    diff->rows.count = kept;
    vec_sort(&diff->rows, compare_rows);
}

struct diff diff_compute(struct store *before, struct store *after, uint64_t hot_threshold)
{
    struct diff diff = {.stores = {before, after},
                        .models = {store_model(before), store_model(after)}};
    struct matching contexts = match_contexts(diff.models);
    struct matching buffers = match_buffers(diff.models, &contexts);
    diff_add_scopes(&diff, &contexts);
    diff_add_similarity(&diff, &contexts, hot_threshold);
    diff_add_buffers(&diff, &buffers);
    diff_add_findings(&diff, &contexts, &buffers);
    matching_free(&contexts);
    matching_free(&buffers);
    rank_rows(&diff);
    return diff;
}

void diff_free(struct diff *diff)
{
    vec_free(&diff->rows);
}

bool diff_row_is_listed(const struct diff_row *row, bool all)
{
    return all || (row->status != DIFF_SAME && !row->minor);
}
