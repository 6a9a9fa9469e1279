/* Collects the tests, runs a file of them on each core, and gives each a folder of its own. */
#include <ftw.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/times.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/vec.h"
#include "tests/support/test.h"

enum {
    TIMEOUT_SECONDS = 120,
    MOST_AT_ONCE = 4 /* A login node is shared. */
};

struct suite_entry {
    const char *file;
    const char *name;
    TCase *test_case;
};

struct outcome {
    int run;
    int failed;
    int skipped; /* of those that ran */
    char first_failure[400];
};

/* Prefixes of the suites that start first, so that no core is left with one of them at the end. */
#define SLOW_SUITES \
    WORDS("skeleton/", "findings/", "faults/", "collect/llvm/", "record/", "terminal/")

/* Those of `make check-quick`, which should together take 30 processor-seconds at most. */
#define QUICK_SUITES                                                                            \
    WORDS("base/", "keymaps/", "project/", "store/evidence", "store/released", "store/series",  \
          "import/cats", "import/chrome", "import/folded", "import/otf2", "import/several",     \
          "import/sink", "import/spool", "views/reports", "screens/buffers", "screens/profile", \
          "screens/timeline", "findings/transfer", "diff/matching", "export/folded")

static const char *chosen_prefixes = "";
static VEC(struct suite_entry) suites;
static SRunner *runner;
static struct outcome *suite_outcome; /* of the suite that this process runs */
static bool quick;
static char *project_folder;
static char *corpus_folder;
static char *program;
static char *scratch_folder;

static void enter_private_folder(void)
{
    char *folder = keep(path_join(scratch_folder, "XXXXXX"));
    ck_assert(mkdtemp(folder) && chdir(folder) == 0 && mkdir("tmp", 0777) == 0);
    setenv("HOME", folder, 1);
    setenv("TMPDIR", formatted("%s/tmp", folder), 1);
    setenv("LC_ALL", "C.UTF-8", 1);
    setenv("TERM", "xterm-256color", 1);
    setlocale(LC_CTYPE, "");
    static const char *const unwanted[] = {"CATSCOPE_CACHE",  "CATSCOPE_CACHE_LIMIT",
                                           "XDG_CACHE_HOME",  "XDG_CONFIG_HOME",
                                           "XDG_STATE_HOME",  "NO_COLOR",
                                           "DEBUGINFOD_URLS", "LINES",
                                           "COLUMNS",         "EDITOR",
                                           "VISUAL"};
    for (size_t at = 0; at < COUNT_OF(unwanted); at++)
        unsetenv(unwanted[at]);
}

/* The suite of "tests/import/chrome.c" is "import/chrome". */
TCase *test_case_for(const char *file)
{
    vec_each (const struct suite_entry, entry, &suites)
        if (strcmp(entry->file, file) == 0)
            return entry->test_case;

    const int length = (int)(strlen(file) - strlen("tests/.c"));
    const char *suite_name = formatted("%.*s", length, file + strlen("tests/"));
    Suite *suite = suite_create(suite_name);
    TCase *test_case = tcase_create("all");
    tcase_set_timeout(test_case, TIMEOUT_SECONDS);
    tcase_add_checked_fixture(test_case, enter_private_folder, NULL);
    suite_add_tcase(suite, test_case);
    if (runner)
        srunner_add_suite(runner, suite);
    else
        runner = srunner_create(suite);
    vec_push(&suites, (struct suite_entry){file, suite_name, test_case});
    return test_case;
}

const char *project_file(const char *name)
{
    return keep(path_join(project_folder, name));
}

const char *imported_once(const char *name)
{
    setenv("CATSCOPE_CACHE", formatted("%s/cache", scratch_folder), 1);
    return project_file(name);
}

void skip(const char *reason)
{
    printf("skipped: %s: %s\n", tcase_name(), reason);
    fflush(stdout);
    suite_outcome->skipped++;
    _exit(EXIT_SUCCESS);
}

void require_tool(const char *tool, bool is_present)
{
    if (is_present)
        return;
    const char *may_lack = getenv("CATSCOPE_MAY_LACK");
    ck_assert_msg(!may_lack || strstr(may_lack, tool), "%s is not installed", tool);
    skip(formatted("it needs %s", tool));
}

void require_program(const char *name)
{
    const char *const *search = WORDS("sh", "-c", "command -v \"$0\"", name);
    require_tool(name, run_program(search, slice_of("")).status == 0);
}

const char *built(const char *name)
{
    const char *path = formatted("%s/../%s", (char *)keep(path_parent(program)), name);
    require_tool(path_base(name), access(path, F_OK) == 0);
    return path;
}

const char *corpus(const char *name)
{
    if (!corpus_folder)
        skip("it needs the traces in $CATSCOPE_CORPUS");
    return keep(path_join(corpus_folder, name));
}

