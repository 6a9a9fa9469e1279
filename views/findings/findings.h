/* What to change in the traced program, where, and the gain. See docs/findings.md. */
#ifndef VIEWS_FINDINGS_FINDINGS_H
#define VIEWS_FINDINGS_FINDINGS_H

#include "base/number.h"
#include "views/data/query.h"

/* Findings of equal gain rank in this order. */
enum finding_kind {
    FINDING_UNUSED,
    FINDING_WRITE_ONLY,
    FINDING_EARLY_ALLOCATION,
    FINDING_LATE_FREE,
    FINDING_IDLE_GAP,
    FINDING_OVERSIZED,
    FINDING_LEAK,
    FINDING_REUSABLE,
    FINDING_ALLOCATION_IN_LOOP,
    FINDING_DEAD_STORE,
    FINDING_FUSABLE_LOOPS,
    FINDING_LOOP_INVARIANT,
    FINDING_STRIDED,
    FINDING_TILE,
    FINDING_PARTIAL_STRUCT,
    FINDING_INDIRECT,
    FINDING_TRANSFER,
    FINDING_IMBALANCE,
    FINDING_OVERLAP,
    FINDING_BINDING,
    FINDING_GPU_IDLE,
    FINDING_KIND_COUNT
};

enum gain_unit {
    GAIN_PEAK_BYTES,
    GAIN_TRAFFIC_BYTES,
    GAIN_TIME, /* on the store's clock */
    GAIN_ALLOCATIONS,
    GAIN_UNIT_COUNT
};

/* An interval in which a fix frees its buffer, except for at most `kept` bytes. */
struct freed_interval {
    struct interval when;
    uint64_t kept;
};

typedef VEC(struct freed_interval) freed_interval_list;

struct peak {
    uint64_t bytes;
    position at;
};

/* What a model of the caches expects a change to a loop to save. */
struct time_gain {
    bool is_known;
    double nanoseconds; /* of processor time; 0 if the trace does not measure that */
    double share;       /* of the run's */
};

static inline void time_gain_add(struct time_gain *sum, struct time_gain more)
{
    *sum = (struct time_gain){sum->is_known || more.is_known, sum->nanoseconds + more.nanoseconds,
                              MIN(sum->share + more.share, 1)};
}

/* Some lines of one scope, with all that they call. A zeroed one is the whole program. */
struct stretch {
    context_id scope;
    uint32_t first_line;
    uint32_t last_line;   /* 0 for no limit */
    context_id except[2]; /* scopes that are left out, with all within them */
};

/* Shared by the members of a bundle: findings that one change fixes (bundle.h). */
struct bundle {
    uint32_t number; /* 0 for a finding that stands alone */
    uint64_t gain;   /* of all together; may be UNKNOWN */
    double share;
    struct time_gain time;
};

struct finding {
    enum finding_kind kind;
    const char *caveat;     /* why it is only a hint, in static storage; NULL if it is exact */
    buffer_id buffer;       /* 0 if it is about none */
    buffer_id other_buffer; /* whose storage `buffer` could reuse */
    site_id site;           /* the allocation, the access or the first loop */
    site_id other_site;     /* the second loop, or where the allocation or free should go */
    struct label subject;   /* the buffers or scopes, in a few words */
    struct label ranks;     /* for which it holds, if not for all that have the buffer */
    site_id caller;         /* under which it holds, if not under all */
    struct bytes message;   /* what was seen; NUL-terminated, like the texts below */
    struct bytes advice;
    struct bytes shared_advice; /* for its bundle; empty if it cannot be bundled */
    struct bytes brief;         /* its line in a bundle; empty if its name is enough */

    enum gain_unit unit;
    uint64_t gain; /* of this fix alone; may be UNKNOWN */
    double share;  /* of the unit's total, from 0 to 1 */
    struct time_gain time;
    double rank;        /* its share of the time where that is known, or else `share` */
    uint64_t peak_gain; /* set if a traffic finding ranks by its gain in peak; else 0 */
    uint64_t peak_cost; /* the most that the fix could add to the peak */
    struct bundle bundle;
    uint32_t group;         /* the same for fixes that lower the peak only together; else 0 */
    uint64_t joint_gain;    /* of that group */
    uint64_t joint_peak;    /* with it, and the fixes that gain alone */
    uint64_t peak_with_all; /* for a report to fill in; else 0 */
    bool needs_group;       /* it is dropped unless a group needs it */
    bool minor;             /* about the runtime, or very uncertain: listed only with --all */
    bool is_repeat;         /* of one about a process with a higher peak, so it is dropped */
    context_id loops[2];    /* those that it changes */
    struct stretch idle;    /* the code that would run without its buffer */

    /* Where the evidence is. */
    context_id context;
    track_id track;
    position at;

    freed_interval_list freed_intervals; /* in order; empty unless the fix changes the footprint */
};

typedef VEC(struct finding) finding_list;

/*
 * Applies every rule to a query's range and tracks, and ranks what they find. Without `all`, it
 * leaves out minor and small findings. Release the result with findings_free().
 */
finding_list findings_compute(struct store *store, const struct query *query);
void findings_free(finding_list *findings);

/* The space with the highest footprint in a query's range and processes, and that peak; or 0. */
space_id findings_peak(struct store *store, const struct query *query, struct peak *peak);

/* Says what the rules leave out, in a job too wide or a run too long for them; else it is empty. */
struct label findings_coverage(const struct model *model, const struct query *query);

/* The names that reports use: "late-free", "peak_bytes", and "exact" or "hint". */
const char *finding_kind_name(enum finding_kind kind);
const char *gain_unit_name(enum gain_unit unit);
const char *finding_evidence_name(const struct finding *finding);

/* The gain as text, with its unit: "8.0 KiB peak", "3 allocations"; "unknown" if it is. */
struct label finding_gain_label(const struct model *model, const struct finding *finding);

/* Appends three lines of sentences: what was seen, what to do, and the gain with its evidence. */
void finding_explain(const struct model *model, const struct finding *finding, struct bytes *out);

/* Appends the last of those lines. */
void finding_explain_gain(const struct model *model, const struct finding *finding,
                          struct bytes *out);

#endif
