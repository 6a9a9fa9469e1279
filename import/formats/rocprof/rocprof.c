/* The output of AMD's rocprofv3, as JSON or as a rocpd database. */
#include "import/formats/rocprof/rocprof.h"

#include "import/formats/common/sqlite_file.h"
#include "import/input/json.h"

enum {
    SPOOL_BUDGET = 16 << 20
};

static enum confidence probe(struct slice head)
{
    const bool matches =
        slice_starts_with(head, SQLITE_MAGIC)
            ? slice_find(head, "rocpd_") != NULL
            : json_first_byte(head) == '{' && slice_find(head, "\"rocprofiler-sdk-tool\"");
    return matches ? CERTAIN : NO_MATCH;
}

static bool read_trace(const struct reading *reading)
{
    *sink_source(reading->sink) = (struct source){.clock = CLOCK_NS, .scopes = EVIDENCE_ALL};
    sink_ignore_arrival_order(reading->sink);
    struct rocprof_reader reader = {
        .reading = reading,
        .sink = reading->sink,
        .records = spool_create(sizeof(struct rocprof_record), SPOOL_BUDGET, reading->input->error),
    };
    if (slice_starts_with(reading->input->unread, SQLITE_MAGIC))
        rocprof_read_database(&reader);
    else
        rocprof_read_json(&reader);
    rocprof_finish(&reader);

    spool_close(reader.records);
    map_free(&reader.definitions);
    vec_free(&reader.processes);
    bytes_free(&reader.args);
    return !reading->input->error->failed;
}

const struct format rocprof_format = {
    .name = "rocprof",
    .description = "AMD's rocprofv3, as JSON or as a rocpd database",
    .probe = probe,
    .read = read_trace,
};
