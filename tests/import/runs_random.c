/* Random programs of loop nests, each imported as runs and as single accesses, must agree. */
#include <inttypes.h>

#include "tests/support/script.h"
#include "tests/support/test.h"

enum {
    BLOCKS = 3,
    BLOCK_BYTES = 1 << 18,
    TEMPORARY = BLOCKS - 1, /* allocated around each nest that uses it, in some programs */
    MOST_STEPS = 256,
    PROGRAMS_A_ROW = 12,
    TIME_STEPS = 3
};

/* A loop, whose body follows it, or a run. */
struct step {
    uint64_t iterations; /* 0 for a run */
    size_t end;
    size_t block;
    struct sink_run run;
};

struct program {
    uint64_t random;
    struct step steps[MOST_STEPS];
    size_t count;
    bool regular; /* each block has one layout in a nest, as in most real code */
    bool in_time_loop;
    bool with_temporary;
    uint64_t usual_iterations;
    int64_t layouts[BLOCKS][SINK_RUN_DEPTH]; /* the stride at each depth */
};

static uint64_t pick(struct program *program, uint64_t count)
{
    return next_random(&program->random) % count;
}

static uint64_t address_of(size_t block)
{
    return (block + 1) * BLOCK_BYTES;
}

static void choose_layout(struct program *program, int64_t *layout)
{
    static const int64_t layouts[][SINK_RUN_DEPTH] = {
        {8, 0, 0},     {8, 0, 0},      {-8, 0, 0},   {24, 0, 0},     {32, 8, 0},  {384, 8, 0},
        {384, 8, 0},   {8, 384, 0},    {0, 8, 0},    {384, 0, 8},    {0, 384, 8}, {0, 0, 0},
        {-384, -8, 0}, {2304, 384, 8}, {768, 16, 0}, {2304, 8, 384}, {392, 0, 0}, {8, 8, 0}};
    memcpy(layout, layouts[pick(program, COUNT_OF(layouts))], sizeof layouts[0]);
}

static void add_run(struct program *program, size_t depth)
{
    static const uint32_t widths[] = {8, 8, 8, 8, 4, 16};
    static const int64_t offsets[] = {0, 0, 0, 0, 8, -8, 16, 384, -384, 4, 2304};
    struct step *step = &program->steps[program->count++];
    step->end = program->count;
    step->block = pick(program, BLOCKS);
    int64_t layout[SINK_RUN_DEPTH];
    memcpy(layout, program->layouts[step->block], sizeof layout);
    if (!program->regular && pick(program, 3) == 0)
        choose_layout(program, layout);
    for (size_t out = 0; out < depth; out++)
        step->run.strides[out] = layout[depth - 1 - out];
    step->run.flags = pick(program, 3) == 0 ? ACCESS_WRITE : 0;
    step->run.width = widths[pick(program, COUNT_OF(widths))];
    step->run.address =
        address_of(step->block) + 384 * 64 + (uint64_t)offsets[pick(program, COUNT_OF(offsets))];
    /* Now and then a run walks into the next block. */
    if (!program->regular && step->block == 0 && pick(program, 40) == 0)
        step->run.address = address_of(1) - 32;
}

static void add_loop(struct program *program, size_t depth)
{
    struct step *loop = &program->steps[program->count++];
    const uint64_t most = depth == 1 ? 40 : 6;
    loop->iterations =
        pick(program, 3) ? MIN(program->usual_iterations, most) : 1 + pick(program, most);
    for (uint64_t left = 1 + pick(program, 3); left > 0; left--) {
        if (depth < SINK_RUN_DEPTH && pick(program, 3) == 0)
            add_loop(program, depth + 1);
        else
            add_run(program, depth);
    }
    loop->end = program->count;
}

static void invent(struct program *program, uint64_t seed)
{
    *program = (struct program){.random = seed};
    program->regular = pick(program, 2);
    program->in_time_loop = pick(program, 3) == 0;
    program->with_temporary = pick(program, 3) == 0;
    program->usual_iterations = 2 + pick(program, 39);
    for (uint64_t nests = 2 + pick(program, 4); nests > 0; nests--) {
        for (size_t block = 0; block < BLOCKS; block++)
            if (program->count == 0 || pick(program, 3) == 0)
                choose_layout(program, program->layouts[block]);
        add_loop(program, 1);
    }
}

