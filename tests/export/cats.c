/* C.A.T.S. export, judged by the rules of the viewer and against the tracer's own files. */
#include "base/map.h"
#include "tests/support/test.h"

/* What the viewer would compute. It throws on an access to a block that is not live. */
struct viewed {
    int64_t accesses;
    int64_t peak;
    int64_t blocks;
};

static struct viewed view(const char *text)
{
    yajl_val events = member(parse_json(text), "events");
    struct viewed viewed = {0};
    struct map sizes = {0}; /* + 1 */
    int64_t live = 0;
    for (size_t at = 0; at < count_of(events); at++) {
        yajl_val event = element(events, at);
        const char *type = string(event, "type");
        if (strncmp(type, "scope_", 6) == 0)
            continue;
        const uint64_t id = (uint64_t)integer(event, "buffer_id");
        const bool is_allocation = strcmp(type, "allocation") == 0;
        if ((map_get(&sizes, id) == 0) != is_allocation)
            ck_abort_msg("event %zu, %s, disagrees with what is live", at, type);
        if (is_allocation) {
            map_set(&sizes, id, (uint64_t)integer(event, "size") + 1);
            live += integer(event, "size");
            viewed.peak = live > viewed.peak ? live : viewed.peak;
            viewed.blocks++;
        } else if (strcmp(type, "deallocation") == 0) {
            live -= (int64_t)map_get(&sizes, id) - 1;
            map_set(&sizes, id, 0);
        } else {
            viewed.accesses++;
        }
    }
    map_free(&sizes);
    return viewed;
}

/* The order of the events, a letter each; with the sizes of blocks. */
static const char *outline(const char *text)
{
    yajl_val events = member(parse_json(text), "events");
    struct bytes letters = {0};
    for (size_t at = 0; at < count_of(events); at++) {
        yajl_val event = element(events, at);
        const char *type = string(event, "type");
        if (strcmp(type, "allocation") == 0)
            bytes_printf(&letters, "A%lld", (long long)integer(event, "size"));
        else if (strcmp(type, "access") == 0)
            bytes_append_string(&letters, string(event, "mode"));
        else if (strcmp(type, "scope_entry") == 0)
            bytes_printf(&letters, "(%c", string(event, "scope_type")[0]);
        else
            bytes_append_string(&letters, strcmp(type, "scope_exit") == 0 ? ")" : "D");
    }
    return keep(bytes_release(&letters));
}

static const char *const own_traces[] = {"tests/data/gemm.cats", "tests/data/alloc_patterns.cats"};

TABLE_TEST(a_tracer_s_file_comes_back_event_for_event, own_traces)
{
    const char *trace = project_file(own_traces[row]);
    ck_assert_str_eq(outline(output_of(catscope("export", "--to", "cats", trace))),
                     outline(read_file(trace).data));
}

TEST(hpccg_keeps_the_figures_that_the_viewer_gives_it)
{
    output_of(catscope("export", "--to=cats", "-o", "out", project_file("tests/data/hpccg.cats")));
    const struct viewed viewed = view(read_file("out").data);
    ck_assert_int_eq(viewed.accesses, 123);
    ck_assert_int_eq(viewed.peak, 1638496);
    ck_assert_int_eq(viewed.blocks, 15);
    yajl_val summary = report("summary", "out");
    ck_assert_int_eq(integer(summary, "scopes"), 74);
    ck_assert_double_eq_tol(real(summary, "median_use_ratio"), 38.3333, 0.001);
    ck_assert_double_eq_tol(real(summary, "median_reuse_distance"), 4.4615, 0.001);
}

TEST(a_range_begins_with_what_is_open_and_live)
{
    /* gemm allocates three matrices of 64 KiB, and frees them only after its ninth access. */
    const char *text = output_of(catscope("export", "--to", "cats", "--from", "4", "--to", "6",
                                          project_file("tests/data/gemm.cats")));
    const struct viewed viewed = view(text);
    ck_assert_int_eq(viewed.accesses, 2);
    ck_assert_int_eq(viewed.peak, 3 * 65536);
    assert_lacks(outline(text), "D");
    yajl_val summary = report("summary", write_file("part.cats", text));
    ck_assert_int_eq(repairs(summary, "scopes_open_at_end"), 0);
    ck_assert_int_eq(repairs(summary, "exit_without_open_entry"), 0);
}

TEST(accesses_go_to_their_own_block_among_those_of_one_buffer)
{
    const char *trace =
        write_json("twins.cats", "{'events':["
                                 "{'type':'allocation','buffer_name':'n','buffer_id':10,'size':8},"
                                 "{'type':'allocation','buffer_name':'n','buffer_id':20,'size':8},"
                                 "{'type':'access','mode':'w','buffer_name':'n','buffer_id':20},"
                                 "{'type':'access','mode':'w','buffer_name':'n','buffer_id':10},"
                                 "{'type':'access','mode':'r','buffer_name':'n','buffer_id':20},"
                                 "{'type':'access','mode':'r','buffer_name':'n','buffer_id':10}]}");
    yajl_val events = member(json_of_run(catscope("export", "--to", "cats", trace)), "events");
    static const size_t block_of[] = {0, 1, 1, 0, 1, 0};
    for (size_t at = 2; at < COUNT_OF(block_of); at++)
        ck_assert_int_eq(integer(element(events, at), "buffer_id"),
                         integer(element(events, block_of[at]), "buffer_id"));
    ck_assert_int_eq(view(output_of(catscope("export", "--to", "cats", trace))).blocks, 2);
}

TEST(a_trace_that_would_make_the_viewer_throw_is_refused)
{
    const struct run run =
        catscope("export", "--to", "cats",
                 write_json("t.json", "[{'ph':'X','name':'a','pid':1,'ts':0,'dur':1}]"));
    ck_assert_int_eq(run.status, 1);
    ck_assert_str_eq(run.out, "");
    assert_contains(run.err, "without allocations");
}

#ifdef __x86_64__
TEST(a_lackey_log_keeps_its_peak_and_leaves_the_stack_out)
{
    output_of(catscope("export", "--to", "cats", "-o", "out", STENCIL_LOG));
    yajl_val summary = report("summary", "out");
    /* Five grids of 32 x 32 doubles, half of one, and four norms. */
    ck_assert_int_eq(integer(summary, "peak_bytes"), 5 * 8192 + 4096 + 32);
    ck_assert_int_eq(repairs(summary, "access_to_dead_id"), 0);
    yajl_val dead = row_with(report("buffers", "out"), "name", "dead");
    ck_assert_int_eq(integer(dead, "writes"), 1024);
    ck_assert_int_eq(integer(dead, "reads"), 0);
    yajl_val access = report("access", "out");
    ck_assert_int_eq(sum_of(access, "count", "function", "laplace", "mode", "write"), 4 * 30 * 30);
}
#endif
