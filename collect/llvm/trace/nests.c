/*
 * Instruments loop nests. A nest keeps its counts and bounds in allocas, which become registers. An
 * affine access only stores its latest address, so the optimiser can sink that out of the loop.
 */
#include "base/alloc.h"
#include "base/recent_lines.h"
#include "collect/llvm/analysis/emit.h"
#include "collect/llvm/analysis/trips.h"
#include "collect/llvm/trace/plan.h"

struct nest {
    struct plan *plan;
    const struct scope *root;
    uint32_t preheader;
    LLVMValueRef *count_of; /* by node: a variable, or NULL */
    point_list points;
    value_list values; /* variables, or constants */
};

/* A variable that is initialised in the nest's preheader. This moves the builder. */
static LLVMValueRef add_variable(const struct nest *nest, uint64_t first_value)
{
    const struct emitter *emitter = nest->plan->emitter;
    LLVMValueRef variable = plan_add_alloca(nest->plan, emitter->word);
    scopes_go_to_end(nest->plan, nest->preheader);
    LLVMBuildStore(emitter->builder, emit_number(emitter, first_value), variable);
    return variable;
}

static LLVMValueRef value_of(const struct nest *nest, LLVMValueRef variable)
{
    const struct emitter *emitter = nest->plan->emitter;
    return LLVMIsAConstant(variable)
               ? variable
               : LLVMBuildLoad2(emitter->builder, emitter->word, variable, "");
}

static const struct scope *loop_around(const struct plan *plan, const struct scope *scope)
{
    while (scope->point.kind != TRACE_LOOP)
        scope = &plan->scopes.items[scope->parent];
    return scope;
}

static uint32_t preheader_of(const struct plan *plan, const struct scope *loop)
{
    return ir_node_of(&plan->function, ir_preheader(&plan->function, loop->loop));
}

/* The variable that counts how often a node has run. This moves the builder. */
static LLVMValueRef count_of(struct nest *nest, uint32_t node)
{
    const struct plan *plan = nest->plan;
    const struct scope *loop = loop_around(plan, plan_scope_at(plan, node));
    if (scopes_runs_each_iteration(plan, loop, node))
        node = loop->body;
    if (!nest->count_of[node]) {
        LLVMBuilderRef builder = plan->emitter->builder;
        LLVMValueRef count = nest->count_of[node] = add_variable(nest, 0);
        scopes_go_to_end(plan, node);
        LLVMBuildStore(
            builder,
            LLVMBuildAdd(builder, value_of(nest, count), emit_number(plan->emitter, 1), ""), count);
    }
    return nest->count_of[node];
}

static bool is_regular(const struct nest *nest, const struct scope *loop)
{
    struct plan *plan = nest->plan;
    const struct scope *parent = &plan->scopes.items[loop->parent];
    struct ir_trips trips;
    return loop == nest->root ||
           ((parent->point.flags & TRACE_REGULAR) &&
            scopes_runs_each_iteration(plan, parent, preheader_of(plan, loop)) &&
            ir_loop_trips(&plan->exprs, loop->loop, &trips) &&
            ir_is_invariant(&plan->exprs, &trips.distance, nest->root->loop) &&
            ir_is_invariant(&plan->exprs, &trips.step, nest->root->loop));
}

static bool can_be_built(const struct plan *plan, const struct affine *expr, uint32_t node)
{
    uint32_t symbols[AFFINE_MAX_TERMS * AFFINE_MAX_FACTORS];
    for (uint32_t at = affine_symbols(expr, symbols); at-- > 0;)
        if (AFFINE_IS_COUNTER(symbols[at]))
            return false;
    return ir_expr_is_available(&plan->exprs, expr, node);
}

/* Finds a group's stride in each loop from the innermost, as far as it is affine. */
static size_t find_steps(const struct nest *nest, const struct group *group,
                         struct affine steps[TRACE_NEST_DEPTH], bool *in_all_loops)
{
    struct plan *plan = nest->plan;
    const struct cfg_nest *loops = &plan->function.nest;
    uint32_t loop = loops->loop_of[group->node];
    struct affine rest = ir_expr(&plan->exprs, group->pointer, loop);
    struct affine start;
    size_t count = 0;
    bool steps_stay = true;
    *in_all_loops = false;
    while (ir_progression(&plan->exprs, &rest, loop, &start, &steps[count]) &&
           can_be_built(plan, &steps[count], group->node)) {
        steps_stay &= ir_is_invariant(&plan->exprs, &steps[count++], nest->root->loop);
        if (loop == nest->root->loop) {
            *in_all_loops = steps_stay;
            break;
        }
        rest = start;
        loop = loops->loops.items[loop].parent;
    }
    return count;
}

