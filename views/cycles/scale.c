/* Puts the runs in order, and finds their speed-ups. */
#include "views/cycles/scale.h"

#include <math.h>

#include "store/activity.h"
#include "store/quirks.h"

/* Checking that the runs are of one program */

static struct label program_of(struct run *run)
{
    struct slice rest = slice_of(bytes_string(&run->command));
    const struct slice name = slice_after_last(slice_take_until(&rest, ' '), '/');
    return label_printf("%.*s", SLICE_ARGS(name));
}

/* The share of the smaller set's names that the other set has too, ignoring universal names. */
static double name_similarity(const struct intern *one, const struct intern *other)
{
    const struct intern *fewer = one->keys.count <= other->keys.count ? one : other;
    size_t names = 0;
    size_t shared = 0;
    vec_each (const struct slice, name, &fewer->keys) {
        const bool is_common = scope_is_from_collector(name->data) || slice_is(*name, "main");
        names += !is_common;
        shared += !is_common && intern_find(fewer == one ? other : one, *name);
    }
    return names ? (double)shared / (double)names : 1;
}

static bool check_same_program(struct scaling *scaling, struct run *first, struct run *other,
                               struct error *error)
{
    const char *names[] = {first->stack.name.text, other->stack.name.text};
    if (strcmp(first->scheme.unit.text, other->scheme.unit.text) != 0)
        return error_set(error, "%s and %s cannot be compared: they count %s and %s", names[0],
                         names[1], first->scheme.unit.text, other->scheme.unit.text);
    const struct label programs[] = {program_of(first), program_of(other)};
    const bool named = programs[0].text[0] && programs[1].text[0];
    if (named && strcmp(programs[0].text, programs[1].text) == 0)
        return true;
    /* Some benchmarks are built anew, under another name, for each size. */
    if (name_similarity(&first->scope_names, &other->scope_names) < (named ? 0.75 : 1.0 / 3))
        return error_set(error,
                         "%s and %s cannot be compared: they have few scopes in common, so they "
                         "are not one program; `catscope cluster` compares programs",
                         names[0], names[1]);
    if (named)
        bytes_printf(&scaling->warnings, "%s ran %s, but %s ran %s.\n", names[0], programs[0].text,
                     names[1], programs[1].text);
    return true;
}

/* Finding each run's cores and size */

static bool parse_amount(struct slice text, double *amount)
{
    const char *suffixes = "kMGT";
    const char *suffix = text.length > 1 ? strchr(suffixes, text.data[text.length - 1]) : NULL;
    text.length -= suffix != NULL;
    if (!number_parse_double(text, amount) || *amount <= 0)
        return false;
    *amount *= suffix ? pow(1000, (double)(suffix - suffixes + 1)) : 1;
    return true;
}

/* The number in an argument such as 64, -n64 or --size=64k; NAN if it has none. */
static double number_in_argument(struct run *run, size_t index)
{
    struct slice rest = slice_of(bytes_string(&run->command));
    struct slice word = {0};
    for (size_t at = 0; at <= index; at++)
        word = slice_take_until(&rest, ' ');
    if (slice_starts_with(word, "-") || slice_find(word, "="))
        word = slice_after(word, MIN(strcspn(word.data, "0123456789"), word.length));
    double amount;
    return parse_amount(word, &amount) ? amount : NAN;
}

/* Takes each size from the one numeric argument that differs, and is not the number of cores. */
static void read_sizes(struct scaling *scaling)
{
    enum {
        MOST_ARGUMENTS = 64
    };
    size_t found = 0;
    for (size_t index = 1; index < MOST_ARGUMENTS; index++) {
        const double first = number_in_argument(scaling->steps.items[0].run, index);
        bool numeric = true;
        bool differs = false;
        bool counts_cores = true;
        vec_each (const struct scale_step, step, &scaling->steps) {
            const double number = number_in_argument(step->run, index);
            numeric = numeric && !isnan(number);
            differs = differs || number != first;
            counts_cores = counts_cores && number == step->cores;
        }
        if (numeric && differs && !counts_cores) {
            if (found)
                return;
            found = index;
        }
    }
    vec_each (struct scale_step, step, &scaling->steps)
        step->size = found ? number_in_argument(step->run, found) : NAN;
}

static bool vary(const struct scaling *scaling, bool by_cores)
{
    const struct scale_step *first = scaling->steps.items;
    bool differ = false;
    vec_each (const struct scale_step, step, &scaling->steps) {
        const double value = by_cores ? step->cores : step->size;
        if (isnan(value))
            return false;
        differ = differ || value != (by_cores ? first->cores : first->size);
    }
    return differ;
}

/* A bare number is the size; or the cores, for --strong or --weak on runs with equal cores. */
static bool read_labels(struct scaling *scaling, const char *const *labels, struct error *error)
{
    const bool cores_vary = vary(scaling, true);
    vec_each (struct scale_step, step, &scaling->steps) {
        struct slice text = slice_of(labels[step->number]);
        const bool of_cores = slice_take_prefix(&text, "cores=");
        const bool of_size = !of_cores && slice_take_prefix(&text, "size=");
        double amount;
        step->label = label_printf("%s", text.data);
        if (!parse_amount(text, &amount)) {
            if (of_cores || of_size)
                return error_set(error, "the label \"%s\" needs a number above 0",
                                 labels[step->number]);
        } else if (of_cores || (!of_size && !cores_vary && scaling->mode != SCALE_UNSTATED)) {
            step->cores = amount;
        } else if (of_size || amount != step->cores || !cores_vary) {
            step->size = amount;
        }
    }
    return true;
}

