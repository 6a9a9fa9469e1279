/* The summary for people. */
#include <math.h>

#include "base/text.h"
#include "store/evidence.h"
#include "store/quirks.h"
#include "views/data/rankings.h"
#include "views/findings/bundle.h"
#include "views/gpu/words.h"
#include "views/memory/diagnosis.h"
#include "views/memory/resident.h"
#include "views/memory/usage.h"
#include "views/reports/buffers.h"
#include "views/reports/counters.h"
#include "views/reports/profile.h"
#include "views/reports/summary.h"
#include "views/text/labels.h"
#include "views/text/short_names.h"

enum {
    LISTED = HOTTEST_SITES,
    LISTED_WITH_FINDINGS = 3, /* of each list, so that all fit one screen */
    LISTED_WITH_EXITS = 2,
    LISTED_COUNTERS = 8,
    NOTABLE_PERCENT = 5, /* of a limit, for a single process */
    NOTABLE_SPACE = 1 << 20,
    NOTABLE_SPACE_DIVISOR = 10, /* of the peak */
    NOTABLE_READY_NS = 500 * 1000 * 1000,
    HEADING_WIDTH = 10,
    ADVICE_INDENT = 2,
    NAME_WIDTH = 27,
    LOCATION_WIDTH = 22,
    LINE_WIDTH = 80,
    SCREEN_LINES = 23 /* and one for the shell's prompt */
};

/* Lines under a heading in the margin. */
struct page {
    struct bytes *out;
    bool utf8;
    size_t listed;       /* entries of each list */
    const char *heading; /* for the next line */
    int indent;
    size_t line_count;
    struct bytes line;
};

static void end_line(struct page *page)
{
    if (page->line.length == 0)
        return;
    bytes_printf(page->out, "%-*s", HEADING_WIDTH + page->indent, page->heading);
    while (page->line.length && page->line.data[page->line.length - 1] == ' ')
        page->line.length--;
    text_append_safe(page->out, bytes_string(&page->line), page->utf8);
    bytes_append_byte(page->out, '\n');
    page->line.length = 0;
    page->line_count++;
    page->heading = "";
}

/* Adds to the line, after `separator`, or starts a new one if it would not fit. */
static void add_part(struct page *page, const char *separator, struct slice part)
{
    const size_t needed = page->line.length + strlen(separator) + part.length;
    if (page->line.length)
        bytes_append_string(&page->line, separator);
    if (HEADING_WIDTH + (size_t)page->indent + needed > LINE_WIDTH)
        end_line(page);
    bytes_append(&page->line, part);
}

static void add_sentence(struct page *page, const char *sentence)
{
    for (struct slice rest = slice_of(sentence); rest.length;)
        add_part(page, " ", slice_take_until(&rest, ' '));
    end_line(page);
}

static void add_count(struct page *page, uint64_t count, const char *singular, const char *plural)
{
    if (count && count != UNKNOWN)
        add_part(page, ", ", slice_of(number_counted(count, singular, plural).text));
}

static void add_entry(struct page *page, double percent, const char *amount, const char *name,
                      const char *location)
{
    if (strcmp(location, name) == 0)
        location = "";
    const int width = location[0] ? NAME_WIDTH : NAME_WIDTH + LOCATION_WIDTH;
    const struct label shown = label_squeeze(name, width, page->utf8);
    bytes_printf(&page->line, "%6s %11s  %s%*s %s", number_percent(percent).text, amount,
                 shown.text, width - text_width(shown.text, page->utf8), "", location);
    end_line(page);
}

