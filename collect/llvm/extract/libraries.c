/* OpenMP is walked as one thread that takes all the work. */
#include "base/alloc.h"
#include "collect/llvm/extract/walk.h"

enum {
    DEEPEST_REACH = 2, /* pointers that unseen code is taken to follow from an argument */
};

static const struct answer {
    const char *name;
    int64_t result;
} answers[] = {
    {"omp_get_thread_num", 0},  {"omp_get_num_threads", 1},
    {"omp_get_max_threads", 1}, {"__kmpc_single", 1},
    {"__kmpc_master", 1},       {"__kmpc_masked", 1},
    {"__kmpc_reduce*", 1},      {"__kmpc_*", 0},
    {"__cxa_guard_acquire", 1}, {"__cxa_guard_*", 0},
    {"__cxa_atexit", 0},        {"llvm.objectsize.*", -1},
    {"llvm.stack*", 0},         {"llvm.prefetch*", 0},
    {"pthread_mutex_*", 0},     {"pthread_barrier_*", 0},
    {"pthread_cond_*", 0},
};

/* They only read what they are given. */
static const char *const readers[] = {
    "printf",
    "fprintf",
    "__printf_chk",
    "__fprintf_chk",
    "puts",
    "fputs",
    "fwrite",
    "write",
    "strcmp",
    "strncmp",
    "strlen",
    "memcmp",
    "MPI_Send",
    "MPI_Isend",
    "_FortranAioOutput*",
    "_FortranASum*",
    "_FortranASize*",
    "_FortranAioBegin*",
    "_FortranAMaxval*",
    "_FortranAMinval*",
};

/* Returns whether any of the objects is one whose accesses count. */
static bool note_unseen(struct walk *walk, LLVMValueRef call, set_id set)
{
    struct terms *terms = walk->terms;
    for (int depth = 0; depth < DEEPEST_REACH; depth++) {
        const struct targets reached = set_objects(terms, set);
        for (size_t at = 0; at < reached.count; at++)
            set =
                set_union(terms, set,
                          cells_pointers_in(&walk->ground, &walk->path.memory, reached.items[at]));
    }
    const struct targets all = set_objects(terms, set);
    bool any = false;
    for (size_t at = 0; at < all.count; at++) {
        if (walk->trace->objects.items[all.items[at]].storage != STORAGE_OTHER) {
            walk_note(walk, call, (struct event){.kind = EVENT_UNSEEN, .object = all.items[at]});
            any = true;
        }
    }
    return any;
}

/* The bytes of the field whose address an argument is, or 0 if it is no such thing. */
static int64_t field_size(const struct walk *walk, LLVMValueRef address)
{
    address = ir_strip_casts(address);
    int64_t index;
    if (ir_opcode(address) != LLVMGetElementPtr || LLVMGetNumOperands(address) != 3 ||
        LLVMGetTypeKind(LLVMGetGEPSourceElementType(address)) != LLVMStructTypeKind ||
        !ir_constant(LLVMGetOperand(address, 2), &index))
        return 0;
    LLVMTypeRef type =
        LLVMStructGetTypeAtIndex(LLVMGetGEPSourceElementType(address), (unsigned)index);
    return ir_size_of(walk->module, type);
}

static bool is_writable(const struct walk *walk, struct value pointer)
{
    const struct targets targets = set_objects(walk->terms, pointer.targets);
    LLVMValueRef origin =
        targets.count ? walk->trace->objects.items[targets.items[0]].origin : NULL;
    return origin && !LLVMIsAFunction(origin) &&
           !(LLVMIsAGlobalVariable(origin) &&
             (LLVMIsGlobalConstant(origin) || LLVMIsDeclaration(origin)));
}

bool libraries_hand_over(struct walk *walk, LLVMValueRef call, bool may_write)
{
    set_id given = 0;
    for (unsigned place = 1; ir_argument(call, place); place++) {
        const struct value pointer = walk_argument(walk, call, place);
        const int64_t size = field_size(walk, ir_argument(call, place));
        given = set_union(walk->terms, given, pointer.targets);
        if (may_write && is_writable(walk, pointer))
            memory_copy(walk, call, pointer, (struct value){0},
                        size ? form_of_number(walk->terms, size) : 0);
    }
    return note_unseen(walk, call, given);
}

static void call_through(struct walk *walk, LLVMValueRef call, struct value pointer,
                         const value_list *arguments, enum scope_kind kind)
{
    const struct targets targets = set_objects(walk->terms, pointer.targets);
    LLVMValueRef function =
        targets.count == 1 ? LLVMIsAFunction(walk->trace->objects.items[targets.items[0]].origin)
                           : NULL;
    if (function && !LLVMIsDeclaration(function)) {
        calls_enter(walk, call, function, arguments, kind);
        walk->path.taken = true; /* A thread that never returns does not end its starter. */
    } else {
        walk_doubt(walk, DOUBT_CALLEE);
        libraries_hand_over(walk, call, true);
    }
}

