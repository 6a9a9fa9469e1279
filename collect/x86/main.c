/*
 * catscope-x86, which `catscope record --mode skeleton` starts. It rewrites a program, runs the
 * copy and writes the recording, and then exits with the program's status.
 *
 *     catscope-x86 OPTION... -- WORD...     the program and its arguments
 *
 *   --program FILE    what to rewrite and run
 *   --library FILE    a library to rewrite too; may be repeated
 *   --runtime FILE    libcatscope.so
 *   --folder DIR      for the copies
 *   --keep            leave them there, with the recording
 *   --limit BYTES     the most that the kept recording takes; 0 for no limit
 *   --pipe FILE       write it here as it comes
 *   --burst WORK      after this much work, watch only what is new; see runtime/bursts.c
 *   --only SYMBOL     watch only beneath this function; may be repeated
 *
 * To compare a trace with that of another tool:
 *
 *   --under WORD      a word to put before the command; may be repeated
 *   --unchanged       run the original code, with everything at the same address
 */
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/text.h"
#include "collect/x86/channel.h"
#include "collect/x86/launch.h"
#include "collect/x86/rewrite.h"

enum {
    EXIT_USAGE = 2,
    EXIT_BY_SIGNAL = 128
};

struct request {
    VEC(const char *) files; /* the program, and then the libraries */
    const char *runtime;
    const char *folder;
    const char *pipe;
    bool keeps;
    uint64_t limit;
    char *const *words;
    VEC(char *) copies; /* that have been written, in the order of `files` */
    struct rewrite_choice choice;
    struct launch_plan plan;
};

static bool parse(int argc, char *const *argv, struct request *request)
{
    static const struct option options[] = {
        {"program", required_argument, NULL, 'p'}, {"library", required_argument, NULL, 'l'},
        {"runtime", required_argument, NULL, 'r'}, {"folder", required_argument, NULL, 'f'},
        {"pipe", required_argument, NULL, 'o'},    {"under", required_argument, NULL, 'u'},
        {"limit", required_argument, NULL, 'm'},   {"keep", no_argument, NULL, 'k'},
        {"unchanged", no_argument, NULL, 'n'},     {"burst", required_argument, NULL, 'b'},
        {"only", required_argument, NULL, 'y'},    {0},
    };
    vec_extend(&request->files, 1);
    request->plan.exact_work = INT64_MAX;
    for (int option; (option = getopt_long(argc, argv, "+", options, NULL)) != -1;) {
        switch (option) {
        case 'p':
            request->files.items[0] = optarg;
            break;
        case 'l':
            vec_push(&request->files, optarg);
            break;
        case 'r':
            request->runtime = optarg;
            break;
        case 'f':
            request->folder = optarg;
            break;
        case 'o':
            request->pipe = optarg;
            break;
        case 'u':
            vec_push(&request->plan.words, optarg);
            break;
        case 'm':
            request->limit = strtoull(optarg, NULL, 10);
            break;
        case 'b':
            request->plan.exact_work = strtoll(optarg, NULL, 10);
            request->choice.has_gaps = true;
            break;
        case 'y':
            vec_push(&request->choice.only, optarg);
            request->plan.is_narrowed = request->choice.has_gaps = true;
            break;
        case 'k':
            request->keeps = true;
            break;
        case 'n':
            request->plan.leave_original = true;
            break;
        default:
            return false;
        }
    }
    request->words = argv + optind;
    return request->files.items[0] && request->runtime && request->folder && optind < argc &&
           request->files.count <= MOST_MODULES;
}

/* The copy is in another folder, so $ORIGIN in its RUNPATH would miss the libraries. */
static void add_origin_folders(const struct image *image, const char *path, struct bytes *list)
{
    char *origin = path_parent(path);
    for (struct slice rest = slice_of(image->search_path ? image->search_path : ""); rest.length;) {
        struct slice folder = slice_take_until(&rest, ':');
        if (slice_take_prefix(&folder, "$ORIGIN") || slice_take_prefix(&folder, "${ORIGIN}"))
            bytes_printf(list, "%s%s%.*s", list->length ? ":" : "", origin, (int)folder.length,
                         folder.data);
    }
    free(origin);
}

