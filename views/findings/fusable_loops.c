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
    return pair->meetings == calls_shown(first) && pair->meetings == calls_shown(second) &&
           first->calls == second->calls;
}

static uint64_t scaled_to_all_calls(uint64_t bytes, const struct context *loop)
{
    if (bytes == UNKNOWN || !loop->summed_calls || !calls_shown(loop))
        return bytes;
    return figure_multiply(bytes / calls_shown(loop), loop->calls);
}

/* Whether the shared buffer only carries values from an iteration of one loop to that of the other.
 */
static bool only_joins_them(const struct model *model, const struct loop_pair *pair)
{
    const struct buffer *buffer = &model->buffers.items[pair->buffer];
    if (buffer->kind != BUFFER_ALLOCATED || buffer->input || buffer->output ||
        buffer->read_bytes == UNKNOWN ||
        buffer->read_bytes !=
            scaled_to_all_calls(pair->buffer_bytes, &model->contexts.items[pair->second]))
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
    if (model_context_site(model, pair->first)->may_reduce)
        return "the first loop may compute a scalar that the second needs, and registers are not "
               "traced";
    if (model->contexts.items[pair->first].summed_calls)
        return DOUBT_ABOUT_SUMS;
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

/* One function may hold the loops of many pairs, which only their calls tell apart. */
static struct label label_loop(const struct model *model, context_id loop, context_id other)
{
    context_id outermost = loop;
    while (!model_is_within(model, other, model->contexts.items[outermost].parent))
        outermost = model->contexts.items[outermost].parent;
    const struct label own = label_placed_scope(model, model->contexts.items[loop].site);
    const struct label call = label_location(model, model->contexts.items[outermost].call_site);
    if (!call.text[0] || !model_context_site(model, loop)->line)
        return own;
    return label_printf("%.*s, called at %.30s)", (int)MIN(strlen(own.text) - 1, 52U), own.text,
                        call.text);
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
    inquiry_set_gain(inquiry, finding, GAIN_TRAFFIC_BYTES,
                     scaled_to_all_calls(pair->shared_bytes, second));
    bytes_printf(&finding->message, "%s reads %s right after %s has been through it.",
                 label_loop(model, pair->second, pair->first).text, buffer.text,
                 label_loop(model, pair->first, pair->second).text);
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
