/* Stores that were imported on first use, kept so that the second use is instant. */
#ifndef IMPORT_CACHE_H
#define IMPORT_CACHE_H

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

/* The slot's store if it is there, sound, and made from the same inputs; else NULL. */
struct store *cache_open(const struct cache_slot *slot);

typedef VEC(char *) path_list;

/* The stores in the cache, by name. The caller frees each path and the list. */
path_list cache_list(void);

#endif
