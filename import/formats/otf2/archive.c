/* Opens an archive, reads its definitions, and aligns the clocks once all events are read. */
#include "import/formats/otf2/archive.h"

#ifdef CAN_READ_OTF2

#include <inttypes.h>
#include <stdio.h>

#include "import/formats/otf2/files.h"

#define ANCHOR_SUFFIX ".otf2"

enum {
    LARGEST_ANCHOR = 1 << 20
};

/* Keeps libotf2's error message, which it would otherwise print. */
__attribute__((format(printf, 6, 0))) static OTF2_ErrorCode
keep_library_error(void *data, const char *file, uint64_t line, const char *function,
                   OTF2_ErrorCode code, const char *format, va_list arguments)
{
    (void)file;
    (void)line;
    (void)function;
    char text[ERROR_MESSAGE_SIZE] = "";
    if (format)
        vsnprintf(text, sizeof text, format, arguments);
    if (code > OTF2_SUCCESS)
        error_set(data, "%s: %s", OTF2_Error_GetDescription(code), text);
    return code;
}

bool otf_fail_in_library(struct otf_archive *archive, const char *what)
{
    return error_set(
        archive->error, "%s: libotf2 cannot read %s (%s)", bytes_string(&archive->path), what,
        archive->library_error.failed ? archive->library_error.message : "it gives no cause");
}

/* libotf2 finds the other files by the anchor's name, and does not notice a truncated anchor. */
static bool check_anchor(struct otf_archive *archive)
{
    const struct reading *reading = archive->reading;
    struct input *input = reading->input;
    input_need(input, LARGEST_ANCHOR);
    char *path = realpath(reading->path, NULL);
    /* A symlink named *.otf2 is not resolved: the other files may be symlinks beside it. */
    const char *anchor =
        slice_ends_with(slice_of(reading->path), ANCHOR_SUFFIX) ? reading->path : path;
    if (input_size_in_place(input) && anchor && slice_ends_with(slice_of(anchor), ANCHOR_SUFFIX))
        archive->stem = strndup(anchor, strlen(anchor) - strlen(ANCHOR_SUFFIX));
    free(path);
    if (!archive->stem)
        return error_set(archive->error,
                         "%s is the anchor of an OTF2 archive, which is read only in place: give "
                         "NAME.otf2, unpacked and beside NAME.def and NAME/",
                         input->name);

    if (!otf_anchor_is_whole(input->unread))
        return error_set(archive->error,
                         "%s: byte %zu: this OTF2 anchor file is cut short or damaged", input->name,
                         input->unread.length);
    return true;
}

static bool open_library(struct otf_archive *archive)
{
    bytes_printf(&archive->path, "%s" ANCHOR_SUFFIX, archive->stem);
    OTF2_Reader *library = archive->library = OTF2_Reader_Open(bytes_string(&archive->path));
    OTF2_FileSubstrate substrate;
    char *creator = NULL;
    if (!library || OTF2_Reader_SetSerialCollectiveCallbacks(library) != OTF2_SUCCESS ||
        OTF2_Reader_GetChunkSize(library, &archive->event_chunk_size,
                                 &archive->definition_chunk_size) != OTF2_SUCCESS ||
        OTF2_Reader_GetFileSubstrate(library, &substrate) != OTF2_SUCCESS ||
        OTF2_Reader_GetCreator(library, &creator) != OTF2_SUCCESS)
        return otf_fail_in_library(archive, "this anchor file");
    archive->in_plain_files = substrate == OTF2_SUBSTRATE_POSIX;
    archive->from_scorep = creator && slice_starts_with(slice_of(creator), "Score-P");
    archive->reader.from_eztrace = creator && strcasestr(creator, "EZTrace");
    free(creator);
    if (MIN(archive->event_chunk_size, archive->definition_chunk_size) < OTF2_CHUNK_SIZE_MIN ||
        MAX(archive->event_chunk_size, archive->definition_chunk_size) > OTF2_CHUNK_SIZE_MAX)
        return error_set(archive->error, "%s: this anchor file is damaged: no chunk has that size",
                         bytes_string(&archive->path));
    return true;
}

static bool read_global_definitions(struct otf_archive *archive)
{
    struct otf_reader *reader = &archive->reader;
    archive->path.length = 0;
    bytes_printf(&archive->path, "%s.def", archive->stem);
    const char *path = bytes_string(&archive->path);
    const struct otf_file file = otf_examine_file(path, archive->definition_chunk_size, false);
    if (file.state == OTF_FILE_UNREADABLE)
        return error_set_errno(archive->error, "cannot read %s, the archive's definitions", path);
    if (file.state == OTF_FILE_CUT)
        return error_set(archive->error,
                         "%s: byte %" PRIu64 ": the archive's definitions are cut short or damaged",
                         path, file.size);
    if (otf_read_definitions(archive->library, &reader->definitions) != OTF2_SUCCESS)
        return otf_fail_in_library(archive, "these definitions");
    if (reader->definitions.ticks_per_second == 0)
        return error_set(archive->error, "%s: the archive defines no clock", path);

    /* EZTrace 2.0 does not name itself as the creator. */
    const struct intern *texts = &reader->definitions.texts;
    reader->from_eztrace = reader->from_eztrace || intern_find(texts, slice_of("P#0T#0"));
    return true;
}

static void relate_clocks(struct otf_archive *archive)
{
    struct otf_reader *reader = &archive->reader;
    if (!reader->from_eztrace || archive->location_count == 0 || reader->rank_count < 2 ||
        otf_align_ranks(reader))
        return;
    sink_source(reader->sink)->unaligned = true;
    sink_warn(reader->sink,
              "%s: times cannot be compared across ranks: each has its own clock, and no barrier "
              "or all-to-all collective of all ranks was recorded to align them on",
              archive->reading->input->name);
}

bool otf_read_archive(const struct reading *reading)
{
    *sink_source(reading->sink) = (struct source){.clock = CLOCK_NS, .scopes = EVIDENCE_ALL};
    struct otf_archive archive = {
        .reading = reading,
        .error = reading->input->error,
        .callbacks = otf_new_event_callbacks(),
        .reader.sink = reading->sink,
        .reader.error = reading->input->error,
    };
    struct otf_reader *reader = &archive.reader;
    OTF2_Error_RegisterCallback(keep_library_error, &archive.library_error);
    if (check_anchor(&archive) && open_library(&archive) && read_global_definitions(&archive)) {
        otf_define_processes(reader);
        if (otf_read_locations(&archive)) {
            relate_clocks(&archive);
            otf_warn_of_unrecorded_sends(reader, reading->input->name);
        }
    }
    if (archive.library)
        OTF2_Reader_Close(archive.library);
    OTF2_Error_RegisterCallback(NULL, NULL);

    OTF2_EvtReaderCallbacks_Delete(archive.callbacks);
    otf_free_definitions(&reader->definitions);
    map_free(&reader->counter_levels);
    vec_free(&reader->memory_steps);
    alignment_free(&reader->alignment);
    bytes_free(&reader->scratch);
    bytes_free(&archive.path);
    free(archive.stem);
    return !archive.error->failed;
}

#endif
