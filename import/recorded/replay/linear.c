#include "import/recorded/replay/linear.h"

#include "import/recorded/replay/arithmetic.h"

enum {
    LONGEST_PATH = 64,
    LONGEST_PAUSE_BITS = 10
};

/* More iterations than any program runs. */
#define ENDLESS (UINT64_C(1) << 56)

/* value + stride * i, modulo 2^64 */
struct form {
    uint64_t value;
    uint64_t stride;
};

struct solver {
    struct form registers[REGISTER_COUNT];
    register_set written;
    register_set carried; /* read before they are written */
    uint64_t trips;       /* for which every form so far holds */
};

/* `room` is how far a value may move in steps of `step`. */
static void limit_by_room(struct solver *solver, uint64_t room, uint64_t step)
{
    /* Most limits are far away, and a product is cheaper than a quotient. */
    uint64_t distance;
    if (!__builtin_mul_overflow(solver->trips, step, &distance) && distance <= room)
        return;
    if (room / step < solver->trips)
        solver->trips = room / step + 1;
}

/* The lowest `width` bytes of a form, without a sign, for as long as they do not wrap. */
static struct form narrow(struct solver *solver, struct form form, uint32_t width)
{
    const uint64_t value = cut_to(form.value, width);
    const int64_t stride = signed_of(form.stride, width);
    if (stride > 0)
        limit_by_room(solver, cut_to(UINT64_MAX, width) - value, (uint64_t)stride);
    else if (stride < 0)
        limit_by_room(solver, value, 0 - (uint64_t)stride);
    return (struct form){value, (uint64_t)stride};
}

static uint64_t sign_bit(uint32_t width)
{
    return UINT64_C(1) << (8 * width - 1);
}

/* Adding the sign bit puts signed numbers in the order of unsigned ones. */
static struct form narrow_biased(struct solver *solver, struct form form, uint32_t width)
{
    return narrow(solver, (struct form){form.value + sign_bit(width), form.stride}, width);
}

static struct form read_register(struct solver *solver, uint8_t name)
{
    solver->carried |= REGISTER_BIT(name) & ~solver->written;
    return solver->registers[name];
}

static void write_register(struct solver *solver, uint8_t name, struct form form)
{
    solver->written |= REGISTER_BIT(name);
    solver->registers[name] = form;
}

static struct form compute(struct solver *solver, const struct operation *operation,
                           struct form left, struct form operand)
{
    struct form result = {operation_result(operation, left.value, operand.value), 0};
    if (!left.stride && !operand.stride)
        return result;
    if (operation->code == OPERATION_EXTEND) {
        result.stride = narrow_biased(solver, left, operation->width).stride;
        return result;
    }
    if (operation->code == OPERATION_ADD)
        result.stride = left.stride + operand.stride;
    else if (operation->code == OPERATION_MULTIPLY && !(left.stride && operand.stride))
        result.stride = left.stride * operand.value + left.value * operand.stride;
    else if (operation->code == OPERATION_SHIFT_LEFT && !operand.stride)
        result.stride = operation_result(operation, left.stride, operand.value);
    else
        solver->trips = 1;
    return operation->width == 8 ? result : narrow(solver, result, operation->width);
}

/* False if the block does something that a run cannot stand for. */
static bool run_block(struct solver *solver, const struct skeleton *skeleton,
                      const struct skeleton_block *block, struct linear_run *run)
{
    struct linear_step step = {.block = block};
    for (uint32_t at = 0; at < block->operations.count; at++) {
        const struct operation *operation =
            &skeleton->operations.items[block->operations.first + at];
        const struct form left = read_register(solver, operation->left);
        const struct form right = read_register(solver, operation->right);
        const struct form operand = {right.value * operation->scale + operation->constant,
                                     right.stride * operation->scale};
        if (operation->code <= OPERATION_EXTEND) {
            write_register(solver, operation->target, compute(solver, operation, left, operand));
        } else if (operation->code == OPERATION_COMPARE) {
            write_register(solver, REGISTER_COMPARED, left);
            write_register(solver, REGISTER_COMPARED_TO, operand);
        } else if (operation_is_access(operation) && operation->code <= OPERATION_MODIFY) {
            vec_push(&run->accesses,
                     (struct linear_access){operation, left.value + operand.value,
                                            (int64_t)(left.stride + operand.stride)});
            step.accesses++;
        } else {
            return false;
        }
    }
    vec_push(&run->path, step);
    run->instructions += block->instructions;
    return true;
}

