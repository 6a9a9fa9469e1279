/* Long runs of traced programs, whose loops are watched in bursts. The programs count for us. */
#include "tests/support/traced.h"

/* Three walks in four read `odd` at every other cell. The loop over walks allocates now and then.
 */
static const char walker[] =
    "static long visits, odd_reads;\n"
    "static double visit(const double *cells, const int *order, const double *odd, int i, int n)\n"
    "{\n"
    "    double sum = cells[order[i]];\n"
    "    visits++;\n"
    "    if (n % 4 && i % 2)\n"
    "        odd_reads++, sum += odd[i];\n"
    "    return sum;\n"
    "}\n"
    "static void rare(void) { char *note = malloc(100); note[0] = 1; free(note); }\n"
    "int main(int count, char **words) {\n"
    "    double *cells = calloc(1000, 8), sum = 0;\n"
    "    double *odd = calloc(1000, 8);\n"
    "    int *order = calloc(1000, 4);\n"
    "    char *idle = malloc(1 << 20);\n"
    "    for (int i = 0; i < 1000; i++) order[i] = i * i % 997, cells[i] = odd[i] = i;\n"
    "    for (int n = 0, walks = atoi(words[1]); n < walks; n++) {\n"
    "        for (int k = 0; k < 1000; k++)\n"
    "            sum += visit(cells, order, odd, k, n);\n"
    "        if (n % 10000 == 9999) rare();\n"
    "    }\n"
    "    printf(\"%ld %ld %.0f\", visits, odd_reads, sum);\n"
    "}\n";

static bool has_estimates(void)
{
    return strstr(output_of(catscope("report", "profile", RUN)), "estimates from bursts") != NULL;
}

static void assert_near(int64_t estimate, int64_t truth)
{
    ck_assert_int_le(llabs(estimate - truth), truth / 20);
}

TEST(a_long_run_has_estimated_counts_and_exact_allocations)
{
    build_app(TRACED_CC, "-O2", with_headers(walker));
    /* The sum is 200,000 times that of i * i % 997, and 150,000 times that of the odd i. */
    int64_t sum = 150000 * INT64_C(250000);
    for (int64_t at = 0; at < 1000; at++)
        sum += 200000 * (at * at % 997);
    ck_assert_str_eq(output_of(record("./app", "200000")),
                     formatted("200000000 75000000 %lld", (long long)sum));
    ck_assert(has_estimates());
    assert_contains(output_of(catscope("report", "findings", RUN)), "cannot judge lifetimes");
    assert_contains(line_with(output_of(catscope("report", "dataflow", RUN)), "visit"), "~");
    yajl_val profile = report("profile", RUN);
    row_with(profile, "name", "for k", "calls", "200000", "iterations", "200000000");
    row_with(profile, "name", "rare", "calls", "20");
    assert_near(integer(row_with(profile, "name", "visit", "estimated", "true"), "calls"),
                200000000);

    yajl_val buffers = report("buffers", RUN);
    assert_near(integer(row_with(buffers, "name", "odd"), "read_bytes"), 8 * INT64_C(75000000));
    row_with(buffers, "name", "note", "allocations", "20");
    yajl_val accesses = report("access", RUN);
    row_with(accesses, "buffer", "cells", "mode", "read", "estimated", "true");
    row_with(accesses, "buffer", "order", "mode", "read", "class", "linear");
    row_with(accesses, "buffer", "order", "mode", "write", "estimated", "false");
    ck_assert(!find_row(report("findings", RUN, "--all"), "kind", "unused"));
    assert_no_repairs(RUN);
}

TEST(a_short_run_is_exact)
{
    build_app(TRACED_CC, "-O2", with_headers(walker));
    output_of(record("./app", "4000"));
    ck_assert(!has_estimates());
    row_with(report("profile", RUN), "name", "visit", "calls", "4000000");
    assert_lacks(output_of(catscope("report", "profile", RUN)), "~4,000,000");
    row_with(report("buffers", RUN), "name", "odd", "read_bytes", "12000000");
    row_with(report("findings", RUN, "--all"), "kind", "unused");
}

