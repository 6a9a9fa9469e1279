#include "collect/runtime/stacks/python.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "base/vec.h"
#include "collect/runtime/samples/code_map.h"
#include "collect/runtime/stacks/stack.h"

/* Null in a program without Python. */
#define OF_PYTHON extern __attribute__((weak, visibility("default")))
OF_PYTHON const char *Py_GetVersion(void);
OF_PYTHON void *PyGILState_GetThisThreadState(void);
OF_PYTHON int PyCode_Addr2Line(void *code, int offset);
OF_PYTHON char PyCode_Type[];
OF_PYTHON char python_evaluate[] __asm__("_PyEval_EvalFrameDefault");

#define LINE_TAG (UINTPTR_MAX << 56)

enum {
    OLDEST_MINOR = 6,
    LINE_BITS = 24,
    FUNCTION_BITS = 14,
    MOST_PROBES = 64,
    MOST_FRAMES = 1024,
    LONGEST_NAME = 255,
    ARENA_SIZE = 4 << 20,
    SMALLEST_PAGE = 4096,
    CHECKED_PAGES = 31,
    /* Offsets that all versions share. */
    OBJECT_TYPE = 8,
    STRING_LENGTH = 16,
    STRING_STATE = 32,
    STATE_ASCII = 1 << 6
};

/* Offsets, from the headers of each minor version for 64 bits. */
static const struct layout {
    uint8_t frame;    /* in the thread's state */
    int8_t in_cframe; /* if that is a _PyCFrame, of the frame in it; else -1 */
    uint8_t caller;   /* in a frame, as are the next two */
    uint8_t code;     /* a code object */
    uint8_t position; /* a pointer into the bytecode, or else an index */
    uint8_t step;     /* the bytes in a unit of that index; 0 for a pointer */
    uint8_t bytecode; /* in a code object, as are the next two */
    uint8_t file;     /* a string */
    uint8_t name;     /* a string */
    uint8_t texts[2]; /* in a string that is not ASCII, and in one that is */
} layouts[] = {
    {24, -1, 24, 32, 120, 1, 0, 96, 104, {72, 48}},
    {24, -1, 24, 32, 104, 1, 0, 96, 104, {72, 48}},
    {24, -1, 24, 32, 104, 1, 0, 104, 112, {72, 48}},
    {24, -1, 24, 32, 104, 1, 0, 104, 112, {72, 48}},
    {24, -1, 24, 32, 96, 2, 0, 104, 112, {72, 48}},
    {56, 8, 48, 32, 56, 0, 184, 112, 120, {72, 48}},
    {56, 0, 8, 0, 56, 0, 192, 112, 120, {56, 40}},
    {72, -1, 8, 0, 56, 0, 200, 112, 120, {56, 40}},
};

struct function {
    uint64_t key;
    _Atomic uint64_t latest; /* an offset in the bytecode, and below it its line */
    _Atomic uint32_t module; /* 0 until the log needs it */
    uint32_t name_length;
    uint32_t length;
    char text[]; /* its name, and its file */
};

atomic_bool python_is_present;
static THREAD_LOCAL bool is_main_thread;

static struct {
    const struct layout *layout;
    struct address_range interpreter;
    struct address_range evaluation;
    char *arena;
    atomic_size_t used;
    struct function *_Atomic functions[1 << FUNCTION_BITS];
} python;

void python_prepare(void)
{
    if (!Py_GetVersion || !python_evaluate || python_is_present || sizeof(void *) != 8)
        return;
    const char *version = Py_GetVersion();
    const size_t row = strtoul(version + strlen("3."), NULL, 10) - OLDEST_MINOR;
    Dl_info info;
    const ElfW(Sym) *symbol = NULL;
    if (*version != '3' || row >= COUNT_OF(layouts) ||
        !dladdr1(python_evaluate, &info, (void **)&symbol, RTLD_DL_SYMENT) || !symbol)
        return;
    const uintptr_t start = (uintptr_t)python_evaluate;
    is_main_thread = syscall(SYS_gettid) == getpid();
    python.layout = &layouts[row];
    python.evaluation = (struct address_range){start, start + symbol->st_size};
    python.interpreter = modules_range_of(start);
    python.arena = pages_reserve(ARENA_SIZE);
    python_is_present = python.arena != NULL;
}

