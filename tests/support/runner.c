/* Collects the tests, runs a file of them on each core, and gives each a folder of its own. */
#include <ftw.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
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
};

static VEC(struct suite_entry) suites;
static SRunner *runner;
static int skipped;
static char *project_folder;
static char *corpus_folder;
static char *program;
static char *scratch_folder;

static const char *corpus_setting(void)
{
    const char *folder = getenv("CATSCOPE_CORPUS");
    return folder && path_is_folder(folder) ? folder : NULL;
}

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
TCase *test_case_for(const char *file, const char *name, bool needs_corpus)
{
    if (needs_corpus && !corpus_setting()) {
        printf("skipped: %s: %s needs the traces in $CATSCOPE_CORPUS\n", file, name);
        skipped++;
        return NULL;
    }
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

const char *corpus(const char *name)
{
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

/* `outcome` is shared with the child, and stays a failure if that dies. */
static void start_suite(const char *name, struct outcome *outcome)
{
    *outcome = (struct outcome){.run = 1, .failed = 1};
    fflush(stdout);
    if (fork() != 0)
        return;
    srunner_run(runner, name, NULL, CK_SILENT);
    *outcome = (struct outcome){srunner_ntests_run(runner), srunner_ntests_failed(runner)};
    printf("%s: ", name);
    srunner_print(runner, CK_ENV);
    fflush(stdout);
    _exit(EXIT_SUCCESS);
}

static struct outcome run_suites(void)
{
    struct outcome *outcomes = mmap(NULL, suites.count * sizeof *outcomes, PROT_READ | PROT_WRITE,
                                    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    struct outcome total = {0};
    if (outcomes == MAP_FAILED)
        return total;
    const char *chosen = getenv("CK_RUN_SUITE");
    long free_cores = MIN(MAX(sysconf(_SC_NPROCESSORS_ONLN), 1), MOST_AT_ONCE);
    for (size_t at = 0; at < suites.count; at++) {
        if (chosen && strcmp(chosen, suites.items[at].name) != 0)
            continue;
        if (free_cores > 0)
            free_cores--;
        else
            wait(NULL);
        start_suite(suites.items[at].name, &outcomes[at]);
    }
    while (wait(NULL) > 0)
        continue;
    for (size_t at = 0; at < suites.count; at++) {
        total.run += outcomes[at].run;
        total.failed += outcomes[at].failed;
    }
    return total;
}

int main(int argc, char **argv)
{
    (void)argc;
    project_folder = realpath(".", NULL);
    corpus_folder = corpus_setting() ? realpath(corpus_setting(), NULL) : NULL;
    program = realpath(formatted("%s/catscope", (char *)keep(path_parent(argv[0]))), NULL);
    scratch_folder = path_join(path_scratch_folder(), "catscope-tests-XXXXXX");
    if (!program || !path_is_folder("tests/data") || !mkdtemp(scratch_folder)) {
        fputs("run the tests with `make check`\n", stderr);
        return EXIT_FAILURE;
    }
    const struct outcome total = run_suites();
    printf("%d passed, %d failed, %d skipped\n", total.run - total.failed, total.failed, skipped);
    srunner_free(runner);
    nftw(scratch_folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    return total.failed || total.run == 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
