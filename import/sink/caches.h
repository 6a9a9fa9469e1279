/* For a format that has run its accesses through simulated caches. */
#ifndef IMPORT_SINK_CACHES_H
#define IMPORT_SINK_CACHES_H

#include "import/sink/sink.h"

/* Identifies a buffer by what the format passed to sink_allocate() or sink_region(). */
struct sink_cache_owner {
    enum buffer_kind kind; /* BUFFER_REGION for memory that is none of the others */
    space_id space;
    site_id place; /* of an allocation, with its stack */
    context_id context;
    string_id name; /* of a global, with its size */
    uint64_t size;
};

/* Returns the level's row. */
uint32_t sink_cache_level(struct sink *sink, const struct cache_level *level);

/* The sink sets the count's buffer. */
void sink_cache_count(struct sink *sink, const struct sink_cache_owner *owner,
                      const struct cache_count *count);

void sink_curve_point(struct sink *sink, const struct curve_point *point);

/* For the sink itself, once the buffers are known. */
void caches_find_buffers(struct sink *sink);

#endif
