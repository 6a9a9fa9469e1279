#include "tests/skeleton/oracle.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/map.h"
#include "collect/formats/log.h"
#include "import/recorded/replay/expand.h"
#include "import/recorded/skeleton/recording.h"
#include "tests/support/record.h"

static struct run shell(const char *command)
{
    return run_program(WORDS("sh", "-c", command), slice_of(""));
}

static const char *companion(const char *name)
{
    return formatted("%s/../lib/catscope/%s", (char *)keep(path_parent(catscope_path())), name);
}

void require_skeletons_with(const char *compiler)
{
    built("lib/catscope/catscope-x86");
    require_program(compiler);
}

const char *build_program(const char *command)
{
    output_of(shell(formatted("DATA='%s'; %s -o program", project_file("tests/data"), command)));
    return "./program";
}

static const char *recorder_command(const char *folder, const char *options, const char *arguments)
{
    return formatted("mkdir %s && '%s' --runtime '%s' --folder \"$PWD/%s\" --keep "
                     "--program program %s -- program %s",
                     folder, companion("catscope-x86"), companion("libcatscope.so"), folder,
                     options, arguments);
}

struct run run_recorder(const char *folder, const char *options, const char *arguments)
{
    return shell(recorder_command(folder, options, arguments));
}

struct event {
    char kind; /* a block (B), a load (L) or a store (S) */
    uint64_t instruction;
    uint64_t address;
    uint64_t size;
};

typedef VEC(struct event) event_list;

/*
 * Valgrind splits the operand of a fused multiply-add into lanes, and loads that of a locked
 * instruction twice. So neighbouring accesses of one instruction are joined, in both traces.
 */
static void add_event(event_list *events, struct event event)
{
    struct event *last = events->count ? vec_last(events) : NULL;
    const bool alike = last && event.kind != 'B' && last->kind == event.kind &&
                       last->instruction == event.instruction;
    if (alike && last->address + last->size == event.address)
        last->size += event.size;
    else if (!alike || last->address != event.address || last->size != event.size)
        vec_push(events, event);
}

struct regeneration {
    struct skeleton skeleton;
    uint64_t biases[8];
    uint64_t block_start;
    event_list events;
    struct agreement agreement;
};

static uint64_t start_of(const struct regeneration *trace, const struct skeleton_block *block)
{
    return block->address + trace->biases[trace->skeleton.functions.items[block->function].module];
}

static void take_module(void *context, uint32_t module, uint64_t bias)
{
    ((struct regeneration *)context)->biases[module] = bias;
}

static void take_block(void *context, const struct skeleton_block *block)
{
    struct regeneration *trace = context;
    trace->block_start = start_of(trace, block);
    if (block->instructions)
        add_event(&trace->events, (struct event){'B', trace->block_start, 0, 0});
}

static void take_one(void *context, const struct operation *operation, uint64_t address, bool write)
{
    struct regeneration *trace = context;
    add_event(&trace->events,
              (struct event){write ? 'S' : 'L', trace->block_start + operation->offset, address,
                             operation->width});
}

static void take_access(void *context, const struct operation *operation, uint64_t address)
{
    expand_access(operation, address, take_one, context);
}

static bool never_stop(void *context)
{
    (void)context;
    return true;
}

static void take_string(void *context, const struct replay_string *string)
{
    expand_string(string, take_one, never_stop, context);
}

static void take_run(void *context, const struct linear_run *run)
{
    struct regeneration *trace = context;
    trace->agreement.accesses_in_runs += run->trips * run->accesses.count;
    for (uint64_t trip = 0; trip < run->trips; trip++) {
        const struct linear_access *access = run->accesses.items;
        vec_each (const struct linear_step, step, &run->path) {
            take_block(trace, step->block);
            for (uint32_t at = 0; at < step->accesses; at++, access++)
                take_access(trace, access->operation, access->address + trip * access->stride);
        }
    }
}

static struct replay_counts regenerate(const char *folder, struct regeneration *trace)
{
    const struct replay_visitor visitor = {.context = trace,
                                           .block = take_block,
                                           .access = take_access,
                                           .string = take_string,
                                           .run = take_run,
                                           .module = take_module};
    struct error error = {0};
    struct input input;
    struct skeleton_outcome outcome;
    ck_assert_msg(input_open(&input, keep(recording_find(folder)), NULL, &error) &&
                      recording_read_skeleton(&input, &trace->skeleton) &&
                      recording_replay(&input, &trace->skeleton, &visitor, &outcome),
                  "%s", error.message);
    input_close(&input);
    ck_assert(outcome.has_end);
    ck_assert_uint_eq(outcome.counts.unknown_jumps, 0);
    return outcome.counts;
}

enum {
    IS_TRACED = 1,
    STARTS_BLOCK = 2,
    GATHERS = 4,
    REPEATS = 8
};

/* For a lane of a gather that is masked off, Valgrind loads from its stack, which lies up here. */
#define VALGRIND_STACK UINT64_C(0x1000000000)

static struct map map_code(const struct regeneration *trace)
{
    struct map code = {0};
    vec_each (const struct skeleton_block, block, &trace->skeleton.blocks) {
        for (uint32_t at = 0; at < block->size; at++)
            map_set(&code, start_of(trace, block) + at, at ? IS_TRACED : STARTS_BLOCK);
        for (uint32_t at = 0; at < block->operations.count; at++) {
            const struct operation *operation =
                &trace->skeleton.operations.items[block->operations.first + at];
            const uint64_t address = start_of(trace, block) + operation->offset;
            if (operation->lanes.index_width)
                map_set(&code, address, map_get(&code, address) | GATHERS);
            if (operation->code >= OPERATION_FILL && operation->code <= OPERATION_MATCH)
                map_set(&code, address, map_get(&code, address) | REPEATS);
        }
    }
    return code;
}

