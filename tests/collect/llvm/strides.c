/* Lackey, trace mode and `catscope extract` agree on whether a loop leaves a gap in its stride. */
#include "tests/support/traced.h"

/*
 * Trace mode first meets the four loops in an aggregated iteration, and `extract` does not know
 * their trip counts. So neither gives addresses, and each must classify the accesses itself.
 */
static const char source[] =
    "#include <stdlib.h>\n"
    "#define KERNEL __attribute__((noinline)) void\n"
    "#define X4(F, k) F(k) F(k + 1) F(k + 2) F(k + 3)\n"
    "#define X16(F, k) X4(F, k) X4(F, k + 4) X4(F, k + 8) X4(F, k + 12)\n"
    "#define CLEAR(k) p[80 * i + k] = 0;\n"
    "union word { long whole; int half; };\n"
    "KERNEL read_and_write(volatile long *p, long n) {\n"
    "  for (long i = 0; i < n; i++) p[2 * i + 1] = p[2 * i]; }\n"
    "KERNEL wide_struct(volatile long *p, long n) {\n"
    "  for (long i = 0; i < n; i++) {\n"
    "    X16(CLEAR, 0) X16(CLEAR, 16) X16(CLEAR, 32) X16(CLEAR, 48) X16(CLEAR, 64) } }\n"
    "KERNEL field_twice(volatile long *p, long n) {\n"
    "  for (long i = 0; i < n; i++) { p[3 * i] = 1; p[3 * i + 1] = 2; p[3 * i] = 3; } }\n"
    "KERNEL whole_and_part(volatile union word *p, long n) {\n"
    "  for (long i = 0; i < n; i++) p[i].half = (int)p[i].whole; }\n"
    "int main(int argc, char **argv) {\n"
    "  long n = atol(argv[1]), rounds = atol(argv[2]);\n"
    "  long *data = calloc(80 * n, sizeof *data);\n"
    "  for (long round = 1; round <= rounds; round++) {\n"
    "    free(malloc(round));\n"
    "    if (round < rounds) continue;\n"
    "    read_and_write(data, n); wide_struct(data, n);\n"
    "    field_twice(data, n); whole_and_part((union word *)data, n); }\n"
    "  free(data); }\n";

static void by_lackey(const char *path)
{
    build_app("cc", "-O1", "-gdwarf-4", path);
    output_of(record("--mode", "lackey", "./app", "20", "1"));
}

static void by_trace_mode(const char *path)
{
    build_app(TRACED_CC, "-O1", "-fno-builtin", path);
    output_of(record("./app", "20", "50000"));
}

static void by_extract(const char *path)
{
    output_of(catscope("extract", "-o", RUN, path));
}

static void (*const routes[])(const char *path) = {by_lackey, by_trace_mode, by_extract};

TABLE_TEST(every_route_finds_the_same_gaps, routes)
{
    static const char *const classes[][2] = {{"read_and_write", "linear"},
                                             {"wide_struct", "linear"},
                                             {"field_twice", "strided"},
                                             {"whole_and_part", "linear"}};
    routes[row](write_file("strides.c", source));
    yajl_val access = report("access", RUN);
    for (size_t at = 0; at < COUNT_OF(classes); at++) {
        const char *other = strcmp(classes[at][1], "linear") == 0 ? "strided" : "linear";
        row_with(access, "function", classes[at][0], "class", classes[at][1]);
        ck_assert_msg(!find_row(access, "function", classes[at][0], "class", other),
                      "%s has a %s access", classes[at][0], other);
    }
}
