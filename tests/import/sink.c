/*
 * Random programs, in the forms and orders that tracers write, against a naive scan: each run is
 * kept as the stack and the live bytes of every tick, and every figure is counted from those.
 */
#include "tests/support/script.h"
#include "tests/support/test.h"

enum {
    TICKS = 3000,
    THREADS = 3,
    FUNCTIONS = 5,
    DEEPEST = 7,
    SLOTS = 24,
    BUFFERS = 4
};

static const uint64_t seeds[] = {1, 2, 3, 4, 5, 6};

/* During the tick, from one whole time to the next. */
struct stack {
    int depth;
    int functions[DEEPEST];
};

struct named_call {
    int thread;
    int function;
    int start;
    int end;
};

static struct stack stacks[THREADS][TICKS];
static struct named_call calls[THREADS * TICKS];
static size_t call_count;

/* At most one call starts or ends in a tick, so that times alone give the nesting. */
static void run_thread(int thread, uint64_t *state)
{
    struct stack stack = {0};
    struct named_call *open[DEEPEST];
    for (int tick = 0; tick < TICKS; tick++) {
        const bool must_unwind = TICKS - tick <= stack.depth + 1;
        const uint64_t choice = tick == 0 ? 0 : next_random(state) % 3;
        if (!must_unwind && choice == 0 && stack.depth < DEEPEST) {
            const int function = (int)(next_random(state) % FUNCTIONS);
            calls[call_count] = (struct named_call){thread, function, .start = tick};
            open[stack.depth] = &calls[call_count++];
            stack.functions[stack.depth++] = function;
        } else if ((must_unwind || choice == 1) && stack.depth > 0) {
            open[--stack.depth]->end = tick;
        }
        stacks[thread][tick] = stack;
    }
}

/* Shuffled, and each call whole or as its two ends. A sink may assume nothing of the order. */
static const char *write_trace(uint64_t *state)
{
    static const char *events[2 * COUNT_OF(calls)];
    size_t count = 0;
    for (const struct named_call *call = calls; call < calls + call_count; call++) {
        const char *who =
            formatted("'name': 'f%d', 'pid': 1, 'tid': %d", call->function, call->thread);
        if (call->thread == 0 || (call->thread == 1 && next_random(state) % 2)) {
            events[count++] = formatted("{'ph': 'X', %s, 'ts': %d, 'dur': %d}", who, call->start,
                                        call->end - call->start);
        } else {
            events[count++] = formatted("{'ph': 'B', %s, 'ts': %d}", who, call->start);
            events[count++] = formatted("{'ph': 'E', %s, 'ts': %d}", who, call->end);
        }
    }
    struct bytes text = {0};
    for (const char *separator = "["; count > 0; separator = ",\n") {
        const size_t chosen = next_random(state) % count;
        bytes_printf(&text, "%s%s", separator, events[chosen]);
        events[chosen] = events[--count];
    }
    bytes_append_byte(&text, ']');
    return write_json("trace", keep(bytes_release(&text)));
}

static void assert_times(yajl_val profile, int function, int from, int to)
{
    int64_t inclusive = 0;
    int64_t self = 0;
    for (int thread = 0; thread < THREADS; thread++) {
        for (const struct stack *stack = &stacks[thread][from]; stack < &stacks[thread][to];
             stack++) {
            bool is_open = false;
            for (int depth = 0; depth < stack->depth; depth++)
                is_open = is_open || stack->functions[depth] == function;
            inclusive += is_open;
            self += is_open && stack->functions[stack->depth - 1] == function;
        }
    }
    const char *name = formatted("f%d", function);
    ck_assert_int_eq(sum_of(profile, "inclusive", "name", name), inclusive * 1000);
    ck_assert_int_eq(sum_of(profile, "self", "name", name), self * 1000);
}

TABLE_TEST(the_profile_is_that_of_a_scan_in_any_order_and_range, seeds)
{
    uint64_t state = seeds[row];
    for (int thread = 0; thread < THREADS; thread++)
        run_thread(thread, &state);
    output_of(catscope("import", "-o", "store", write_trace(&state)));

    const int from = (int)(next_random(&state) % (TICKS / 2));
    const int to = from + 1 + (int)(next_random(&state) % (TICKS / 2));
    yajl_val whole = report("profile", "store");
    yajl_val part = report("profile", "store", "--from", formatted("%dus", from), "--to",
                           formatted("%dus", to));
    for (int function = 0; function < FUNCTIONS; function++) {
        int64_t entered = 0;
        for (size_t at = 0; at < call_count; at++)
            entered += calls[at].function == function;
        ck_assert_int_eq(sum_of(whole, "calls", "name", formatted("f%d", function)), entered);
        assert_times(whole, function, 0, TICKS);
        assert_times(part, function, from, to);
    }
}

