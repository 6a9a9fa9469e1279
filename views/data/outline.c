/* Builds an outline's tree and uses. */
#include "views/data/outline.h"

#include "base/alloc.h"
#include "base/map.h"
#include "base/text.h"
#include "store/activity.h"
#include "store/evidence.h"
#include "views/data/counts.h"

enum {
    LARGEST_SCALAR = 64,
    FEW_BUFFERS = 40,
    /* The accesses in one call. */
    MOST_OF_ACCESSOR = 64,
    /* A buffer is left out if it is this many times smaller than the largest, and as little used.
     */
    DULL_RATIO = 100,
    /* Statements that weigh this many times less than their scope count as the scope's own. */
    LIGHT_RATIO = 50,
    /* Where there are accesses, they say this many times more than time does of what matters. */
    ACCESSES_OVER_TIME = 4
};

/* A child scope, an access or an allocation of a scope. They are sorted into program order. */
struct member {
    context_id owner;
    uint32_t line; /* of its call, where only that tells the order */
    position first;
    context_id child;
    pattern_id pattern;
    site_id place;
    double weight;
};

struct scope {
    bool is_used;
    bool has_scopes;   /* of the user's, inside it */
    bool has_loops;    /* or calls of a library that stand for some; in it or below */
    uint64_t accesses; /* likewise */
    context_id host;   /* itself if it is a node, else the one that it is folded into */
    double weight;
    size_t first_member;
};

struct builder {
    struct outline *outline;
    const struct model *model;
    const struct outline_request *request;
    struct scope *scopes; /* by context; one more marks the end of the members */
    VEC(struct member) members;
    struct map produces;    /* (context, buffer) that some read takes its data from */
    struct map approximate; /* buffers with approximate edges */
    struct map use_of;      /* by group: its latest use, + 1 */
};

/* Choosing the members */

static bool is_chosen(const struct builder *builder, const struct pattern *pattern)
{
    const struct model *model = builder->model;
    const struct query *query = &builder->request->query;
    const char *filter = builder->request->filter;
    const struct buffer *buffer = model_buffer(model, pattern->buffer);
    const struct site *scope = model_context_site(model, pattern->context);
    return (!buffer->minor || query->all) && query_has_track(query, pattern->track) &&
           interval_overlaps((struct interval){pattern->first, pattern->last + 1}, query->range) &&
           (!filter || text_matches(model_string(model, buffer->name), filter) ||
            text_matches(model_string(model, scope->name), filter) ||
            text_matches(model_string(model, scope->function), filter));
}

/* Where the accesses were not counted, a site is taken to walk its buffer once. */
static double weight_of(const struct model *model, const struct pattern *pattern)
{
    if (pattern->bytes != UNKNOWN && !trace_has_first_visits_only(model))
        return (double)pattern->bytes;
    return (double)MAX(buffer_size(model_buffer(model, pattern->buffer)), UINT64_C(1));
}

static void add_accesses(struct builder *builder)
{
    const struct model *model = builder->model;
    double *of_group = NEW_ARRAY(double, model->buffer_groups.count);
    double total = 0;
    uint64_t largest = 0;
    size_t allocated = 0;
    model_each (const struct pattern, pattern, &model->patterns) {
        if (!pattern_row || !is_chosen(builder, pattern))
            continue;
        const double weight = weight_of(model, pattern);
        vec_push(&builder->members,
                 (struct member){pattern->context, 0, pattern->first, 0, (pattern_id)pattern_row,
                                 pattern->site, weight});
        const struct buffer *buffer = model_buffer(model, pattern->buffer);
        allocated += of_group[buffer->group] == 0 && buffer->kind == BUFFER_ALLOCATED;
        of_group[buffer->group] += weight;
        total += weight;
        largest = MAX(largest, buffer_size(buffer));
    }
    /* Like a context, a statement comes where the earliest track has it. */
    struct map first_of = {0}; /* + 1 */
    vec_each (const struct member, member, &builder->members) {
        const uint64_t key = map_key(member->owner, member->place);
        map_set(&first_of, key, MIN(map_get(&first_of, key) - 1, member->first) + 1);
    }
    size_t kept = 0;
    vec_each (struct member, member, &builder->members) {
        if (model->overview.tracks > 1 && !builder->request->entries)
            member->first = map_get(&first_of, map_key(member->owner, member->place)) - 1;
        const struct buffer *buffer =
            model_buffer(model, model_pattern(model, member->pattern)->buffer);
        const uint64_t size = buffer_size(buffer);
        const bool is_dull =
            size && size < largest / DULL_RATIO &&
            (size <= LARGEST_SCALAR || of_group[buffer->group] < total / DULL_RATIO);
        member->weight = total > 0 ? member->weight / total : 0;
        /* On the timeline, each of a few blocks has a row, which needs its marks. */
        if (!is_dull || builder->request->query.all ||
            (builder->request->entries && buffer->kind == BUFFER_ALLOCATED &&
             allocated <= FEW_BUFFERS))
            builder->members.items[kept++] = *member;
    }
    builder->members.count = kept;
    free(of_group);
    map_free(&first_of);
}

