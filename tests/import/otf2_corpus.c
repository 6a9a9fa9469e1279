/* Real OTF2 archives, against the values that a separate script found with otf2-print. */
#include "import/formats/otf2/reader.h"
#include "tests/import/expected.h"
#include "tests/support/stores.h"
#include "tests/support/test.h"

#ifdef CAN_READ_OTF2

static const char *const traces[] = {
    "otf2/scorep-ping-pong-papi", "otf2/scorep-stencil4d-32",    "otf2/scorep-hip-memory",
    "otf2/eztrace-halo-1",        "otf2/eztrace-halo-2",         "otf2/eztrace-halo-4",
    "otf2/eztrace-openmp",        "otf2/eztrace-pthread-memory",
};

TABLE_TEST(counts_and_times_match, traces)
{
    yajl_val expected = expected_for(traces[row]);
    yajl_val records = member(expected, "records");
    int64_t record_count = 0;
    for (size_t at = 0; at < records->u.object.len; at++)
        record_count += records->u.object.values[at]->u.number.i;
    yajl_val summary = report("summary", corpus(traces[row]));
    ck_assert_str_eq(string(summary, "format"), "otf2");
    ck_assert(!boolean(summary, "cut"));
    ck_assert_uint_eq(count_of(member(summary, "warnings")), 0);
    ck_assert_int_eq(integer(summary, "events"), record_count);
    ck_assert_int_eq(integer(summary, "scopes"), integer(records, "ENTER"));
    ck_assert_int_eq(repairs(summary, "unsupported_record"), 0);
    ck_assert_int_eq(repairs(summary, "receive_without_send"), 0);
    if (member(expected, "messages_sent")) {
        ck_assert_int_eq(integer(summary, "messages"), integer(expected, "messages_sent"));
        ck_assert_int_eq(integer(summary, "message_bytes"), integer(expected, "bytes_sent"));
    } else {
        ck_assert(is_null(summary, "messages"));
    }

    yajl_val profile = report("profile", corpus(traces[row]));
    yajl_val top = member(expected, "top3_name_ticks_calls");
    for (size_t at = 0; at < count_of(top); at++) {
        yajl_val found = row_with(profile, "name", element(element(top, at), 0)->u.string);
        const double ticks = (double)element(element(top, at), 1)->u.number.i;
        const int64_t calls = element(element(top, at), 2)->u.number.i;
        ck_assert_int_eq(integer(found, "calls"), calls);
        /* Each end of a call is rounded to a nanosecond. */
        ck_assert_double_eq_tol((double)integer(found, "inclusive"),
                                ticks * 1e9 / (double)integer(expected, "ticks_per_second"),
                                (double)calls);
    }
}

TEST(halo_exchange_is_a_ring_of_aligned_ranks)
{
    struct store *store = imported(corpus("otf2/eztrace-halo-4"));
    yajl_val messages = report("messages", "imported.catsdb");
    ck_assert_uint_eq(count_of(messages), 8);
    for (int rank = 0; rank < 4; rank++)
        for (int step = 1; step < 4; step += 2)
            row_with(messages, "from", formatted("%d", rank), "to",
                     formatted("%d", (rank + step) % 4), "count", "10", "bytes", "10240");

    /* Each step makes nine calls, and ends with an Allreduce that nobody leaves before all come. */
    for (uint64_t step = 0; step < 10; step++) {
        struct interval shared = WHOLE_TRACE;
        for (uint64_t rank = 0; rank < 4; rank++) {
            const track_id track = track_named(store, rank, formatted("P#%dT#0", (int)rank));
            struct series calls = store_series(store, SERIES_SPANS, track, 1);
            union item item;
            ck_assert(series_get(&calls, step * 9 + 8, &item));
            shared = (struct interval){MAX(shared.start, item.when.start),
                                       MIN(shared.end, item.when.end)};
        }
        ck_assert_uint_le(shared.start, shared.end);
    }
}

TEST(stencil_has_hosts_and_matches_every_message)
{
    const char *trace = corpus("otf2/scorep-stencil4d-32/traces.otf2");
    ck_assert_int_eq(repairs(report("summary", trace), "send_without_receive"), 0);
    yajl_val profile = report("profile", trace, "--track", "host:quartz2");
    row_with(profile, "name", "MPI_Send", "kind", "communication", "calls", "256");
    row_with(profile, "name", "MPI_Waitall", "kind", "sync");
}

TEST(papi_counters_end_at_their_last_values)
{
    const char *trace = "otf2/scorep-ping-pong-papi";
    yajl_val metrics = member(expected_for(trace), "last_metric_value_per_location");
    struct store *store = imported(corpus(trace));
    for (size_t at = 0; at < metrics->u.object.len; at++) {
        for (int rank = 0; rank < 2; rank++) {
            const char *name = formatted("%s (Master thread)", metrics->u.object.keys[at]);
            struct series series =
                store_series(store, SERIES_COUNTER, track_named(store, rank, name), 0);
            union item last;
            ck_assert(series_get(&series, series.root.count - 1, &last));
            ck_assert_int_eq((int64_t)level_to_double(last.level.value),
                             integer(metrics->u.object.values[at], formatted("%d", rank)));
        }
    }
}

TEST(hip_allocations_and_kernels_find_their_devices)
{
    const char *trace = "otf2/scorep-hip-memory";
    yajl_val expected = expected_for(trace);
    const struct model *model = store_model(imported(corpus(trace)));
    for (space_id id = 1; id <= 2; id++) {
        ck_assert_str_eq(model_string(model, model_space(model, id)->name),
                         formatted("gpu:%d", id - 1));
        ck_assert_int_eq(model_space(model, id)->peak,
                         integer(member(expected, "max_memory_metric"), "HIP Memory"));
    }
    ck_assert_int_eq(sum_of(report("buffers", corpus(trace)), "bytes", NULL),
                     integer(member(expected, "size_attributes"), "ALLOCATION_SIZE_sum"));
    ck_assert_uint_eq(count_of(report("buffers", corpus(trace), "--at", "end")), 0);
    yajl_val second = report("profile", corpus(trace), "--track", "gpu:1");
    ck_assert_uint_eq(count_of(second), 1);
    assert_contains(string(row_with(second, "kind", "kernel"), "name"), "light_kernel");
}

TEST(eztrace_arguments_give_the_heap)
{
    const char *trace = "otf2/eztrace-pthread-memory";
    yajl_val heap = member(expected_for(trace), "heap_malloc_free_only");
    yajl_val summary = report("summary", corpus(trace));
    /* The script leaves out three calloc(22, 16) and three reallocs, of which 128 bytes stay. */
    ck_assert_int_eq(integer(summary, "allocations"), integer(heap, "allocs") + 6);
    ck_assert_int_eq(integer(summary, "peak_bytes"),
                     integer(heap, "peak_bytes") + 3 * 22 * 16 + 128);
}

TEST(eztrace_openmp_regions_have_their_kinds)
{
    yajl_val profile = report("profile", corpus("otf2/eztrace-openmp"));
    row_with(profile, "name", "OpenMP Parallel", "kind", "parallel");
    row_with(profile, "name", "OpenMP critical", "kind", "sync");
}

#endif