struct block {
    int buffer;
    int64_t size;
    int first_use; /* 0 if none */
    int last_use;
};

struct heap {
    struct block blocks[TICKS];
    size_t block_count;
    struct block *slots[SLOTS];
    int64_t live[TICKS];
    int64_t allocated[BUFFERS];
    int64_t traffic[BUFFERS][2]; /* read, written */
};

/* An allocation may also take the place of a live block, as after a free that was missed. */
static void act_on_heap(struct script *script, struct heap *heap, int tick, uint64_t *state)
{
    const uint64_t slot = next_random(state) % SLOTS;
    const uint64_t address = 0x10000 * (slot + 1);
    const uint64_t choice = next_random(state) % 10;
    struct block *block = heap->slots[slot];
    if (!block || choice == 0) {
        block = heap->slots[slot] = &heap->blocks[heap->block_count++];
        block->buffer = (int)(next_random(state) % BUFFERS);
        block->size = 8 * (int64_t)(1 + next_random(state) % 500);
        heap->allocated[block->buffer] += block->size;
        script_allocate(script, formatted("b%d", block->buffer), address, (uint64_t)block->size);
    } else if (choice < 3) {
        heap->slots[slot] = NULL;
        script_free(script, address);
    } else {
        const bool writes = choice % 2;
        block->first_use = block->first_use ? block->first_use : tick;
        block->last_use = tick;
        heap->traffic[block->buffer][writes] += 8;
        const uint64_t offset = next_random(state) % (uint64_t)block->size / 8 * 8;
        script_access(script, (struct sink_access){.flags = writes ? ACCESS_WRITE : 0,
                                                   .width = 8,
                                                   .address = address + offset});
    }
    for (size_t at = 0; at < SLOTS; at++)
        heap->live[tick] += heap->slots[at] ? heap->slots[at]->size : 0;
}

static int64_t bytes_in_use(const struct heap *heap, int tick)
{
    int64_t bytes = 0;
    for (const struct block *block = heap->blocks; block < heap->blocks + heap->block_count;
         block++)
        if (block->first_use && block->first_use <= tick && tick <= block->last_use)
            bytes += block->size;
    return bytes;
}

TABLE_TEST(peaks_and_traffic_are_those_of_a_scan, seeds)
{
    uint64_t state = seeds[row];
    static struct heap heap;
    struct script script;
    script_begin(&script, "store");
    script_enter(&script, SITE_FUNCTION, "main", (struct sink_scope){0});
    for (int tick = 1; tick < TICKS; tick++) {
        script.now.time = tick;
        act_on_heap(&script, &heap, tick, &state);
    }
    script_exit(&script, 1);
    script_finish(&script);

    int peak = 0;
    int64_t lowest_peak = 0;
    for (int tick = 1; tick < TICKS; tick++) {
        const int64_t in_use = bytes_in_use(&heap, tick);
        peak = heap.live[tick] > heap.live[peak] ? tick : peak;
        lowest_peak = in_use > lowest_peak ? in_use : lowest_peak;
    }
    yajl_val summary = report("summary", "store");
    ck_assert_int_eq(integer(summary, "allocations"), (int64_t)heap.block_count);
    ck_assert_int_eq(integer(summary, "peak_bytes"), heap.live[peak]);
    ck_assert_int_eq(integer(summary, "peak_time"), peak);
    ck_assert_int_eq(integer(summary, "min_peak_bytes"), lowest_peak);

    const int moment = 1 + (int)(next_random(&state) % (TICKS - 1));
    yajl_val buffers = report("buffers", "store");
    yajl_val live = report("buffers", "store", "--at", formatted("%dns", moment));
    int64_t live_bytes = 0;
    for (int buffer = 0; buffer < BUFFERS; buffer++) {
        const char *name = formatted("b%d", buffer);
        ck_assert_int_eq(sum_of(buffers, "bytes", "name", name), heap.allocated[buffer]);
        ck_assert_int_eq(sum_of(buffers, "read_bytes", "name", name), heap.traffic[buffer][0]);
        ck_assert_int_eq(sum_of(buffers, "written_bytes", "name", name), heap.traffic[buffer][1]);
        live_bytes += sum_of(live, "live_bytes", "name", name);
    }
    ck_assert_int_eq(live_bytes, heap.live[moment]);
}
