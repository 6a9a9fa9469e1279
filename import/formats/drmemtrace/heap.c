/* C++'s operators are left out: they call these functions, and may throw instead of returning. */
#include "import/formats/drmemtrace/heap.h"

#include "base/alloc.h"

enum signature {
    TAKES_SIZE,
    TAKES_COUNT_AND_SIZE,
    TAKES_ALIGNMENT_AND_SIZE,
    TAKES_BLOCK_AND_SIZE,
    TAKES_BLOCK
};

struct allocator {
    const char *name;
    enum signature signature;
};

static const struct allocator known[] = {
    {"malloc", TAKES_SIZE},
    {"valloc", TAKES_SIZE},
    {"pvalloc", TAKES_SIZE},
    {"calloc", TAKES_COUNT_AND_SIZE},
    {"memalign", TAKES_ALIGNMENT_AND_SIZE},
    {"aligned_alloc", TAKES_ALIGNMENT_AND_SIZE},
    {"realloc", TAKES_BLOCK_AND_SIZE},
    {"free", TAKES_BLOCK},
    {"cfree", TAKES_BLOCK},
};

/* Each line is "ID,ARGUMENTS,0xADDRESS,[noret,]MODULE!NAME". */
struct map heap_find_allocators(struct slice log)
{
    struct map allocators = {0}; /* function id to index in `known` + 1 */
    while (log.length) {
        struct slice line = slice_trim(slice_take_until(&log, '\n'));
        uint64_t id;
        if (!slice_take_decimal(&line, &id))
            continue;
        slice_take_until(&line, '!');
        if (!slice_take_prefix(&line, "__libc_"))
            slice_take_prefix(&line, "tc_");
        for (size_t at = 0; at < COUNT_OF(known); at++)
            if (slice_is(line, known[at].name))
                map_set(&allocators, id, at + 1);
    }
    return allocators;
}

/* What an allocator calls in turn, as realloc does malloc, is part of the outer call. */
static void begin_call(struct heap_call *call, const struct map *allocators, uint64_t caller)
{
    const uint64_t index = map_get(allocators, call->marked_function);
    if (call->allocator || !index)
        return;
    *call = (struct heap_call){
        .marked_function = call->marked_function,
        .allocator = &known[index - 1],
        .function = call->marked_function,
        .caller = caller,
        .entering = known[index - 1].signature != TAKES_BLOCK,
    };
}

static void take_argument(struct heap_call *call, struct code *code, uint64_t value)
{
    /* The return of a free is not marked. */
    if (call->allocator->signature == TAKES_BLOCK) {
        if (value)
            code_free(code, value);
        call->allocator = NULL;
    } else if (call->argument_count < COUNT_OF(call->arguments)) {
        call->arguments[call->argument_count++] = value;
    }
}

static void end_call(struct heap_call *call, struct code *code, uint64_t result)
{
    const enum signature signature = call->allocator->signature;
    uint64_t size = call->arguments[signature == TAKES_SIZE ? 0 : 1];
    if (signature == TAKES_COUNT_AND_SIZE)
        size = count_multiply(call->arguments[0], size);
    const uint64_t previous = signature == TAKES_BLOCK_AND_SIZE ? call->arguments[0] : 0;
    code_reallocate(code, previous, result, size, call->caller);
    call->allocator = NULL;
    call->entering = false;
}

bool heap_take_marker(struct heap_call *call, const struct map *allocators, struct code *code,
                      enum function_marker kind, uint64_t value)
{
    const bool of_allocator = call->allocator && call->marked_function == call->function;
    if (kind == MARKER_FUNCTION)
        call->marked_function = value;
    else if (kind == MARKER_RETURN_ADDRESS)
        begin_call(call, allocators, value);
    else if (of_allocator && kind == MARKER_ARGUMENT)
        take_argument(call, code, value);
    else if (of_allocator)
        end_call(call, code, value);
    return of_allocator && kind == MARKER_RESULT;
}
