/* Recording on glibc 2.28, where dlsym() gives the oldest version of a symbol. */
#include "tests/support/programs.h"

static const char *output_when_recorded(void)
{
    return output_of(command("timeout", "--signal=KILL", "60", catscope_path(), "record", "--logs",
                             "logs", "./app"));
}

TEST(the_tests_programs_run_on_that_version)
{
    build_c_app("#include <gnu/libc-version.h>\n"
                "int main(void) { char *note = malloc(777); puts(gnu_get_libc_version()); }\n");
    ck_assert_str_eq(output_when_recorded(), "2.28\n");
    row_with(report("buffers", "logs"), "name", "note", "bytes", "777");
}

/* Old vendors' libraries are bound to the first version of condition variables. */
static const char *const bindings[] = {
    "",
    "__asm__(\".symver pthread_cond_init,pthread_cond_init@GLIBC_2.2.5\\n\"\n"
    "        \".symver pthread_cond_wait,pthread_cond_wait@GLIBC_2.2.5\\n\"\n"
    "        \".symver pthread_cond_signal,pthread_cond_signal@GLIBC_2.2.5\");\n",
};

TABLE_TEST(a_condition_variable_wakes_its_waiter, bindings)
{
    build_c_app(formatted("%s"
                          "static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;\n"
                          "static pthread_cond_t changed;\n"
                          "static int ready;\n"
                          "static void *wake(void *unused) {\n"
                          "    pthread_mutex_lock(&guard);\n"
                          "    ready = 1;\n"
                          "    pthread_cond_signal(&changed);\n"
                          "    pthread_mutex_unlock(&guard);\n"
                          "    return unused; }\n"
                          "int main(void) {\n"
                          "    pthread_t thread;\n"
                          "    pthread_cond_init(&changed, 0);\n"
                          "    pthread_mutex_lock(&guard);\n"
                          "    pthread_create(&thread, 0, wake, 0);\n"
                          "    while (!ready) pthread_cond_wait(&changed, &guard);\n"
                          "    pthread_mutex_unlock(&guard);\n"
                          "    pthread_join(thread, 0);\n"
                          "    puts(\"done\"); }\n",
                          bindings[row]));
    ck_assert_str_eq(output_when_recorded(), "done\n");
    if (!*bindings[row])
        row_with(report("profile", "logs"), "name", "pthread_cond_wait");
}