/* A variable that holds a stride once the group has run, or the stride itself if it is constant. */
static LLVMValueRef keep_step(const struct nest *nest, const struct group *group,
                              const struct affine *step)
{
    struct plan *plan = nest->plan;
    LLVMBuilderRef builder = plan->emitter->builder;
    if (affine_is_constant(step))
        return emit_number(plan->emitter, (uint64_t)step->constant);
    LLVMValueRef variable = add_variable(nest, 0);
    scopes_go_to_end(plan, group->node);
    LLVMBuildStore(builder, ir_emit_expr(&plan->exprs, step, group->node, NULL, builder), variable);
    return variable;
}

static LLVMValueRef keep_latest_address(const struct nest *nest, const struct group *group)
{
    const struct emitter *emitter = nest->plan->emitter;
    LLVMValueRef variable = add_variable(nest, 0);
    scopes_go_to_end(nest->plan, group->node);
    LLVMBuildStore(emitter->builder, emit_word(emitter, group->pointer), variable);
    return variable;
}

struct bounds {
    LLVMValueRef lowest;
    LLVMValueRef highest;
};

/* Stores `address` in a bound if it lies beyond it, and `holds` is true or NULL. */
static void widen_bound(const struct nest *nest, LLVMValueRef bound, LLVMIntPredicate passes,
                        LLVMValueRef address, LLVMValueRef holds)
{
    LLVMBuilderRef builder = nest->plan->emitter->builder;
    LLVMValueRef former = value_of(nest, bound);
    LLVMValueRef test = LLVMBuildICmp(builder, passes, address, former, "");
    LLVMValueRef pushed = LLVMBuildSelect(builder, test, address, former, "");
    LLVMBuildStore(builder, holds ? LLVMBuildSelect(builder, holds, pushed, former, "") : pushed,
                   bound);
}

/* Within one entry of its loop, an affine access has its bounds at its first and last address. */
static void widen_after_loop(struct nest *nest, const struct group *group, struct bounds bounds,
                             LLVMValueRef step)
{
    const struct plan *plan = nest->plan;
    const struct scope *loop = loop_around(plan, plan_scope_at(plan, group->node));
    LLVMBuilderRef builder = plan->emitter->builder;
    LLVMValueRef latest = keep_latest_address(nest, group);
    LLVMValueRef count = count_of(nest, group->node);
    LLVMValueRef count_before = add_variable(nest, 0);
    scopes_go_to_end(plan, preheader_of(plan, loop));
    LLVMBuildStore(builder, value_of(nest, count), count_before);

    LLVMValueRef zero = emit_number(plan->emitter, 0);
    vec_each (const uint32_t, exit, &plan->function.nest.loops.items[loop->loop].exits) {
        scopes_go_to_start(plan, plan->function.graph.edges.items[*exit].to);
        LLVMValueRef runs =
            LLVMBuildSub(builder, value_of(nest, count), value_of(nest, count_before), "");
        LLVMValueRef stride = value_of(nest, step);
        LLVMValueRef last = value_of(nest, latest);
        LLVMValueRef first = LLVMBuildSub(builder, LLVMBuildAdd(builder, last, stride, ""),
                                          LLVMBuildMul(builder, runs, stride, ""), "");
        LLVMValueRef ran = LLVMBuildICmp(builder, LLVMIntNE, runs, zero, "");
        LLVMValueRef falls = LLVMBuildICmp(builder, LLVMIntSLT, stride, zero, "");
        widen_bound(nest, bounds.lowest, LLVMIntULT,
                    LLVMBuildSelect(builder, falls, last, first, ""), ran);
        widen_bound(nest, bounds.highest, LLVMIntUGT,
                    LLVMBuildSelect(builder, falls, first, last, ""), ran);
    }
}

/* Stores a value in a variable, and returns the old one. */
static LLVMValueRef exchange(const struct nest *nest, LLVMValueRef variable, LLVMValueRef value)
{
    LLVMValueRef former = value_of(nest, variable);
    LLVMBuildStore(nest->plan->emitter->builder, value, variable);
    return former;
}

/* Adds 1 to a variable if `test` holds. */
static void count_if(const struct nest *nest, LLVMValueRef count, LLVMValueRef test)
{
    const struct emitter *emitter = nest->plan->emitter;
    LLVMBuildStore(
        emitter->builder,
        LLVMBuildAdd(emitter->builder, value_of(nest, count), emit_word(emitter, test), ""), count);
}

