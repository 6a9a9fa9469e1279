/*
 * Checks whether a file of an OTF2 archive is complete. libotf2 does not notice truncation: it
 * reads on into stale buffer contents, and may invent records or never end.
 */
#ifndef IMPORT_FORMATS_OTF2_FILES_H
#define IMPORT_FORMATS_OTF2_FILES_H

#include "base/error.h"
#include "base/slice.h"

enum otf_file_state {
    OTF_FILE_WHOLE,
    OTF_FILE_CUT,
    OTF_FILE_UNREADABLE /* errno says why */
};

struct otf_file {
    enum otf_file_state state;
    uint64_t size;
    uint64_t events; /* of an event file: how many are there in full, and so safe to read */
};

/* Looks at the last chunk of a file of events or of definitions. The anchor gives `chunk_size`. */
struct otf_file otf_examine_file(const char *path, uint64_t chunk_size, bool holds_events);

/* Whether an anchor has its end mark, and room for as many properties as it claims to have. */
bool otf_anchor_is_whole(struct slice anchor);

#endif