static void describe_trace(struct page *page, const struct model *model)
{
    const struct overview *overview = &model->overview;
    page->heading = "trace";
    bytes_printf(&page->line, "%s (%s)", model_string(model, overview->title),
                 model_string(model, overview->format));
    if (overview->command)
        add_part(page, ": ", slice_of(label_printf("%.70s", model_command(model)).text));
    end_line(page);

    page->heading = "holds";
    if (trace_has_clock(model) && !trace_clock_counts_accesses(model))
        add_part(page, "", slice_of(label_time(model, model_time(model, overview->end)).text));
    const uint64_t running = summary_processor_time(model);
    if (running != UNKNOWN)
        add_part(
            page, ", ",
            slice_of(label_printf("%s of processor time", number_duration(running).text).text));
    add_count(page, overview->tracks, "track", "tracks");
    add_count(page, overview->scopes, "scope", "scopes");
    if (trace_counts_calls(model))
        add_count(page, overview->samples, "counted call", "counted calls");
    else
        add_count(page, overview->samples, "sample", "samples");
    add_count(page, overview->allocations, "allocation", "allocations");
    add_count(page, count_add(overview->reads, overview->writes), "access", "accesses");
    if (trace_is_static(model) && count_add(overview->reads, overview->writes) == UNKNOWN)
        add_count(page, model_time(model, overview->end),
                  "access if loops of unknown length run once",
                  "accesses if loops of unknown length run once");
    add_count(page, summary_messages(model).count, "message", "messages");
    add_count(page, overview->links, "flow", "flows");
    add_count(page, overview->async_spans, "async span", "async spans");
    add_count(page, overview->markers, "marker", "markers");
    end_line(page);

    page->heading = "limits";
    const char *caveats[MAX_CAVEATS];
    for (size_t at = 0, count = label_caveats(model, caveats); at < count; at++)
        add_part(page, "; ", slice_of(caveats[at]));
    end_line(page);
}

/* Consumes `text`, which has a sentence on each line. Returns whether it had any. */
static bool add_lines(struct page *page, const char *heading, struct bytes *text)
{
    struct bytes sentence = {0};
    page->heading = heading;
    for (struct slice rest = bytes_slice(text); rest.length;) {
        bytes_assign(&sentence, slice_take_until(&rest, '\n'));
        add_sentence(page, bytes_string(&sentence));
    }
    const bool has_lines = text->length > 0;
    bytes_free(text);
    bytes_free(&sentence);
    return has_lines;
}

/* Each returns whether there was anything to say. */
static bool describe_exits(struct page *page, struct store *store)
{
    struct bytes diagnosis = {0};
    diagnosis_append(store, page->utf8, &diagnosis);
    return add_lines(page, "ended", &diagnosis);
}

static bool describe_gpus(struct page *page, struct store *store)
{
    struct gpu_figures figures = gpu_compute(store, &QUERY_EVERYTHING);
    struct bytes text = {0};
    gpu_append_sentences(store_model(store), &figures, &text);
    gpu_figures_free(&figures);
    return add_lines(page, "gpu", &text);
}

/* Names the fullest device, if more is known of it than its peak. */
static void describe_device_memory(struct page *page, struct store *store)
{
    usage_list devices = usage_compute(store, &QUERY_EVERYTHING, USAGE_BY_DEVICE);
    const struct usage *fullest = usage_fullest(&devices);
    fullest = fullest || !devices.count ? fullest : devices.items;
    struct bytes text = {0};
    if (fullest && (fullest->resident != UNKNOWN || fullest->limit != UNKNOWN))
        usage_append_sentence(fullest, &text);
    add_lines(page, "device", &text);
    usage_list_free(&devices);
}

/* Names whichever host or rank comes nearest to its limit. */
static void describe_limit(struct page *page, struct store *store)
{
    const struct model *model = store_model(store);
    bool has_limits = false;
    model_each (const struct process, process, &model->processes)
        has_limits = has_limits || process->exit_info.host_memory;
    if (!has_limits)
        return;
    usage_list hosts = usage_compute(store, &QUERY_EVERYTHING, USAGE_BY_HOST);
    usage_list ranks = usage_compute(store, &QUERY_EVERYTHING, USAGE_BY_RANK);
    const struct usage *fullest = usage_fullest(&hosts);
    const struct usage *rank = usage_fullest(&ranks);
    if (fullest && rank && usage_percent(rank) > usage_percent(fullest))
        fullest = rank;
    if (fullest && (fullest->ranks > 1 || usage_percent(fullest) >= NOTABLE_PERCENT)) {
        struct bytes sentence = {0};
        usage_append_sentence(fullest, &sentence);
        page->heading = usage_is_critical(fullest) ? "FULL" : "host";
        add_sentence(page, bytes_string(&sentence));
        bytes_free(&sentence);
    }
    usage_list_free(&hosts);
    usage_list_free(&ranks);
}