/* Adds the last two values of a range whose stride is known only at run time. */
static void watch_steps(struct nest *nest, const struct group *group)
{
    LLVMBuilderRef builder = nest->plan->emitter->builder;
    LLVMValueRef stride = add_variable(nest, 0);
    LLVMValueRef count = add_variable(nest, 0);
    LLVMValueRef former_address = add_variable(nest, 0);
    LLVMValueRef former_step = add_variable(nest, 0);
    scopes_go_to_end(nest->plan, group->node);
    LLVMValueRef address = emit_word(nest->plan->emitter, group->pointer);
    LLVMValueRef step = LLVMBuildSub(builder, address, exchange(nest, former_address, address), "");
    LLVMValueRef is_steady =
        LLVMBuildICmp(builder, LLVMIntEQ, step, exchange(nest, former_step, step), "");
    LLVMBuildStore(builder, LLVMBuildSelect(builder, is_steady, step, value_of(nest, stride), ""),
                   stride);
    count_if(nest, count, is_steady);
    vec_push(&nest->values, stride);
    vec_push(&nest->values, count);
}

/* The first line of a gather's table, which outlasts the nest. This moves the builder. */
static LLVMValueRef add_recent_lines(const struct nest *nest, LLVMTypeRef line)
{
    struct emitter *emitter = nest->plan->emitter;
    LLVMTypeRef pointer = LLVMPointerType(line, 0);
    /*
     * Through a volatile word, so that a shared library does not call __tls_get_addr at each
     * access.
     */
    LLVMValueRef word = plan_add_alloca(nest->plan, pointer);
    scopes_go_to_end(nest->plan, nest->preheader);
    LLVMSetVolatile(LLVMBuildStore(emitter->builder, emit_recent_lines(emitter), word), true);
    LLVMValueRef first = LLVMBuildLoad2(emitter->builder, pointer, word, "");
    LLVMSetVolatile(first, true);
    return first;
}

/* Adds the last two values of a gather, with the code of recent_lines_miss(). */
static void watch_lines(struct nest *nest, const struct group *group)
{
    const struct emitter *emitter = nest->plan->emitter;
    LLVMBuilderRef builder = emitter->builder;
    LLVMTypeRef type = LLVMInt32TypeInContext(emitter->module->context);
    LLVMValueRef misses = add_variable(nest, 0);
    LLVMValueRef lines = add_recent_lines(nest, type);
    scopes_go_to_end(nest->plan, group->node);
    LLVMValueRef line = LLVMBuildLShr(builder, emit_word(emitter, group->pointer),
                                      emit_number(emitter, CACHE_LINE_SHIFT), "");
    LLVMValueRef mixed = LLVMBuildMul(builder, line, emit_number(emitter, RECENT_LINES_MIXER), "");
    LLVMValueRef index =
        LLVMBuildLShr(builder, mixed, emit_number(emitter, 64 - RECENT_LINES_SHIFT), "");
    LLVMValueRef place = LLVMBuildGEP2(builder, type, lines, &index, 1, "");
    LLVMValueRef tag = LLVMBuildTrunc(builder, line, type, "");
    count_if(nest, misses,
             LLVMBuildICmp(builder, LLVMIntNE, LLVMBuildLoad2(builder, type, place, ""), tag, ""));
    LLVMBuildStore(builder, tag, place);
    vec_push(&nest->values, emit_number(emitter, 0));
    vec_push(&nest->values, misses);
}

/* `step` is NULL unless the group is affine in its own loop. */
static void add_range(struct nest *nest, const struct group *group, const struct affine *step)
{
    struct plan *plan = nest->plan;
    const struct ir_function *function = &plan->function;
    const struct bounds bounds = {add_variable(nest, UINT64_MAX), add_variable(nest, 0)};
    LLVMValueRef stride = step ? keep_step(nest, group, step) : emit_number(plan->emitter, 0);
    const struct cfg_loop *loop = &function->nest.loops.items[function->nest.loop_of[group->node]];
    if (step &&
        cfg_in_every_iteration(&function->graph, &function->dominators, loop, group->node)) {
        widen_after_loop(nest, group, bounds, stride);
    } else {
        scopes_go_to_end(plan, group->node);
        LLVMValueRef address = emit_word(plan->emitter, group->pointer);
        widen_bound(nest, bounds.lowest, LLVMIntULT, address, NULL);
        widen_bound(nest, bounds.highest, LLVMIntUGT, address, NULL);
    }
    groups_describe(plan, group, step ? TRACE_AFFINE : 0, &nest->points);
    vec_push(&nest->values, bounds.lowest);
    vec_push(&nest->values, bounds.highest);
    vec_push(&nest->values, count_of(nest, group->node));
    if (step) {
        vec_push(&nest->values, stride);
        vec_push(&nest->values, emit_number(plan->emitter, 0));
    } else if (vec_last(&nest->points)->flags & TRACE_GATHERED) {
        watch_lines(nest, group);
    } else {
        watch_steps(nest, group);
    }
}