/* The first iteration in which the block's branch may go the other way. */
static uint64_t turning_point(struct solver *solver, const struct skeleton_block *block)
{
    const struct form left = solver->registers[REGISTER_COMPARED];
    const struct form right = solver->registers[REGISTER_COMPARED_TO];
    const uint32_t width = block->compared_width;
    const uint32_t condition = block->condition & ~1U;
    struct form low;
    struct form high;
    if (condition == CONDITION_EQUAL || condition == CONDITION_SIGN) {
        const struct form difference = {left.value - right.value, left.stride - right.stride};
        low = narrow_biased(solver, difference, width);
        high = (struct form){sign_bit(width), 0};
    } else if (condition >= CONDITION_LESS) {
        low = narrow_biased(solver, left, width);
        high = narrow_biased(solver, right, width);
    } else {
        low = narrow(solver, left, width);
        high = narrow(solver, right, width);
    }

    /* Neither side wraps now, so the branch can turn only where they meet, or just after. */
    const uint64_t gap = MAX(low.value, high.value) - MIN(low.value, high.value);
    const bool rises = (int64_t)low.stride > (int64_t)high.stride;
    const uint64_t step = rises ? low.stride - high.stride : high.stride - low.stride;
    if (step == 0 || (gap && rises != (low.value < high.value)))
        return ENDLESS;
    const uint64_t meeting = MIN(gap / step + (gap % step != 0), ENDLESS);
    const bool now = condition_holds(block, left.value, right.value);
    for (uint64_t at = meeting; at <= meeting + 1; at++)
        if (condition_holds(block, left.value + left.stride * at,
                            right.value + right.stride * at) != now)
            return at;
    return ENDLESS;
}

/* Runs one iteration. False if it needs the log, or does not come back to the header. */
static bool run_iteration(struct solver *solver, const struct skeleton *skeleton,
                          const struct skeleton_block *header, struct linear_run *run)
{
    run->path.count = run->accesses.count = run->instructions = 0;
    const struct skeleton_block *block = header;
    do {
        if (block->tag || block->loop != header->loop || block->ending > END_COMPUTED ||
            run->path.count == LONGEST_PATH || !run_block(solver, skeleton, block, run))
            return false;
        const bool branches = block->ending == END_COMPUTED;
        const bool taken =
            branches && condition_holds(block, solver->registers[REGISTER_COMPARED].value,
                                        solver->registers[REGISTER_COMPARED_TO].value);
        const struct skeleton_edge *edge = &block->edges[taken];
        const struct skeleton_block *next = &skeleton->blocks.items[edge->block];
        if (edge->tag)
            return false;
        /* The iteration in which the last branch turns to leave the loop is still a whole one. */
        const bool ends_loop =
            branches && next == header &&
            !skeleton_loop_encloses(skeleton, header->loop,
                                    skeleton->blocks.items[block->edges[!taken].block].loop);
        const uint64_t alike = branches ? turning_point(solver, block) + ends_loop : ENDLESS;
        solver->trips = MIN(solver->trips, alike);
        block = next;
    } while (block != header);
    return true;
}

/* Notes how far the registers have moved, and tells whether that is what was assumed. */
static bool confirm_strides(const struct solver *solver, const uint64_t *before,
                            struct linear_memory *memory)
{
    bool confirmed = true;
    for (register_set rest = solver->carried & (REGISTER_BIT(MACHINE_REGISTERS) - 1); rest;
         rest &= rest - 1) {
        const int name = __builtin_ctz(rest);
        const struct form after = solver->registers[name];
        const uint64_t moved = after.value - before[name];
        confirmed = confirmed && moved == memory->strides[name] && moved == after.stride;
        memory->strides[name] = moved;
    }
    return confirmed;
}

bool linear_solve(const struct skeleton *skeleton, const struct skeleton_block *header,
                  struct linear_memory *memory, uint64_t registers[REGISTER_COUNT],
                  struct linear_run *run)
{
    /* The strides of the loop's last entry mostly hold again. If not, the first try finds them. */
    for (int attempt = 0; attempt < 2; attempt++) {
        struct solver solver;
        solver.written = solver.carried = 0;
        solver.trips = ENDLESS;
        for (size_t name = 0; name < REGISTER_COUNT; name++)
            solver.registers[name] = (struct form){
                registers[name], name < MACHINE_REGISTERS ? memory->strides[name] : 0};
        if (!run_iteration(&solver, skeleton, header, run))
            break;
        if (!confirm_strides(&solver, registers, memory))
            continue;
        if (solver.trips < 2 || solver.trips == ENDLESS)
            break;
        run->trips = solver.trips;
        for (register_set rest = solver.written; rest; rest &= rest - 1) {
            const struct form *form = &solver.registers[__builtin_ctz(rest)];
            registers[__builtin_ctz(rest)] = form->value + form->stride * (run->trips - 1);
        }
        memory->failures = 0;
        return true;
    }
    memory->pause = (1U << memory->failures) / 4;
    memory->failures = MIN(memory->failures + 1, LONGEST_PAUSE_BITS);
    return false;
}

void linear_run_free(struct linear_run *run)
{
    vec_free(&run->path);
    vec_free(&run->accesses);
}
