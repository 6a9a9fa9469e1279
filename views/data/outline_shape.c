/* Finds an outline's main loop and kernels, names its nodes, and adds up their uses. */
#include "base/map.h"
#include "base/text.h"
#include "store/evidence.h"
#include "views/data/outline.h"
#include "views/draw/glyphs.h"
#include "views/text/labels.h"
#include "views/text/short_names.h"

/* A child with this share of its parent's weight is all that the parent does. */
#define WRAPPED_SHARE 0.9
/* A part with this share of the whole is too large to be one row. */
#define LARGE_SHARE (1.0 / 3)

enum {
    PATH_NAME_WIDTH = 28
};

/* Uses */

size_t outline_subtree_uses(const struct outline *outline, uint32_t node, size_t *first)
{
    const uint32_t end = outline->tree.nodes.items[node].end;
    *first = outline->nodes.items[node].first_use;
    return end < outline->nodes.count ? outline->nodes.items[end].first_use : outline->uses.count;
}

void outline_use_add(struct outline_use *sum, const struct outline_use *use)
{
    *sum = (struct outline_use){use->group,
                                sum->buffer ? sum->buffer : use->buffer,
                                sum->read || use->read,
                                sum->written || use->written,
                                sum->write_is_read || use->write_is_read,
                                count_add(sum->read_bytes, use->read_bytes),
                                count_add(sum->written_bytes, use->written_bytes),
                                sum->weight + use->weight};
}

static int compare_uses(const void *a, const void *b)
{
    const struct outline_use *left = a;
    const struct outline_use *right = b;
    return FIRST_ORDER(COMPARE(right->weight, left->weight), COMPARE(left->group, right->group));
}

outline_uses outline_merged_uses(const struct outline *outline, uint32_t node)
{
    outline_uses merged = {0};
    struct intern groups = {0};
    size_t at;
    for (const size_t end = outline_subtree_uses(outline, node, &at); at < end; at++) {
        const uint32_t number = intern_add(&groups, INTERN_WORDS(outline->uses.items[at].group));
        vec_extend(&merged, number);
        outline_use_add(&merged.items[number - 1], &outline->uses.items[at]);
    }
    intern_free(&groups);
    vec_sort(&merged, compare_uses);
    return merged;
}

struct outline_use outline_use_of(const struct outline *outline, uint32_t node,
                                  buffer_group_id group)
{
    struct outline_use sum = {.group = group};
    size_t at;
    for (const size_t end = outline_subtree_uses(outline, node, &at); at < end; at++)
        if (outline->uses.items[at].group == group)
            outline_use_add(&sum, &outline->uses.items[at]);
    return sum;
}

/* Kernels */

static bool is_of_kind(const struct outline *outline, const struct model *model, uint32_t node,
                       enum site_kind kind)
{
    return !outline->nodes.items[node].is_statements &&
           model_context_site(model, outline->nodes.items[node].context)->kind == kind;
}

struct children {
    uint32_t heaviest; /* TREE_NONE if there is no scope among them */
    uint32_t scopes;
    uint32_t calls;
    double weight;
};

/* Those of TREE_NONE are the roots. */
static struct children children_of(const struct outline *outline, const struct model *model,
                                   uint32_t parent)
{
    const struct tree_node *tree = outline->tree.nodes.items;
    const struct outline_node *nodes = outline->nodes.items;
    const size_t end = parent == TREE_NONE ? outline->nodes.count : tree[parent].end;
    struct children children = {.heaviest = TREE_NONE};
    for (uint32_t child = parent + 1; child < end; child = tree[child].end) {
        children.weight += nodes[child].weight;
        if (nodes[child].is_statements)
            continue;
        if (!children.scopes++ || nodes[child].weight > nodes[children.heaviest].weight)
            children.heaviest = child;
        children.calls += is_of_kind(outline, model, child, SITE_FUNCTION);
    }
    return children;
}

static bool wraps(const struct outline *outline, struct children children)
{
    return children.scopes &&
           outline->nodes.items[children.heaviest].weight >= children.weight * WRAPPED_SHARE;
}

/* On the heaviest path: the first loop that holds several steps, or else the last scope that does.
 */
static uint32_t find_focus(const struct outline *outline, const struct model *model)
{
    struct children children = children_of(outline, model, TREE_NONE);
    const double whole = children.weight;
    uint32_t focus = children.scopes ? children.heaviest : 0;
    uint32_t loop = TREE_NONE;
    while (children.scopes &&
           outline->nodes.items[children.heaviest].weight >= whole * LARGE_SHARE) {
        const uint32_t node = children.heaviest;
        if (loop == TREE_NONE && is_of_kind(outline, model, node, SITE_LOOP))
            loop = node;
        children = children_of(outline, model, node);
        if (children.scopes > 1 && loop != TREE_NONE)
            return loop;
        focus = children.scopes > 1 ? node : focus;
    }
    return focus;
}