static void add_group(struct nest *nest, const struct group *group)
{
    const struct scope *scope = plan_scope_at(nest->plan, group->node);
    struct affine steps[TRACE_NEST_DEPTH];
    bool in_all_loops;
    const size_t count = find_steps(nest, group, steps, &in_all_loops);
    if (!in_all_loops || !(scope->point.flags & TRACE_REGULAR) ||
        !scopes_runs_each_iteration(nest->plan, scope, group->node)) {
        add_range(nest, group, count ? &steps[0] : NULL);
        return;
    }
    groups_describe(nest->plan, group, TRACE_AFFINE | TRACE_RUN, &nest->points);
    vec_push(&nest->values, keep_latest_address(nest, group));
    for (size_t at = 0; at < count; at++)
        vec_push(&nest->values, keep_step(nest, group, &steps[at]));
}

/* Adds a scope, and then what it holds in the order of the source. */
static void add_scope(struct nest *nest, struct scope *scope)
{
    struct plan *plan = nest->plan;
    const bool is_loop = scope->point.kind == TRACE_LOOP;
    if (is_loop && is_regular(nest, scope))
        scope->point.flags |= TRACE_REGULAR;
    const size_t place = nest->points.count;
    vec_push(&nest->points, scope->point);
    vec_push(&nest->values, scope == nest->root ? emit_number(plan->emitter, 1)
                                                : count_of(nest, is_loop ? preheader_of(plan, scope)
                                                                         : scope->head));
    vec_push(&nest->values, is_loop ? count_of(nest, scope->body) : emit_number(plan->emitter, 0));

    vec_each (const uint32_t, node, &plan->function.nest.loops.items[scope->loop].nodes) {
        struct scope *own = plan_scope_at(plan, *node);
        if (own == scope) {
            vec_each (const struct group, group, &plan->groups)
                if (group->node == *node)
                    add_group(nest, group);
        } else if (own->head == *node && &plan->scopes.items[own->parent] == scope) {
            add_scope(nest, own);
        }
    }
    scope->point.length = (uint32_t)(nest->points.count - place);
    nest->points.items[place] = scope->point;
}

static void report(const struct nest *nest, LLVMValueRef points, LLVMValueRef array)
{
    struct emitter *emitter = nest->plan->emitter;
    for (size_t at = 0; at < nest->values.count; at++) {
        LLVMValueRef indices[] = {emit_number(emitter, 0), emit_number(emitter, at)};
        LLVMBuildStore(emitter->builder, value_of(nest, nest->values.items[at]),
                       LLVMBuildInBoundsGEP2(emitter->builder, LLVMGetAllocatedType(array), array,
                                             indices, COUNT_OF(indices), ""));
    }
    emit_hook(emitter, HOOK_END_NEST, nest->plan->frame, points, array);
}

static void instrument_nest(struct plan *plan, struct scope *root)
{
    struct emitter *emitter = plan->emitter;
    const struct ir_function *function = &plan->function;
    struct nest nest = {plan, root, preheader_of(plan, root),
                        .count_of = NEW_ARRAY(LLVMValueRef, function->blocks.count)};

    /* The report comes after all that the nest adds to an exit, and before what is there now. */
    LLVMValueRef *exit_start = NEW_ARRAY(LLVMValueRef, function->blocks.count);
    vec_each (const uint32_t, exit, &function->nest.loops.items[root->loop].exits) {
        const uint32_t node = function->graph.edges.items[*exit].to;
        exit_start[node] = plan_first_after_phis(plan, node);
    }

    root->point.flags |= TRACE_NEST;
    add_scope(&nest, root);
    LLVMValueRef points = emit_points(emitter, nest.points.items, nest.points.count);
    scopes_go_to_end(plan, nest.preheader);
    emit_hook(emitter, HOOK_ENTER, plan->frame, points);
    LLVMValueRef array =
        plan_add_alloca(plan, LLVMArrayType(emitter->word, (unsigned)nest.values.count));
    for (size_t node = 0; node < function->blocks.count; node++) {
        if (!exit_start[node])
            continue;
        LLVMPositionBuilderBefore(emitter->builder, exit_start[node]);
        report(&nest, points, array);
    }
    free(exit_start);
    free(nest.count_of);
    vec_free(&nest.points);
    vec_free(&nest.values);
}

void nests_instrument(struct plan *plan)
{
    for (uint32_t at = 1; at < plan->scopes.count; at++)
        if (plan->scopes.items[at].nest == at)
            instrument_nest(plan, &plan->scopes.items[at]);
}
