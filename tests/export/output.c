/* Usage, and what -o may and may not replace. */
#include <glob.h>
#include <unistd.h>

#include "tests/support/test.h"

#define export_gemm(...) catscope("export", project_file("tests/data/gemm.cats"), __VA_ARGS__)

static void assert_fails(struct run run, const char *message)
{
    ck_assert_int_eq(run.status, 1);
    assert_contains(run.err, message);
    glob_t left;
    ck_assert_int_eq(glob(".*draft*", GLOB_PERIOD, NULL, &left), GLOB_NOMATCH);
}

TEST(a_file_is_replaced_only_with_force)
{
    write_file("out", "precious");
    assert_fails(export_gemm("--to", "folded", "-o", "out"), "--force");
    ck_assert_str_eq(read_file("out").data, "precious");
    output_of(export_gemm("--to", "folded", "-o", "out", "--force"));
    assert_contains(read_file("out").data, "main;");
}

TEST(files_and_stores_never_replace_each_other)
{
    write_file("file", "precious");
    output_of(export_gemm("--to", "store", "-o", "store"));
    assert_fails(export_gemm("--to", "store", "-o", "store"), "--force");
    assert_fails(export_gemm("--to", "store", "-o", "file", "--force"), "not a store");
    assert_fails(export_gemm("--to", "dot", "-o", "store", "--force"), "is a store");
    assert_fails(export_gemm("--to", "dot", "-o", "store/data.mdb", "--force"), "inside a store");
    ck_assert_str_eq(read_file("file").data, "precious");
    output_of(catscope("verify", "store"));
}

TEST(the_input_is_never_replaced)
{
    write_file("in", "main 1\n");
    assert_fails(catscope("export", "--to", "folded", "in", "-o", "./in", "--force"), "the input");
}

TEST(a_link_is_not_written_through)
{
    ck_assert_int_eq(symlink(write_file("target", "precious"), "link"), 0);
    assert_fails(export_gemm("--to", "dot", "-o", "link", "--force"), "not a regular file");
    ck_assert_str_eq(read_file("target").data, "precious");
}

TEST(a_refusal_keeps_the_old_file)
{
    write_file("out", "precious");
    assert_fails(export_gemm("--to", "din", "-o", "out", "--force"), "addresses");
    ck_assert_str_eq(read_file("out").data, "precious");
}

static const char *const formats_of_some_size[] = {"cats", "store"};

TABLE_TEST(a_failed_write_leaves_nothing, formats_of_some_size)
{
    output_of(catscope("import", "-o", "in", project_file("tests/data/hpccg.cats")));
    assert_fails(run_program(WORDS("sh", "-c", "ulimit -f 4; exec \"$0\" export --to $1 -o out in",
                                   catscope_path(), formats_of_some_size[row]),
                             slice_of("")),
                 "too large");
    ck_assert_int_ne(access("out", F_OK), 0);
}

static const struct {
    const char *words[4];
    const char *message;
} misuses[] = {
    {{"--from", "1", "--to", "2"}, "name a format"},
    {{"--to", "pdf", "--from", "1"}, "no export format \"pdf\""},
    {{"--to", "dot", "--to", "svg"}, "one format"},
    {{"--to", "dot", "--weight", "calls"}, "--weight does not apply"},
    {{"--to", "folded", "--weight", "bytes"}, "self or calls"},
    {{"--to", "svg", "--to", "50%"}, "end time does not apply"},
    {{"--to", "store", "--from", "1"}, "-o"},
    {{"--to", "cats", "--to", "2ms"}, "clock"},
};

TABLE_TEST(wrong_usage_is_explained, misuses)
{
    const char *const *words = misuses[row].words;
    const struct run run = export_gemm(words[0], words[1], words[2], words[3]);
    ck_assert_int_eq(run.status, 2);
    assert_contains(run.err, misuses[row].message);
}
