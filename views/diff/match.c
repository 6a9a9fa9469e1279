#include "views/diff/match.h"

#include "base/alloc.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/map.h"
#include "views/diff/same_named.h"

struct matcher {
    const struct model *const *models;
    struct matching matching;
    struct intern names; /* of both runs */
    struct intern families;
    struct bytes text;
    candidate_list candidates;
};

/* Interns a name without the line or offset in it, as in "train.py(45): step", "loop +0x1e32". */
static uint32_t stable_name(struct matcher *matcher, const char *name)
{
    struct bytes *text = &matcher->text;
    uint64_t moving;
    text->length = 0;
    for (struct slice rest = slice_of(name); rest.length;) {
        bytes_append_byte(text, rest.data[0]);
        rest = slice_after(rest, 1);
        const struct slice so_far = bytes_slice(text);
        if (slice_ends_with(so_far, ".py(") || slice_ends_with(so_far, ".py:"))
            slice_take_decimal(&rest, &moving);
        else if (slice_is(so_far, "loop +0x") || slice_is(so_far, "[0x"))
            slice_take_hex(&rest, &moving);
    }
    return intern_add(&matcher->names, slice_of(bytes_string(text)));
}

static struct matching finish(struct matcher *matcher)
{
    intern_free(&matcher->names);
    intern_free(&matcher->families);
    bytes_free(&matcher->text);
    vec_free(&matcher->candidates);
    return matcher->matching;
}

void matching_free(struct matching *matching)
{
    free(matching->of[BEFORE]);
    free(matching->of[AFTER]);
}

/* Contexts */

struct context_entry {
    uint32_t depth;
    enum diff_side side;
    context_id id;
    uint32_t name;
    uint64_t signature; /* a hash of its counts and its children's names */
};

typedef VEC(struct context_entry) context_list;

static void list_contexts(struct matcher *matcher, enum diff_side side, context_list *list)
{
    const struct model *model = matcher->models[side];
    uint32_t *name_of_site = NEW_ARRAY(uint32_t, model->sites.count);
    const size_t first = list->count;
    for (context_id id = 1; id < model->contexts.count; id++) {
        const struct context *context = model_context(model, id);
        uint32_t *name = &name_of_site[context->site];
        if (!*name)
            *name = stable_name(matcher, model_string(model, model_context_site(model, id)->name));
        vec_push(list, (struct context_entry){
                           context->depth, side, id, *name,
                           hash_word(hash_word(1, context->calls), context->iterations)});
        if (context->parent)
            list->items[first + context->parent - 1].signature += hash_word(0, *name);
    }
    free(name_of_site);
}

static int compare_depths(const void *a, const void *b)
{
    const struct context_entry *left = a;
    const struct context_entry *right = b;
    return left->depth != right->depth
               ? COMPARE(left->depth, right->depth)
               : COMPARE(map_key(left->side, left->id), map_key(right->side, right->id));
}

static void add_context_candidate(struct matcher *matcher, const struct context_entry *entry)
{
    const struct model *model = matcher->models[entry->side];
    const struct context *context = model_context(model, entry->id);
    const struct site *site = model_site(model, context->site);
    const uint32_t parent = matcher->matching.of[entry->side][context->parent];
    const struct candidate candidate = {
        .family = intern_add(&matcher->families, INTERN_WORDS(parent, entry->name, site->kind)),
        .side = entry->side,
        .line = site->line,
        .site = context->site,
        .id = entry->id,
        .signature = entry->signature,
    };
    vec_push(&matcher->candidates, candidate);
}

struct matching match_contexts(const struct model *const models[SIDE_COUNT])
{
    struct matcher matcher = {.models = models};
    context_list contexts = {0};
    for (enum diff_side side = BEFORE; side < SIDE_COUNT; side++) {
        matcher.matching.of[side] = NEW_ARRAY(uint32_t, models[side]->contexts.count);
        list_contexts(&matcher, side, &contexts);
    }
    /* A level at a time, since a family is made of the children of matched parents. */
    vec_sort(&contexts, compare_depths);
    for (size_t at = 0; at < contexts.count; at++) {
        add_context_candidate(&matcher, &contexts.items[at]);
        if (at + 1 == contexts.count || contexts.items[at + 1].depth != contexts.items[at].depth)
            match_same_named(&matcher.candidates, &matcher.matching);
    }
    vec_free(&contexts);
    return finish(&matcher);
}

