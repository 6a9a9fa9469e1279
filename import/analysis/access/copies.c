#include "import/analysis/access/copies.h"

#include "base/alloc.h"
#include "base/intern.h"
#include "base/map.h"
#include "base/number.h"
#include "base/recent_lines.h"
#include "base/stride.h"

enum {
    MOST_UNROLLED = 32,
    /* One statement that touches this many bytes in a row is a loop that was unrolled whole. */
    SHORTEST_ROW = 2 * CACHE_LINE_BYTES
};

/* Patterns of one loop, track, buffer and stride. */
typedef VEC(pattern_id) family;

struct families {
    struct intern keys;
    VEC(family) members;
};

struct classifier {
    struct model *model;
    const struct pattern_place *places;
    VEC(struct stride_access) accesses;
};

static void add_member(struct families *families, struct slice key, pattern_id id)
{
    const uint32_t number = intern_add(&families->keys, key);
    vec_extend(&families->members, number);
    vec_push(&families->members.items[number - 1], id);
}

static void families_free(struct families *families)
{
    vec_each (family, members, &families->members)
        vec_free(members);
    vec_free(&families->members);
    intern_free(&families->keys);
}

/* The bytes of each `stride` that a family touches, if each access is `extra` bytes wider. */
static uint64_t covered_by(struct classifier *classifier, const family *members, uint64_t stride,
                           uint64_t extra)
{
    classifier->accesses.count = 0;
    vec_each (const pattern_id, id, members)
        vec_push(&classifier->accesses,
                 (struct stride_access){(int64_t)classifier->places[*id].address,
                                        classifier->model->patterns.items[*id].width + extra});
    return stride_covered_bytes(classifier->accesses.items, members->count, stride);
}

static uint64_t stride_of(const struct classifier *classifier, const family *members)
{
    return number_magnitude(classifier->model->patterns.items[members->items[0]].stride);
}

/* Strided patterns are linear if their family leaves no gap in the stride. */
static void classify_family(struct classifier *classifier, const family *members)
{
    const uint64_t stride = stride_of(classifier, members);
    const uint64_t covered = covered_by(classifier, members, stride, 0);
    vec_each (const pattern_id, id, members) {
        struct pattern *pattern = &classifier->model->patterns.items[*id];
        if (pattern->access_class != CLASS_STRIDED)
            continue;
        pattern->covered = covered;
        if (covered == stride)
            pattern->access_class = CLASS_LINEAR;
    }
}

static uint32_t element_of(const struct model *model, const struct pattern *pattern)
{
    const uint32_t lane = model->sites.items[pattern->site].element_width;
    return lane && lane < pattern->width ? lane : pattern->width;
}

/* The sites of one statement that lie evenly spread over their stride are copies of each other. */
static void count_copies(struct classifier *classifier, const family *members)
{
    const uint64_t stride = stride_of(classifier, members);
    const uint64_t covered = covered_by(classifier, members, stride, 0);
    const uint64_t rows = covered_by(classifier, members, stride, 1) - covered;
    const uint64_t row = members->count > 1 && rows ? covered / rows : 0;
    uint64_t copies = MIN(members->count, (size_t)MOST_UNROLLED);
    while (copies > 1 && (stride % copies ||
                          covered_by(classifier, members, stride / copies, 0) * copies != covered))
        copies--;
    vec_each (const pattern_id, id, members) {
        struct pattern *pattern = &classifier->model->patterns.items[*id];
        const uint32_t element = element_of(classifier->model, pattern);
        if (row >= SHORTEST_ROW && pattern->access_class == CLASS_STRIDED) {
            pattern->access_class = CLASS_LINEAR;
            pattern->outer_stride = pattern->stride;
            pattern->covered = row;
            pattern->stride = (int64_t)row;
            pattern->copies = row % element ? 1 : row / element;
        } else {
            pattern->copies =
                covered == stride && stride % element == 0 ? stride / element : copies;
        }
    }
}

static void classify_families(struct classifier *classifier)
{
    const struct model *model = classifier->model;
    struct families of_loops = {0};
    struct families of_statements = {0};
    for (pattern_id id = 1; id < model->patterns.count; id++) {
        const struct pattern *pattern = &model->patterns.items[id];
        const struct site *site = &model->sites.items[pattern->site];
        const uint64_t loop = map_key(classifier->places[id].loop, pattern->track);
        const uint64_t stride = (uint64_t)pattern->stride;
        if (!classifier->places[id].has_stride || !pattern->width)
            continue;
        add_member(&of_loops, INTERN_WORDS(loop, pattern->buffer, stride), id);
        if (site->line)
            add_member(&of_statements,
                       INTERN_WORDS(loop, map_key(pattern->buffer, pattern->write), stride,
                                    map_key(site->file, site->line)),
                       id);
    }
    vec_each (const family, members, &of_loops.members)
        classify_family(classifier, members);
    vec_each (const family, members, &of_statements.members)
        count_copies(classifier, members);
    families_free(&of_loops);
    families_free(&of_statements);
}

