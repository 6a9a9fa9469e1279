/* What `catscope record --mode skeleton` writes: a skeleton, and the log that it runs on. */
#include <inttypes.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/number.h"
#include "import/recorded/skeleton/ranks.h"
#include "import/recorded/skeleton/reader.h"
#include "import/recorded/skeleton/recording.h"

enum {
    NAMES_IN_A_WARNING = 12
};

static enum confidence probe(struct slice head)
{
    return slice_starts_with(head, RECORDING_MAGIC) ? CERTAIN : NO_MATCH;
}

static void take_module(void *context, uint32_t number, uint64_t bias)
{
    struct skeleton_reader *reader = context;
    const struct skeleton_module *module = &reader->skeleton.modules.items[number];
    memory_map_add_module(&reader->memory_map, skeleton_text(&reader->skeleton, module->path),
                          reader->names.symbols[number], bias, module->start, module->end);
}

static bool keep_going(void *context)
{
    const struct reading *reading = ((const struct skeleton_reader *)context)->reading;
    if (reading->progress && !reading->progress("replaying", input_offset(reading->input), 0))
        error_set(reading->input->error, "interrupted");
    return !reading->input->error->failed;
}

static void warn_of_skipped(struct skeleton_reader *reader, uint32_t reason)
{
    const struct skeleton *skeleton = &reader->skeleton;
    struct bytes list = {0};
    uint64_t count = 0;
    for (uint32_t at = 0; at < skeleton->functions.count; at++) {
        if (skeleton->functions.items[at].skipped != reason || count++ >= NAMES_IN_A_WARNING)
            continue;
        const site_id site = names_function(&reader->names, at);
        bytes_printf(&list, "%s%.60s", list.length ? ", " : "",
                     sink_text(reader->sink, sink_site_at(reader->sink, site)->name));
    }
    sink_warn(reader->sink, "%s could not be traced, and ran unchanged if at all (%s): %s%s",
              number_counted(count, "function", "functions").text, skeleton_text(skeleton, reason),
              bytes_string(&list), count > NAMES_IN_A_WARNING ? ", ..." : "");
    bytes_free(&list);
}

static void warn_of_all_skipped(struct skeleton_reader *reader)
{
    struct map warned = {0};
    vec_each (const struct skeleton_function, function, &reader->skeleton.functions) {
        if (function->skipped && !map_get(&warned, function->skipped))
            warn_of_skipped(reader, function->skipped);
        map_set(&warned, function->skipped, 1);
    }
    map_free(&warned);
}

static void warn_of_gaps(struct skeleton_reader *reader, const struct skeleton_outcome *outcome)
{
    struct sink *sink = reader->sink;
    sink_source(sink)->cut |= !outcome->has_end || outcome->end.signal;
    sink_process_at(sink, reader->process)->exit_info.resident_peak = outcome->end.resident;
    if (!outcome->has_end)
        sink_warn(sink, "%s is cut short; everything before is imported",
                  reader->reading->input->name);
    if (outcome->end.signal)
        sink_warn(sink, "signal %" PRIu32 " ended the program; the trace stops at its last record",
                  outcome->end.signal);
    if (outcome->end.lost_threads)
        sink_warn(sink, "%s could not be given a log, and ran untraced",
                  number_counted(outcome->end.lost_threads, "thread", "threads").text);
    if (outcome->counts.unknown_jumps)
        sink_warn(sink, "%s continued untraced after an indirect jump to an unknown target",
                  number_counted(outcome->counts.unknown_jumps, "call", "calls").text);
}

static void replay(struct skeleton_reader *reader)
{
    const struct replay_visitor visitor = {
        .context = reader,
        .block = control_take_block,
        .access = data_take_access,
        .string = data_take_string,
        .run = data_take_run,
        .thread = control_take_thread,
        .module = take_module,
        .entry_point = control_take_entry_point,
        .allocate = data_take_allocation,
        .release = data_take_release,
        .pointer_escape = data_take_pointer_escape,
        .keep_going = keep_going,
        .samples = samples_take,
        .mark = reader->gaps ? gaps_take_mark : NULL,
    };
    struct input *input = reader->reading->input;
    struct skeleton_outcome outcome;
    if (recording_replay(input, &reader->skeleton, &visitor, &outcome) && !outcome.counts.blocks)
        error_set(input->error, "%s: no traced function ran", input->name);
    sink_count_records(reader->sink, outcome.counts.accesses);
    warn_of_gaps(reader, &outcome);
}

/* Ranks usually run the same program, so its warnings are given once. */
static bool is_first_of_its_program(const struct skeleton *skeleton, struct map *programs)
{
    const uint64_t checksum = skeleton->modules.items[0].checksum;
    const bool is_first = !map_get(programs, checksum);
    map_set(programs, checksum, 1);
    return is_first;
}