/* An allocation is a statement too, since the footprint rises there. */
static void add_allocations(struct builder *builder)
{
    const struct model *model = builder->model;
    bool *is_chosen = query_processes(&builder->request->query, model);
    for (space_id space = 1; space < model->spaces.count; space++) {
        const struct buffer_range range = model_buffers_of(model, space);
        const uint64_t peak = model_space(model, space)->peak;
        for (buffer_id id = range.first;
             is_chosen[model_space(model, space)->process] && id < range.end; id++) {
            const struct buffer *buffer = model_buffer(model, id);
            if (buffer->space == space && buffer->kind == BUFFER_ALLOCATED &&
                builder->request->entries[buffer->context] &&
                buffer_size(buffer) > peak / DULL_RATIO)
                vec_push(&builder->members,
                         (struct member){buffer->context, 0, buffer->first, 0, 0, buffer->place,
                                         (double)buffer_size(buffer) / (double)peak / DULL_RATIO});
        }
    }
    free(is_chosen);
}

static void weigh_scopes(struct builder *builder)
{
    const struct model *model = builder->model;
    struct scope *scopes = builder->scopes;
    vec_each (const struct member, member, &builder->members) {
        scopes[member->owner].is_used = true;
        scopes[member->owner].weight += member->weight;
        scopes[member->owner].accesses =
            count_add(scopes[member->owner].accesses, model_pattern(model, member->pattern)->count);
    }
    double whole = 0;
    for (context_id id = (context_id)model->contexts.count - 1; id > 0; id--) {
        const struct context *context = model_context(model, id);
        struct scope *parent = &scopes[context->parent];
        scopes[id].is_used |= builder->request->entries && builder->request->entries[id] != 0;
        parent->is_used |= scopes[id].is_used;
        parent->has_scopes |= scopes[id].is_used &&
                              (scopes[id].has_scopes || !model_site(model, context->site)->runtime);
        const enum site_kind kind = model_site(model, context->site)->kind;
        scopes[id].has_loops |= kind != SITE_FUNCTION && kind != SITE_CONDITIONAL;
        parent->has_loops |= scopes[id].is_used && scopes[id].has_loops;
        parent->weight += scopes[id].weight;
        parent->accesses = count_add(parent->accesses, scopes[id].accesses);
        if (scopes[id].is_used && !context->parent && context->time != UNKNOWN)
            whole += (double)context->time;
    }
    whole *= scopes[0].weight > 0 ? ACCESSES_OVER_TIME : 1;
    for (context_id id = 1; whole > 0 && id < model->contexts.count; id++) {
        const uint64_t time = scopes[id].is_used ? model_context(model, id)->time : UNKNOWN;
        if (time != UNKNOWN && !call_starts_or_ends_mpi(slice_of(
                                   model_string(model, model_context_site(model, id)->name))))
            scopes[id].weight += (double)time / whole;
    }
}

static bool is_folded(const struct builder *builder, context_id id)
{
    const struct model *model = builder->model;
    const struct context *context = model_context(model, id);
    const struct context *parent = model_context(model, context->parent);
    const struct site *site = model_site(model, context->site);
    const struct scope *outer = &builder->scopes[context->parent];
    const bool has_scopes = builder->scopes[id].has_scopes;
    /* A function that accesses next to nothing is no more than a statement. */
    const bool is_trifle =
        site->kind == SITE_FUNCTION && !builder->scopes[id].has_loops &&
        builder->scopes[0].has_loops && trace_has_accesses(model) && outer->host &&
        builder->scopes[id].accesses <= count_multiply(context->calls, MOST_OF_ACCESSOR) &&
        (builder->scopes[id].accesses || builder->scopes[id].weight < 1.0 / LIGHT_RATIO);
    /* Of the runtime's code, only a call into a library is the user's own step. */
    if (site->runtime && builder->scopes[0].has_scopes)
        return has_scopes || site->file || site->kind == SITE_LOOP || is_trifle ||
               (!outer->host && !builder->scopes[id].accesses) ||
               (outer->host && model_context_site(model, outer->host)->runtime);
    if (is_trifle)
        return true;
    if (site->kind == SITE_LOOP)
        return context->iterations <= context->calls && context->calls != UNKNOWN;
    const uint64_t chances = parent->iterations == UNKNOWN ? parent->calls : parent->iterations;
    return site->kind == SITE_CONDITIONAL &&
           (!has_scopes || (trace_has_every_scope(model) && context->calls >= chances));
}

