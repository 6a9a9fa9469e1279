#include "import/recorded/replay/cache.h"

#include <stdlib.h>

#include "base/alloc.h"

/* Each thread has its own caches, at 8 bytes a line. */
#define MOST_LINES (UINT64_C(1) << 26)

static bool take_size(struct slice *rest, uint64_t *size)
{
    static const char *const units[][4] = {
        {"KiB", "KB", "K", "k"}, {"MiB", "MB", "M", "m"}, {"GiB", "GB", "G", "g"}};
    if (!slice_take_decimal(rest, size))
        return false;
    for (size_t unit = 0; unit < COUNT_OF(units); unit++)
        for (size_t spelling = 0; spelling < COUNT_OF(units[unit]); spelling++)
            if (slice_take_prefix(rest, units[unit][spelling]))
                return !__builtin_mul_overflow(*size, UINT64_C(1) << 10 * (unit + 1), size);
    return true;
}

static bool parse_level(struct slice text, struct cache_shape *level, struct error *error)
{
    struct slice rest = text;
    if (!take_size(&rest, &level->size) || !slice_take_prefix(&rest, ":") ||
        !slice_take_decimal(&rest, &level->ways) || !slice_take_prefix(&rest, ":") ||
        !take_size(&rest, &level->line) || rest.length)
        return error_set(error, "a cache is SIZE:WAYS:LINE, such as 32K:8:64, not \"%.*s\"",
                         SLICE_ARGS(text));
    if (level->line < 2 || level->line & (level->line - 1))
        return error_set(error, "%.*s: the line must be a power of two", SLICE_ARGS(text));
    const uint64_t lines = level->size / level->line;
    if (!level->ways || !lines || level->size % level->line || lines % level->ways)
        return error_set(error, "%.*s: the size must be a multiple of ways times line",
                         SLICE_ARGS(text));
    return lines <= MOST_LINES ||
           error_set(error, "%.*s has too many lines to simulate", SLICE_ARGS(text));
}

bool hierarchy_parse(const char *text, struct hierarchy_shape *shape, struct error *error)
{
    shape->count = 0;
    struct slice rest = slice_of(text);
    do {
        if (shape->count == MOST_CACHE_LEVELS)
            return error_set(error, "%s has more than %d levels", text, MOST_CACHE_LEVELS);
        if (!parse_level(slice_take_until(&rest, ','), &shape->levels[shape->count++], error))
            return false;
    } while (rest.length);
    return true;
}

struct hierarchy hierarchy_create(const struct hierarchy_shape *shape)
{
    struct hierarchy hierarchy = {.count = shape->count};
    for (size_t at = 0; at < shape->count; at++) {
        const struct cache_shape *level = &shape->levels[at];
        hierarchy.levels[at] = (struct cache){
            .lines = NEW_ARRAY(uint64_t, level->size / level->line),
            .sets = level->size / level->line / level->ways,
            .ways = level->ways,
            .line_bits = (unsigned)__builtin_ctzll(level->line),
        };
    }
    return hierarchy;
}

static bool use_line(const struct cache *cache, uint64_t line)
{
    const uint64_t sets = cache->sets;
    uint64_t *set =
        cache->lines + (sets & (sets - 1) ? line % sets : line & (sets - 1)) * cache->ways;
    /* Move-to-front: shift lines down until the wanted one is found. */
    uint64_t carried = line + 1;
    for (uint64_t way = 0; way < cache->ways; way++) {
        const uint64_t found = set[way];
        set[way] = carried;
        if (found == line + 1)
            return true;
        carried = found;
    }
    return false;
}

size_t hierarchy_access(struct hierarchy *hierarchy, uint64_t address, uint64_t width)
{
    size_t missed = 0;
    for (; missed < hierarchy->count; missed++) {
        const struct cache *cache = &hierarchy->levels[missed];
        const uint64_t last = (address + width - 1) >> cache->line_bits;
        bool hit = true;
        for (uint64_t line = address >> cache->line_bits; line <= last; line++)
            hit &= use_line(cache, line);
        if (hit)
            break;
    }
    return missed;
}

void hierarchy_free(struct hierarchy *hierarchy)
{
    for (size_t at = 0; at < hierarchy->count; at++)
        free(hierarchy->levels[at].lines);
}
