/*
 * Finds a shift for each of several clocks from causality: no rank leaves an all-to-all collective
 * before all have entered, and no receive ends before its send began.
 *
 *   meetings.c ─▶ a sample of each process's parts, sorted by meeting ─▶ shifts.c
 *
 * The result does not depend on the order in which processes are noted.
 */
#ifndef IMPORT_ANALYSIS_CLOCKS_ALIGNMENT_H
#define IMPORT_ANALYSIS_CLOCKS_ALIGNMENT_H

#include "base/map.h"
#include "base/vec.h"
#include "import/spool/spool.h"

enum meeting_role {
    MEETING_COLLECTIVE, /* it waits for all the others */
    MEETING_SEND,
    MEETING_RECEIVE
};

/* A process's part in a collective or message. The nth parts on one channel are one meeting. */
struct meeting_part {
    uint64_t channel; /* a communicator, or the ranks and tag of a message */
    uint64_t role;
    uint64_t clock; /* any number that identifies it */
    uint64_t rank;
    uint64_t thread;
    int64_t begin; /* of the call, on that clock */
    int64_t end;
};

/* It sorts by meeting, and then the shortest call first. */
struct sampled_part {
    struct spool_key key;
    struct meeting_part part;
    uint64_t priority; /* the lowest are kept */
};

/* A zeroed one is empty. */
struct alignment {
    struct spool *parts; /* NULL until there is one */

    /* Of the current process. */
    VEC(struct sampled_part) sample;
    struct map rounds;            /* so far, by channel and role */
    struct map thread_of_channel; /* + 1; UINT64_MAX if there are several */
};

struct clock_shift {
    uint64_t clock;
    int64_t shift;
    int64_t suspected; /* of a clock that is left alone: the shift that its collectives suggest */
};

typedef VEC(struct clock_shift) clock_shifts;

/* meetings.c */

/* Note all the parts of one process, each thread's in order, and then end the process. */
void alignment_note(struct alignment *alignment, struct meeting_part part);
void alignment_end_process(struct alignment *alignment, struct error *error);

/* These move the sample from one alignment to another. */
bool alignment_take(struct alignment *alignment, struct sampled_part *part);
void alignment_add(struct alignment *alignment, const struct sampled_part *part,
                   struct error *error);

void alignment_free(struct alignment *alignment);

/* shifts.c */

enum clock_trust {
    CLOCKS_UNRELATED,
    CLOCKS_SYNCHRONISED /* a clock is left alone unless it violates causality */
};

/* Consumes the sample. Gives a shift for each clock that met another; the caller frees them. */
clock_shifts alignment_solve(struct alignment *alignment, enum clock_trust trust);

#endif
