/* What the three panes are for. Each answer takes at most five keys, beside a typed name. */
#include "tests/support/script.h"
#include "tests/support/test.h"

TEST(which_kernel_produces_what_this_kernel_reads)
{
    const char *shown = screen("2/add_into<Enter>", STENCIL_LOG);
    assert_contains(line_with(strstr(shown, "\n\n"), "scale ─"), "tmp 28.1 KiB");
    assert_contains(line_with(screen("2/scale<Enter>[", STENCIL_LOG), ">"), "laplace");
}

/* Of the planted walks, the gather from x misses most often. */
TEST(which_loop_walks_memory_worst)
{
    const char *line = line_with(screen("3", PATTERNS_LOG), ">");
    assert_contains(line, "spmv:25");
    assert_contains(line, " x ");
    assert_contains(line, "indirect");
}

/* At the peak, `tmp` has just been allocated, and only `u` holds anything that is still needed. */
TEST(what_is_idle_at_the_peak)
{
    const char *shown = screen("p", STENCIL_LOG);
    assert_contains(shown, "7 live at the peak, 6 of them idle: 36.0 KiB");
    static const char *const idle[] = {"result idle", "init idle", "dead idle", "unused idle"};
    for (size_t at = 0; at < COUNT_OF(idle); at++)
        assert_contains(shown, idle[at]);
    assert_lacks(shown, " u idle");
}

TEST(when_is_the_device_idle)
{
    const char *trace =
        write_json("t", "[{'ph':'X','cat':'cpu_op','name':'load','pid':1,'tid':1,'ts':0,'dur':100},"
                        "{'ph':'X','cat':'kernel','name':'first','pid':0,'tid':7,'ts':0,'dur':30,'"
                        "args':{'device':0,'stream':7}},"
                        "{'ph':'X','cat':'kernel','name':'aside','pid':0,'tid':8,'ts':20,'dur':20,'"
                        "args':{'device':0,'stream':8}},"
                        "{'ph':'X','cat':'kernel','name':'last','pid':0,'tid':7,'ts':90,'dur':10,'"
                        "args':{'device':0,'stream':7}}]");
    const char *device = line_with(screen("", trace), "gpu:0");
    assert_contains(device, "50%");
    assert_contains(device, "                             ");
    assert_contains(screen("j.", trace), "idle for 50.0 us, after aside\n before last");
}

TEST(the_device_of_a_real_trace_is_on_the_first_screen)
{
    assert_contains(line_with(screen("", corpus("chrome/kineto-nccl-overlap.json.gz")), "gpu:0"),
                    "%");
}

/* Rank 0 waits from 10 to 90 ns for a message from each other rank. Rank 2 sends last, at 80. */
static const char *with_late_sender(void)
{
    static const int64_t sent_at[] = {0, 20, 80, 40};
    struct script script;
    script_begin(&script, "store");
    struct sink *sink = script.sink;
    struct moment first = {0};
    for (uint32_t rank = 0; rank < COUNT_OF(sent_at); rank++) {
        const process_id process = sink_process(sink, INTERN_WORDS(rank, 1));
        sink_process_at(sink, process)->rank = rank;
        struct moment now = {.track = sink_track(sink, process, TRACK_THREAD, slice_of("main"))};
        const struct sink_scope work = {.site = script_site(&script, SITE_FUNCTION, "work", 1)};
        const struct sink_scope call = {
            .site = script_site(&script, SITE_COMMUNICATION, rank ? "MPI_Send" : "MPI_Waitall", 2)};
        sink_span(sink, now, rank ? sent_at[rank] : 10, &work);
        now.time = rank ? sent_at[rank] : 10;
        sink_span(sink, now, rank ? now.time + 8 : 90, &call);
        if (rank)
            sink_send(sink, now, &(struct sink_message){rank, 0, 0, 64});
        else
            first = (struct moment){.track = now.track, .time = 90};
    }
    for (uint32_t rank = 1; rank < COUNT_OF(sent_at); rank++)
        sink_receive(sink, first, &(struct sink_message){rank, 0, 0, 64});
    return script_finish(&script);
}

TEST(whom_does_this_rank_wait_for)
{
    const char *store = with_late_sender();
    assert_contains(screen("", store), "rank 0 waits 70 ns for rank 2 (100%)");
    const char *wait = screen("l", store);
    assert_contains(wait, "3 from rank 2 (the last), 3, 1");
    assert_contains(line_with(wait, "  rank 3 "), "◆───");
    assert_contains(line_with(screen("l[", store), ">"), "rank 2");
    assert_contains(screen("l<Enter>", store), "64 B from rank 1, 70 ns earlier");
}
