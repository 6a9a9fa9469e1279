/* Processes mostly have the same findings. One stands for all, and says for which it holds. */
#include "base/alloc.h"
#include "views/data/counts.h"
#include "views/findings/rule.h"

enum {
    MOST_RANGES = 4
};

struct repeats {
    struct finding *kept;
    VEC(uint64_t) ranks; /* of the processes that have it */
};

static bool is_about_allocation(const struct model *model, const struct finding *finding)
{
    return finding->buffer && !finding->loops[0] &&
           finding->site == model_buffer(model, finding->buffer)->place &&
           finding->kind <= FINDING_ALLOCATION_IN_LOOP && finding->kind != FINDING_LEAK;
}

/* `examined` of the processes that have its buffer were examined. */
static void name_ranks(const struct model *model, struct repeats *repeats, uint64_t examined)
{
    struct finding *finding = repeats->kept;
    const uint64_t members =
        model_buffer_group(model, model_buffer(model, finding->buffer)->group)->members;
    if (repeats->ranks.count >= MAX(examined, members))
        return;
    vec_sort(&repeats->ranks, compare_numbers);
    struct bytes text = {0};
    if (*vec_last(&repeats->ranks) == UNKNOWN) {
        bytes_printf(&text, "%s",
                     number_counted(repeats->ranks.count, "process", "processes").text);
    } else {
        bytes_append_string(&text, repeats->ranks.count > 1 ? "ranks " : "rank ");
        if (append_ranges(repeats->ranks.items, repeats->ranks.count, MOST_RANGES, &text) <
            repeats->ranks.count)
            bytes_printf(&text, ",... (%zu in all)", repeats->ranks.count);
    }
    struct bytes *const advices[] = {&finding->advice, &finding->shared_advice};
    for (size_t at = 0; at < COUNT_OF(advices); at++)
        if (advices[at]->length)
            bytes_printf(advices[at],
                         repeats->ranks.count < examined
                             ? " Do so only on %s: the others use it differently."
                             : " This holds on %s; the others were not examined.",
                         bytes_string(&text));
    finding->ranks = label_printf("%s", bytes_string(&text));
    bytes_free(&text);
}

void repeats_merge(struct rule_context *rule_context)
{
    const struct model *model = rule_context->model;
    finding_list *findings = &rule_context->findings;
    VEC(struct repeats) of_key = {0};
    bool *flags = NEW_ARRAY(bool, findings->count);
    for (size_t at = 0; at < findings->count; at++) {
        struct finding *finding = &findings->items[at];
        const uint32_t key = rule_context_key(rule_context, finding);
        vec_extend(&of_key, key);
        struct repeats *repeats = &of_key.items[key - 1];
        if (!repeats->kept && !finding->is_repeat)
            repeats->kept = finding;
        if (!repeats->kept)
            continue;
        flags[at] = model_buffer(model, finding->buffer)->space ==
                    model_buffer(model, repeats->kept->buffer)->space;
        if (!flags[at] && !repeats->kept->caveat)
            repeats->kept->caveat = finding->caveat;
        vec_push(&repeats->ranks,
                 model_process(model, buffer_process(model, finding->buffer))->rank);
    }
    struct map examined = {0};
    vec_each (const buffer_id, id, &rule_context->buffers) {
        const uint32_t twins = rule_context->uses[*id].twins;
        map_set(&examined, twins, map_get(&examined, twins) + 1);
    }
    vec_each (struct repeats, repeats, &of_key) {
        if (repeats->kept && is_about_allocation(model, repeats->kept))
            name_ranks(model, repeats,
                       map_get(&examined, rule_context->uses[repeats->kept->buffer].twins));
        vec_free(&repeats->ranks);
    }
    map_free(&examined);
    vec_free(&of_key);
    findings_keep_flagged(findings, flags);
}
