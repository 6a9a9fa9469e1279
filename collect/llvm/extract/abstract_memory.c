#include "collect/llvm/extract/abstract_memory.h"

#include "base/number.h"

/* The key of the symbol that some instruction leaves in a cell. */
#define CELL_KEY(key, at) \
    INTERN_WORDS(INPUT_CELL, key, (at)->object, (uint64_t)(at)->offset, (uint64_t)(at)->period)

enum {
    /* Offsets come from the program, and are kept far from overflow. */
    FARTHEST_BITS = 60
};

static int64_t common_divisor(int64_t a, int64_t b)
{
    return (int64_t)number_common_divisor((uint64_t)llabs(a), (uint64_t)llabs(b));
}

static bool is_near(int64_t offset)
{
    return offset >> FARTHEST_BITS == 0 || offset >> FARTHEST_BITS == -1;
}

struct location location_of(const struct domain *domain, object_id object, expr_id offset,
                            uint32_t width, int64_t span)
{
    const struct affine expr = expr_at(domain, offset);
    const struct location anywhere = {object, width, 0, 1, INT64_MAX};
    if (!expr.known || !is_near(expr.constant))
        return anywhere;
    struct location at = {object, width, expr.constant, 0, expr.constant + width};
    bool only_rises = expr.constant >= 0;
    for (uint32_t term = 0; term < expr.count; term++) {
        if (!is_near(expr.terms[term].coefficient))
            return anywhere;
        at.period = common_divisor(at.period, expr.terms[term].coefficient);
        only_rises &= expr.terms[term].coefficient > 0;
    }
    if (at.period == 0)
        return at;
    /* The bounds of an array member hold only if its index is the one varying term. */
    const bool bounded = only_rises && span > 0 && expr.count == 1 && at.period < span;
    at.end = bounded ? at.offset + span : INT64_MAX;
    if (!bounded)
        at.offset = (at.offset % at.period + at.period) % at.period;
    return at;
}

int location_compare(const struct location *a, const struct location *b)
{
    if (a->object != b->object)
        return COMPARE(a->object, b->object);
    return a->period != b->period ? COMPARE(a->period, b->period) : COMPARE(a->offset, b->offset);
}

static bool may_overlap(const struct location *a, const struct location *b)
{
    if (a->offset >= b->end || b->offset >= a->end)
        return false;
    const int64_t period = common_divisor(a->period, b->period);
    if (period == 0)
        return true;
    const int64_t distance = ((b->offset - a->offset) % period + period) % period;
    return distance < a->width || period - distance < b->width;
}

/* The index of the first cell that is not before `at`. */
static size_t place_of(const cell_list *memory, const struct location *at)
{
    size_t place;
    BISECT(place, 0, memory->items ? memory->count : 0,
           location_compare(&memory->items[place].at, at) < 0);
    return place;
}

/* The cells of one object, as a view that must not grow or be freed. */
static cell_list cells_of(const cell_list *memory, object_id object)
{
    const size_t first = place_of(memory, &(struct location){object, .offset = INT64_MIN});
    const size_t end = place_of(memory, &(struct location){object + 1, .offset = INT64_MIN});
    return end > first ? (cell_list){.items = memory->items + first, .count = end - first}
                       : (cell_list){0};
}

const struct cell *cells_find(const cell_list *memory, const struct location *at)
{
    const size_t place = place_of(memory, at);
    const bool found = memory->items && place < memory->count &&
                       location_compare(&memory->items[place].at, at) == 0;
    return found ? &memory->items[place] : NULL;
}

void cells_set(cell_list *memory, const struct location *at, struct value value)
{
    const size_t place = place_of(memory, at);
    if (!cells_find(memory, at)) {
        vec_push(memory, (struct cell){0});
        memmove(memory->items + place + 1, memory->items + place,
                (memory->count - place - 1) * sizeof *memory->items);
    }
    memory->items[place] = (struct cell){*at, value};
}

/* One byte of an exact cell that holds a number. The targets are all little-endian. */
static bool byte_in(const struct domain *domain, const cell_list *some, int64_t offset,
                    uint8_t *byte)
{
    vec_each (const struct cell, cell, some) {
        int64_t number;
        if (cell->at.period == 0 && cell->at.offset <= offset && offset < cell->at.end &&
            !cell->value.targets && expr_is_number(domain, cell->value.expr, &number)) {
            *byte = (uint8_t)((uint64_t)number >> 8 * MIN(offset - cell->at.offset, 7));
            return true;
        }
    }
    return false;
}

/* Reads a number that was stored in other widths, as by memset or in a struct passed by value. */
static bool assemble_from_bytes(const struct environment *environment, const cell_list *own,
                                const struct location *at, struct value *value)
{
    if (at->width == 0 || at->width > sizeof(uint64_t))
        return false;
    uint64_t bits = 0;
    for (int64_t offset = at->end; offset-- > at->offset;) {
        uint8_t byte;
        if (!byte_in(environment->domain, own, offset, &byte))
            return false;
        bits = offset == at->end - 1 ? (uint64_t)(int64_t)(int8_t)byte : bits << 8 | byte;
    }
    *value = (struct value){expr_of_number(environment->domain, (int64_t)bits), 0};
    return true;
}

