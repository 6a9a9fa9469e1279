/* Reads the chunks of one log in the order of the run: the tail, wherever it lies, comes last. */
#ifndef IMPORT_RECORDED_LOG_CHUNKS_H
#define IMPORT_RECORDED_LOG_CHUNKS_H

#include "import/recorded/log/reader.h"

enum log_outcome {
    LOG_WHOLE, /* a last chunk that is cut short is what a kill leaves, and no damage */
    LOG_DAMAGED,
    LOG_TAIL_DAMAGED
};

/* `input` stands after the header. At damage it stops, and stands before the damaged chunk. */
enum log_outcome log_read_chunks(struct log_process *process, struct input *input,
                                 unsigned version);

#endif