static bool rewrite_file(struct request *request, size_t index, struct skeleton *skeleton,
                         struct error *error)
{
    const char *named = request->files.items[index];
    char *path = realpath(named, NULL);
    if (!path)
        return error_set_errno(error, "cannot find %s", named);
    char *copy = path_join(request->folder, path_base(path));
    struct image image;
    if (image_open(&image, path, error) && index == 0 && !image_segment(&image, PT_INTERP))
        error_set(error, "%s is linked statically, or is a library", path);
    if (index > 0 && strpbrk(copy, ": "))
        error_set(error, "the loader cannot preload %s, whose path has a colon or a space", copy);
    vec_push(&request->plan.moved, (struct moved_module){.name = alloc_string(path_base(path))});
    if (!error->failed && rewrite(&image, path, copy, &request->choice, skeleton,
                                  vec_last(&request->plan.moved), error)) {
        vec_push(&request->copies, alloc_string(copy));
        add_origin_folders(&image, path, &request->plan.libraries);
    }

    /* A preloaded library takes the place of any other with its soname. */
    if (index > 0)
        bytes_printf(&request->plan.preloads, "%s:", copy);
    image_close(&image);
    free(copy);
    free(path);
    return !error->failed;
}

static void plan_command(struct request *request, struct skeleton *skeleton)
{
    struct launch_plan *plan = &request->plan;
    struct bytes command = {0};
    const bool is_under_tool = plan->words.count > 0;
    const char *copy = request->copies.items[0];
    plan->file = is_under_tool ? plan->words.items[0] : copy;
    for (char *const *word = request->words; *word; word++) {
        vec_push(&plan->words, is_under_tool && word == request->words ? copy : *word);
        bytes_printf(&command, "%s%s", command.length ? " " : "", *word);
    }
    vec_push(&plan->words, NULL);
    bytes_append_string(&plan->preloads, request->runtime);
    skeleton->command = intern_add(&skeleton->strings, bytes_slice(&command));
    bytes_free(&command);
}

static bool write_skeleton(struct request *request, struct output *output)
{
    struct skeleton skeleton = {.version = RECORDING_VERSION,
                                .has_gaps = request->choice.has_gaps,
                                .is_narrowed = request->choice.only.count > 0};
    for (size_t at = 0; at < request->files.count; at++)
        if (!rewrite_file(request, at, &skeleton, output->error))
            break;
    if (!output->error->failed) {
        plan_command(request, &skeleton);
        request->plan.counters = request->choice.has_gaps ? (uint32_t)skeleton.blocks.count : 0;
        struct bytes encoded = {0};
        skeleton_encode(&skeleton, &encoded);
        output_piece(output, PIECE_SKELETON, 0, bytes_slice(&encoded));
        bytes_free(&encoded);
    }
    skeleton_free(&skeleton);
    return !output->error->failed;
}

static void print_error(const char *message, const char *advice)
{
    struct bytes line = {0};
    text_append_safe(&line, message, true);
    fprintf(stderr, "catscope: %s%s\n", bytes_string(&line), advice);
    bytes_free(&line);
}

static int exit_like_program(int status)
{
    if (WIFEXITED(status))
        return WEXITSTATUS(status);
    /* A core file of ours would replace the program's. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    sigset_t none;
    sigemptyset(&none);
    signal(WTERMSIG(status), SIG_DFL);
    raise(WTERMSIG(status));
    sigprocmask(SIG_SETMASK, &none, NULL);
    return EXIT_BY_SIGNAL + WTERMSIG(status);
}

int main(int argc, char **argv)
{
    static struct request request;
    if (!parse(argc, argv, &request)) {
        fputs("This program is started by `catscope record --mode skeleton`.\n", stderr);
        return EXIT_USAGE;
    }
    struct error error = {0};
    struct output output;
    char *kept = request.keeps ? path_join(request.folder, RECORDING_FILE) : NULL;
    const bool ready = output_open(&output, kept, request.limit, request.pipe, &error) &&
                       write_skeleton(&request, &output);
    const int status = ready ? launch_and_record(&request.plan, &output) : 0;
    output_close(&output);
    if (kept && !ready)
        unlink(kept);
    free(kept);
    vec_each (char *, copy, &request.copies)
        if (!request.keeps || !ready)
            unlink(*copy);
    if (error.failed)
        print_error(error.message,
                    ready ? "" : "; try --mode lackey for addresses, or --mode light");
    return error.failed && status == 0 ? EXIT_FAILURE : exit_like_program(status);
}
