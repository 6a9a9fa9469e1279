/* The Access pane's status lines and details. */
#include "base/number.h"
#include "base/recent_lines.h"
#include "views/panes/access/access.h"
#include "views/text/details.h"
#include "views/text/labels.h"

static void explain(const struct model *model, const struct pattern *pattern, struct bytes *line)
{
    const uint64_t stride = number_magnitude(pattern->stride);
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

static void describe_selection(struct pane *pane, struct status *status)
{
    const struct access_list *access = pane->state;
    const struct model *model = access->model;
    const struct access_entry *entry = access_selected(access);
    const struct pattern *pattern = model_pattern(model, entry->pattern);
    if (!entry->is_group) {
        bytes_printf(&status->lines[0], "%s %s %s  %s  %s",
                     label_accessor(model, entry->pattern).text,
                     pattern->write ? "writes" : "reads", label_buffer(model, pattern->buffer).text,
                     number_counted(access_count(entry), "time", "times").text,
                     label_location(model, pattern->site).text);
        explain(model, pattern, &status->lines[1]);
        return;
    }
    if (access->by_function)
        bytes_printf(&status->lines[0], "%s  %s", access_label(access, entry).text,
                     label_location(model, pattern->site).text);
    else
        details_append_buffer_line(model, pattern->buffer, pane->view->utf8, &status->lines[0]);
    if (label_missing_classes(model)) {
        explain(model, pattern, &status->lines[1]);
        return;
    }
    for (enum access_class kind = CLASS_COUNT; kind-- > 0;) {
        const double percent = 100 * (double)entry->of_class[kind] / (double)access_count(entry);
        if (entry->of_class[kind])
            bytes_printf(&status->lines[1], "%s%s %s", status->lines[1].length ? ", " : "",
                         number_percent(percent).text, access_class_name(kind));
    }
}

void access_describe(struct pane *pane, struct status *status)
{
    const struct access_list *access = pane->state;
    describe_selection(pane, status);
    if (!access->cache_levels)
        return;
    const struct access_entry *entry = access_selected(access);
    struct bytes line = {0};
    for (size_t level = 0; level < access->cache_levels; level++)
        bytes_printf(
            &line, "%s%s in L%zu", level ? ", " : "misses ",
            number_percent(100 * (double)entry->misses[level] / (double)access_count(entry)).text,
            level + 1);
    bytes_printf(&line, "  %s", bytes_string(&status->lines[1]));
    bytes_assign(&status->lines[1], bytes_slice(&line));
    bytes_free(&line);
}

void access_details(struct pane *pane, struct bytes *out)
{
    const struct access_list *access = pane->state;
    const struct pattern *pattern = model_pattern(access->model, access_selected(access)->pattern);
    if (access_selected(access)->is_group == access->by_function)
        details_of_scope(pane->view->store, pattern->context, NULL, out);
    else
        details_of_buffer(pane->view->store, pattern->buffer, out);
}