/* A signal may come while a frame is half built, so no pointer is trusted. */
struct cursor {
    uintptr_t frame;
    size_t steps;
    uintptr_t readable[CHECKED_PAGES]; /* numbers of pages, plus 1 */
};

/* Gives 0 for memory that cannot be read. */
static uintptr_t word_at(struct cursor *cursor, uintptr_t base, size_t offset)
{
    const uintptr_t address = base + offset;
    const uintptr_t page = address / SMALLEST_PAGE + 1;
    uintptr_t *known = &cursor->readable[page % CHECKED_PAGES];
    uintptr_t word = 0;
    if (!base || address % sizeof word || (*known != page && !memory_is_readable(address)))
        return 0;
    *known = page;
    memcpy(&word, memory_at(address), sizeof word);
    return word;
}

/* Copies the end of a string as UTF-8, and returns its length. With `text` null, it only counts. */
static uint32_t copy_string(struct cursor *cursor, uintptr_t string, char *text)
{
    const uintptr_t state = word_at(cursor, string, STRING_STATE);
    const size_t width = state >> 2 & 7;
    const size_t count = word_at(cursor, string, STRING_LENGTH);
    const uintptr_t start = string + python.layout->texts[(state & STATE_ASCII) != 0];
    uint32_t length = 0;
    for (size_t at = count - MIN(count, (size_t)LONGEST_NAME); width && width <= 4 && at < count;
         at++) {
        const size_t inside = at * width % sizeof(uintptr_t);
        const uintptr_t letter = word_at(cursor, start, at * width - inside) >> 8 * inside &
                                 UINT32_MAX >> 8 * (4 - width);
        const unsigned more = letter < 0x80 ? 0 : letter < 0x800 ? 1 : letter < 0x10000 ? 2 : 3;
        for (unsigned byte = 0; text && byte <= more; byte++) {
            const uintptr_t bits = letter >> 6 * (more - byte);
            text[length + byte] = (char)(byte   ? 0x80 | (bits & 0x3f)
                                         : more ? bits | 0xff80U >> more
                                                : bits);
        }
        length += more + 1;
    }
    return length;
}

/* NULL if there is no room. */
static struct function *new_function(struct cursor *cursor, uint64_t key, uintptr_t name,
                                     uintptr_t file)
{
    const uint32_t length = copy_string(cursor, name, NULL) + copy_string(cursor, file, NULL);
    const size_t size = (sizeof(struct function) + length + 7) & ~(size_t)7;
    const size_t start = atomic_fetch_add(&python.used, size);
    if (start + size > ARENA_SIZE)
        return NULL;
    struct function *function = (struct function *)(void *)(python.arena + start);
    function->key = key;
    function->length = length;
    function->name_length = copy_string(cursor, name, function->text);
    copy_string(cursor, file, function->text + function->name_length);
    return function;
}

/* The address that stands for a frame's line; 0 for one that has no code, or has not begun. */
static uintptr_t line_of(struct cursor *cursor, uintptr_t frame)
{
    const struct layout *layout = python.layout;
    const uintptr_t code = word_at(cursor, frame, layout->code);
    const uintptr_t position = word_at(cursor, frame, layout->position);
    const uintptr_t offset = layout->step ? (uint32_t)position * (uintptr_t)layout->step
                                          : position - code - layout->bytecode;
    /* In place of its count of references, a freed object has 0 or a pointer. */
    if (word_at(cursor, code, OBJECT_TYPE) != (uintptr_t)PyCode_Type ||
        word_at(cursor, code, 0) - 1 >= UINT32_MAX || offset > INT32_MAX)
        return 0;
    const uintptr_t name = word_at(cursor, code, layout->name);
    const uintptr_t file = word_at(cursor, code, layout->file);
    const uint64_t key = hash_word(hash_word(hash_word(0, code), name), file);
    for (size_t probe = 0; probe < MOST_PROBES; probe++) {
        const size_t slot = (key + probe) % COUNT_OF(python.functions);
        struct function *function = NULL;
        if (!python.functions[slot])
            atomic_compare_exchange_strong(&python.functions[slot], &function,
                                           new_function(cursor, key, name, file));
        function = python.functions[slot];
        if (!function || function->key != key)
            continue;
        uint64_t latest = function->latest;
        if (latest >> LINE_BITS != offset + 1) {
            const int line = PyCode_Addr2Line(memory_at(code), (int)offset);
            latest = (offset + 1) << LINE_BITS | (uint64_t)MAX(line, 0) % (1 << (LINE_BITS - 1));
            function->latest = latest;
        }
        /* Like a return address, it is one past its place. */
        return (LINE_TAG | slot << LINE_BITS | latest % (1 << LINE_BITS)) + 1;
    }
    return 0;
}

