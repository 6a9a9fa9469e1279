/* Programs that are built with a sanitizer. Each must do what it does unrecorded. */
#include "tests/support/programs.h"

static const char source[] =
    "static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;\n"
    "static int count;\n"
    "static void *work(void *unused) {\n"
    "    pthread_mutex_lock(&guard), count++, pthread_mutex_unlock(&guard);\n"
    "    return unused; }\n"
    "int main(int word_count, char **words) {\n"
    "    pthread_t thread;\n"
    "    char *block = malloc(4321);\n"
    "    pthread_create(&thread, 0, work, 0), work(0), pthread_join(thread, 0);\n"
    "    free(block);\n"
    "    printf(\"%d [%s] [%s]\\n\", count, words[1], words[2]);\n"
    "}\n";

static const struct {
    const char *compiler;
    const char *option;
    const char *warning; /* NULL if nothing is left out */
} builds[] = {
    {"gcc", "-fsanitize=address,undefined", NULL},
    {"gcc", "-fsanitize=thread", "built with -fsanitize=thread, so it runs unrecorded"},
    {"clang", "-fsanitize=address,undefined", "has a malloc of its own"},
    {"clang", "-fsanitize=thread", "built with -fsanitize=thread, so it runs unrecorded"},
};

TABLE_TEST(a_sanitized_program_runs_and_is_told_what_is_left_out, builds)
{
    require_program(builds[row].compiler);
    build_app(builds[row].compiler, builds[row].option, "-pthread", with_headers(source));
    if (command("./app", "", "").status != 0)
        skip("this sanitizer does not work with this kernel");
    const struct run run = record("env", "ASAN_OPTIONS=detect_leaks=1", "./app", "", "a b");
    ck_assert_str_eq(output_of(run), "2 [] [a b]\n");
    if (!builds[row].warning) {
        row_with(report("buffers", RUN), "name", "block", "bytes", "4321");
        return;
    }
    assert_contains(run.err, builds[row].warning);
    output_of(record("./app", "", ""));
    assert_lacks(output_of(catscope("report", "summary", RUN)), "made no allocation");
}
