/* The system calls on files. Each is a timed call, and counts for its file. */
#include "collect/runtime/timed/io.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/vec.h"
#include "collect/runtime/linking/dynamic.h"
#include "collect/runtime/next.h"
#include "collect/runtime/timed/calls.h"

enum {
    /* A call that stands for several may have lost its processor, which the others did not. */
    LONGEST_TYPICAL_CALL_NS = 100 * 1000,
    LONGEST_CLOCK_READING_NS = 2000,
    STREAM_FUNCTIONS = 21, /* the words of glibc's struct _IO_jump_t */
    NO_WORD = -1
};

enum action {
    READS,
    WRITES,
    SENDS_FILE, /* from the descriptor in word 1 to that in word 0 */
    COPIES,     /* from that in word 0 to that in word 2 */
    SYNCS,

    /* The child of a fork makes these before it execs, so they do not start its log. */
    OPENS,
    STATS,
    ALTERS,
    CLOSES
};

/* No function here has more arguments than these, and all are integers or pointers. */
#define IO_PARAMETERS \
    uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f, uintptr_t g

typedef uintptr_t (*io_function)(IO_PARAMETERS);

struct io_type {
    struct call_type call;
    enum action action;
    int descriptor; /* the word that has it; with a path, that of its folder */
    int path;
    bool of_stream; /* a FILE stands for each descriptor */
};

static THREAD_LOCAL struct {
    uint64_t system_time;
    bool is_in_span;
    struct file *last_file;
} own;

static int descriptor_in(const struct io_type *type, uintptr_t word)
{
    if (!type->of_stream)
        return (int)word;
    return word ? fileno_unlocked((FILE *)memory_at(word)) : -1;
}

/* Counts what is special to the call's action, and gives its file. */
static struct file *count_outcome(const struct io_type *type, const uintptr_t *words,
                                  uintptr_t result, int failure)
{
    const int descriptor =
        type->descriptor == NO_WORD ? AT_FDCWD : descriptor_in(type, words[type->descriptor]);
    const int opened = type->action == OPENS ? descriptor_in(type, result) : -1;
    const char *path = type->path == NO_WORD ? NULL : memory_at(words[type->path]);
    if (path && failure == EFAULT && (type->of_stream ? !result : (int)result < 0))
        return NULL;
    struct file *file = path && *path
                            ? files_at(type->of_stream ? AT_FDCWD : descriptor, path, opened >= 0)
                            : files_of_descriptor(descriptor);
    const uint64_t bytes = (ssize_t)result > 0 ? result : 0;
    switch (type->action) {
    case READS:
        files_add(file, LOG_FILE_READ_BYTES, bytes);
        break;
    case WRITES:
        files_add(file, LOG_FILE_WRITTEN_BYTES, bytes);
        break;
    case SENDS_FILE:
    case COPIES:
        files_add(file, LOG_FILE_WRITTEN_BYTES, bytes);
        files_add(files_of_descriptor((int)words[type->action == SENDS_FILE]), LOG_FILE_READ_BYTES,
                  bytes);
        break;
    case OPENS:
        files_add(file, LOG_FILE_OPENS, 1);
        files_set_descriptor(opened, file);
        break;
    case STATS:
        files_add(file, LOG_FILE_STATS, 1);
        break;
    default:
        break;
    }
    return file;
}

struct io_call {
    uint64_t start;
    frame_id frame;
    bool is_logged;
    bool is_counted;
    struct file *closed;
};

/* What MPI reads and writes for itself, inside its calls or on its threads, does not count. */
static struct io_call begin(const struct io_type *type, const uintptr_t *words,
                            uintptr_t stack_mark)
{
    struct io_call call = {0};
    if (type->action == CLOSES) {
        const int descriptor = descriptor_in(type, words[0]);
        call.closed = files_known_as(descriptor);
        if (!call.closed)
            return call;
        files_set_descriptor(descriptor, NULL);
    }
    struct thread *thread = type->action < OPENS || files_are_counted() ? runtime_enter() : NULL;
    if (!thread)
        return call;
    /* Python counts its threads through a stream. */
    if (!type->of_stream)
        runtime_resume_writer();
    /* The streams are flushed after the process's last handler. */
    const bool is_late = runtime_has_ended();
    call.is_logged = !is_late && calls_begin(thread, &type->call, stack_mark, 0);
    call.is_counted = call.is_logged || ((is_late || own.is_in_span) && files_are_counted());
    if (thread->call_count)
        call.frame = thread->calls[thread->call_count - 1].frame;
    call.start = runtime_now();
    runtime_leave(thread);
    return call;
}

