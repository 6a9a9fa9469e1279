/* Reads the events a location at a time, so that only one file is open, and one chunk in memory. */
#include "import/formats/otf2/archive.h"

#ifdef CAN_READ_OTF2

#include <errno.h>
#include <inttypes.h>

#include "base/number.h"
#include "import/formats/otf2/files.h"

enum {
    EVENTS_BETWEEN_REPORTS = 1 << 15,
    /* A full disk may truncate the file of every rank. */
    MOST_FILES_LISTED = 8
};

static const struct repair_kind other_record = {
    "unsupported_record",
    "records are of kinds that are not shown (one-sided transfers, locks, tasks, I/O); skipped"};
static const struct repair_kind incomplete = {
    "location_incomplete", "threads or streams have a file that is missing or cut short"};

/* Makes a file of the current location the one that messages name, and examines it. */
static struct otf_file select_file(struct otf_archive *archive, bool holds_events)
{
    archive->library_error.failed = false;
    archive->path.length = 0;
    bytes_printf(&archive->path, "%s/%" PRIu64 ".%s", archive->stem,
                 archive->reader.cursor.location->id, holds_events ? "evt" : "def");
    if (!archive->in_plain_files)
        return (struct otf_file){.state = OTF_FILE_WHOLE, .events = UNKNOWN};
    return otf_examine_file(
        bytes_string(&archive->path),
        holds_events ? archive->event_chunk_size : archive->definition_chunk_size, holds_events);
}

/* Call it while errno is still that of otf_examine_file(). */
static void note_loss(struct otf_archive *archive, struct otf_file file, const char *consequence)
{
    struct error loss = {0};
    const char *path = bytes_string(&archive->path);
    if (file.state == OTF_FILE_UNREADABLE)
        error_set_errno(&loss, "cannot read %s", path);
    else
        error_set(&loss, "%s: byte %" PRIu64 ": the file is cut short or damaged", path, file.size);
    error_set(&archive->first_loss, "%s", loss.message);
    if (archive->incomplete_count++ < MOST_FILES_LISTED)
        sink_warn(archive->reader.sink, "%s; %s", loss.message, consequence);
    sink_repair(archive->reader.sink, &incomplete, 1);
    sink_source(archive->reader.sink)->cut = true;
}

/*
 * Local definitions map the location's ids to global ones, and correct its clock. Returns whether
 * its events can be interpreted.
 */
static bool read_local_definitions(struct otf_archive *archive)
{
    const struct otf_file file = select_file(archive, false);
    if (file.state == OTF_FILE_UNREADABLE && errno == ENOENT && !archive->from_scorep)
        return true;
    if (file.state != OTF_FILE_WHOLE) {
        note_loss(archive, file, "the events that depend on it are left out");
        return false;
    }
    OTF2_DefReader *definitions =
        OTF2_Reader_GetDefReader(archive->library, archive->reader.cursor.location->id);
    uint64_t count;
    if (!definitions ||
        OTF2_Reader_ReadAllLocalDefinitions(archive->library, definitions, &count) != OTF2_SUCCESS)
        otf_fail_in_library(archive, "these definitions");
    if (definitions)
        OTF2_Reader_CloseDefReader(archive->library, definitions);
    return !archive->error->failed;
}

static bool report_progress(struct otf_archive *archive, uint64_t events_done, uint64_t events)
{
    enum {
        STEPS_PER_LOCATION = 1000
    };
    const uint64_t done = archive->locations_read * STEPS_PER_LOCATION +
                          events_done * STEPS_PER_LOCATION / MAX(events, 1);
    return archive->reading->progress("reading", done,
                                      archive->location_count * STEPS_PER_LOCATION) ||
           error_set(archive->error, "interrupted");
}

/* Reads the `count` events that the file holds; or all, if that is UNKNOWN. */
static void read_events(struct otf_archive *archive, OTF2_EvtReader *events, uint64_t count)
{
    struct otf_reader *reader = &archive->reader;
    uint64_t done = 0;
    reader->records_taken = 0;
    while (done < count && report_progress(archive, done, count)) {
        const uint64_t wanted = MIN(count - done, EVENTS_BETWEEN_REPORTS);
        uint64_t got = 0;
        const OTF2_ErrorCode status =
            OTF2_Reader_ReadLocalEvents(archive->library, events, wanted, &got);
        done += got;
        if (status != OTF2_SUCCESS)
            otf_fail_in_library(archive, label_printf("event %" PRIu64, done + 1).text);
        else if (reader->time_out_of_range)
            error_set(archive->error, "%s: a time before event %" PRIu64 " is out of range",
                      bytes_string(&archive->path), done + 1);
        else if (got < wanted && count != UNKNOWN)
            error_set(archive->error,
                      "%s: the file is damaged: it ends after %" PRIu64 " of %" PRIu64 " events",
                      bytes_string(&archive->path), done, count);
        if (got < wanted || archive->error->failed)
            break;
    }
    archive->events_read += done;
    sink_count_records(reader->sink, done);
    sink_repair(reader->sink, &other_record, done - MIN(done, reader->records_taken));
}

