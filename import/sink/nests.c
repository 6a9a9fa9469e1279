#include "base/alloc.h"
#include "import/sink/memory.h"

struct nest {
    VEC(struct record) records;
    size_t depth;
};

struct nests {
    VEC(struct nest) of_track;
};

struct nests *nests_create(size_t track_count)
{
    struct nests *nests = NEW(struct nests);
    vec_extend(&nests->of_track, track_count);
    return nests;
}

void nests_free(struct nests *nests)
{
    vec_each (struct nest, nest, &nests->of_track)
        vec_free(&nest->records);
    vec_free(&nests->of_track);
    free(nests);
}

static void take_run(struct memory *memory, const struct record *record, const uint64_t *counters)
{
    const struct sink_run *run = &record->run;
    struct record single = *record;
    single.access = (struct sink_access){.space = run->space,
                                         .site = run->site,
                                         .flags = run->flags,
                                         .width = run->width,
                                         .address = run->address};
    for (size_t at = 0; at < SINK_RUN_DEPTH; at++)
        single.access.address += counters[at] * (uint64_t)run->strides[at];
    accesses_take(memory, &single);
}

/* Takes the loop that `entry` begins, and returns its exit. */
static const struct record *expand(struct memory *memory, const struct record *entry,
                                   const uint64_t *outer)
{
    const bool affine = entry->scope.flags & SCOPE_AFFINE;
    uint64_t counters[SINK_RUN_DEPTH] = {0};
    memcpy(counters + affine, outer, (SINK_RUN_DEPTH - (size_t)affine) * sizeof *outer);
    struct record plain = *entry;
    if (affine)
        plain.scope.flags = 0;
    memory->sequence++;
    loops_enter(memory, &plain);
    const struct record *record;
    for (;;) {
        for (record = entry + 1; record->kind != RECORD_EXIT; record++) {
            memory->sequence++;
            if (record->kind == RECORD_ENTER)
                record = expand(memory, record, counters);
            else if (record->kind == RECORD_RUN)
                take_run(memory, record, counters);
            else if (record->kind == RECORD_RANGE)
                ranges_take(memory, record);
            else
                accesses_take(memory, record);
        }
        memory->sequence++;
        if (!affine || ++counters[0] >= entry->scope.iterations)
            break;
        loops_iterate(memory, entry->track);
    }
    loops_leave(memory, entry->track);
    return record;
}

bool nests_take(struct memory *memory, const struct record *record)
{
    static const uint64_t zeroes[SINK_RUN_DEPTH] = {0};
    struct nest *nest = &memory->nests->of_track.items[record->track];
    const enum record_kind kind = record->kind;
    if (!nest->depth && !(kind == RECORD_ENTER && (record->scope.flags & SCOPE_AFFINE))) {
        if (kind == RECORD_RUN)
            take_run(memory, record, zeroes);
        return kind == RECORD_RUN;
    }
    if (kind != RECORD_ENTER && kind != RECORD_EXIT && kind != RECORD_RUN && kind != RECORD_RANGE &&
        kind != RECORD_ACCESS)
        return kind == RECORD_ITERATE;

    vec_push(&nest->records, *record);
    if (kind == RECORD_ENTER) {
        nest->depth++;
    } else if (kind == RECORD_EXIT && --nest->depth == 0) {
        expand(memory, nest->records.items, zeroes);
        nest->records.count = 0;
    }
    return true;
}
