/*
 * A loop's body is interpreted once for all iterations, with a guess about each variable and cell:
 * that it is invariant, is an induction variable with a fixed step, or varies freely. If the values
 * at the back edge confirm the guesses, they hold by induction. If not, they are widened and the
 * body is interpreted again.
 *
 * The guesses are kept for the next visit of the same loop, so the cost of a nest is linear in its
 * depth, not exponential.
 */
#include "base/number.h"
#include "collect/llvm/analysis/trips.h"
#include "collect/llvm/extract/interpreter.h"

enum {
    MOST_GUESSES = 3
};

struct loop_state {
    struct interpreter *interp;
    const struct cfg_loop *shape;
    uint32_t number; /* in its function */
    loop_id loop;
    scope_id scope;
    struct path entry;
    value_list first; /* of the phis */
    expr_id counter;  /* or the number 0, for a loop that does not repeat */
    bool confirmed;
};

static carried_list *carried_by(const struct loop_state *state)
{
    return &state->interp->carried.items[state->loop];
}

static LLVMValueRef first_phi(const struct loop_state *state)
{
    return LLVMGetFirstInstruction(
        state->interp->frame->body->function.blocks.items[state->shape->header]);
}

/* The phis come first in the list, in their order. */
static struct value value_before(const struct loop_state *state, const struct carried *carried)
{
    return carried->phi
               ? state->first.items[carried - carried_by(state)->items]
               : cells_implied(&state->interp->environment, &state->entry.memory, &carried->at);
}

/* Its value at the start of an arbitrary iteration. */
static struct value guess(const struct loop_state *state, const struct carried *carried)
{
    struct domain *domain = state->interp->domain;
    struct value value = value_before(state, carried);
    int64_t never;
    if (expr_is_number(domain, state->counter, &never))
        return value;
    if (carried->targets && value.expr && !value.targets)
        value.targets = set_of(domain, 0);
    value.targets = set_union(domain, value.targets, carried->targets);
    if (!carried->step) {
        const uint64_t place = (uint64_t)(carried - carried_by(state)->items);
        value.expr = expr_of_input(domain, INTERN_WORDS(INPUT_CARRIED, state->loop, place),
                                   state->loop, carried->loaded);
    } else if (value.expr) {
        value.expr =
            expr_add(domain, value.expr, expr_multiply(domain, carried->step, state->counter));
    } else {
        value.expr = carried->settled;
    }
    return value;
}

/* Checks a guess against the value at the back edge, and widens it if it was wrong. */
static void check(struct loop_state *state, struct carried *carried, struct value after)
{
    struct domain *domain = state->interp->domain;
    const struct value before = guess(state, carried);
    const struct affine next = expr_at(domain, after.expr);
    const bool loaded = carried->loaded || expr_is_loaded_in(domain, &next, state->loop);
    if (set_union(domain, before.targets, after.targets) != before.targets ||
        (!carried->step && loaded != carried->loaded))
        state->confirmed = false;
    if (after.targets != before.targets)
        carried->targets = set_union(domain, carried->targets, after.targets);
    carried->loaded = loaded;
    if (!carried->step || !after.expr)
        return;

    const bool had_value = value_before(state, carried).expr != 0;
    const expr_id found = had_value ? expr_subtract(domain, after.expr, before.expr) : after.expr;
    expr_id *guessed = had_value ? &carried->step : &carried->settled;
    if (found == *guessed)
        return;
    const struct affine expr = expr_at(domain, found);
    state->confirmed = false;
    *guessed = found;
    if (++carried->guesses == MOST_GUESSES || expr_varies_in(domain, &expr, state->loop) ||
        (had_value && carried->at.period != 0))
        carried->step = 0;
}

static struct carried *carried_cell(struct loop_state *state, const struct location *at)
{
    vec_each (struct carried, carried, carried_by(state))
        if (!carried->phi && location_compare(&carried->at, at) == 0)
            return carried;
    return NULL;
}

