/* Typed arguments: through a store and a Chrome round trip, in searches, and from format 1. */
#include "store/args.h"
#include "tests/support/test.h"

static const char *trace_with(const char *args)
{
    return write_json("trace.json",
                      formatted("[{'ph':'X','name':'plain','ts':1,'dur':2},"
                                "{'ph':'X','name':'mm','ts':5,'dur':2,'args':%s},"
                                "{'ph':'X','name':'add','ts':9,'dur':2,'args':{'bytes':64}}]",
                                args));
}

static yajl_val exported_args(const char *trace, const char *name)
{
    yajl_val exported = parse_json(output_of(catscope("export", "--to", "chrome", trace)));
    return member(row_with(member(exported, "traceEvents"), "name", name), "args");
}

static void append_random_value(uint64_t *state, int depth, struct bytes *out)
{
    static const char *const scalars[] = {
        "18446744073709551615", "-1.5e-7", "0", "true", "null", "'64'", "''", "'a: b\\u000a[1]'"};
    const uint64_t kind = next_random(state) % (depth < 4 ? 4 : 2);
    if (kind < 2) {
        bytes_append_string(out, scalars[next_random(state) % COUNT_OF(scalars)]);
        return;
    }
    bytes_append_string(out, kind == 2 ? "[" : "{");
    for (uint64_t at = 0, count = next_random(state) % 4; at < count; at++) {
        bytes_append_string(out, at ? "," : "");
        if (kind == 3)
            bytes_printf(out, "'key %d':", (int)at);
        append_random_value(state, depth + 1, out);
    }
    bytes_append_string(out, kind == 2 ? "]" : "}");
}

/* The export is compact JSON, so it must hold the very text that went in. */
TEST(any_json_value_survives_two_round_trips)
{
    uint64_t state = 19;
    struct bytes args = {0};
    for (int at = 0; at < 60; at++) {
        bytes_printf(&args, "%s'a%d':", at ? "," : "{", at);
        append_random_value(&state, 0, &args);
    }
    bytes_append_string(&args, "}");
    const char *expected = read_file(write_json("expected", bytes_string(&args))).data;
    const char *trace = trace_with(keep(bytes_release(&args)));
    for (int trip = 0; trip < 2; trip++) {
        const char *exported = output_of(catscope("export", "--to", "chrome", trace));
        assert_contains(exported, expected);
        trace = write_file("again.json", exported);
    }
}

TEST(what_is_no_json_is_exported_as_a_string)
{
    yajl_val args = exported_args(trace_with("{'loss':NaN}"), "mm");
    ck_assert_str_eq(string(args, "loss"), "NaN");
}

TEST(a_long_value_is_cut_and_those_after_it_are_kept)
{
    char *name = keep(NEW_ARRAY(char, 50001));
    memset(name, 'x', 50000);
    yajl_val args = exported_args(trace_with(formatted("{'name':'%s','grid':[8,1]}", name)), "mm");
    ck_assert(slice_ends_with(slice_of(string(args, "name")), "xx..."));
    ck_assert_uint_lt(strlen(string(args, "name")), 17000);
    ck_assert_uint_eq(count_of(member(args, "grid")), 2);
}

static const struct {
    const char *pattern;
    const char *outcome;
    const char *scope;
} searches[] = {
    {"bytes=64", "match 1 of 1", "add"},     {"bytes=4.096e3", "match 1 of 1", "mm"},
    {"bytes>10", "match 1 of 2", "mm"},      {"bytes=409", "no match", "plain"},
    {"dims=[128, 3]", "match 1 of 1", "mm"}, {"dims=3", "match 1 of 1", "mm"},
    {"weights.pt", "match 1 of 1", "mm"},    {"file=add", "no match", "plain"},
    {"add", "match 1 of 1", "add"},
};

TABLE_TEST(the_timeline_finds_events_by_their_arguments, searches)
{
    const char *trace = trace_with("{'bytes':4096,'Dims':[[128,3],[]],'file':'/data/weights.pt'}");
    const char *shown = screen(formatted("/%s<Enter>", searches[row].pattern), trace);
    assert_contains(shown, searches[row].outcome);
    assert_contains(shown, formatted("%s  2", searches[row].scope));
}

static const char *const guesses[][2] = {{"4096", "n"}, {"[[2, 3], []]", "["}, {"1 x 2", "s"},
                                         {"007", "s"},  {"[1, a]", "s"},       {"[1", "s"},
                                         {"", "s"}};

TABLE_TEST(untyped_text_is_a_number_only_if_it_spells_one, guesses)
{
    struct bytes args = {0};
    struct bytes text = {0};
    args_add_guessed(&args, slice_of("key"), slice_of(guesses[row][0]));
    const struct arg arg = args_find(bytes_slice(&args), "key");
    ck_assert_int_eq(arg.type, guesses[row][1][0]);
    arg_append_value(&text, arg);
    ck_assert_str_eq(bytes_string(&text), guesses[row][0]);
    bytes_free(&args);
    bytes_free(&text);
}

/* Release 0.2.0 imported one event with {"bytes": 4096, "shape": [2, 3], "why": "a\nb"}. */
TEST(the_notes_of_format_1_become_arguments)
{
    const char *old = project_file("tests/data/format-1/notes.catsdb");
    output_of(catscope("export", "--to", "store", "-o", "new", old));
    for (int copy = 0; copy < 2; copy++) {
        yajl_val args = exported_args(copy ? "new" : old, "copy");
        ck_assert_int_eq(integer(args, "bytes"), 4096);
        ck_assert_uint_eq(count_of(member(args, "shape")), 2);
        ck_assert_str_eq(string(args, "why"), "a\nb");
    }
}
