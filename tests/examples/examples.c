/* The example applications check their own physics, and tuning must not change what they print. */
#include "base/vec.h"
#include "tests/support/programs.h"

static const char *example(const char *name)
{
    return built(formatted("examples/%s", name));
}

static const struct {
    const char *name;
    const char *argument;
    const char *verdict;
} applications[] = {
    {"hydro", "400", "energy is conserved"},
    {"climate", "200", "the budgets close"},
    {"sparse", "16", "2048 unknowns a rank"},
    {"ocean", "32", "the volume is conserved"},
};

static const char *output_of_example(const char *name, const char *argument)
{
    if (strstr(name, "sparse") || strstr(name, "ocean"))
        return output_of(command(MPIRUN("2"), example(name), argument));
    return output_of(command(example(name), argument));
}

TABLE_TEST(both_variants_print_the_same_result, applications)
{
    const char *name = applications[row].name;
    const char *first = output_of_example(name, applications[row].argument);
    assert_contains(first, applications[row].verdict);
    ck_assert_str_eq(output_of_example(formatted("%s-tuned", name), applications[row].argument),
                     first);
}

static int64_t peak_by_massif(const char *name)
{
    output_of(command("valgrind", "--tool=massif", "--peak-inaccuracy=0",
                      "--massif-out-file=massif", example(name), "200"));
    int64_t peak = 0;
    for (const char *at = read_file("massif").data; (at = strstr(at, "mem_heap_B=")); at++)
        peak = MAX(peak, strtoll(at + strlen("mem_heap_B="), NULL, 10));
    return peak;
}

/* The recording is of 1,000 zones, and every array has one double more than there are zones. */
TEST(hydro_predicts_the_peak_that_massif_finds_after_tuning)
{
    const char *run = project_file("tests/data/format-1/hydro.catsdb");
    const int64_t before = peak_by_massif("hydro");
    const int64_t after = peak_by_massif("hydro-tuned");
    ck_assert_int_ge(before, 3 * after);
    ck_assert_int_eq(integer(report("summary", run), "peak_bytes"), before / 201 * 1001);
    yajl_val findings = report("findings", run);
    ck_assert_int_eq(integer(element(findings, 0), "peak_with_all"), after / 201 * 1001);
}

/* As docs/guide.md tells it. A field has 514 rows of 512 doubles. */
TEST(the_demo_shows_what_its_source_plants)
{
    const char *demo = project_file("examples/demo/ocean.catsdb");
    output_of(catscope("verify", demo));
    yajl_val findings = report("findings", demo);
    row_with(findings, "kind", "write-only", "buffer", "vorticity", "gain", "2105344");
    row_with(findings, "kind", "late-free", "buffer", "survey");
    assert_contains(line_with(screen("2", demo), "curl"), "vorticity!");
    assert_contains(line_with(screen("3", demo), ">"), "flow_y");
}
