/* Cycles from a cache replay: one for each instruction, and a latency for each access. */
#include <inttypes.h>
#include <math.h>

#include "views/cycles/gather.h"
#include "views/data/counts.h"

enum {
    PART_BASE,
    PART_FIRST_CACHE,
    MEMORY_LATENCY = 200
};

static size_t count_levels(const struct model *model)
{
    const size_t levels = first_hierarchy_levels(model);
    return MIN(levels, (size_t)MAX_LATENCIES - 1);
}

static struct latencies default_latencies(size_t levels)
{
    static const uint64_t of_caches[MAX_LATENCIES] = {4, 14, 40, 80, 80, 80, 80, 80};
    struct latencies latencies = {.count = levels + 1};
    memcpy(latencies.cycles, of_caches, sizeof of_caches);
    latencies.cycles[levels] = MEMORY_LATENCY;
    return latencies;
}

static void note_method(struct gatherer *gatherer, const struct latencies *latencies)
{
    struct bytes costs = {0};
    for (size_t level = 0; level + 1 < latencies->count; level++)
        bytes_printf(&costs, "%" PRIu64 " in L%zu (%s), ", latencies->cycles[level], level + 1,
                     number_size(model_cache_level(gatherer->model, level)->size).text);
    gather_note(gatherer,
                "An estimate: an instruction takes 1 cycle, and an access %sand %" PRIu64
                " in memory. No two overlap, and nothing is prefetched.",
                bytes_string(&costs), latencies->cycles[latencies->count - 1]);
    bytes_free(&costs);
}

/* The clock counts all threads' instructions, so a scope's duration includes other threads'. */
static void apportion_instructions(struct gatherer *gatherer)
{
    const struct model *model = gatherer->model;
    double accesses = 0;
    model_each (const struct cache_count, count, &model->cache_counts)
        accesses += count->level == 0 ? (double)count->accesses : 0;
    const double for_each = (double)model_time(model, model->overview.end) / fmax(accesses, 1);
    model_each (const struct cache_count, count, &model->cache_counts) {
        if (count->level || !query_has_track(gatherer->query, count->track))
            continue;
        const uint64_t instructions = (uint64_t)round((double)count->accesses * for_each);
        gather(gatherer, count->track, count->context, PART_BASE, instructions);
        gather_instructions(gatherer, count->track, count->context, instructions);
    }
    gather_note(gatherer,
                "Instructions are split among threads and scopes in proportion to accesses.");
}

void gather_estimated(struct gatherer *gatherer)
{
    const struct model *model = gatherer->model;
    const size_t levels = count_levels(model);
    const struct latencies latencies =
        gatherer->query->latencies.count ? gatherer->query->latencies : default_latencies(levels);
    struct cycle_stack_scheme *scheme = &gatherer->stacks->scheme;
    scheme->unit = label_printf("cycles");
    scheme_part(scheme, "base");
    for (size_t level = 0; level < levels; level++)
        scheme_part(scheme, level ? label_printf("mem-l%zu", level + 1).text : "mem-l1d");
    const size_t memory = scheme_part(scheme, "mem-dram");
    if (query_is_ranged(gatherer->query)) {
        gather_note(gatherer, "Misses are counted for the whole run, so a range has no estimate.");
        return;
    }
    note_method(gatherer, &latencies);

    if (model->overview.tracks > 1)
        apportion_instructions(gatherer);
    for (track_id track = 1; model->overview.tracks <= 1 && track < model->tracks.count; track++)
        if (query_has_track(gatherer->query, track))
            gather_instructions_as_cycles(gatherer, track, PART_BASE);
    model_each (const struct cache_count, count, &model->cache_counts) {
        if (count->level >= levels || !query_has_track(gatherer->query, count->track))
            continue;
        const uint64_t hits = count->accesses - MIN(count->misses, count->accesses);
        gather(gatherer, count->track, count->context, PART_FIRST_CACHE + count->level,
               count_multiply(hits, latencies.cycles[count->level]));
        if (count->level + 1 == levels)
            gather(gatherer, count->track, count->context, memory,
                   count_multiply(count->misses, latencies.cycles[levels]));
    }
}

bool cycle_stacks_check_latencies(const struct model *model, const struct latencies *latencies,
                                  struct error *error)
{
    const size_t levels = count_levels(model);
    if (latencies->count == 0 || (levels && latencies->count == levels + 1))
        return true;
    const char *title = model_string(model, model->overview.title);
    if (!levels)
        return error_set(error, "--latency is for a cache replay, which %s is not", title);
    return error_set(error, "%s has %s, so --latency needs %zu numbers: one more for memory", title,
                     number_counted(levels, "cache level", "cache levels").text, levels + 1);
}
