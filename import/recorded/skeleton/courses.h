/*
 * A course is how the address of one access moves with the loops around it, in one context. It is
 * learnt from the iterations that are watched, and extrapolated over those that are only counted.
 */
#ifndef IMPORT_RECORDED_SKELETON_COURSES_H
#define IMPORT_RECORDED_SKELETON_COURSES_H

#include "import/recorded/skeleton/memory_map.h"
#include "import/recorded/skeleton/tally.h"

/* An operation of a basic block in a context. A copy has a second course for its source. */
struct course_key {
    const struct skeleton *skeleton;
    struct block_tally *block;
    uint32_t index; /* among the block's operations */
    bool is_source;
};

/* Notes a watched access. */
void courses_follow(struct course_key key, uint64_t address, uint64_t size);

/* Notes that it was repeated in `more` further iterations of its innermost loop. */
void courses_repeat(struct course_key key, int64_t stride, uint64_t more);

/* The mean bytes of one watched execution; 0 if there was none. */
double courses_mean_size(struct course_key key);

/*
 * Presumes what the access touches in the next `iterations` of `loop`, from the present one on,
 * where it moves `bytes`. False if it stays where it was, or there is no telling.
 */
bool courses_extrapolate(struct course_key key, const struct tally *loop, uint64_t iterations,
                         uint64_t bytes, const struct memory_map *memory_map,
                         struct sink_extent *extent);

void courses_free(struct block_tally *block);

#endif
