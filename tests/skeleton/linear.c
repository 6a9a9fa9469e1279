/* Solving a loop gives what running it step by step gives, also where its numbers wrap. */
#include "import/recorded/replay/linear.h"

#include "import/recorded/replay/arithmetic.h"
#include "tests/support/test.h"

enum {
    OPERATIONS = 6,
    MOST_STEPS = 600
};

/* Numbers near the places where 8, 16, 32 and 64 bits wrap, with and without a sign. */
static uint64_t edgy_number(uint64_t *random)
{
    static const int bits[] = {0, 0, 7, 8, 15, 16, 31, 32, 63};
    return (UINT64_C(1) << bits[next_random(random) % COUNT_OF(bits)]) + next_random(random) % 200 -
           100;
}

static struct operation random_operation(uint64_t *random)
{
    static const uint8_t codes[] = {OPERATION_ADD,      OPERATION_ADD,    OPERATION_ADD,
                                    OPERATION_MULTIPLY, OPERATION_EXTEND, OPERATION_SHIFT_LEFT,
                                    OPERATION_AND};
    struct operation operation = {
        .code = codes[next_random(random) % COUNT_OF(codes)],
        .target = next_random(random) % 4,
        .left = next_random(random) % 4,
        .right = next_random(random) % 3 ? REGISTER_ZERO : next_random(random) % 4,
        .width = next_random(random) % 2 ? 8 : 4,
        .scale = 1,
        .constant = next_random(random) % 9 - 4,
    };
    if (operation.code == OPERATION_ADD && next_random(random) % 2)
        operation.left = operation.target;
    return operation;
}

/* Returns the address of the iteration's one access. */
static uint64_t step(const struct operation *operations, uint64_t *registers)
{
    uint64_t address = 0;
    for (const struct operation *at = operations; at < operations + OPERATIONS; at++) {
        const uint64_t left = registers[at->left];
        const uint64_t operand = registers[at->right] * at->scale + at->constant;
        if (at->code == OPERATION_READ) {
            address = left + operand;
        } else if (at->code == OPERATION_COMPARE) {
            registers[REGISTER_COMPARED] = left;
            registers[REGISTER_COMPARED_TO] = operand;
        } else {
            registers[at->target] = operation_result(at, left, operand);
        }
    }
    return address;
}

static bool goes_on(const struct skeleton_block *block, const uint64_t *registers)
{
    return condition_holds(block, registers[REGISTER_COMPARED], registers[REGISTER_COMPARED_TO]);
}

static bool check_random_loop(uint64_t *random, struct linear_run *run)
{
    static const uint8_t conditions[] = {2, 3, 4, 5, 6, 7, 8, 9, 12, 13, 14, 15};
    struct operation operations[OPERATIONS];
    for (size_t at = 0; at < OPERATIONS; at++)
        operations[at] = random_operation(random);
    operations[OPERATIONS - 2].code = OPERATION_READ;
    operations[OPERATIONS - 1].code = OPERATION_COMPARE;
    operations[OPERATIONS - 1].constant = edgy_number(random);
    struct skeleton_block blocks[2] = {
        {
            .operations.count = OPERATIONS,
            .ending = END_COMPUTED,
            .condition = conditions[next_random(random) % COUNT_OF(conditions)],
            .compared_width = 1U << next_random(random) % 4,
            .edges = {{.block = 1}, {.block = 0}},
        },
        {.loop = SKELETON_NONE}};
    const struct skeleton skeleton = {.blocks.items = blocks, .operations.items = operations};

    uint64_t solved[REGISTER_COUNT] = {0};
    uint64_t stepped[REGISTER_COUNT] = {0};
    for (size_t name = 0; name < 4; name++)
        solved[name] = stepped[name] = edgy_number(random);
    if (!linear_solve(&skeleton, blocks, &(struct loop_history){0}, solved, run))
        return false;

    const struct linear_access *access = run->accesses.items;
    for (uint64_t trip = 0; trip < MIN(run->trips, MOST_STEPS); trip++) {
        if (step(operations, stepped) != access->address + trip * access->stride)
            ck_abort_msg("a wrong address in iteration %d", (int)trip);
        if (trip + 1 < run->trips && !goes_on(blocks, stepped))
            ck_abort_msg("the loop ends after iteration %d", (int)trip);
    }
    if (run->trips <= MOST_STEPS)
        ck_assert_mem_eq(solved, stepped, sizeof solved);
    return run->trips <= MOST_STEPS;
}

TEST(random_loops_are_solved_as_they_run)
{
    uint64_t random = 1;
    struct linear_run run = {0};
    int solved = 0;
    for (int round = 0; round < 100000; round++)
        solved += check_random_loop(&random, &run);
    ck_assert_int_gt(solved, 1000);
    linear_run_free(&run);
}
