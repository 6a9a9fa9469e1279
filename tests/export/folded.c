#include "tests/support/test.h"

#define folded(...) output_of(catscope("export", "--to", "folded", __VA_ARGS__))

static const char *timed_trace(void)
{
    return write_json("t.json", "[{'ph':'X','name':'main','pid':1,'tid':1,'ts':0,'dur':10},"
                                "{'ph':'X','name':'f','pid':1,'tid':1,'ts':1,'dur':2},"
                                "{'ph':'X','name':'f','pid':1,'tid':1,'ts':4,'dur':4},"
                                "{'ph':'X','name':'f','pid':1,'tid':1,'ts':5,'dur':1},"
                                "{'ph':'X','name':'main','pid':1,'tid':2,'ts':0,'dur':3},"
                                "{'ph':'b','name':'io','id':1,'pid':1,'tid':1,'ts':0},"
                                "{'ph':'e','name':'io','id':1,'pid':1,'tid':1,'ts':9}]");
}

TEST(self_time_adds_up_over_threads_and_leaves_out_async_spans)
{
    ck_assert_str_eq(folded(timed_trace()), "main 7000\nmain;f 5000\nmain;f;f 1000\n");
}

TEST(calls_can_be_the_weight)
{
    ck_assert_str_eq(folded(timed_trace(), "--weight", "calls"), "main 2\nmain;f 2\nmain;f;f 1\n");
}

TEST(a_range_clips_the_time)
{
    ck_assert_str_eq(folded(timed_trace(), "--from", "2us", "--to", "5us"),
                     "main 2000\nmain;f 2000\n");
}

TEST(names_cannot_split_a_frame_or_a_line)
{
    const char *trace =
        write_json("t.json", "[{'ph':'X','name':'a;b\\nc\\u001b','pid':1,'ts':0,'dur':2},"
                             "{'ph':'X','name':'layer 12','pid':1,'ts':0,'dur':1}]");
    ck_assert_str_eq(folded(trace), "a:b?c? 1000\na:b?c?;layer_12 1000\n");
}

TEST(folded_stacks_round_trip)
{
    const char *stacks = "main 3\nmain;solve(int, int) 40\nmain;solve(int, int);dot 500\n";
    ck_assert_str_eq(folded(write_file("in.folded", stacks)), stacks);
}

TEST(samples_weigh_their_periods_or_their_number)
{
    const char *trace = write_file("perf.txt", "app 7 1.000001: 100 cycles:\n"
                                               "\t 401000 leaf+0x1 (/app)\n"
                                               "\t 402000 main+0x1 (/app)\n\n"
                                               "app 7 1.000002: 250 cycles:\n"
                                               "\t 401000 leaf+0x1 (/app)\n"
                                               "\t 402000 main+0x1 (/app)\n\n"
                                               "app 7 1.000003: 9 page-faults:\n"
                                               "\t 402000 main+0x1 (/app)\n\n");
    ck_assert_str_eq(folded(trace), "main;leaf 350\n");
    ck_assert_str_eq(folded(trace, "--weight", "calls"), "main;leaf 2\n");
    ck_assert_str_eq(folded(trace, "--event", "page-faults"), "main 9\n");
}