static void check_all(struct loop_state *state, const value_list *phis)
{
    struct interpreter *interp = state->interp;
    vec_each (const struct cell, cell, &interp->path.memory) {
        const struct cell *before = cells_find(&state->entry.memory, &cell->at);
        const bool same = before && before->value.expr == cell->value.expr &&
                          before->value.targets == cell->value.targets;
        if (!same && !carried_cell(state, &cell->at))
            vec_push(carried_by(state),
                     (struct carried){.at = cell->at, .step = expr_of_number(interp->domain, 0)});
    }
    vec_each (struct carried, carried, carried_by(state))
        check(state, carried,
              carried->phi
                  ? phis->items[carried - carried_by(state)->items]
                  : cells_implied(&interp->environment, &interp->path.memory, &carried->at));
}

static void begin_iteration(struct loop_state *state)
{
    struct interpreter *interp = state->interp;
    vec_free(&interp->path.memory);
    interp->path = (struct path){true, state->scope, cells_clone(&state->entry.memory), 0, false};
    vec_each (const struct carried, carried, carried_by(state)) {
        const struct value value = guess(state, carried);
        if (carried->phi)
            frame_set(interp->frame, carried->phi, value);
        else if (value.expr)
            cells_set(&interp->path.memory, &carried->at, value);
    }
}

/* Interprets the body until the guesses hold. Returns whether the back edge is reached. */
static bool interpret_body(struct loop_state *state)
{
    struct interpreter *interp = state->interp;
    const size_t event_count = interp->trace->events.count;
    value_list phis = {0};
    bool repeats;
    int64_t never;
    do {
        interp->trace->events.count = event_count;
        interp->trace->scopes.count = state->scope + 1;
        interp->trace->scopes.items[state->scope].paths = 0;
        vec_each (const uint32_t, edge, &state->shape->exits) {
            vec_free(&interp->frame->edges[*edge].memory);
            interp->frame->edges[*edge].taken = false;
        }
        begin_iteration(state);
        paths_interpret_region(interp, state->number);
        repeats = paths_join(interp, state->shape->back_edges.items, state->shape->back_edges.count,
                             &phis);
        state->confirmed = true;
        if (repeats && !expr_is_number(interp->domain, state->counter, &never))
            check_all(state, &phis);
    } while (!state->confirmed && !(interp->deepest && interp_is_exhausted(interp)));
    vec_free(&phis);
    interp->path.taken = false;
    return repeats;
}

/* The back-edge-taken count before the test of `exit` leaves the loop; or 0. */
static expr_id repeats_until(const struct loop_state *state, const struct path *exit)
{
    struct domain *domain = state->interp->domain;
    const struct symbol *test = expr_symbol(domain, exit->test);
    if (!test || !test->predicate || exit->scope != state->scope)
        return 0;
    const LLVMIntPredicate predicate = (LLVMIntPredicate)test->predicate;
    const struct affine difference =
        expr_at(domain, expr_subtract(domain, test->left, test->right));
    struct ir_trips trips;
    if (!ir_trips_while(exit->test_holds ? ir_opposite(predicate) : predicate, &difference,
                        AFFINE_COUNTER(state->loop), &trips) ||
        expr_varies_in(domain, &trips.distance, state->loop) ||
        expr_varies_in(domain, &trips.step, state->loop))
        return 0;
    if (affine_is_constant(&trips.distance) && trips.distance.constant <= 0)
        return expr_of_number(domain, 0);
    const struct affine exact = affine_is_constant(&trips.step)
                                    ? affine_divide(&trips.distance, trips.step.constant)
                                    : (struct affine){0};
    if (exact.known)
        return expr_intern(domain, &exact);
    struct affine rounded = affine_add(&trips.distance, &trips.step);
    rounded = affine_offset(&rounded, -1);
    return arithmetic_divide(domain, expr_intern(domain, &rounded),
                             expr_intern(domain, &trips.step));
}

