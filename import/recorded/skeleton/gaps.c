/*
 * Follows a thread through the gaps between bursts; see collect/formats/skeleton_log.h. The log has
 * the exact count of each basic block in a gap. The contexts beneath the gap's root share that in
 * proportion to what each has run so far, and go to the sink as aggregated iterations.
 */
#include "base/alloc.h"
#include "import/analysis/access/extent.h"
#include "import/recorded/skeleton/courses.h"
#include "import/recorded/skeleton/reader.h"

enum {
    /* Blocks that ran only deeper than this below the root count as if they had no context. */
    DEEPEST_SCOPE = 256
};

/* One basic block in the present gap. */
struct gap_block {
    uint64_t count;
    uint64_t weight; /* the runs so far of its tallies beneath the root */
    uint64_t weight_served;
};

struct gaps {
    struct gap_block *blocks;
    VEC(uint32_t) counted;
    uint32_t *entry_of_function;
    struct map scope_of_function; /* beneath the root: the number of the tally with most calls */
};

/* The gap that is being laid out. */
struct layout {
    struct skeleton_reader *reader;
    struct gaps *gaps;
    struct tallies *tallies;
    const struct gap_root *root;
    uint64_t iterations; /* of a root that is a loop */
};

struct gaps *gaps_create(const struct skeleton *skeleton)
{
    struct gaps *gaps = NEW(struct gaps);
    gaps->blocks = NEW_ARRAY(struct gap_block, skeleton->blocks.count);
    gaps->entry_of_function = NEW_ARRAY(uint32_t, skeleton->functions.count);
    vec_each (const struct skeleton_entry_point, entry_point, &skeleton->entry_points)
        if (entry_point->kind == ENTRY_BY_CALL)
            gaps->entry_of_function[skeleton->blocks.items[entry_point->block].function] =
                entry_point->block;
    return gaps;
}

void gaps_free(struct gaps *gaps)
{
    free(gaps->blocks);
    free(gaps->entry_of_function);
    vec_free(&gaps->counted);
    map_free(&gaps->scope_of_function);
    free(gaps);
}

static struct gap_block *gap_block_of(const struct layout *layout,
                                      const struct skeleton_block *block)
{
    return &layout->gaps->blocks[block - layout->reader->skeleton.blocks.items];
}

/* The block that starts each call or iteration. */
static const struct skeleton_block *head_of(const struct layout *layout, const struct tally *scope)
{
    const struct skeleton *skeleton = &layout->reader->skeleton;
    return &skeleton->blocks.items[scope->loop == SKELETON_NONE
                                       ? layout->gaps->entry_of_function[scope->function]
                                       : skeleton->loops.items[scope->loop].header];
}

/* A skipped call leaves out all else that its caller does. */
static bool is_skipped(const struct layout *layout, const struct tally *scope,
                       const struct tally_member *member)
{
    return scope != layout->root->scope || layout->root->is_loop ||
           (member->scope && member->scope->loop == SKELETON_NONE &&
            member->scope->call_site == layout->root->call_site);
}

/* Sharing out the counts */

static void weigh(const struct layout *layout, const struct tally *scope, size_t depth)
{
    struct map *functions = &layout->gaps->scope_of_function;
    const uint64_t rival = map_get(functions, scope->function);
    if (depth && scope->loop == SKELETON_NONE &&
        (!rival || layout->tallies->scopes.items[rival]->passes < scope->passes))
        map_set(functions, scope->function, scope->number);
    vec_each (const struct tally_member, member, &scope->members) {
        if (!is_skipped(layout, scope, member))
            continue;
        struct gap_block *block = member->block ? gap_block_of(layout, member->block->block) : NULL;
        if (block && block->count)
            block->weight = count_add(block->weight, member->block->runs);
        else if (!block && depth < DEEPEST_SCOPE)
            weigh(layout, member->scope, depth + 1);
    }
}

/* A block that has no tally beneath the root gets one where its function has, or else new. */
static void adopt(const struct layout *layout, const struct skeleton_block *block)
{
    const struct gap_root *root = layout->root;
    const uint64_t known = map_get(&layout->gaps->scope_of_function, block->function);
    struct tally *function = root->scope;
    if (!root->is_loop || block->function != function->function ||
        !skeleton_loop_encloses(&layout->reader->skeleton, function->loop, block->loop))
        function =
            known ? layout->tallies->scopes.items[known]
                  : tally_of_call(layout->tallies, root->scope, block->function, root->call_site);
    tally_of_block(layout->tallies, tally_around_block(layout->tallies, function, block), block)
        ->runs++;
    gap_block_of(layout, block)->weight = 1;
}

