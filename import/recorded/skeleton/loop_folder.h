/*
 * Folds loops before they reach the sink. Events are buffered, and an iteration that repeats the
 * previous one, with each address a constant stride further, only raises that one's count. Inner
 * loops are folded first, so a whole nest ends up as one body.
 *
 * A streak is such a sequence of matching iterations. An irregular loop has several. Long streaks
 * go to the sink as folded loops, and short ones are unrolled again.
 */
#ifndef IMPORT_RECORDED_SKELETON_LOOP_FOLDER_H
#define IMPORT_RECORDED_SKELETON_LOOP_FOLDER_H

#include "import/sink/sink.h"

enum {
    /* The shortest streak that is folded. A few iterations may fit a stride by chance. */
    LONG_STREAK = 8
};

enum folder_event_kind {
    FOLDER_CALL,
    FOLDER_RETURN,
    FOLDER_LOOP,
    FOLDER_STREAK, /* of the innermost open loop; its first iteration follows */
    FOLDER_LOOP_END,
    FOLDER_ACCESS,
    FOLDER_BYTES,         /* an access to every byte of a range */
    FOLDER_POINTER_ESCAPE /* untraced code may use the block at this address */
};

struct folder_event {
    enum folder_event_kind kind;
    site_id site;
    site_id call_site;
    uint32_t flags; /* the sink's, of an access or a loop; of FOLDER_LOOP_END, 1 if the loop is
                       irregular */
    uint32_t width;
    uint32_t depth; /* the loops that are open around it, a streak's own included */
    int64_t time;
    uint64_t size; /* a range's bytes; a streak's events, or 0 until its iteration ends */
    union {
        struct {
            uint64_t address;
            int64_t strides[SINK_RUN_DEPTH]; /* innermost loop first */
        };
        struct {
            uint64_t iterations;
            uint64_t total; /* the time of a streak or call, over all folded iterations */
            int64_t period; /* the time from the start of one iteration to the next */
        };
    };
};

/* An open loop of a track. Positions in the event buffer count from 1, and 0 is none. */
struct folder_loop {
    size_t streak;    /* the last that is complete */
    size_t iteration; /* the streak that holds the iteration in progress */
    uint32_t streaks;
    bool has_long_streak;
};

/* An open loop, as emitted to the sink. */
struct emitted_loop {
    site_id site;
    bool begun;
    uint64_t iterations; /* of its open unfolded scope; 0 if there is none */
};

struct folder_track {
    track_id track;
    VEC(struct folder_loop) loops;
    VEC(int64_t) call_times;
    VEC(struct emitted_loop) emitted;
};

/* Set the first four members, and leave the rest zeroed. */
struct loop_folder {
    struct sink *sink;
    space_id space;
    struct memory_map *memory_map;
    struct folder_track *track; /* flush before changing it */
    VEC(struct folder_event) events;
};

void loop_folder_call(struct loop_folder *folder, site_id function, site_id call_site,
                      int64_t time);
void loop_folder_return(struct loop_folder *folder, int64_t time);

/* Entering a loop begins its first iteration. A remainder `goes_on` with the loop before it. */
void loop_folder_enter_loop(struct loop_folder *folder, site_id loop, bool goes_on, int64_t time);
void loop_folder_iterate(struct loop_folder *folder, int64_t time);

/* With `only_tested`, the last iteration only evaluated the exit test. */
void loop_folder_leave_loop(struct loop_folder *folder, bool only_tested, int64_t time);

/* The iteration in progress is complete, and stands for `count`; its accesses came with strides. */
void loop_folder_repeat(struct loop_folder *folder, uint64_t count, int64_t period);

/* Counts iterations of the innermost loop that have no events. Flush first. */
void loop_folder_add_iterations(struct loop_folder *folder, uint64_t count);

/* Adds an event from FOLDER_ACCESS on, whose `depth` need not be set. */
void loop_folder_access(struct loop_folder *folder, const struct folder_event *access);

/* Emits everything to the sink. Open loops continue, but cannot be folded across this point. */
void loop_folder_flush(struct loop_folder *folder);

/* emit.c: the part of loop_folder_flush() that calls the sink. */
void loop_folder_emit(struct loop_folder *folder);

void folder_track_free(struct folder_track *track);

#endif