__attribute__((noinline)) static uintptr_t intercept(const struct io_type *type, any_function real,
                                                     const uintptr_t *words)
{
    const struct io_call call = begin(type, words, STACK_MARK);
    const uintptr_t result =
        ((io_function)real)(words[0], words[1], words[2], words[3], words[4], words[5], words[6]);
    struct thread *thread = call.is_counted ? runtime_enter() : NULL;
    if (!thread)
        return result;
    const uint64_t end = runtime_now();
    if (call.is_logged)
        calls_return_to(thread, STACK_MARK);
    struct file *file =
        call.closed ? call.closed : count_outcome(type, words, result, thread->program_errno);
    files_note_call(file, thread, call.frame, call.start, end);
    files_add(file, LOG_FILE_CALLS, 1);
    files_add(file, LOG_FILE_SYSTEM_TIME, end - call.start);
    own.system_time += end - call.start;
    own.last_file = file;
    runtime_leave(thread);
    return result;
}

/* Spans */

/* The start is put off by one reading of the clock, which the span would otherwise include. */
struct io_span io_span_begin(void)
{
    own.is_in_span = true;
    own.last_file = NULL;
    const uint64_t before = runtime_now();
    const uint64_t now = runtime_now();
    return (struct io_span){now + MIN(now - before, LONGEST_CLOCK_READING_NS), own.system_time};
}

struct file *io_span_file(void)
{
    return own.last_file;
}

void io_span_end(struct thread *thread, struct io_span span, struct file *file, unsigned calls)
{
    const uint64_t end = MAX(runtime_now(), span.start);
    const uint64_t length = end - span.start;
    const uint64_t time = length - MIN(length, own.system_time - span.system_time);
    own.is_in_span = false;
    files_note_call(file, thread, 0, span.start, end);
    files_add(file, LOG_FILE_LIBRARY_TIME, time + (calls - 1) * MIN(time, LONGEST_TYPICAL_CALL_NS));
}

/* Wrappers. `shown` is the name in the log, which the large-file and fortified variants share. */

