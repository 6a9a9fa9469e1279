/* However a trace is packed, saved or cut, it gives the same result or a clear word. */
#include "tests/support/test.h"

static const char *const samples[] = {
    "tests/data/hpccg.cats", "tests/data/constructed_legacy.trace.json",
    "tests/data/workers.chrome.json", "tests/data/patterns.lackey.zst"};

static const char *profile_of(struct slice content)
{
    return output_of(
        run_program(WORDS(catscope_path(), "report", "profile", "--json", "-"), content));
}

static struct slice packed(const char *packer, struct slice content)
{
    output_of(run_program(WORDS(packer, "-c"), content));
    return read_file(".out");
}

static struct slice joined(struct slice first, struct slice second)
{
    struct bytes both = {0};
    bytes_append(&both, first);
    bytes_append(&both, second);
    return (struct slice){keep(bytes_release(&both)), first.length + second.length};
}

static struct slice with_line_ends(struct slice rest, const char *line_end)
{
    struct bytes out = {0};
    while (rest.length) {
        bytes_append(&out, slice_take_until(&rest, '\n'));
        bytes_append_string(&out, line_end);
    }
    return slice_of(keep(bytes_release(&out)));
}

TABLE_TEST(packing_and_line_ends_change_nothing, samples)
{
    const struct slice plain = read_unpacked(project_file(samples[row]));
    const char *expected =
        output_of(catscope("report", "profile", "--json", write_bytes("plain", plain)));
    const struct slice front = {plain.data, plain.length / 2};
    const struct slice back = slice_after(plain, front.length);
    const struct slice variants[] = {
        joined(packed("gzip", front), packed("gzip", back)),
        joined(packed("zstd", front), packed("zstd", back)),
        joined(slice_of("\xef\xbb\xbf"), with_line_ends(plain, "\r\n")),
        joined(slice_of("\n\n"), with_line_ends(plain, "\n\n")),
    };
    for (size_t at = 0; at < COUNT_OF(variants); at++)
        ck_assert_msg(strcmp(profile_of(variants[at]), expected) == 0, "variant %zu differs", at);
}

TABLE_TEST(a_cut_trace_imports_up_to_the_cut, samples)
{
    const struct slice plain = read_unpacked(project_file(samples[row]));
    const struct slice gzipped = packed("gzip", plain);
    const struct slice front = {plain.data, plain.length * 2 / 3};
    static const char zeros[4096];
    const struct slice cuts[] = {front,
                                 {gzipped.data, gzipped.length * 2 / 3},
                                 joined(front, (struct slice){zeros, sizeof zeros})};
    const int64_t all = integer(report("summary", write_bytes("whole", plain)), "events");
    for (size_t at = 0; at < COUNT_OF(cuts); at++) {
        const struct run run =
            catscope("report", "summary", "--json", write_bytes(formatted("cut%zu", at), cuts[at]));
        assert_contains(run.err, "the trace is cut short here");
        yajl_val summary = json_of_run(run);
        ck_assert(boolean(summary, "cut"));
        ck_assert(integer(summary, "events") > all / 4 && integer(summary, "events") <= all);
    }
}

TEST(a_cut_keeps_exactly_the_whole_events)
{
    const char *text = read_file(project_file("tests/data/gemm.cats")).data;
    const char *line = text;
    for (int skipped = 0; skipped < 2 + 10; skipped++)
        line = strchr(line, '\n') + 1;
    const size_t length = (size_t)(strchr(line, '}') - text);
    ck_assert_int_eq(
        integer(report("summary", write_bytes("ten", (struct slice){text, length})), "events"), 10);
    ck_assert_int_eq(
        integer(report("summary", write_bytes("eleven", (struct slice){text, length + 1})),
                "events"),
        11);
}

static const char *const packers[] = {"gzip", "zstd"};

TABLE_TEST(damaged_packing_is_an_error, packers)
{
    const struct slice whole =
        packed(packers[row], read_file(project_file("tests/data/hpccg.cats")));
    char *damaged = keep(NEW_ARRAY(char, whole.length));
    memcpy(damaged, whole.data, whole.length);
    damaged[whole.length - (row == 0 ? 6 : 2)] ^= 1; /* in the checksum */
    assert_refused(write_bytes("damaged", (struct slice){damaged, whole.length}),
                   formatted("cannot unpack its %s data", packers[row]));
}

TEST(what_is_no_trace_is_refused)
{
    assert_refused(write_file("empty", ""), "empty is empty");
    assert_refused(write_file("prose", "Dear reader,\nthis is no trace.\n"),
                   "prose:1: this is no trace");
    assert_refused("missing", "cannot open missing: No such file");
    assert_refused("tmp", "tmp is a folder");
    assert_refused(
        write_file("deep", formatted("{\"traceEvents\": [{\"x\": %s",
                                     (char *)memset(keep(NEW_ARRAY(char, 9001)), '[', 9000))),
        "nested more than");
}

/* A damaged trace is imported or refused: no crash, and no sanitizer's report. */
TABLE_TEST(random_damage_never_crashes, samples)
{
    const struct slice plain = read_unpacked(project_file(samples[row]));
    const size_t length = plain.length < 40000 ? plain.length : 40000;
    char *damaged = keep(NEW_ARRAY(char, length));
    uint64_t state = (uint64_t)row;
    for (int round = 0; round < 25; round++) {
        memcpy(damaged, plain.data, length);
        for (int change = 0; change <= round; change++) {
            char *byte = &damaged[next_random(&state) % length];
            /* Changing a digit keeps the syntax, so the damage reaches the sink. */
            if ((*byte >= '0' && *byte <= '9') || round % 5 == 0)
                *byte =
                    round % 5 ? (char)('1' + next_random(&state) % 9) : (char)next_random(&state);
        }
        const struct run run = catscope("--screen", "80x24", "--keys", "jl2j3j",
                                        write_bytes("damaged", (struct slice){damaged, length}));
        ck_assert_msg(run.status <= 1, "round %d: status %d", round, run.status);
    }
}
