/* The pages that a trace touches. Runs of them stand in for buffers that no allocation explains. */
#ifndef IMPORT_INSTRUCTIONS_PAGES_H
#define IMPORT_INSTRUCTIONS_PAGES_H

#include "base/map.h"
#include "import/sink/sink.h"

/* A zeroed one is empty. */
struct pages {
    struct map bits_of_group; /* a bit for each of 64 neighbouring pages */
};

/* A stretch of addresses with a known purpose. It becomes a region of its own, and a minor one. */
struct landmark {
    uint64_t start;
    uint64_t end;
    enum buffer_kind kind;
    string_id name;
};

/* Notes the page that holds `address`. */
void pages_touch(struct pages *pages, uint64_t address);

/* Declares a region for each landmark, and for each run of pages outside them; empties `pages`. */
void pages_declare(struct pages *pages, struct sink *sink, space_id space,
                   const struct landmark *landmarks, size_t landmark_count);

#endif