/* Buffers */

/* A buffer without a name of its own is called "file:line". */
static bool is_named_after_place(const struct model *model, const struct buffer *buffer)
{
    const struct site *place = model_site(model, buffer->place);
    struct slice name = slice_of(model_string(model, buffer->name));
    uint64_t line;
    return place->file && slice_take_prefix(&name, path_base(model_string(model, place->file))) &&
           slice_take_prefix(&name, ":") && slice_take_decimal(&name, &line) && name.length == 0;
}

/* `within` is what two buffers must share to match: a matched context, or a function's name. */
static struct candidate buffer_candidate(struct matcher *matcher, enum diff_side side, buffer_id id,
                                         uint32_t within)
{
    const struct model *model = matcher->models[side];
    const struct buffer *buffer = model_buffer(model, id);
    const uint32_t name = is_named_after_place(model, buffer)
                              ? 0
                              : stable_name(matcher, model_string(model, buffer->name));
    /* Ranks differ in which GPU they use, so only the kind of space counts. */
    const uint64_t kinds = map_key(buffer->kind, model_space(model, buffer->space)->kind);
    return (struct candidate){
        .family = intern_add(&matcher->families, INTERN_WORDS(within, name, kinds)),
        .side = side,
        .line = model_site(model, buffer->place)->line,
        .site = buffer->place,
        .id = id,
        .signature = hash_word(hash_word(1, buffer->allocations), buffer->bytes),
    };
}

enum {
    IN_BOTH_RUNS = 1 << BEFORE | 1 << AFTER
};

static void note_run(struct map *runs, uint32_t key, enum diff_side side)
{
    map_set(runs, key, map_get(runs, key) | 1U << side);
}

/* The buffers that are still unmatched, in families by the function that allocates them. */
static candidate_list list_unmatched(struct matcher *matcher)
{
    struct map runs_of_number = {0};
    for (enum diff_side side = BEFORE; side < SIDE_COUNT; side++)
        for (buffer_id id = 1; id < matcher->models[side]->buffers.count; id++)
            note_run(&runs_of_number, matcher->matching.of[side][id], side);

    candidate_list unmatched = {0};
    for (enum diff_side side = BEFORE; side < SIDE_COUNT; side++) {
        const struct model *model = matcher->models[side];
        for (buffer_id id = 1; id < model->buffers.count; id++) {
            const struct buffer *buffer = model_buffer(model, id);
            string_id function = model_site(model, buffer->place)->function;
            if (!function)
                function = model_context_site(model, buffer->context)->function;
            if (!function ||
                map_get(&runs_of_number, matcher->matching.of[side][id]) == IN_BOTH_RUNS)
                continue;
            const uint32_t within = stable_name(matcher, model_string(model, function));
            vec_push(&unmatched, buffer_candidate(matcher, side, id, within));
        }
    }
    map_free(&runs_of_number);
    return unmatched;
}

/* A caller may have been renamed or inlined, and collectors keep different outer frames. */
static void match_within_functions(struct matcher *matcher)
{
    candidate_list unmatched = list_unmatched(matcher);
    struct map runs_of_family = {0};
    vec_each (const struct candidate, candidate, &unmatched)
        note_run(&runs_of_family, candidate->family, candidate->side);
    vec_each (const struct candidate, candidate, &unmatched)
        if (map_get(&runs_of_family, candidate->family) == IN_BOTH_RUNS)
            vec_push(&matcher->candidates, *candidate);
    match_same_named(&matcher->candidates, &matcher->matching);
    map_free(&runs_of_family);
    vec_free(&unmatched);
}

struct matching match_buffers(const struct model *const models[SIDE_COUNT],
                              const struct matching *contexts)
{
    struct matcher matcher = {.models = models};
    for (enum diff_side side = BEFORE; side < SIDE_COUNT; side++) {
        matcher.matching.of[side] = NEW_ARRAY(uint32_t, models[side]->buffers.count);
        for (buffer_id id = 1; id < models[side]->buffers.count; id++) {
            const uint32_t within = contexts->of[side][model_buffer(models[side], id)->context];
            vec_push(&matcher.candidates, buffer_candidate(&matcher, side, id, within));
        }
    }
    match_same_named(&matcher.candidates, &matcher.matching);
    match_within_functions(&matcher);
    return finish(&matcher);
}