static void add_work_heading(struct page *page, const struct model *model, string_id event)
{
    if (trace_counts_calls(model))
        bytes_printf(&page->line,
                     "most calls%s:", trace_estimates_calls(model) ? ", estimated" : "");
    else if (event)
        bytes_printf(&page->line,
                     "most samples of %s, leaving out callees:", model_string(model, event));
    else
        bytes_printf(&page->line, "most %s%s, leaving out inner scopes%s:",
                     trace_has_real_time(model) ? "time" : trace_clock_name(model),
                     trace_samples_time(model) ? " (estimated)" : "",
                     model->overview.tracks > 1 ? ", over all tracks" : "");
    end_line(page);
}

/* The rows are sorted by self time. */
static void describe_sleep(struct page *page, const struct model *model,
                           const struct profile *profile, double awake)
{
    site_id longest = 0;
    uint64_t asleep = 0;
    vec_each (const struct profile_row, row, &profile->rows) {
        if (row->ranks_last && site_is_asleep(model, model_site(model, row->site))) {
            longest = longest ? longest : row->site;
            asleep = count_add(asleep, row->timed_self);
        }
    }
    if ((double)asleep <= awake / 10)
        return;
    bytes_printf(&page->line, "threads also slept for %s, most in %s", number_duration(asleep).text,
                 label_site(model, longest).text);
    end_line(page);
}

/* On a crowded host this may be most of every time above, and the cause of the waits. */
static void describe_descheduling(struct page *page, const struct model *model)
{
    uint64_t ready = 0;
    model_each (const struct processor_use, use, &model->processor_uses)
        ready = count_add(ready, use->ready);
    if (ready != UNKNOWN && ready > MAX(summary_processor_time(model) / 2, NOTABLE_READY_NS))
        bytes_printf(&page->line, "these include %s descheduled: too few free cores",
                     number_duration(ready).text);
    end_line(page);
}

static void describe_time(struct page *page, struct store *store)
{
    const struct model *model = store_model(store);
    const bool is_stored = rankings_answer(model, &QUERY_EVERYTHING);
    struct rankings rankings = is_stored ? model->overview.rankings : (struct rankings){0};
    struct profile profile = {.event = rankings.event};
    if (!is_stored) {
        profile = profile_by_site(store, &QUERY_EVERYTHING, false);
        profile_find_hottest(&profile, &rankings);
    }
    const double total = (double)rankings.self;

    const bool timed = trace_has_real_time(model) && !profile.event;
    page->heading = timed ? "time" : "work";
    if (total > 0)
        add_work_heading(page, model, profile.event);
    /* A short list goes on until it has some of the program's own code. */
    bool has_own = page->listed == LISTED_WITH_EXITS;
    for (size_t at = 0; at < (has_own ? page->listed : LISTED) && rankings.hottest[at]; at++) {
        const site_id site = rankings.hottest[at];
        has_own |= !model_site(model, site)->runtime;
        const struct profile_row *row =
            is_stored ? model_profile_row(model, site) : &profile.rows.items[site];
        const uint64_t self = row->timed_self;
        const uint64_t count = profile.event && !trace_counts_calls(model) ? row->samples : self;
        add_entry(page, 100 * (double)self / total,
                  (timed         ? number_duration(self)
                   : total < 1e9 ? number_grouped(count)
                                 : number_compact(count))
                      .text,
                  label_scope(model, row->site).text, label_location(model, row->site).text);
    }
    describe_descheduling(page, model);
    describe_sleep(page, model, &profile, total);
    vec_free(&profile.rows);
}