/* Valgrind does a bit test between registers in memory, far below the stack pointer. */
static void drop_bit_test(event_list *events)
{
    for (size_t count = 2; count <= 5 && count <= events->count; count += 3) {
        const struct event *first = &events->items[events->count - count];
        const struct event *second = first + 1;
        if (first->kind == 'S' && second->kind == 'L' && second->size == 1 &&
            first->instruction == vec_last(events)->instruction &&
            second->address - first->address < first->size)
            events->count -= count;
    }
}

static event_list read_lackey_log(const struct regeneration *trace, uint64_t *instructions)
{
    struct map code = map_code(trace);
    event_list events = {0};
    FILE *log = fopen("lackey.log", "r");
    ck_assert_ptr_nonnull(log);
    uint64_t instruction = 0;
    uint64_t role = 0;
    for (char line[256]; fgets_unlocked(line, sizeof line, log);) {
        /* Most lines are the loader's and libc's, so no more of them is parsed than is needed. */
        if (line[0] != 'I' && !role)
            continue;
        char *rest;
        const uint64_t address = strtoull(line + 3, &rest, 16);
        if (line[0] == 'I') {
            if (role)
                drop_bit_test(&events);
            role = map_get(&code, address);
            /*
             * Lackey shows an instruction with `rep` anew for each repetition, and the runtime's
             * own thread may run between two of them.
             */
            if (!role || (role & REPEATS && address == instruction))
                continue;
            instruction = address;
            ++*instructions;
            if (role & STARTS_BLOCK)
                add_event(&events, (struct event){'B', address, 0, 0});
        } else if (line[0] == ' ' && !(role & GATHERS && address > VALGRIND_STACK)) {
            const uint64_t size = strtoull(rest + 1, NULL, 10);
            if (line[1] != 'S')
                add_event(&events, (struct event){'L', instruction, address, size});
            if (line[1] != 'L')
                add_event(&events, (struct event){'S', instruction, address, size});
        }
    }
    fclose(log);
    map_free(&code);
    return events;
}

static const char *describe(const event_list *events, size_t at, uint64_t bias)
{
    if (at >= events->count)
        return "nothing";
    const struct event *event = &events->items[at];
    return formatted("%c %" PRIx64 ",%" PRIu64 " by %" PRIx64, event->kind, event->address,
                     event->size, event->instruction - bias);
}

static uint64_t digest(const struct event *event)
{
    return hash_word(hash_word(hash_word(event->kind, event->instruction), event->address),
                     event->size);
}

static int compare_digests(const void *left, const void *right)
{
    return COMPARE(digest(left), digest(right));
}

static const char *command_under(const char *folder, const char *tool, const char *options,
                                 const char *arguments)
{
    return recorder_command(folder,
                            formatted("--under valgrind --under -q --under --vgdb=no --under "
                                      "--vex-iropt-level=0 --under --vex-guest-chase=no %s %s",
                                      tool, options),
                            arguments);
}

struct agreement assert_trace_is_lackeys(const char *options, const char *arguments)
{
    /* Valgrind gives both runs the same addresses, unless samples map memory at random times. */
    setenv(LOG_SAMPLE_RATE_VARIABLE, "0", 1);
    const struct run ours = shell(command_under("a", "--under --tool=none", options, arguments));
    const char *lackey = "--unchanged --under --tool=lackey --under --trace-mem=yes "
                         "--under --basic-counts=no --under --log-file=" LACKEY_PIPE;
    const struct run theirs =
        run_lackey(WORDS("sh", "-c", command_under("b", lackey, options, arguments)), "lackey.log");
    ck_assert_msg(ours.status == theirs.status, "%d, not %d: %.2000s", ours.status, theirs.status,
                  ours.err);
    ck_assert_str_eq(ours.out, theirs.out);

    struct regeneration trace = {0};
    const struct replay_counts counts = regenerate("a", &trace);
    uint64_t instructions = 0;
    event_list expected = read_lackey_log(&trace, &instructions);
    if (counts.threads > 1) {
        vec_sort(&expected, compare_digests);
        vec_sort(&trace.events, compare_digests);
    }
    size_t at = 0;
    while (at < MIN(expected.count, trace.events.count) &&
           digest(&expected.items[at]) == digest(&trace.events.items[at]))
        at++;
    const uint64_t bias = trace.biases[0];
    ck_assert_msg(at == expected.count && at == trace.events.count,
                  "event %zu of %zu is %s, but Lackey has %s; before it came %s", at,
                  expected.count, describe(&trace.events, at, bias), describe(&expected, at, bias),
                  describe(&expected, at - 1, bias));
    ck_assert_uint_eq(counts.instructions, instructions);
    ck_assert_uint_gt(counts.accesses, 0);

    trace.agreement.accesses = counts.accesses;
    trace.agreement.log_bytes = counts.log_bytes;
    vec_each (const struct skeleton_function, function, &trace.skeleton.functions)
        trace.agreement.skipped_functions += function->skipped != 0;
    vec_free(&expected);
    vec_free(&trace.events);
    skeleton_free(&trace.skeleton);
    return trace.agreement;
}
