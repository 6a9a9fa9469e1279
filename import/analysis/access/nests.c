/* Buffers the records of an affine nest until its outermost loop ends. */
#include "base/alloc.h"
#include "import/analysis/access/nest.h"
#include "import/analysis/open_loops.h"

enum {
    /* Deeper loops count as part of the enclosing body. */
    DEEPEST_NEST = 64
};

struct nests *nests_create(size_t track_count)
{
    struct nests *nests = NEW(struct nests);
    vec_extend(&nests->of_track, track_count);
    return nests;
}

void nests_free(struct nests *nests)
{
    vec_each (struct nest, nest, &nests->of_track) {
        vec_free(&nest->steps);
        vec_free(&nest->open_loops);
    }
    vec_free(&nests->of_track);
    vec_free(&nests->parts);
    free(nests);
}

static struct sink_access access_of(const struct record *record)
{
    if (record->kind == RECORD_RANGE)
        return ranges_access(&record->range);
    if (record->kind == RECORD_ACCESS)
        return record->access;
    const struct sink_run *run = &record->run;
    return (struct sink_access){.space = run->space,
                                .site = run->site,
                                .flags = run->flags,
                                .width = run->width,
                                .address = run->address};
}

/* Sets the pointers between steps, once their vector no longer grows. */
static void link_steps(struct nest *nest)
{
    struct nest_step *steps = nest->steps.items;
    vec_each (struct nest_step, step, &nest->steps) {
        const struct record *record = &step->record;
        for (size_t inner = (size_t)(step - steps) + 1; inner < step->end; inner = steps[inner].end)
            steps[inner].loop = step;
        step->use = (struct block_use){
            .access = &step->access,
            .strides = record->kind == RECORD_RUN ? record->run.strides : NULL,
            .track = record->track,
            .context = record->context,
            .bounds_only =
                record->kind == RECORD_RANGE && !(record->range.flags & ACCESS_EVERY_BYTE),
        };
    }
}

static void add_step(struct nest *nest, const struct record *record)
{
    struct nest_step step = {.record = *record, .end = nest->steps.count + 1};
    if (nest->open_loops.count)
        step.affine_depth = nest->steps.items[*vec_last(&nest->open_loops)].affine_depth;
    if (record->kind == RECORD_ENTER) {
        const bool folded = record->scope.flags & SCOPE_FOLDED;
        /* For an unknown trip count, two iterations produce every kind of edge. */
        const uint64_t iterations =
            record->scope.iterations == UNKNOWN ? 2 : record->scope.iterations;
        step.iterations = folded ? MAX(MIN(iterations, LARGEST_VALUE), 1) : 1;
        step.affine_depth += folded && (record->scope.flags & SCOPE_AFFINE);
        vec_push(&nest->open_loops, nest->steps.count);
    } else {
        step.access = access_of(record);
        step.length =
            record->kind == RECORD_RANGE ? record->range.size : MAX(step.access.width, 1U);
    }
    vec_push(&nest->steps, step);
}

static void close_loop(struct memory *memory, struct nest *nest)
{
    nest->steps.items[nest->open_loops.items[--nest->open_loops.count]].end = nest->steps.count;
    if (nest->open_loops.count)
        return;
    link_steps(nest);
    memory->nests->single_iterations = 0;
    nest_analyse(memory, nest, nest->steps.items, nest->steps.items[0].record.key.time);
    nest->steps.count = 0;
}

/* Takes a record outside any nest. */
static bool take_outside(struct memory *memory, struct nest *nest, const struct record *record)
{
    struct record plain = *record;
    if (record->kind == RECORD_RUN) {
        plain.access = access_of(record);
        accesses_take(memory, &plain);
    } else if (record->scope.iterations > 1) {
        add_step(nest, record);
    } else {
        /* With a single iteration, each inner loop is a nest of its own. */
        plain.scope.flags &= SCOPE_CONTINUED;
        loops_enter(memory, &plain);
    }
    return true;
}

bool nests_collect(struct memory *memory, const struct record *record)
{
    struct nest *nest = &memory->nests->of_track.items[record->track];
    const enum record_kind kind = record->kind;
    if (!nest->open_loops.count) {
        const uint32_t affine_fold = SCOPE_FOLDED | SCOPE_AFFINE;
        const bool begins =
            kind == RECORD_ENTER && (record->scope.flags & affine_fold) == affine_fold;
        return (begins || kind == RECORD_RUN) && take_outside(memory, nest, record);
    }
    if (kind == RECORD_ENTER && nest->open_loops.count == DEEPEST_NEST)
        nest->ignored_loops++;
    else if (kind == RECORD_EXIT && nest->ignored_loops)
        nest->ignored_loops--;
    else if (kind == RECORD_EXIT)
        close_loop(memory, nest);
    else if (kind == RECORD_ENTER || kind == RECORD_RUN || kind == RECORD_RANGE ||
             kind == RECORD_ACCESS)
        add_step(nest, record);
    else
        return kind == RECORD_ITERATE;
    return true;
}
