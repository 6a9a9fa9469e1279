/* Finds the facts of base/facts.h: what a scope does to things that the run will not show. */
#include <dlfcn.h>
#include <inttypes.h>
#include <llvm-c/DebugInfo.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "base/symbols/frames.h"
#include "collect/llvm/analysis/interchange.h"
#include "collect/llvm/trace/plan.h"

enum {
    MOST_VISITS = 64 /* of the uses of a variable's address */
};

static uint32_t hash_of(const char *text)
{
    return (uint32_t)hash_slice(0, slice_of(text));
}

static struct slice or_empty(const char *text)
{
    return slice_of(text ? text : "");
}

/* Facts about effects are merged, and keep the range of their lines. */
static void add(fact_list *facts, enum fact_kind kind, uint32_t number, uint32_t line,
                const char *name)
{
    const bool is_of_one_line =
        kind == FACT_PASSES || kind == FACT_PUBLISHES || kind == FACT_FEEDS || kind == FACT_VARIES;
    vec_each (struct fact, fact, facts) {
        if (fact->kind != kind || fact->number != number ||
            !slice_equals(fact->name, or_empty(name)) ||
            ((is_of_one_line || kind == FACT_CONTAINER) && fact->first_line != line))
            continue;
        fact->first_line = MIN(fact->first_line, line);
        fact->last_line = MAX(fact->last_line, line);
        return;
    }
    vec_push(facts, (struct fact){kind, number, line, line, or_empty(name)});
}

uint32_t facts_line_of(LLVMValueRef instruction)
{
    LLVMMetadataRef location = LLVMInstructionGetDebugLoc(instruction);
    while (location && LLVMDILocationGetInlinedAt(location))
        location = LLVMDILocationGetInlinedAt(location);
    return location ? LLVMDILocationGetLine(location) : 0;
}

/* Memory */

static bool is_only_accessed(LLVMValueRef address, unsigned *visits)
{
    each_use (use, address) {
        LLVMValueRef user = LLVMGetUser(use);
        const LLVMOpcode opcode = ir_opcode(user);
        if (opcode == LLVMGetElementPtr || opcode == LLVMBitCast
                ? ++*visits > MOST_VISITS || !is_only_accessed(user, visits)
                : opcode != LLVMLoad && !LLVMIsAIntrinsicInst(user) &&
                      (opcode != LLVMStore || LLVMGetOperand(user, 0) == address))
            return false;
    }
    return true;
}

static bool is_exported(LLVMValueRef root)
{
    return LLVMIsAGlobalVariable(root) && LLVMGetLinkage(root) != LLVMInternalLinkage &&
           LLVMGetLinkage(root) != LLVMPrivateLinkage;
}

static void add_access(const struct plan *plan, fact_list *facts, enum fact_kind kind,
                       LLVMValueRef pointer, uint32_t types, uint32_t line)
{
    LLVMValueRef root = ir_pointer_root(pointer);
    if (LLVMIsAGlobalVariable(root) && LLVMIsGlobalConstant(root))
        return;
    const struct ir_name name = ir_name_at(&plan->names, pointer);
    const uint32_t home = LLVMIsAAllocaInst(root)       ? PLACE_LOCAL
                          : LLVMIsAGlobalVariable(root) ? PLACE_GLOBAL
                                                        : 0;
    const bool is_private = home && !is_exported(root) && is_only_accessed(root, &(unsigned){0});
    const uint32_t declared =
        home == PLACE_LOCAL ? ir_name_of_whole(&plan->names, root).place.line : 0;
    add(facts, kind,
        types | home | (is_private ? 0 : PLACE_REACHABLE) | (name.is_member ? PLACE_MEMBER : 0) |
            declared << PLACE_DECLARED_SHIFT,
        line, name.path);
}

static uint32_t types_of(LLVMTypeRef type)
{
    const LLVMTypeKind kind = LLVMGetTypeKind(type);
    if (kind == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) > 8)
        return PLACE_INTEGER;
    if (kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind)
        return PLACE_REAL;
    return kind == LLVMPointerTypeKind ? PLACE_POINTER : PLACE_TYPES;
}

