#include "base/alloc.h"
#include "base/hash.h"
#include "tests/bench/generate/generate.h"

uint32_t program_random(struct program *program, uint32_t limit)
{
    program->random += UINT64_C(0x9e3779b97f4a7c15);
    return (uint32_t)((hash_word(0, program->random) >> 32) * limit >> 32);
}

/* Low numbers are the likelier, as a few callees take most of a function's calls. */
static uint32_t skewed_random(struct program *program, uint32_t limit)
{
    return program_random(program, program_random(program, limit) + 1);
}

static void name_functions(struct program *program)
{
    static const char *const owners[] = {"mesh", "solver", "halo", "io", "physics", "linalg"};
    static const char *const verbs[] = {"update", "compute", "pack", "apply", "reduce", "refine"};
    static const char *const things[] = {"flux", "residual", "ghost_cells", "stress", "boundary"};
    for (uint32_t function = 0; function < FUNCTION_COUNT; function++) {
        const char *owner = owners[program_random(program, COUNT_OF(owners))];
        const char *verb = verbs[program_random(program, COUNT_OF(verbs))];
        const char *thing = things[program_random(program, COUNT_OF(things))];
        program->names[function] = label_printf("%s::%s_%s_%u", owner, verb, thing, function);
    }
}

static void grow_tree(struct program *program)
{
    for (uint32_t node = 1; node < NODE_COUNT;) {
        const uint32_t chosen = program_random(program, node);
        struct call_node *caller = &program->nodes[chosen];
        if (caller->callee_count == MOST_CALLEES || caller->depth == DEEPEST_CALL)
            continue;
        program->nodes[node] = (struct call_node){
            .function = program_random(program, FUNCTION_COUNT),
            .caller = chosen,
            .depth = caller->depth + 1,
        };
        caller->callees[caller->callee_count++] = node++;
    }
}

struct program *program_create(uint64_t calls, uint32_t threads, uint64_t seed)
{
    struct program *program = NEW(struct program);
    name_functions(program);
    grow_tree(program);
    vec_extend(&program->threads, threads);
    program->random = hash_word(program->random, seed);
    program->calls_left = calls;
    return program;
}

void program_free(struct program *program)
{
    vec_free(&program->threads);
    free(program);
}

/* Returns false if no call is left to make and no thread is inside one. */
static bool choose_thread(struct program *program)
{
    enum {
        STEPS_BETWEEN_SWITCHES = 8
    };
    const uint32_t count = (uint32_t)program->threads.count;
    if (program->calls_left) {
        if (program_random(program, STEPS_BETWEEN_SWITCHES) == 0)
            program->running = program_random(program, count);
        return true;
    }
    for (uint32_t tried = 0; tried < count; tried++) {
        if (program->threads.items[program->running].node)
            return true;
        program->running = (program->running + 1) % count;
    }
    return false;
}

bool program_step(struct program *program, struct step *step)
{
    if (!choose_thread(program))
        return false;
    /* From 20 ns to 8 us, and mostly short. */
    program->now += 20 + program_random(program, 64U << skewed_random(program, 8));

    struct walker *walker = &program->threads.items[program->running];
    const struct call_node *here = &program->nodes[walker->node];
    const bool calls = program->calls_left && here->callee_count &&
                       (walker->node == 0 || program_random(program, here->callee_count + 1) > 0);
    const uint32_t node =
        calls ? here->callees[skewed_random(program, here->callee_count)] : walker->node;
    uint64_t *entered_at = &walker->entered_at[program->nodes[node].depth];
    if (calls) {
        program->calls_left--;
        *entered_at = program->now;
    }
    *step = (struct step){calls, program->running, node, *entered_at, program->now};
    walker->node = calls ? node : here->caller;
    return true;
}