static void describe_counts(struct page *page, struct store *store)
{
    const struct model *model = store_model(store);
    const bool has_totals = model_is_from_hardware_counters(model);
    if (!has_totals && !model_is_allocator_snapshot(model))
        return;
    counter_rows rows = counters_compute(store, &QUERY_EVERYTHING);
    page->heading = has_totals ? "counts" : "at end";
    for (size_t at = 0; at < MIN(rows.count, (size_t)LISTED_COUNTERS); at++) {
        const double total = has_totals ? rows.items[at].total : rows.items[at].last;
        const bool is_whole = total == floor(total) && total >= 0 && total < 0x1p64;
        bytes_printf(
            &page->line, "%18s  %s",
            (is_whole ? number_grouped((uint64_t)total) : label_printf("%.2f", total)).text,
            model_string(model, model_track(model, rows.items[at].track)->name));
        end_line(page);
    }
    if (rows.count > LISTED_COUNTERS)
        bytes_printf(&page->line, "and %zu more in `catscope report counters`",
                     rows.count - LISTED_COUNTERS);
    end_line(page);
    vec_free(&rows);
}

static void list_live_at_peak(struct page *page, struct store *store, uint64_t peak)
{
    const struct model *model = store_model(store);
    struct query query = QUERY_EVERYTHING;
    query.live_at = LIVE_AT_PEAK;
    buffer_rows rows = buffers_compute(store, &query);
    for (size_t at = 0; at < MIN(rows.count, page->listed); at++) {
        const struct buffer_row *row = &rows.items[at];
        const struct buffer *buffer = model_buffer(model, row->buffer);
        add_entry(page, 100 * (double)row->live_bytes / (double)peak,
                  number_size(row->live_bytes).text, model_string(model, buffer->name),
                  label_location(model, buffer->place).text);
    }
    vec_free(&rows);
}

/* Each space has a peak of its own, so the highest alone could hide a large one. */
static void describe_other_spaces(struct page *page, const struct model *model)
{
    const struct space *highest = model_space(model, model->overview.peak_space);
    for (space_id id = 1; id < model->spaces.count; id++) {
        const struct space *space = model_space(model, id);
        if (space->process == highest->process && space->kind != highest->kind &&
            space->peak != UNKNOWN &&
            space->peak >= MAX(NOTABLE_SPACE, highest->peak / NOTABLE_SPACE_DIVISOR))
            add_part(page, ", ",
                     slice_of(label_printf("also a peak of %.20s in %.60s",
                                           number_size(space->peak).text,
                                           label_footprint(model, id).text)
                                  .text));
    }
    end_line(page);
}

static void describe_gap(struct page *page, const struct model *model)
{
    const struct resident_gap gap = resident_widest_gap(model);
    if (!gap.process)
        return;
    struct bytes sentence = {0};
    bytes_printf(&sentence, "%s resident", number_size(gap.resident).text);
    if (model->processes.count > 2)
        bytes_printf(&sentence, " in %s", label_process(model, gap.process).text);
    if (trace_has_allocations(model))
        bytes_printf(&sentence, ", of which %s is in no recorded block",
                     number_size(gap.bytes).text);
    add_sentence(page, bytes_string(&sentence));
    bytes_free(&sentence);
}