/* `counters` is NULL to give runs. Otherwise it has the loops' counters, the innermost first. */
static void play(struct script *script, const struct program *program, size_t at,
                 const uint64_t *counters)
{
    const struct step *step = &program->steps[at];
    if (!step->iterations) {
        struct sink_run run = step->run;
        run.site = script_site(script, SITE_STATEMENT, "", (uint32_t)at + 1);
        for (size_t out = 0; counters && out < SINK_RUN_DEPTH; out++)
            run.address += counters[out] * (uint64_t)run.strides[out];
        if (counters)
            script_access(script,
                          (struct sink_access){0, run.site, run.flags, run.width, run.address});
        else
            script_run(script, run);
        return;
    }
    const struct sink_scope loop = {.site = script_site(script, SITE_LOOP, "for", (uint32_t)at + 1),
                                    .flags = counters ? SCOPE_COUNTED : SCOPE_FOLDED | SCOPE_AFFINE,
                                    .iterations = step->iterations};
    sink_enter(script->sink, script->now, &loop);
    for (uint64_t done = 0; done < (counters ? step->iterations : 1); done++) {
        const uint64_t inner[] = {done, counters ? counters[0] : 0, counters ? counters[1] : 0};
        if (done)
            sink_iterate(script->sink, script->now);
        for (size_t next = at + 1; next < step->end; next = program->steps[next].end)
            play(script, program, next, counters ? inner : NULL);
    }
    script_exit(script, 0);
}

static void play_nests(struct script *script, const struct program *program, bool expanded)
{
    static const uint64_t zeroes[SINK_RUN_DEPTH] = {0};
    for (size_t at = 0; at < program->count; at = program->steps[at].end) {
        script->now.time += 10;
        if (program->with_temporary)
            script_allocate(script, "temporary", address_of(TEMPORARY), BLOCK_BYTES);
        script->now.time += 10;
        play(script, program, at, expanded ? zeroes : NULL);
        script->now.time += 10;
        if (program->with_temporary)
            script_free(script, address_of(TEMPORARY));
    }
    script->now.time += 10;
}

static struct store *import(const struct program *program, const char *path, bool expanded)
{
    struct script script;
    script_begin(&script, path);
    script_enter(&script, SITE_FUNCTION, "main", (struct sink_scope){0});
    for (size_t block = 0; block < BLOCKS - program->with_temporary; block++)
        script_allocate(&script, formatted("block %zu", block), address_of(block), BLOCK_BYTES);
    play_nests(&script, program, expanded);
    if (program->in_time_loop) {
        script_enter(&script, SITE_LOOP, "steps",
                     (struct sink_scope){.flags = expanded ? SCOPE_COUNTED : SCOPE_FOLDED,
                                         .iterations = TIME_STEPS});
        for (int done = 0; done < (expanded ? TIME_STEPS : 1); done++) {
            if (done)
                sink_iterate(script.sink, script.now);
            play_nests(&script, program, expanded);
        }
        script_exit(&script, 2000 - script.now.time);
        script_enter(&script, SITE_FUNCTION, "finish", (struct sink_scope){0});
        play_nests(&script, program, expanded);
        script_exit(&script, 0);
    }
    script_exit(&script, 10);
    return script_finish_and_open(&script);
}

/* Sites, contexts and buffers are defined in the same order in both stores, so their ids agree. */
struct comparison {
    uint64_t seed;
    const struct program *program;
    const struct model *runs;
    const struct model *full;
    size_t exact_edges;
    size_t edges;
};

#define assert_same(comparison, ours, theirs, member)                                 \
    do {                                                                              \
        if ((ours)->member != (theirs)->member)                                       \
            ck_abort_msg("seed %" PRIu64 ": %s has %s %" PRId64 " for %" PRId64,      \
                         (comparison)->seed, #ours, #member, (int64_t)(ours)->member, \
                         (int64_t)(theirs)->member);                                  \
    } while (0)

static void compare_buffers(const struct comparison *both, struct store *runs, struct store *full)
{
    assert_same(both, &both->runs->overview, &both->full->overview, reads);
    assert_same(both, &both->runs->overview, &both->full->overview, writes);
    assert_same(both, &both->runs->overview, &both->full->overview, scopes);
    assert_same(both, model_space(both->runs, 1), model_space(both->full, 1), lowest_peak);
    for (buffer_id id = 1; id < both->full->buffers.count; id++) {
        const struct buffer *buffer = model_buffer(both->runs, id);
        assert_same(both, buffer, model_buffer(both->full, id), read_bytes);
        assert_same(both, buffer, model_buffer(both->full, id), written_bytes);
        union item life;
        union item full_life;
        struct series lives = store_series(runs, SERIES_ALLOCATIONS, id, 0);
        struct series full_lives = store_series(full, SERIES_ALLOCATIONS, id, 0);
        ck_assert(series_get(&lives, 0, &life) && series_get(&full_lives, 0, &full_life));
        assert_same(both, &life.allocation, &full_life.allocation, touched_start);
        assert_same(both, &life.allocation, &full_life.allocation, touched_end);
        assert_same(both, &life.allocation, &full_life.allocation, first_use);
        assert_same(both, &life.allocation, &full_life.allocation, accesses);
        if (!both->program->in_time_loop)
            assert_same(both, &life.allocation, &full_life.allocation, last_use);
    }
}

