#include "import/recorded/replay/linear.h"

#include "import/recorded/replay/arithmetic.h"

enum {
    LONGEST_PATH = 64,
    LONGEST_PAUSE_BITS = 10
};

/* More iterations than any program runs. */
#define UNBOUNDED (UINT64_C(1) << 56)

/* value + stride * i, modulo 2^64 */
struct affine_value {
    uint64_t value;
    uint64_t stride;
};

struct solver {
    struct affine_value registers[REGISTER_COUNT];
    register_set written;
    register_set carried; /* read before they are written */
    uint64_t trips;       /* for which every affine value so far holds */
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

/* The lowest `width` bytes, zero-extended. Limits the trip count to before they wrap. */
static struct affine_value narrow(struct solver *solver, struct affine_value affine, uint32_t width)
{
    const uint64_t value = truncate_to(affine.value, width);
    const int64_t stride = signed_of(affine.stride, width);
    if (stride > 0)
        limit_by_room(solver, truncate_to(UINT64_MAX, width) - value, (uint64_t)stride);
    else if (stride < 0)
        limit_by_room(solver, value, 0 - (uint64_t)stride);
    return (struct affine_value){value, (uint64_t)stride};
}

static uint64_t sign_bit(uint32_t width)
{
    return UINT64_C(1) << (8 * width - 1);
}

/* Adding the sign bit puts signed numbers in the order of unsigned ones. */
static struct affine_value narrow_biased(struct solver *solver, struct affine_value affine,
                                         uint32_t width)
{
    return narrow(solver, (struct affine_value){affine.value + sign_bit(width), affine.stride},
                  width);
}

static struct affine_value read_register(struct solver *solver, uint8_t name)
{
    solver->carried |= REGISTER_BIT(name) & ~solver->written;
    return solver->registers[name];
}

static void write_register(struct solver *solver, uint8_t name, struct affine_value affine)
{
    solver->written |= REGISTER_BIT(name);
    solver->registers[name] = affine;
}

static struct affine_value compute(struct solver *solver, const struct operation *operation,
                                   struct affine_value left, struct affine_value operand)
{
    struct affine_value result = {operation_result(operation, left.value, operand.value), 0};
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

/* False if the block has an operation that a run cannot represent. */
static bool run_block(struct solver *solver, const struct skeleton *skeleton,
                      const struct skeleton_block *block, struct linear_run *run)
{
    struct linear_step step = {.block = block};
    for (uint32_t at = 0; at < block->operations.count; at++) {
        const struct operation *operation =
            &skeleton->operations.items[block->operations.first + at];
        const struct affine_value left = read_register(solver, operation->left);
        const struct affine_value right = read_register(solver, operation->right);
        const struct affine_value operand = {right.value * operation->scale + operation->constant,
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

/* The first iteration in which the block's branch may change direction. */
static uint64_t first_branch_change(struct solver *solver, const struct skeleton_block *block)
{
    const struct affine_value left = solver->registers[REGISTER_COMPARED];
    const struct affine_value right = solver->registers[REGISTER_COMPARED_TO];
    const uint32_t width = block->compared_width;
    const uint32_t condition = block->condition & ~1U;
    struct affine_value low;
    struct affine_value high;
    if (condition == CONDITION_EQUAL || condition == CONDITION_SIGN) {
        const struct affine_value difference = {left.value - right.value,
                                                left.stride - right.stride};
        low = narrow_biased(solver, difference, width);
        high = (struct affine_value){sign_bit(width), 0};
    } else if (condition >= CONDITION_LESS) {
        low = narrow_biased(solver, left, width);
        high = narrow_biased(solver, right, width);
    } else {
        low = narrow(solver, left, width);
        high = narrow(solver, right, width);
    }

    /* Neither operand wraps now, so the branch can change only where they cross, or just after. */
    const uint64_t gap = MAX(low.value, high.value) - MIN(low.value, high.value);
    const bool rises = (int64_t)low.stride > (int64_t)high.stride;
    const uint64_t step = rises ? low.stride - high.stride : high.stride - low.stride;
    if (step == 0 || (gap && rises != (low.value < high.value)))
        return UNBOUNDED;
    const uint64_t crossing = MIN(gap / step + (gap % step != 0), UNBOUNDED);
    const bool now = condition_holds(block, left.value, right.value);
    for (uint64_t at = crossing; at <= crossing + 1; at++)
        if (condition_holds(block, left.value + left.stride * at,
                            right.value + right.stride * at) != now)
            return at;
    return UNBOUNDED;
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
        /* The iteration in which the latch exits the loop is still a complete one. */
        const bool ends_loop =
            branches && next == header &&
            !skeleton_loop_encloses(skeleton, header->loop,
                                    skeleton->blocks.items[block->edges[!taken].block].loop);
        const uint64_t alike =
            branches ? first_branch_change(solver, block) + ends_loop : UNBOUNDED;
        solver->trips = MIN(solver->trips, alike);
        block = next;
    } while (block != header);
    return true;
}

/*
 * Records how far the registers have moved, and returns whether that matches the assumed strides.
 */
static bool confirm_strides(const struct solver *solver, const uint64_t *before,
                            struct loop_history *history)
{
    bool confirmed = true;
    for (register_set rest = solver->carried & (REGISTER_BIT(MACHINE_REGISTERS) - 1); rest;
         rest &= rest - 1) {
        const int name = __builtin_ctz(rest);
        const struct affine_value after = solver->registers[name];
        const uint64_t moved = after.value - before[name];
        confirmed = confirmed && moved == history->strides[name] && moved == after.stride;
        history->strides[name] = moved;
    }
    return confirmed;
}

bool linear_solve(const struct skeleton *skeleton, const struct skeleton_block *header,
                  struct loop_history *history, uint64_t registers[REGISTER_COUNT],
                  struct linear_run *run)
{
    /* The strides of the loop's last entry usually hold again. If not, the first try finds them. */
    for (int attempt = 0; attempt < 2; attempt++) {
        struct solver solver;
        solver.written = solver.carried = 0;
        solver.trips = UNBOUNDED;
        for (size_t name = 0; name < REGISTER_COUNT; name++)
            solver.registers[name] = (struct affine_value){
                registers[name], name < MACHINE_REGISTERS ? history->strides[name] : 0};
        if (!run_iteration(&solver, skeleton, header, run))
            break;
        if (!confirm_strides(&solver, registers, history))
            continue;
        if (solver.trips < 2 || solver.trips == UNBOUNDED)
            break;
        run->trips = solver.trips;
        for (register_set rest = solver.written; rest; rest &= rest - 1) {
            const struct affine_value *affine = &solver.registers[__builtin_ctz(rest)];
            registers[__builtin_ctz(rest)] = affine->value + affine->stride * (run->trips - 1);
        }
        history->failures = 0;
        return true;
    }
    history->pause = (1U << history->failures) / 4;
    history->failures = MIN(history->failures + 1, LONGEST_PAUSE_BITS);
    return false;
}

void linear_run_free(struct linear_run *run)
{
    vec_free(&run->path);
    vec_free(&run->accesses);
}
