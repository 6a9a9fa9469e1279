#include "collect/runtime/samples/walk.h"

#include <signal.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "base/vec.h"
#include "collect/runtime/samples/code_map.h"

enum {
    SMALLEST_PAGE = 4096,
    /* Recursion is folded, so far more frames than MAX_DEPTH may fit. */
    MOST_STEPS = 2048,
    SEARCHED_WORDS = 64,
    LARGEST_FRAME = 1 << 20,
    DIRECT_CALL = 0xe8,
    DIRECT_CALL_SIZE = 5
};

struct registers {
    uintptr_t code; /* a return address, or that of an interrupted instruction plus 1 */
    uintptr_t sp;
    uintptr_t bp;
    uintptr_t link; /* x30, where it is known; else 0 */
    bool is_interrupted;
    uintptr_t bx; /* rbx, if it is interrupted */
};

#if defined(__x86_64__)

#define ADDRESS_MASK UINTPTR_MAX
#define CONTEXT_IN_SIGNAL_FRAME 0
#define RULE_AT_ENTRY \
    ((struct frame_rule){.cfa = CFA_FROM_SP, .cfa_offset = 8, .return_offset = -8})

static struct registers registers_of(const ucontext_t *context)
{
    const greg_t *saved = context->uc_mcontext.gregs;
    return (struct registers){(uintptr_t)saved[REG_RIP] + 1,
                              (uintptr_t)saved[REG_RSP],
                              (uintptr_t)saved[REG_RBP],
                              0,
                              true,
                              (uintptr_t)saved[REG_RBX]};
}

#else

#define ADDRESS_MASK (UINTPTR_MAX >> 16) /* return addresses may be signed */
#define CONTEXT_IN_SIGNAL_FRAME sizeof(siginfo_t)
#define RULE_AT_ENTRY ((struct frame_rule){.cfa = CFA_FROM_SP})

static struct registers registers_of(const ucontext_t *context)
{
#ifdef __aarch64__
    const mcontext_t *saved = &context->uc_mcontext;
    return (struct registers){saved->pc + 1, saved->sp, saved->regs[29], saved->regs[30], true, 0};
#else
    (void)context;
    return (struct registers){0};
#endif
}

#endif

uintptr_t walk_interrupted_code(const ucontext_t *context)
{
    return registers_of(context).code - 1;
}

/* Gives 0 for memory that cannot be read. */
static uintptr_t word_at(struct walker *walker, uintptr_t base, int32_t offset)
{
    const uintptr_t address = base + (uintptr_t)offset;
    uintptr_t word = 0;
    if (address % sizeof word ||
        (address / SMALLEST_PAGE != walker->readable_page && !memory_is_readable(address)))
        return 0;
    walker->readable_page = address / SMALLEST_PAGE;
    memcpy(&word, memory_at(address), sizeof word);
    return word;
}

/* NULL for an address that is in no module with CFI. */
static const struct frame_rule *rule_of(struct walker *walker, uintptr_t code)
{
    struct known_rule *known = &walker->rules[hash_index(code, 64 - WALK_RULE_BITS)];
    if (known->code != code) {
        const uintptr_t index = code_map_unwind_index(code - 1);
        if (!index)
            return NULL;
        *known = (struct known_rule){code, frame_rule_by_index(index, code - 1)};
    }
    return &known->rule;
}

static bool step_out_of_handler(struct registers *at)
{
    const uintptr_t context = at->sp + CONTEXT_IN_SIGNAL_FRAME;
    if (!memory_is_readable(context) || !memory_is_readable(context + SMALLEST_PAGE / 8))
        return false;
    *at = registers_of((const ucontext_t *)(void *)memory_at(context));
    return true;
}

/* Moves to the caller's frame. */
static bool step_out(struct walker *walker, struct registers *at)
{
    const struct frame_rule *known = rule_of(walker, at->code);
    struct frame_rule rule = known ? *known : (struct frame_rule){.cfa = CFA_UNKNOWN};
    if (rule.cfa == CFA_SIGNAL)
        return step_out_of_handler(at);
    /* A stub of the PLT has no frame of its own, nor has much code that is written in assembly. */
    if (rule.cfa == CFA_UNKNOWN && at->is_interrupted)
        rule = RULE_AT_ENTRY;
    const uintptr_t cfa = rule.cfa == CFA_SAVED ? word_at(walker, at->bp, rule.cfa_offset)
                                                : (rule.cfa == CFA_FROM_SP ? at->sp : at->bp) +
                                                      (uintptr_t)rule.cfa_offset;
    if (rule.cfa == CFA_UNKNOWN || cfa < at->sp)
        return false;
    *at = (struct registers){
        .code = (rule.return_offset ? word_at(walker, cfa, rule.return_offset) : at->link) &
                ADDRESS_MASK,
        .sp = cfa,
        .bp = rule.bp == BP_KEPT
                  ? at->bp
                  : word_at(walker, rule.bp == BP_AT_BP ? at->bp : cfa, rule.bp_offset),
    };
    return at->code && rule_of(walker, at->code);
}

