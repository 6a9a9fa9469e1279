/*
 * Samples of real runs. Each program works for a set processor time, and a stall can only lengthen
 * that, so the tests ask for at least half of it.
 */
#include "tests/support/programs.h"

#define MS INT64_C(1000000)

#define assert_has_time(row, key, milliseconds) \
    ck_assert_int_ge(integer(row, key), (milliseconds)*MS / 2)

static void record_logs(const char *word)
{
    output_of(command("timeout", "--signal=KILL", "60", catscope_path(), "record", "--logs", "logs",
                      "./app", word));
}

static const char *const awkward_programs[] = {
    "blocks",    "handles",  "forks", "execs",  "loads",
    "coroutine", "altstack", "stale", "setuid", "sleeps",
#ifdef __x86_64__
    "restart",
#endif
};

TABLE_TEST(an_awkward_program_is_sampled_and_notices_nothing, awkward_programs)
{
    build_app("cc", "-O0", "-w", "-pthread", "-Wl,-z,now", program_source("awkward.c"), "-ldl");
    record_logs(awkward_programs[row]);
    assert_has_time(row_with(report("profile", "logs"), "name", "spin"), "inclusive", 50);
}

TEST(time_is_told_by_function_inlined_function_line_and_module)
{
    write_file("solver.c", BUSY_LOOP "__attribute__((noinline)) static void hidden(void) {\n"
                                     "    FOR(150); }\n"
                                     "int solve(void) { hidden(); return 0; }\n");
    output_of(command("cc", "-O2", "-s", "-shared", "-fPIC", "solver.c", "-o", "libsolver.so"));
    write_file("busy.h", "#include <unistd.h>\n" BUSY_LOOP);
    write_file("app.c", "#define INLINE __attribute__((always_inline)) static inline\n"
                        "INLINE void inner(void) { FOR(150); }\n"
                        "INLINE void outer(void) { inner(); }\n"
                        "int solve(void);\n"
                        "int main(void) {\n"
                        "    outer();\n"
                        "    usleep(30000);\n"
                        "    return solve() + 1 - !!used(); }\n");
    build_app("cc", "-O2", "-include", "busy.h", "app.c", "-L.", "-lsolver", "-Wl,-rpath,$ORIGIN");
    record_logs(NULL);

    yajl_val functions = report("profile", "logs");
    assert_has_time(row_with(functions, "name", "inner", "estimated", "true"), "self", 150);
    ck_assert(is_null(row_with(functions, "name", "inner"), "calls"));
    assert_has_time(row_with(functions, "name", "usleep", "calls", "1", "estimated", "false"),
                    "self", 60);
    ck_assert(!find_row(functions, "name", "(own code)"));
    const char *stacks = output_of(catscope("export", "--to", "folded", "logs"));
    assert_contains(stacks, "main;outer;inner ");
    assert_contains(stacks, "main;solve;libsolver.so+0x");

    yajl_val symbols = report("profile", "logs", "--by", "symbol");
    ck_assert(!find_row(symbols, "name", "inner"));
    assert_has_time(row_with(symbols, "name", "main"), "self", 150);
    /* All the addresses of the function without a name make one row. */
    assert_has_time(row_with(symbols, "module", "libsolver.so"), "self", 150);

    yajl_val lines = report("profile", "logs", "--by", "line");
    assert_has_time(row_with(lines, "function", "inner", "line", "2"), "self", 150);
    assert_has_time(row_with(lines, "line", "6", "self", "0"), "inclusive", 150);
    assert_has_time(row_with(lines, "line", "7"), "self", 60);

    yajl_val modules = report("profile", "logs", "--by", "module");
    assert_has_time(row_with(modules, "name", "libsolver.so"), "self", 150);
    assert_has_time(row_with(modules, "name", "app"), "inclusive", 150);

    const char *source =
        output_of(catscope("--screen", "140x30", "--keys", "5/inner<Enter>o", "logs"));
    assert_contains(line_with(source, "INLINE void inner"), ">2");
    assert_contains(line_with(source, "INLINE void inner"), " ms ");
    assert_contains(line_with(source, "    outer();"), "~");
}

TEST(a_library_that_is_opened_and_closed_keeps_its_samples)
{
    write_file("plugin.c", BUSY_LOOP "void work(void) { FOR(200); }\n");
    output_of(command("cc", "-g", "-shared", "-fPIC", "plugin.c", "-o", "plugin.so"));
    build_app("cc",
              with_headers("#include <dlfcn.h>\n"
                           "int main(void) { void *plugin = dlopen(\"./plugin.so\", RTLD_NOW);\n"
                           "    ((void (*)(void))dlsym(plugin, \"work\"))();\n"
                           "    return dlclose(plugin); }\n"),
              "-ldl");
    record_logs(NULL);
    assert_has_time(row_with(report("profile", "logs"), "name", "work", "module", "plugin.so"),
                    "inclusive", 200);
}

TEST(each_thread_of_a_parallel_region_has_its_samples_within_it)
{
    build_app("cc", "-fopenmp",
              with_headers(BUSY_LOOP "static void share(void) { FOR(200); }\n"
                                     "int main(void) {\n"
                                     "#pragma omp parallel num_threads(2)\n"
                                     "    share(); }\n"));
    record_logs(NULL);
    const char *stacks = formatted("\n%s", output_of(catscope("export", "--to", "folded", "logs")));
    assert_contains(stacks, "\nmain;omp parallel;share");
    assert_contains(stacks, "\nomp parallel;share");
}