TEST(detail_all_has_no_gaps)
{
    build_app(TRACED_CC, "-O2", with_headers(walker));
    output_of(record("--detail", "all", "--log-limit", "1M", "./app", "60000"));
    ck_assert(!has_estimates());
    row_with(report("buffers", RUN), "name", "odd", "read_bytes", "180000000");
}

/* Nearly all of the run is in gaps, where only a sample's stack tells the function. */
TEST(time_in_a_gap_goes_to_the_function_that_took_it)
{
    output_of(trace_c("static volatile double cell = 3;\n"
                      "static long table[64];\n"
                      "__attribute__((noinline)) static void slow(long i)\n"
                      "{\n"
                      "    if (i > 50000000) cell = 1 / (1 / (1 / (1 / (1 / (1 / cell)))));\n"
                      "    table[i % 64]++;\n"
                      "}\n"
                      "int main(void) {\n"
                      "    for (long i = 0; i < 100000000; i++)\n"
                      "        slow(i);\n"
                      "    return table[0] == 0;\n"
                      "}\n"));
    ck_assert(has_estimates());
    yajl_val profile = report("profile", RUN);
    ck_assert_int_gt(integer(row_with(profile, "name", "slow"), "inclusive"),
                     integer(row_with(profile, "name", "main"), "inclusive") / 2);
}

/* Values and control leave these loops in every way. The copies run where nothing records. */
static const char exits[] =
    "#include <cstdio>\n"
    "#include <cstdlib>\n"
    "#include <stdexcept>\n"
    "#include <vector>\n"
    "struct Pair { long a, b, c; };\n"
    "struct Guard { long *n; ~Guard() { ++*n; } };\n"
    "static Pair turn(Pair p) { return {p.b, p.c, (p.a + p.b) % 1009}; }\n"
    "static long checked(const std::vector<long> &v, long i) { return v.at(i); }\n"
    "static long search(const std::vector<long> &v, long seed) {\n"
    "    long x = seed, y = seed / 7, i = 0, guards = 0;\n"
    "    Pair p = {seed, 2, 3};\n"
    "    try {\n"
    "        for (; i < seed % 90; i++) {\n"
    "            Guard guard = {&guards};\n"
    "            long j = 0;\n"
    "            do {\n"
    "                const long was = x; x = y; y = (was + checked(v, i + j)) % 997;\n"
    "                p = turn(p);\n"
    "                switch (y) { case 1: case 2: goto out; case 3: return x + j; case 4: "
    "continue; }\n"
    "                if (p.c % 50 == 7) break;\n"
    "            } while (++j < 5);\n"
    "            x += j;\n"
    "        }\n"
    "    } catch (const std::out_of_range &) { x += 5 * y; }\n"
    "out:\n"
    "    return x + 3 * y + 7 * i + p.a + guards;\n"
    "}\n"
    "int main(int, char **words) {\n"
    "    std::vector<long> v(92);\n"
    "    for (long i = 0; i < 92; i++) v[i] = i * i;\n"
    "    unsigned long hash = 0;\n"
    "    for (long seed = 0, n = atol(words[1]); seed < n; seed++) hash = hash * 31 + search(v, "
    "seed);\n"
    "    printf(\"%lu\", hash);\n"
    "}\n";

static const char *const levels[] = {"-O0", "-O3"};

TABLE_TEST(copies_compute_what_the_source_says, levels)
{
    const char *source = write_file("app.cpp", exits);
    build_app("c++", "-O2", source);
    const char *expected = output_of(command("./app", "500000"));
    build_app(TRACED_CXX, levels[row], source);
    ck_assert_str_eq(output_of(command("./app", "500000")), expected);
    ck_assert_str_eq(output_of(record("./app", "500000")), expected);
    ck_assert(has_estimates());
    assert_no_repairs(RUN);
}
