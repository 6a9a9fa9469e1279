#include "views/diff/labels.h"

#include "store/evidence.h"
#include "views/text/labels.h"

enum {
    /* Past this, a factor reads better. */
    LARGEST_RATIO_IN_PERCENT = 99
};

const char *diff_total_name(enum diff_total total)
{
    static const char *const names[DIFF_TOTAL_COUNT] = {
        [DIFF_TIME] = "time",           [DIFF_SAMPLES] = "samples",
        [DIFF_PEAK] = "peak",           [DIFF_RESIDENT] = "resident",
        [DIFF_TRAFFIC] = "traffic",     [DIFF_ALLOCATIONS] = "allocations",
        [DIFF_ALLOCATED] = "allocated", [DIFF_FINDINGS] = "findings",
    };
    return names[total];
}

const char *diff_kind_name(enum diff_kind kind)
{
    static const char *const names[DIFF_KIND_COUNT] = {
        [DIFF_FINDING] = "finding", [DIFF_SCOPE] = "scope", [DIFF_BUFFER] = "buffer"};
    return names[kind];
}

const char *diff_status_name(enum diff_status status)
{
    static const char *const names[] = {[DIFF_SAME] = "same",
                                        [DIFF_CHANGED] = "changed",
                                        [DIFF_ADDED] = "added",
                                        [DIFF_REMOVED] = "removed"};
    return names[status];
}

const char *diff_metric_name(enum diff_kind kind, enum diff_metric metric)
{
    static const char *const counted[DIFF_KIND_COUNT] = {
        [DIFF_FINDING] = "findings", [DIFF_SCOPE] = "calls", [DIFF_BUFFER] = "blocks"};
    static const char *const names[METRIC_COUNT] = {
        [METRIC_SELF] = "self",   [METRIC_INCLUSIVE] = "inclusive", [METRIC_PEAK] = "at peak",
        [METRIC_BYTES] = "bytes", [METRIC_TRAFFIC] = "traffic",
    };
    return metric == METRIC_OCCURRENCES ? counted[kind] : names[metric];
}

enum diff_unit diff_total_unit(const struct diff *diff, enum diff_total total, enum diff_side side)
{
    if (diff_total_is_bytes(total))
        return UNIT_BYTES;
    const bool is_time = total == DIFF_TIME && trace_has_real_time(diff->models[side]);
    return is_time ? UNIT_NANOSECONDS : UNIT_COUNT;
}

static struct label amount_in(enum diff_unit unit, uint64_t amount)
{
    if (amount == UNKNOWN)
        return label_printf("-");
    if (unit == UNIT_COUNT)
        return number_grouped(amount);
    return unit == UNIT_BYTES ? number_size(amount) : number_duration(amount);
}

static struct change_labels labels_of(struct change change, enum diff_unit unit)
{
    struct change_labels labels = {.before = amount_in(unit, change.of[BEFORE]),
                                   .after = amount_in(unit, change.of[AFTER])};
    const uint64_t size = change_size(change);
    if (size == 0) {
        labels.change = label_printf(change_is_known(change) ? "0" : "-");
        return labels;
    }
    const char sign = change_is_growth(change) ? '+' : '-';
    labels.change = label_printf("%c%s", sign, amount_in(unit, size).text);
    if (change.of[BEFORE] == 0)
        return labels;
    const double ratio = (double)size / (double)change.of[BEFORE];
    if (ratio < LARGEST_RATIO_IN_PERCENT)
        labels.percent = label_printf("%c%s", sign, number_percent(100 * ratio).text);
    else
        labels.percent =
            label_printf("x%s", number_compact((uint64_t)MIN(ratio + 1.5, (double)INT64_MAX)).text);
    return labels;
}

struct change_labels diff_bytes_labels(struct change change)
{
    return labels_of(change, UNIT_BYTES);
}

struct change_labels diff_total_labels(const struct diff *diff, enum diff_total total)
{
    const struct change change = diff->totals[total];
    if (!diff->why_not[total])
        return labels_of(change, diff_total_unit(diff, total, AFTER));
    return (struct change_labels){
        .before = amount_in(diff_total_unit(diff, total, BEFORE), change.of[BEFORE]),
        .after = amount_in(diff_total_unit(diff, total, AFTER), change.of[AFTER]),
        .change = label_printf("-"),
    };
}

