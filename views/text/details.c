#include "views/text/details.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>

#include "base/text.h"
#include "store/args.h"
#include "store/evidence.h"
#include "views/data/aggregated.h"
#include "views/data/counts.h"
#include "views/draw/glyphs.h"
#include "views/reports/access.h"
#include "views/reports/buffers.h"
#include "views/reports/profile.h"
#include "views/text/labels.h"

enum {
    MOST_LISTED = 200,
    MOST_IN_RANGE = 25,
    STACK_NAME_WIDTH = 28,
    STACK_SHOWN = 12
};

static struct label frame_name(const struct model *model, context_id context)
{
    return label_short_name(label_site(model, model_context(model, context)->site).text,
                            STACK_NAME_WIDTH);
}

void details_append_stack(const struct model *model, context_id context, bool utf8, int width,
                          struct bytes *out)
{
    context_id chain[STACK_SHOWN];
    size_t count = 0;
    int room = width - text_width(bytes_string(out), utf8);
    for (; context && count < STACK_SHOWN; context = model_context(model, context)->parent) {
        room -= text_width(frame_name(model, context).text, utf8) + (int)strlen(" > ");
        if (room < 1 && count > 0)
            break;
        chain[count++] = context;
    }
    const size_t fitting = count;
    while (count > 1 && model_context_site(model, chain[count - 1])->runtime)
        count--;
    if (context && count == fitting && !model_context_site(model, context)->runtime)
        bytes_printf(out, "%s %s ", glyph_text(GLYPH_ELLIPSIS, utf8), glyph_text(GLYPH_INTO, utf8));
    while (count-- > 0) {
        bytes_append_string(out, frame_name(model, chain[count]).text);
        if (count > 0)
            bytes_printf(out, " %s ", glyph_text(GLYPH_INTO, utf8));
    }
}

void details_append_buffer_line(const struct model *model, buffer_id id, bool utf8,
                                struct bytes *out)
{
    const struct buffer *buffer = model_buffer(model, id);
    const struct buffer_row row = buffer_totals(model, id);
    const struct label name = label_buffer(model, id);
    const struct label location = label_location(model, buffer->place);
    bytes_printf(out, "%s  %s", name.text, label_buffer_size(model, id, utf8).text);
    if (location.text[0] && strcmp(location.text, name.text) != 0)
        bytes_printf(out, "  %s", location.text);
    if (buffer_rank(model, id) != UNKNOWN)
        bytes_printf(out, "  rank %" PRIu64, buffer_rank(model, id));
    if (buffer->input || buffer->output)
        bytes_printf(out, "  %s%s%s", buffer->input ? "input" : "",
                     buffer->input && buffer->output ? " and " : "",
                     buffer->output ? "output" : "");
    if (buffer->conditional)
        bytes_append_string(out, "  conditional");
    if (row.reads == 0 && row.writes == 0)
        bytes_append_string(out, "  no access seen");
    else if (!isnan(row.use_ratio))
        bytes_printf(out, "  in use for %s of its life", number_percent(row.use_ratio).text);
}

static void add_field(struct bytes *out, const char *name, const char *value)
{
    if (*value)
        bytes_printf(out, "  %-14s%s\n", name, value);
}

static void add_count(struct bytes *out, const char *name, uint64_t count)
{
    if (count != UNKNOWN)
        add_field(out, name, number_grouped(count).text);
}

static void add_size(struct bytes *out, const char *name, uint64_t size)
{
    if (size != UNKNOWN)
        bytes_printf(out, "  %-14s%s (%s)\n", name, number_size(size).text,
                     number_counted(size, "byte", "bytes").text);
}

static void add_place(struct bytes *out, const struct model *model, site_id id)
{
    const struct site *site = model_site(model, id);
    if (site->function != site->name)
        add_field(out, "function", model_string(model, site->function));
    if (site->file && site->line)
        bytes_printf(out, "  %-14s%s:%" PRIu32 "\n", "source", model_string(model, site->file),
                     site->line);
    else
        add_field(out, "source", model_string(model, site->file));
}

/* Starts a list at its first entry, and ends it when too long. Returns whether to go on. */
static bool next_entry(struct bytes *out, const char *heading, size_t *listed)
{
    if (*listed == 0)
        bytes_printf(out, "\n%s:\n", heading);
    if (*listed == MOST_LISTED)
        bytes_append_string(out, "  and more, which `catscope report` lists\n");
    return (*listed)++ < MOST_LISTED;
}