/* The back-edge-taken count that some exit gives, or 0. `exits` counts the exits taken. */
static expr_id count_repeats(const struct loop_state *state, size_t *exits)
{
    expr_id repeats = 0;
    *exits = 0;
    vec_each (const uint32_t, edge, &state->shape->exits) {
        const struct path *exit = &state->interp->frame->edges[*edge];
        *exits += exit->taken;
        if (exit->taken && !repeats)
            repeats = repeats_until(state, exit);
    }
    return repeats;
}

static expr_id with_final_counter(const struct loop_state *state, expr_id expr,
                                  const struct affine *last)
{
    struct domain *domain = state->interp->domain;
    const struct affine before = expr_at(domain, expr);
    if (!affine_mentions(&before, AFFINE_COUNTER(state->loop)))
        return expr;
    const struct affine after = affine_substitute(&before, AFFINE_COUNTER(state->loop), last);
    return after.known ? expr_intern(domain, &after) : expr;
}

/* Gives the code after the loop the values of its last iteration. */
static void fix_counter(const struct loop_state *state, expr_id repeats)
{
    struct frame *frame = state->interp->frame;
    const struct affine last = expr_at(state->interp->domain, repeats);
    vec_each (const uint32_t, node, &state->shape->nodes) {
        each_instruction (instruction, frame->body->function.blocks.items[*node]) {
            struct value value = frame_value(frame, instruction);
            value.expr = with_final_counter(state, value.expr, &last);
            frame_set(frame, instruction, value);
        }
    }
    vec_each (const uint32_t, edge, &state->shape->exits)
        vec_each (struct cell, cell, &frame->edges[*edge].memory)
            cell->value.expr = with_final_counter(state, cell->value.expr, &last);
}

/* Passes the paths that leave the loop to the enclosing code. */
static void leave(const struct loop_state *state, size_t exits)
{
    struct interpreter *interp = state->interp;
    const struct ir_function *function = &interp->frame->body->function;
    vec_each (const uint32_t, edge, &state->shape->exits) {
        struct path *exit = &interp->frame->edges[*edge];
        const struct cfg_edge ends = function->graph.edges.items[*edge];
        if (!exit->taken)
            continue;
        exit->test = 0;
        exit->scope = state->entry.scope;
        if (!cfg_loop_holds(&function->nest, state->shape->parent, ends.to))
            continue;
        LLVMValueRef last = LLVMGetBasicBlockTerminator(function->blocks.items[ends.from]);
        if (exits > 1)
            exit->scope = interp_add_scope(interp, (struct scope){.kind = SCOPE_CONDITIONAL,
                                                                  .parent = exit->scope,
                                                                  .site = interp_site(interp, last),
                                                                  .name = "if"});
        paths_keep_open(interp, exit);
    }
}

/* Finds a named induction variable with step 1, for formulas to use in place of the counter. */
static void find_variable(const struct loop_state *state)
{
    struct interpreter *interp = state->interp;
    vec_each (const struct carried, carried, carried_by(state)) {
        if (!carried->phi || carried->step != expr_of_number(interp->domain, 1))
            continue;
        const char *name = ir_name_of_value(&interp->frame->body->names, carried->phi).text;
        if (!name || !ir_integer_width(carried->phi))
            continue;
        const expr_id variable = expr_of_input(
            interp->domain, INTERN_WORDS(INPUT_VARIABLE, state->loop), state->loop, false);
        expr_symbol(interp->domain, variable)->name = name;
        interp->trace->scopes.items[state->scope].name =
            ir_text(interp->module, slice_of(label_printf("for %.64s", name).text));
        interp->domain->loops.items[state->loop].variable = variable;
        interp->domain->loops.items[state->loop].first = value_before(state, carried).expr;
        return;
    }
}