static void share_out(const struct layout *layout, struct tally *scope, size_t depth)
{
    scope->gap_passes = scope->gap_time = 0;
    vec_each (const struct tally_member, member, &scope->members) {
        if (!is_skipped(layout, scope, member))
            continue;
        if (member->scope) {
            member->scope->gap_time = 0;
            if (depth < DEEPEST_SCOPE)
                share_out(layout, member->scope, depth + 1);
            scope->gap_time = count_add(scope->gap_time, member->scope->gap_time);
            continue;
        }
        struct block_tally *tally = member->block;
        struct gap_block *block = gap_block_of(layout, tally->block);
        tally->gap_runs = 0;
        if (!block->weight || block->weight_served >= block->weight)
            continue;
        const uint64_t before = count_share(block->count, block->weight_served, block->weight);
        block->weight_served = MIN(count_add(block->weight_served, tally->runs), block->weight);
        tally->gap_runs = count_share(block->count, block->weight_served, block->weight) - before;
        tally->runs = count_add(tally->runs, tally->gap_runs);
        if (tally->block == head_of(layout, scope))
            scope->gap_passes = tally->gap_runs;
        scope->gap_time =
            count_add(scope->gap_time, count_multiply(tally->gap_runs, tally->block->instructions));
    }
}

/* A header that tests at the top runs once more than the body. */
static uint64_t iterations_of(const struct layout *layout, const struct tally *loop)
{
    const struct skeleton *skeleton = &layout->reader->skeleton;
    const struct skeleton_block *header = head_of(layout, loop);
    const uint64_t tests = gap_block_of(layout, header)->count;
    if (!control_tests_at_top(skeleton, loop->loop, header) || !tests)
        return loop->gap_passes;
    uint64_t bodies = 0;
    for (const struct skeleton_edge *edge = header->edges; edge < header->edges + 2; edge++)
        if (skeleton_loop_encloses(skeleton, loop->loop, skeleton->blocks.items[edge->block].loop))
            bodies = count_add(bodies, layout->gaps->blocks[edge->block].count);
    return count_share(loop->gap_passes, MIN(bodies, tests), tests);
}

/* Laying them out */

static void estimate_access(const struct layout *layout, struct course_key key,
                            const struct operation *operation, bool writes, int64_t since)
{
    struct skeleton_reader *reader = layout->reader;
    const bool is_plain = operation->code <= OPERATION_MODIFY;
    const double mean_bytes = (double)key.block->gap_runs * courses_mean_size(key);
    const struct sink_estimate estimate = {
        .space = reader->memory_map.space,
        .site = names_operation(&reader->names, key.block->block, operation),
        .flags = (writes ? ACCESS_WRITE : 0U) | (layout->root->is_loop ? ACCESS_AGGREGATED : 0U) |
                 (operation_is_by_library(operation) ? ACCESS_BY_KERNEL : 0U),
        .width = operation->width,
        .bytes = is_plain ? count_multiply(key.block->gap_runs, operation->width)
                          : (uint64_t)MIN(mean_bytes, 0x1p62),
        .since = since,
    };
    if (!estimate.bytes)
        return;
    const struct moment moment = {control_track(reader),
                                  tally_context(layout->tallies, key.block->owner), reader->time};
    struct sink_extent extent = {.flags = estimate.flags};
    if (layout->root->is_loop &&
        courses_extrapolate(key, layout->root->scope, MAX(layout->iterations, 1), estimate.bytes,
                            &reader->memory_map, &extent)) {
        extent.space = estimate.space;
        sink_extent(reader->sink, moment, &extent);
    }
    sink_estimate(reader->sink, moment, &estimate);
}

static void lay_out_block(const struct layout *layout, struct block_tally *tally, int64_t since)
{
    struct skeleton_reader *reader = layout->reader;
    const struct index_range operations = tally->block->operations;
    for (uint32_t index = 0; index < operations.count; index++) {
        const struct operation *operation =
            &reader->skeleton.operations.items[operations.first + index];
        if (!operation_is_access(operation) || operation->code == OPERATION_POINTER_ESCAPE)
            continue;
        const struct course_key key = {&reader->skeleton, tally, index, false};
        if (operation_has_source(operation))
            estimate_access(layout, (struct course_key){key.skeleton, tally, index, true},
                            operation, false, since);
        if (operation_reads(operation))
            estimate_access(layout, key, operation, false, since);
        if (operation_writes(operation))
            estimate_access(layout, key, operation, true, since);
    }
    reader->time += (int64_t)(tally->gap_runs * tally->block->instructions);
}

static void lay_out_members(const struct layout *layout, struct tally *scope, int64_t since);

