/*
 * The import of a skeleton, shared by its files:
 *
 *   skeleton.c   the format: starts the replay, and warns of gaps
 *   ranks.c      finds the recordings of a job
 *   control.c    follows functions and loops through the basic blocks
 *   data.c       accesses, allocations and frees
 *   gaps.c       what was only counted, between bursts
 *   samples.c    processor time, by context
 *   misses.c     runs the accesses through caches, if that is asked for
 *
 * The clock counts the traced instructions of all threads.
 */
#ifndef IMPORT_RECORDED_SKELETON_READER_H
#define IMPORT_RECORDED_SKELETON_READER_H

#include "import/recorded/replay/cache.h"
#include "import/recorded/replay/replay.h"
#include "import/recorded/skeleton/loop_folder.h"
#include "import/recorded/skeleton/memory_map.h"
#include "import/recorded/skeleton/tally.h"

struct call_frame {
    uint32_t function;
    uint64_t stack_pointer;             /* at its entry, or when it was first seen */
    const struct skeleton_block *block; /* the latest, or NULL */
    struct tally *scope;                /* its innermost open loop, or the function */
};

typedef VEC(struct call_frame) call_frames;

/* The loop whose iterations a gap skips, or the caller of the call that it skips. */
struct gap_root {
    struct tally *scope;
    size_t frames;
    site_id call_site;
    bool is_loop;
    bool is_fresh; /* it has had no counts yet */
};

struct traced_thread {
    struct replay_thread identity;
    struct folder_track folding; /* its `track` is 0 until the thread has an event */
    call_frames frames;
    struct tallies tallies;
    VEC(struct gap_root) roots;
    call_frames logged_frames; /* by TAG_FRAME: their blocks, and the stack pointers there */
    bool is_unwatched;         /* its next allocation */
    uint64_t lowest_stack;
    uint64_t highest_stack;
    int64_t last_time;
    struct thread_caches *caches;
};

struct skeleton_reader {
    const struct reading *reading;
    struct sink *sink;
    struct skeleton skeleton;
    struct names names;
    struct memory_map memory_map;
    struct loop_folder loop_folder;
    struct map blocks_of_libraries; /* the addresses of the live ones */
    process_id process;
    VEC(struct traced_thread *) threads;
    struct traced_thread *thread;
    const struct skeleton_block *block; /* the current basic block */
    struct block_tally *block_tally;
    int64_t block_time;
    int64_t time;          /* after that block */
    bool wants_events;     /* if not, only allocations and misses reach the sink */
    struct misses *misses; /* or NULL */
    struct gaps *gaps;     /* or NULL */
};

/* The functions that take `void *reader` are those of a `struct replay_visitor`. */

/* control.c */

void control_take_thread(void *reader, struct replay_thread thread);
void control_take_entry_point(void *reader, const struct skeleton_entry_point *entry_point,
                              uint64_t stack_pointer);
void control_take_block(void *reader, const struct skeleton_block *block);

/* The current thread's track. */
track_id control_track(struct skeleton_reader *reader);

/* The context of its innermost open scope. */
context_id control_context(struct skeleton_reader *reader);

/* Whether a loop that is left from `block` has only evaluated its exit test, at the top. */
bool control_tests_at_top(const struct skeleton *skeleton, uint32_t loop,
                          const struct skeleton_block *block);

/* A gap starts with the iteration at `header`, or with the call that is being made. */
struct gap_root control_skip_loop(struct skeleton_reader *reader,
                                  const struct skeleton_block *header);
struct gap_root control_skip_call(struct skeleton_reader *reader, uint64_t stack_pointer);

/* Closes the scopes within a root. False if that is no longer open. */
bool control_return_to(struct skeleton_reader *reader, const struct gap_root *root);

/* Makes the thread's `logged_frames` its open ones. */
void control_resume(struct skeleton_reader *reader);

/* Fills in their functions and scopes instead, and opens nothing. */
void control_complete_logged_frames(struct skeleton_reader *reader);

/* Closes a function that has run its last block, if there is one. */
void control_end_returned(struct skeleton_reader *reader);

/* Closes everything, and frees the threads. */
void control_finish(struct skeleton_reader *reader);

/* data.c */

void data_take_access(void *reader, const struct operation *operation, uint64_t address);
void data_take_string(void *reader, const struct replay_string *string);
void data_take_run(void *reader, const struct linear_run *run);
void data_take_pointer_escape(void *reader, uint64_t value);
void data_take_allocation(void *reader, const struct replay_allocation *allocation);
void data_take_release(void *reader, uint64_t address);

/* Call it before control_finish(). */
void data_finish(struct skeleton_reader *reader);

/* gaps.c */

struct gaps *gaps_create(const struct skeleton *skeleton);
void gaps_take_mark(void *reader, const struct replay_mark *mark);
void gaps_free(struct gaps *gaps);

/* samples.c */

void samples_take(void *reader, struct slice rest);

/* misses.c */

struct misses *misses_create(const struct skeleton_reader *reader);
void misses_take_access(struct skeleton_reader *reader, const struct operation *operation,
                        uint64_t address);
void misses_take_string(struct skeleton_reader *reader, const struct replay_string *string);
void misses_take_run(struct skeleton_reader *reader, const struct linear_run *run);

/* Gives the counts to the sink, and frees them and the threads' caches. */
void misses_finish(struct skeleton_reader *reader);

#endif