/* From the inside; 0 at the end. The cursor starts zeroed. */
static uintptr_t next_frame(struct cursor *cursor)
{
    const struct layout *layout = python.layout;
    if (cursor->steps++)
        return cursor->frame =
                   cursor->steps < MOST_FRAMES ? word_at(cursor, cursor->frame, layout->caller) : 0;
    cursor->frame = word_at(cursor, (uintptr_t)PyGILState_GetThisThreadState(), layout->frame);
    if (layout->in_cframe >= 0)
        cursor->frame = word_at(cursor, cursor->frame, (size_t)layout->in_cframe);
    return cursor->frame;
}

static uintptr_t next_line(struct cursor *cursor)
{
    uintptr_t line = 0;
    while (!line && next_frame(cursor))
        line = line_of(cursor, cursor->frame);
    return line;
}

uintptr_t python_digest(void)
{
    /* Each check is a system call. No other thread frees the main thread's frames, so its checks
     * are kept. */
    static struct cursor of_main_thread;
    struct cursor fresh = {0};
    struct cursor *cursor = is_main_thread ? &of_main_thread : &fresh;
    uintptr_t digest = 0;
    for (cursor->steps = 0; next_frame(cursor);)
        digest = hash_word(hash_word(digest, word_at(cursor, cursor->frame, python.layout->code)),
                           (uint32_t)word_at(cursor, cursor->frame, python.layout->position));
    return digest;
}

size_t python_splice(uintptr_t *frames, size_t count)
{
    size_t first = count;
    size_t last = 0;
    for (size_t at = 0; python_is_present && at < count; at++) {
        if (range_holds(python.evaluation, frames[at])) {
            first = MIN(first, at);
            last = at;
        }
    }
    struct cursor cursor = {0};
    uintptr_t line = first < count ? next_line(&cursor) : 0;
    if (!line)
        return count;

    uintptr_t spliced[MAX_DEPTH];
    size_t length = 0;
    for (size_t at = 0; at < first; at++)
        if (!range_holds(python.interpreter, frames[at]))
            spliced[length++] = frames[at];
    for (; line && length < MAX_DEPTH; line = next_line(&cursor))
        length = stack_add_folded(spliced, length, line);
    /* A full stack has lost its outer end, so its last frames lie between two of Python's. */
    for (size_t at = last + 1; count < MAX_DEPTH && at < count && length < MAX_DEPTH; at++)
        spliced[length++] = frames[at];
    memcpy(frames, spliced, length * sizeof *frames);
    return length;
}

bool python_locate(uintptr_t address, struct code_place *place)
{
    const size_t slot = (address ^ LINE_TAG) >> LINE_BITS;
    struct function *function = slot < COUNT_OF(python.functions) ? python.functions[slot] : NULL;
    if (!function)
        return false;
    if (!function->module)
        function->module = modules_log_function((struct slice){function->text, function->length},
                                                function->name_length);
    *place = (struct code_place){function->module, address % (1 << LINE_BITS)};
    return true;
}

void python_forget(void)
{
    for (size_t at = 0; python_is_present && at < COUNT_OF(python.functions); at++)
        if (python.functions[at])
            python.functions[at]->module = 0;
}
