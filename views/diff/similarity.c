/* The similarity of two calling context trees: overlap and hot-edge coverage (Zhuang et al.). */
#include "base/alloc.h"
#include "views/data/counts.h"
#include "views/diff/parts.h"
#include "views/reports/profile.h"

__extension__ typedef unsigned __int128 wide_number;

/* Indexed by matching number: each context stands for the edge that leads to it. */
struct weighted_tree {
    uint64_t *weights;
    bool *has;
    double total;
    uint64_t heaviest;
};

static void weigh(struct weighted_tree *tree, const struct model *model, const uint32_t *number_of,
                  context_id context, uint64_t weight)
{
    if (!context || weight == 0 || weight == UNKNOWN)
        return;
    uint64_t *sum = &tree->weights[number_of[context]];
    *sum = count_add(*sum, weight);
    tree->total += (double)weight;
    tree->heaviest = MAX(tree->heaviest, *sum);
    for (; context && !tree->has[number_of[context]];
         context = model_context(model, context)->parent)
        tree->has[number_of[context]] = true;
}

static struct weighted_tree weigh_tree(const struct model *model, const uint32_t *number_of,
                                       size_t count)
{
    struct weighted_tree tree = {.weights = NEW_ARRAY(uint64_t, count),
                                 .has = NEW_ARRAY(bool, count)};
    for (context_id id = 1; id < model->contexts.count; id++) {
        const struct site *site = model_context_site(model, id);
        if (site_is_work(site) && !site->caller)
            weigh(&tree, model, number_of, id, model_context(model, id)->calls);
    }
    const string_id event = profile_event(model, &QUERY_EVERYTHING);
    model_each (const struct sample_total, total, &model->sample_totals)
        if (total->event == event)
            weigh(&tree, model, number_of, total->context, total->weight);
    return tree;
}

static bool is_hot(const struct weighted_tree *tree, size_t edge, uint64_t threshold)
{
    return tree->weights[edge] && (wide_number)tree->weights[edge] * WHOLE_SHARE >=
                                      (wide_number)tree->heaviest * threshold;
}

static void compare_edge(const struct weighted_tree trees[SIDE_COUNT], size_t edge,
                         struct tree_similarity *similarity)
{
    const struct weighted_tree *before = &trees[BEFORE];
    const struct weighted_tree *after = &trees[AFTER];
    similarity->overlap += MIN((double)before->weights[edge] / before->total,
                               (double)after->weights[edge] / after->total);
    similarity->shared_edges += before->has[edge] && after->has[edge];
    for (enum diff_side side = BEFORE; side < SIDE_COUNT; side++)
        similarity->edges[side] += trees[side].has[edge];
    if (is_hot(before, edge, similarity->threshold)) {
        similarity->hot_edges++;
        similarity->covered_edges += is_hot(after, edge, similarity->threshold);
    }
}

void diff_add_similarity(struct diff *diff, const struct matching *contexts, uint64_t threshold)
{
    const size_t count = (size_t)contexts->count + 1;
    struct weighted_tree trees[SIDE_COUNT];
    for (enum diff_side side = BEFORE; side < SIDE_COUNT; side++)
        trees[side] = weigh_tree(diff->models[side], contexts->of[side], count);

    diff->similarity.threshold = threshold;
    diff->similarity.known = trees[BEFORE].heaviest && trees[AFTER].heaviest;
    for (size_t edge = 1; diff->similarity.known && edge < count; edge++)
        compare_edge(trees, edge, &diff->similarity);
    for (enum diff_side side = BEFORE; side < SIDE_COUNT; side++) {
        free(trees[side].weights);
        free(trees[side].has);
    }
}
