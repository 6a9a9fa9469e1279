/* Reads what `catscope record --mode skeleton` writes. collect/formats/skeleton_log.h has the
 * layout. */
#ifndef IMPORT_RECORDED_SKELETON_RECORDING_H
#define IMPORT_RECORDED_SKELETON_RECORDING_H

#include "collect/formats/skeleton_log.h"
#include "import/input/input.h"
#include "import/recorded/replay/replay.h"

struct skeleton_outcome {
    struct replay_counts counts;
    bool has_end; /* if not, the recording is truncated */
    struct recording_end end;
};

/* The recording in a kept folder, which the caller frees; or NULL. */
char *recording_find(const char *folder);

/* Reads the start of a recording into an empty skeleton. Free that even if this fails. */
bool recording_read_skeleton(struct input *input, struct skeleton *skeleton);

/* Runs the skeleton on the rest of the input. */
bool recording_replay(struct input *input, const struct skeleton *skeleton,
                      const struct replay_visitor *visitor, struct skeleton_outcome *outcome);

#endif
