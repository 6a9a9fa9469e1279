/*
 * Follows the advice. Each seed makes a program of random loops, dependences and lifetimes. Every
 * exact finding is applied to a copy, which must print the same and reach the predicted peak. All
 * fusions and interchanges are tried too, to count the safe ones that were not advised.
 *
 * CATSCOPE_ADVICE_SEEDS=1000 makes a long run of it.
 */
#include <inttypes.h>
#include <stdio.h>

#include "base/vec.h"
#include "tests/support/traced.h"

enum {
    ARRAYS = 5,
    LOOPS = 7,
    MOST_LINES = 64,
    SIDE = 40, /* of a square array */
    TRIPS = SIDE * SIDE - 2,
    FIRST_LINE = 3
};

enum line_kind {
    LINE_ALLOCATE,
    LINE_FREE,
    LINE_LOOP,
    LINE_NEST, /* two loops; their heads and body take three lines of the source */
    LINE_PLAIN,
    LINE_STEPS, /* the head of a loop around several statements */
    LINE_END
};

/* One statement of main(). */
struct line {
    enum line_kind kind;
    int array;          /* that it allocates, frees or stores to; else -1 */
    unsigned reads;     /* a bit for each array */
    const char *target; /* of the store */
    const char *value;
    const char *also;  /* a further statement of a loop's body */
    const char *fused; /* the body of an earlier loop */
    bool is_triangular;
    bool is_interchanged;
    bool is_tiled;
    int number; /* in the original source; 0 if it was added */
};

struct program {
    struct line lines[MOST_LINES];
    size_t count;
    int64_t sizes[ARRAYS];
};

static size_t pick(uint64_t *seed, size_t count)
{
    return (size_t)(next_random(seed) % count);
}

static void insert(struct program *program, size_t at, struct line line)
{
    ck_assert_uint_lt(program->count, MOST_LINES);
    memmove(&program->lines[at + 1], &program->lines[at], (program->count++ - at) * sizeof line);
    program->lines[at] = line;
}

static struct line take(struct program *program, size_t at)
{
    const struct line line = program->lines[at];
    memmove(&program->lines[at], &program->lines[at + 1], (--program->count - at) * sizeof line);
    return line;
}

/* Making a program */

/* A register, a global, a field, a small array, and a variable behind a pointer. */
static const char *const scalars[] = {"sum", "global", "state->field", "few[i % 4]", "*pointer"};

static const char *random_element(uint64_t *seed, const struct line *line, int array)
{
    static const char *const in_loop[] = {"i", "i", "i", "i", "i - 1", "i + 1", "T + 1 - i"};
    static const char *const in_nest[] = {
        "i * S + j",     "i * S + j", "(i - 1) * S + j - 1", "(i + 1) * S + j - 1",
        "i * S + j + 1", "j * S + i", "(i - 1) * S + j + 1"};
    return formatted("a%d[%s]", array,
                     line->kind == LINE_NEST ? in_nest[pick(seed, COUNT_OF(in_nest))]
                                             : in_loop[pick(seed, COUNT_OF(in_loop))]);
}

/* `written` has a bit for each array that is filled. It mostly reads what the last loop wrote. */
static struct line random_loop(uint64_t *seed, unsigned written, int last)
{
    struct line line = {pick(seed, 4) ? LINE_LOOP : LINE_NEST, (int)pick(seed, ARRAYS),
                        .value = "i", .also = "", .fused = ""};
    for (size_t term = 1 + pick(seed, 2); term-- > 0;) {
        const int array = term == 0 && last >= 0 ? last : (int)pick(seed, ARRAYS);
        if (!(written >> array & 1))
            continue;
        line.reads |= 1U << array;
        line.value = formatted("%s * 3 + %s", line.value, random_element(seed, &line, array));
    }
    if (line.kind == LINE_NEST && line.reads && pick(seed, 2))
        line.array = __builtin_ctz(line.reads);
    line.is_triangular = pick(seed, 4) == 0;
    line.target = formatted(line.kind == LINE_NEST ? "a%d[i * S + j]" : "a%d[i]", line.array);
    const char *scalar = scalars[pick(seed, COUNT_OF(scalars))];
    switch (pick(seed, 8)) {
    case 0:
    case 1:
        line.value = formatted("%s + %s", line.value, scalar);
        break;
    case 2:
    case 3:
        line.also = formatted("%s = %s * 5 + i;", scalar, scalar);
        break;
    case 4:
        line.also = "global += rand();";
        break;
    default:
        break;
    }
    return line;
}

/* A place between statements, moved out of the loop over steps if it is in that. */
static size_t outside_steps(const struct program *program, size_t place, bool forward)
{
    size_t head = program->count;
    for (size_t at = 0; at < program->count; at++) {
        head = program->lines[at].kind == LINE_STEPS ? at : head;
        if (program->lines[at].kind == LINE_END && head < place && place <= at)
            return forward ? at + 1 : head;
    }
    return place;
}

