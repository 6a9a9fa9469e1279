#include "collect/runtime/memory/shadow.h"

static uint8_t *kind_at(struct shadow *shadow, uintptr_t address)
{
    return &shadow->kind_at[address % SHADOWED_BYTES / SHADOW_GRAIN];
}

bool shadow_add(struct shadow *shadow, uintptr_t address, uint64_t value)
{
    const uint32_t offset = address % SHADOW_GRAIN;
    unsigned chosen = 0;
    for (unsigned number = 1; number <= UINT8_MAX; number++) {
        const struct shadow_kind *kind = &shadow->kinds[number];
        const bool matches = kind->value == value && kind->offset == offset;
        if (matches || (!chosen && !kind->blocks))
            chosen = number;
        /* No kind follows one that was never used. */
        if (matches || !kind->value)
            break;
    }
    if (!chosen || *kind_at(shadow, address))
        return false;
    struct shadow_kind *kind = &shadow->kinds[chosen];
    *kind = (struct shadow_kind){value, offset, kind->blocks + 1};
    *kind_at(shadow, address) = (uint8_t)chosen;
    return true;
}

uint64_t shadow_take(struct shadow *shadow, uintptr_t address)
{
    struct shadow_kind *kind = &shadow->kinds[*kind_at(shadow, address)];
    if (!kind->blocks || kind->offset != address % SHADOW_GRAIN)
        return 0;
    *kind_at(shadow, address) = 0;
    kind->blocks--;
    return kind->value;
}