static void add_stack(struct bytes *out, const struct model *model, context_id context)
{
    for (size_t listed = 0; context && next_entry(out, "Stack, innermost first", &listed);
         context = model_context(model, context)->parent) {
        const struct context *frame = model_context(model, context);
        const struct label caller = label_location(model, frame->call_site);
        bytes_printf(out, "  %-32s %s%s%s\n", label_site(model, frame->site).text,
                     label_location(model, frame->site).text, caller.text[0] ? "  called at " : "",
                     caller.text);
    }
}

static void add_edge(struct bytes *out, const struct model *model, const struct edge *edge)
{
    const site_id from = model_context(model, edge->from)->site;
    const site_id to = model_context(model, edge->to)->site;
    bytes_printf(out, "  %s: %s %s -> %s %s",
                 label_buffer_within(model, edge->buffer, INT_MAX).text,
                 label_scope(model, from).text, label_location(model, from).text,
                 label_scope(model, to).text, label_location(model, to).text);
    if (edge->bytes != UNKNOWN)
        bytes_printf(out, ", %s", number_size(edge->bytes).text);
    if (edge->carrier)
        bytes_printf(out, ", %scarried by %s", edge->approximate ? "perhaps " : "",
                     label_site(model, model_context(model, edge->carrier)->site).text);
    bytes_append_byte(out, '\n');
}

/* Edges that differ only in the stacks of their ends would print alike, so they are merged. */
struct merged_edges {
    struct intern keys;
    VEC(struct edge) list;
};

static void merge_edge(const struct model *model, const struct edge *edge,
                       struct merged_edges *merged)
{
    const uint32_t number =
        intern_add(&merged->keys, INTERN_WORDS(edge->buffer, model_context(model, edge->from)->site,
                                               model_context(model, edge->to)->site,
                                               model_context(model, edge->carrier)->site));
    if (!merged->list.count || number > merged->list.count) {
        vec_push(&merged->list, *edge);
        return;
    }
    struct edge *sum = &merged->list.items[number - 1];
    sum->bytes = count_add(sum->bytes, edge->bytes);
    sum->approximate = sum->approximate && edge->approximate;
}

/* Consumes `merged`. */
static void add_edges(struct bytes *out, const struct model *model, const char *heading,
                      struct merged_edges *merged)
{
    size_t listed = 0;
    vec_each (const struct edge, edge, &merged->list)
        if (next_entry(out, heading, &listed))
            add_edge(out, model, edge);
    intern_free(&merged->keys);
    vec_free(&merged->list);
}

static void add_edges_across(struct bytes *out, const struct model *model, context_id context,
                             bool inward)
{
    struct merged_edges merged = {0};
    model_each (const struct edge, edge, &model->edges) {
        const bool from_inside = model_is_within(model, edge->from, context);
        const bool to_inside = model_is_within(model, edge->to, context);
        if (edge->kind == EDGE_READ_AFTER_WRITE && !model_buffer(model, edge->buffer)->minor &&
            from_inside != inward && to_inside == inward)
            merge_edge(model, edge, &merged);
    }
    add_edges(out, model, inward ? "Reads what others wrote" : "Writes what others read", &merged);
}

static void add_visit(struct bytes *out, struct store *store, const struct span_item *visit)
{
    const struct model *model = store_model(store);
    const uint64_t start = model_time(model, visit->when.start);
    bytes_append_string(out, "\nThis visit:\n");
    bytes_printf(out, "  %-14s%s (%s)\n", "start", number_grouped(start).text,
                 trace_clock_name(model));
    add_field(out, "length", label_time(model, model_time(model, visit->when.end) - start).text);
    add_count(out, "iterations", visit->iterations);
    if (visit->folded)
        add_field(out, "folded", "the one body that is drawn stands for all iterations");
    if (visit->weight > 1)
        add_field(out, span_is_aggregate(model, visit) ? "aggregates" : "stands for",
                  number_counted(visit->weight, "visit", "visits").text);
    if (visit->args) {
        bytes_append_string(out, "\nArguments:\n");
        struct slice rest = store_args(store, visit->args);
        for (struct arg arg; args_next(&rest, &arg);) {
            bytes_printf(out, "  %s: ", arg.key.data);
            arg_append_value(out, arg);
            bytes_append_byte(out, '\n');
        }
    }
}

