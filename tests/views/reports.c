/* The options and the output styles of `catscope report`. */
#include "tests/support/test.h"
#include "views/text/labels.h"

static const char *two_threads(void)
{
    return write_json("trace",
                      "[{'ph': 'X', 'pid': 1, 'tid': 1, 'name': 'outer', 'ts': 0, 'dur': 1000},"
                      " {'ph': 'X', 'pid': 1, 'tid': 1, 'name': 'inner', 'ts': 100, 'dur': 300},"
                      " {'ph': 'X', 'pid': 3, 'tid': 7, 'name': 'kernel', 'cat': 'kernel', 'ts': "
                      "900, 'dur': 50}]");
}

TEST(a_range_clips_the_profile)
{
    yajl_val profile = report("profile", two_threads(), "--from", "0.3ms", "--to", "50%");
    ck_assert_uint_eq(count_of(profile), 2);
    row_with(profile, "name", "outer", "inclusive", "200000", "self", "100000");
    row_with(profile, "name", "inner", "inclusive", "100000");
    ck_assert_uint_eq(count_of(report("profile", two_threads(), "--top=1")), 1);
    ck_assert_str_eq(
        string(element(report("profile", two_threads(), "--track", "gpu:3"), 0), "name"), "kernel");
}

TEST(two_halves_add_up_to_the_whole)
{
    static const char *const figures[][2] = {{"access", "count"},
                                             {"buffers", "read_bytes"},
                                             {"buffers", "allocations"},
                                             {"profile", "self"}};
    for (size_t at = 0; at < COUNT_OF(figures); at++) {
        const int64_t first =
            sum_of(report(figures[at][0], STENCIL_LOG, "--to", "70%"), figures[at][1], NULL);
        const int64_t second =
            sum_of(report(figures[at][0], STENCIL_LOG, "--from", "70%"), figures[at][1], NULL);
        ck_assert(first > 0 && second > 0);
        ck_assert_int_eq(first + second,
                         sum_of(report(figures[at][0], STENCIL_LOG), figures[at][1], NULL));
    }
}

TEST(live_buffers_are_listed_largest_first)
{
    yajl_val peak = report("buffers", STENCIL_LOG, "--at", "peak");
    ck_assert_int_eq(sum_of(peak, "live_bytes", NULL), 45088);
    ck_assert_str_eq(string(element(peak, count_of(peak) - 1), "name"), "norms");
    /* The first `tmp` is allocated after 167,932 instructions. */
    ck_assert_int_eq(sum_of(report("buffers", STENCIL_LOG, "--at", "167931"), "live_bytes", NULL),
                     45088 - 8192);
    ck_assert_int_eq(sum_of(report("buffers", STENCIL_LOG, "--at", "167932"), "live_bytes", NULL),
                     45088);
}

static const struct {
    const char *in_json;
    const char *in_csv;
} names[] = {
    {"=1+1", "\n'=1+1,"},        {"@SUM(A1)", "\n'@SUM(A1),"},
    {" -2", "\n' -2,"},          {"+a,\\\"b\\\"", "\n\"'+a,\"\"b\"\"\","},
    {"\\t=x\\r\\n", "\n?=x??,"}, {"\\u001b]0;title\\u0007", "\n\"?]0;title?\","},
    {"a;=b", "\n\"a;=b\","},
};

TABLE_TEST(names_stay_text, names)
{
    const char *trace =
        write_file("trace", formatted("[{\"ph\": \"X\", \"ts\": 0, \"dur\": 1, \"name\": \"%s\"}]",
                                      names[row].in_json));
    assert_contains(output_of(catscope("report", "profile", "--csv", trace)), names[row].in_csv);
    ck_assert_str_eq(string(element(report("profile", trace), 0), "name"),
                     parse_json(formatted("\"%s\"", names[row].in_json))->u.string);
    const char *const shown[] = {output_of(catscope("report", "profile", trace)),
                                 output_of(catscope(trace)), screen("", trace),
                                 screen("<Enter>", trace)};
    for (size_t at = 0; at < COUNT_OF(shown); at++)
        ck_assert_msg(!strpbrk(shown[at], "\x1b\a\t\r"), "%s", shown[at]);
}

