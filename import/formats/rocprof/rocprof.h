/* rocprofv3's JSON and its rocpd database hold the same records, which these files share. */
#ifndef IMPORT_FORMATS_ROCPROF_ROCPROF_H
#define IMPORT_FORMATS_ROCPROF_ROCPROF_H

#include "base/map.h"
#include "import/formats/format.h"
#include "import/spool/spool.h"

/* Records with one correlation id are taken in this order. */
enum rocprof_kind {
    ROCPROF_MESSAGE, /* the text of a marker */
    ROCPROF_CALL,
    ROCPROF_KERNEL,
    ROCPROF_COPY,
    ROCPROF_MEMORY
};

/* Those that a record lacks are 0. */
enum rocprof_field {
    FIELD_START,
    FIELD_END,
    FIELD_THREAD,
    FIELD_CORRELATION,
    FIELD_DOMAIN,
    FIELD_OPERATION,
    FIELD_KERNEL,
    FIELD_AGENT, /* of a copy: where it goes */
    FIELD_SOURCE_AGENT,
    FIELD_STREAM,
    FIELD_QUEUE,
    FIELD_BYTES,
    FIELD_ADDRESS,
    FIELD_ALLOCATED,
    FIELD_COUNT
};

/* Their keys in the JSON. */
extern const char *const rocprof_fields[FIELD_COUNT];

struct rocprof_record {
    struct spool_key key;
    uint64_t fields[FIELD_COUNT];
    uint64_t args;
    enum rocprof_kind kind;
    uint32_t part;     /* which of the input's processes, each of which has its own ids */
    string_id name;    /* if 0, its kernel or its operation gives it */
    string_id message; /* of a marker */
};

enum rocprof_table {
    NAME_OF_KERNEL,
    NAME_OF_OPERATION, /* by map_key(domain, operation) */
    CAPACITY_OF_AGENT,
    GPU_OF_AGENT /* its index + 1; 0 for a processor */
};

/* Records wait in a spool, which brings each call together with the work that it launched. */
struct rocprof_reader {
    const struct reading *reading;
    struct sink *sink;
    struct spool *records;
    struct map definitions;
    VEC(process_id) processes; /* by part */
    struct bytes args;         /* of the next record */
};

/* records.c. Definitions and records belong to the latest part, and may come in any order. */

void rocprof_begin_part(struct rocprof_reader *reader);
void rocprof_describe_part(struct rocprof_reader *reader, uint64_t pid, struct slice command,
                           struct slice host);
void rocprof_define(struct rocprof_reader *reader, enum rocprof_table table, uint64_t id,
                    uint64_t value);
void rocprof_add(struct rocprof_reader *reader, struct rocprof_record *record);

/* Sets the error, and returns false, if the user has asked to stop. */
bool rocprof_report_progress(const struct rocprof_reader *reader, const char *stage, uint64_t done,
                             uint64_t total);

/* Reports all records to the sink. */
void rocprof_finish(struct rocprof_reader *reader);

/* json.c and database.c */

void rocprof_read_json(struct rocprof_reader *reader);
void rocprof_read_database(struct rocprof_reader *reader);

#endif