TEST(deep_recursion_and_a_handler_keep_their_callers)
{
    build_c_app(BUSY_LOOP "static void handle(int number) { FOR(150); }\n"
                          "static void descend(int depth) {\n"
                          "    if (depth) descend(depth - 1); else raise(SIGUSR1); }\n"
                          "int main(void) { signal(SIGUSR1, handle); descend(1000); }\n");
    record_logs(NULL);
    const char *stack =
        line_with(output_of(catscope("export", "--to", "folded", "logs")), ";handle");
#ifdef __x86_64__
    ck_assert(slice_starts_with(slice_of(stack), "main;descend;descend;"));
#endif
    assert_lacks(stack, "descend;descend;descend");
}

/* Two stacks of 100 frames take turns, so that samples are large and use up their budget soon. */
TEST(the_rate_falls_and_the_total_stays)
{
    const char *source = BUSY_LOOP "static void f0(void) { FOR(3); }\n";
    for (int depth = 1; depth < 100; depth++)
        source = formatted("%sstatic void f%d(void) { f%d(); }\n", source, depth, depth - 1);
    build_c_app(
        formatted("%sint main(void) { while (used() < 1000) { f99(); f98(); } }\n", source));
    output_of(command(catscope_path(), "record", "--logs", "logs", "--log-limit", "256K", "./app"));
    /* The slowest kernels tick 100 times in that run. */
    ck_assert_int_lt(integer(report("summary", "logs"), "samples"), 100);
    assert_has_time(row_with(report("profile", "logs"), "name", "f0"), "inclusive", 1000);
}

TEST(without_samples_the_programs_own_time_is_not_guessed)
{
    build_c_app(BUSY_LOOP "int main(void) { write(1, \"\", 0); FOR(30); write(1, \"\", 0); }\n");
    output_of(record("--sample-rate", "0", "./app"));
    yajl_val profile = report("profile", RUN);
    assert_has_time(row_with(profile, "name", "(not sampled)"), "self", 30);
    row_with(profile, "name", "main", "self", "0", "estimated", "false");
    assert_contains(output_of(catscope("report", "profile", RUN)), "Without samples");
    assert_contains(record("--sample-rate", "fast", "./app").err, "--sample-rate takes a number");
}

#ifdef __x86_64__
/* As in OpenBLAS: it saves a register, keeps the stack pointer there, and aligns a large frame. */
TEST(a_kernel_in_assembly_without_cfi_has_its_callers)
{
    write_file("kernel.s", ".globl kernel\n.type kernel, @function\nkernel:\n"
                           "sub $96, %rsp\nmov %rbx, (%rsp)\nmov %rsp, %rbx\n"
                           "sub $32768, %rsp\nand $-4096, %rsp\nmov $3000000, %ecx\n"
                           "1: dec %ecx\njnz 1b\n"
                           "mov %rbx, %rsp\nmov (%rsp), %rbx\nadd $96, %rsp\nret\n"
                           ".size kernel, .-kernel\n.section .note.GNU-stack,\"\",@progbits\n");
    write_file("app.c", BUSY_LOOP "void kernel(void);\n"
                                  "void solve(void) { while (used() < 150) kernel(); }\n"
                                  "int main(void) { solve(); return 0; }\n");
    build_app("cc", "-O0", "app.c", "kernel.s");
    record_logs(NULL);
    assert_has_time(row_with(report("profile", "logs"), "name", "solve"), "inclusive", 150);
    const char *stacks = output_of(catscope("export", "--to", "folded", "logs"));
    assert_contains(stacks, "main;solve;kernel ");
    assert_lacks(stacks, "used;kernel ");
}
#endif

TEST(python_has_its_functions_and_its_blocks_their_lines)
{
    require_program("python3");
    write_file("job.py", "import time\n"
                         "def grid(size):\n"
                         "    return bytearray(size)\n"
                         "def l\xc3\xb6se(depth):\n"
                         "    if depth: return l\xc3\xb6se(depth - 1)\n"
                         "    end = time.process_time() + 0.15\n"
                         "    while time.process_time() < end: sum(range(9999))\n"
                         "kept = [None] * 9999\n"
                         "for turn in range(500):\n"
                         "    kept[turn] = bytearray(9999)\n"
                         "    kept[-turn - 1] = bytearray(19999)\n"
                         "kept = grid(29999999)\n"
                         "l\xc3\xb6se(300)\n");
    /* It may be a script that starts the interpreter. */
    const char *python =
        output_of(command("python3", "-c", "import sys; print(sys.executable, end='')"));
    if (command(python, "-c", "import sys; sys.exit(sys.version_info >= (3, 14))").status)
        skip("the frames of this Python are not known");
    output_of(catscope("record", "--logs", "logs", "--", python, "job.py"));
    assert_has_time(row_with(report("profile", "logs"), "name", "l\xc3\xb6se"), "inclusive", 150);
    const char *stacks = output_of(catscope("export", "--to", "folded", "logs"));
    assert_contains(stacks, "<module>;l\xc3\xb6se");
    assert_lacks(stacks, "se;_PyEval");
    yajl_val buffers = report("buffers", "logs");
    ck_assert(find_row(buffers, "name", "job.py:3", "function", "grid", "bytes", "30000000"));
    ck_assert(find_row(buffers, "name", "job.py:10", "allocations", "500", "bytes", "5000000"));
    ck_assert(find_row(buffers, "name", "job.py:11", "allocations", "500", "bytes", "10000000"));
}
