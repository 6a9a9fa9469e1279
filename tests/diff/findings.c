/* Two builds of one program, recorded afresh. */
#include "tests/diff/runs.h"
#include "tests/support/record.h"

#ifdef __x86_64__
static const char *record(const char *name, const char *padding, const char *extra, int rounds)
{
    return record_lackey(
        name, "-O1",
        formatted("#include <stdlib.h>\n%s"
                  "void *volatile kept;\n"
                  "int main(void) {\n"
                  "  void *old = kept = malloc(4000);\n"
                  "  %s\n"
                  "  volatile long *data = malloc(8000);\n"
                  "  for (int i = 0; i < 1000; i++) data[i] = i;\n"
                  "  for (int k = 0; k < %d; k++) (void)data[k %% 1000];\n"
                  "  free((void *)data); free(old); free(kept == old ? 0 : kept);\n"
                  "}\n",
                  padding, extra, rounds));
}

TEST(a_new_unused_buffer_shows_in_peak_and_findings_though_lines_moved)
{
    const char *before = record("one", "", "", 1000);
    const char *after = record("two", "\n\n\n", "kept = malloc(16000);", 1500);
    yajl_val diff = diff_json(before, after);
    ck_assert_int_eq(integer(total_of(diff, "peak"), "before"), 12000);
    ck_assert_int_eq(integer(total_of(diff, "peak"), "change"), 16000);
    yajl_val added = row_with(diff, "finding", "unused", "status", "added");
    ck_assert_int_eq(integer(added, "line"), 8);
    ck_assert_int_eq(sum_of(diff, "count_after", "finding", "unused"), 1);
    yajl_val stays = row_with(diff_json(before, after, "--all"), "finding", "unused", "line", "7");
    ck_assert_int_eq(integer(stays, "line_before"), 4);

    yajl_val data = row_with(diff, "kind", "buffer", "line", "9");
    ck_assert_int_eq(integer(data, "traffic_before"), 16000);
    ck_assert_int_eq(integer(data, "traffic_change"), 500 * 8);
    ck_assert_int_eq(catscope("diff", before, after, "--fail-if", "findings=+0").status, 3);
    ck_assert_int_eq(catscope("diff", before, after, "--fail-if", "time=+0").status, 3);
    assert_contains(catscope("diff", before, after, "--fail-if", "time=+1s").err,
                    "does not count time");
    output_of(catscope("diff", before, after, "--fail-if", "findings=+1"));
}

TEST(small_changes_in_system_libraries_come_after_the_programs_own)
{
    const char *before = record_lackey("a", "-O0", "int main(void) { return 0; }\n");
    const char *after =
        record_lackey("b", "-O0", "#include <unistd.h>\nint main(void) { getpid(); return 0; }\n");
    const char *changes = output_of(catscope("diff", before, after));
    assert_contains(changes, " main ");
    assert_contains(changes, " _dl_fixup ");
    ck_assert(strstr(changes, " main ") < strstr(changes, " _dl_fixup "));
}

#endif
