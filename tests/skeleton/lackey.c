/* The regenerated trace is Lackey's: blocks, and each access's kind, address, size and order. */
#include <stdlib.h>

#include "tests/skeleton/oracle.h"

struct build {
    const char *compiler;
    const char *flags_and_source;
    const char *arguments;
};

#define KERNELS " $DATA/skeleton/kernels.c", "all 21 2"
#define CONTROL " $DATA/skeleton/control.c", ""
#define THROWING " $DATA/skeleton/throwing.cpp", ""
#define FIELDS " $DATA/programs/fields.f90", "12 2"

static const struct build builds[] = {
    {"gcc", "-O1" KERNELS},
    {"gcc", "-O2 -s" KERNELS},
    {"gcc", "-O3 -no-pie -fno-pie" KERNELS},
    {"clang", "-O1" KERNELS},
    {"clang", "-O3" KERNELS},
    {"gcc", "-O0" CONTROL},
    {"gcc", "-O2 -fcf-protection -fstack-protector-all" CONTROL},
    {"gcc", "-O3 -no-pie -fno-pie -s" CONTROL},
    {"gcc", "-Os -fno-plt -fno-asynchronous-unwind-tables" CONTROL},
    {"clang", "-O2" CONTROL},
    {"g++", "-O2" THROWING},
    {"g++", "-O3 -s -no-pie -fno-pie" THROWING},
    {"clang++", "-O2" THROWING},
    {"gfortran", "-O1" FIELDS},
    {"gfortran", "-O3" FIELDS},
    {"gcc", "-O2 -fopenmp" KERNELS},
};

static void check_build(const struct build *build)
{
    require_skeletons_with(build->compiler);
    build_program(formatted("%s %s -lm", build->compiler, build->flags_and_source));
    setenv("OMP_NUM_THREADS", "3", 1);
    setenv("OMP_WAIT_POLICY", "passive", 1);
    assert_trace_is_lackeys("", build->arguments);
}

TABLE_TEST(traces_are_lackeys, builds)
{
    check_build(&builds[row]);
}

#define SHARED(name) " $CORPUS/../programs/" name

static const struct build corpus_builds[] = {
    {"gcc", "-O3" SHARED("stencil.c"), "16 2"},
    {"clang", "-O2" SHARED("patterns.c"), "12 2"},
    {"gcc", "-O1" SHARED("churn.c"), "100"},
    {"clang", "-O1" SHARED("alloc_kinds.c"), ""},
    {"gcc", "-O2" SHARED("alloc_patterns.c"), ""},
    {"clang", "-O3" SHARED("recursion_exits.c"), ""},
    {"gfortran", "-O2" SHARED("fields.f90"), "12 2"},
};

TABLE_TEST(traces_of_the_corpus_programs_are_lackeys, corpus_builds)
{
    setenv("CORPUS", corpus("."), 1);
    check_build(&corpus_builds[row]);
}

static const struct build vector_builds[] = {
    {"gcc", "-O3 -mavx2 -mfma -mtune=skylake -ffast-math" KERNELS},
    {"clang", "-O2 -mavx2 -mfma" KERNELS},
    {"gcc", "-O2 -mavx2 $DATA/skeleton/lanes.c", ""},
};

TABLE_TEST(traces_of_vector_code_are_lackeys, vector_builds)
{
    if (strstr(output_of(run_program(WORDS("cat", "/proc/cpuinfo"), slice_of(""))), " avx2"))
        check_build(&vector_builds[row]);
}

TEST(an_affine_kernel_comes_in_runs_from_a_short_log)
{
    require_skeletons_with("gcc");
    build_program("gcc -O2 $DATA/skeleton/kernels.c");
    const struct agreement agreement = assert_trace_is_lackeys("", "gemm 40 1");
    ck_assert_uint_gt(agreement.accesses, 3 * 40 * 40 * 40);
    ck_assert_uint_gt(agreement.accesses_in_runs, agreement.accesses * 9 / 10);
    ck_assert_uint_lt(agreement.log_bytes, 1000);
    ck_assert_uint_eq(agreement.skipped_functions, 0);
}

static const struct {
    const char *library;
    const char *source;
    const char *arguments;
} libraries[] = {{"z", "packing.c", "8"}, {"sqlite3", "queries.c", "20"}};

TABLE_TEST(traces_of_real_libraries_are_lackeys, libraries)
{
    const char *file = formatted("\"$(gcc -print-file-name=lib%s.so)\"", libraries[row].library);
    require_skeletons_with("gcc");
    require_tool(
        libraries[row].library,
        run_program(WORDS("sh", "-c", formatted("test -e %s", file)), slice_of("")).status == 0);
    build_program(
        formatted("gcc -O2 $DATA/skeleton/%s -l%s", libraries[row].source, libraries[row].library));
    const struct agreement agreement =
        assert_trace_is_lackeys(formatted("--library %s", file), libraries[row].arguments);
    ck_assert_uint_gt(agreement.accesses, 100000);
}
