/*
 * oom.pickle was written by Python, in the layout of PyTorch's snapshots. On device 1, in MiB:
 * 10 (less 100 bytes) from train.py:8 and 5 are there at the start, in a segment of 20. A segment
 * of 60 takes 40 from train.py:42 and 20 for a gradient. The 5 and the 40 are freed, and 50
 * refused.
 */
#include "tests/support/test.h"

#define OOM project_file("tests/data/oom.pickle")
#define MIB (INT64_C(1) << 20)
#define BYTES(text) ((struct slice){text, sizeof(text) - 1})

TEST(blocks_from_before_the_events_count_in_the_peak)
{
    yajl_val summary = report("summary", OOM);
    ck_assert_int_eq(integer(summary, "peak_bytes"), 75 * MIB - 100);
    ck_assert_str_eq(string(summary, "peak_space"), "gpu:1");
    ck_assert_uint_eq(member(summary, "repairs")->u.object.len, 0);
    yajl_val buffers = report("buffers", OOM, "--at", "peak");
    ck_assert_int_eq(sum_of(buffers, "live_bytes", "name", "train.py:42"), 40 * MIB);
    ck_assert_int_eq(sum_of(buffers, "live_bytes", "name", "train.py:8"), 10 * MIB - 100);
    ck_assert_int_eq(sum_of(buffers, "live_bytes", "name", "(held before recording)"), 5 * MIB);
}

TEST(segments_and_their_fragmentation_are_counters)
{
    yajl_val counters = report("counters", OOM);
    row_with(counters, "name", "gpu:1 reserved bytes", "min", "20971520", "last", "83886080");
    row_with(counters, "name", "gpu:1 segments", "last", "2");
    row_with(counters, "name", "gpu:1 free bytes in segments", "last", "52428800");
    row_with(counters, "name", "gpu:1 bytes of the largest free block", "last", "41943040");
    row_with(counters, "name", "gpu:1 bytes lost to rounding", "last", "100");
}

TEST(the_summary_names_the_failed_request)
{
    const char *summary = output_of(catscope("report", "summary", OOM));
    assert_contains(summary, "gpu:1 ran out of memory: it refused 50.0 MiB");
    assert_contains(summary, "(train.py:17)");
}

TEST(a_cut_keeps_the_events_before_it)
{
    struct slice pickle = read_file(OOM);
    pickle.length = (size_t)(slice_find(pickle, "free_requested") - pickle.data);
    yajl_val summary = report("summary", write_bytes("cut", pickle));
    ck_assert(boolean(summary, "cut"));
    ck_assert_int_eq(integer(summary, "peak_bytes"), 60 * MIB);
}

TEST(code_and_damage_are_refused)
{
    assert_refused(write_bytes("code", BYTES("\x80\2}X\x08\0\0\0segmentscos\ngetpid\n)Rs.")),
                   "byte 17: this pickle holds more than plain data");
    assert_refused(write_bytes("damaged", BYTES("\x80\2}X\x08\0\0\0segmentsh\7s.")),
                   "a value that it has not saved");
}

/* The list of frames is saved first, and used after the memo has outgrown its pages in memory. */
TEST(the_memo_has_no_limit)
{
    struct bytes pickle = {0};
    bytes_append(&pickle, BYTES("\x80\4}(\x8c\x08segments]\x94}(\x8c\4name\x8c\1f\x8c\x08"
                                "filename\x8c\4f.py"
                                "\x8c\4lineK\7ua\x8c\1yN"));
    for (int at = 0; at < 2200 * 1000; at++)
        bytes_append_byte(&pickle, '\x94');
    bytes_append(&pickle, BYTES("\x8c\15device_traces]]}(\x8c\6action\x8c\5alloc\x8c\4sizeK\x40"
                                "\x8c\6framesh\0uaau."));
    row_with(report("buffers", write_bytes("long", bytes_slice(&pickle))), "name", "f.py:7",
             "bytes", "64");
    bytes_free(&pickle);
}

/* Mosaic's own tests give this as the peak above what was held at the start. */
TEST(the_peak_is_mosaics)
{
    const char *trace = corpus("torch-snapshot/synthetic.pickle");
    const int64_t held = sum_of(report("buffers", trace, "--at", "peak"), "live_bytes", "name",
                                "(held before recording)");
    ck_assert_int_eq(integer(report("summary", trace), "peak_bytes") - held, 2255398132);
}