/* The real function does not get the first `skipped` arguments. */
#define DEFINE_WRAPPER(wrapper, shown, real, skipped, content, ...)                       \
    uintptr_t wrapper(IO_PARAMETERS)                                                      \
    {                                                                                     \
        static const struct io_type type = {{#shown, LOG_CALL_IO, content}, __VA_ARGS__}; \
        const uintptr_t words[] = {a, b, c, d, e, f, g, 0};                               \
        return intercept(&type, NEXT_NAMED(#real), words + (skipped));                    \
    }

#define EXPORT_AS(symbol) EXPORTED uintptr_t wrap_##symbol(IO_PARAMETERS) __asm__(#symbol);

#define WRAP(shown, symbol, action, descriptor, path) \
    EXPORT_AS(symbol)                                 \
    DEFINE_WRAPPER(wrap_##symbol, shown, symbol, 0, HOLDS_NOTHING, action, descriptor, path, false)

#define ON_DESCRIPTOR(shown, symbol, action) WRAP(shown, symbol, action, 0, NO_WORD)
#define ON_PATH(shown, symbol, action) WRAP(shown, symbol, action, NO_WORD, 0)
#define IN_FOLDER(shown, symbol, action) WRAP(shown, symbol, action, 0, 1)

/* A function with its large-file variant. */
#define BOTH(WRAPPER, name, action) WRAPPER(name, name, action) WRAPPER(name, name##64, action)

/* clang-format off */
ON_DESCRIPTOR(read, read, READS)
ON_DESCRIPTOR(read, __read_chk, READS)
BOTH(ON_DESCRIPTOR, pread, READS)
ON_DESCRIPTOR(pread, __pread_chk, READS)
ON_DESCRIPTOR(pread, __pread64_chk, READS)
ON_DESCRIPTOR(readv, readv, READS)
BOTH(ON_DESCRIPTOR, preadv, READS)
ON_DESCRIPTOR(preadv, preadv2, READS)
ON_DESCRIPTOR(preadv, preadv64v2, READS)
ON_DESCRIPTOR(recv, recv, READS)
ON_DESCRIPTOR(recv, __recv_chk, READS)
ON_DESCRIPTOR(recvfrom, recvfrom, READS)
ON_DESCRIPTOR(recvfrom, __recvfrom_chk, READS)
ON_DESCRIPTOR(recvmsg, recvmsg, READS)

ON_DESCRIPTOR(write, write, WRITES)
BOTH(ON_DESCRIPTOR, pwrite, WRITES)
ON_DESCRIPTOR(writev, writev, WRITES)
BOTH(ON_DESCRIPTOR, pwritev, WRITES)
ON_DESCRIPTOR(pwritev, pwritev2, WRITES)
ON_DESCRIPTOR(pwritev, pwritev64v2, WRITES)
ON_DESCRIPTOR(send, send, WRITES)
ON_DESCRIPTOR(sendto, sendto, WRITES)
ON_DESCRIPTOR(sendmsg, sendmsg, WRITES)
BOTH(ON_DESCRIPTOR, sendfile, SENDS_FILE)
WRAP(copy_file_range, copy_file_range, COPIES, 2, NO_WORD)

ON_DESCRIPTOR(fsync, fsync, SYNCS)
ON_DESCRIPTOR(fdatasync, fdatasync, SYNCS)
WRAP(msync, msync, SYNCS, NO_WORD, NO_WORD)

BOTH(ON_PATH, open, OPENS)
ON_PATH(open, __open_2, OPENS)
ON_PATH(open, __open64_2, OPENS)
BOTH(ON_PATH, creat, OPENS)
BOTH(IN_FOLDER, openat, OPENS)
IN_FOLDER(openat, __openat_2, OPENS)
IN_FOLDER(openat, __openat64_2, OPENS)
ON_DESCRIPTOR(close, close, CLOSES)

ON_PATH(access, access, STATS)
IN_FOLDER(faccessat, faccessat, STATS)
IN_FOLDER(statx, statx, STATS)

ON_PATH(mkdir, mkdir, ALTERS)
ON_PATH(rename, rename, ALTERS)
ON_PATH(unlink, remove, ALTERS)
ON_PATH(unlink, unlink, ALTERS)
IN_FOLDER(unlinkat, unlinkat, ALTERS)
BOTH(ON_DESCRIPTOR, ftruncate, ALTERS)

/* Code that was built before glibc 2.33 calls stat() by another name, with a version first. */
#if __GLIBC_PREREQ(2, 33)
#define STAT(shown, symbol, former, descriptor, path) \
    WRAP(shown, symbol, STATS, descriptor, path) \
    EXPORT_AS(former) \
    DEFINE_WRAPPER(wrap_##former, shown, symbol, 1, HOLDS_NOTHING, STATS, descriptor, path, false)
#else
#define STAT(shown, symbol, former, descriptor, path) \
    WRAP(shown, former, STATS, descriptor == NO_WORD ? NO_WORD : 1, \
         path == NO_WORD ? NO_WORD : path + 1)
#endif
#define STATS_OF(name, former, descriptor, path) \
    STAT(name, name, former, descriptor, path) STAT(name, name##64, former##64, descriptor, path)

STATS_OF(stat, __xstat, NO_WORD, 0)
STATS_OF(lstat, __lxstat, NO_WORD, 0)
STATS_OF(fstat, __fxstat, 0, NO_WORD)
STATS_OF(fstatat, __fxstatat, 0, 1)

#define OPENS_STREAM(shown, symbol, unused) \
    EXPORT_AS(symbol) \
    DEFINE_WRAPPER(wrap_##symbol, shown, symbol, 0, HOLDS_LIBRARY_CODE, OPENS, NO_WORD, 0, true)

BOTH(OPENS_STREAM, fopen, )
BOTH(OPENS_STREAM, freopen, )

#define BELOW_STREAM(name, action) \
    static DEFINE_WRAPPER(stream_##name, name, _IO_file_##name, 0, HOLDS_NOTHING, action, 0, \
                          NO_WORD, true)

BELOW_STREAM(read, READS)
BELOW_STREAM(write, WRITES)
BELOW_STREAM(close, CLOSES)

/* The other ways for a descriptor to go. The next file at its number is then looked up. */
#define FEW_PARAMETERS uintptr_t a, uintptr_t b, uintptr_t c
#define FORGETS(symbol, first, last) \
    EXPORTED uintptr_t wrap_##symbol(FEW_PARAMETERS) __asm__(#symbol); \
    uintptr_t wrap_##symbol(FEW_PARAMETERS) \
    { \
        files_close_descriptors((unsigned)(first), (unsigned)(last)); \
        return ((uintptr_t (*)(FEW_PARAMETERS))NEXT_NAMED(#symbol))(a, b, c); \
    }

FORGETS(dup2, b, b)
FORGETS(dup3, b, b)
FORGETS(pclose, fileno_unlocked((FILE *)memory_at(a)), fileno_unlocked((FILE *)memory_at(a)))
FORGETS(closedir, a ? dirfd((DIR *)memory_at(a)) : -1, a ? dirfd((DIR *)memory_at(a)) : -1)
#if __GLIBC_PREREQ(2, 34)
FORGETS(close_range, a, b)
FORGETS(closefrom, a, UINT_MAX)
#endif
/* clang-format on */

/* glibc exports the tables of functions by which its streams work, and those functions. */
void io_watch_streams(void)
{
    static const char *const tables[] = {"_IO_file_jumps", "_IO_wfile_jumps"};
    const struct {
        any_function real;
        io_function wrapper;
    } routes[] = {{next_function_named("_IO_file_read"), stream_read},
                  {next_function_named("_IO_file_write"), stream_write},
                  {next_function_named("_IO_file_close"), stream_close}};
    const struct dynamic library = dynamic_at((uintptr_t)routes[0].real);
    for (size_t table = 0; table < COUNT_OF(tables) && files_are_counted(); table++) {
        uintptr_t *words = (uintptr_t *)memory_at(dynamic_find(&library, tables[table]));
        for (size_t at = 0; words && at < STREAM_FUNCTIONS; at++)
            for (size_t route = 0; route < COUNT_OF(routes); route++)
                if (words[at] && words[at] == (uintptr_t)routes[route].real)
                    dynamic_rebind(&library, &words[at], (uintptr_t)routes[route].wrapper);
    }
}
