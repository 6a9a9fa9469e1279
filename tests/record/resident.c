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