/* Code that is not traced can reach a block by an exported global, even through other blocks. */
static void add_publication(const struct plan *plan, fact_list *facts, LLVMValueRef store)
{
    LLVMValueRef block = ir_pointer_root(LLVMGetOperand(store, 0));
    LLVMValueRef root = ir_pointer_root(LLVMGetOperand(store, 1));
    while (LLVMIsALoadInst(root))
        root = ir_pointer_root(LLVMGetOperand(root, 0));
    if (is_exported(root) && !LLVMIsAConstant(block))
        add(facts, FACT_PUBLISHES, 0, ir_is_call(block) ? facts_line_of(block) : 0,
            ir_name_of_whole(&plan->names, root).text);
}

/* Containers */

static uint32_t parameter_at(const struct plan *plan, LLVMValueRef pointer,
                             const struct ir_name *name)
{
    for (unsigned at = 0; !name->is_member && at < LLVMCountParams(plan->function.llvm); at++)
        if (LLVMGetParam(plan->function.llvm, at) == ir_pointer_root(pointer))
            return at + 1;
    return 0;
}

/* Whether it is part of the library's size() or empty(), called by the user's own code. */
static bool asks_size(struct ir_module *module, LLVMValueRef instruction)
{
    enum {
        NAME_OPERAND = 2
    };
    struct slice called = slice_of("");
    for (LLVMMetadataRef location = LLVMInstructionGetDebugLoc(instruction); location;
         location = LLVMDILocationGetInlinedAt(location)) {
        LLVMMetadataRef scope = LLVMDILocationGetScope(location);
        if (!ir_place_in_file(module, LLVMDIScopeGetFile(scope), 0).system)
            break;
        called = ir_node_text(LLVMMetadataAsValue(module->context, scope), NAME_OPERAND);
    }
    return slice_is_any(called, WORDS("size", "empty", "length"));
}

static bool allocates_node(struct ir_module *module, LLVMValueRef call)
{
    for (LLVMMetadataRef location = LLVMInstructionGetDebugLoc(call); location;
         location = LLVMDILocationGetInlinedAt(location)) {
        LLVMMetadataRef file = LLVMDIScopeGetFile(LLVMDILocationGetScope(location));
        if (header_allocates_nodes(slice_of(ir_place_in_file(module, file, 0).file)))
            return true;
    }
    return false;
}

/* A container that lives in registers shows only as the difference of two pointers. */
static void add_size_query(const struct plan *plan, fact_list *facts, LLVMValueRef instruction)
{
    const bool is_load = LLVMIsALoadInst(instruction);
    const bool is_cast =
        LLVMIsAPtrToIntInst(instruction) && !LLVMIsALoadInst(LLVMGetOperand(instruction, 0));
    if ((!is_load && !is_cast) || !asks_size(plan->function.module, instruction))
        return;
    LLVMValueRef pointer = LLVMGetOperand(instruction, 0);
    const struct ir_name name = ir_name_at(&plan->names, pointer);
    add(facts, FACT_ASKS_SIZE, parameter_at(plan, pointer, &name), facts_line_of(instruction),
        name.path);
}

/* Calls */

/* This program is linked with the C and C++ libraries, and so knows their symbols. */
static bool is_system_function(const char *symbol)
{
    return function_is_runtime(slice_of(symbol)) || dlsym(RTLD_DEFAULT, symbol) ||
           slice_starts_with_any(slice_of(symbol), WORDS("MPI_", "mpi_", "omp_", "llvm."));
}

static bool takes_variable(LLVMValueRef call)
{
    for (unsigned place = 1; place <= LLVMGetNumArgOperands(call); place++) {
        LLVMValueRef argument = ir_argument(call, place);
        LLVMValueRef root = ir_is_pointer(argument) ? ir_pointer_root(argument) : NULL;
        if (root && !(LLVMIsAGlobalVariable(root) && LLVMIsGlobalConstant(root)))
            return true;
    }
    return false;
}