/* `rank` is UNKNOWN for a recording on its own. */
static process_id process_of(struct sink *sink, uint64_t rank)
{
    if (rank == UNKNOWN)
        return sink_process(sink, slice_of(""));
    const process_id id = sink_process(sink, slice_of(label_printf("%" PRIu64, rank).text));
    *sink_process_at(sink, id) = (struct process){.rank = rank};
    return id;
}

static void read_recording(const struct reading *reading, uint64_t rank, struct map *programs)
{
    struct sink *sink = reading->sink;
    struct skeleton_reader reader = {
        .reading = reading,
        .sink = sink,
        .wants_events = !reading->caches || !reading->caches->only_misses,
    };
    if (recording_read_skeleton(reading->input, &reader.skeleton)) {
        sink_set_command(sink, slice_of(skeleton_text(&reader.skeleton, reader.skeleton.command)));
        reader.process = process_of(sink, rank);
        const space_id space = sink_space(sink, reader.process, SPACE_HEAP, "heap");
        reader.memory_map = (struct memory_map){
            .sink = sink, .space = space, .keep_going = keep_going, .context = &reader};
        reader.loop_folder =
            (struct loop_folder){.sink = sink, .space = space, .memory_map = &reader.memory_map};
        names_open(&reader.names, &reader.skeleton, reading);
        if (is_first_of_its_program(&reader.skeleton, programs)) {
            names_warn_of_missing(&reader.names);
            warn_of_all_skipped(&reader);
        }
        reader.misses = reading->caches ? misses_create(&reader) : NULL;
        if (reader.skeleton.has_gaps && !reader.misses)
            reader.gaps = gaps_create(&reader.skeleton);
        sink_source(sink)->narrowed |= reader.skeleton.is_narrowed;
        sink_source(sink)->counts_flops = reader.skeleton.version >= 2;

        replay(&reader);

        if (reader.misses)
            misses_finish(&reader);
        if (reader.gaps)
            gaps_free(reader.gaps);
        data_finish(&reader);
        control_finish(&reader);
        memory_map_finish(&reader.memory_map);
        names_close(&reader.names);
        vec_free(&reader.loop_folder.events);
    }
    skeleton_free(&reader.skeleton);
}

/* One rank that cannot be read must not hide the others. */
static void read_ranks(const struct reading *reading, const kept_ranks *ranks, struct map *programs)
{
    struct error first_failure = {0};
    size_t failures = 0;
    sink_source(reading->sink)->unaligned = ranks->count > 1;
    vec_each (const struct kept_rank, rank, ranks) {
        struct error failure = {0};
        struct input input;
        struct reading own = *reading;
        own.input = &input;
        own.path = rank->recording;
        if (input_open(&input, own.path, reading->progress, &failure))
            read_recording(&own, rank->rank, programs);
        input_close(&input);
        if (!reading->progress("replaying", 0, 0)) {
            error_set(reading->input->error, "interrupted");
            return;
        }
        if (!failure.failed)
            continue;
        sink_warn(reading->sink, "left out, in whole or in part: %s", failure.message);
        sink_source(reading->sink)->cut = true;
        error_set(&first_failure, "%s", failure.message);
        failures++;
    }
    if (failures == ranks->count)
        error_set(reading->input->error, "%s", first_failure.message);
}

static bool read_trace(const struct reading *reading)
{
    *sink_source(reading->sink) = (struct source){
        .clock = CLOCK_INSTRUCTIONS,
        .scopes = EVIDENCE_ALL,
        .allocations = EVIDENCE_ALL,
        .accesses = EVIDENCE_ALL,
        .addresses = true,
    };
    kept_ranks ranks = reading->folder ? kept_ranks_in(reading->folder) : (kept_ranks){0};
    struct map programs = {0};
    if (ranks.count)
        read_ranks(reading, &ranks, &programs);
    else
        read_recording(reading, UNKNOWN, &programs);
    map_free(&programs);
    kept_ranks_free(&ranks);
    return !reading->input->error->failed;
}

static char *find_in_folder(const char *folder)
{
    kept_ranks ranks = kept_ranks_in(folder);
    /* The format is probed on this file, so skip the empty ones of ranks that were killed early. */
    size_t at = 0;
    struct stat status;
    while (at + 1 < ranks.count &&
           (stat(ranks.items[at].recording, &status) != 0 || status.st_size == 0))
        at++;
    char *path = ranks.count ? alloc_string(ranks.items[at].recording) : recording_find(folder);
    kept_ranks_free(&ranks);
    return path;
}

const struct format skeleton_format = {
    .name = "skeleton",
    .description = "program skeletons that `catscope record --mode skeleton` keeps",
    .probe = probe,
    .read = read_trace,
    .find_in_folder = find_in_folder,
};
