#include "views/diff/same_named.h"

#include "base/map.h"

/* The candidates of one family, run and site. */
struct member {
    const struct candidate *first;
    size_t count;
    uint64_t signature;
    uint32_t number; /* 0 until it has one */
};

typedef VEC(struct member) member_list;

static int compare_candidates(const void *a, const void *b)
{
    const struct candidate *left = a;
    const struct candidate *right = b;
    if (left->family != right->family)
        return COMPARE(left->family, right->family);
    if (left->side != right->side)
        return COMPARE(left->side, right->side);
    return left->line != right->line ? COMPARE(left->line, right->line)
                                     : COMPARE(left->site, right->site);
}

#define AMBIGUOUS UINT64_MAX

/* Maps each signature to its member's index + 1, or to AMBIGUOUS. */
static struct map index_by_signature(const member_list *members)
{
    struct map index = {0};
    for (size_t at = 0; at < members->count; at++) {
        const uint64_t signature = members->items[at].signature;
        map_set(&index, signature, map_get(&index, signature) ? AMBIGUOUS : at + 1);
    }
    return index;
}

/* Returns the number of pairs. */
static size_t pair_by_signature(member_list members[SIDE_COUNT], struct matching *matching)
{
    struct map before = index_by_signature(&members[BEFORE]);
    struct map after = index_by_signature(&members[AFTER]);
    size_t pairs = 0;
    vec_each (struct member, member, &members[BEFORE]) {
        const uint64_t twin = map_get(&after, member->signature);
        if (!twin || twin == AMBIGUOUS || map_get(&before, member->signature) == AMBIGUOUS)
            continue;
        member->number = members[AFTER].items[twin - 1].number = ++matching->count;
        pairs++;
    }
    map_free(&before);
    map_free(&after);
    return pairs;
}

static void match_family(member_list members[SIDE_COUNT], struct matching *matching)
{
    const bool equally_many = members[BEFORE].count == members[AFTER].count;
    const size_t pairs = equally_many ? 0 : pair_by_signature(members, matching);
    const bool ambiguous =
        !equally_many && members[BEFORE].count > pairs && members[AFTER].count > pairs;

    const uint32_t first_free = matching->count + 1;
    for (enum diff_side side = BEFORE; side < SIDE_COUNT; side++) {
        uint32_t next = first_free;
        vec_each (struct member, member, &members[side]) {
            if (!member->number)
                member->number = ambiguous ? first_free : next++;
            matching->count = MAX(matching->count, member->number);
            for (size_t at = 0; at < member->count; at++)
                matching->of[side][member->first[at].id] = member->number;
        }
        members[side].count = 0;
    }
}

void match_same_named(candidate_list *candidates, struct matching *matching)
{
    vec_sort(candidates, compare_candidates);
    member_list members[SIDE_COUNT] = {0};
    for (size_t at = 0; at < candidates->count; at++) {
        const struct candidate *candidate = &candidates->items[at];
        member_list *own = &members[candidate->side];
        if (own->count == 0 || vec_last(own)->first->site != candidate->site)
            vec_push(own, (struct member){.first = candidate});
        vec_last(own)->count++;
        vec_last(own)->signature += candidate->signature;
        if (at + 1 == candidates->count || candidate[1].family != candidate->family)
            match_family(members, matching);
    }
    vec_free(&members[BEFORE]);
    vec_free(&members[AFTER]);
    candidates->count = 0;
}
