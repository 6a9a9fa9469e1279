/*
 * A loop's body is walked once for all iterations, on a guess about each variable and cell: that it
 * keeps its value, moves by a fixed step, or varies freely. If the values at the back edge bear the
 * guesses out, they hold by induction. If not, they are weakened and the body is walked again.
 *
 * The guesses are kept for the next walk of the same loop, so a nest costs walks in proportion to
 * its depth, not to a power of it.
 */
#include "base/number.h"
#include "collect/llvm/analysis/trips.h"
#include "collect/llvm/extract/walk.h"

enum {
    MOST_GUESSES = 3
};

struct round {
    struct walk *walk;
    const struct cfg_loop *shape;
    uint32_t number; /* in its function */
    loop_id loop;
    scope_id scope;
    struct path entry;
    value_list first; /* of the phis */
    form_id counter;  /* or the number 0, for a loop that does not repeat */
    bool confirmed;
};

static carried_list *carried_by(const struct round *round)
{
    return &round->walk->carried.items[round->loop];
}

static LLVMValueRef first_phi(const struct round *round)
{
    return LLVMGetFirstInstruction(
        round->walk->frame->body->function.blocks.items[round->shape->header]);
}

/* The phis come first in the list, in their order. */
static struct value value_before(const struct round *round, const struct carried *carried)
{
    return carried->phi ? round->first.items[carried - carried_by(round)->items]
                        : cells_implied(&round->walk->ground, &round->entry.memory, &carried->at);
}

/* Its value as some iteration begins. */
static struct value guess(const struct round *round, const struct carried *carried)
{
    struct terms *terms = round->walk->terms;
    struct value value = value_before(round, carried);
    int64_t never;
    if (form_is_number(terms, round->counter, &never))
        return value;
    if (carried->targets && value.form && !value.targets)
        value.targets = set_of(terms, 0);
    value.targets = set_union(terms, value.targets, carried->targets);
    if (!carried->step) {
        const uint64_t place = (uint64_t)(carried - carried_by(round)->items);
        value.form = form_of_input(terms, INTERN_WORDS(INPUT_CARRIED, round->loop, place),
                                   round->loop, carried->loaded);
    } else if (value.form) {
        value.form =
            form_add(terms, value.form, form_multiply(terms, carried->step, round->counter));
    } else {
        value.form = carried->settled;
    }
    return value;
}

/* Holds a guess against the value at the back edge, and weakens it if it was wrong. */
static void check(struct round *round, struct carried *carried, struct value after)
{
    struct terms *terms = round->walk->terms;
    const struct value before = guess(round, carried);
    const struct affine next = form_at(terms, after.form);
    const bool loaded = carried->loaded || form_is_loaded_in(terms, &next, round->loop);
    if (set_union(terms, before.targets, after.targets) != before.targets ||
        (!carried->step && loaded != carried->loaded))
        round->confirmed = false;
    if (after.targets != before.targets)
        carried->targets = set_union(terms, carried->targets, after.targets);
    carried->loaded = loaded;
    if (!carried->step || !after.form)
        return;

    const bool had_value = value_before(round, carried).form != 0;
    const form_id found = had_value ? form_subtract(terms, after.form, before.form) : after.form;
    form_id *guessed = had_value ? &carried->step : &carried->settled;
    if (found == *guessed)
        return;
    const struct affine form = form_at(terms, found);
    round->confirmed = false;
    *guessed = found;
    if (++carried->guesses == MOST_GUESSES || form_varies_in(terms, &form, round->loop) ||
        (had_value && carried->at.period != 0))
        carried->step = 0;
}

static struct carried *carried_cell(struct round *round, const struct location *at)
{
    vec_each (struct carried, carried, carried_by(round))
        if (!carried->phi && location_compare(&carried->at, at) == 0)
            return carried;
    return NULL;
}

static void check_all(struct round *round, const value_list *phis)
{
    struct walk *walk = round->walk;
    vec_each (const struct cell, cell, &walk->path.memory) {
        const struct cell *before = cells_find(&round->entry.memory, &cell->at);
        const bool same = before && before->value.form == cell->value.form &&
                          before->value.targets == cell->value.targets;
        if (!same && !carried_cell(round, &cell->at))
            vec_push(carried_by(round),
                     (struct carried){.at = cell->at, .step = form_of_number(walk->terms, 0)});
    }
    vec_each (struct carried, carried, carried_by(round))
        check(round, carried,
              carried->phi ? phis->items[carried - carried_by(round)->items]
                           : cells_implied(&walk->ground, &walk->path.memory, &carried->at));
}

static void begin_iteration(struct round *round)
{
    struct walk *walk = round->walk;
    vec_free(&walk->path.memory);
    walk->path = (struct path){true, round->scope, cells_clone(&round->entry.memory), 0, false};
    vec_each (const struct carried, carried, carried_by(round)) {
        const struct value value = guess(round, carried);
        if (carried->phi)
            frame_set(walk->frame, carried->phi, value);
        else if (value.form)
            cells_set(&walk->path.memory, &carried->at, value);
    }
}

