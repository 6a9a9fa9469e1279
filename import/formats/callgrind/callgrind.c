/* Callgrind's format, as Valgrind's manual specifies it. Cachegrind writes a subset. */
#include <ctype.h>
#include <inttypes.h>

#include "base/map.h"
#include "base/number.h"
#include "base/symbols/frames.h"
#include "base/symbols/paths.h"
#include "import/formats/callgrind/call_graph.h"
#include "import/formats/format.h"

enum {
    MOST_EVENTS = 64,
    MOST_POSITIONS = 3
};

enum name_kind {
    OBJECT,
    SOURCE_FILE,
    FUNCTION,
    NAME_KIND_COUNT
};

struct function {
    string_id names[NAME_KIND_COUNT];
};

struct callgrind_reader {
    const struct reading *reading;
    struct input *input;
    struct sink *sink;
    bool is_cachegrind;
    bool ends_with_totals; /* as Valgrind's own files do */
    bool at_totals;

    size_t position_count;
    size_t line_position; /* MOST_POSITIONS if there is none */
    uint64_t positions[MOST_POSITIONS];
    struct map name_of_number[NAME_KIND_COUNT];
    struct function current;
    struct function called; /* what it does not name is as in `current` */
    uint32_t caller;
    uint32_t callee; /* if the next line has the cost of a call */
    uint64_t calls;

    struct intern function_keys;
    VEC(struct function) functions;
    struct intern arc_keys;
    struct call_graph graph;
    uint64_t totals[MOST_EVENTS];
    uint64_t part_start; /* the first of those when the latest part began */
};

static enum confidence probe(struct slice head)
{
    head = slice_trim(head);
    if (slice_starts_with(head, "# callgrind format"))
        return CERTAIN;
    const bool starts_well = slice_starts_with_any(
        head, WORDS("version:", "creator:", "desc:", "cmd:", "pid:", "positions:", "event:", "#"));
    return slice_starts_with(head, "events:") || (starts_well && slice_find(head, "\nevents:"))
               ? LIKELY
               : NO_MATCH;
}

static struct slice take_word(struct slice *rest)
{
    slice_take_blanks(rest);
    struct slice word = {rest->data, 0};
    while (word.length < rest->length && !isblank((unsigned char)word.data[word.length]))
        word.length++;
    *rest = slice_after(*rest, word.length);
    return word;
}

/* Cachegrind may write a dot for 0. */
static bool parse_number(struct slice word, uint64_t *value)
{
    *value = 0;
    return slice_is(word, ".") ||
           ((slice_starts_with(word, "0x") ? slice_take_hex(&word, value)
                                           : slice_take_decimal(&word, value)) &&
            word.length == 0);
}

/* "(7) name" defines a number for a name, and "(7)" uses it. */
static string_id read_name(struct callgrind_reader *reader, enum name_kind kind, struct slice text)
{
    struct slice rest = text = slice_trim(text);
    uint64_t number;
    if (!slice_take_prefix(&rest, "(") || !slice_take_decimal(&rest, &number) ||
        !slice_take_prefix(&rest, ")"))
        return sink_string(reader->sink, text);
    if (rest.length)
        map_set(&reader->name_of_number[kind], number, sink_string(reader->sink, slice_trim(rest)));
    const string_id name = (string_id)map_get(&reader->name_of_number[kind], number);
    if (!name)
        input_fail(reader->input, "the name (%" PRIu64 ") was never defined", number);
    return name;
}

static struct slice known_text(const struct callgrind_reader *reader, string_id name)
{
    const struct slice text = slice_of(sink_text(reader->sink, name));
    return slice_is(text, "???") ? slice_of("") : path_without_dots(text);
}

static bool is_header(struct slice file)
{
    return slice_find(file, "/include/") || slice_starts_with(slice_after_last(file, '.'), "h");
}

/* Cachegrind lists a function again under each file from which code was inlined into it. */
static uint32_t function_id(struct callgrind_reader *reader, struct function function)
{
    const string_id file = function.names[SOURCE_FILE];
    const uint32_t id = intern_add(&reader->function_keys,
                                   INTERN_WORDS(function.names[OBJECT], function.names[FUNCTION],
                                                reader->is_cachegrind ? 0 : file));
    vec_extend(&reader->functions, id + 1U);
    struct function *known = &reader->functions.items[id];
    if (!known->names[SOURCE_FILE] || (is_header(known_text(reader, known->names[SOURCE_FILE])) &&
                                       !is_header(known_text(reader, file))))
        *known = function;
    return id;
}

/* f'2 is a deeper level of a recursive f, and f'g is f as called by g. */
static struct slice function_name(const struct callgrind_reader *reader, string_id name)
{
    struct slice text = known_text(reader, name);
    for (size_t at = 1; at + 1 < text.length; at++)
        if (text.data[at] == '\'' && !strchr("<& {", text.data[at - 1]))
            text.length = at;
    return text.length ? text : slice_of("[unknown]");
}

static string_id module_of(const struct callgrind_reader *reader, const struct function *function)
{
    return sink_string(reader->sink,
                       slice_after_last(known_text(reader, function->names[OBJECT]), '/'));
}