struct change_labels diff_metric_labels(const struct diff *diff, const struct diff_row *row,
                                        enum diff_metric metric)
{
    enum diff_unit unit = metric == METRIC_OCCURRENCES ? UNIT_COUNT : UNIT_BYTES;
    if (metric == METRIC_SELF || metric == METRIC_INCLUSIVE)
        unit = diff_total_unit(diff, diff->sampled ? DIFF_SAMPLES : DIFF_TIME, AFTER);
    return labels_of(row->metrics[metric], unit);
}

struct label diff_total_title(const struct diff *diff, enum diff_total total)
{
    const struct model *after = diff->models[AFTER];
    if (total == DIFF_TIME && !diff->why_not[total] && !trace_has_real_time(after))
        return label_printf("time (%s)", trace_clock_name(after));
    if (total == DIFF_SAMPLES && diff->counted)
        return label_printf("calls");
    return label_printf("%s", total == DIFF_SAMPLES ? "samples (weight)" : diff_total_name(total));
}

struct label diff_similarity_label(const struct tree_similarity *similarity)
{
    return label_printf(
        "overlap %.1f%%, hot-edge coverage %.1f%% (%s of %s at %g)", 100 * similarity->overlap,
        100 * similarity_coverage(similarity), number_grouped(similarity->covered_edges).text,
        number_grouped(similarity->hot_edges).text, (double)similarity->threshold / WHOLE_SHARE);
}

struct label diff_row_label(const struct diff *diff, const struct diff_row *row, size_t width)
{
    const struct model *model = diff->models[diff_row_side(row)];
    const struct diff_place *place = &row->in[diff_row_side(row)];
    const struct site *scope = model_context_site(model, place->context);
    struct label subject = label_printf("(no scope)");
    if (place->buffer)
        subject =
            label_short_name(model_string(model, model_buffer(model, place->buffer)->name), width);
    else if (place->context)
        subject = label_in_function(model_string(model, scope->name),
                                    model_string(model, scope->function), width);
    if (row->finding)
        return label_printf("%s: %s", row->finding, subject.text);
    const bool several = row->in[BEFORE].several || row->in[AFTER].several;
    return several ? label_printf("%s (several)", subject.text) : subject;
}

struct label diff_row_location(const struct diff *diff, const struct diff_row *row)
{
    return label_location(diff->models[diff_row_side(row)], row->in[diff_row_side(row)].site);
}

void diff_append_changes(const struct diff *diff, const struct diff_row *row,
                         enum diff_metric except, struct bytes *out)
{
    const char *separator = "";
    for (enum diff_metric metric = 0; metric < METRIC_COUNT; metric++) {
        if (metric == except || !change_size(row->metrics[metric]))
            continue;
        bytes_printf(out, "%s%s %s", separator, diff_metric_name(row->kind, metric),
                     diff_metric_labels(diff, row, metric).change.text);
        separator = ", ";
    }
}

const char *diff_why_no_rows(const struct diff *diff)
{
    vec_each (const struct diff_row, row, &diff->rows)
        if (change_is_known(row->metrics[row->lead]))
            return "No scope, buffer or finding has changed in a metric that both traces have.";
    return "These traces have no scopes or buffers whose metrics can be compared.";
}

void diff_append_caveats(const struct diff *diff, struct bytes *out)
{
    for (enum diff_total total = 0; total < DIFF_TOTAL_COUNT; total++) {
        const struct change change = diff->totals[total];
        if (diff->why_not[total] && (change.of[BEFORE] != UNKNOWN || change.of[AFTER] != UNKNOWN))
            bytes_printf(out, "No comparison of %s: %s.\n", diff_total_name(total),
                         diff->why_not[total]);
    }
    for (enum diff_side side = BEFORE; side < SIDE_COUNT; side++) {
        const char *caveats[MAX_CAVEATS];
        const size_t count = label_caveats(diff->models[side], caveats);
        if (count)
            bytes_printf(out, "%s: ", side == BEFORE ? "Before" : "After");
        for (size_t at = 0; at < count; at++)
            bytes_printf(out, "%s%s", caveats[at], at + 1 < count ? "; " : ".\n");
    }
}
