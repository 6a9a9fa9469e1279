/*
 * Makes up the run of an irregular program, and writes it as a trace. Threads walk at random over
 * one tree of calls, so no stretch of the trace repeats another. Equal arguments give equal traces.
 */
#ifndef TESTS_BENCH_GENERATE_GENERATE_H
#define TESTS_BENCH_GENERATE_GENERATE_H

#include "base/bytes.h"
#include "base/number.h"
#include "base/vec.h"

enum {
    FUNCTION_COUNT = 4000,
    NODE_COUNT = 30000,
    MOST_CALLEES = 6,
    DEEPEST_CALL = 32
};

/* One context. Node 0 is the empty stack, and a caller has a lower number than its callees. */
struct call_node {
    uint32_t function;
    uint32_t caller;
    uint32_t depth;
    uint32_t callee_count;
    uint32_t callees[MOST_CALLEES];
};

struct walker {
    uint32_t node;
    uint64_t entered_at[DEEPEST_CALL + 1];
};

struct program {
    uint64_t random;
    struct label names[FUNCTION_COUNT];
    struct call_node nodes[NODE_COUNT];
    VEC(struct walker) threads;
    uint32_t running; /* the thread that took the last step */
    uint64_t now;     /* nanoseconds */
    uint64_t calls_left;
};

/* An entry into a node, or an exit from it. */
struct step {
    bool is_entry;
    uint32_t thread;
    uint32_t node;
    uint64_t entered_at;
    uint64_t time;
};

/* program.c */

/* A program that makes `calls` calls in all. `seed` varies its run, but not its tree. */
struct program *program_create(uint64_t calls, uint32_t threads, uint64_t seed);
void program_free(struct program *program);

/* Gives the next step in order of time. Returns false once every call has returned. */
bool program_step(struct program *program, struct step *step);

/* A random number below `limit`. */
uint32_t program_random(struct program *program, uint32_t limit);

/* text.c: each writes to standard output. */

void write_chrome_sorted(struct program *program);
void write_chrome_unsorted(struct program *program);
void write_chrome_shuffled(struct program *program);
void write_cats(struct program *program);
void write_heaptrack(struct program *program);

/* otf2.c: writes the folder "otf2", with a rank for each thread. */
void write_otf2(struct program *program);

#endif