static void open_loop(struct loop_state *state)
{
    struct interpreter *interp = state->interp;
    struct domain *domain = interp->domain;
    const struct body *body = interp->frame->body;
    state->entry = interp->path;
    interp->path = (struct path){0};
    state->loop = domain->loop = loop_for(domain, INTERN_WORDS(interp_key(interp, state->shape)));
    const struct affine counter = affine_symbol(AFFINE_COUNTER(state->loop));
    state->counter = expr_intern(domain, &counter);

    vec_extend(&interp->carried, (size_t)state->loop + 1);
    vec_each (struct carried, carried, carried_by(state))
        carried->guesses = 0;
    LLVMValueRef phi = first_phi(state);
    for (size_t at = 0; LLVMIsAPHINode(phi); at++, phi = LLVMGetNextInstruction(phi)) {
        const bool may_step = ir_is_pointer(phi) || ir_integer_width(phi) > 1;
        if (at == carried_by(state)->count)
            vec_push(
                carried_by(state),
                (struct carried){.phi = phi, .step = may_step ? expr_of_number(domain, 0) : 0});
    }

    struct scope scope = {.kind = SCOPE_LOOP, .parent = state->entry.scope, .name = "loop"};
    scope.site = interp_site(interp, first_phi(state));
    const struct ir_place place = ir_loop_place(&body->function, state->number);
    scope.in_library = body->in_library || place.from_system;
    if (!scope.in_library)
        scope.site.place = place;
    state->scope = interp_add_scope(interp, scope);
}

/* Peels the first iteration: interprets it as plain code, and enters the loop from its end. */
static void peel(struct loop_state *state)
{
    struct interpreter *interp = state->interp;
    state->counter = expr_of_number(interp->domain, 0);
    begin_iteration(state);
    paths_interpret_region(interp, state->number);
    value_list phis = {0};
    if (paths_join(interp, state->shape->back_edges.items, state->shape->back_edges.count, &phis)) {
        vec_free(&state->entry.memory);
        state->entry.memory = cells_clone(&interp->path.memory);
        for (size_t at = 0; at < phis.count; at++)
            state->first.items[at] = phis.items[at];
    }
    vec_free(&phis);
    interp->trace->scopes.items[state->scope].kind = SCOPE_HIDDEN;
    state->scope = interp_add_scope(interp, (struct scope){.parent = state->entry.scope});
}

void loops_interpret(struct interpreter *interp, uint32_t loop)
{
    struct domain *domain = interp->domain;
    const struct ir_function *function = &interp->frame->body->function;
    struct loop_state state = {
        .interp = interp, .shape = &function->nest.loops.items[loop], .number = loop};
    if (!paths_join(interp, state.shape->entries.items, state.shape->entries.count, &state.first))
        return;
    open_loop(&state);
    const bool runs_once = interp->frame->has_chunks;
    interp->frame->has_chunks = false;
    if (runs_once)
        peel(&state);
    const size_t event_count = interp->trace->events.count;
    const expr_id zero = expr_of_number(domain, 0);
    size_t exits;
    expr_id repeats = !runs_once && interpret_body(&state) ? count_repeats(&state, &exits) : zero;
    if (repeats == zero) {
        interp->trace->events.count = event_count;
        interp->trace->scopes.items[state.scope].kind = SCOPE_HIDDEN;
        state.counter = zero;
        interpret_body(&state);
        count_repeats(&state, &exits);
    } else {
        find_variable(&state);
        interp->path.scope = state.scope;
        if (!interp->trace->scopes.items[state.scope].in_library)
            interp_note(interp, NULL, (struct event){.kind = EVENT_ENTER});
    }

    domain->loop = domain->loops.items[state.loop].parent;
    if (repeats && exits == 1)
        fix_counter(&state, repeats);
    if (repeats && !ir_loop_tests_first(function, loop))
        repeats = expr_add(domain, repeats, expr_of_number(domain, 1));
    struct scope *scope = &interp->trace->scopes.items[state.scope];
    *(exits == 1 ? &scope->trips : &scope->limit) = repeats;
    leave(&state, exits);
    vec_free(&state.entry.memory);
    vec_free(&state.first);
}
