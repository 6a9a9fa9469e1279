/* The runtime on AArch64, under qemu-user. The expected figures follow from the sources. */
#include <glob.h>
#include <stdlib.h>

#include "collect/formats/log.h"
#include "tests/support/programs.h"

enum {
    SMALL_LIMIT = 256 * 1024
};

static void build_for_aarch64(const char *source, const char *flag)
{
    require_program("aarch64-linux-gnu-gcc");
    build_app("aarch64-linux-gnu-gcc", "-O0", "-pthread", "-Wl,-z,now", source, flag);
}

/* Sets the variables that `catscope record` would, but for the program and not for the emulator. */
static struct run record_emulated(const char *mode)
{
    require_program("qemu-aarch64");
    output_of(command("mkdir", "logs"));
    return command("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-E",
                   formatted("LD_PRELOAD=%s", built("lib/catscope/libcatscope.so")), "-E",
                   formatted("%s=%s/logs", LOG_FOLDER_VARIABLE, getenv("HOME")), "-E",
                   formatted("%s=%s", LOG_MODE_VARIABLE, mode), "-E",
                   formatted("%s=%d", LOG_LIMIT_VARIABLE, SMALL_LIMIT), "./app");
}

static const char *record_c(const char *source)
{
    build_for_aarch64(with_headers(source), NULL);
    return output_of(record_emulated("light"));
}

TEST(a_block_has_its_line_and_stack_from_the_program_and_not_the_emulator)
{
    record_c("static void fill(void) { char *table = malloc(5000); write(1, \"\", 0); }\n"
             "int main(void) { fill(); fill(); }\n");
    yajl_val buffers = report("buffers", "logs");
    ck_assert_int_eq(sum_of(buffers, "allocations", "function", "fill", "line", "1"), 2);
    ck_assert_int_eq(integer(report("summary", "logs"), "peak_bytes"), 10000);
    assert_contains(output_of(catscope("export", "--to", "folded", "--weight", "calls", "logs")),
                    "main;fill;write 2\n");
}

/* Unwinding alone takes more than this stack has. */
TEST(a_coroutine_allocates_on_a_stack_of_one_page)
{
    const char *output =
        record_c("#include <ucontext.h>\n"
                 "static ucontext_t back, coroutine;\n"
                 "static void body(void) { char *block = malloc(1 << 20); free(block); }\n"
                 "int main(void) {\n"
                 "    char *pages = mmap(0, 1 << 17, PROT_NONE, MAP_PRIVATE | MAP_ANON, -1, 0);\n"
                 "    mprotect(pages + (1 << 16), 4096, PROT_READ | PROT_WRITE);\n"
                 "    getcontext(&coroutine);\n"
                 "    coroutine.uc_stack = (stack_t){pages + (1 << 16), 0, 4096};\n"
                 "    coroutine.uc_link = &back;\n"
                 "    makecontext(&coroutine, body, 0);\n"
                 "    swapcontext(&back, &coroutine);\n"
                 "    puts(\"done\"); }\n");
    ck_assert_str_eq(output, "done\n");
    row_with(report("buffers", "logs"), "function", "body", "bytes", "1048576");
}

TEST(counts_by_stack_stay_exact_past_the_log_limit)
{
    record_c("static void small(void) { free(malloc(24)); }\n"
             "static void large(void) { free(malloc(1000)); }\n"
             "int main(void) {\n"
             "    for (int i = 0; i < 90000; i++)\n"
             "        if (i % 3) small(); else large(); }\n");
    yajl_val buffers = report("buffers", "logs");
    ck_assert_int_eq(sum_of(buffers, "allocations", "function", "small"), 60000);
    ck_assert_int_eq(sum_of(buffers, "allocations", "function", "large"), 30000);
    ck_assert_int_eq(integer(report("summary", "logs"), "peak_bytes"), 1000);

    glob_t logs;
    ck_assert_int_eq(glob("logs/*", 0, NULL, &logs), 0);
    for (size_t at = 0; at < logs.gl_pathc; at++)
        ck_assert_uint_le(read_file(logs.gl_pathv[at]).length, SMALL_LIMIT);
    globfree(&logs);
}

/* Each of 3 threads runs 8 rounds, and in each allocates a block and waits at a barrier. */
TEST(threads_have_their_blocks_and_waits)
{
    build_for_aarch64(program_source("workers.c"), NULL);
    output_of(record_emulated("light"));
    ck_assert_int_eq(sum_of(report("buffers", "logs"), "allocations", "function", "one_round"), 24);
    yajl_val profile = report("profile", "logs");
    row_with(profile, "name", "pthread_barrier_wait", "calls", "24");
    row_with(profile, "name", "pthread_join", "calls", "3");
}

TEST(calls_mode_counts_each_call)
{
    build_for_aarch64(program_source("workers.c"), "-finstrument-functions");
    output_of(record_emulated("calls"));
    yajl_val profile = report("profile", "logs");
    row_with(profile, "name", "worker", "calls", "3");
    row_with(profile, "name", "reduce", "calls", "24");
}

TEST(samples_have_their_stacks)
{
    record_c("#include <time.h>\n"
             "static void leaf(void) { for (volatile int turn = 0; turn < 100000; turn++) {} }\n"
             "static void work(void) { while (clock() < CLOCKS_PER_SEC / 2) leaf(); }\n"
             "int main(void) { work(); }\n");
    assert_contains(output_of(catscope("export", "--to", "folded", "logs")), "main;work;leaf ");
}
