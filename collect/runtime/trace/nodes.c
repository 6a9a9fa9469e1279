/* A thread's calling context tree, and the log's definitions of nodes and points. */
#include "base/symbols/function_names.h"
#include "collect/runtime/log/queue.h"
#include "collect/runtime/trace/tracer.h"

enum {
    /* Per outermost call. Beyond either limit, recursive calls are merged into one node. */
    MOST_RECURSIONS = 200,
    DEEPEST_RECURSION = 32
};

static lock numbering;
static uint64_t last_number;
static uint64_t last_of_former_log;

static char *put_text(char *out, const char *text)
{
    return text ? mempcpy(out, text, strnlen(text, TRACE_LONGEST_NAME)) : out;
}

static void log_point(const struct trace_point *point, uint64_t number)
{
    static char text[3 * TRACE_LONGEST_NAME];
    char *function = put_text(text, point->name);
    char *file = put_text(function, point->function);
    const char *end = put_text(file, point->file);
    trace_pay(process_log((struct log_record){
        .kind = (enum log_kind)TRACE_LOG_POINT,
        LOG_FIELDS(number, point->kind, point->flags, point->line, point->column, point->width,
                   zigzag_encode((uint64_t)point->offset), point->length,
                   (uint64_t)(function - text), (uint64_t)(file - function)),
        .text = {text, (size_t)(end - text)}}));
}

uint64_t point_number(struct trace_point *point)
{
    if (!point)
        return 0;
    if (__atomic_load_n(&point->number, __ATOMIC_ACQUIRE) > last_of_former_log)
        return point->number;
    lock_take(&numbering);
    if (point->number <= last_of_former_log) {
        const uint64_t first = last_number + 1;
        for (uint32_t at = 0; at < (point->kind == TRACE_ACCESS ? point->length : 1); at++)
            log_point(point + at, ++last_number);
        __atomic_store_n(&point->number, first, __ATOMIC_RELEASE);
    }
    lock_release(&numbering);
    return point->number;
}

uint64_t node_number(struct node *node)
{
    if (!node->parent || __atomic_load_n(&node->number, __ATOMIC_ACQUIRE) > last_of_former_log)
        return node->number;
    const uint64_t parent = node_number(node->parent);
    const uint64_t scope = point_number(node->scope);
    const uint64_t call = point_number(node->call);
    lock_take(&numbering);
    if (node->number <= last_of_former_log) {
        const uint64_t number = ++last_number;
        trace_pay(process_log((struct log_record){.kind = (enum log_kind)TRACE_LOG_NODE,
                                                  LOG_FIELDS(number, parent, scope, call)}));
        __atomic_store_n(&node->number, number, __ATOMIC_RELEASE);
    }
    lock_release(&numbering);
    return node->number;
}

void nodes_forget_numbers(void)
{
    numbering = 0;
    last_of_former_log = last_number;
}

/* The ancestor that merges a recursive call; or NULL for a new node, setting `*merges` for it. */
static struct node *place_recursion(struct node *parent, const struct trace_point *scope,
                                    bool *merges_recursion)
{
    struct node *outermost = NULL;
    uint32_t depth = 0;
    for (struct node *above = parent; above; above = above->parent) {
        if (above->scope != scope)
            continue;
        if (above->merges_recursion)
            return above;
        outermost = above;
        depth++;
    }
    *merges_recursion |=
        outermost && (depth >= DEEPEST_RECURSION || ++outermost->recursions > MOST_RECURSIONS);
    return NULL;
}

static char wanted_names[TRACE_LONGEST_NAME];
static atomic_bool is_fork_wanted;

void nodes_narrow(const char *names)
{
    strncpy(wanted_names, names, sizeof wanted_names - 1);
}

void nodes_note_fork(const struct node *node)
{
    if (is_fork_wanted != node->is_wanted)
        is_fork_wanted = node->is_wanted;
}

static bool is_wanted(const struct node *parent, const struct trace_point *scope)
{
    if (!wanted_names[0] || parent->is_wanted ||
        (scope->kind == TRACE_PARALLEL && is_fork_wanted && !parent->scope))
        return true;
    if (scope->kind != TRACE_FUNCTION)
        return false;
    const struct slice function = {scope->name, strcspn(scope->name, "\n")};
    for (const char *name = wanted_names, *end; (end = strchr(name, '\n')); name = end + 1)
        if (function_is_named(function, (struct slice){name, (size_t)(end - name)}))
            return true;
    return false;
}

static struct node *find_or_add(struct tracer *tracer, struct node *parent,
                                struct trace_point *scope, struct trace_point *call)
{
    struct node **link = &parent->index;
    for (uint64_t bits = hash_word((uintptr_t)scope, (uintptr_t)call); *link;
         link = &(*link)->branches[bits >> 63], bits <<= 1)
        if ((*link)->scope == scope && (*link)->call == call)
            return *link;
    bool merges_recursion = parent->merges_recursion;
    const bool is_function = scope->depth == 0;
    struct node *node = is_function ? place_recursion(parent, scope, &merges_recursion) : NULL;
    if (node || !tracer_has_room())
        return node;
    node = arena_take(&tracer->arena, sizeof *node + scope->slot * sizeof *node->slots);
    if (!node)
        return NULL;
    const bool wanted = is_wanted(parent, scope);
    *node = (struct node){.is_wanted = wanted,
                          .merges_recursion = merges_recursion,
                          .slot_count = wanted ? scope->slot : 0,
                          .scope = scope,
                          .call = call,
                          .parent = parent};
    /* Its definition and its last total are paid for now. */
    node_number(node);
    trace_pay(SCOPE_TOTAL_SIZE);
    *(parent->last_child ? &parent->last_child->next_sibling : &parent->first_child) = node;
    return *link = parent->last_child = node;
}

struct node *node_child(struct tracer *tracer, struct node *parent, struct trace_point *scope,
                        struct trace_point *call)
{
    struct node *child = node_cached_child(tracer, parent, scope, call);
    if (!child) {
        child = find_or_add(tracer, parent, scope, call);
        *node_edge(tracer, parent, scope, call) = (struct edge){parent, scope, call, child};
    }
    return child;
}

struct alloc_group *node_alloc_group(struct tracer *tracer, struct node *node,
                                     struct trace_point *point, enum trace_space space)
{
    struct alloc_group *alloc_group = node->alloc_groups;
    while (alloc_group && (alloc_group->point != point || alloc_group->space != space))
        alloc_group = alloc_group->next;
    if (!alloc_group) {
        alloc_group = arena_take(&tracer->arena, sizeof *alloc_group);
        if (!alloc_group)
            return NULL;
        *alloc_group =
            (struct alloc_group){.next = node->alloc_groups, .point = point, .space = space};
        node->alloc_groups = alloc_group;
    }
    point_number(point);
    alloc_group->node_number = node_number(node);
    return alloc_group;
}
