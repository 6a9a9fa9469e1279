/* catscope-cc in builds, where it must do what clang would. */
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/traced.h"

static void write_parts(void)
{
    write_file("part.h", "int part(int *values);\n");
    write_file("part.c", "#include \"part.h\"\nint part(int *values) { return values[1] = 42; }\n");
    write_file("main.c",
               "#include <stdio.h>\n#include <stdlib.h>\n#include \"part.h\"\n"
               "int main(void) { int *pair = malloc(8); printf(\"%d\\n\", part(pair)); }\n");
}

static void assert_runs_alone_and_traced(void)
{
    ck_assert_str_eq(output_of(command("./app")), "42\n");
    ck_assert_str_eq(output_of(record("./app")), "42\n");
    row_with(report("access", RUN), "buffer", "pair", "function", "part", "mode", "write");
}

static const char *const builds[] = {
    "$CC main.c part.c -o app",
    "$CC -c main.c part.c && $CC main.o part.o -o app",
    "$CC -c -O3 -Wall -Werror *.c && ar rc libpart.a part.o && cc main.o -L. -lpart -oapp",
    "$CC -fPIC -shared part.c -o libpart.so && $CC main.c -L . -l part -Wl,-rpath,$PWD -o app",
    "$CC -fno-pie -no-pie -Os main.c part.c -o app",
    "$CC -S part.c && $CC -c main.c part.s && $CC main.o part.o -o app",
    "$CC -x c - -x none part.c -o app <main.c",
    "mkdir 'a b' && mv part.h 'a b' && echo \"-I 'a b' main.c\" >words && $CC @words part.c -o app",
    "$CC -O2 -ffunction-sections -fvisibility=hidden -Wl,--gc-sections -s main.c part.c -o app",
    "echo 'app: main.o part.o; $(CC) $^ -o $@' >Makefile && make -s CC=$CC",
};

TABLE_TEST(a_build_gives_a_program_that_runs_alone_and_traced, builds)
{
    write_parts();
    ck_assert(mkdir("scratch", 0777) == 0);
    const struct run build = command("env", "-u", "MAKEFLAGS", formatted("CC=%s", TRACED_CC),
                                     "TMPDIR=scratch", "sh", "-c", builds[row]);
    output_of(build);
    ck_assert_str_eq(build.err, "");
    ck_assert_msg(rmdir("scratch") == 0, "scratch files are left");
    assert_runs_alone_and_traced();
}

/* Each leaves its answer in `answer`. */
static const char *const questions[] = {
    "$CC -MMD -c part.c && mv part.d answer",
    "mkdir -p sub && $CC -MD -MP -c main.c -o sub/x.o && mv sub/x.d answer",
    "$CC -MMD -MF answer -MT 'a target' -c part.c",
    "$CC -Wp,-MMD,answer -c part.c -o x.o",
    "$CC -MM main.c >answer",
    "$CC -E -DX=1 part.c >answer",
    "$CC -c -Wall faults.c 2>answer; echo $? >>answer; ls faults.o >>answer 2>&1; true",
    "$CC -c absent.c 2>/dev/null; echo $? >answer",
    "$CC -c main.c part.c -o x.o 2>/dev/null; echo $? >answer",
    "for level in 0 2 s fast; do $CC -O$level macros.c && ./a.out; done >answer",
};

TABLE_TEST(it_answers_as_clang_does, questions)
{
    write_parts();
    write_file("faults.c", "int f(void) { int idle; return missing; }\n");
    write_file("macros.c", "int puts(const char *);\nint main(void) {\n"
                           "#ifdef __OPTIMIZE__\nputs(\"optimised\");\n#endif\n"
                           "#ifdef __OPTIMIZE_SIZE__\nputs(\"small\");\n#endif\n"
                           "#ifdef __FAST_MATH__\nputs(\"fast\");\n#endif\n"
                           "puts(\".\"); }\n");
    struct slice path = slice_of(output_of(command(TRACED_CC, "-print-prog-name=clang")));
    const struct slice clang = slice_take_until(&path, '\n');
    output_of(command("env", formatted("CC=%.*s", SLICE_ARGS(clang)), "sh", "-c", questions[row]));
    const char *expected = read_file("answer").data;
    ck_assert(*expected && unlink("answer") == 0);
    output_of(command("env", formatted("CC=%s", TRACED_CC), "sh", "-c", questions[row]));
    ck_assert_str_eq(read_file("answer").data, expected);
}

TEST(a_library_that_is_loaded_and_closed_is_traced)
{
    write_parts();
    output_of(command(TRACED_CC, "-fPIC", "-shared", "part.c", "-o", "part.so"));
    build_app(TRACED_CC, "-O2",
              with_headers("#include <dlfcn.h>\n"
                           "int main(void) {\n"
                           "    int *pair = malloc(8), last = 0;\n"
                           "    for (int i = 0; i < 2000; i++) {\n"
                           "        void *library = dlopen(\"./part.so\", RTLD_NOW);\n"
                           "        last = ((int (*)(int *))dlsym(library, \"part\"))(pair);\n"
                           "        dlclose(library);\n"
                           "    }\n"
                           "    printf(\"%d\\n\", last);\n"
                           "}\n"),
              "-ldl");
    assert_runs_alone_and_traced();
    row_with(report("profile", RUN), "name", "part", "calls", "2000");
}

TEST(code_that_cannot_be_traced_is_kept_and_counted)
{
    const struct run build = command(
        TRACED_CC, "-o", "app",
        with_headers("__attribute__((naked)) void bare(void) { __asm__(\"ret\"); }\n"
                     "int main(void) { char *idle = malloc(9000); bare(); free(idle); }\n"));
    ck_assert_int_eq(build.status, 0);
    assert_contains(build.err, "warning: app.c: bare is not traced");
    assert_contains(record("./app").err, "app.c could not be instrumented");
    ck_assert_int_eq(repairs(report("summary", RUN), "functions_not_traced"), 1);
    row_with(report("findings", RUN, "--all"), "kind", "unused", "evidence", "hint");
}

TEST(another_mode_records_a_traced_program_as_any_other)
{
    write_parts();
    build_app(TRACED_CC, "main.c", "part.c");
    ck_assert_str_eq(output_of(record("--mode", "light", "./app")), "42\n");
    ck_assert(is_null(report("summary", RUN), "accesses"));
}

TEST(a_build_for_calls_is_recorded_by_calls)
{
    write_parts();
    build_app(TRACED_CC, "--catscope=calls", "main.c", "part.c");
    output_of(record("--mode", "calls", "./app"));
    row_with(report("profile", RUN), "name", "part", "calls", "1");
}

TEST(a_wrong_option_of_its_own_is_named)
{
    const struct run run = command(TRACED_CC, "--catscope=all", "-c", "absent.c");
    ck_assert_int_eq(run.status, 2);
    assert_contains(run.err, "--catscope=trace|edges|calls");
}