static struct program random_program(uint64_t seed)
{
    struct program program = {0};
    unsigned written = 0;
    for (int array = 0; array < ARRAYS; array++) {
        program.sizes[array] = 4 * (TRIPS + 2 + 100 * (int64_t)pick(&seed, 3));
        written |= (unsigned)(pick(&seed, 3) == 0) << array;
    }
    for (int loop = 0, last = -1; loop < LOOPS; loop++) {
        const struct line line = random_loop(&seed, written, last);
        insert(&program, program.count, line);
        written |= 1U << (last = line.array);
        if (pick(&seed, 5) == 0)
            insert(&program, program.count,
                   (struct line){LINE_PLAIN, -1,
                                 .value = formatted("%s += %s;", scalars[pick(&seed, 3)],
                                                    scalars[pick(&seed, 3)])});
        if (loop == LOOPS - 1 || pick(&seed, 6) == 0)
            insert(
                &program, program.count,
                (struct line){LINE_PLAIN, -1, 1U << last, .value = formatted("show(a%d);", last)});
    }
    if (pick(&seed, 2)) {
        const size_t first = pick(&seed, 3);
        insert(&program, program.count - pick(&seed, 3), (struct line){LINE_END, -1, .value = "}"});
        insert(&program, first,
               (struct line){LINE_STEPS, -1, .value = "for (int t = 0; t < 3; t++) {"});
    }
    for (int array = 0; array < ARRAYS; array++) {
        size_t first = program.count;
        size_t end = 0;
        for (size_t at = 0; at < program.count; at++) {
            if (program.lines[at].array == array || program.lines[at].reads >> array & 1) {
                first = MIN(first, at);
                end = at + 1;
            }
        }
        end = MAX(end, first);
        insert(&program,
               outside_steps(&program,
                             pick(&seed, 2) ? program.count
                                            : end + pick(&seed, program.count - end + 1),
                             true),
               (struct line){LINE_FREE, array});
        insert(&program,
               outside_steps(&program, pick(&seed, 2) ? 0 : pick(&seed, first + 1), false),
               (struct line){LINE_ALLOCATE, array});
    }
    for (size_t at = 0, number = FIRST_LINE; at < program.count; at++) {
        program.lines[at].number = (int)number;
        number += program.lines[at].kind == LINE_NEST ? 3 : 1;
    }
    return program;
}

/* Writing it */

#define PRELUDE                                                                          \
    "enum { S = %d, T = %d }; unsigned global, hash; struct state { unsigned field; }; " \
    "void show(unsigned *a) { for (int i = 1; i <= T; i++) hash = hash * 31 + a[i]; }\n"
#define LOCALS                                                                              \
    "unsigned *a0, *a1, *a2, *a3, *a4, sum = 1, few[4] = {1}, kept = 1, *pointer = &kept; " \
    "struct state whole = {1}, *state = &whole; global = hash = 1; srand(1);\n"

static const char *body_of(const struct line *line)
{
    return formatted("%s %s = %s; %s", line->fused, line->target, line->value, line->also);
}

static const char *heads_of(const struct line *line)
{
    const char *first = line->is_triangular ? "j" : "1";
    if (line->is_interchanged)
        return formatted("for (int i = 1; i < S - 1; i++)\nfor (int j = 1; j < %s; j++)",
                         line->is_triangular ? "i + 1" : "S - 1");
    if (line->is_tiled)
        return formatted("for (int b = 0; b < S; b += 32) for (int j = 1; j < S - 1; j++)\n"
                         "for (int i = %s; i < S - 1; i++) if (i >= b && i < b + 32)",
                         first);
    return formatted("for (int j = 1; j < S - 1; j++)\nfor (int i = %s; i < S - 1; i++)", first);
}

/* The loops leave some elements out, so every block starts zeroed. */
static void append_line(const struct program *program, const struct line *line, struct bytes *out)
{
    if (line->kind == LINE_ALLOCATE)
        bytes_printf(out, "a%d = calloc(%" PRId64 ", 1);\n", line->array,
                     program->sizes[line->array]);
    else if (line->kind == LINE_FREE)
        bytes_printf(out, "free(a%d);\n", line->array);
    else if (line->kind == LINE_LOOP)
        bytes_printf(out, "for (int i = 1; i <= T; i++) { %s }\n", body_of(line));
    else if (line->kind == LINE_NEST)
        bytes_printf(out, "%s\n{ %s }\n", heads_of(line), body_of(line));
    else
        bytes_printf(out, "%s\n", line->value);
}

