/* Models of external functions. OpenMP is interpreted as one thread that does all the work. */
#include "base/alloc.h"
#include "collect/llvm/extract/interpreter.h"

enum {
    DEEPEST_REACH = 2, /* pointers that external code is assumed to follow from an argument */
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

/* These only read through their arguments. */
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

/* Marks the objects as escaped. Returns whether any of them is a buffer. */
static bool note_unseen(struct interpreter *interp, LLVMValueRef call, set_id set)
{
    struct domain *domain = interp->domain;
    for (int depth = 0; depth < DEEPEST_REACH; depth++) {
        const struct targets reached = set_objects(domain, set);
        for (size_t at = 0; at < reached.count; at++)
            set = set_union(
                domain, set,
                cells_pointers_in(&interp->environment, &interp->path.memory, reached.items[at]));
    }
    const struct targets all = set_objects(domain, set);
    bool any = false;
    for (size_t at = 0; at < all.count; at++) {
        if (interp->trace->objects.items[all.items[at]].storage != STORAGE_OTHER) {
            interp_note(interp, call,
                        (struct event){.kind = EVENT_UNSEEN, .object = all.items[at]});
            any = true;
        }
    }
    return any;
}

/* The bytes of the field whose address an argument is, or 0 if it is no such thing. */
static int64_t field_size(const struct interpreter *interp, LLVMValueRef address)
{
    address = ir_strip_casts(address);
    int64_t index;
    if (ir_opcode(address) != LLVMGetElementPtr || LLVMGetNumOperands(address) != 3 ||
        LLVMGetTypeKind(LLVMGetGEPSourceElementType(address)) != LLVMStructTypeKind ||
        !ir_constant(LLVMGetOperand(address, 2), &index))
        return 0;
    LLVMTypeRef type =
        LLVMStructGetTypeAtIndex(LLVMGetGEPSourceElementType(address), (unsigned)index);
    return ir_size_of(interp->module, type);
}

static bool is_writable(const struct interpreter *interp, struct value pointer)
{
    const struct targets targets = set_objects(interp->domain, pointer.targets);
    LLVMValueRef origin =
        targets.count ? interp->trace->objects.items[targets.items[0]].origin : NULL;
    return origin && !LLVMIsAFunction(origin) &&
           !(LLVMIsAGlobalVariable(origin) &&
             (LLVMIsGlobalConstant(origin) || LLVMIsDeclaration(origin)));
}

bool libraries_note_escape(struct interpreter *interp, LLVMValueRef call, bool may_write)
{
    set_id given = 0;
    for (unsigned place = 1; ir_argument(call, place); place++) {
        const struct value pointer = interp_argument(interp, call, place);
        const int64_t size = field_size(interp, ir_argument(call, place));
        given = set_union(interp->domain, given, pointer.targets);
        if (may_write && is_writable(interp, pointer))
            memory_copy(interp, call, pointer, (struct value){0},
                        size ? expr_of_number(interp->domain, size) : 0);
    }
    return note_unseen(interp, call, given);
}

static void call_through(struct interpreter *interp, LLVMValueRef call, struct value pointer,
                         const value_list *arguments, enum scope_kind kind)
{
    const struct targets targets = set_objects(interp->domain, pointer.targets);
    LLVMValueRef function =
        targets.count == 1 ? LLVMIsAFunction(interp->trace->objects.items[targets.items[0]].origin)
                           : NULL;
    if (function && !LLVMIsDeclaration(function)) {
        calls_enter(interp, call, function, arguments, kind);
        interp->path.taken = true; /* The creator continues even if the thread never returns. */
    } else {
        interp_caveat(interp, CAVEAT_CALLEE);
        libraries_note_escape(interp, call, true);
    }
}

/* A dynamic schedule asks for chunks until there are none. The first is the whole loop. */
static struct value dispatch(struct interpreter *interp, LLVMValueRef call, const char *name)
{
    const struct value state = interp_object(interp, OBJECT_SCHEDULER,
                                             (struct object){.origin = call}, FILLED_WITH_NOTHING);
    const bool starts = ir_name_matches(name, "__kmpc_dispatch_init*");
    const uint32_t width = strchr(name, '8') ? 8 : 4;
    for (unsigned bound = 0; bound < 2; bound++) {
        const struct value kept = memory_at(interp, state, WORD * (bound + 1));
        if (starts)
            memory_store(interp, call, kept, width, interp_argument(interp, call, 4 + bound));
        else
            memory_store(interp, call, interp_argument(interp, call, 4 + bound), width,
                         memory_load(interp, kept, width));
    }
    const struct value chunks =
        starts ? interp_number(interp, 2) : memory_load(interp, state, WORD);
    memory_store(interp, call, state, WORD, memory_at(interp, chunks, -1));
    return chunks;
}

/* A chunked static schedule: the bounds stay whole, so the stride must lead past them. */
static void init_static_schedule(struct interpreter *interp, LLVMValueRef call, const char *name)
{
    enum {
        SCHEDULE_BITS = 0xff,
        STATIC_IN_CHUNKS = 33
    };
    const uint32_t width = strchr(name, '8') ? 8 : 4;
    int64_t schedule;
    if (!expr_is_number(interp->domain, interp_argument(interp, call, 3).expr, &schedule) ||
        (schedule & SCHEDULE_BITS) != STATIC_IN_CHUNKS)
        return;
    const struct value last = memory_load(interp, interp_argument(interp, call, 6), width);
    memory_store(interp, call, interp_argument(interp, call, 7), width, memory_at(interp, last, 1));
    interp->frame->has_chunks = true;
}

/* A task is a block that starts with pointers to its shared variables and to its code. */
static struct value make_task(struct interpreter *interp, LLVMValueRef call)
{
    const struct value task = variables_temporary(interp, call);
    const struct value shared =
        interp_object(interp, OBJECT_BLOCK, (struct object){.origin = call}, FILLED_WITH_NOTHING);
    memory_store(interp, call, task, WORD, shared);
    memory_store(interp, call, memory_at(interp, task, WORD), WORD,
                 interp_argument(interp, call, 6));
    return task;
}

/* Models the functions that start threads or share work. False for any other function. */
static bool call_threads(struct interpreter *interp, LLVMValueRef call, const char *name,
                         struct value *result)
{
    struct value given[] = {interp_number(interp, 0), interp_argument(interp, call, 3)};
    *result = interp_number(interp, 0);
    if (ir_name_matches(name, "pthread_create")) {
        given[0] = interp_argument(interp, call, 4);
        call_through(interp, call, given[1], &(value_list){given, 1, 0}, SCOPE_PARALLEL);
    } else if (ir_name_matches(name, "__kmpc_omp_task")) {
        call_through(interp, call, memory_load(interp, memory_at(interp, given[1], WORD), WORD),
                     &(value_list){given, 2, 0}, SCOPE_PARALLEL);
    } else if (ir_name_matches(name, "__kmpc_omp_task_alloc")) {
        *result = make_task(interp, call);
    } else if (ir_name_matches(name, "__kmpc_dispatch_init*") ||
               ir_name_matches(name, "__kmpc_dispatch_next*")) {
        *result = dispatch(interp, call, name);
    } else if (ir_name_matches(name, "__kmpc_for_static_init*")) {
        init_static_schedule(interp, call, name);
    } else if (ir_name_matches(name, "__kmpc_taskloop*")) {
        interp_caveat(interp, CAVEAT_CALLEE);
        libraries_note_escape(interp, call, true);
    } else {
        return false;
    }
    return true;
}

struct value libraries_call(struct interpreter *interp, LLVMValueRef call, LLVMValueRef function)
{
    const char *name = function ? ir_value_name(function) : "";
    struct value result;
    if (call_threads(interp, call, name, &result))
        return result;
    if (fortran_call(interp, call, slice_of(name)))
        return interp_number(interp, 0);
    if (ir_name_matches(name, "llvm.threadlocal.address*") ||
        ir_name_matches(name, "llvm.launder.*"))
        return interp_argument(interp, call, 1);
    for (size_t at = 0; at < COUNT_OF(answers); at++)
        if (ir_name_matches(name, answers[at].name))
            return interp_number(interp, answers[at].result);

    bool may_write = true;
    for (size_t at = 0; at < COUNT_OF(readers); at++)
        may_write &= !ir_name_matches(name, readers[at]);
    const bool given_buffers = libraries_note_escape(interp, call, may_write);
    if (!function && !LLVMIsAInlineAsm(LLVMGetCalledValue(call)) &&
        !interp_is_in_library(interp, call))
        interp_caveat(interp, CAVEAT_CALLEE);
    else if (given_buffers)
        interp_caveat(interp, CAVEAT_EXTERNAL);
    return interp_unknown(interp, call);
}
