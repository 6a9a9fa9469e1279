/* Of two findings that cannot both be followed, the one that gains less becomes an alternative. */
#include "views/findings/rule.h"

#include "base/alloc.h"

/* What a finding does to a buffer or a loop. */
enum change {
    CHANGE_TRIM,
    CHANGE_RESIZE,
    CHANGE_REMOVE,
    CHANGE_HOIST,
    CHANGE_HOST,
    CHANGE_FUSE, /* this and the rest are about loops */
    CHANGE_REORDER,
    CHANGE_TILE,
    CHANGE_EMPTY,
    CHANGE_COUNT
};

/* Changes of one kind go together, except these. Changes of different kinds never do. */
static bool go_together(enum change a, enum change b)
{
    if ((a >= CHANGE_FUSE) != (b >= CHANGE_FUSE))
        return true;
    if (a == b)
        return a != CHANGE_FUSE && a != CHANGE_REMOVE;
    return MIN(a, b) <= CHANGE_RESIZE &&
           (MAX(a, b) == CHANGE_RESIZE ||
            (MIN(a, b) == CHANGE_RESIZE && MAX(a, b) == CHANGE_HOIST));
}

struct claim {
    enum change change;
    uint32_t object; /* a buffer's twins, or a loop's context; 0 for none */
};

static struct claim claim_of(const struct rule_context *rule_context, const struct finding *finding,
                             size_t index)
{
    const uint32_t buffer =
        rule_context->uses[index ? finding->other_buffer : finding->buffer].twins;
    switch (finding->kind) {
    case FINDING_UNUSED:
    case FINDING_WRITE_ONLY:
        return (struct claim){CHANGE_REMOVE, buffer};
    case FINDING_EARLY_ALLOCATION:
    case FINDING_LATE_FREE:
    case FINDING_IDLE_GAP:
    case FINDING_LEAK:
        return (struct claim){CHANGE_TRIM, buffer};
    case FINDING_OVERSIZED:
        return (struct claim){CHANGE_RESIZE, buffer};
    case FINDING_REUSABLE:
        return (struct claim){index ? CHANGE_HOST : CHANGE_REMOVE, buffer};
    case FINDING_ALLOCATION_IN_LOOP:
        return (struct claim){CHANGE_HOIST, buffer};
    case FINDING_FUSABLE_LOOPS:
        return (struct claim){CHANGE_FUSE, finding->loops[index]};
    case FINDING_DEAD_STORE:
    case FINDING_LOOP_INVARIANT:
        return (struct claim){CHANGE_EMPTY, finding->loops[index]};
    default:
        return (struct claim){finding->kind == FINDING_TILE ? CHANGE_TILE : CHANGE_REORDER,
                              finding->loops[index]};
    }
}

/* The number, from 1, of a finding whose claims rule this one out; or 0. */
static size_t rival_of(const struct rule_context *rule_context, const struct map *claims,
                       const struct finding *finding)
{
    for (size_t index = 0; index < COUNT_OF(finding->loops); index++) {
        const struct claim claim = claim_of(rule_context, finding, index);
        /* One tiling may have a finding for each of its buffers. */
        const size_t tiling =
            claim.change == CHANGE_TILE ? map_get(claims, map_key(CHANGE_TILE, claim.object)) : 0;
        if (tiling && memcmp(rule_context->findings.items[tiling - 1].loops, finding->loops,
                             sizeof finding->loops) != 0)
            return tiling;
        for (enum change change = 0; claim.object && change < CHANGE_COUNT; change++)
            if (!go_together(claim.change, change) &&
                map_get(claims, map_key(change, claim.object)))
                return map_get(claims, map_key(change, claim.object));
    }
    return 0;
}

static bool shares_storage(const struct finding *finding)
{
    return finding->other_buffer != 0;
}

bool alternatives_mark(struct rule_context *rule_context, const bool *is_listed)
{
    enum round {
        FIRST_CHOICES,
        LESSER_SHARING, /* it would be in the way of fixes that together gain more */
        UNLISTED,
        ROUND_COUNT
    };
    finding_list *findings = &rule_context->findings;
    const double unshared = findings_joint_share(rule_context, is_listed, shares_storage);
    struct map claims = {0};
    bool any = false;
    for (enum round round = 0; round < ROUND_COUNT; round++) {
        for (size_t at = 0; at < findings->count; at++) {
            struct finding *finding = &findings->items[at];
            const bool yields = finding->other_buffer && finding->rank <= unshared;
            if (round != (!is_listed[at] ? UNLISTED : yields ? LESSER_SHARING : FIRST_CHOICES))
                continue;
            const size_t rival = rival_of(rule_context, &claims, finding);
            if (rival) {
                any = finding->minor = true;
                bytes_printf(&finding->advice,
                             " This is an alternative to `%s: %s`: do not do both.",
                             finding_kind_name(findings->items[rival - 1].kind),
                             findings->items[rival - 1].subject.text);
            }
            for (size_t index = 0; !rival && is_listed[at] && index < COUNT_OF(finding->loops);
                 index++) {
                const struct claim claim = claim_of(rule_context, finding, index);
                map_set(&claims, map_key(claim.change, claim.object), at + 1);
            }
        }
    }
    map_free(&claims);
    return any;
}
