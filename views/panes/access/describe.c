/* The Access pane's status lines and details. */
#include "base/number.h"
#include "base/recent_lines.h"
#include "views/panes/access/access.h"
#include "views/text/details.h"
#include "views/text/labels.h"

static void explain(const struct model *model, const struct pattern *pattern, struct bytes *line)
{
    const uint64_t stride = number_magnitude(pattern_source_stride(pattern));
    if (label_missing_classes(model)) {
        bytes_append_string(line, label_missing_classes(model));
    } else if (pattern->subset) {
        bytes_append_string(line, "The class follows from the stated subset.");
    } else if (pattern->access_class == CLASS_STRIDED && pattern->covered &&
               pattern->covered < CACHE_LINE_BYTES) {
        bytes_printf(line, "Uses %u of every %u bytes that it brings into cache",
                     (unsigned)pattern->covered, (unsigned)MIN(stride, (uint64_t)CACHE_LINE_BYTES));
        if (pattern->outer_stride == (int64_t)pattern->width)
            bytes_append_string(line, "; the outer loop is linear");
    } else if (pattern->access_class == CLASS_LINEAR && pattern->covered) {
        bytes_append_string(line, "With the loop's other accesses, it leaves no gaps.");
    } else if (pattern->access_class == CLASS_INDIRECT) {
        bytes_append_string(line, "No stride dominates: a gather, a scatter or pointer chasing.");
    } else if (pattern->access_class == CLASS_UNKNOWN) {
        bytes_append_string(line, "It takes too few steps in one loop to have a class.");
    }
}

static void append_classes(const struct access_entry *entry, struct bytes *line)
{
    const size_t start = line->length;
    for (enum access_class kind = CLASS_COUNT; kind-- > 0;)
        if (entry->of_class[kind])
            bytes_printf(
                line, "%s%s %s", line->length > start ? ", " : "",
                number_percent(100 * (double)entry->of_class[kind] / (double)entry->sum.count).text,
                access_class_name(kind));
}

static void describe_group(const struct access_list *access, const struct access_entry *entry,
                           struct bytes *line)
{
    const struct model *model = access->model;
    const struct pattern *pattern = model_pattern(model, entry->sum.pattern);
    const site_id loop = access->grouping == IN_LOOPS ? traffic_loop_of(model, pattern) : 0;
    if (access->grouping == IN_BUFFERS)
        details_append_buffer_line(model, pattern->buffer, access->pane->view->utf8, line);
    else
        bytes_printf(line, "%s  %s",
                     loop ? label_scope(model, loop).text
                          : label_accessor(model, entry->sum.pattern).text,
                     label_location(model, loop ? loop : pattern->site).text);
    if (entry->flops && entry->sum.traffic.fetched)
        bytes_printf(line, "  %s, %.2g flop/B",
                     entry->vector_bits
                         ? label_printf("%u-bit vectors", (unsigned)entry->vector_bits).text
                         : "scalar",
                     (double)entry->flops / (double)entry->sum.traffic.fetched);
}

void access_describe(struct pane *pane, struct status *status)
{
    const struct access_list *access = pane->state;
    const struct model *model = access->model;
    const struct access_entry *entry = access_selected(access);
    const struct pattern *pattern = model_pattern(model, entry->sum.pattern);
    struct bytes *line = &status->lines[1];
    if (entry->is_group)
        describe_group(access, entry, &status->lines[0]);
    else
        bytes_printf(
            &status->lines[0], "%s %s %s  %s%s  %s%s",
            label_accessor(model, entry->sum.pattern).text, pattern->write ? "writes" : "reads",
            label_buffer(model, pattern->buffer).text, entry->sum.is_estimate ? "about " : "",
            number_counted(entry->sum.count, "time", "times").text,
            label_location(model, pattern->site).text, pattern->conditional ? "  conditional" : "");
    for (size_t level = 0; level < access->cache_levels; level++)
        bytes_printf(
            line, "%s%s in L%zu%s", level ? "" : "misses ",
            number_percent(100 * (double)entry->sum.misses[level] / (double)entry->sum.count).text,
            level + 1, level + 1 < access->cache_levels ? ", " : "  ");
    if (entry->is_group && !label_missing_classes(model)) {
        bytes_printf(line, "%s%s accesses: ", entry->sum.is_estimate ? "about " : "",
                     number_compact(entry->sum.count).text);
        append_classes(entry, line);
    } else {
        explain(model, pattern, line);
    }
}

const struct finding *access_finding(struct access_list *access)
{
    const struct model *model = access->model;
    const struct access_entry *entry = access_selected(access);
    const struct pattern *pattern = model_pattern(model, entry->sum.pattern);
    if (!access_waste(entry))
        return NULL;
    if (!access->has_findings)
        access->findings = findings_compute(access->pane->view->store, &QUERY_EVERYTHING);
    access->has_findings = true;
    vec_each (const struct finding, finding, &access->findings)
        if (finding->buffer && !finding->freed_intervals.count && finding->advice.length &&
            model_context(model, innermost_loop(model, finding->context))->site ==
                traffic_loop_of(model, pattern) &&
            (entry->is_group || model_buffer(model, finding->buffer)->group ==
                                    model_buffer(model, pattern->buffer)->group))
            return finding;
    return NULL;
}

void access_details(struct pane *pane, struct bytes *out)
{
    struct access_list *access = pane->state;
    const struct access_entry *entry = access_selected(access);
    const struct pattern *pattern = model_pattern(access->model, entry->sum.pattern);
    const struct finding *finding = access_finding(access);
    if (finding) {
        bytes_append_string(out, "Finding:\n");
        finding_explain(access->model, finding, out);
        bytes_append_byte(out, '\n');
    }
    if (entry->is_group != (access->grouping == IN_BUFFERS))
        details_of_scope(pane->view->store, pattern->context, NULL, out);
    else
        details_of_buffer(pane->view->store, pattern->buffer, out);
}
