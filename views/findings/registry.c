/* The list of rules. */
#include "views/findings/rule.h"

#define RULES(X)                                           \
    X(FINDING_UNUSED, unused_rule)                         \
    X(FINDING_WRITE_ONLY, write_only_rule)                 \
    X(FINDING_EARLY_ALLOCATION, early_allocation_rule)     \
    X(FINDING_LATE_FREE, late_free_rule)                   \
    X(FINDING_IDLE_GAP, idle_gap_rule)                     \
    X(FINDING_OVERSIZED, oversized_rule)                   \
    X(FINDING_LEAK, leak_rule)                             \
    X(FINDING_REUSABLE, reusable_rule)                     \
    X(FINDING_ALLOCATION_IN_LOOP, allocation_in_loop_rule) \
    X(FINDING_DEAD_STORE, dead_store_rule)                 \
    X(FINDING_FUSABLE_LOOPS, fusable_loops_rule)           \
    X(FINDING_LOOP_INVARIANT, loop_invariant_rule)         \
    X(FINDING_STRIDED, strided_rule)                       \
    X(FINDING_TILE, tile_rule)                             \
    X(FINDING_PARTIAL_STRUCT, partial_struct_rule)         \
    X(FINDING_INDIRECT, indirect_rule)                     \
    X(FINDING_TRANSFER, transfer_rule)                     \
    X(FINDING_GPU_IDLE, gpu_idle_rule)                     \
    X(FINDING_IMBALANCE, imbalance_rule)                   \
    X(FINDING_OVERLAP, overlap_rule)                       \
    X(FINDING_BINDING, binding_rule)

#define DECLARE(kind, name) extern const struct rule name;
#define ADDRESS(kind, name) [kind] = &(name),

RULES(DECLARE)
static const struct rule *const rules[FINDING_KIND_COUNT] = {RULES(ADDRESS)};

const struct rule *rule_of(enum finding_kind kind)
{
    return rules[kind];
}