static site_id site_of_function(const struct callgrind_reader *reader,
                                const struct function *function)
{
    struct slice name = function_name(reader, function->names[FUNCTION]);
    const struct slice file = known_text(reader, function->names[SOURCE_FILE]);
    const struct slice object = known_text(reader, function->names[OBJECT]);
    const struct label located =
        label_printf("%.*s in %.*s", SLICE_ARGS(name), SLICE_ARGS(slice_after_last(object, '/')));
    if (slice_starts_with(name, "0x") && object.length)
        name = slice_of(located.text);
    const struct site site = {
        .kind = SITE_FUNCTION,
        .name = sink_string(reader->sink, name),
        .file = sink_string(reader->sink, file),
        .module = module_of(reader, function),
        .runtime = frame_is_runtime(name, file, object),
    };
    return sink_site(reader->sink, &site, 0);
}

static site_id site_of_line(const struct callgrind_reader *reader, uint64_t line)
{
    if (line == 0 || line > UINT32_MAX)
        return 0;
    const struct slice file = known_text(reader, reader->current.names[SOURCE_FILE]);
    const struct slice function = function_name(reader, reader->current.names[FUNCTION]);
    const struct site site = {
        .kind = SITE_STATEMENT,
        .function = sink_string(reader->sink, function),
        .file = sink_string(reader->sink, file),
        .line = (uint32_t)line,
        .module = module_of(reader, &reader->current),
    };
    return sink_site(reader->sink, &site, 0);
}

/* A position is a number, "+N" or "-N" from the one above it, or "*" for the same. */
static bool take_positions(struct callgrind_reader *reader, struct slice *rest)
{
    for (uint64_t *at = reader->positions; at < reader->positions + reader->position_count; at++) {
        struct slice word = take_word(rest);
        const bool is_up = slice_take_prefix(&word, "+");
        const bool is_down = slice_take_prefix(&word, "-");
        uint64_t number;
        if (slice_is(word, "*"))
            continue;
        if (!parse_number(word, &number))
            return false;
        *at = is_up ? *at + number : is_down ? *at - number : number;
    }
    return true;
}

static bool take_costs(struct callgrind_reader *reader, struct slice rest)
{
    struct call_graph *graph = &reader->graph;
    if (!take_positions(reader, &rest))
        return false;
    const uint64_t line =
        reader->line_position < MOST_POSITIONS ? reader->positions[reader->line_position] : 0;
    const size_t arc =
        intern_add(&reader->arc_keys, INTERN_WORDS(map_key(reader->caller, reader->callee),
                                                   reader->current.names[SOURCE_FILE], line)) -
        1;
    if (arc == graph->arcs.count) {
        vec_push(&graph->arcs,
                 (struct arc){reader->caller, reader->callee, site_of_line(reader, line), 0});
        vec_extend(&graph->costs, graph->arcs.count * graph->events.count);
    }
    graph->arcs.items[arc].calls = count_add(graph->arcs.items[arc].calls, reader->calls);
    uint64_t *costs = &graph->costs.items[arc * graph->events.count];
    for (size_t event = 0; rest.length; event++) {
        uint64_t cost;
        if (event == graph->events.count || !parse_number(take_word(&rest), &cost))
            return false;
        costs[event] = count_add(costs[event], cost);
        reader->totals[event] = count_add(reader->totals[event], reader->callee ? 0 : cost);
        if (reader->totals[event] == UNKNOWN)
            return input_fail(reader->input, "the costs add up to more than 64 bits hold");
    }
    sink_count_records(reader->sink, 1);
    reader->callee = 0;
    reader->calls = 0;
    return true;
}

static bool take_call(struct callgrind_reader *reader, struct slice rest)
{
    if (!reader->called.names[FUNCTION] || !parse_number(take_word(&rest), &reader->calls))
        return false;
    struct function callee = reader->called;
    for (enum name_kind kind = OBJECT; kind < FUNCTION; kind++) {
        callee.names[kind] = callee.names[kind] ? callee.names[kind] : reader->current.names[kind];
        reader->called.names[kind] = 0;
    }
    reader->callee = function_id(reader, callee);
    return true;
}

static bool take_specification(struct callgrind_reader *reader, struct slice key,
                               struct slice value)
{
    if (slice_is(key, "calls"))
        return take_call(reader, value);
    if (slice_is_any(key, WORDS("jump", "jcnd")))
        return true;
    struct function of_jump;
    struct function *function = slice_take_prefix(&key, "c")   ? &reader->called
                                : slice_take_prefix(&key, "j") ? &of_jump
                                                               : &reader->current;
    if (!slice_is_any(key, WORDS("ob", "fl", "fi", "fe", "fn")))
        return false;
    const enum name_kind kind = slice_is(key, "ob")   ? OBJECT
                                : slice_is(key, "fn") ? FUNCTION
                                                      : SOURCE_FILE;
    function->names[kind] = read_name(reader, kind, value);
    if (function == &reader->current && kind == FUNCTION)
        reader->caller = function_id(reader, *function);
    return true;
}