static void append_function(const struct program *program, const char *name, struct bytes *out)
{
    bytes_printf(out, "int %s(void) { " LOCALS, name);
    for (size_t at = 0; at < program->count; at++)
        append_line(program, &program->lines[at], out);
    bytes_append_string(out, "hash += sum + 3 * global + 5 * whole.field + 7 * kept + 11 * few[1];"
                             " return 0; }\n");
}

/* Changing it */

static size_t index_of(const struct program *program, int64_t number)
{
    for (size_t at = 0; at < program->count; at++) {
        const struct line *line = &program->lines[at];
        if (line->number && number >= line->number &&
            number < line->number + (line->kind == LINE_NEST ? 3 : 1))
            return at;
    }
    ck_abort_msg("no statement is at line %" PRId64, number);
}

static size_t place_after(const struct program *program, int64_t number)
{
    const size_t at = index_of(program, number);
    return program->lines[at].kind == LINE_STEPS ? outside_steps(program, at + 1, true) : at + 1;
}

static struct line take_statement(struct program *program, enum line_kind kind, int array)
{
    size_t at = 0;
    while (program->lines[at].kind != kind || program->lines[at].array != array)
        ck_assert_uint_lt(++at, program->count);
    return take(program, at);
}

static void fuse(struct program *program, size_t first, size_t second)
{
    program->lines[second].fused = body_of(&program->lines[first]);
    take(program, first);
    for (size_t at = --second; at-- > first;)
        if (program->lines[at].kind == LINE_FREE)
            insert(program, second--, take(program, at));
}

static void remove_stores(struct line *line)
{
    line->target = "unsigned ignored";
}

static int array_in(yajl_val finding, const char *key)
{
    return string(finding, key)[1] - '0';
}

/* Applies a finding as it is worded. Returns false for a kind that takes judgement. */
static bool apply(struct program *program, yajl_val finding)
{
    const struct slice kind = slice_of(string(finding, "kind"));
    const int array = array_in(finding, "buffer");
    const size_t at = index_of(program, MAX(integer(finding, "line"), FIRST_LINE));
    const int64_t other = is_null(finding, "other_line") ? 0 : integer(finding, "other_line");
    if (integer(finding, "line") < FIRST_LINE || (other && other < FIRST_LINE))
        return false; /* It is about the loop that prints. */
    if (slice_is(kind, "idle-gap")) {
        const int64_t again =
            strtol(strchr(strstr(string(finding, "advice"), "again"), ':') + 1, NULL, 10);
        if (again <= other)
            return false; /* The first allocation and the last free would have to go too. */
        insert(program, place_after(program, other), (struct line){LINE_FREE, .array = array});
        insert(program, index_of(program, again), (struct line){LINE_ALLOCATE, .array = array});
    } else if (slice_is(kind, "fusable-loops")) {
        fuse(program, at, index_of(program, other));
    } else if (slice_is(kind, "strided")) {
        program->lines[at].is_interchanged = true;
    } else if (slice_is(kind, "tile")) {
        program->lines[at].is_tiled = true;
    } else if (slice_is(kind, "dead-store")) {
        remove_stores(&program->lines[at]);
    } else if (slice_is(kind, "late-free")) {
        const struct line line = take_statement(program, LINE_FREE, array);
        insert(program, place_after(program, other), line);
    } else if (slice_is(kind, "early-allocation")) {
        const struct line line = take_statement(program, LINE_ALLOCATE, array);
        insert(program, index_of(program, other), line);
    } else if (slice_is_any(kind, WORDS("unused", "write-only", "reusable"))) {
        take_statement(program, LINE_FREE, array);
        program->lines[index_of(program, integer(finding, "line"))] =
            (struct line){LINE_PLAIN, -1, .value = formatted("a%d = 0;", array)};
        for (size_t line = 0; line < program->count; line++) {
            const bool uses =
                program->lines[line].array == array || program->lines[line].reads >> array & 1;
            if (uses && slice_is(kind, "write-only"))
                remove_stores(&program->lines[line]);
            else if (uses && slice_is(kind, "reusable"))
                insert(program, line++,
                       (struct line){LINE_PLAIN, -1,
                                     .value = formatted("a%d = a%d;", array,
                                                        array_in(finding, "other_buffer"))});
        }
    } else {
        return false;
    }
    return true;
}

static int64_t peak_of(const struct program *program)
{
    int64_t live = 0;
    int64_t peak = 0;
    for (const struct line *line = program->lines; line < program->lines + program->count; line++) {
        if (line->kind == LINE_ALLOCATE || line->kind == LINE_FREE)
            live += program->sizes[line->array] * (line->kind == LINE_FREE ? -1 : 1);
        peak = MAX(peak, live);
    }
    return peak;
}

/* Trying the changes */

struct trial {
    struct program program;
    const char *what;
    bool is_advised;
};

typedef VEC(struct trial) trial_list;

struct score {
    size_t applied;
    size_t safe; /* fusions and interchanges */
    size_t missed;
};

