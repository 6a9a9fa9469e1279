/*
 * One allocation in the source serves all processes and all callers. A finding stands for its
 * repeats on other processes, and names the ranks or the caller if it does not hold for all.
 */
#include "base/alloc.h"
#include "views/data/counts.h"
#include "views/findings/statement.h"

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
           finding->kind <= FINDING_ALLOCATION_IN_LOOP &&
           (finding->kind != FINDING_LEAK || finding->other_site);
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

static uint32_t place_key(struct intern *keys, const struct buffer *buffer,
                          const struct finding *finding)
{
    return intern_add(keys, INTERN_WORDS(buffer->space, buffer->place, buffer->name,
                                         finding ? finding->kind + 1U : 0,
                                         finding ? finding->other_site : 0));
}

/* One buffer of a place, in the list of all that it has in one space. */
struct sibling {
    context_id context;
    size_t next; /* + 1 */
};

static void name_callers(struct rule_context *rule_context)
{
    const struct model *model = rule_context->model;
    struct intern keys = {0};
    struct map counts = {0};
    struct map spaces = {0};
    vec_each (const struct finding, finding, &rule_context->findings) {
        const struct buffer *buffer = model_buffer(model, finding->buffer);
        const uint32_t key = place_key(&keys, buffer, finding);
        map_set(&counts, key, map_get(&counts, key) + 1);
        map_set(&spaces, buffer->space, true);
    }
    struct sibling *siblings = NEW_ARRAY(struct sibling, rule_context->buffers.count);
    struct map first_sibling = {0};
    for (size_t at = 0; at < rule_context->buffers.count; at++) {
        const struct buffer *buffer = model_buffer(model, rule_context->buffers.items[at]);
        if (!map_get(&spaces, buffer->space))
            continue;
        const uint32_t key = place_key(&keys, buffer, NULL);
        siblings[at] = (struct sibling){buffer->context, map_get(&first_sibling, key)};
        map_set(&first_sibling, key, at + 1);
        map_set(&counts, key, map_get(&counts, key) + 1);
    }
    vec_each (struct finding, finding, &rule_context->findings) {
        const struct buffer *buffer = model_buffer(model, finding->buffer);
        const uint32_t key = place_key(&keys, buffer, NULL);
        /* Sizes and partners are a caller's own. */
        const bool is_own = finding->kind == FINDING_OVERSIZED || finding->other_buffer;
        if (!is_about_allocation(model, finding) || !model_site(model, buffer->place)->line ||
            (!is_own &&
             map_get(&counts, place_key(&keys, buffer, finding)) >= map_get(&counts, key)))
            continue;
        struct distinction distinction = {0};
        for (size_t at = map_get(&first_sibling, key); at; at = siblings[at - 1].next)
            distinction_add(model, &distinction, buffer->context, siblings[at - 1].context);
        distinction_advise(model, distinction, finding);
    }
    free(siblings);
    map_free(&first_sibling);
    map_free(&spaces);
    map_free(&counts);
    intern_free(&keys);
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
    name_callers(rule_context);
}
