/* Neighbouring loops over the same iterations that share data, with no dependence in the way. */
#include "base/alloc.h"
#include "views/findings/rule.h"

/* For each context, whether it or a scope in it writes to a buffer. The caller frees the flags. */
static bool *find_writers(const struct model *model)
{
    bool *writes = NEW_ARRAY(bool, model->contexts.count);
    vec_each (const struct pattern, pattern, &model->patterns)
        if (pattern->write && !model->buffers.items[pattern->buffer].minor)
            writes[pattern->context] = true;
    for (size_t id = model->contexts.count - 1; id > 0; id--)
        writes[model->contexts.items[id].parent] |= writes[id];
    return writes;
}

/* Without addresses, several reads of one buffer in a loop are taken for a stencil's. */
static bool reads_in_one_place(const struct model *model, const struct loop_pair *pair)
{
    size_t places = 0;
    vec_each (const struct pattern, pattern, &model->patterns)
        places += pattern->buffer == pair->buffer && !pattern->write &&
                  model_is_within(model, pattern->context, pair->second);
    return places == 1;
}

static bool is_fusable(const struct inquiry *inquiry, const struct loop_pair *pair,
                       const bool *writes)
{
    const struct model *model = inquiry->model;
    const struct context *first = &model->contexts.items[pair->first];
    const struct context *second = &model->contexts.items[pair->second];
    if (pair->forbidden || pair->unequal || !pair->shared_bytes ||
        first->iterations <= first->calls)
        return false;
    /* A loop that writes nothing leaves its result in a register, where we cannot follow it. */
    if (!writes[pair->first])
        return false;
    if (pair->shared_bytes == UNKNOWN)
        return inquiry->all && reads_in_one_place(model, pair);
    return pair->meetings == first->calls && pair->meetings == second->calls;
}

/* Whether the shared buffer only carries values from an iteration of one loop to that of the other.
 */
static bool only_joins_them(const struct model *model, const struct loop_pair *pair)
{
    const struct buffer *buffer = &model->buffers.items[pair->buffer];
    if (buffer->kind != BUFFER_ALLOCATED || buffer->input || buffer->output ||
        buffer->read_bytes == UNKNOWN || buffer->read_bytes != pair->buffer_bytes)
        return false;
    vec_each (const struct pattern, pattern, &model->patterns)
        if (pattern->buffer == pair->buffer &&
            !model_is_within(model, pattern->context, pair->first) &&
            !model_is_within(model, pattern->context, pair->second))
            return false;
    return true;
}

/* Only the outer loops were judged, so a row that inner loops pass on must still be stored. */
static bool has_inner_loops(const struct model *model, const struct loop_pair *pair)
{
    vec_each (const struct pattern, pattern, &model->patterns) {
        const context_id loop = innermost_loop(model, pattern->context);
        if (pattern->buffer == pair->buffer && loop != pair->first && loop != pair->second)
            return true;
    }
    return false;
}

static const char *doubt_about(const struct model *model, const struct loop_pair *pair)
{
    const char *doubt = doubt_about_accesses(model, pair->buffer);
    if (doubt)
        return doubt;
    if (pair->approximate)
        return "its dependences are known only roughly";
    if (model->overview.tracks > 1)
        return "dependences between threads are not followed";
    return NULL;
}

static struct label name_of(const struct model *model, site_id first, site_id second)
{
    const string_id functions[] = {model->sites.items[first].function,
                                   model->sites.items[second].function};
    if (!functions[0] || !functions[1])
        return label_printf("%.44s, %.44s", label_site(model, first).text,
                            label_site(model, second).text);
    const struct label one = label_short_name(model_string(model, functions[0]), 44);
    if (functions[0] == functions[1])
        return label_printf("in %.44s", one.text);
    return label_printf("%.44s, %.44s", one.text,
                        label_short_name(model_string(model, functions[1]), 44).text);
}

static struct finding *add(struct inquiry *inquiry, const struct loop_pair *pair)
{
    const struct model *model = inquiry->model;
    const struct context *first = &model->contexts.items[pair->first];
    const struct context *second = &model->contexts.items[pair->second];
    const struct label buffer = label_buffer(model, pair->buffer);
    struct finding *finding = inquiry_add(inquiry, FINDING_FUSABLE_LOOPS, first->site);
    finding->other_site = second->site;
    finding->buffer = pair->buffer;
    finding->subject = name_of(model, first->site, second->site);
    finding->doubt = doubt_about(model, pair);
    finding->minor = finding->minor || pair->shared_bytes == UNKNOWN;
    finding->context = pair->second;
    finding->at = second->first;
    inquiry_set_gain(inquiry, finding, GAIN_TRAFFIC_BYTES, pair->shared_bytes);
    bytes_printf(&finding->message, "%s reads %s right after %s has been through it.",
                 label_placed_scope(model, second->site).text, buffer.text,
                 label_placed_scope(model, first->site).text);
    bytes_append_string(&finding->advice, "Fuse the two loops, unless the second needs a scalar "
                                          "that the first computes: registers are not traced.");
    if (only_joins_them(model, pair))
        bytes_printf(&finding->advice, " %s (%s) then %s.", buffer.text,
                     number_size(model->buffers.items[pair->buffer].largest).text,
                     has_inner_loops(model, pair) ? "shrinks to one iteration's part"
                                                  : "disappears");
    return finding;
}

static void examine(struct inquiry *inquiry)
{
    const struct model *model = inquiry->model;
    bool *writes = find_writers(model);
    uint32_t *pairs_of = NEW_ARRAY(uint32_t, model->contexts.count);
    VEC(struct loop_pair) fusable = {0};
    vec_each (const struct loop_pair, pair, &model->loop_pairs) {
        if (!is_fusable(inquiry, pair, writes))
            continue;
        vec_push(&fusable, *pair);
        pairs_of[pair->first]++;
        pairs_of[pair->second]++;
    }
    vec_each (const struct loop_pair, pair, &fusable) {
        struct finding *finding = add(inquiry, pair);
        if (pairs_of[pair->first] > 1 || pairs_of[pair->second] > 1)
            bytes_append_string(&finding->advice, " Fuse no third loop with them: three together "
                                                  "may break a dependence.");
    }
    vec_free(&fusable);
    free(pairs_of);
    free(writes);
}

const struct rule fusable_loops_rule = {.name = "fusable-loops", .examine = examine};
