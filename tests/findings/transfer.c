/* Copies to and from a GPU, in traces of Kineto's shape. Times are in microseconds. */
#include "tests/support/test.h"

static const char *copy(const char *call, const char *direction, int start, int bytes)
{
    return formatted(
        "{'ph':'X','cat':'cuda_runtime','name':'%s','pid':9,'tid':9,'ts':%d,'dur':120},"
        "{'ph':'s','cat':'ac2g','name':'ac2g','id':%d,'pid':9,'tid':9,'ts':%d},"
        "{'ph':'X','cat':'gpu_memcpy','name':'Memcpy %s','pid':0,'tid':7,'ts':%d,'dur':100,"
        "'args':{'bytes':%d}},"
        "{'ph':'f','bp':'e','cat':'ac2g','name':'ac2g','id':%d,'pid':0,'tid':7,'ts':%d},",
        call, start, start, start, direction, start + 10, bytes, start, start + 10);
}

/* A kernel on another stream than the copies. */
static yajl_val findings_of(const char *copies, int kernel_start, int kernel_length)
{
    const char *kernel =
        formatted("{'ph':'X','cat':'kernel','name':'k','pid':0,'tid':8,'ts':%d,'dur':%d}",
                  kernel_start, kernel_length);
    return report("findings", "--all",
                  write_json("trace.json", formatted("[%s%s]", copies, kernel)));
}

static const struct {
    const char *call;
    const char *direction;
    int kernel_start; /* the copy runs from 1,010 to 1,110 */
    int64_t idle;
} cases[] = {
    {"cudaMemcpy", "HtoD (Pinned -> Device)", 2000, 100000},
    {"cudaMemcpy", "DtoH (Device -> Pinned)", 1080, 70000},
    {"cudaMemcpyAsync", "HtoD (Pageable -> Device)", 2000, 100000},
    {"cudaMemcpy", "HtoD (Pinned -> Device)", 1000, 0},
    {"cudaMemcpyAsync", "HtoD (Pinned -> Device)", 2000, 0},
    {"cudaMemcpy", "DtoD (Device -> Device)", 2000, 0},
};

TABLE_TEST(a_blocking_copy_counts_while_no_kernel_runs, cases)
{
    yajl_val findings = findings_of(copy(cases[row].call, cases[row].direction, 1000, 64),
                                    cases[row].kernel_start, 500);
    ck_assert_uint_eq(count_of(findings), cases[row].idle != 0);
    ck_assert_int_eq(sum_of(findings, "gain", "kind", "transfer", "gain_unit", "time"),
                     cases[row].idle);
}

static const struct {
    int bytes_back;
    int kernel_start;
    int64_t wasted;
} trips[] = {{64, 3000, 200000}, {64, 1500, 0}, {8, 3000, 0}};

TABLE_TEST(data_goes_there_and_back_unused_only_if_no_kernel_runs_between, trips)
{
    const char *copies =
        formatted("%s%s", copy("cudaMemcpyAsync", "HtoD (Pinned -> Device)", 1000, 64),
                  copy("cudaMemcpyAsync", "DtoH (Device -> Pinned)", 2000, trips[row].bytes_back));
    ck_assert_int_eq(
        sum_of(findings_of(copies, trips[row].kernel_start, 100), "gain", "kind", "transfer"),
        trips[row].wasted);
}

/* The sum of end - start over the rows of CUPTI_ACTIVITY_KIND_MEMCPY with each copyKind. */
TEST(saxpy_idles_on_all_its_copies)
{
    yajl_val findings = report("findings", corpus("nsys/saxpy-mpi-nvtx.sqlite.gz"));
    row_with(findings, "kind", "transfer", "gain", "186001123");
    row_with(findings, "kind", "transfer", "gain", "98698477");
}