void outline_find_kernels(struct outline *outline, const struct model *model)
{
    struct tree_node *tree = outline->tree.nodes.items;
    const uint32_t focus = outline->focus = find_focus(outline, model);
    /* A kernel is a scope that does its own work. One that calls several others is a driver. */
    for (uint32_t node = (uint32_t)outline->nodes.count; node-- > 0;) {
        const struct children children = children_of(outline, model, node);
        const bool is_large =
            outline->nodes.items[node].weight >= outline->nodes.items[focus].weight * LARGE_SHARE;
        const bool is_driver = wraps(outline, children)
                                   ? !tree[children.heaviest].collapsed
                                   : children.calls > 1 || (is_large && children.scopes > 1);
        tree[node].collapsed = !outline_holds(outline, node, focus) &&
                               !(outline_holds(outline, focus, node) && is_driver);
    }
    tree_list_rows(&outline->tree);
}

/* Names */

/* A loop of an inlined function goes by that function's name. */
static string_id name_of(const struct outline *outline, const struct model *model, size_t node)
{
    const struct context *context = model_context(model, outline->nodes.items[node].context);
    const struct site *site = model_site(model, context->site);
    const string_id around = model_context_site(model, context->parent)->function;
    return site->kind == SITE_LOOP && site->function && around && site->function != around
               ? site->function
               : site->name;
}

void outline_tell_apart(struct outline *outline, const struct model *model)
{
    struct outline_node *nodes = outline->nodes.items;
    const struct tree_node *tree = outline->tree.nodes.items;
    /* A tracer may give a loop no line. It then takes that of what it starts with. */
    for (size_t node = outline->nodes.count; node-- > 0;)
        if (!model_site(model, nodes[node].place)->line && tree[node].end > node + 1 &&
            !is_of_kind(outline, model, (uint32_t)node, SITE_FUNCTION))
            nodes[node].place = nodes[node + 1].place;

    struct intern keys = {0};
    struct map counts = {0};
    for (int pass = 0; pass < 2; pass++) {
        for (size_t at = 0; at < outline->nodes.count; at++) {
            struct outline_node *node = &nodes[at];
            const uint64_t name = node->is_statements ? 0 : name_of(outline, model, at);
            const uint32_t by_name = intern_add(&keys, INTERN_WORDS(tree[at].parent, name));
            const uint32_t by_line = intern_add(
                &keys, INTERN_WORDS(tree[at].parent, name, model_site(model, node->place)->line));
            if (pass == 0) {
                map_set(&counts, by_name, map_get(&counts, by_name) + 1);
                node->ordinal = (uint32_t)map_get(&counts, by_line) + 1;
                map_set(&counts, by_line, node->ordinal);
            } else {
                node->has_namesake = map_get(&counts, by_name) > 1;
                node->ordinal = map_get(&counts, by_line) > 1 ? node->ordinal : 0;
            }
        }
    }
    map_free(&counts);
    intern_free(&keys);
}

struct label outline_label(const struct outline *outline, const struct model *model, uint32_t index,
                           int width, bool utf8)
{
    const struct outline_node *node = &outline->nodes.items[index];
    const struct site *site = model_context_site(model, node->context);
    const unsigned line = model_site(model, node->place)->line;
    struct label mark = {""};
    if (line && !node->is_statements && (node->has_namesake || site->kind != SITE_FUNCTION))
        mark = label_printf(":%u", line);
    if (node->ordinal)
        mark = label_printf("%.16s#%u", mark.text, (unsigned)node->ordinal);
    const struct label own = line ? label_printf("line %u", line) : label_printf("statements");
    const char *whole =
        node->is_statements ? own.text : model_string(model, name_of(outline, model, index));
    const struct label name = label_fit(whole, width - (int)strlen(mark.text), utf8);
    return name.text[0] ? label_printf("%.64s%.28s", name.text, mark.text)
                        : label_fit(site->kind == SITE_FUNCTION ? whole : "", width, utf8);
}

struct label outline_trips(const struct outline *outline, const struct model *model, uint32_t node,
                           bool utf8)
{
    const struct context *context = model_context(model, outline->nodes.items[node].context);
    if (outline->nodes.items[node].is_statements || context->iterations == UNKNOWN ||
        !context->calls)
        return (struct label){""};
    return label_printf(" %s%.16s", glyph_text(GLYPH_TIMES, utf8),
                        number_compact(context->iterations / context->calls).text);
}

void outline_append_path(const struct outline *outline, const struct model *model, uint32_t node,
                         uint32_t above, int width, bool utf8, struct bytes *out)
{
    if (node == above)
        return;
    const struct label name =
        label_printf("%.64s%.20s", outline_label(outline, model, node, PATH_NAME_WIDTH, utf8).text,
                     outline_trips(outline, model, node, utf8).text);
    const int left = width - text_width(name.text, utf8);
    if (left < 0)
        return;
    const size_t before = out->length;
    outline_append_path(outline, model, outline->tree.nodes.items[node].parent, above,
                        left - (int)strlen(" > "), utf8, out);
    if (out->length > before)
        bytes_printf(out, " %s ", glyph_text(GLYPH_INTO, utf8));
    bytes_append_string(out, name.text);
}
