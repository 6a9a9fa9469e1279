/* Builds a store from events that a test gives the sink itself, on one thread of one process. */
#ifndef TESTS_SUPPORT_SCRIPT_H
#define TESTS_SUPPORT_SCRIPT_H

#include "import/sink/session.h"
#include "store/store.h"

struct script {
    const char *path;
    struct error error;
    struct store_writer *writer;
    struct sink *sink;
    struct moment now;
    space_id space;
};

/* The source has a clock in nanoseconds, and sees everything. */
void script_begin(struct script *script, const char *path);

/* Returns the store's path. */
const char *script_finish(struct script *script);

/* The same, and opens the store, which the caller closes. */
struct store *script_finish_and_open(struct script *script);

/* A site of "script.c". */
site_id script_site(const struct script *script, enum site_kind kind, const char *name,
                    uint32_t line);

void script_enter(struct script *script, enum site_kind kind, const char *name,
                  struct sink_scope scope);

/* Lets `time` pass first. */
void script_exit(struct script *script, int64_t time);

void script_allocate(struct script *script, const char *name, uint64_t address, uint64_t size);
void script_free(struct script *script, uint64_t address);

/* These fill in the space. */
void script_access(struct script *script, struct sink_access access);
void script_run(struct script *script, struct sink_run run);
void script_range(struct script *script, struct sink_range range);

/* Enters a loop of a nest. */
void script_affine(struct script *script, const char *name, uint64_t iterations);

/* A whole loop that takes `time`, and copies `count` doubles. `from` or `to` may be 0 for none. */
void script_sweep(struct script *script, const char *name, uint64_t from, uint64_t to,
                  uint64_t count, int64_t time);

#endif