static void describe_memory(struct page *page, struct store *store)
{
    const struct model *model = store_model(store);
    const struct overview *overview = &model->overview;
    const struct space *space = model_space(model, overview->peak_space);
    page->heading = "memory";
    describe_gap(page, model);
    if (!overview->peak_space) {
        add_sentence(page, label_missing_allocations(model));
        return;
    }
    bytes_printf(&page->line, "peak %s (%s bytes) in %s", number_size(space->peak).text,
                 number_grouped(space->peak).text,
                 label_footprint(model, overview->peak_space).text);
    if (trace_has_clock(model))
        bytes_printf(&page->line, ", after %s",
                     label_time(model, model_time(model, space->peak_at)).text);
    end_line(page);
    if (space->static_bytes)
        bytes_printf(&page->line, "%s of it is allocated, and %s static",
                     number_size(space->peak - space->static_bytes).text,
                     number_size(space->static_bytes).text);
    end_line(page);
    list_live_at_peak(page, store, space->peak);
    describe_other_spaces(page, model);

    const uint64_t lowest = summary_lowest_peak(model);
    if (lowest != UNKNOWN)
        bytes_printf(&page->line, "lowest possible peak %s (%s bytes)", number_size(lowest).text,
                     number_grouped(lowest).text);
    end_line(page);
    if (!isnan(overview->median_use_ratio))
        bytes_printf(&page->line, "the median block is in use for %s of its life%s",
                     number_percent(overview->median_use_ratio).text,
                     trace_has_first_visits_only(model) ? ", by first visits" : "");
    end_line(page);
}

static void describe_finding(struct page *page, const struct model *model,
                             const struct finding *bundle, size_t length)
{
    const struct finding total = bundle_total(model, bundle, length);
    const struct finding *finding = &total;
    const struct label gain = finding_gain_label(model, finding);
    bytes_printf(&page->line, "%s: %s", bundle_kind_name(bundle, length),
                 label_short_name(finding->subject.text, NAME_WIDTH).text);
    const struct label location = label_location(model, finding->site);
    if (location.text[0] && strcmp(location.text, finding->subject.text) != 0)
        add_part(page, " at ", slice_of(location.text));
    add_part(page, " ",
             slice_of(label_printf("(%s%.40s, %s)", finding->gain == UNKNOWN ? "gain " : "",
                                   gain.text, finding_evidence_name(finding))
                          .text));
    end_line(page);
    page->indent = ADVICE_INDENT;
    add_sentence(page, (const char *)finding->advice.data);
    page->indent = 0;
}

/* Fills the rest of the screen, but shows one finding even if no room is left. */
static void describe_findings(struct page *page, const struct model *model,
                              const finding_list *findings)
{
    page->heading = "change";
    size_t shown = 0;
    for (size_t length; shown < findings->count; shown += length) {
        const size_t length_before = page->out->length;
        length = bundle_length(&findings->items[shown], findings->count - shown);
        describe_finding(page, model, &findings->items[shown], length);
        if (shown > 0 && page->line_count >= SCREEN_LINES) {
            page->out->length = length_before;
            break;
        }
    }
    if (shown < findings->count)
        bytes_printf(&page->line, "and %zu more in `catscope report findings`",
                     bundle_count(&findings->items[shown], findings->count - shown));
    end_line(page);
}

void summary_append_text(struct store *store, struct bytes *out)
{
    const struct model *model = store_model(store);
    finding_list findings = findings_compute(store, &QUERY_EVERYTHING);
    struct page page = {.out = out,
                        .utf8 = text_locale_is_utf8(),
                        .listed = findings.count ? LISTED_WITH_FINDINGS : LISTED};
    describe_trace(&page, model);
    if (describe_exits(&page, store))
        page.listed = LISTED_WITH_EXITS;
    describe_limit(&page, store);

    if (describe_gpus(&page, store))
        page.listed = MIN(page.listed, (size_t)LISTED_WITH_FINDINGS);
    describe_device_memory(&page, store);
    describe_time(&page, store);
    describe_counts(&page, store);
    describe_memory(&page, store);

    page.heading = "repairs";
    model_each (const struct repair, repair, &model->repairs) {
        add_part(&page, "", slice_of(number_grouped(repair->count).text));
        add_sentence(&page, model_string(model, repair->explanation));
    }
    describe_findings(&page, model, &findings);
    findings_free(&findings);
    bytes_free(&page.line);
}