/* Joins one more possible value. Differing expressions give a symbol that varies as they do. */
static void join_candidate(struct domain *domain, struct value *all, const struct cell *cell,
                           const struct location *at, bool *sure)
{
    struct value next = cell->value;
    if (cell->at.width != at->width)
        next.expr = expr_of_operation(domain, "part", next.expr, 0);
    int64_t number;
    *sure &= expr_is_number(domain, next.expr, &number);
    if (all->expr && next.expr && all->expr != next.expr && !all->targets == !next.targets) {
        all->expr = next.expr = expr_of_operation(domain, "or", all->expr, next.expr);
        *sure = false;
    }
    *all = value_join(domain, *all, next, slice_of(""));
}

struct value cells_load(const struct environment *environment, const cell_list *memory,
                        const struct location *at, bool *sure)
{
    struct domain *domain = environment->domain;
    const cell_list own = cells_of(memory, at->object);
    const struct cell *exact = at->period == 0 ? cells_find(&own, at) : NULL;
    struct value all = {0};
    *sure = true;
    if (exact && exact->at.width == at->width)
        return exact->value;
    if (at->period == 0 && assemble_from_bytes(environment, &own, at, &all))
        return all;

    const cell_list initial = cells_of(&environment->initial, at->object);
    bool filled = false;
    vec_each (const struct cell, cell, &initial) {
        if (may_overlap(&cell->at, at)) {
            join_candidate(domain, &all, cell, at, sure);
            filled = at->period == 0;
        }
    }
    const enum filling filling = environment->fillings.items[at->object];
    if (!filled && filling != FILLED_WITH_NOTHING) {
        const expr_id expr =
            filling == FILLED_WITH_ZEROS
                ? expr_of_number(domain, 0)
                : expr_of_input(domain, INTERN_WORDS(INPUT_CONTENT, at->object), 0, false);
        join_candidate(domain, &all, &(struct cell){*at, {expr, 0}}, at, sure);
    }
    vec_each (const struct cell, cell, &own)
        if (may_overlap(&cell->at, at))
            join_candidate(domain, &all, cell, at, sure);
    return all;
}

struct value cells_implied(const struct environment *environment, const cell_list *memory,
                           const struct location *at)
{
    if (at->period != 0) {
        const struct cell *cell = cells_find(memory, at);
        return cell ? cell->value : (struct value){0};
    }
    bool sure;
    struct value value = cells_load(environment, memory, at, &sure);
    if (!sure)
        value.expr = expr_of_input(environment->domain, CELL_KEY(value.expr, at),
                                   expr_variance(environment->domain, value.expr), true);
    return value;
}

/* Removes the cells of `at->object`: all, or the exact ones that overlap its bytes. */
static void remove_cells(cell_list *memory, const struct location *at, bool all)
{
    size_t kept = place_of(memory, &(struct location){at->object, .offset = INT64_MIN});
    size_t next = kept;
    for (; next < memory->count && memory->items[next].at.object == at->object; next++) {
        const struct location *other = &memory->items[next].at;
        if (!all && (other->period != 0 || other->end <= at->offset || at->end <= other->offset))
            memory->items[kept++] = memory->items[next];
    }
    if (kept < next)
        memmove(memory->items + kept, memory->items + next,
                (memory->count - next) * sizeof *memory->items);
    memory->count -= next - kept;
}

/* A store to part of a wider number leaves its other bytes as they were. */
static void split_wider(const struct environment *environment, cell_list *memory,
                        const struct location *at)
{
    const cell_list own = cells_of(memory, at->object);
    vec_each (const struct cell, cell, &own) {
        const struct cell wide = *cell;
        if (wide.at.period != 0 || wide.at.width <= at->width || !may_overlap(&wide.at, at))
            continue;
        const cell_list only = {.items = &(struct cell){wide.at, wide.value}, .count = 1};
        for (int64_t offset = wide.at.offset; offset < wide.at.end; offset += at->width) {
            const struct location part = {at->object, at->width, offset, 0, offset + at->width};
            struct value value = {expr_of_operation(environment->domain, "part", wide.value.expr,
                                                    expr_of_number(environment->domain, offset)),
                                  0};
            assemble_from_bytes(environment, &only, &part, &value);
            cells_set(memory, &part, value);
        }
        return;
    }
}