/* The target of the x86-64 instruction that ends at `end` with a distance of 32 bits. */
static uintptr_t target_before(uintptr_t end)
{
    int32_t distance;
    memcpy(&distance, memory_at(end - sizeof distance), sizeof distance);
    return end + (uintptr_t)distance;
}

/* Where a stub of the PLT leads; any other code is its own target. */
static uintptr_t past_stub(struct walker *walker, uintptr_t code)
{
    if (!code_map_has(code) || !memory_is_readable(code) || !memory_is_readable(code + sizeof code))
        return code;
    const char *jump = memory_at(code);
    jump += memcmp(jump, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0; /* endbr64 */
    jump += *jump == '\xf2';                                  /* bnd */
    return memcmp(jump, "\xff\x25", 2) == 0 ? word_at(walker, target_before((uintptr_t)jump + 6), 0)
                                            : code;
}

/*
 * A stack is full of stale return addresses. The live one follows a call to code without CFI, or
 * one through a pointer in the kernel's own module; and it leads to the stack's end.
 */
static bool is_caller(struct walker *walker, uintptr_t kernel, struct registers at)
{
    if (!code_map_has(at.code) || !memory_is_readable(at.code - sizeof at.code))
        return false;
    const struct frame_rule *rule = NULL;
    if (*memory_at(at.code - DIRECT_CALL_SIZE) == (char)DIRECT_CALL) {
        const uintptr_t target = past_stub(walker, target_before(at.code));
        rule = code_map_has(target) ? rule_of(walker, target + 1) : NULL;
    }
    if (rule ? rule->function != 0
             : code_map_unwind_index(at.code) != code_map_unwind_index(kernel))
        return false;
    for (size_t step = 0; step < MAX_DEPTH && step_out(walker, &at); step++)
        continue;
    rule = rule_of(walker, at.code);
    return rule && rule->function && rule->cfa == CFA_UNKNOWN;
}

/*
 * The kernels of BLAS libraries are assembly without CFI. Their return address lies a little above
 * the stack pointer, or above the register that keeps it while they align a larger frame.
 */
static bool search_caller(struct walker *walker, struct registers *at)
{
    const uintptr_t starts[] = {at->sp, at->bx, at->bp};
    for (size_t start = 0; start < COUNT_OF(starts); start++) {
        for (size_t word = 0; word < SEARCHED_WORDS && starts[start] - at->sp < LARGEST_FRAME;
             word++) {
            const uintptr_t place = starts[start] + word * sizeof place;
            const struct registers caller = {
                .code = word_at(walker, place, 0), .sp = place + sizeof place, .bp = at->bp};
            if (is_caller(walker, at->code, caller)) {
                *at = caller;
                return true;
            }
        }
    }
    return false;
}

static bool step_to_caller(struct walker *walker, struct registers *at)
{
    const bool is_pushed = RULE_AT_ENTRY.return_offset != 0; /* and not in a register */
    const struct frame_rule *rule =
        at->is_interrupted && is_pushed ? rule_of(walker, at->code) : NULL;
    return (rule && !rule->function && search_caller(walker, at)) || step_out(walker, at);
}

size_t walk_interrupted_stack(struct walker *walker, const ucontext_t *context,
                              const struct open_call *call)
{
    const unsigned version = code_map_version();
    if (walker->map_version != version)
        memset(walker->rules, 0, sizeof walker->rules);
    walker->map_version = version;
    walker->readable_page = UINTPTR_MAX;
    walker->first_own_step = SIZE_MAX;

    const struct address_range own_code = modules_own_range();
    struct registers at = registers_of(context);
    size_t count = 0;
    bool has_left_library = false;
    for (size_t step = 0; at.code && step < MOST_STEPS && count < MAX_DEPTH; step++) {
        const bool is_own = range_holds(own_code, at.code);
        const bool in_library = range_holds(call->via, at.code);
        if ((call->stack_mark && at.sp > call->stack_mark && step) ||
            (in_library && has_left_library))
            return count;
        has_left_library |= !is_own && !in_library;
        if (is_own)
            walker->first_own_step = MIN(walker->first_own_step, step);
        else if (code_map_is_openmp(at.code)) /* nested regions are no recursion */
            walker->frames[count++] = at.code;
        else
            count = stack_add_folded(walker->frames, count, at.code);
        if (!step_to_caller(walker, &at))
            break;
    }
    return count;
}
