#include <stdio.h>
#include <stdlib.h>

#include "tests/support/record.h"
#include "tests/support/test.h"

TEST(a_source_without_addresses_is_refused)
{
    const struct run run = catscope("export", "--to", "din", project_file("tests/data/gemm.cats"));
    ck_assert_int_eq(run.status, 1);
    ck_assert_str_eq(run.out, "");
    assert_contains(run.err, "addresses");
}

#ifdef __x86_64__
TEST(offsets_and_order_are_those_of_the_log)
{
    const char *log = write_file("t.lackey", "==1== Lackey, an example Valgrind tool\n"
                                             "I  00400000,4\n S 00601008,8\n"
                                             "I  00400004,4\n L 00601100,8\n"
                                             "I  00400008,4\n M 00601010,4\n");
    ck_assert_str_eq(output_of(catscope("export", "--to", "din", log)),
                     "1 10000008\n0 10000100\n0 10000010\n1 10000010\n");
}

TEST(blocks_of_one_buffer_lie_apart)
{
    const char *log = record_lackey("twins", "-O1",
                                    "#include <stdlib.h>\n"
                                    "int main(int argc, char **argv) {\n"
                                    "  volatile char *p[8];\n"
                                    "  for (int i = 0; i <= argc; i++) p[i] = malloc(1000);\n"
                                    "  volatile char *a = p[0], *b = p[1];\n"
                                    "  a[1] = 1; b[2] = 2; a[3] = 3; b[4] = a[5];\n"
                                    "  return 0;\n"
                                    "}\n");
    const char *din = output_of(catscope("export", "--to", "din", log));
    /* Each block takes 1,024 bytes, and the second follows the first. */
    int matches = 0;
    for (const char *line = din; *line; line = strchr(line, '\n') + 1) {
        const unsigned long long a = strtoull(line + 2, NULL, 16) - 1;
        char expected[128];
        const int length =
            snprintf(expected, sizeof expected, "1 %llx\n1 %llx\n1 %llx\n0 %llx\n1 %llx\n", a + 1,
                     a + 1024 + 2, a + 3, a + 5, a + 1024 + 4);
        matches += a % 64 == 0 && strncmp(line, expected, (size_t)length) == 0;
    }
    ck_assert_int_eq(matches, 1);
}
#endif