/* Whether `copy` does some iterations of the loop of `body`, before or after that. */
static bool is_peeled_from(const struct classifier *classifier, pattern_id copy, pattern_id body)
{
    const struct pattern *patterns = classifier->model->patterns.items;
    const struct pattern_place *own = &classifier->places[copy];
    const struct pattern_place *other = &classifier->places[body];
    if (patterns[body].access_class <= CLASS_CONSTANT || !other->loop)
        return false;
    if (own->loop == other->loop && (own->has_own_steps || !other->has_own_steps))
        return patterns[body].outer_stride == patterns[copy].stride &&
               patterns[body].access_class == CLASS_LINEAR &&
               patterns[body].covered >= SHORTEST_ROW &&
               patterns[copy].access_class == CLASS_STRIDED;
    return other->has_own_steps && (own->loop == other->outer_loop ||
                                    (own->outer_loop == other->outer_loop && !own->has_own_steps));
}

/* Prefers the body whose entries lie as far apart as the copy's accesses, and then the busiest. */
static void adopt_class(const struct classifier *classifier, const family *statement,
                        pattern_id copy, pattern_id *body_of)
{
    const struct pattern *patterns = classifier->model->patterns.items;
    const struct pattern *own = &patterns[copy];
    bool best_fits = false;
    vec_each (const pattern_id, id, statement) {
        const bool fits = own->stride != NO_STRIDE && patterns[*id].outer_stride == own->stride;
        const bool is_plain =
            own->access_class == CLASS_CONSTANT || own->access_class == CLASS_LINEAR;
        if (*id == copy || (is_plain && !fits) || !is_peeled_from(classifier, copy, *id))
            continue;
        if (!body_of[copy] || fits > best_fits ||
            (fits == best_fits && patterns[*id].count > patterns[body_of[copy]].count)) {
            body_of[copy] = *id;
            best_fits = fits;
        }
    }
}

static void classify_peeled(const struct classifier *classifier)
{
    const struct model *model = classifier->model;
    struct families statements = {0};
    for (pattern_id id = 1; id < model->patterns.count; id++) {
        const struct pattern *pattern = &model->patterns.items[id];
        const struct site *site = &model->sites.items[pattern->site];
        context_id function = pattern->context;
        while (function && model_context_site(model, function)->kind == SITE_LOOP)
            function = model->contexts.items[function].parent;
        if (site->line && classifier->places[id].address)
            add_member(&statements,
                       INTERN_WORDS(map_key(function, pattern->track),
                                    map_key(pattern->buffer, pattern->write),
                                    map_key(site->file, site->line)),
                       id);
    }
    pattern_id *body_of = NEW_ARRAY(pattern_id, model->patterns.count);
    vec_each (const family, statement, &statements.members)
        vec_each (const pattern_id, id, statement)
            adopt_class(classifier, statement, *id, body_of);
    for (pattern_id id = 1; id < model->patterns.count; id++) {
        struct pattern *copy = &model->patterns.items[id];
        const struct pattern *body = &model->patterns.items[body_of[id]];
        if (!body_of[id] || body_of[body_of[id]])
            continue;
        copy->access_class = body->access_class;
        copy->stride = pattern_source_stride(body);
        copy->outer_stride = NO_STRIDE;
        copy->covered =
            body->access_class == CLASS_STRIDED ? body->covered / MAX(body->copies, 1) : 0;
        copy->copies = 1;
        if (body->access_class == CLASS_LINEAR && copy->stride &&
            copy->width % number_magnitude(copy->stride) == 0) {
            copy->copies = copy->width / number_magnitude(copy->stride);
            copy->stride *= (int64_t)copy->copies;
        }
        copy->linear_loop = body->linear_loop;
        copy->repeats_in = 0;
    }
    free(body_of);
    families_free(&statements);
}

void copies_classify(struct model *model, const struct pattern_place *places)
{
    struct classifier classifier = {.model = model, .places = places};
    classify_families(&classifier);
    classify_peeled(&classifier);
    vec_free(&classifier.accesses);
}