/* Walks the body until the guesses hold. Returns whether the back edge is reached. */
static bool walk_body_once(struct round *round)
{
    struct walk *walk = round->walk;
    const size_t event_count = walk->trace->events.count;
    value_list phis = {0};
    bool repeats;
    int64_t never;
    do {
        walk->trace->events.count = event_count;
        walk->trace->scopes.count = round->scope + 1;
        walk->trace->scopes.items[round->scope].paths = 0;
        vec_each (const uint32_t, edge, &round->shape->exits) {
            vec_free(&walk->frame->edges[*edge].memory);
            walk->frame->edges[*edge].taken = false;
        }
        begin_iteration(round);
        paths_walk_region(walk, round->number);
        repeats =
            paths_meet(walk, round->shape->back_edges.items, round->shape->back_edges.count, &phis);
        round->confirmed = true;
        if (repeats && !form_is_number(walk->terms, round->counter, &never))
            check_all(round, &phis);
    } while (!round->confirmed);
    vec_free(&phis);
    walk->path.taken = false;
    return repeats;
}

/* How often the back edge is taken before the test of `exit` lets a path out; or 0. */
static form_id repeats_until(const struct round *round, const struct path *exit)
{
    struct terms *terms = round->walk->terms;
    const struct symbol *test = form_symbol(terms, exit->test);
    if (!test || !test->predicate || exit->scope != round->scope)
        return 0;
    const LLVMIntPredicate predicate = (LLVMIntPredicate)test->predicate;
    const struct affine difference = form_at(terms, form_subtract(terms, test->left, test->right));
    struct ir_trips trips;
    if (!ir_trips_while(exit->test_holds ? ir_opposite(predicate) : predicate, &difference,
                        AFFINE_COUNTER(round->loop), &trips) ||
        form_varies_in(terms, &trips.distance, round->loop) ||
        form_varies_in(terms, &trips.step, round->loop))
        return 0;
    if (affine_is_constant(&trips.distance) && trips.distance.constant <= 0)
        return form_of_number(terms, 0);
    const struct affine exact = affine_is_constant(&trips.step)
                                    ? affine_divide(&trips.distance, trips.step.constant)
                                    : (struct affine){0};
    if (exact.known)
        return form_intern(terms, &exact);
    struct affine rounded = affine_add(&trips.distance, &trips.step);
    rounded = affine_offset(&rounded, -1);
    return arithmetic_divide(terms, form_intern(terms, &rounded), form_intern(terms, &trips.step));
}

/* The repeats that some exit allows, or 0. `exits` counts the ways out. */
static form_id count_repeats(const struct round *round, size_t *exits)
{
    form_id repeats = 0;
    *exits = 0;
    vec_each (const uint32_t, edge, &round->shape->exits) {
        const struct path *exit = &round->walk->frame->edges[*edge];
        *exits += exit->taken;
        if (exit->taken && !repeats)
            repeats = repeats_until(round, exit);
    }
    return repeats;
}

static form_id with_final_counter(const struct round *round, form_id form,
                                  const struct affine *last)
{
    struct terms *terms = round->walk->terms;
    const struct affine before = form_at(terms, form);
    if (!affine_mentions(&before, AFFINE_COUNTER(round->loop)))
        return form;
    const struct affine after = affine_substitute(&before, AFFINE_COUNTER(round->loop), last);
    return after.known ? form_intern(terms, &after) : form;
}

/* Gives the code after the loop the values of its last pass. */
static void fix_counter(const struct round *round, form_id repeats)
{
    struct frame *frame = round->walk->frame;
    const struct affine last = form_at(round->walk->terms, repeats);
    vec_each (const uint32_t, node, &round->shape->nodes) {
        each_instruction (instruction, frame->body->function.blocks.items[*node]) {
            struct value value = frame_value(frame, instruction);
            value.form = with_final_counter(round, value.form, &last);
            frame_set(frame, instruction, value);
        }
    }
    vec_each (const uint32_t, edge, &round->shape->exits)
        vec_each (struct cell, cell, &frame->edges[*edge].memory)
            cell->value.form = with_final_counter(round, cell->value.form, &last);
}

/* Hands the paths that leave the loop to the code around it. */
static void leave(const struct round *round, size_t exits)
{
    struct walk *walk = round->walk;
    const struct ir_function *function = &walk->frame->body->function;
    vec_each (const uint32_t, edge, &round->shape->exits) {
        struct path *exit = &walk->frame->edges[*edge];
        const struct cfg_edge ends = function->graph.edges.items[*edge];
        if (!exit->taken)
            continue;
        exit->test = 0;
        exit->scope = round->entry.scope;
        if (!cfg_loop_holds(&function->nest, round->shape->parent, ends.to))
            continue;
        LLVMValueRef last = LLVMGetBasicBlockTerminator(function->blocks.items[ends.from]);
        if (exits > 1)
            exit->scope = walk_add_scope(walk, (struct scope){.kind = SCOPE_CONDITIONAL,
                                                              .parent = exit->scope,
                                                              .spot = walk_spot(walk, last),
                                                              .name = "if"});
        paths_keep_open(walk, exit);
    }
}

