/* The SQLite export of Nsight Systems. */
#include "base/alloc.h"
#include "import/formats/nsys/reader.h"

static enum confidence probe(struct slice head)
{
    if (!slice_starts_with(head, SQLITE_MAGIC))
        return NO_MATCH;
    /* The list of tables may lie beyond the head. */
    return slice_find(head, "StringIds") ? LIKELY : POSSIBLE;
}

#ifdef HAVE_SQLITE3

static void count_unknown_tables(struct nsys_reader *reader)
{
    /* Those from ANALYSIS_DETAILS on repeat the others, or describe the profiler and the system. */
    sqlite_count_unknown_tables(
        reader->reading, reader->database,
        WORDS("NVTX_EVENTS", "CUPTI_ACTIVITY_KIND_RUNTIME", "CUPTI_ACTIVITY_KIND_KERNEL",
              "CUPTI_ACTIVITY_KIND_GRAPH_TRACE", "CUPTI_ACTIVITY_KIND_MEMCPY",
              "CUPTI_ACTIVITY_KIND_MEMSET", "CUDA_GPU_MEMORY_USAGE_EVENTS", "OSRT_API",
              "CUBLAS_EVENTS", "CUDNN_EVENTS", "MPI_P2P_EVENTS", "MPI_START_WAIT_EVENTS",
              "MPI_COLLECTIVES_EVENTS", "MPI_OTHER_EVENTS", "COMPOSITE_EVENTS", "ANALYSIS_DETAILS",
              "MPI_COMMUNICATORS", "CUPTI_ACTIVITY_KIND_SYNCHRONIZATION",
              "CUPTI_ACTIVITY_KIND_CUDA_EVENT", "CUPTI_ACTIVITY_KIND_OVERHEAD", "CUDA_GRAPH_",
              "PROFILER_OVERHEAD", "DIAGNOSTIC_EVENT", "SCHED_EVENTS"));
}

static bool read_trace(const struct reading *reading)
{
    static void (*const steps[])(struct nsys_reader * reader) = {
        nsys_read_ranges,    nsys_read_runtime_calls, nsys_read_library_calls, nsys_read_kernels,
        nsys_read_transfers, nsys_read_allocations,   nsys_read_capacities,    nsys_read_samples,
        nsys_label_tracks,   count_unknown_tables,
    };
    *sink_source(reading->sink) = (struct source){.clock = CLOCK_NS};
    sink_ignore_arrival_order(reading->sink);
    struct nsys_reader reader = {
        .reading = reading,
        .sink = reading->sink,
        .error = reading->input->error,
        .step_count = COUNT_OF(steps),
    };
    nsys_open(&reader);
    for (; reader.steps_done < reader.step_count && !reader.error->failed; reader.steps_done++)
        steps[reader.steps_done](&reader);
    nsys_close(&reader);

    map_free(&reader.process_of_id);
    map_free(&reader.track_of_thread);
    map_free(&reader.named_by_program);
    map_free(&reader.args_of_hash);
    map_free(&reader.name_of_kernel);
    bytes_free(&reader.name);
    bytes_free(&reader.args);
    return !reader.error->failed;
}

#else

static bool read_trace(const struct reading *reading)
{
    return sqlite_refuse_input(reading, "Nsight Systems exports");
}

#endif

const struct format nsys_format = {
    .name = "nsys",
    .description = "Nsight Systems, exported with `nsys export --type sqlite`",
    .probe = probe,
    .read = read_trace,
};
