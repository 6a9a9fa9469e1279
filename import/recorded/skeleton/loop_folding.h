/*
 * Folds loops on their way to the sink. Events wait on a tape, and an iteration that repeats the
 * one before it, with each address a constant step further, only raises that one's count. Inner
 * loops are folded first, so a whole nest ends up as one body.
 *
 * A loop whose iterations are not all alike has several stretches. Long ones go to the sink as
 * folds, and short ones are spelt out again.
 */
#ifndef IMPORT_RECORDED_SKELETON_LOOP_FOLDING_H
#define IMPORT_RECORDED_SKELETON_LOOP_FOLDING_H

#include "import/sink/sink.h"

enum {
    /* The iterations that make a stretch worth a fold. A few may fit a stride by chance. */
    LONG_STRETCH = 8
};

enum mark_kind {
    MARK_CALL,
    MARK_RETURN,
    MARK_LOOP,
    MARK_STRETCH, /* of the innermost open loop; its first iteration follows */
    MARK_LOOP_END,
    MARK_ACCESS,
    MARK_BYTES,    /* an access to every byte of a range */
    MARK_HAND_OVER /* untraced code may use the block at this address */
};

struct mark {
    enum mark_kind kind;
    site_id site;
    site_id call_site;
    uint32_t flags; /* the sink's, of an access; on the end of a loop, that it is irregular */
    uint32_t width;
    uint32_t depth; /* the loops that are open round it, with that of a stretch */
    int64_t time;
    uint64_t size; /* of a range; of a stretch, its marks, or 0 while its iteration goes on */
    union {
        struct {
            uint64_t address;
            int64_t strides[SINK_RUN_DEPTH]; /* innermost loop first */
        };
        struct {
            uint64_t iterations;
            uint64_t total; /* the time of a stretch or call, with that of all that it stands for */
            int64_t period; /* the time from the start of one iteration to the next */
        };
    };
};

/* A loop of a track that has not ended. Places on the tape count from 1, and 0 is none. */
struct taped_loop {
    size_t stretch;   /* the last that is complete */
    size_t iteration; /* the stretch that holds the one in progress */
    uint32_t stretches;
    bool has_long_stretch;
};

/* A loop that the sink is told about. */
struct played_loop {
    site_id site;
    bool begun;
    uint64_t iterations; /* of the plain scope that is open for it, if any is */
};

struct tape_track {
    track_id track;
    VEC(struct taped_loop) loops;
    VEC(int64_t) call_times;
    VEC(struct played_loop) played;
};

/* Set the first four members, and leave the rest zeroed. */
struct tape {
    struct sink *sink;
    space_id space;
    struct places *places;
    struct tape_track *track; /* flush before changing it */
    VEC(struct mark) marks;
};

void tape_call(struct tape *tape, site_id function, site_id call_site, int64_t time);
void tape_return(struct tape *tape, int64_t time);

/* Entering a loop begins its first iteration. */
void tape_enter_loop(struct tape *tape, site_id loop, int64_t time);
void tape_iterate(struct tape *tape, int64_t time);

/* With `only_tested`, the last iteration did no more than find that there is none. */
void tape_leave_loop(struct tape *tape, bool only_tested, int64_t time);

/* The iteration in progress is complete, and stands for `count`; its accesses came with strides. */
void tape_repeat(struct tape *tape, uint64_t count, int64_t period);

/* Adds a mark from MARK_ACCESS on, whose `depth` need not be set. */
void tape_access(struct tape *tape, const struct mark *access);

/* Hands everything to the sink. Open loops go on, but cannot be folded across this point. */
void tape_flush(struct tape *tape);

/* play.c: the part of tape_flush() that tells the sink. */
void tape_play(struct tape *tape);

void tape_track_free(struct tape_track *track);

#endif
