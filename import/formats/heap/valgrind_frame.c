/*
 * Without --fullpath-after, Valgrind gives a source file no folder and does not name its module.
 * Even with it, the C library's folders are relative. So runtime frames must also be recognised by
 * their base names.
 */
#include "import/formats/heap/valgrind_frame.h"

enum {
    /* Valgrind loads the program below this address, and libraries above it. */
    FIRST_LIBRARY_ADDRESS = 0x4000000
};

static bool is_standard_header(struct slice file)
{
    static const char *const headers[] = {"stl_",
                                          "new_allocator.h",
                                          "alloc_traits.h",
                                          "allocator.h",
                                          "allocated_ptr.h",
                                          "basic_string.",
                                          "vector.tcc",
                                          "deque.tcc",
                                          "list.tcc",
                                          "unique_ptr.h",
                                          "shared_ptr",
                                          "hashtable.h",
                                          "hashtable_policy.h",
                                          "unordered_map.h",
                                          "unordered_set.h",
                                          "std_function.h",
                                          "std_thread.h",
                                          "invoke.h",
                                          "valarray",
                                          NULL};
    return slice_starts_with_any(file, headers);
}

static bool is_in_c_library(const struct call_frame *frame)
{
    static const char *const files[] = {
        "dl-",        "rtld.c",       "reg-",       "printf",    "fprintf.c",   "vfprintf",
        "asprintf.c", "vasprintf.c",  "iofopen.c",  "ioputs.c",  "iofwrite.c",  "iofread.c",
        "iofgets.c",  "iogetdelim.c", "strdup.c",   "strndup.c", "mmap64.c",    "brk.c",
        "sbrk.c",     "malloc.c",     "morecore.c", "arena.c",   "setlocale.c", "allocatestack.c",
        "pthread_",   "clone",        "dlopen.c",   "dlerror.c", "exit.c",      "cxa_",
        NULL};
    /* gfortran names the procedures of a module __module_MOD_procedure. */
    const bool reserved_name =
        slice_starts_with(frame->function, "_") && !slice_find(frame->function, "_MOD_");
    return frame->address >= FIRST_LIBRARY_ADDRESS &&
           (reserved_name || slice_find(frame->function, "@GLIBC") ||
            slice_starts_with_any(slice_after_last(frame->file, '/'), files));
}

/* Takes ":NUMBER" from the end. */
static bool take_last_number(struct slice *text, uint64_t *number)
{
    const char *colon = memrchr(text->data, ':', text->length);
    if (!colon)
        return false;
    const size_t before = (size_t)(colon - text->data);
    struct slice digits = slice_after(*text, before + 1);
    uint64_t value;
    if (!slice_take_decimal(&digits, &value) || digits.length)
        return false;
    *number = value;
    text->length = before;
    return true;
}

/* The offset of the bracket that the last byte closes, or 0. Names and paths hold brackets too. */
static size_t last_group(struct slice text)
{
    size_t depth = 0;
    for (size_t at = text.length; slice_ends_with(text, ")") && at-- > 0;) {
        depth += text.data[at] == ')';
        if (text.data[at] == '(' && --depth == 0)
            return at;
    }
    return 0;
}

/* Moves the location, if there is one, from the end of the function's name into its own fields. */
static void split_location(struct call_frame *frame)
{
    const struct slice text = frame->function;
    const size_t open = last_group(text);
    if (open == 0 || text.data[open - 1] != ' ')
        return;
    struct slice location = {text.data + open + 1, text.length - open - 2};
    if (slice_take_prefix(&location, "in ") || slice_take_prefix(&location, "within ")) {
        frame->module = location;
    } else if (take_last_number(&location, &frame->line)) {
        take_last_number(&location, &frame->line); /* Rust's last number is the column. */
        frame->file = location;
    } else {
        return;
    }
    frame->function.length = open - 1;
}

struct call valgrind_frame_read(struct sink *sink, struct slice text)
{
    struct call_frame frame = {.function = text, .file = slice_of(""), .module = slice_of("")};
    if (slice_take_prefix(&text, "0x") && slice_take_hex(&text, &frame.address) &&
        slice_take_prefix(&text, ": "))
        frame.function = text;
    split_location(&frame);
    if (slice_find(frame.module, "/vgpreload_") || slice_find(frame.file, "vg_replace_"))
        return (struct call){0};

    if (slice_is(frame.function, "???"))
        frame.function.length = 0;
    /* Past the outermost frame, Valgrind misreads stack contents as return addresses. */
    const bool is_stray = !frame.function.length && !frame.module.length && !frame.file.length;
    frame.in_runtime = is_stray || slice_is(frame.function, "(below main)") ||
                       is_standard_header(frame.file) ||
                       (!frame.module.length && is_in_c_library(&frame));
    return call_of_frame(sink, &frame);
}