void cells_store(const struct environment *environment, cell_list *memory,
                 const struct location *at, struct value value, bool sure, uint64_t key)
{
    struct domain *domain = environment->domain;
    if (!sure || at->period != 0)
        value =
            value_join(domain, cells_implied(environment, memory, at), value, CELL_KEY(key, at));
    if (at->period == 0) {
        split_wider(environment, memory, at);
        remove_cells(memory, at, false);
        cells_set(memory, at, value);
        return;
    }
    const cell_list own = cells_of(memory, at->object);
    vec_each (struct cell, cell, &own)
        if (cell->at.period == 0 && may_overlap(&cell->at, at))
            cell->value = value_join(domain, cell->value, value, CELL_KEY(key, &cell->at));
    const struct cell *before = cells_find(memory, at);
    struct location reach = *at;
    reach.end = before ? MAX(before->at.end, at->end) : at->end;
    cells_set(memory, &reach, value);
}

/* Adds what lies in `size` bytes at `from`, moved by `shift`. Later cells replace earlier ones. */
static void gather(cell_list *found, const cell_list *some, const struct location *from,
                   int64_t size, int64_t shift)
{
    vec_each (const struct cell, cell, some) {
        if (cell->at.offset >= from->offset + size || cell->at.end <= from->offset)
            continue;
        struct cell moved = *cell;
        moved.at.offset += shift;
        moved.at.end = MIN(cell->at.end, from->offset + size) + shift;
        if (cell->at.period != 0 ||
            (cell->at.offset >= from->offset && cell->at.end <= from->offset + size))
            vec_push(found, moved);
    }
}

void cells_copy(const struct environment *environment, cell_list *memory, const struct location *to,
                const struct location *from, int64_t size, uint64_t key)
{
    enum {
        LARGEST_ZEROED = 1024
    };
    struct domain *domain = environment->domain;
    const cell_list own = cells_of(memory, from->object);
    const cell_list initial = cells_of(&environment->initial, from->object);
    const enum filling filling = environment->fillings.items[from->object];
    const int64_t end = to->offset + size;
    bool all_exact = true;
    vec_each (const struct cell, cell, &own)
        all_exact &= cell->at.period == 0;
    cell_list found = {0};
    if (filling == FILLED_WITH_ZEROS && all_exact && size <= LARGEST_ZEROED) {
        for (int64_t offset = to->offset; offset < end; offset += WORD) {
            const uint32_t width = (uint32_t)MIN(end - offset, WORD);
            vec_push(&found, (struct cell){{0, width, offset, 0, offset + width},
                                           {expr_of_number(domain, 0), 0}});
        }
    } else if (filling != FILLED_WITH_NOTHING ||
               environment->fillings.items[to->object] != FILLED_WITH_NOTHING) {
        vec_push(&found,
                 (struct cell){{0, 1, to->offset, 1, end},
                               {expr_of_input(domain, CELL_KEY(key, to), domain->loop, true), 0}});
    }
    if (all_exact)
        gather(&found, &initial, from, size, to->offset - from->offset);
    gather(&found, &own, from, size, to->offset - from->offset);

    remove_cells(memory, &(struct location){.object = to->object, .offset = to->offset, .end = end},
                 false);
    /* Periodic cells go first, since an overlapping exact cell is newer. */
    for (int exact = 0; exact <= 1; exact++) {
        vec_each (struct cell, cell, &found) {
            cell->at.object = to->object;
            if ((cell->at.period == 0) == exact)
                cells_store(environment, memory, &cell->at, cell->value, true, key);
        }
    }
    vec_free(&found);
}

set_id cells_pointers_in(const struct environment *environment, const cell_list *memory,
                         object_id object)
{
    const cell_list own = cells_of(memory, object);
    set_id all = 0;
    vec_each (const struct cell, cell, &own)
        all = set_union(environment->domain, all, cell->value.targets);
    return all;
}

void cells_forget(cell_list *memory, object_id object)
{
    remove_cells(memory, &(struct location){.object = object}, true);
}

void cells_join(const struct environment *environment, cell_list *memory, const cell_list *other,
                uint64_t key)
{
    cell_list joined = {0};
    vec_reserve(&joined, memory->count);
    for (size_t i = 0, j = 0; i < memory->count || j < other->count;) {
        const int order = i == memory->count ? 1
                          : j == other->count
                              ? -1
                              : location_compare(&memory->items[i].at, &other->items[j].at);
        struct cell cell = order <= 0 ? memory->items[i] : other->items[j];
        const bool paired = order == 0 && cell.at.width == other->items[j].at.width;
        const struct value a = cell.value;
        const struct value b =
            paired ? other->items[j].value
                   : cells_implied(environment, order <= 0 ? other : memory, &cell.at);
        if (a.expr != b.expr || a.targets != b.targets)
            cell.value = value_join(environment->domain, a, b, CELL_KEY(key, &cell.at));
        vec_push(&joined, cell);
        i += order <= 0;
        j += order >= 0;
    }
    vec_free(memory);
    *memory = joined;
}

cell_list cells_clone(const cell_list *memory)
{
    cell_list copy = {0};
    vec_reserve(&copy, memory->count);
    vec_each (const struct cell, cell, memory)
        vec_push(&copy, *cell);
    return copy;
}
