#include "import/recorded/skeleton/tally.h"

#include "base/alloc.h"
#include "import/recorded/skeleton/courses.h"

static struct tally *add_scope(struct tallies *tallies, struct tally scope)
{
    struct tally *added = NEW(struct tally);
    *added = scope;
    added->number = (uint32_t)tallies->scopes.count;
    vec_push(&tallies->scopes, added);
    if (scope.parent) {
        added->innermost_loop = scope.loop == SKELETON_NONE ? scope.parent->innermost_loop : added;
        vec_push(&scope.parent->members, (struct tally_member){.scope = added});
    }
    return added;
}

struct tally *tally_top(struct tallies *tallies)
{
    return tallies->scopes.count ? tallies->scopes.items[0]
                                 : add_scope(tallies, (struct tally){.function = SKELETON_NONE,
                                                                     .loop = SKELETON_NONE});
}

static struct tally *find_scope(struct tallies *tallies, struct tally *parent, uint32_t function,
                                uint32_t loop, site_id call_site)
{
    const uint32_t number =
        intern_add(&tallies->scope_keys,
                   INTERN_WORDS(map_key(parent->number, call_site), map_key(function, loop)));
    if (number < tallies->scopes.count)
        return tallies->scopes.items[number];
    const site_id site = loop == SKELETON_NONE ? names_function(tallies->names, function)
                                               : names_loop(tallies->names, loop);
    return add_scope(tallies, (struct tally){.parent = parent,
                                             .function = function,
                                             .loop = loop,
                                             .site = site,
                                             .call_site = call_site});
}

struct tally *tally_of_call(struct tallies *tallies, struct tally *caller, uint32_t function,
                            site_id call_site)
{
    return find_scope(tallies, caller, function, SKELETON_NONE, call_site);
}

struct tally *tally_of_loop(struct tallies *tallies, struct tally *outer, uint32_t loop)
{
    return find_scope(tallies, outer, outer->function, loop, 0);
}

static struct tally *within_loops(struct tallies *tallies, struct tally *function, uint32_t loop)
{
    if (loop == SKELETON_NONE)
        return function;
    const uint32_t outer = tallies->names->skeleton->loops.items[loop].parent;
    return tally_of_loop(tallies, within_loops(tallies, function, outer), loop);
}

struct tally *tally_around_block(struct tallies *tallies, struct tally *scope,
                                 const struct skeleton_block *block)
{
    while (scope->loop != SKELETON_NONE)
        scope = scope->parent;
    return within_loops(tallies, scope, block->loop);
}

struct block_tally *tally_of_block(struct tallies *tallies, struct tally *scope,
                                   const struct skeleton_block *block)
{
    const uint64_t key =
        map_key(scope->number, (uint32_t)(block - tallies->names->skeleton->blocks.items));
    const uint64_t found = map_get(&tallies->block_of_key, key);
    if (found)
        return tallies->blocks.items[found - 1];
    struct block_tally *added = NEW(struct block_tally);
    *added = (struct block_tally){.block = block, .owner = scope};
    vec_push(&tallies->blocks, added);
    map_set(&tallies->block_of_key, key, tallies->blocks.count);
    vec_push(&scope->members, (struct tally_member){.block = added});
    return added;
}

context_id tally_context(const struct tallies *tallies, struct tally *scope)
{
    VEC(struct tally *) unknown = {0};
    for (struct tally *at = scope; at->parent && !at->context; at = at->parent)
        vec_push(&unknown, at);
    while (unknown.count) {
        struct tally *at = unknown.items[--unknown.count];
        at->context =
            sink_context(tallies->names->sink, at->parent->context, at->site, at->call_site);
    }
    vec_free(&unknown);
    return scope->context;
}

/* The width of the vectors that do most of a scope's arithmetic, or else most of its accesses. */
static uint32_t usual_vector_bits(const struct tally *scope, bool has_flops)
{
    enum {
        WIDTH_STEP = 128,
        WIDTHS = 5
    };
    double work[WIDTHS] = {0};
    vec_each (const struct tally_member, member, &scope->members) {
        if (!member->block)
            continue;
        const struct skeleton_block *block = member->block->block;
        const double each =
            has_flops ? block->flops : block->operations.count * MAX(block->vector_bits / 64., 1);
        work[MIN(block->vector_bits / WIDTH_STEP, WIDTHS - 1U)] +=
            each * (double)member->block->runs;
    }
    uint32_t usual = 0;
    for (uint32_t width = 1; width < WIDTHS; width++)
        usual = work[width] > work[usual] ? width : usual;
    return usual * WIDTH_STEP;
}

void tallies_report_arithmetic(const struct tallies *tallies)
{
    vec_each (struct tally *const, entry, &tallies->scopes) {
        uint64_t flops = 0;
        vec_each (const struct tally_member, member, &(*entry)->members)
            if (member->block)
                flops = count_add(flops,
                                  count_multiply(member->block->runs, member->block->block->flops));
        const uint32_t bits = usual_vector_bits(*entry, flops > 0);
        if (flops || bits)
            sink_arithmetic(tallies->names->sink, tally_context(tallies, *entry), flops, bits);
    }
}

void tallies_free(struct tallies *tallies)
{
    vec_each (struct tally *, scope, &tallies->scopes) {
        vec_free(&(*scope)->members);
        free(*scope);
    }
    vec_each (struct block_tally *, block, &tallies->blocks) {
        courses_free(*block);
        free(*block);
    }
    vec_free(&tallies->scopes);
    vec_free(&tallies->blocks);
    intern_free(&tallies->scope_keys);
    map_free(&tallies->block_of_key);
}
