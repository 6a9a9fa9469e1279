#include "import/recorded/skeleton/ranks.h"

#include <dirent.h>

#include "base/file.h"
#include "import/recorded/skeleton/recording.h"

static int compare_ranks(const void *left, const void *right)
{
    return COMPARE(((const struct kept_rank *)left)->rank, ((const struct kept_rank *)right)->rank);
}

static void add_if_rank(kept_ranks *ranks, const char *folder, const char *name)
{
    struct slice rest = slice_of(name);
    uint64_t rank;
    if (!slice_take_prefix(&rest, RANK_FOLDER_PREFIX) || !slice_take_decimal(&rest, &rank) ||
        rest.length || rank >= UINT32_MAX)
        return;
    char *own_folder = path_join(folder, name);
    char *recording = recording_find(own_folder);
    if (recording)
        vec_push(ranks, (struct kept_rank){rank, recording});
    free(own_folder);
}

kept_ranks kept_ranks_in(const char *folder)
{
    kept_ranks ranks = {0};
    char *own = recording_find(folder);
    DIR *listing = own ? NULL : opendir(folder);
    free(own);
    if (!listing)
        return ranks;
    for (const struct dirent *entry; (entry = readdir(listing));)
        add_if_rank(&ranks, folder, entry->d_name);
    closedir(listing);
    vec_sort(&ranks, compare_ranks);
    return ranks;
}

void kept_ranks_free(kept_ranks *ranks)
{
    vec_each (struct kept_rank, rank, ranks)
        free(rank->recording);
    vec_free(ranks);
}
