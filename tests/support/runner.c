/* Collects the tests, and gives each a folder and an environment of its own. */
#include <ftw.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/vec.h"
#include "tests/support/test.h"

enum {
    TIMEOUT_SECONDS = 120
};

struct suite_entry {
    const char *file;
    TCase *test_case;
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
    static const char *const unwanted[] = {
        "CATSCOPE_CACHE",  "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "NO_COLOR",
        "DEBUGINFOD_URLS", "LINES",          "COLUMNS",         "EDITOR",         "VISUAL"};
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
    Suite *suite = suite_create(formatted("%.*s", length, file + strlen("tests/")));
    TCase *test_case = tcase_create("all");
    tcase_set_timeout(test_case, TIMEOUT_SECONDS);
    tcase_add_checked_fixture(test_case, enter_private_folder, NULL);
    suite_add_tcase(suite, test_case);
    if (runner)
        srunner_add_suite(runner, suite);
    else
        runner = srunner_create(suite);
    vec_push(&suites, (struct suite_entry){file, test_case});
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
    fflush(stdout);
    srunner_run_all(runner, CK_ENV);
    const int failed = srunner_ntests_failed(runner);
    const int run = srunner_ntests_run(runner);
    printf("%d passed, %d failed, %d skipped\n", run - failed, failed, skipped);
    srunner_free(runner);
    nftw(scratch_folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    return failed || run == 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
