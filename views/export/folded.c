/* Folded stacks, as flamegraph.pl and speedscope read them: "main;solve;dot 120". */
#include <inttypes.h>

#include "base/alloc.h"
#include "base/text.h"
#include "store/evidence.h"
#include "views/data/counts.h"
#include "views/export/export.h"
#include "views/reports/profile.h"

/* Contexts that differ only in call site or line print the same, and share an output line. */
struct stack {
    uint32_t parent;
    uint32_t frame;
    uint64_t weight;
};

struct stacks {
    struct intern frames;
    struct intern keys;
    VEC(struct stack) rows; /* the first is the empty stack */
};

/* The weight of each context, which the caller frees. */
static uint64_t *weigh_contexts(struct export_job *job)
{
    const struct model *model = job->model;
    const bool is_count = job->count_calls && !trace_counts_calls(model);
    const bool is_sampled = profile_event(model, job->query) != 0;
    struct profile_row *rows = profile_by_context(job->store, job->query);
    uint64_t *weights = NEW_ARRAY(uint64_t, model->contexts.count);
    bool all_known = true;
    for (context_id id = 0; id < model->contexts.count; id++) {
        const uint64_t count = is_sampled ? rows[id].samples : rows[id].calls;
        const uint64_t weight = is_count ? count : rows[id].timed_self;
        weights[id] = weight == UNKNOWN ? 0 : weight;
        all_known = all_known && (is_count ? count : rows[id].inclusive) != UNKNOWN;
    }
    free(rows);
    if (trace_estimates_calls(model))
        export_notice(job, "the counts are estimates, from the calls that were seen in bursts");
    if (!all_known && is_count)
        export_notice(job, "functions whose calls were not counted have no line of their own");
    else if (!all_known)
        export_notice(job,
                      "some scopes in folded loops were not measured; their time is the loop's");
    return weights;
}

/* The format has no escapes, so what would split a frame or a line is replaced. */
static void escape_frame(const char *name, struct bytes *frame)
{
    frame->length = 0;
    for (struct slice rest = slice_trim(slice_of(name)); rest.length;) {
        const uint32_t character = text_take_character(&rest);
        if (character == ';')
            bytes_append_byte(frame, ':');
        else
            text_append_character(frame, text_is_control(character) ? '?' : character);
    }
    if (frame->length == 0)
        bytes_append_string(frame, "(unnamed)");

    /* flamegraph.pl would take a number at the end for the first count of a differential line. */
    const char *last_space = strrchr(bytes_string(frame), ' ');
    if (last_space && last_space[1 + strspn(last_space + 1, "0123456789.")] == '\0')
        frame->data[last_space - frame->data] = '_';
}

static void merge_contexts(const struct model *model, const uint64_t *weights,
                           struct stacks *stacks)
{
    uint32_t *stack_of = NEW_ARRAY(uint32_t, model->contexts.count);
    struct bytes text = {0};
    vec_push(&stacks->rows, (struct stack){.weight = weights[0]});
    for (context_id id = 1; id < model->contexts.count; id++) {
        const struct site *site = model_context_site(model, id);
        escape_frame(model_string(model, site->name), &text);
        const struct stack stack = {.parent = stack_of[model_context(model, id)->parent],
                                    .frame = intern_add(&stacks->frames, bytes_slice(&text))};
        stack_of[id] = intern_add(&stacks->keys, INTERN_WORDS(stack.parent, stack.frame));
        if (stack_of[id] == stacks->rows.count)
            vec_push(&stacks->rows, stack);
        if (site_is_work(site)) {
            uint64_t *weight = &stacks->rows.items[stack_of[id]].weight;
            *weight = count_add(*weight, weights[id]);
        }
    }
    bytes_free(&text);
    free(stack_of);
}

static void append_line(const struct stacks *stacks, uint32_t leaf, struct bytes *out)
{
    VEC(uint32_t) frames = {0};
    for (uint32_t at = leaf; at; at = stacks->rows.items[at].parent)
        vec_push(&frames, stacks->rows.items[at].frame);
    if (frames.count == 0)
        bytes_append_string(out, "(no stack)");
    while (frames.count) {
        bytes_append(out, intern_key(&stacks->frames, frames.items[--frames.count]));
        bytes_append_string(out, frames.count ? ";" : "");
    }
    bytes_printf(out, " %" PRIu64 "\n", stacks->rows.items[leaf].weight);
    vec_free(&frames);
}

static void write_stacks(struct export_job *job)
{
    const struct model *model = job->model;
    if (!profile_event(model, job->query) && !model->overview.scopes) {
        error_set(job->error, "this trace has neither scopes nor samples, so it has no stacks");
        return;
    }
    uint64_t *weights = weigh_contexts(job);
    struct stacks stacks = {0};
    merge_contexts(model, weights, &stacks);
    for (uint32_t id = 0; id < stacks.rows.count && export_keep_going(job); id++)
        if (stacks.rows.items[id].weight)
            append_line(&stacks, id, &job->text);
    intern_free(&stacks.frames);
    intern_free(&stacks.keys);
    vec_free(&stacks.rows);
    free(weights);
}

const struct export_format folded_export = {
    .name = "folded",
    .description = "folded stacks, for flame graphs",
    .accepts = EXPORT_ACCEPTS_RANGE | EXPORT_ACCEPTS_TRACKS | EXPORT_ACCEPTS_WEIGHT,
    .write = write_stacks,
};