/* A loop with a dynamic schedule asks for chunks until there are none. The first is all of it. */
static struct value dispatch(struct walk *walk, LLVMValueRef call, const char *name)
{
    const struct value state =
        walk_object(walk, OBJECT_SCHEDULER, (struct object){.origin = call}, FILLED_WITH_NOTHING);
    const bool starts = ir_name_matches(name, "__kmpc_dispatch_init*");
    const uint32_t width = strchr(name, '8') ? 8 : 4;
    for (unsigned bound = 0; bound < 2; bound++) {
        const struct value kept = memory_at(walk, state, WORD * (bound + 1));
        if (starts)
            memory_store(walk, call, kept, width, walk_argument(walk, call, 4 + bound));
        else
            memory_store(walk, call, walk_argument(walk, call, 4 + bound), width,
                         memory_load(walk, kept, width));
    }
    const struct value chunks = starts ? walk_number(walk, 2) : memory_load(walk, state, WORD);
    memory_store(walk, call, state, WORD, memory_at(walk, chunks, -1));
    return chunks;
}

/* The bounds stay whole, so the step to a next chunk must lead past them. */
static void share_out(struct walk *walk, LLVMValueRef call, const char *name)
{
    enum {
        SCHEDULE_BITS = 0xff,
        STATIC_IN_CHUNKS = 33
    };
    const uint32_t width = strchr(name, '8') ? 8 : 4;
    int64_t schedule;
    if (!form_is_number(walk->terms, walk_argument(walk, call, 3).form, &schedule) ||
        (schedule & SCHEDULE_BITS) != STATIC_IN_CHUNKS)
        return;
    const struct value last = memory_load(walk, walk_argument(walk, call, 6), width);
    memory_store(walk, call, walk_argument(walk, call, 7), width, memory_at(walk, last, 1));
    walk->frame->has_chunks = true;
}

/* A task is a block that starts with pointers to its shared variables and to its code. */
static struct value make_task(struct walk *walk, LLVMValueRef call)
{
    const struct value task = variables_temporary(walk, call);
    const struct value shared =
        walk_object(walk, OBJECT_BLOCK, (struct object){.origin = call}, FILLED_WITH_NOTHING);
    memory_store(walk, call, task, WORD, shared);
    memory_store(walk, call, memory_at(walk, task, WORD), WORD, walk_argument(walk, call, 6));
    return task;
}

/* Carries out what starts or shares out threads. False for any other function. */
static bool call_threads(struct walk *walk, LLVMValueRef call, const char *name,
                         struct value *result)
{
    struct value given[] = {walk_number(walk, 0), walk_argument(walk, call, 3)};
    *result = walk_number(walk, 0);
    if (ir_name_matches(name, "pthread_create")) {
        given[0] = walk_argument(walk, call, 4);
        call_through(walk, call, given[1], &(value_list){given, 1, 0}, SCOPE_PARALLEL);
    } else if (ir_name_matches(name, "__kmpc_omp_task")) {
        call_through(walk, call, memory_load(walk, memory_at(walk, given[1], WORD), WORD),
                     &(value_list){given, 2, 0}, SCOPE_PARALLEL);
    } else if (ir_name_matches(name, "__kmpc_omp_task_alloc")) {
        *result = make_task(walk, call);
    } else if (ir_name_matches(name, "__kmpc_dispatch_init*") ||
               ir_name_matches(name, "__kmpc_dispatch_next*")) {
        *result = dispatch(walk, call, name);
    } else if (ir_name_matches(name, "__kmpc_for_static_init*")) {
        share_out(walk, call, name);
    } else if (ir_name_matches(name, "__kmpc_taskloop*")) {
        walk_doubt(walk, DOUBT_CALLEE);
        libraries_hand_over(walk, call, true);
    } else {
        return false;
    }
    return true;
}

struct value libraries_call(struct walk *walk, LLVMValueRef call, LLVMValueRef function)
{
    const char *name = function ? ir_value_name(function) : "";
    struct value result;
    if (call_threads(walk, call, name, &result))
        return result;
    if (fortran_call(walk, call, slice_of(name)))
        return walk_number(walk, 0);
    if (ir_name_matches(name, "llvm.threadlocal.address*") ||
        ir_name_matches(name, "llvm.launder.*"))
        return walk_argument(walk, call, 1);
    for (size_t at = 0; at < COUNT_OF(answers); at++)
        if (ir_name_matches(name, answers[at].name))
            return walk_number(walk, answers[at].result);

    bool may_write = true;
    for (size_t at = 0; at < COUNT_OF(readers); at++)
        may_write &= !ir_name_matches(name, readers[at]);
    const bool given_buffers = libraries_hand_over(walk, call, may_write);
    if (!function && !LLVMIsAInlineAsm(LLVMGetCalledValue(call)) && !walk_is_in_library(walk, call))
        walk_doubt(walk, DOUBT_CALLEE);
    else if (given_buffers)
        walk_doubt(walk, DOUBT_EXTERNAL);
    return walk_unknown(walk, call);
}
