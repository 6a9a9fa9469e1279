/* The profile and messages panes. */
#include "import/sink/session.h"
#include "tests/support/test.h"

/* solve takes 100 us: 10 itself, 30 in read, and 60 in step, of which 45 are in read too. */
static const char *small_trace(void)
{
    return write_json("trace",
                      "[{'ph': 'X', 'pid': 1, 'tid': 1, 'name': 'solve', 'ts': 0, 'dur': 100},"
                      " {'ph': 'X', 'pid': 1, 'tid': 1, 'name': 'read', 'ts': 0, 'dur': 30},"
                      " {'ph': 'X', 'pid': 1, 'tid': 1, 'name': 'step', 'ts': 40, 'dur': 60},"
                      " {'ph': 'X', 'pid': 1, 'tid': 1, 'name': 'read', 'ts': 50, 'dur': 45}]");
}

TEST(top_down_bottom_up_and_flat_agree)
{
    assert_contains(screen("5", small_trace()), ">   100 us   100%  10.0 us       1  ▾ solve\n"
                                                "   60.0 us    60%  15.0 us       1   ▾ step\n"
                                                "   45.0 us    45%  45.0 us       1      read\n"
                                                "   30.0 us    30%  30.0 us       1     read\n");
    assert_contains(screen("5bb ", small_trace()),
                    ">  75.0 us    75%  75.0 us       2  ▾ read\n"
                    "   45.0 us    45%                1   ▸ step\n"
                    "   30.0 us    30%                1     solve\n");
    assert_contains(screen("5bbbs", small_trace()), ">  75.0 us    75%  75.0 us       2  read\n"
                                                    "   60.0 us    60%  15.0 us       1  step\n");
}

/* On 100 columns, a column is a microsecond. */
TEST(the_flame_graph_is_to_scale_and_zooms)
{
    const char *shown = output_of(catscope("--screen", "102x12", "--keys", "5b", small_trace()));
    assert_contains(shown, formatted(" %-60s|read\n |read\n", "|step"));
    assert_contains(screen("5bjl", small_trace()), "read  30.0 us");
    assert_lacks(screen("5bj+", small_trace()), "|solve");
}

TEST(the_hottest_path_ends_where_the_work_is)
{
    assert_contains(screen("!", small_trace()), "read  45.0 us");
    assert_contains(line_with(screen("!", STENCIL_LOG), ">"), "for j  stencil.c:18");
}

TEST(the_profile_follows_the_range_and_the_tracks)
{
    assert_contains(line_with(screen(":range 20us 60us<Enter>5bbb", small_trace()), "read"),
                    "20.0 us    50%");
    const char *workers = project_file("tests/data/workers.chrome.json");
    assert_contains(screen("5", workers), "worker");
    assert_lacks(screen("t5\\worker<Enter>", workers), "total");
    assert_lacks(screen(":track thread:31537<Enter>5", workers), " main");
}

static const char *rank_file(int rank, int microseconds)
{
    return write_json(
        formatted("rank%d.json", rank),
        formatted("[{'ph': 'X', 'pid': 1, 'name': 'work', 'ts': 0, 'dur': %d}]", microseconds));
}

TEST(ranks_are_compared_and_sorted)
{
    const char *files[] = {rank_file(0, 10), rank_file(1, 50), rank_file(2, 30)};
    assert_contains(screen("5bbb", files[0], files[1], files[2]),
                    "10.0 us  30.0 us  50.0 us     1  work");
    const char *sorted = screen("s", files[0], files[1], files[2]);
    assert_contains(sorted, "sorted by time in work");
    ck_assert(strstr(sorted, "rank 1 ") < strstr(sorted, "rank 2 ") &&
              strstr(sorted, "rank 2 ") < strstr(sorted, "rank 0 "));
}

/* Each rank sends its number + 1 in bytes to the next, round a ring. */
static const char *ring_of(uint32_t ranks)
{
    struct error error = {0};
    struct store_writer *store = store_writer_create("ring", false, &error);
    struct sink *sink = sink_create(store, &(struct sink_options){0}, &error);
    sink_begin_input(sink, "ring", UNKNOWN);
    *sink_source(sink) = (struct source){.clock = CLOCK_NS, .scopes = EVIDENCE_ALL};
    const struct site site = {.kind = SITE_COMMUNICATION,
                              .name = sink_string(sink, slice_of("MPI_Send"))};
    for (uint32_t rank = 0; rank < ranks; rank++) {
        const process_id process = sink_process(sink, INTERN_WORDS(rank));
        sink_process_at(sink, process)->rank = rank;
        const struct moment moment = {
            .track = sink_track(sink, process, TRACK_THREAD, slice_of("main"))};
        sink_span(sink, moment, 9, &(struct sink_scope){.site = sink_site(sink, &site, 0)});
        sink_send(sink, moment, &(struct sink_message){rank, (rank + 1) % ranks, 0, rank + 1});
    }
    sink_end_input(sink, true);
    ck_assert_msg(sink_finish(sink) && store_writer_commit(store), "%s", error.message);
    sink_close(sink);
    store_writer_close(store);
    return "ring";
}

TEST(a_few_ranks_show_their_amounts)
{
    const char *ring = ring_of(3);
    assert_contains(screen("6", ring), "     0 ·      █1B    ·");
    assert_contains(screen("6", ring), "rank 2 to rank 0: 1 message, 3 B");
    assert_contains(screen("6.", ring), "rank 1 to rank 2: 1 message, 2 B");
    ck_assert_int_eq(line_with(screen("6.1", ring), "rank 1")[0], '>');
}

/* 18 rows hold 4,096 ranks in blocks of 256. The first sends 1 + 2 + ... + 255 bytes within. */
TEST(thousands_of_ranks_add_up_in_blocks)
{
    const char *ring = ring_of(4096);
    const char *whole = screen("6g", ring);
    assert_contains(whole, "ranks 0-255 to ranks 0-255: 255 messages, 31.9 KiB");
    assert_contains(whole, "all 4,096 ranks: 4,096 messages");
    assert_contains(screen("6/2000<Enter>fl", ring), "rank 2000 to rank 2001: 1 message, 2.0 KiB");
}

TEST(the_profile_opens_at_its_top_until_something_is_chosen)
{
    const char *trace = write_json(
        "trace", "[{'ph': 'X', 'pid': 1, 'tid': 1, 'name': 'setup', 'ts': 0, 'dur': 10},"
                 " {'ph': 'X', 'pid': 1, 'tid': 1, 'name': 'solve', 'ts': 10, 'dur': 90}]");
    assert_contains(line_with(screen("5", trace), ">"), "solve");
    assert_contains(line_with(screen("/setup<Enter>5", trace), ">"), "setup");
}
