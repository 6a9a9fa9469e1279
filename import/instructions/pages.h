/* The pages that a trace touches. Adjacent ones form regions, for accesses outside allocations. */
#ifndef IMPORT_INSTRUCTIONS_PAGES_H
#define IMPORT_INSTRUCTIONS_PAGES_H

#include "base/map.h"
#include "import/sink/sink.h"

/* A zeroed one is empty. */
struct pages {
    struct map bits_of_group; /* a bit for each of 64 neighbouring pages */
};

/* An address range with a known purpose, such as a thread's stack. It becomes a minor region. */
struct known_region {
    uint64_t start;
    uint64_t end;
    enum buffer_kind kind;
    string_id name;
};

/* Notes the page that holds `address`. */
void pages_touch(struct pages *pages, uint64_t address);

/* Declares a region for each known region and each group of other pages; empties `pages`. */
void pages_declare(struct pages *pages, struct sink *sink, space_id space,
                   const struct known_region *known_regions, size_t known_region_count);

#endif
