/* Stores that were imported on first use, kept so that the second use is instant. */
#ifndef IMPORT_CACHE_H
#define IMPORT_CACHE_H

#include <time.h>

#include "base/vec.h"
#include "import/import.h"

/* The cache's folder, which the caller frees; NULL if the environment names none. */
char *cache_folder(void);

/* Where the store for a request belongs, and what identifies the present state of its inputs. */
struct cache_slot {
    char *path;
    char *stamp;
};

/* Fails where nothing can be cached: an input is a pipe or is missing, or there is no folder. */
bool cache_find_slot(const struct import_request *request, struct cache_slot *slot);
void cache_slot_free(struct cache_slot *slot);

/* Opens the slot's store and marks it used; NULL if it is damaged or its inputs have changed. */
struct store *cache_open(const struct cache_slot *slot);

struct cached_store {
    char *path;
    uint64_t size;
    struct timespec used;
};

typedef VEC(struct cached_store) cached_stores;

/* The user's stores in the cache, by name. */
cached_stores cache_list(void);
void cache_list_free(cached_stores *stores);

/* The bytes that the cache may hold. Fails if $CATSCOPE_CACHE_LIMIT is no size. */
bool cache_limit(uint64_t *limit, struct error *error);

/* Removes the stores that were used longest ago until the rest fit, and returns their number. */
size_t cache_trim(uint64_t limit, const struct cache_slot *spared);

#endif
