/* Memory that only the resident set size shows, in the summary and at the gates of `diff`. */
#include "tests/support/programs.h"

enum {
    MIB = 1 << 20
};

/* A bare system call passes by every wrapper. The arguments are the MiB of that, and of a block. */
static const char hidden_memory[] =
    "#include <sys/syscall.h>\n"
    "int main(int argc, char **argv) {\n"
    "    size_t hidden = atol(argv[1]) << 20, seen = atol(argv[2]) << 20;\n"
    "    if (seen) memset(malloc(seen), 1, seen);\n"
    "    if (hidden) memset((void *)syscall(SYS_mmap, 0, hidden, PROT_READ | PROT_WRITE,\n"
    "                                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0L), 1, hidden);\n"
    "}\n";

static const char *const block_sizes[] = {"0", "1"};

TABLE_TEST(the_summary_shows_memory_that_is_in_no_block, block_sizes)
{
    build_c_app(hidden_memory);
    output_of(record("./app", "48", block_sizes[row]));
    const int64_t resident = integer(report("summary", RUN), "resident_bytes");
    ck_assert(resident > 46 * MIB && resident < 60 * MIB);
    assert_contains(line_with(output_of(catscope("report", "summary", RUN)), "MiB resident"),
                    "MiB is in no recorded block");
}

TEST(a_resident_size_that_blocks_explain_is_not_mentioned)
{
    build_c_app(hidden_memory);
    output_of(record("./app", "0", "48"));
    assert_lacks(output_of(catscope("report", "summary", RUN)), "no recorded block");
}

TEST(the_blocks_that_a_child_inherits_are_no_gap)
{
    build_c_app("#include <sys/wait.h>\n"
                "int main(void) { memset(malloc(48 << 20), 1, 48 << 20);\n"
                "    if (fork()) wait(0); else free(malloc(1)); }\n");
    output_of(record("./app"));
    ck_assert_uint_eq(count_of(report("memory", RUN)), 2);
    assert_lacks(output_of(catscope("report", "summary", RUN)), "no recorded block");
}

TEST(a_source_without_a_resident_size_has_null)
{
    ck_assert(is_null(report("summary", STENCIL_LOG), "resident_bytes"));
}

static const char two_spaces[] =
    "int main(int argc, char **argv) {\n"
    "    void *block = malloc(40 << 20);\n"
    "    mmap(0, atol(argv[1]) << 20, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);\n"
    "}\n";

TEST(a_large_space_is_not_hidden_behind_a_larger)
{
    build_c_app(two_spaces);
    output_of(record("./app", "30"));
    assert_contains(output_of(catscope("report", "summary", RUN)),
                    "also a peak of 30.0 MiB in mappings");
}

static struct run compare_runs(const char *const *before, const char *const *after,
                               const char *limit)
{
    output_of(catscope("record", "-o", "before.catsdb", "./app", before[0], before[1]));
    output_of(catscope("record", "-o", "after.catsdb", "./app", after[0], after[1]));
    return catscope("diff", "before.catsdb", "after.catsdb", "--fail-if", limit);
}

static const struct {
    const char *hidden_after;
    const char *limit;
    int status;
} gates[] = {
    {"64", "peak=+5%", 3},    {"64", "peak=+16MiB", 3}, {"64", "peak=32MiB", 3},
    {"64", "peak=+64MiB", 0}, {"20", "peak=+0", 0},     {"22", "peak=+0%", 0},
};

TABLE_TEST(a_gate_on_the_peak_sees_resident_growth_beyond_noise, gates)
{
    build_c_app(hidden_memory);
    const struct run run =
        compare_runs(WORDS("20", "1"), WORDS(gates[row].hidden_after, "1"), gates[row].limit);
    ck_assert_int_eq(run.status, gates[row].status);
    if (run.status)
        assert_contains(run.err, "is exceeded by the resident size");
}

TEST(a_gate_on_the_peak_sees_a_smaller_space_grow)
{
    build_c_app(two_spaces);
    const struct run run = compare_runs(WORDS("1", ""), WORDS("30", ""), "peak=+5%");
    ck_assert_int_eq(run.status, 3);
    assert_contains(run.err, "by all spaces together: from 42,991,616 to 73,400,320");
}

#ifdef __x86_64__
TEST(a_skeleton_has_the_resident_size_too)
{
    built("lib/catscope/catscope-x86");
    build_c_app(hidden_memory);
    output_of(record("--mode", "skeleton", "./app", "128", "1"));
    ck_assert_int_ge(integer(report("summary", RUN), "resident_bytes"), INT64_C(128) * MIB);
}
#endif

TEST(a_mapping_that_is_hardly_touched_does_not_hide_the_heap)
{
    build_c_app(
        "int main(void) {\n"
        "    mmap(0, 128 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);\n"
        "    char *matrix = malloc(32 << 20);\n"
        "    memset(matrix, 1, 32 << 20); }\n");
    output_of(record("./app"));
    ck_assert_int_eq(integer(element(report("buffers", RUN, "--at", "peak"), 0), "live_bytes"),
                     32 << 20);
    assert_contains(output_of(catscope("report", "summary", RUN)), "also a peak of 128.0 MiB");
}