static void add_call(const struct plan *plan, fact_list *facts, LLVMValueRef call, uint32_t line)
{
    struct ir_module *module = plan->function.module;
    const struct ir_known *known = ir_known_call(call);
    if (known && known->source)
        add_access(plan, facts, FACT_READS, ir_argument(call, known->source), PLACE_TYPES, line);
    if (known && (known->effect == IR_COPIES || known->effect == IR_FILLS))
        add_access(plan, facts, FACT_WRITES, ir_argument(call, known->pointer), PLACE_TYPES, line);
    if (known && known->effect == IR_ALLOCATES && ir_place_of(module, call).from_system)
        add(facts, FACT_CONTAINER, allocates_node(module, call), line, NULL);
    const char *symbol = calls_callee_name(call);
    if (known || ir_is_annotation(call) ||
        slice_starts_with_any(slice_of(symbol), WORDS("__kmpc_", "llvm.stack", "llvm.prefetch")))
        return;
    LLVMValueRef callee = ir_callee(call);
    const bool is_declared = !callee || LLVMIsDeclaration(callee);
    if (is_declared ? is_system_function(symbol) : ir_function_place(module, callee).system) {
        add(facts, FACT_CALLS_SYSTEM, takes_variable(call), line, ir_callee_label(module, call));
        return;
    }
    if (is_declared)
        add(facts, FACT_CALLS, callee ? hash_of(symbol) : 0, line, ir_callee_label(module, call));
    for (unsigned place = 1; place <= LLVMGetNumArgOperands(call); place++) {
        LLVMValueRef pointer = ir_argument(call, place);
        const struct ir_name name =
            ir_is_pointer(pointer) ? ir_name_at(&plan->names, pointer) : (struct ir_name){0};
        if (name.text && ir_has_library_type(module, &name))
            add(facts, FACT_PASSES, CONTAINER_NUMBER(place, parameter_at(plan, pointer, &name)),
                line, name.path);
    }
}

static void add_instruction(const struct plan *plan, fact_list *facts, LLVMValueRef instruction)
{
    struct ir_access access;
    add_size_query(plan, facts, instruction);
    if (ir_is_call(instruction))
        add_call(plan, facts, instruction, facts_line_of(instruction));
    if (!ir_access_of(plan->function.module, instruction, &access))
        return;
    const uint32_t line = facts_line_of(instruction);
    if (access.reads)
        add_access(plan, facts, FACT_READS, access.pointer, types_of(access.type), line);
    if (access.writes)
        add_access(plan, facts, FACT_WRITES, access.pointer, types_of(access.type), line);
    if (LLVMIsAStoreInst(instruction) && types_of(access.type) == PLACE_POINTER)
        add_publication(plan, facts, instruction);
}

/* Loops */

/* Follows a value from the end of its loop, within one iteration of the loops around that. */
static void follow_result(const struct plan *plan, fact_list *facts, uint32_t loop,
                          LLVMValueRef result, struct map *seen)
{
    const struct ir_function *function = &plan->function;
    const char *name = NULL;
    ir_values pending = {0};
    for (vec_push(&pending, result); pending.count;) {
        LLVMValueRef value = pending.items[--pending.count];
        each_use (use, value) {
            LLVMValueRef user = LLVMGetUser(use);
            const uint32_t node = plan_node_of(plan, user);
            const uint32_t headed = cfg_loop_headed_by(&function->nest, node);
            if (cfg_loop_holds(&function->nest, loop, node) || map_get(seen, IR_KEY(user)) ||
                (headed != CFG_NONE && cfg_loop_encloses(&function->nest, headed, loop)))
                continue;
            map_set(seen, IR_KEY(user), true);
            name = name ? name : ir_name_of_value(&plan->names, value).text;
            bool feeds = false;
            for (uint32_t other = function->nest.loop_of[node];
                 !cfg_loop_encloses(&function->nest, other, loop);
                 other = function->nest.loops.items[other].parent) {
                add(facts, FACT_FEEDS, 0, ir_loop_place(function, other).line, name);
                feeds = true;
            }
            if (feeds || (!LLVMIsAPHINode(user) && facts_line_of(user)) ||
                LLVMIsATerminatorInst(user))
                add(facts, FACT_RESULT, 0, facts_line_of(user), name);
            else
                vec_push(&pending, user);
        }
    }
    vec_free(&pending);
}

