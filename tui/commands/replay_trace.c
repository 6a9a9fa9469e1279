/* Output made directly from a kept skeleton: its accesses as din, and its counts. */
#include <inttypes.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/json_writer.h"
#include "base/number.h"
#include "base/text.h"
#include "import/frames/demangle.h"
#include "import/recorded/replay/expand.h"
#include "import/recorded/skeleton/recording.h"
#include "tui/commands/replay.h"

enum {
    WRITE_SIZE = 1 << 16
};

bool replay_is_skeleton(const char *path)
{
    char *found = recording_find(path);
    const bool is_skeleton = found || slice_ends_with(slice_of(path), ".skeleton.zst");
    free(found);
    return is_skeleton;
}

static bool replay(const char *path, struct skeleton *skeleton,
                   const struct replay_visitor *visitor, struct skeleton_outcome *outcome,
                   struct error *error)
{
    char *found = recording_find(path);
    struct input input;
    if (input_open(&input, found ? found : path, NULL, error) &&
        recording_read_skeleton(&input, skeleton) &&
        recording_replay(&input, skeleton, visitor, outcome) &&
        (!outcome->has_end || outcome->end.signal))
        tell("warning: %s ends before the program did", path);
    input_close(&input);
    free(found);
    return !error->failed;
}

static void ignore_block(void *context, const struct skeleton_block *block)
{
    (void)context;
    (void)block;
}

/* din */

struct din {
    FILE *file;
    struct bytes text;
    struct error *error;
};

static void write_out(struct din *din)
{
    if (din->text.length && fwrite(din->text.data, din->text.length, 1, din->file) != 1)
        error_set_errno(din->error, "cannot write the trace");
    din->text.length = 0;
}

/* This is most of the work, and printf would take several times as long. */
static void write_line(void *context, const struct operation *operation, uint64_t address,
                       bool write)
{
    (void)operation;
    struct din *din = context;
    const size_t digits = (size_t)(67 - __builtin_clzll(address | 1)) / 4;
    char *line = bytes_reserve(&din->text, digits + 3);
    line[0] = write ? '1' : '0';
    line[1] = ' ';
    for (size_t at = digits; at > 0; at--, address /= 16)
        line[1 + at] = "0123456789abcdef"[address % 16];
    line[2 + digits] = '\n';
    din->text.length += digits + 3;
    if (din->text.length >= WRITE_SIZE)
        write_out(din);
}

static bool can_write(void *context)
{
    return !((const struct din *)context)->error->failed;
}

static void write_access(void *din, const struct operation *operation, uint64_t address)
{
    expand_access(operation, address, write_line, din);
}

static void write_string(void *din, const struct replay_string *string)
{
    expand_string(string, write_line, can_write, din);
}

static void write_run(void *din, const struct linear_run *run)
{
    expand_run(run, write_line, can_write, din);
}

enum exit_status replay_export_din(const struct arguments *arguments, struct output *output,
                                   struct error *error)
{
    if (arguments->operands.count > 1 || arguments->values[OPTION_TO].count > 1 ||
        arguments_value(arguments, OPTION_FROM) || arguments_value(arguments, OPTION_TRACK))
        return usage_error(error,
                           "a skeleton's din export covers one whole run and all its threads");
    if (!output_open(output, error))
        return EXIT_FAILED;
    struct din din = {.file = output->file, .error = error};
    const struct replay_visitor visitor = {.context = &din,
                                           .block = ignore_block,
                                           .access = write_access,
                                           .string = write_string,
                                           .run = write_run,
                                           .keep_going = can_write};
    struct skeleton skeleton = {0};
    struct skeleton_outcome outcome;
    replay(arguments->operands.items[0], &skeleton, &visitor, &outcome, error);
    write_out(&din);
    bytes_free(&din.text);
    skeleton_free(&skeleton);
    return output_close(output, error) ? EXIT_DONE : EXIT_FAILED;
}

/* Counts */

static void ignore_access(void *context, const struct operation *operation, uint64_t address)
{
    (void)context;
    (void)operation;
    (void)address;
}

static void ignore_string(void *context, const struct replay_string *string)
{
    (void)context;
    (void)string;
}

static void ignore_mark(void *context, const struct replay_mark *mark)
{
    (void)context;
    (void)mark;
}

static void count_run(void *context, const struct linear_run *run)
{
    uint64_t *accesses_in_runs = context;
    vec_each (const struct linear_access, access, &run->accesses)
        *accesses_in_runs += run->trips * (access->operation->code == OPERATION_MODIFY ? 2 : 1);
}