/* Finds the variable in which formulas can give the counter. */
static void find_variable(const struct round *round)
{
    struct walk *walk = round->walk;
    vec_each (const struct carried, carried, carried_by(round)) {
        if (!carried->phi || carried->step != form_of_number(walk->terms, 1))
            continue;
        const char *name = ir_name_of_value(&walk->frame->body->names, carried->phi).text;
        if (!name || !ir_integer_width(carried->phi))
            continue;
        const form_id variable = form_of_input(
            walk->terms, INTERN_WORDS(INPUT_VARIABLE, round->loop), round->loop, false);
        form_symbol(walk->terms, variable)->name = name;
        walk->trace->scopes.items[round->scope].name =
            ir_text(walk->module, slice_of(label_printf("for %.64s", name).text));
        walk->terms->loops.items[round->loop].variable = variable;
        walk->terms->loops.items[round->loop].first = value_before(round, carried).form;
        return;
    }
}

static void open_round(struct round *round)
{
    struct walk *walk = round->walk;
    struct terms *terms = walk->terms;
    const struct body *body = walk->frame->body;
    round->entry = walk->path;
    walk->path = (struct path){0};
    round->loop = terms->loop = loop_for(terms, INTERN_WORDS(walk_key(walk, round->shape)));
    const struct affine counter = affine_symbol(AFFINE_COUNTER(round->loop));
    round->counter = form_intern(terms, &counter);

    vec_extend(&walk->carried, (size_t)round->loop + 1);
    vec_each (struct carried, carried, carried_by(round))
        carried->guesses = 0;
    LLVMValueRef phi = first_phi(round);
    for (size_t at = 0; LLVMIsAPHINode(phi); at++, phi = LLVMGetNextInstruction(phi)) {
        const bool may_step = ir_is_pointer(phi) || ir_integer_width(phi) > 1;
        if (at == carried_by(round)->count)
            vec_push(carried_by(round),
                     (struct carried){.phi = phi, .step = may_step ? form_of_number(terms, 0) : 0});
    }

    struct scope scope = {.kind = SCOPE_LOOP, .parent = round->entry.scope, .name = "loop"};
    scope.spot = walk_spot(walk, first_phi(round));
    const struct ir_place place = ir_loop_place(&body->function, round->number);
    scope.in_library = body->in_library || place.from_system;
    if (!scope.in_library)
        scope.spot.place = place;
    round->scope = walk_add_scope(walk, scope);
}

/* Walks a first iteration as plain code, and makes its end the entry of the loop. */
static void peel(struct round *round)
{
    struct walk *walk = round->walk;
    round->counter = form_of_number(walk->terms, 0);
    begin_iteration(round);
    paths_walk_region(walk, round->number);
    value_list phis = {0};
    if (paths_meet(walk, round->shape->back_edges.items, round->shape->back_edges.count, &phis)) {
        vec_free(&round->entry.memory);
        round->entry.memory = cells_clone(&walk->path.memory);
        for (size_t at = 0; at < phis.count; at++)
            round->first.items[at] = phis.items[at];
    }
    vec_free(&phis);
    walk->trace->scopes.items[round->scope].kind = SCOPE_HIDDEN;
    round->scope = walk_add_scope(walk, (struct scope){.parent = round->entry.scope});
}

void loops_walk(struct walk *walk, uint32_t loop)
{
    struct terms *terms = walk->terms;
    const struct ir_function *function = &walk->frame->body->function;
    struct round round = {.walk = walk, .shape = &function->nest.loops.items[loop], .number = loop};
    if (!paths_meet(walk, round.shape->entries.items, round.shape->entries.count, &round.first))
        return;
    open_round(&round);
    const bool runs_once = walk->frame->has_chunks;
    walk->frame->has_chunks = false;
    if (runs_once)
        peel(&round);
    const size_t event_count = walk->trace->events.count;
    const form_id zero = form_of_number(terms, 0);
    size_t exits;
    form_id repeats = !runs_once && walk_body_once(&round) ? count_repeats(&round, &exits) : zero;
    if (repeats == zero) {
        walk->trace->events.count = event_count;
        walk->trace->scopes.items[round.scope].kind = SCOPE_HIDDEN;
        round.counter = zero;
        walk_body_once(&round);
        count_repeats(&round, &exits);
    } else {
        find_variable(&round);
        walk->path.scope = round.scope;
        if (!walk->trace->scopes.items[round.scope].in_library)
            walk_note(walk, NULL, (struct event){.kind = EVENT_ENTER});
    }

    terms->loop = terms->loops.items[round.loop].parent;
    if (repeats && exits == 1)
        fix_counter(&round, repeats);
    if (repeats && !ir_loop_tests_first(function, loop))
        repeats = form_add(terms, repeats, form_of_number(terms, 1));
    struct scope *scope = &walk->trace->scopes.items[round.scope];
    *(exits == 1 ? &scope->trips : &scope->limit) = repeats;
    leave(&round, exits);
    vec_free(&round.entry.memory);
    vec_free(&round.first);
}
