/* The formats' targets: a trace is refused with a message, or gives a store that is sound. */
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

#include "base/file.h"
#include "import/formats/format.h"
#include "import/import.h"
#include "import/recorded/replay/cache.h"
#include "import/recorded/skeleton/recording.h"
#include "store/folder.h"
#include "tests/fuzz/parts.h"
#include "views/reports/report.h"

#define INPUT_FOLDER "inputs"
#define OUTPUT_STORE "fuzzed.catsdb"
#define PROGRAM_FOLDER "programs"

enum {
    ROWS_PRINTED = 8,
    MOST_SKELETON_STEPS = 50 * 1000
};

void fuzz_use_store(struct store *store)
{
    FILE *nowhere = fopen("/dev/null", "we");
    for (size_t at = 0; report_at(at); at++)
        report_print(report_at(at), store, &QUERY_EVERYTHING, ROWS_PRINTED, STYLE_TEXT, nowhere);
    fclose(nowhere);
}

/* Skeletons */

static void count_step(void *steps)
{
    ++*(uint64_t *)steps;
}

static void count_block(void *steps, const struct skeleton_block *block)
{
    (void)block;
    count_step(steps);
}

static void count_access(void *steps, const struct operation *operation, uint64_t address)
{
    (void)operation, (void)address;
    count_step(steps);
}

static void count_string(void *steps, const struct replay_string *string)
{
    (void)string;
    count_step(steps);
}

static void count_run(void *steps, const struct linear_run *run)
{
    (void)run;
    count_step(steps);
}

static bool has_steps_left(void *steps)
{
    return *(const uint64_t *)steps <= MOST_SKELETON_STEPS;
}

/*
 * A skeleton is a program, and a few bytes of it may stand for hours or never end. Such a one has
 * only to stop when it is told to, as Ctrl-C does. A loop that is solved is one step.
 */
static bool runs_long(const char *path)
{
    uint64_t steps = 0;
    const struct replay_visitor visitor = {.context = &steps,
                                           .block = count_block,
                                           .access = count_access,
                                           .string = count_string,
                                           .run = count_run,
                                           .keep_going = has_steps_left};
    struct error error = {0};
    struct input input;
    struct skeleton skeleton = {0};
    if (input_open(&input, path, NULL, &error) && recording_read_skeleton(&input, &skeleton))
        recording_replay(&input, &skeleton, &visitor, &(struct skeleton_outcome){0});
    skeleton_free(&skeleton);
    input_close(&input);
    return !has_steps_left(&steps);
}

static clock_t import_start;

/* Few steps may also be slow ones, as where each sweeps gigabytes. Those get a second. */
static bool allow_short_replay(const char *stage, uint64_t done, uint64_t total)
{
    (void)done, (void)total;
    return strcmp(stage, "replaying") != 0 || clock() - import_start < CLOCKS_PER_SEC;
}

/* perf.data */

/* The real perf is neither ours nor quick. This one answers every question with the whole input. */
static void replace_perf(void)
{
    static bool replaced;
    if (replaced)
        return;
    replaced = true;
    file_make_folders(PROGRAM_FOLDER);
    chmod(fuzz_save(PROGRAM_FOLDER "/perf", slice_of("#!/bin/sh\nexec /bin/cat " INPUT_FILE "\n")),
          S_IRWXU);
    setenv("PATH", PROGRAM_FOLDER, 1);
}

/* Any format */

static void import_and_use(const struct import_request *request)
{
    struct error error = {0};
    import_start = clock();
    if (!import_traces(request, OUTPUT_STORE, false, &error)) {
        fuzz_require(error.message[0] != '\0', "a refusal has no message");
        return;
    }
    struct store *store = store_open(OUTPUT_STORE, &error);
    fuzz_require(store != NULL, error.message);
    folder_remove(OUTPUT_STORE);
    store_verify(store);
    fuzz_use_store(store);
    fuzz_require(!store_error(store), store_error(store));
    store_close(store);
}

void fuzz_import(const char *format, struct slice data)
{
    replace_perf();
    const char *path = fuzz_save(INPUT_FILE, data);
    char *first_member = NULL;
    if (format && fuzz_is_bundle(data)) {
        first_member = fuzz_unpack_bundle(data, INPUT_FOLDER);
        path = format_named(format)->find_in_folder ? INPUT_FOLDER : first_member;
    }
    struct import_request request = {.paths = &path,
                                     .path_count = 1,
                                     .format = format,
                                     .jobs = 1,
                                     .progress = allow_short_replay};

    /* The length stands in for the options, so that an input is still a trace and nothing more. */
    char *program = fuzz_project_file("examples/demo/stencil.elf");
    struct cache_request caches = {.count = 1};
    hierarchy_parse("1K:2:64,8K:4:64", &caches.hierarchies[0], &(struct error){0});
    if (data.length % 4 == 1)
        request.executable = program;
    if (data.length % 4 == 2)
        request.caches = &caches;

    if (!runs_long(path))
        import_and_use(&request);
    free(program);
    free(first_member);
}
