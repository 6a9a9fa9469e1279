/* The merger of parts, shared by its two files. */
#ifndef IMPORT_COPY_MERGE_MERGE_H
#define IMPORT_COPY_MERGE_MERGE_H

#include "import/copy/merge/parts.h"
#include "import/sink/state.h"
#include "store/tables.h"

struct merger {
    struct sink *sink;
    bool same_processes;
    size_t parts_taken;
    struct map total_of_sample; /* (event, context) to its row + 1 */
    struct id_maps ids;         /* of the current part */
    uint64_t sequence_shift;    /* added to its memory events' sequence numbers */
};

/* Adds the tables of a part to the model, and fills `merger->ids`. */
void merge_tables(struct merger *merger, const struct model *part, struct slice variants);

void merge_forget_ids(struct merger *merger);

#endif