/* The statement of `host` that leads to code which is folded into it. */
static site_id place_in_host(const struct builder *builder, const struct member *member)
{
    const struct model *model = builder->model;
    site_id place = member->place;
    for (context_id id = member->owner;
         model_site(model, place)->runtime && id != builder->scopes[member->owner].host;
         id = model_context(model, id)->parent)
        if (model_context(model, id)->call_site)
            place = model_context(model, id)->call_site;
    return place;
}

static int compare_members(const void *a, const void *b)
{
    const struct member *left = a;
    const struct member *right = b;
    return FIRST_ORDER(COMPARE(left->owner, right->owner), COMPARE(left->line, right->line),
                       COMPARE(left->first, right->first), COMPARE(left->child, right->child),
                       COMPARE(left->pattern, right->pattern));
}

static void sort_members(struct builder *builder)
{
    const struct model *model = builder->model;
    struct scope *scopes = builder->scopes;
    const size_t statements = builder->members.count;
    /* The first sample of a short function may come in any iteration. */
    const bool is_sampled = trace_samples_time(model) && !trace_has_accesses(model);
    for (context_id id = 1; id < model->contexts.count; id++) {
        if (!scopes[id].is_used)
            continue;
        const struct context *context = model_context(model, id);
        const struct scope *parent = &scopes[context->parent];
        const bool folds = !builder->request->query.all && is_folded(builder, id);

        scopes[id].host = folds ? parent->host : id;
        if (!folds)
            vec_push(&builder->members,
                     (struct member){parent->host,
                                     is_sampled ? model_site(model, context->call_site)->line : 0,
                                     builder->request->entries && builder->request->entries[id]
                                         ? builder->request->entries[id] - 1
                                         : context->first,
                                     id, 0, 0, scopes[id].weight});
    }
    for (size_t at = 0; at < statements; at++) {
        struct member *member = &builder->members.items[at];
        member->place = place_in_host(builder, member);
        member->line = is_sampled ? model_site(model, member->place)->line : 0;
        member->owner = scopes[member->owner].host;
    }
    vec_sort(&builder->members, compare_members);
    vec_each (const struct member, member, &builder->members)
        scopes[member->owner + 1].first_member++;
    for (size_t id = 0; id < model->contexts.count; id++)
        scopes[id + 1].first_member += scopes[id].first_member;
}

/* Adding the nodes */

static bool may_be_read(const struct builder *builder, const struct pattern *write)
{
    const struct buffer *buffer = model_buffer(builder->model, write->buffer);
    if (!trace_has_every_access(builder->model) || trace_has_unwatched_accesses(builder->model) ||
        trace_is_cut(builder->model) || buffer->output || buffer->unseen)
        return true;
    /* With approximate edges, a later write may seem to overwrite this one without doing so. */
    if (buffer->reads && map_get(&builder->approximate, write->buffer))
        return true;
    return map_get(&builder->produces, map_key(write->context, write->buffer));
}

/* Gives the last node the statements from `member` to `end`. */
static void add_statements(struct builder *builder, const struct member *member,
                           const struct member *end)
{
    struct outline *outline = builder->outline;
    for (; member < end; member++) {
        if (!member->pattern)
            continue;
        const struct pattern *pattern = model_pattern(builder->model, member->pattern);
        const buffer_group_id group = model_buffer(builder->model, pattern->buffer)->group;
        if (map_get(&builder->use_of, group) <= vec_last(&outline->nodes)->first_use) {
            vec_push(&outline->uses, (struct outline_use){0});
            map_set(&builder->use_of, group, outline->uses.count);
        }
        outline_use_add(&outline->uses.items[map_get(&builder->use_of, group) - 1],
                        &(struct outline_use){group, pattern->buffer, !pattern->write,
                                              pattern->write,
                                              pattern->write && may_be_read(builder, pattern),
                                              pattern->write ? 0 : pattern->bytes,
                                              pattern->write ? pattern->bytes : 0, member->weight});
    }
}

/* The members of a scope that are not yet nodes. */
struct open_scope {
    uint32_t node;
    const struct member *next;
    const struct member *end;
    double lightest; /* of a run of statements that is a node */
};

