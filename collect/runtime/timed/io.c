/*
 * Blocking I/O. The C library's streams make their system calls out of our sight, so their own
 * functions are timed instead, and logged only where they took long enough to have made one.
 */
#include "collect/runtime/next.h"
#include "collect/runtime/timed/calls.h"

enum {
    /* A call into the C library's buffers takes far less, and one that reaches a device more. */
    SHORTEST_BLOCKING_NS = 20 * 1000
};

/* No function here has more arguments than these, and all are integers or pointers. */
#define IO_PARAMETERS \
    uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f, uintptr_t g

typedef uintptr_t (*io_function)(IO_PARAMETERS);

/* `shown` is the name in the log, which the large-file and fortified variants share. */
#define SYSTEM_CALL(shown, symbol)                                                        \
    EXPORTED uintptr_t wrap_##symbol(IO_PARAMETERS) __asm__(#symbol);                     \
    uintptr_t wrap_##symbol(IO_PARAMETERS)                                                \
    {                                                                                     \
        static const struct call_type type = {#shown, LOG_CALL_IO, HOLDS_NOTHING};        \
        const bool logged = call_begin(&type, STACK_MARK);                                \
        const uintptr_t result = ((io_function)NEXT_NAMED(#symbol))(a, b, c, d, e, f, g); \
        if (logged)                                                                       \
            call_end(STACK_MARK);                                                         \
        return result;                                                                    \
    }

#define STREAM_CALL(shown, symbol)                                                        \
    EXPORTED uintptr_t wrap_##symbol(IO_PARAMETERS) __asm__(#symbol);                     \
    uintptr_t wrap_##symbol(IO_PARAMETERS)                                                \
    {                                                                                     \
        static const struct call_type type = {#shown, LOG_CALL_IO, HOLDS_NOTHING};        \
        const uint64_t start = runtime_now();                                             \
        const uintptr_t result = ((io_function)NEXT_NAMED(#symbol))(a, b, c, d, e, f, g); \
        call_note_if_slow(&type, STACK_MARK, start, SHORTEST_BLOCKING_NS);                \
        return result;                                                                    \
    }

SYSTEM_CALL(read, read)
SYSTEM_CALL(read, __read_chk)
SYSTEM_CALL(pread, pread)
SYSTEM_CALL(pread, pread64)
SYSTEM_CALL(pread, __pread_chk)
SYSTEM_CALL(pread, __pread64_chk)
SYSTEM_CALL(readv, readv)
SYSTEM_CALL(preadv, preadv)
SYSTEM_CALL(preadv, preadv64)
SYSTEM_CALL(preadv, preadv2)
SYSTEM_CALL(preadv, preadv64v2)
SYSTEM_CALL(write, write)
SYSTEM_CALL(pwrite, pwrite)
SYSTEM_CALL(pwrite, pwrite64)
SYSTEM_CALL(writev, writev)
SYSTEM_CALL(pwritev, pwritev)
SYSTEM_CALL(pwritev, pwritev64)
SYSTEM_CALL(pwritev, pwritev2)
SYSTEM_CALL(pwritev, pwritev64v2)
SYSTEM_CALL(recv, recv)
SYSTEM_CALL(recv, __recv_chk)
SYSTEM_CALL(recvfrom, recvfrom)
SYSTEM_CALL(recvfrom, __recvfrom_chk)
SYSTEM_CALL(recvmsg, recvmsg)
SYSTEM_CALL(send, send)
SYSTEM_CALL(sendto, sendto)
SYSTEM_CALL(sendmsg, sendmsg)
SYSTEM_CALL(sendfile, sendfile)
SYSTEM_CALL(sendfile, sendfile64)
SYSTEM_CALL(copy_file_range, copy_file_range)
SYSTEM_CALL(fsync, fsync)
SYSTEM_CALL(fdatasync, fdatasync)
SYSTEM_CALL(msync, msync)

STREAM_CALL(fread, fread)
STREAM_CALL(fread, fread_unlocked)
STREAM_CALL(fread, __fread_chk)
STREAM_CALL(fread, __fread_unlocked_chk)
STREAM_CALL(fwrite, fwrite)
STREAM_CALL(fwrite, fwrite_unlocked)
STREAM_CALL(fflush, fflush)
STREAM_CALL(fclose, fclose)
