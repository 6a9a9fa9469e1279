/*
 * The import of a skeleton, shared by its files:
 *
 *   skeleton.c   the format: starts the replay, and warns of gaps
 *   ranks.c      finds the recordings of a job
 *   control.c    follows functions and loops through the basic blocks
 *   data.c       accesses, allocations and frees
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
#include "import/recorded/skeleton/names.h"

struct open_scope {
    site_id site;
    site_id call_site;
    context_id context; /* 0 until it is asked for */
};

struct call_frame {
    uint32_t function;
    uint32_t loop;                      /* the innermost that is open */
    uint64_t stack_pointer;             /* at its entry, or when it was first seen */
    const struct skeleton_block *block; /* the latest, or NULL */
    size_t scopes_below;
};

struct traced_thread {
    struct replay_thread identity;
    struct folder_track folding; /* its `track` is 0 until the thread has an event */
    VEC(struct call_frame) frames;
    VEC(struct open_scope) scopes;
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
    int64_t block_time;
    int64_t time;          /* after that block */
    bool wants_events;     /* if not, only allocations and misses reach the sink */
    struct misses *misses; /* or NULL */
};

/* The functions that take `void *reader` are those of a `struct replay_visitor`. */

/* control.c */

void control_take_thread(void *reader, struct replay_thread thread);
void control_take_entry_point(void *reader, const struct skeleton_entry_point *entry_point,
                              uint64_t stack_pointer);
void control_take_block(void *reader, const struct skeleton_block *block);

/* The current thread's track. */
track_id control_track(struct skeleton_reader *reader);

/* The context of its first `count` open scopes. */
context_id control_context(struct skeleton_reader *reader, size_t count);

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