/* Follows the values that one iteration hands to the next, to the calls and loops that use them. */
static void follow_recurrences(const struct plan *plan, fact_list *facts, uint32_t loop)
{
    const struct ir_function *function = &plan->function;
    const struct cfg_nest *nest = &function->nest;
    struct map seen = {0};
    ir_values pending = {0};
    each_instruction (phi, function->blocks.items[nest->loops.items[loop].header])
        if (LLVMIsAPHINode(phi))
            vec_push(&pending, phi);
    while (pending.count) {
        LLVMValueRef value = pending.items[--pending.count];
        each_use (use, value) {
            LLVMValueRef user = LLVMGetUser(use);
            const uint32_t node = plan_node_of(plan, user);
            if (!cfg_loop_holds(nest, loop, node) || map_get(&seen, IR_KEY(user)))
                continue;
            map_set(&seen, IR_KEY(user), true);
            vec_push(&pending, user);
            uint32_t inner = nest->loop_of[node];
            while (inner != loop && nest->loops.items[inner].parent != loop)
                inner = nest->loops.items[inner].parent;
            if (inner != loop || ir_is_call(user))
                add(facts, FACT_VARIES, 0,
                    inner != loop ? ir_loop_place(function, inner).line : facts_line_of(user),
                    NULL);
        }
    }
    vec_free(&pending);
    map_free(&seen);
}

static void add_loop(struct plan *plan, const fact_list *variables, fact_list *facts, uint32_t loop)
{
    const struct ir_function *function = &plan->function;
    const struct cfg_loop *found = &function->nest.loops.items[loop];
    struct map seen = {0};
    const uint32_t first_line = ir_loop_place(function, loop).line;
    uint32_t last_line = first_line;
    vec_each (const uint32_t, node, &found->nodes) {
        each_instruction (instruction, function->blocks.items[*node]) {
            follow_result(plan, facts, loop, instruction, &seen);
            last_line = MAX(last_line, facts_line_of(instruction));
        }
    }
    map_free(&seen);
    follow_recurrences(plan, facts, loop);
    facts->items[0].first_line = first_line;
    facts->items[0].last_line = last_line;
    const uint32_t assignment = variables_next_assignment(variables, first_line, last_line);
    if (assignment)
        add(facts, FACT_REASSIGNED, 0, assignment, NULL);
    for (uint32_t levels = 1; levels < found->depth && levels <= INTERCHANGE_MOST_LEVELS;
         levels++) {
        struct interchange test = interchange_test(&plan->exprs, &plan->names, loop, levels);
        add(facts, FACT_INTERCHANGE, INTERCHANGE_NUMBER(levels, test.verdict | test.flags), 0,
            test.verdict ? test.obstacle : ir_text(function->module, bytes_slice(&test.scalars)));
        bytes_free(&test.scalars);
    }
}

static const char *with_facts(const struct plan *plan, const char *name, const struct fact *facts,
                              size_t count)
{
    struct bytes text = {0};
    bytes_printf(&text, "%s\n", name);
    for (size_t at = 0; at < count; at++)
        fact_append(&text, &facts[at]);
    /* The log has no room for more, and a line without its end stands for those that are lost. */
    if (text.length > TRACE_LONGEST_NAME) {
        text.length = TRACE_LONGEST_NAME;
        text.data[text.length - 1] = FACT_CUT;
    }
    const char *kept = ir_text(plan->function.module, bytes_slice(&text));
    bytes_free(&text);
    return kept;
}

/* Whether a basic block is one call that never returns, as that of a failed assertion is. */
static bool only_fails(const struct plan *plan, uint32_t node)
{
    size_t calls = 0;
    each_instruction (instruction, plan->function.blocks.items[node])
        calls += ir_is_call(instruction) && !ir_is_annotation(instruction);
    return calls == 1 && LLVMIsAUnreachableInst(plan_terminator(plan, node));
}

