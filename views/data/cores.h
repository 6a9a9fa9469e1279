/* Sets of processor cores. */
#ifndef VIEWS_DATA_CORES_H
#define VIEWS_DATA_CORES_H

#include "base/bytes.h"
#include "base/vec.h"

/* A zeroed one is empty. Free its `words`. */
struct core_set {
    VEC(uint64_t) words;
};

/* From a list such as "0-3,8". */
struct core_set core_set_parse(const char *list);

void core_set_add(struct core_set *set, const struct core_set *more);
bool core_set_holds(const struct core_set *set, const struct core_set *part);
uint64_t core_set_count(const struct core_set *set);

/* Appends such a list. */
void core_set_append(const struct core_set *set, struct bytes *out);

#endif
