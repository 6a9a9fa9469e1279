/* The trace that `catscope extract` makes from a program's code. Each loop has its body once. */
#include <inttypes.h>

#include "base/alloc.h"
#include "base/number.h"
#include "import/recorded/static/reader.h"

enum {
    NEWEST_VERSION = 1,
    LONGEST_LIST = 200, /* characters of names in a warning */
};

#define VERSION_KEY "catscope_static"

static const struct repair_kind unresolved[] = {
    {"unresolved_pointer", "accesses or frees go through a pointer of unknown origin; left out"},
    {"unresolved_call", "calls go through a pointer of unknown origin; not followed"},
    {"external_call", "calls pass buffers to external code; those buffers count as used"},
    {"recursion_cut", "recursive calls are not followed; one call stands for all depths"},
    {"jump_into_loop", "jumps close an irreducible loop; not followed"},
    {"call_not_followed", "calls exceed the depth or work limit; not followed"},
    {"unknown_size", "allocations have a size or a number that depends on the input"},
    {"unknown_trips", "loops have a trip count that depends on the input or on data"},
};

static enum confidence probe(struct slice head)
{
    head.length = MIN(head.length, (size_t)64);
    return json_first_byte(head) == '{' && slice_find(head, "\"" VERSION_KEY "\"") ? CERTAIN
                                                                                   : NO_MATCH;
}

static uint32_t line_of(const struct static_event *event, enum static_number member)
{
    return static_count(event, member) <= UINT32_MAX ? (uint32_t)event->numbers[member] : 0;
}

site_id static_site(struct static_reader *reader, enum site_kind kind, struct slice name)
{
    const struct static_event *event = &reader->event;
    const struct site site = {
        .kind = kind,
        .name = sink_string(reader->sink, name),
        .function = sink_string(reader->sink, static_text(event, STATIC_FUNCTION)),
        .file = sink_string(reader->sink, static_text(event, STATIC_FILE)),
        .line = line_of(event, STATIC_LINE),
        .runtime = static_flag(event, STATIC_LIBRARY),
        .formula = sink_string(reader->sink, static_text(event, STATIC_FORMULA)),
    };
    return sink_site(reader->sink, &site, map_key(site.formula, line_of(event, STATIC_COLUMN)));
}

static site_id call_site(struct static_reader *reader)
{
    const struct static_event *event = &reader->event;
    const struct site site = {
        .kind = SITE_STATEMENT,
        .function = sink_string(reader->sink, static_text(event, STATIC_CALL_FUNCTION)),
        .file = sink_string(reader->sink, static_text(event, STATIC_CALL_FILE)),
        .line = line_of(event, STATIC_CALL_LINE),
    };
    return site.function ? sink_site(reader->sink, &site, 0) : 0;
}

static enum site_kind kind_named(struct slice name)
{
    enum site_kind kind = SITE_FUNCTION;
    while (kind < SITE_REGION && !slice_is(name, site_kind_name(kind)))
        kind++;
    return kind;
}

static void enter(struct static_reader *reader)
{
    const struct static_event *event = &reader->event;
    const struct static_scope outer = *vec_last(&reader->scopes);
    const enum site_kind kind = kind_named(static_text(event, STATIC_KIND));
    const uint64_t total = static_count(event, STATIC_TOTAL);
    struct sink_scope scope = {
        .site = static_site(reader, kind, static_text(event, STATIC_NAME)),
        .call_site = call_site(reader),
        .visits = static_count(event, STATIC_VISITS),
    };
    struct static_scope inner = {
        .executions = scope.visits,
        .least_executions = outer.least_executions,
        .start = reader->now.time,
        .nest = outer.nest,
        .aggregated = outer.aggregated || total != UNKNOWN || scope.visits != outer.executions,
        .conditional = outer.conditional || kind == SITE_CONDITIONAL,
    };
    if (kind == SITE_LOOP || static_flag(event, STATIC_RECURSIVE)) {
        const uint64_t trips = static_count(event, STATIC_TRIPS);
        inner.executions = total != UNKNOWN ? total : count_multiply(scope.visits, trips);
        inner.least_executions =
            total != UNKNOWN ? total
                             : count_multiply(outer.least_executions, trips == UNKNOWN ? 1 : trips);
        scope.flags = SCOPE_FOLDED;
        scope.iterations = inner.aggregated ? inner.executions : trips;
        if (static_flag(event, STATIC_REGULAR) && !inner.aggregated && trips > 0 &&
            trips != UNKNOWN) {
            scope.flags |= SCOPE_AFFINE;
            inner.nest++;
        } else if (outer.nest > 0) {
            json_fail(&reader->json, "a regular loop may hold only regular ones");
        }
    }
    if (inner.nest > SINK_RUN_DEPTH)
        json_fail(&reader->json, "regular loops may be nested only %d deep", SINK_RUN_DEPTH);
    if (json_stopped(&reader->json))
        return;
    scope.flags |= inner.aggregated ? SCOPE_AGGREGATED : 0U;
    sink_enter(reader->sink, reader->now, &scope);
    vec_push(&reader->scopes, inner);
}

