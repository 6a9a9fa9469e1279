#include "views/data/cores.h"

#include "views/text/labels.h"

enum {
    WORD_BITS = 64,
    MOST_CORES = 1 << 16
};

struct core_set core_set_parse(const char *list)
{
    struct core_set set = {0};
    uint64_t first;
    for (struct slice rest = slice_of(list); slice_take_decimal(&rest, &first);
         slice_take_prefix(&rest, ",")) {
        uint64_t last = first;
        if (slice_take_prefix(&rest, "-"))
            slice_take_decimal(&rest, &last);
        for (uint64_t core = first; core <= last && core < MOST_CORES; core++) {
            vec_extend(&set.words, core / WORD_BITS + 1);
            set.words.items[core / WORD_BITS] |= UINT64_C(1) << core % WORD_BITS;
        }
    }
    return set;
}

void core_set_add(struct core_set *set, const struct core_set *more)
{
    vec_extend(&set->words, more->words.count);
    for (size_t at = 0; at < more->words.count; at++)
        set->words.items[at] |= more->words.items[at];
}

bool core_set_holds(const struct core_set *set, const struct core_set *part)
{
    for (size_t at = 0; at < part->words.count; at++)
        if (at >= set->words.count || (part->words.items[at] & ~set->words.items[at]))
            return false;
    return true;
}

uint64_t core_set_count(const struct core_set *set)
{
    uint64_t count = 0;
    vec_each (const uint64_t, word, &set->words)
        count += (uint64_t)__builtin_popcountll(*word);
    return count;
}

void core_set_append(const struct core_set *set, struct bytes *out)
{
    VEC(uint64_t) cores = {0};
    for (uint64_t core = 0; core < WORD_BITS * set->words.count; core++)
        if (set->words.items[core / WORD_BITS] >> core % WORD_BITS & 1)
            vec_push(&cores, core);
    append_ranges(cores.items, cores.count, SIZE_MAX, out);
    vec_free(&cores);
}