/* Takes the run of statements that comes next, as a node. */
static struct outline_node take_statements(const struct builder *builder, struct open_scope *open)
{
    struct outline_node run = {
        .context = open->next->owner, .is_statements = true, .when.start = open->next->first};
    const string_id file = model_context_site(builder->model, run.context)->file;
    for (; open->next < open->end && !open->next->child; open->next++) {
        const struct site *place = model_site(builder->model, open->next->place);
        /* A line of the scope's own file goes before one of an inlined accessor. */
        const bool is_better = !run.place || (place->file == file &&
                                              model_site(builder->model, run.place)->file != file);
        run.place = is_better && place->line && !place->runtime ? open->next->place : run.place;
        run.weight += open->next->weight;
        run.when.end = open->next->first;
    }
    return run;
}

static uint32_t add_node(struct builder *builder, uint32_t parent, struct outline_node node)
{
    node.first_use = builder->outline->uses.count;
    vec_push(&builder->outline->nodes, node);
    return tree_add(&builder->outline->tree, parent, false);
}

static struct open_scope members_of(const struct builder *builder, context_id context)
{
    const struct member *members = builder->members.items;
    return (struct open_scope){TREE_NONE, members + builder->scopes[context].first_member,
                               members + builder->scopes[context + 1].first_member, 0};
}

/* Adds a scope's node, with the statements that get none of their own. */
static struct open_scope add_scope(struct builder *builder, uint32_t parent,
                                   const struct member *scope)
{
    const struct context *context = model_context(builder->model, scope->child);
    const struct site *site = model_site(builder->model, context->site);
    const site_id place = site->kind == SITE_FUNCTION || site->runtime ? context->call_site : 0;
    struct open_scope open = members_of(builder, scope->child);
    open.node = add_node(builder, parent,
                         (struct outline_node){scope->child, false, place ? place : context->site,
                                               .when = {scope->first, scope->first},
                                               .weight = scope->weight});
    builder->outline->node_of_context[scope->child] = open.node;
    open.lightest = 2;
    for (const struct member *member = open.next; member < open.end; member++)
        if (member->child)
            open.lightest = builder->request->entries || builder->request->query.all
                                ? 0
                                : scope->weight / LIGHT_RATIO;

    struct outline_node *node = vec_last(&builder->outline->nodes);
    for (struct open_scope rest = open; rest.next < rest.end; rest.next += rest.next < rest.end) {
        const struct member *first = rest.next;
        const struct outline_node run = take_statements(builder, &rest);
        if (run.weight < open.lightest)
            add_statements(builder, first, rest.next);
        if (!model_site(builder->model, node->place)->line && run.place)
            node->place = run.place;
    }
    return open;
}

/* Not recursive, since a recursive program makes an arbitrarily deep tree. */
static void add_nodes(struct builder *builder)
{
    VEC(struct open_scope) stack = {0};
    if (builder->members.count)
        vec_push(&stack, members_of(builder, 0));
    while (stack.count) {
        struct open_scope *open = vec_last(&stack);
        const struct member *first = open->next;
        if (first == open->end) {
            stack.count--;
        } else if (first->child) {
            const struct open_scope inner = add_scope(builder, open->node, open->next++);
            vec_push(&stack, inner);
        } else {
            const struct outline_node run = take_statements(builder, open);
            if (run.weight >= open->lightest) {
                add_node(builder, open->node, run);
                add_statements(builder, first, open->next);
            }
        }
    }
    vec_free(&stack);
}

struct outline outline_build(const struct model *model, const struct outline_request *request)
{
    struct outline outline = {.node_of_context = NEW_ARRAY(uint32_t, model->contexts.count)};
    struct builder builder = {&outline, model, request,
                              .scopes = NEW_ARRAY(struct scope, model->contexts.count + 1)};
    model_each (const struct edge, edge, &model->edges) {
        if (edge->approximate)
            map_set(&builder.approximate, edge->buffer, 1);
        if (edge->kind == EDGE_READ_AFTER_WRITE)
            map_set(&builder.produces, map_key(edge->from, edge->buffer), 1);
    }
    add_accesses(&builder);
    if (request->entries)
        add_allocations(&builder);
    weigh_scopes(&builder);
    sort_members(&builder);
    outline.node_of_context[0] = TREE_NONE;
    add_nodes(&builder);
    for (context_id id = 1; id < model->contexts.count; id++)
        if (builder.scopes[id].host != id)
            outline.node_of_context[id] = outline.node_of_context[model_context(model, id)->parent];
    tree_finish(&outline.tree);
    outline_tell_apart(&outline, model);
    outline_find_kernels(&outline, model);

    free(builder.scopes);
    vec_free(&builder.members);
    map_free(&builder.produces);
    map_free(&builder.approximate);
    map_free(&builder.use_of);
    return outline;
}

void outline_free(struct outline *outline)
{
    tree_free(&outline->tree);
    vec_free(&outline->nodes);
    vec_free(&outline->uses);
    free(outline->node_of_context);
    outline->node_of_context = NULL;
}