static void compare_patterns(const struct comparison *both)
{
    assert_same(both, &both->runs->patterns, &both->full->patterns, count);
    model_each (const struct pattern, full, &both->full->patterns) {
        const struct pattern *pattern = NULL;
        model_each (const struct pattern, one, &both->runs->patterns)
            if (!pattern && one->site == full->site && one->context == full->context &&
                one->buffer == full->buffer)
                pattern = one;
        ck_assert_ptr_nonnull(pattern);
        assert_same(both, pattern, full, count);
        assert_same(both, pattern, full, repeats_in);
        /* A fold does not show the step from one of its iterations to the next. */
        if (model_context_site(both->full, model_ancestor(both->full, full->context, 2))->line == 0)
            continue;
        assert_same(both, pattern, full, access_class);
        assert_same(both, pattern, full, stride);
        assert_same(both, pattern, full, outer_stride);
        assert_same(both, pattern, full, covered);
        assert_same(both, pattern, full, linear_loop);
    }
}

static const struct edge *edge_like(const struct model *model, const struct edge *wanted)
{
    model_each (const struct edge, edge, &model->edges)
        if (edge->kind == wanted->kind && edge->from == wanted->from && edge->to == wanted->to &&
            edge->buffer == wanted->buffer && edge->carrier == wanted->carrier)
            return edge;
    return NULL;
}

static bool is_approximate(const struct model *model, buffer_id buffer)
{
    model_each (const struct edge, edge, &model->edges)
        if (edge->approximate && (!buffer || edge->buffer == buffer))
            return true;
    return false;
}

static void compare_edges(struct comparison *both)
{
    static const struct edge none = {0};
    model_each (const struct edge, edge, &both->runs->edges) {
        const struct edge *full = edge_like(both->full, edge);
        both->edges++;
        both->exact_edges += !edge->approximate;
        if (!edge->approximate)
            assert_same(both, edge, full ? full : &none, bytes);
    }
    model_each (const struct edge, full, &both->full->edges)
        if (!edge_like(both->runs, full) && !is_approximate(both->runs, full->buffer))
            assert_same(both, &none, full, bytes);
}

static void compare_pairs(const struct comparison *both)
{
    assert_same(both, &both->runs->loop_pairs, &both->full->loop_pairs, count);
    model_each (const struct loop_pair, full, &both->full->loop_pairs) {
        const struct loop_pair *pair = NULL;
        model_each (const struct loop_pair, one, &both->runs->loop_pairs)
            if (one->first == full->first && one->second == full->second)
                pair = one;
        ck_assert_ptr_nonnull(pair);
        assert_same(both, pair, full, occurrences);
        assert_same(both, pair, full, unequal);
        const bool with_fold = !model_context_site(both->full, full->first)->line ||
                               !model_context_site(both->full, full->second)->line;
        if (!with_fold && (full->forbidden || !pair->approximate))
            assert_same(both, pair, full, forbidden);
        if (!pair->approximate && !pair->forbidden)
            assert_same(both, pair, full, shared_bytes);
    }
}

/* A gap that is wrongly taken for dead would give a false finding; a lost one gives none. */
static void compare_gaps(const struct comparison *both)
{
    if (both->program->in_time_loop)
        return;
    if (!is_approximate(both->runs, 0))
        assert_same(both, &both->runs->dead_gaps, &both->full->dead_gaps, count);
    model_each (const struct dead_gap, gap, &both->runs->dead_gaps) {
        bool found = false;
        model_each (const struct dead_gap, full, &both->full->dead_gaps)
            found |=
                full->buffer == gap->buffer && full->start == gap->start && full->end == gap->end;
        ck_assert_msg(found, "seed %" PRIu64 ": a gap is not dead", both->seed);
    }
}

static const uint64_t first_seeds[] = {1000, 2000, 3000, 4000, 5000, 6000};

TABLE_TEST(runs_give_what_their_expansion_gives, first_seeds)
{
    const char *offset = getenv("CATSCOPE_SEED"); /* to try other programs than the usual */
    const uint64_t first = first_seeds[row] + (offset ? strtoull(offset, NULL, 10) : 0);
    struct comparison both = {0};
    for (both.seed = first; both.seed < first + PROGRAMS_A_ROW; both.seed++) {
        struct program program;
        invent(&program, both.seed);
        struct store *runs = import(&program, formatted("runs-%" PRIu64, both.seed), false);
        struct store *full = import(&program, formatted("full-%" PRIu64, both.seed), true);
        both.program = &program;
        both.runs = store_model(runs);
        both.full = store_model(full);
        compare_buffers(&both, runs, full);
        compare_patterns(&both);
        compare_edges(&both);
        compare_pairs(&both);
        compare_gaps(&both);
        store_close(runs);
        store_close(full);
    }
    ck_assert_uint_gt(both.exact_edges, both.edges / 2);
}
