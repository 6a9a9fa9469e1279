#include "views/diff/diff.h"

#include "views/diff/parts.h"

static const double NOTABLE_SHARE = 0.01;

struct diff_row *diff_add_rows(struct diff *diff, enum diff_kind kind, size_t count)
{
    struct diff_row blank = {.kind = kind};
    for (enum diff_figure figure = 0; figure < FIGURE_COUNT; figure++)
        blank.figures[figure] = NO_CHANGE_KNOWN;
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

/* What all the rows of a kind add up to, in whichever run that is more. */
struct wholes {
    double of[DIFF_KIND_COUNT][FIGURE_COUNT];
};

static struct wholes sum_rows(const struct diff *diff)
{
    struct wholes wholes = {0};
    for (enum diff_figure figure = 0; figure < FIGURE_COUNT; figure++) {
        double sums[DIFF_KIND_COUNT][SIDE_COUNT] = {0};
        vec_each (const struct diff_row, row, &diff->rows) {
            if (row->minor || !change_is_known(row->figures[figure]))
                continue;
            sums[row->kind][BEFORE] += (double)row->figures[figure].of[BEFORE];
            sums[row->kind][AFTER] += (double)row->figures[figure].of[AFTER];
        }
        for (enum diff_kind kind = 0; kind < DIFF_KIND_COUNT; kind++)
            wholes.of[kind][figure] = MAX(MAX(sums[kind][BEFORE], sums[kind][AFTER]), 1.0);
    }
    return wholes;
}

/* Callers inherit every change in inclusive time, so it leads a row only where nothing else can. */
static void choose_lead(struct diff_row *row, const struct wholes *wholes)
{
    row->lead = FIGURE_COUNT_OF;
    for (enum diff_figure figure = FIGURE_COUNT; figure-- > 0;) {
        const struct change change = row->figures[figure];
        const double share = (double)change_size(change) / wholes->of[row->kind][figure];
        if (figure != FIGURE_INCLUSIVE && change_is_known(change) && share >= row->share) {
            row->lead = figure;
            row->share = share;
        }
    }
    if (row->share == 0 && change_size(row->figures[FIGURE_INCLUSIVE]))
        row->lead = FIGURE_INCLUSIVE;
}

static enum diff_status status_of(const struct diff_row *row)
{
    if (row->in[BEFORE].present != row->in[AFTER].present)
        return row->in[AFTER].present ? DIFF_ADDED : DIFF_REMOVED;
    return change_size(row->figures[row->lead]) ? DIFF_CHANGED : DIFF_SAME;
}

/*
 * New findings are what to act on, so they come first, and then those that are gone. Any edit
 * stirs the loader and the allocator a little, which must not bury the program's own changes.
 */
static int tier_of(const struct diff_row *row)
{
    if (row->status == DIFF_SAME)
        return 4;
    if (row->kind == DIFF_FINDING)
        return change_is_growth(row->figures[FIGURE_COUNT_OF]) ? 0 : 1;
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
    const struct wholes wholes = sum_rows(diff);
    size_t kept = 0;
    vec_each (struct diff_row, row, &diff->rows) {
        if (!row->in[BEFORE].present && !row->in[AFTER].present)
            continue;
        choose_lead(row, &wholes);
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