TEST(an_empty_report_says_what_is_missing)
{
    assert_contains(output_of(catscope("report", "access", two_threads())), "those of a GPU");
    ck_assert_uint_eq(count_of(report("dataflow", two_threads())), 0);
    assert_contains(output_of(catscope("report", "access", project_file("tests/data/gemm.cats"))),
                    "no addresses");
}

static const char *const wrong_usage[][6] = {
    {NULL},
    {"--frobnicate", "trace"},
    {"--js", "report", "summary", "trace"},
    {"import", "trace"},
    {"report", "nothing", "trace"},
    {"report", "profile"},
    {"report", "profile", "trace", "--json", "--csv"},
    {"report", "profile", "trace", "--top", "many"},
    {"report", "profile", "trace", "--from", "soon"},
    {"report", "profile", "trace", "--from=9", "--to=1"},
    {"report", "profile", "trace", "--track", "rank:0"},
    {"report", "profile", "trace", "--at", "peak"},
    {"report", "summary", "trace", "--format", "pdf"},
    {"verify", "trace", "--json"},
    {"trace", "--screen", "wide"},
};

TABLE_TEST(wrong_usage_exits_with_2, wrong_usage)
{
    two_threads();
    const char *const *words = wrong_usage[row];
    const struct run run = catscope(words[0], words[1], words[2], words[3], words[4]);
    ck_assert_int_eq(run.status, 2);
    ck_assert_str_eq(run.out, "");
    assert_contains(run.err, "--help");
}

static const char *const short_names[][2] = {
    {"solve._omp_fn.0", "solve"},
    {"_core.cpython-311-x86_64-linux-gnu.so+0x40", "_core.so+0x40"},
    {"void at::native::kernel<4, at::Fill<float> >(int, at::Array<char*, 1>)",
     "at::native::kernel"},
    {"Domain::x(int) const", "Domain::x"},
    {"Matrix::operator()(int, int)", "Matrix::operator()"},
    {"operator<<(std::ostream&, int)", "operator<<"},
    {"(anonymous namespace)::run(int)", "run"},
    {"Memcpy HtoD (Host -> Device)", "Memcpy HtoD (Host -> Device)"},
    {"train.py(12): step", "train.py(12): step"},
};

TABLE_TEST(only_signatures_are_shortened, short_names)
{
    ck_assert_str_eq(label_short_name(short_names[row][0], 60).text, short_names[row][1]);
}

TEST(a_functor_keeps_its_class)
{
    ck_assert_str_eq(label_short_name("la::matvec<int>::operator()(int)", 12).text, "matvec::o...");
}

TEST(places_that_are_cut_short_keep_their_lines)
{
    ck_assert_str_eq(label_tail(label_printf("lulesh.h:190"), 8).text, "lul~:190");
    ck_assert_str_eq(label_tail(label_printf("lulesh.h:190"), 12).text, "lulesh.h:190");
    ck_assert_str_eq(label_tail(label_printf("lulesh.h:190"), 4).text, "lulesh.h:190");
    ck_assert_str_eq(label_tail(label_printf("a\xc3\xa9rosol.c:7"), 5).text, "a~:7");
    ck_assert_str_eq(label_tail(label_printf("aten::addmm"), 6).text, "addmm");
}

static size_t count_lines(const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        count += *text == '\n';
    return count;
}

TEST(the_summary_says_what_to_change_on_one_screen)
{
    const char *stencil = output_of(catscope("report", "summary", STENCIL_LOG));
    assert_contains(stencil, "write-only: dead at stencil.c:48 (8.0 KiB peak");
    assert_contains(stencil, "Remove it and its writes.");
    ck_assert_uint_lt(count_lines(stencil), 24);
    const char *patterns = output_of(catscope("report", "summary", PATTERNS_LOG));
    assert_contains(patterns, "partial-struct: p in sum_mass");
    ck_assert_uint_lt(count_lines(patterns), 24);
}
