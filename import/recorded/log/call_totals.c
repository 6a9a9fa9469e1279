/*
 * Calls that a log has only as totals. What a checkpoint states beyond the calls that were shown is
 * laid out in the interval before it: one aggregated scope for each stack, as long as all its
 * calls.
 */
#include "import/recorded/log/reader.h"
#include "import/recorded/log/weave.h"

/* A stack node with aggregated calls in or below it. Row 0 is the scope that holds them all. */
struct branch {
    uint32_t node;
    uint32_t parent; /* these three are rows; a child's is above its parent's */
    uint32_t first_child;
    uint32_t next_sibling;
    struct frame_total *total; /* NULL for a mere caller */
    struct log_total missing;
    struct log_total below;
    int64_t next; /* where its next child starts */
    int64_t end;
};

struct layout {
    struct log_process *process;
    struct log_thread *thread;
    VEC(struct branch) branches;
    struct map row_of_node; /* row + 1 */
};

struct frame_total *log_total_of(struct log_thread *thread, uint64_t frame)
{
    vec_extend(&thread->totals, frame + 1);
    return &thread->totals.items[frame];
}

static struct log_total missing_of(const struct frame_total *total)
{
    return (struct log_total){total->stated.count - MIN(total->stated.count, total->shown.count),
                              total->stated.amount -
                                  MIN(total->stated.amount, total->shown.amount)};
}

/* Adds a node and its ancestors. Gives 0 if it does not lie below row 0. */
static uint32_t add_branch(struct layout *layout, uint32_t node)
{
    VEC(uint32_t) path = {0};
    uint32_t at = node;
    for (; at && !map_get(&layout->row_of_node, at); at = layout->thread->nodes.items[at].parent)
        vec_push(&path, at);
    uint64_t row_after = map_get(&layout->row_of_node, at);
    while (row_after && path.count) {
        struct branch *parent = &layout->branches.items[row_after - 1];
        const struct branch branch = {path.items[--path.count], (uint32_t)row_after - 1,
                                      .next_sibling = parent->first_child};
        parent->first_child = (uint32_t)layout->branches.count;
        vec_push(&layout->branches, branch);
        row_after = layout->branches.count;
        map_set(&layout->row_of_node, branch.node, row_after);
    }
    vec_free(&path);
    return row_after ? (uint32_t)row_after - 1 : 0;
}

static void build_tree(struct layout *layout)
{
    struct log_thread *thread = layout->thread;
    vec_push(&layout->branches, (struct branch){0});
    if (thread->calls.count) {
        map_set(&layout->row_of_node, vec_last(&thread->calls)->node, 1);
    } else {
        /* The thread's life is among the totals. */
        layout->branches.items[0].first_child = 1;
        vec_push(&layout->branches, (struct branch){0});
        map_set(&layout->row_of_node, 0, 2);
    }
    vec_each (const uint32_t, frame, &thread->pending) {
        struct branch *branch = NULL;
        const uint32_t row = add_branch(layout, thread->node_of_frame.items[*frame]);
        if (row && !(branch = &layout->branches.items[row])->total) {
            branch->total = &thread->totals.items[*frame];
            branch->missing = missing_of(branch->total);
        }
    }
    for (size_t row = layout->branches.count - 1; row > 0; row--) {
        struct branch *branch = &layout->branches.items[row];
        if (!branch->total && branch->node)
            branch->missing.count = branch->below.count;
        branch->missing.amount = MAX(branch->missing.amount, branch->below.amount);
        struct log_total *below = &layout->branches.items[branch->parent].below;
        *below = (struct log_total){count_add(below->count, branch->missing.count),
                                    count_add(below->amount, branch->missing.amount)};
    }
}

/* The callers of a call come with it. */
static bool is_entered(const struct layout *layout, const struct branch *branch)
{
    return (!branch->node || layout->thread->nodes.items[branch->node].is_timed) &&
           (branch->missing.count || branch->missing.amount || branch->below.count) &&
           !layout->process->mode->own_scopes;
}

/* Time that does not fit in the interval stays missing, for the next. */
static void enter_branch(struct layout *layout, struct branch *branch)
{
    struct branch *parent = &layout->branches.items[branch->parent];
    const uint64_t length = MIN(branch->missing.amount, (uint64_t)(parent->end - parent->next));
    branch->next = parent->next;
    branch->end = parent->next += (int64_t)length;
    if (branch->total) {
        branch->total->shown.count += branch->missing.count;
        branch->total->shown.amount += length;
    }
    if (is_entered(layout, branch))
        weave_enter(layout->process, layout->thread, branch->next, branch->node,
                    (struct sink_scope){.flags = SCOPE_AGGREGATED | SCOPE_LAID_OUT,
                                        .visits = branch->missing.count});
}

static void emit_tree(struct layout *layout)
{
    struct branch *branches = layout->branches.items;
    for (uint32_t row = branches[0].first_child; row;) {
        enter_branch(layout, &branches[row]);
        if (branches[row].first_child) {
            row = branches[row].first_child;
            continue;
        }
        uint32_t next = 0;
        for (; row && !next; row = branches[row].parent) {
            if (is_entered(layout, &branches[row]))
                weave_exit(layout->process, layout->thread, branches[row].end);
            next = branches[row].next_sibling;
        }
        row = next;
    }
}

static void lay_out(struct log_process *process, struct log_thread *thread, uint64_t until)
{
    struct layout layout = {.process = process, .thread = thread};
    build_tree(&layout);
    layout.branches.items[0].next = log_moment(process, NULL, thread->shown_until).time;
    layout.branches.items[0].end = log_moment(process, NULL, until).time;
    emit_tree(&layout);
    weave_end_layout(process, thread, layout.branches.items[0].end);
    vec_free(&layout.branches);
    map_free(&layout.row_of_node);

    size_t kept = 0;
    vec_each (const uint32_t, frame, &thread->pending) {
        struct frame_total *total = &thread->totals.items[*frame];
        total->is_pending = missing_of(total).count || missing_of(total).amount;
        if (total->is_pending)
            thread->pending.items[kept++] = *frame;
    }
    thread->pending.count = kept;
}

/* A call that is open at both ends of the interval, and was not made again, stays one scope. */
static bool take_checkpoint(struct log_process *process, struct log_thread *thread,
                            const struct log_record *record)
{
    const uint64_t time = MAX(record->time, thread->shown_until);
    size_t kept = 0;
    while (kept < MIN(thread->calls.count, record->field_count) &&
           thread->calls.items[kept].frame == record->fields[kept] &&
           !missing_of(log_total_of(thread, record->fields[kept])).count)
        kept++;
    log_thread_close(process, thread, kept, thread->shown_until);
    lay_out(process, thread, time);
    thread->shown_until = time;
    for (size_t at = kept; at < record->field_count; at++)
        if (!log_thread_enter(process, thread, record->fields[at], time, SCOPE_CONTINUED))
            return false;
    return true;
}

bool log_totals_take(struct log_process *process, struct log_thread *thread,
                     const struct log_record *record)
{
    if (record->kind == LOG_CALL_CHECKPOINT)
        return take_checkpoint(process, thread, record);
    uint32_t node;
    if (!log_stacks_node(thread, record->fields[0], &node))
        return false;
    struct frame_total *total = log_total_of(thread, record->fields[0]);
    total->stated = (struct log_total){record->fields[1], record->fields[2]};
    if (!total->is_pending)
        vec_push(&thread->pending, (uint32_t)record->fields[0]);
    total->is_pending = true;
    return true;
}