static void leave(struct static_reader *reader)
{
    const uint64_t total = (uint64_t)(reader->now.time - vec_last(&reader->scopes)->start);
    sink_exit(reader->sink, reader->now,
              &(struct sink_scope){.flags = SCOPE_TOTALLED, .total = total});
    reader->scopes.count -= reader->scopes.count > 1;
}

static void count_unresolved(struct static_reader *reader)
{
    const uint64_t total = static_count(&reader->event, STATIC_TOTAL);
    for (size_t at = 0; at < COUNT_OF(unresolved) && total != UNKNOWN; at++)
        if (slice_is(static_text(&reader->event, STATIC_KIND), unresolved[at].reason))
            sink_repair(reader->sink, &unresolved[at], total);
}

static void list_input(struct static_reader *reader)
{
    if (reader->inputs.length < LONGEST_LIST)
        bytes_printf(&reader->inputs, " --set %.*s=N",
                     SLICE_ARGS(static_text(&reader->event, STATIC_NAME)));
}

static void keep_peak(struct static_reader *reader)
{
    bytes_assign(&reader->peak_formula, static_text(&reader->event, STATIC_FORMULA));
}

static void read_events(struct static_reader *reader)
{
    static const struct {
        const char *name;
        void (*take)(struct static_reader *reader);
    } kinds[] = {
        {"read", static_access},
        {"write", static_access},
        {"enter", enter},
        {"exit", leave},
        {"allocate", static_allocate},
        {"free", static_free},
        {"variable", static_variable},
        {"unseen", static_unseen},
        {"unresolved", count_unresolved},
        {"input", list_input},
        {"peak", keep_peak},
    };
    struct json *json = &reader->json;
    for (json_enter_array(json);
         json_next_element(json) && static_event_read(&reader->event, json);) {
        sink_count_records(reader->sink, 1);
        for (size_t at = 0; at < COUNT_OF(kinds); at++)
            if (slice_is(static_text(&reader->event, STATIC_EVENT), kinds[at].name))
                kinds[at].take(reader);
    }
}

static void explain(struct static_reader *reader)
{
    if (reader->peak_formula.length > 0)
        sink_warn(reader->sink, "for large inputs, the heap's peak is %s bytes",
                  bytes_string(&reader->peak_formula));
    else if (reader->unsized_blocks > 0)
        sink_warn(reader->sink, "the peak is not known; the blocks of known size reach %s bytes",
                  number_grouped(reader->peak).text);
    if (reader->inputs.length > 0)
        sink_warn(reader->sink,
                  "sizes or trip counts depend on the input; for numbers, extract with%s",
                  bytes_string(&reader->inputs));
    if (reader->conditional_blocks > 0 && reader->unsized_blocks == 0)
        sink_warn(reader->sink, "the peak counts %s on a condition, so a run may need less",
                  number_counted(reader->conditional_blocks, "allocation that is made",
                                 "allocations that are made")
                      .text);
}

static bool read_static(const struct reading *reading)
{
    struct static_reader reader = {
        .sink = reading->sink,
        .json = {.input = reading->input},
        .process = sink_process(reading->sink, slice_of("program")),
    };
    struct json *json = &reader.json;
    struct source *source = sink_source(reader.sink);
    source->clock = CLOCK_ACCESSES;
    source->static_arrays = true;
    source->scopes = source->allocations = source->accesses = EVIDENCE_STATIC;
    source->addresses = true;
    reader.now.track = sink_track(reader.sink, reader.process, TRACK_THREAD, slice_of("code"));
    vec_push(&reader.scopes, (struct static_scope){.executions = 1, .least_executions = 1});

    json_enter_object(json);
    for (struct slice key; json_next_member(json, &key);) {
        uint64_t version;
        if (slice_is(key, "events"))
            read_events(&reader);
        else if (!slice_is(key, VERSION_KEY))
            json_skip(json);
        else if (json_unsigned(json, "the version", &version) && version > NEWEST_VERSION)
            json_fail(json,
                      "this static trace has version %" PRIu64 ", and this catscope reads only "
                      "up to %d; use a newer one",
                      version, NEWEST_VERSION);
    }
    sink_extend_trace(reader.sink, reader.now);
    explain(&reader);
    static_event_free(&reader.event);
    vec_free(&reader.scopes);
    vec_free(&reader.blocks);
    map_free(&reader.block_of);
    bytes_free(&reader.inputs);
    bytes_free(&reader.peak_formula);
    return json_trace_finish(reading, json);
}

const struct format static_format = {
    .name = "static",
    .description = "what `catscope extract` finds in a program's code",
    .probe = probe,
    .read = read_static,
};
