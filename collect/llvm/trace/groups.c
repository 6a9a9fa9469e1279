/* Groups loads, stores and short copies whose addresses differ by constants. */
#include "base/alloc.h"
#include "collect/llvm/trace/plan.h"

enum {
    LONGEST_PLAIN_COPY = 256, /* one of this many bytes, as of a struct, is a single access */
    WIDEST_GROUP = 1 << 20,
    MOST_GROUPS_SEARCHED = 64
};

static struct affine expr_of(struct plan *plan, LLVMValueRef pointer, uint32_t node)
{
    return ir_expr(&plan->exprs, pointer, plan->function.nest.loop_of[node]);
}

static bool has_write(const struct group *group)
{
    vec_each (const struct member, member, &group->members)
        if (member->writes)
            return true;
    return false;
}

/* An access joins only a group from `first_open` on, and never past one that it may depend on. */
static void add_member(struct plan *plan, size_t first_open, LLVMValueRef pointer,
                       struct member member)
{
    LLVMValueRef root = pointer_root(pointer);
    if (!member.width || LLVMGetPointerAddressSpace(LLVMTypeOf(pointer)) != 0 ||
        !pointer_is_tracked(plan->function.module, root))
        return;
    const uint32_t node = plan_node_of(plan, member.instruction);
    const struct affine address = expr_of(plan, pointer, node);
    for (size_t at = plan->groups.count;
         at-- > first_open && plan->groups.count - at <= MOST_GROUPS_SEARCHED;) {
        struct group *group = &plan->groups.items[at];
        if (group->root != root)
            continue;
        const struct affine base = expr_of(plan, group->pointer, node);
        const struct affine offset = affine_subtract(&address, &base);
        if (affine_is_constant(&offset) && offset.constant < WIDEST_GROUP &&
            offset.constant > -WIDEST_GROUP) {
            member.offset = offset.constant;
            vec_push(&group->members, member);
            return;
        }
        if (member.writes || has_write(group))
            break;
    }
    vec_push(&plan->groups, (struct group){.node = node, .pointer = pointer, .root = root});
    vec_push(&vec_last(&plan->groups)->members, member);
}

static bool add_access(struct plan *plan, size_t first_open, LLVMValueRef instruction)
{
    struct ir_access access;
    if (!ir_access_of(plan->function.module, instruction, &access))
        return false;
    if (access.reads)
        add_member(plan, first_open, access.pointer,
                   (struct member){instruction, .width = access.width});
    if (access.writes)
        add_member(plan, first_open, access.pointer,
                   (struct member){instruction, .width = access.width, .writes = true});
    return true;
}

static bool add_short_copy(struct plan *plan, size_t first_open, LLVMValueRef call)
{
    const struct ir_known *known = ir_known_call(call);
    int64_t size;
    if (!known || (known->effect != IR_COPIES && known->effect != IR_FILLS) ||
        !LLVMIsACallInst(call) || !ir_constant(ir_argument(call, known->size), &size) ||
        (uint64_t)size > LONGEST_PLAIN_COPY)
        return false;
    if (known->source)
        add_member(plan, first_open, ir_argument(call, known->source),
                   (struct member){call, .width = (uint32_t)size});
    add_member(plan, first_open, ir_argument(call, known->pointer),
               (struct member){call, .width = (uint32_t)size, .writes = true});
    return true;
}

bool groups_only_computes(LLVMValueRef call)
{
    static const char *const idle[] = {"llvm.prefetch", "llvm.objectsize", "llvm.threadlocal.",
                                       "llvm.va_",      "llvm.eh.",        "llvm.is.constant"};
    const struct ir_known *known = ir_known_call(call);
    if (ir_is_annotation(call) || (known && known->effect == IR_COMPUTES))
        return LLVMIsACallInst(call);
    LLVMValueRef callee = ir_callee(call);
    for (size_t at = 0; callee && at < COUNT_OF(idle); at++)
        if (slice_starts_with(slice_of(ir_value_name(callee)), idle[at]))
            return true;
    return false;
}

static void find_in_node(struct plan *plan, uint32_t node)
{
    size_t first_open = plan->groups.count;
    each_instruction (instruction, plan->function.blocks.items[node]) {
        if (add_access(plan, first_open, instruction) ||
            add_short_copy(plan, first_open, instruction))
            continue;
        if (LLVMIsAAllocaInst(instruction) &&
            pointer_is_tracked(plan->function.module, instruction))
            vec_push(&plan->arrays, instruction);
        else if (ir_is_call(instruction) && !groups_only_computes(instruction))
            vec_push(&plan->calls, instruction);
        else
            continue;
        plan->calls_in[node] = true;
        first_open = plan->groups.count;
    }
}

void groups_find(struct plan *plan)
{
    const struct cfg_order *order = &plan->function.dominators.order;
    plan->calls_in = NEW_ARRAY(bool, plan->function.blocks.count);
    for (uint32_t rank = 0; rank < order->count; rank++)
        find_in_node(plan, order->nodes[rank]);
}

void groups_describe(struct plan *plan, const struct group *group, uint32_t flags,
                     point_list *points)
{
    struct scope *scope = plan_scope_at(plan, group->node);
    if (!(flags & TRACE_AFFINE) && pointer_is_gathered(&plan->function, group->pointer,
                                                       plan->function.nest.loop_of[group->node]))
        flags |= TRACE_GATHERED;
    vec_each (const struct member, member, &group->members) {
        struct trace_point point = point_at(
            TRACE_ACCESS, ir_place_of(plan->function.module, member->instruction), plan->name);
        point.flags |= flags | (member->writes ? TRACE_WRITE : 0);
        point.name = facts_of_access(plan, member->instruction, group->pointer);
        point.offset = member->offset;
        point.width = member->width;
        point.slot = scope->point.slot;
        point.depth = scope->point.depth;
        point.length = (uint32_t)(vec_last(&group->members) - member) + 1;
        vec_push(points, point);
    }
    scope->point.slot++;
}

static void instrument_group(struct plan *plan, const struct group *group)
{
    const uint32_t loop = plan->function.nest.loop_of[group->node];
    const struct affine address = expr_of(plan, group->pointer, group->node);
    struct affine start;
    struct affine step;
    const bool is_affine = loop != CFG_NONE &&
                           ir_progression(&plan->exprs, &address, loop, &start, &step) &&
                           affine_is_constant(&step);
    point_list points = {0};
    groups_describe(plan, group, is_affine ? TRACE_AFFINE : 0, &points);
    vec_each (struct trace_point, point, &points)
        point->stride = is_affine ? step.constant : 0;

    struct emitter *emitter = plan->emitter;
    LLVMPositionBuilderBefore(emitter->builder, group->members.items[0].instruction);
    emit_hook(emitter, HOOK_ACCESS, plan->frame, emit_points(emitter, points.items, points.count),
              group->pointer);
    vec_free(&points);
}

void groups_instrument(struct plan *plan)
{
    vec_each (const struct group, group, &plan->groups)
        if (!plan_scope_at(plan, group->node)->nest)
            instrument_group(plan, group);
}
