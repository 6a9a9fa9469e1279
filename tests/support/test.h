/*
 * What every test file includes. A file is a Check suite, and its tests register themselves.
 * Each test runs in its own process, in its own empty folder, with a private home and cache.
 * What the helpers here return stays valid until the test ends, and needs no release.
 */
#ifndef TESTS_SUPPORT_TEST_H
#define TESTS_SUPPORT_TEST_H

#include <check.h>
#include <yajl/yajl_tree.h>

#include "base/alloc.h"
#include "base/bytes.h"

/* Defining tests */

#define DEFINE_TEST(name, count)                                             \
    static void name##_body(int row);                                        \
    START_TEST(name)                                                         \
    {                                                                        \
        name##_body(_i);                                                     \
    }                                                                        \
    END_TEST                                                                 \
    __attribute__((constructor)) static void name##_register(void)           \
    {                                                                        \
        tcase_add_loop_test(test_case_for(__FILE__), name, 0, (int)(count)); \
    }                                                                        \
    static void name##_body(__attribute__((unused)) int row)

#define TEST(name) DEFINE_TEST(name, 1)

/* Runs once for each element of `table`, whose index is `row`. */
#define TABLE_TEST(name, table) DEFINE_TEST(name, COUNT_OF(table))

TCase *test_case_for(const char *file);

/* Ends the test, and counts it as skipped. For what no package can supply, such as AVX-512. */
_Noreturn void skip(const char *reason);

/*
 * Skips the test if a tool is missing. Where $CATSCOPE_MAY_LACK is set, as in CI, that is a failure
 * unless it names the tool.
 */
void require_tool(const char *tool, bool is_present);

/* The same for a program on $PATH. */
void require_program(const char *name);

/* The path of an optional part of this build, such as "catscope-cc". It requires that part. */
const char *built(const char *name);

#define assert_contains(text, part) \
    ck_assert_msg(strstr(text, part), "\"%s\" is not in:\n%.3000s", part, text)
#define assert_lacks(text, part) \
    ck_assert_msg(!strstr(text, part), "\"%s\" is in:\n%.3000s", part, text)

/* A repeatable stream of 31-bit numbers (Knuth's linear congruential generator). */
static inline uint64_t next_random(uint64_t *state)
{
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return *state >> 33;
}

/* project_file(), and from now on the test uses a cache that it shares with others. */
const char *imported_once(const char *name);

/* The words that name the bundled log of `stencil 32 4`, and that of `patterns 32 2`. */
#define STENCIL_LOG                                             \
    imported_once("examples/demo/stencil.lackey.zst"), "--exe", \
        project_file("examples/demo/stencil.elf")
#define PATTERNS_LOG                                          \
    imported_once("tests/data/patterns.lackey.zst"), "--exe", \
        project_file("tests/data/patterns.elf")

/* Files */

/* Takes over memory from malloc(), and returns it. */
void *keep(void *memory);

const char *formatted(const char *format, ...) PRINTF_LIKE(1, 2);

/* The absolute path of a file in the repository, such as "tests/data/gemm.cats". */
const char *project_file(const char *name);

/* The same in the folder of real traces that $CATSCOPE_CORPUS names. Without it, this skips. */
const char *corpus(const char *name);

/* Each writes into the test's folder, and returns `name`. */
const char *write_file(const char *name, const char *text);
const char *write_bytes(const char *name, struct slice content);

/* The same, with each ' turned into ", so that JSON in a test needs no backslashes. */
const char *write_json(const char *name, const char *text);

/* Runs SQL on a database, which it creates if need be. Only in a build with SQLite. */
const char *write_database(const char *name, const char *sql);

/* The content of a file, which a NUL follows. */
struct slice read_file(const char *path);

/* The same, unpacked if it is gzip or zstd. */
struct slice read_unpacked(const char *path);

/* Running catscope as its user does */

struct run {
    int status; /* the exit status, or 128 and the signal */
    const char *out;
    const char *err;
};

/* The path of the program under test. */
const char *catscope_path(void);

/* Runs `words[0]`, with `input` piped to it. A sanitizer's report fails the test. */
struct run run_program(const char *const *words, struct slice input);

#define catscope(...) run_program(WORDS(catscope_path(), __VA_ARGS__), slice_of(""))

/* The explorer's screen at 80x24 after `keys`; the further words are the input and its options. */
#define screen(keys, ...) output_of(catscope("--screen", "80x24", "--keys", keys, __VA_ARGS__))

/* Asserts exit status 0. */
const char *output_of(struct run run);

/* The first line of `text` that holds `part`, which must be there. */
const char *line_with(const char *text, const char *part);

/* Asserts exit status 1 and a single line that holds `message`, and that no store is left. */
void assert_refused(const char *trace, const char *message);

/* JSON, read by yajl so that our own parser does not judge our own output */

yajl_val parse_json(const char *text);

/* Runs `catscope report VIEW INPUT ... --json`, asserts that it succeeds, and parses its output. */
#define report(...) json_of_run(catscope("report", __VA_ARGS__, "--json"))
yajl_val json_of_run(struct run run);

/* The member of an object, or NULL. */
yajl_val member(yajl_val object, const char *key);

/* Each asserts that the member is there and has that type. */
int64_t integer(yajl_val object, const char *key);
double real(yajl_val object, const char *key);
const char *string(yajl_val object, const char *key);
bool boolean(yajl_val object, const char *key);
bool is_null(yajl_val object, const char *key);

/* The elements of an array, or the rows of a report. */
size_t count_of(yajl_val list);
yajl_val element(yajl_val list, size_t index);

/* The first row that matches pairs of key and value, numbers as text. find_row() may give NULL. */
#define find_row(report, ...) find_row_with(report, WORDS(__VA_ARGS__), false)
#define row_with(report, ...) find_row_with(report, WORDS(__VA_ARGS__), true)
yajl_val find_row_with(yajl_val report, const char *const *pairs, bool required);

/* The sum of the member `key` over the rows that match. */
#define sum_of(report, key, ...) sum_of_rows(report, key, WORDS(__VA_ARGS__))
int64_t sum_of_rows(yajl_val report, const char *key, const char *const *pairs);

/* The count of one repair in a summary; 0 if it is not listed. */
int64_t repairs(yajl_val summary, const char *reason);

#endif
