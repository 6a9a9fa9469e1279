/* The processes and threads of a perf trace, and the PERF_RECORD lines that describe them. */
#ifndef IMPORT_FORMATS_PERF_TASKS_H
#define IMPORT_FORMATS_PERF_TASKS_H

#include "base/bytes.h"
#include "import/formats/perf/line.h"
#include "import/formats/perf/mappings.h"

/* Set `sink`, and zero the rest. */
struct perf_tasks {
    struct sink *sink;
    struct intern pids;
    VEC(struct mappings) processes; /* by id in `pids` - 1 */
    uint64_t first_mapping_pid;
    bool processes_mixed; /* several have mappings, but the samples do not say whose they are */
    struct bytes name;
};

/* The track of a sample, which takes the name of its latest comm. */
track_id perf_tasks_track(struct perf_tasks *tasks, const struct perf_heading *heading);

/* The mappings of a sample's process, valid until the next call. No pid means one process. */
struct mappings *perf_tasks_process(struct perf_tasks *tasks, struct slice pid);

/* Follows mappings, forks and execs, and counts losses. Other records are passed over. */
void perf_tasks_take_record(struct perf_tasks *tasks, const struct perf_heading *heading);

/* Declares the regions, and releases the memory. */
void perf_tasks_finish(struct perf_tasks *tasks);

#endif
