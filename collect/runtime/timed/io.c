/*
 * Blocking I/O. The C library's streams make their system calls out of our sight, so their own
 * functions are timed instead, and logged only where they took long enough to have made one.
 */
#undef _FORTIFY_SOURCE   /* It defines some of these functions inline. */
#undef _FILE_OFFSET_BITS /* It renames some. */
#include <stdio.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include "collect/runtime/next.h"
#include "collect/runtime/timed/calls.h"

enum {
    /* A call into the C library's buffers takes far less, and one that reaches a device more. */
    SHORTEST_BLOCKING_NS = 20 * 1000
};

/* The bodies of wrappers. `shown` is the name in the log. */
#define SYSTEM_CALL(shown, function, ...)                                         \
    static const struct call_type type = {shown, LOG_CALL_IO, HOLDS_NOTHING};     \
    const bool logged = call_begin(&type, STACK_MARK);                            \
    const __typeof__(function(__VA_ARGS__)) result = NEXT(function)(__VA_ARGS__); \
    if (logged)                                                                   \
        call_end(STACK_MARK);                                                     \
    return result

#define STREAM_CALL(function, ...)                                                \
    static const struct call_type type = {#function, LOG_CALL_IO, HOLDS_NOTHING}; \
    const uint64_t start = runtime_now();                                         \
    const __typeof__(function(__VA_ARGS__)) result = NEXT(function)(__VA_ARGS__); \
    call_note_if_slow(&type, STACK_MARK, start, SHORTEST_BLOCKING_NS);            \
    return result

EXPORTED ssize_t read(int descriptor, void *data, size_t size)
{
    SYSTEM_CALL("read", read, descriptor, data, size);
}

EXPORTED ssize_t write(int descriptor, const void *data, size_t size)
{
    SYSTEM_CALL("write", write, descriptor, data, size);
}

EXPORTED ssize_t pread(int descriptor, void *data, size_t size, off_t offset)
{
    SYSTEM_CALL("pread", pread, descriptor, data, size, offset);
}

EXPORTED ssize_t pread64(int descriptor, void *data, size_t size, off64_t offset)
{
    SYSTEM_CALL("pread", pread64, descriptor, data, size, offset);
}

EXPORTED ssize_t pwrite(int descriptor, const void *data, size_t size, off_t offset)
{
    SYSTEM_CALL("pwrite", pwrite, descriptor, data, size, offset);
}

EXPORTED ssize_t pwrite64(int descriptor, const void *data, size_t size, off64_t offset)
{
    SYSTEM_CALL("pwrite", pwrite64, descriptor, data, size, offset);
}

EXPORTED ssize_t readv(int descriptor, const struct iovec *parts, int count)
{
    SYSTEM_CALL("readv", readv, descriptor, parts, count);
}

EXPORTED ssize_t writev(int descriptor, const struct iovec *parts, int count)
{
    SYSTEM_CALL("writev", writev, descriptor, parts, count);
}

EXPORTED ssize_t recv(int socket, void *data, size_t size, int flags)
{
    SYSTEM_CALL("recv", recv, socket, data, size, flags);
}

EXPORTED ssize_t send(int socket, const void *data, size_t size, int flags)
{
    SYSTEM_CALL("send", send, socket, data, size, flags);
}

EXPORTED int fsync(int descriptor)
{
    SYSTEM_CALL("fsync", fsync, descriptor);
}

EXPORTED int fdatasync(int descriptor)
{
    SYSTEM_CALL("fdatasync", fdatasync, descriptor);
}

EXPORTED size_t fread(void *restrict data, size_t size, size_t count, FILE *restrict stream)
{
    STREAM_CALL(fread, data, size, count, stream);
}

EXPORTED size_t fwrite(const void *restrict data, size_t size, size_t count, FILE *restrict stream)
{
    STREAM_CALL(fwrite, data, size, count, stream);
}

EXPORTED int fflush(FILE *stream)
{
    STREAM_CALL(fflush, stream);
}

EXPORTED int fclose(FILE *stream)
{
    STREAM_CALL(fclose, stream);
}