/* Static counts: sites in the code, not executions. */
struct static_counts {
    uint64_t skipped;
    uint64_t accesses;
    uint64_t probes;
    uint64_t branch_tags;
};

static struct static_counts count_statically(const struct skeleton *skeleton)
{
    struct static_counts sites = {.probes = skeleton->entry_points.count};
    vec_each (const struct skeleton_function, function, &skeleton->functions)
        sites.skipped += function->skipped != 0;
    vec_each (const struct operation, operation, &skeleton->operations) {
        sites.accesses +=
            operation_is_access(operation) && operation->code != OPERATION_POINTER_ESCAPE;
        sites.probes += operation_logged_size(operation) != 0;
    }
    vec_each (const struct skeleton_block, block, &skeleton->blocks) {
        for (const struct skeleton_edge *edge = block->edges; edge < block->edges + 2; edge++) {
            sites.probes += edge->tag != 0;
            sites.branch_tags += edge->tag && !edge->registers;
        }
    }
    return sites;
}

/* Prints text if `json` is NULL. */
static void print_skipped(const struct skeleton *skeleton, struct json_writer *json)
{
    struct bytes name = {0};
    struct bytes line = {0};
    vec_each (const struct skeleton_function, function, &skeleton->functions) {
        if (!function->skipped)
            continue;
        demangle(slice_of(skeleton_text(skeleton, function->name)), &name);
        const char *file = skeleton_text(skeleton, skeleton->modules.items[function->module].path);
        if (!name.length)
            bytes_printf(&name, "%s+0x%" PRIx64, path_base(file), function->address);
        const char *reason = skeleton_text(skeleton, function->skipped);
        if (json) {
            json_printf(json, "{name: %s, reason: %s}", bytes_string(&name), reason);
        } else {
            bytes_printf(&name, ": %s", reason);
            line.length = 0;
            text_append_safe(&line, bytes_string(&name), text_locale_is_utf8());
            printf("not traced: %s\n", bytes_string(&line));
        }
    }
    bytes_free(&line);
    bytes_free(&name);
}

static void print_counts(const struct skeleton *skeleton, const struct replay_counts *counts,
                         uint64_t accesses_in_runs, bool as_json)
{
    const struct static_counts sites = count_statically(skeleton);
    const struct {
        const char *key;
        const char *title;
        uint64_t value;
    } rows[] = {
        {"functions", "functions traced", skeleton->functions.count - sites.skipped},
        {"block_sites", "basic blocks in them", skeleton->blocks.count},
        {"access_sites", "memory access sites", sites.accesses},
        {"probe_sites", "probes placed", sites.probes},
        {"witness_sites", "  that are branch tags", sites.branch_tags},
        {"instructions", "instructions run", counts->instructions},
        {"blocks", "basic blocks run", counts->blocks},
        {"accesses", "accesses", counts->accesses},
        {"accesses_in_runs", "  in affine runs", accesses_in_runs},
        {"probes", "probes run", counts->probes},
        {"witnesses", "  that are branch tags", counts->branch_tags},
        {"gaps", "gaps, not counted above", counts->gaps},
        {"log_bytes", "bytes of log, unpacked", counts->log_bytes},
    };
    if (!as_json) {
        for (size_t at = 0; at < COUNT_OF(rows); at++)
            printf("%-26s %15s\n", rows[at].title, number_grouped(rows[at].value).text);
        print_skipped(skeleton, NULL);
        return;
    }
    struct json_writer json = {.file = stdout};
    json_printf(&json, "{");
    for (size_t at = 0; at < COUNT_OF(rows); at++)
        json_printf(&json, "%s: %" PRIu64, rows[at].key, rows[at].value);
    json_printf(&json, "skipped: [");
    print_skipped(skeleton, &json);
    json_printf(&json, "]}");
}

enum exit_status replay_print_counts(const struct arguments *arguments, struct error *error)
{
    uint64_t accesses_in_runs = 0;
    const struct replay_visitor visitor = {.context = &accesses_in_runs,
                                           .block = ignore_block,
                                           .access = ignore_access,
                                           .string = ignore_string,
                                           .run = count_run,
                                           .mark = ignore_mark};
    struct skeleton skeleton = {0};
    struct skeleton_outcome outcome = {0};
    if (replay(arguments->operands.items[0], &skeleton, &visitor, &outcome, error))
        print_counts(&skeleton, &outcome.counts, accesses_in_runs,
                     arguments_has(arguments, OPTION_JSON));
    skeleton_free(&skeleton);
    return error->failed ? EXIT_FAILED : EXIT_DONE;
}