void details_of_scope(struct store *store, context_id id, const struct span_item *visit,
                      struct bytes *out)
{
    const struct model *model = store_model(store);
    const struct context *context = model_context(model, id);
    const struct site *site = model_site(model, context->site);
    bytes_append_string(out, "Scope:\n");
    add_field(out, "name", model_string(model, site->name));
    add_field(out, "kind",
              site->collector_total ? "the collector's own total, not work"
                                    : site_kind_name(site->kind));
    add_place(out, model, context->site);
    if (visit)
        add_visit(out, store, visit);
    if (context->calls) {
        bytes_append_string(out, "\nAll recorded visits under this stack:\n");
        add_count(out, "visits", site->caller ? UNKNOWN : context->calls);
        add_field(out, "inclusive",
                  label_printf("%s%.48s%s",
                               site->caller && trace_samples_time(model) ? "about " : "",
                               label_time(model, context->time).text,
                               trace_has_probes_in_its_times(model) ? ", with the probes" : "")
                      .text);
        add_count(out, "iterations", context->iterations);
    }
    add_edges_across(out, model, id, true);
    add_edges_across(out, model, id, false);
    add_stack(out, model, id);
}

static void add_accesses(struct bytes *out, struct store *store, buffer_id buffer)
{
    const struct model *model = store_model(store);
    struct query query = QUERY_EVERYTHING;
    query.all = true;
    access_rows rows = access_compute(store, &query);
    size_t listed = 0;
    vec_each (const struct access_row, row, &rows) {
        const struct pattern *pattern = model_pattern(model, row->pattern);
        if (pattern->buffer == buffer && next_entry(out, "Accesses", &listed))
            bytes_printf(out, "  %-5s %11s  %-18s %s %s\n", pattern->write ? "write" : "read",
                         number_grouped(row->count).text, label_pattern(model, row->pattern).text,
                         label_accessor(model, row->pattern).text,
                         label_location(model, pattern->site).text);
    }
    vec_free(&rows);
}

void details_of_buffer(struct store *store, buffer_id id, struct bytes *out)
{
    const struct model *model = store_model(store);
    const struct buffer *buffer = model_buffer(model, id);
    const struct buffer_row row = buffer_totals(model, id);
    bytes_append_string(out, "Buffer:\n");
    add_field(out, "name", model_string(model, buffer->name));
    add_field(out, "kind", buffer_kind_name(buffer->kind));
    add_place(out, model, buffer->place);
    add_count(out, "allocations", row.allocations);
    add_size(out, "in all", row.bytes);
    if (buffer_is_in_footprint(buffer)) {
        add_field(out, "space", label_space(model, buffer->space).text);
        const bool is_static = buffer->access_evidence == EVIDENCE_STATIC;
        const bool has_peak = !is_static || model_space(model, buffer->space)->peak != UNKNOWN;
        add_size(out, "live at peak", has_peak ? buffer->live_at_peak : UNKNOWN);
        add_size(out, "live at end", buffer_is_unsized(buffer) ? UNKNOWN : buffer->live_at_end);
    }
    add_count(out, "reads", row.reads);
    add_count(out, "writes", row.writes);
    add_size(out, "read", row.read_bytes);
    add_size(out, "written", row.written_bytes);
    if (!isnan(row.use_ratio))
        add_field(out, "in use", number_percent(row.use_ratio).text);
    add_field(out, "accesses seen", evidence_name(buffer->access_evidence));

    add_accesses(out, store, id);
    struct merged_edges merged = {0};
    model_each (const struct edge, edge, &model->edges)
        if (edge->buffer == id && edge->kind == EDGE_READ_AFTER_WRITE)
            merge_edge(model, edge, &merged);
    add_edges(out, model, "Dataflow", &merged);
    add_stack(out, model, buffer->context);
}

void details_of_range(struct store *store, struct interval range, struct bytes *out)
{
    const struct model *model = store_model(store);
    const uint64_t start = model_time(model, range.start);
    const uint64_t end = model_time(model, MIN(range.end, model->overview.end));
    bytes_append_string(out, "Range:\n");
    add_field(out, "length", label_time(model, end - start).text);
    bytes_printf(out, "  %-14s--from %" PRIu64 " --to %" PRIu64 "\n", "in a report", start, end);

    struct profile profile = profile_compute(store, &(struct query){.range = range}, false);
    profile_sort_by_self(&profile);
    if (profile.rows.count)
        bytes_printf(out, "\n%s in the range:\n", profile.event ? "Samples" : "Self time");
    for (size_t at = 0; at < MIN(profile.rows.count, (size_t)MOST_IN_RANGE); at++) {
        const struct profile_row *row = &profile.rows.items[at];
        const struct label amount =
            profile.event ? number_grouped(row->samples) : label_time(model, row->timed_self);
        bytes_printf(out, "  %20s  %s %s\n", amount.text, label_scope(model, row->site).text,
                     label_location(model, row->site).text);
    }
    vec_free(&profile.rows);
}
