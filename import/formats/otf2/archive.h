/* An open archive: libotf2's side of the reading. */
#ifndef IMPORT_FORMATS_OTF2_ARCHIVE_H
#define IMPORT_FORMATS_OTF2_ARCHIVE_H

#include "import/formats/otf2/reader.h"

#ifdef CAN_READ_OTF2

struct otf_archive {
    const struct reading *reading;
    struct error *error;
    char *stem; /* the anchor's path without its suffix */
    OTF2_Reader *library;
    struct error library_error; /* libotf2's first error since this was cleared */
    OTF2_EvtReaderCallbacks *callbacks;
    uint64_t event_chunk_size;
    uint64_t definition_chunk_size;
    bool in_plain_files; /* rather than in SIONlib containers, which cannot be examined */
    bool from_scorep;
    size_t location_count;
    size_t locations_read;
    uint64_t events_read;
    size_t incomplete_count;
    struct error first_loss;
    struct bytes path; /* of the file that is being read */
    struct otf_reader reader;
};

/* Translates the archive whose anchor `reading` has opened. */
bool otf_read_archive(const struct reading *reading);

/* Translates the events of every location. A missing file is skipped; a damaged one fails. */
bool otf_read_locations(struct otf_archive *archive);

/* Sets the error to libotf2's message about `what` in the current file. Returns false. */
bool otf_fail_in_library(struct otf_archive *archive, const char *what);

#endif
#endif
