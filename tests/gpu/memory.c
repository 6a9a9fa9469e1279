/* A device's reserved bytes and capacity, and the diagnosis of a request that it refused. */
#include "tests/support/test.h"

#define GIB (1LL << 30)

static const char *memory_event(const char *name, int time, long long bytes, long long reserved)
{
    return formatted("{'ph':'i','name':'%s','pid':10,'tid':10,'ts':%d,'args':{'Bytes':%lld,'Addr':"
                     "4096,'Total Allocated':%lld,"
                     "'Total Reserved':%lld,'Device Id':0,'Device Type':1}}",
                     name, time, bytes, 8 * GIB, reserved);
}

/* 8 of 16 GiB are allocated when the request comes. */
static const char *with_refusal(long long request, long long reserved)
{
    write_file("train.py", "import torch\ndef forward(): pass\n");
    return write_json(
        "trace.json",
        formatted("{'deviceProperties':[{'id':0,'totalGlobalMem':%lld}],'traceEvents':["
                  "{'ph':'X','cat':'python_function','name':'train.py(2): "
                  "forward','pid':10,'tid':10,'ts':0,'dur':900},"
                  "{'ph':'X','name':'aten::mm','pid':10,'tid':10,'ts':100,'dur':100},%s,"
                  "{'ph':'X','name':'aten::softmax','pid':10,'tid':10,'ts':300,'dur':100},%s]}",
                  16 * GIB, memory_event("[memory]", 150, 8 * GIB, reserved),
                  memory_event("[OutOfMemory]", 350, request, reserved)));
}

TEST(the_first_screen_diagnoses_a_refusal)
{
    const char *trace = with_refusal(4 * GIB, 15 * GIB);
    const char *first = screen("", trace);
    assert_contains(first, "[9 Memory]");
    assert_contains(first, "gpu:0 ran out of memory: it refused 4.0 GiB");
    assert_contains(first, "aten::softmax (train.py:2)");
    assert_contains(first, "15.0 GiB of its 16.0 GiB were reserved");
    assert_contains(first, "Live then: 8.0 GiB aten::mm");
    assert_contains(screen("o", trace), ">2 def forward");

    yajl_val refusal = element(member(report("summary", trace), "out_of_memory"), 0);
    ck_assert_int_eq(integer(refusal, "requested_bytes"), 4 * GIB);
    ck_assert_int_eq(integer(refusal, "allocated_bytes"), 8 * GIB);
    ck_assert_str_eq(element(member(refusal, "stack"), 1)->u.string, "aten::softmax");
    yajl_val device = element(report("memory", trace, "--by", "device"), 0);
    ck_assert_int_eq(integer(device, "peak_bytes"), 8 * GIB);
    ck_assert_int_eq(integer(device, "reserved_bytes"), 15 * GIB);
    ck_assert_int_eq(integer(device, "limit_bytes"), 16 * GIB);
    ck_assert(is_null(device, "resident_bytes"));
}

static const struct {
    long long request;
    long long reserved;
    const char *word;
} reasons[] = {{4 * GIB, 15 * GIB, "fragmented"},
               {9 * GIB, 9 * GIB, "smaller"},
               {17 * GIB, 15 * GIB, "alone"},
               {1 * GIB, 8 * GIB, "another"}};

TABLE_TEST(the_reason_follows_from_the_sizes, reasons)
{
    const char *summary = output_of(
        catscope("report", "summary", with_refusal(reasons[row].request, reasons[row].reserved)));
    for (size_t at = 0; at < COUNT_OF(reasons); at++)
        ck_assert_msg((strstr(summary, reasons[at].word) != NULL) == (at == (size_t)row), "%s",
                      summary);
}