void facts_find(struct plan *plan)
{
    const struct ir_function *function = &plan->function;
    if (plan->scopes.items[0].point.flags & TRACE_SYSTEM)
        return;
    fact_list variables = variables_take(function->llvm);
    fact_list *facts = NEW_ARRAY(fact_list, plan->scopes.count);
    for (size_t at = 0; at < plan->scopes.count; at++) {
        add(&facts[at], FACT_IDENTITY, at ? 0 : hash_of(ir_value_name(function->llvm)), 0, NULL);
        if (plan->scopes.items[at].point.kind == TRACE_LOOP)
            add_loop(plan, &variables, &facts[at], plan->scopes.items[at].loop);
    }
    for (uint32_t node = 0; node < function->blocks.count; node++)
        if (plan->scope_of[node] != CFG_NONE && !only_fails(plan, node))
            each_instruction (instruction, function->blocks.items[node])
                add_instruction(plan, &facts[plan->scope_of[node]], instruction);
    for (size_t at = 0; at < plan->scopes.count; at++) {
        struct trace_point *point = &plan->scopes.items[at].point;
        point->name = with_facts(plan, point->name, facts[at].items, facts[at].count);
        vec_free(&facts[at]);
    }
    free(facts);
    vec_free(&variables);
}

/* Accesses */

static bool is_field(LLVMValueRef pointer)
{
    for (LLVMValueRef gep = ir_strip_casts(pointer); ir_opcode(gep) == LLVMGetElementPtr;
         gep = ir_strip_casts(LLVMGetOperand(gep, 0)))
        if (LLVMGetNumOperands(gep) > 2 &&
            LLVMGetTypeKind(LLVMGetGEPSourceElementType(gep)) == LLVMStructTypeKind)
            return true;
    return false;
}

/* The iterations that a loop leaves out, compared with one whose variable starts at 0. */
static struct affine iterations_skipped(struct plan *plan, uint32_t loop)
{
    const struct ir_function *function = &plan->function;
    const struct cfg_loop *found = &function->nest.loops.items[loop];
    each_instruction (phi, function->blocks.items[found->header]) {
        if (!LLVMIsAPHINode(phi) || !ir_integer_width(phi) || found->parent == CFG_NONE)
            continue;
        const struct affine value = ir_expr(&plan->exprs, phi, loop);
        struct affine start;
        struct affine step;
        if (ir_progression(&plan->exprs, &value, loop, &start, &step) &&
            affine_is_constant(&step) && (step.constant == 1 || step.constant == -1))
            return affine_scale(&start, step.constant);
    }
    return affine_constant(0);
}

/* A run measures the outer steps only of rectangular nests. */
static void append_steps(struct plan *plan, LLVMValueRef instruction, LLVMValueRef pointer,
                         struct bytes *out)
{
    const struct cfg_nest *nest = &plan->function.nest;
    uint32_t loop = nest->loop_of[plan_node_of(plan, instruction)];
    struct affine rest = ir_expr(&plan->exprs, pointer, loop);
    for (uint32_t level = 0; loop != CFG_NONE && level <= INTERCHANGE_MOST_LEVELS; level++) {
        struct affine start;
        struct affine step;
        if (!ir_progression(&plan->exprs, &rest, loop, &start, &step)) {
            bytes_append_string(out, "? ");
        } else {
            if (affine_is_constant(&step))
                bytes_printf(out, "%" PRId64 " ", step.constant);
            else
                bytes_append_string(out, "* ");
            const struct affine skipped = iterations_skipped(plan, loop);
            step = affine_multiply(&step, &skipped);
            rest = step.known ? affine_subtract(&start, &step) : start;
        }
        loop = nest->loops.items[loop].parent;
    }
}

const char *facts_of_access(struct plan *plan, LLVMValueRef instruction, LLVMValueRef pointer)
{
    struct ir_access access = {.pointer = pointer};
    const bool is_plain = ir_access_of(plan->function.module, instruction, &access);
    struct bytes steps = {0};
    append_steps(plan, instruction, access.pointer, &steps);
    const struct fact facts[] = {
        {FACT_ACCESS, hash_of(ir_base_name(&plan->names, access.pointer)),
         .name = or_empty(ir_name_at(&plan->names, access.pointer).path)},
        {FACT_STEPS,
         (is_plain ? types_of(access.type) : PLACE_TYPES) |
             (is_field(access.pointer) ? PLACE_FIELD : 0),
         .name = bytes_slice(&steps)},
    };
    const char *text = with_facts(plan, "", facts, COUNT_OF(facts));
    bytes_free(&steps);
    return text;
}