/* A loop is entered as often, for each pass of the scope around it, as it was so far. */
static void lay_out_scope(const struct layout *layout, struct tally *scope, int64_t since)
{
    struct skeleton_reader *reader = layout->reader;
    const bool is_loop = scope->loop != SKELETON_NONE;
    const uint64_t passes = is_loop ? iterations_of(layout, scope) : scope->gap_passes;
    const double rate = (double)scope->visits / (double)MAX(scope->parent->passes, 1);
    const double entries = MIN(rate * (double)scope->parent->gap_passes + 0.5, (double)passes);
    const bool is_entered = scope->gap_passes && (scope->visits || !scope->passes);
    const struct sink_scope visits = {
        .site = scope->site,
        .call_site = scope->call_site,
        .flags = SCOPE_AGGREGATED | SCOPE_LAID_OUT | SCOPE_TOTALLED |
                 (is_loop ? SCOPE_COUNTED : 0U) | (is_entered ? 0U : SCOPE_CONTINUED),
        .iterations = passes,
        .total = scope->gap_time,
        .visits = MAX(is_loop ? (uint64_t)entries : passes, 1),
    };
    sink_enter(reader->sink, (struct moment){control_track(reader), 0, reader->time}, &visits);
    lay_out_members(layout, scope, since);
    sink_exit(reader->sink, (struct moment){control_track(reader), 0, reader->time},
              &(struct sink_scope){0});
    scope->visits = count_add(scope->visits, is_entered ? visits.visits : 0);
    scope->passes = count_add(scope->passes, scope->gap_passes);
}

static void lay_out_members(const struct layout *layout, struct tally *scope, int64_t since)
{
    const bool is_caller = scope == layout->root->scope && !layout->root->is_loop;
    vec_each (const struct tally_member, member, &scope->members) {
        if (!is_skipped(layout, scope, member))
            continue;
        if (member->block && member->block->gap_runs)
            lay_out_block(layout, member->block, since);
        else if (member->scope && member->scope->gap_time)
            lay_out_scope(layout, member->scope, is_caller ? member->scope->settled : since);
    }
}

static void lay_out(struct skeleton_reader *reader, struct gap_root *root, uint64_t flags)
{
    struct tally *scope = root->scope;
    struct layout layout = {reader, reader->gaps, &reader->thread->tallies, root, 0};
    weigh(&layout, scope, 0);
    vec_each (const uint32_t, block, &reader->gaps->counted)
        if (!reader->gaps->blocks[*block].weight && !(flags & GAP_UNWANTED))
            adopt(&layout, &reader->skeleton.blocks.items[*block]);
    map_free(&reader->gaps->scope_of_function);
    share_out(&layout, scope, 0);
    if (scope->gap_time >
        (uint64_t)(SINK_TIME_LIMIT / 2 - MIN(reader->time, SINK_TIME_LIMIT / 2))) {
        error_set(reader->reading->input->error, "%s: the counts of a gap are damaged",
                  reader->reading->input->name);
        return;
    }
    sink_source(reader->sink)->bursts |= scope->gap_time > 0;
    loop_folder_flush(&reader->loop_folder);
    layout.iterations = root->is_loop ? iterations_of(&layout, scope) : 0;

    /* The first iteration of a gap has been begun like any other. */
    const uint64_t begun = root->is_fresh && layout.iterations;
    root->is_fresh = false;
    scope->passes -= begun;
    lay_out_members(&layout, scope, scope->settled);
    if (layout.iterations) {
        loop_folder_add_iterations(&reader->loop_folder, layout.iterations - begun);
        scope->passes = count_add(scope->passes, layout.iterations);
        scope->iteration += layout.iterations - begun;
    }
}

/* The records */

static void take_counts(struct skeleton_reader *reader, uint64_t flags)
{
    struct traced_thread *thread = reader->thread;
    struct gap_root *root = thread->roots.count ? vec_last(&thread->roots) : NULL;
    if (root && control_return_to(reader, root) &&
        (flags & GAP_HAS_WANTED || !(flags & GAP_UNWANTED)))
        lay_out(reader, root, flags);
    if (root && (flags & GAP_ENDS_ROOT))
        thread->roots.count--;
    vec_each (const uint32_t, block, &reader->gaps->counted)
        reader->gaps->blocks[*block] = (struct gap_block){0};
    reader->gaps->counted.count = 0;
}

void gaps_take_mark(void *context, const struct replay_mark *mark)
{
    struct skeleton_reader *reader = context;
    struct traced_thread *thread = reader->thread;
    const uint32_t block =
        mark->block ? (uint32_t)(mark->block - reader->skeleton.blocks.items) : 0;
    if (mark->tag == TAG_SKIP_LOOP) {
        vec_push(&thread->roots, control_skip_loop(reader, mark->block));
    } else if (mark->tag == TAG_SKIP_CALL) {
        vec_push(&thread->roots, control_skip_call(reader, mark->value));
    } else if (mark->tag == TAG_COUNT) {
        vec_push(&reader->gaps->counted, block);
        reader->gaps->blocks[block].count = (uint32_t)mark->value;
    } else if (mark->tag == TAG_GAP) {
        take_counts(reader, mark->value);
    } else if (mark->tag == TAG_FRAME) {
        vec_push(&thread->logged_frames,
                 (struct call_frame){.block = mark->block, .stack_pointer = mark->value});
    } else if (mark->tag == TAG_RESUME) {
        control_resume(reader);
    } else {
        thread->is_unwatched = true;
    }
}