/* Prints the result of each program. A block is spoilt as it is freed, and never used again. */
static const char *run_all(const trial_list *trials)
{
    struct bytes source = {0};
    bytes_printf(
        &source,
        "#include <malloc.h>\n#define free(p) memset(p, 7, malloc_usable_size(p))\n" PRELUDE, SIDE,
        TRIPS);
    for (size_t at = 0; at < trials->count; at++)
        append_function(&trials->items[at].program, formatted("trial%zu", at), &source);
    bytes_append_string(&source, "int main(void) {\n");
    for (size_t at = 0; at < trials->count; at++)
        bytes_printf(&source, "trial%zu(); printf(\"%%u\\n\", hash);\n", at);
    bytes_append_string(&source, "}\n");
    output_of(command("cc", "-w", "-o", "trials", with_headers(keep(bytes_release(&source)))));
    return output_of(command("./trials"));
}

static bool is_exact(yajl_val findings, const char *kind, int line)
{
    return find_row(findings, "kind", kind, "line", formatted("%d", line), "evidence", "exact");
}

/* Adds the interchanges, and the fusions of loops that pass data on, that were not advised. */
static void add_others(const struct program *program, yajl_val findings, trial_list *trials)
{
    for (size_t at = 0; at < program->count; at++) {
        const struct line *line = &program->lines[at];
        struct trial trial = {*program, formatted("line %d", line->number)};
        if (line->kind == LINE_NEST && !is_exact(findings, "strided", line->number + 2) &&
            !is_exact(findings, "tile", line->number + 2))
            trial.program.lines[at].is_interchanged = true;
        else if (line->kind == LINE_LOOP && line[1].kind == LINE_LOOP &&
                 strstr(line[1].value, line->target) &&
                 !is_exact(findings, "fusable-loops", line->number))
            fuse(&trial.program, at, at + 1);
        else
            continue;
        vec_push(trials, trial);
    }
}

static void try_seed(uint64_t seed, struct score *score)
{
    const struct program program = random_program(seed * 7919);
    struct bytes source = {0};
    bytes_printf(&source, PRELUDE, SIDE, TRIPS);
    append_function(&program, "main", &source);
    const char *text = keep(bytes_release(&source));
    output_of(trace_c(text));
    yajl_val findings = report("findings", RUN, "--all");

    trial_list trials = {0};
    vec_push(&trials, (struct trial){program, "the original", true});
    for (size_t at = 0; at < count_of(findings); at++) {
        yajl_val finding = element(findings, at);
        struct trial trial = {
            program, formatted("%s %s", string(finding, "message"), string(finding, "advice")),
            true};
        if (strcmp(string(finding, "evidence"), "exact") != 0 || !apply(&trial.program, finding))
            continue;
        vec_push(&trials, trial);
        score->applied++;
        score->safe += slice_is_any(slice_of(string(finding, "kind")),
                                    WORDS("fusable-loops", "strided", "tile"));
        if (strcmp(string(finding, "gain_unit"), "peak_bytes") == 0)
            ck_assert_msg(peak_of(&program) - peak_of(&trial.program) == integer(finding, "gain"),
                          "seed %" PRIu64 ": the peak is not as predicted by: %s\n%s", seed,
                          trial.what, text);
    }
    add_others(&program, findings, &trials);

    struct slice results = slice_of(run_all(&trials));
    struct slice first = results;
    first = slice_take_until(&first, '\n');
    vec_each (const struct trial, trial, &trials) {
        const bool is_same = slice_equals(slice_take_until(&results, '\n'), first);
        ck_assert_msg(is_same || !trial->is_advised,
                      "seed %" PRIu64 ": the output changes by: %s\n%s", seed, trial->what, text);
        score->safe += is_same && !trial->is_advised;
        score->missed += is_same && !trial->is_advised;
    }
    vec_free(&trials);
}

enum {
    SEEDS_A_TEST = 8
};

static size_t batches(void)
{
    const char *seeds = getenv("CATSCOPE_ADVICE_SEEDS");
    return seeds ? MAX(strtoul(seeds, NULL, 10) / SEEDS_A_TEST, 1U) : 1;
}

DEFINE_TEST(following_exact_advice_keeps_the_output_and_meets_the_predicted_peak, batches())
{
    struct score score = {0};
    for (uint64_t seed = 0; seed < SEEDS_A_TEST; seed++)
        try_seed((uint64_t)row * SEEDS_A_TEST + seed, &score);
    if (batches() > 1)
        fprintf(stderr, "applied %zu; missed %zu of %zu safe changes to loops\n", score.applied,
                score.missed, score.safe);
    ck_assert_uint_ge(score.applied, SEEDS_A_TEST);
    /* Calling everything a hint must not pass. Later batches are too small to be held to that. */
    ck_assert(row > 0 || score.missed * 2 <= score.safe);
}