static void read_event_file(struct otf_archive *archive)
{
    struct otf_cursor *cursor = &archive->reader.cursor;
    const struct otf_file file = select_file(archive, true);
    if (file.state == OTF_FILE_UNREADABLE && cursor->location->location.declared_events == 0)
        return;
    if (file.state != OTF_FILE_WHOLE)
        note_loss(archive, file,
                  file.events ? "everything before is imported" : "its events are left out");
    if (file.events == 0)
        return;

    OTF2_EvtReader *events = OTF2_Reader_GetEvtReader(archive->library, cursor->location->id);
    if (!events) {
        otf_fail_in_library(archive, "these events");
        return;
    }
    OTF2_Reader_RegisterEvtCallbacks(archive->library, events, archive->callbacks,
                                     &archive->reader);
    read_events(archive, events, file.events);
    OTF2_Reader_CloseEvtReader(archive->library, events);
}

static void read_location(struct otf_archive *archive, const struct otf_definition *location)
{
    struct otf_reader *reader = &archive->reader;
    struct otf_cursor *cursor = &reader->cursor;
    if (cursor->process != location->location.process)
        reader->memory_steps.count = 0;
    *cursor = (struct otf_cursor){
        .location = location,
        .process = location->location.process,
        .track = otf_track_of(reader, location),
    };
    if (read_local_definitions(archive))
        read_event_file(archive);
    vec_free(&cursor->calls);
    bytes_free(&cursor->args);
    map_free(&cursor->track_of_metric);
    map_free(&cursor->peers_of_communicator);
    archive->locations_read++;
}

/* By process, with its metrics first, since they show where its threads allocate. */
static int compare_locations(const void *a, const void *b)
{
    const struct otf_definition *left = *(const struct otf_definition *const *)a;
    const struct otf_definition *right = *(const struct otf_definition *const *)b;
    const int left_later = left->location.type != OTF2_LOCATION_TYPE_METRIC;
    const int right_later = right->location.type != OTF2_LOCATION_TYPE_METRIC;
    return FIRST_ORDER(COMPARE(left->location.process, right->location.process),
                       COMPARE(left_later, right_later), COMPARE(left->id, right->id));
}

/* EZTrace's ranks are aligned on each other's collectives, so one reader takes them all. */
static bool is_ours(const struct otf_archive *archive, const struct otf_definition *location,
                    process_id processes)
{
    const struct share share = archive->reading->share;
    if (share.count == 0 || archive->reader.from_eztrace)
        return share.index == 0;
    return share_of_place(share.count, location->location.process - 1, processes) == share.index;
}

bool otf_read_locations(struct otf_archive *archive)
{
    process_id processes = 0;
    vec_each (const struct otf_definition, definition, &archive->reader.definitions.all)
        if (definition->kind == OTF_LOCATION)
            processes = MAX(processes, definition->location.process);

    VEC(const struct otf_definition *) locations = {0};
    vec_each (const struct otf_definition, definition, &archive->reader.definitions.all) {
        if (definition->kind != OTF_LOCATION || !is_ours(archive, definition, processes))
            continue;
        vec_push(&locations, definition);
        OTF2_Reader_SelectLocation(archive->library, definition->id);
    }
    vec_sort(&locations, compare_locations);
    archive->location_count = locations.count;
    if (locations.count == 0)
        return true;

    if (OTF2_Reader_OpenDefFiles(archive->library) != OTF2_SUCCESS ||
        OTF2_Reader_OpenEvtFiles(archive->library) != OTF2_SUCCESS)
        otf_fail_in_library(archive, "the files of its locations");
    for (size_t at = 0; at < locations.count && !archive->error->failed; at++)
        read_location(archive, locations.items[at]);
    vec_free(&locations);
    if (archive->incomplete_count && archive->events_read == 0 && !archive->reading->share.count)
        error_set(archive->error, "%s", archive->first_loss.message);
    return !archive->error->failed;
}

#endif
