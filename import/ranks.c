#include "import/ranks.h"

#include "base/alloc.h"
#include "base/file.h"
#include "base/map.h"
#include "store/model.h"

/* Each of these gives the number that may be the rank, or UNKNOWN. */
typedef uint64_t (*rank_reader)(const char *path);

/* 12 in "rank_12/host7.4711.json". */
static uint64_t number_after_rank(const char *path)
{
    uint64_t last = UNKNOWN;
    for (const char *word = strcasestr(path, "rank"); word; word = strcasestr(word + 1, "rank")) {
        const char *after = word + strlen("rank");
        struct slice rest = slice_of(after + strspn(after, "-_.="));
        slice_take_decimal(&rest, &last);
    }
    return last;
}

/* 12 in "run3/12/traces.otf2". */
static uint64_t last_number(const char *path)
{
    uint64_t last = UNKNOWN;
    for (struct slice rest = slice_of(path); rest.length;)
        if (!slice_take_prefix(&rest, ".otf2") && !slice_take_decimal(&rest, &last))
            rest = slice_after(rest, 1);
    return last;
}

static uint64_t last_number_in_name(const char *path)
{
    return last_number(path_base(path));
}

/* Whether most paths have a number, and these all differ and lie below `limit`. */
static bool read_ranks(const char *const *paths, size_t count, rank_reader read, uint64_t limit,
                       uint64_t *ranks)
{
    struct map seen = {0};
    bool plausible = true;
    for (size_t at = 0; at < count && plausible; at++) {
        ranks[at] = read(paths[at]);
        if (ranks[at] == UNKNOWN)
            continue;
        plausible = ranks[at] < limit && !map_get(&seen, ranks[at]);
        map_set(&seen, ranks[at], 1);
    }
    plausible = plausible && seen.count > count / 2;
    map_free(&seen);
    return plausible;
}

uint64_t *ranks_of_paths(const char *const *paths, size_t count)
{
    uint64_t *ranks = NEW_ARRAY(uint64_t, count);
    /* A larger number that is not called a rank is more likely a process id or a date. */
    const uint64_t limit = 2 * (uint64_t)count;
    if (count > 1 && (read_ranks(paths, count, number_after_rank, UINT32_MAX, ranks) ||
                      read_ranks(paths, count, last_number_in_name, limit, ranks) ||
                      read_ranks(paths, count, last_number, limit, ranks)))
        return ranks;
    for (size_t at = 0; at < count; at++)
        ranks[at] = count > 1 ? at : UNKNOWN;
    return ranks;
}