static void take_events(struct callgrind_reader *reader, struct slice rest)
{
    struct call_graph *graph = &reader->graph;
    const bool is_first = graph->events.count == 0;
    for (size_t at = 0; rest.length; at++) {
        const string_id event = sink_string(reader->sink, take_word(&rest));
        if (is_first && at < MOST_EVENTS)
            vec_push(&graph->events, event);
        else if (at >= graph->events.count || graph->events.items[at] != event)
            input_fail(reader->input,
                       "there are more than %d events, or others than in the part "
                       "above",
                       MOST_EVENTS);
    }
    reader->part_start = reader->totals[0];
}

static void take_position_names(struct callgrind_reader *reader, struct slice rest)
{
    reader->line_position = MOST_POSITIONS;
    for (reader->position_count = 0; rest.length && reader->position_count < MOST_POSITIONS;
         reader->position_count++)
        if (slice_is(take_word(&rest), "line"))
            reader->line_position = reader->position_count;
}

static void check_totals(struct callgrind_reader *reader, struct slice rest)
{
    const uint64_t sum = reader->totals[0] - reader->part_start;
    uint64_t stated;
    reader->at_totals = true;
    if (parse_number(take_word(&rest), &stated) && stated != sum && reader->ends_with_totals)
        sink_warn(reader->sink, "%s:%" PRIu64 ": the costs above add up to %s, not to this total",
                  reader->input->name, reader->input->line, number_grouped(sum).text);
}

static void take_header(struct callgrind_reader *reader, struct slice key, struct slice value)
{
    if (slice_is(key, "events"))
        take_events(reader, value);
    else if (slice_is(key, "positions"))
        take_position_names(reader, value);
    else if (slice_is(key, "cmd"))
        sink_set_command(reader->sink, value);
    else if (slice_is(key, "creator"))
        reader->ends_with_totals = slice_starts_with(value, "callgrind-");
    else if (slice_is(key, reader->is_cachegrind ? "summary" : "totals"))
        check_totals(reader, value);
}

static bool take_line(struct callgrind_reader *reader, struct slice line)
{
    reader->at_totals = false;
    if (!isalpha((unsigned char)line.data[0]))
        return reader->caller && reader->graph.events.count && take_costs(reader, line);
    struct slice key = {line.data, 0};
    while (key.length < line.length && isalpha((unsigned char)line.data[key.length]))
        key.length++;
    struct slice value = slice_after(line, key.length);
    if (slice_take_prefix(&value, "="))
        return take_specification(reader, key, value);
    if (!slice_take_prefix(&value, ":"))
        return false;
    take_header(reader, key, slice_trim(value));
    return true;
}

static void read_lines(struct callgrind_reader *reader)
{
    bool complete = true;
    for (struct slice line; input_line(reader->input, &line, &complete);) {
        line = slice_trim(line);
        if (line.length == 0 || line.data[0] == '#')
            continue;
        if (!complete && reader->ends_with_totals &&
            !slice_starts_with_any(line, WORDS("totals:", "summary:")))
            break;
        /* Above "events:", the arguments of a command may go on over several lines. */
        if (!take_line(reader, line) && reader->graph.events.count)
            input_fail(reader->input, "expected a name, or a position and costs from 0 up: %.*s",
                       SLICE_ARGS(line));
    }
    if (reader->ends_with_totals && !reader->at_totals)
        reading_note_cut(reader->reading);
}

static bool read_trace(const struct reading *reading)
{
    struct sink *sink = reading->sink;
    *sink_source(sink) = (struct source){.clock = CLOCK_NONE, .scopes = EVIDENCE_TOTALS};
    const bool is_cachegrind = slice_starts_with(slice_trim(reading->input->unread), "desc:");
    struct callgrind_reader reader = {
        .reading = reading,
        .input = reading->input,
        .sink = sink,
        .is_cachegrind = is_cachegrind,
        .ends_with_totals = is_cachegrind,
        .position_count = 1,
    };
    read_lines(&reader);
    struct call_graph *graph = &reader.graph;
    if (!reading->input->error->failed && graph->arcs.count) {
        vec_extend(&graph->functions, 1);
        for (size_t id = 1; id < reader.functions.count; id++)
            vec_push(&graph->functions, site_of_function(&reader, &reader.functions.items[id]));
        const process_id process = sink_process(sink, slice_of(""));
        if (!call_graph_report(graph, sink,
                               sink_track(sink, process, TRACK_THREAD, slice_of("all threads"))))
            sink_warn(
                sink,
                "%s: functions that call each other in a cycle may show too low an inclusive cost",
                reading->input->name);
    }

    for (enum name_kind kind = 0; kind < NAME_KIND_COUNT; kind++)
        map_free(&reader.name_of_number[kind]);
    intern_free(&reader.function_keys);
    intern_free(&reader.arc_keys);
    vec_free(&reader.functions);
    vec_free(&graph->events);
    vec_free(&graph->functions);
    vec_free(&graph->arcs);
    vec_free(&graph->costs);
    return !reading->input->error->failed;
}

const struct format callgrind_format = {
    .name = "callgrind",
    .description = "Valgrind Callgrind and Cachegrind output",
    .probe = probe,
    .read = read_trace,
};