const char *catscope_path(void)
{
    return program;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static double processor_seconds_of_children(void)
{
    struct tms used;
    times(&used);
    return (double)(used.tms_cutime + used.tms_cstime) / (double)sysconf(_SC_CLK_TCK);
}

static void note_first_failure(struct outcome *outcome)
{
    TestResult **failures = srunner_failures(runner);
    snprintf(outcome->first_failure, sizeof outcome->first_failure, "%s:%d: %s",
             tr_lfile(failures[0]), tr_lno(failures[0]), tr_msg(failures[0]));
    free(failures);
}

/* `outcome` is shared with the child, and stays a failure if that dies. */
static void start_suite(const char *name, struct outcome *outcome)
{
    *outcome = (struct outcome){.run = 1, .failed = 1, .first_failure = "it died"};
    fflush(stdout);
    if (fork() != 0)
        return;
    suite_outcome = outcome;
    srunner_run(runner, name, NULL, CK_SILENT);
    outcome->run = srunner_ntests_run(runner);
    outcome->failed = srunner_ntests_failed(runner);
    if (outcome->failed)
        note_first_failure(outcome);
    printf("%s (%.1f s): ", name, processor_seconds_of_children());
    srunner_print(runner, CK_ENV);
    fflush(stdout);
    _exit(EXIT_SUCCESS);
}

/*
 * $CK_RUN_SUITE lists prefixes, with spaces between them. The suites in platforms/ need what
 * `make check-platforms` sets up, so they run only if it names them.
 */
static bool is_chosen(const char *suite)
{
    const struct slice name = slice_of(suite);
    if (quick && (!slice_starts_with_any(name, QUICK_SUITES) || slice_ends_with(name, "_corpus")))
        return false;
    if (!*chosen_prefixes)
        return !slice_starts_with(name, "platforms/");
    for (struct slice rest = slice_of(chosen_prefixes); rest.length;) {
        const struct slice prefix = slice_take_until(&rest, ' ');
        if (prefix.length && strncmp(suite, prefix.data, prefix.length) == 0)
            return true;
    }
    return false;
}

static int compare_suites(const void *a, const void *b)
{
    const struct suite_entry *left = a;
    const struct suite_entry *right = b;
    return FIRST_ORDER(COMPARE(slice_starts_with_any(slice_of(right->name), SLOW_SUITES),
                               slice_starts_with_any(slice_of(left->name), SLOW_SUITES)),
                       strcmp(left->name, right->name));
}

static struct outcome run_suites(void)
{
    vec_sort(&suites, compare_suites);
    struct outcome *outcomes = mmap(NULL, suites.count * sizeof *outcomes, PROT_READ | PROT_WRITE,
                                    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    struct outcome total = {0};
    if (outcomes == MAP_FAILED)
        return total;
    /* One more than there are cores, since many tests wait. */
    long free_places = MIN(MAX(sysconf(_SC_NPROCESSORS_ONLN), 1) + 1, MOST_AT_ONCE);
    for (size_t at = 0; at < suites.count; at++) {
        if (!is_chosen(suites.items[at].name))
            continue;
        if (free_places > 0)
            free_places--;
        else
            wait(NULL);
        start_suite(suites.items[at].name, &outcomes[at]);
    }
    while (wait(NULL) > 0)
        continue;
    for (size_t at = 0; at < suites.count; at++) {
        total.run += outcomes[at].run;
        total.failed += outcomes[at].failed;
        total.skipped += outcomes[at].skipped;
        /* Said again here, since the end of a long log is what is read. */
        if (outcomes[at].failed)
            printf("%d failed in %s, first %s\n", outcomes[at].failed, suites.items[at].name,
                   outcomes[at].first_failure);
    }
    return total;
}

int main(int argc, char **argv)
{
    quick = argc > 1 && strcmp(argv[1], "--quick") == 0;
    const char *chosen = getenv("CK_RUN_SUITE");
    if (chosen)
        chosen_prefixes = chosen;
    project_folder = realpath(".", NULL);
    const char *corpus_setting = getenv("CATSCOPE_CORPUS");
    corpus_folder = corpus_setting ? realpath(corpus_setting, NULL) : NULL;
    program = realpath(formatted("%s/catscope", (char *)keep(path_parent(argv[0]))), NULL);
    scratch_folder = path_join(path_scratch_folder(), "catscope-tests-XXXXXX");
    if (!program || !path_is_folder("tests/data") || !mkdtemp(scratch_folder)) {
        fputs("run the tests with `make check`\n", stderr);
        return EXIT_FAILURE;
    }
    const struct outcome total = run_suites();
    printf("%d passed, %d failed, %d skipped\n", total.run - total.failed - total.skipped,
           total.failed, total.skipped);
    srunner_free(runner);
    nftw(scratch_folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    return total.failed || total.run == 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