static bool choose_mode(struct scaling *scaling, bool has_labels, struct error *error)
{
    if (vary(scaling, true)) {
        if (scaling->mode == SCALE_UNSTATED && vary(scaling, false))
            bytes_append_string(&scaling->warnings,
                                "The inputs seem to differ, but the work is taken to be the same; "
                                "give --weak if it grows with the cores.\n");
        scaling->mode = scaling->mode == SCALE_WEAK ? SCALE_WEAK : SCALE_STRONG;
        return true;
    }
    if (scaling->mode != SCALE_UNSTATED)
        return error_set(error, "the runs do not show different numbers of cores; state them, as "
                                "in --label cores=1,cores=4");
    if (vary(scaling, false))
        scaling->mode = SCALE_SIZE;
    return scaling->mode == SCALE_SIZE || has_labels ||
           error_set(error, "the runs differ neither in cores nor in input size; state them, as "
                            "in --label cores=1,cores=4 or --label size=100,size=400");
}

static int compare_steps(const void *a, const void *b, void *context)
{
    const struct scale_step *left = a;
    const struct scale_step *right = b;
    const enum scale_mode mode = *(const enum scale_mode *)context;
    const int order = mode == SCALE_UNSTATED ? 0
                      : mode == SCALE_SIZE   ? COMPARE(left->size, right->size)
                                             : COMPARE(left->cores, right->cores);
    return order ? order : COMPARE(left->number, right->number);
}

/* Speed-up and efficiency */

static void take_out(struct cycle_stack *stack, size_t part, uint64_t amount)
{
    stack->parts[part] -= amount;
    stack->total -= amount;
}

/* Recounts idle time per core instead of per thread, since threads start, end and join. */
static void count_idle_cores(struct run *run)
{
    if (run->scheme.basis != BASIS_TIMED || !run->whole || run->cores == UNKNOWN)
        return;
    vec_each (struct run_place, place, &run->places) {
        const size_t part = place->is_join ? ACTIVITY_SYNC : ACTIVITY_IDLE;
        if (place->is_join || !place->stack.name.text[0]) {
            take_out(&run->stack, part, place->stack.parts[part]);
            take_out(&place->stack, part, place->stack.parts[part]);
        }
    }
    const uint64_t available = count_multiply(run->cores + run->streams, run->time);
    if (available != UNKNOWN && available > run->stack.total)
        cycle_stack_add(&run->stack, ACTIVITY_IDLE, available - run->stack.total);
}

static void compute_speedup(const struct scaling *scaling, struct scale_step *step)
{
    const struct scale_step *first = scaling->steps.items;
    const struct run *run = step->run;
    const bool timed = run->time && run->time != UNKNOWN && first->run->time != UNKNOWN;
    const double faster = timed ? (double)first->run->time / (double)run->time : NAN;
    const double more_cores = step->cores / first->cores;
    /* If only some ranks were recorded, extrapolate to all. */
    const bool is_extrapolated = run->scheme.basis == BASIS_TIMED && run->cores != UNKNOWN;
    step->weight = is_extrapolated ? step->cores / (double)run->cores : 1;
    step->speedup = faster;
    step->efficiency = NAN;
    if (scaling->mode == SCALE_STRONG) {
        step->efficiency = faster / more_cores;
    } else if (scaling->mode == SCALE_WEAK) {
        step->speedup = faster * more_cores;
        step->efficiency = faster;
        step->weight /= more_cores;
    } else if (scaling->mode == SCALE_SIZE) {
        /* Work need not grow with the size, so prefer instruction counts. Bars show shares. */
        const uint64_t instructions[] = {first->run->stack.instructions, run->stack.instructions};
        step->efficiency = faster * (instructions[0] && instructions[1]
                                         ? (double)instructions[1] / (double)instructions[0]
                                         : step->size / first->size);
        step->weight = (double)first->run->stack.total / (double)MAX(run->stack.total, 1);
    }
}

bool scale_compute(struct scaling *scaling, struct runs *runs, enum scale_mode mode,
                   const char *const *labels, struct error *error)
{
    *scaling = (struct scaling){.runs = runs, .mode = mode};
    vec_each (struct run, run, &runs->list) {
        if (!check_same_program(scaling, runs->list.items, run, error))
            return false;
        bytes_append(&scaling->warnings, bytes_slice(&run->warnings));
        vec_push(&scaling->steps, (struct scale_step){
                                      .run = run,
                                      .number = (size_t)(run - runs->list.items),
                                      .label = run->stack.name,
                                      .cores = run->cores == UNKNOWN ? NAN : (double)run->cores,
                                      .size = NAN,
                                  });
        count_idle_cores(run);
    }
    read_sizes(scaling);
    if ((labels && !read_labels(scaling, labels, error)) || !choose_mode(scaling, labels, error))
        return false;
    vec_sort_with(&scaling->steps, compare_steps, &scaling->mode);
    vec_each (struct scale_step, step, &scaling->steps)
        compute_speedup(scaling, step);
    scaling->typical = runs_typical(runs);
    scale_diagnose(scaling);
    return true;
}

void scale_free(struct scaling *scaling)
{
    vec_free(&scaling->steps);
    vec_free(&scaling->growths);
    cycle_stack_free(&scaling->typical);
    bytes_free(&scaling->diagnosis);
    bytes_free(&scaling->warnings);
}
