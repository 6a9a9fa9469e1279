/* I/O: the system calls on each file, and the time that libraries spend around them. */
#ifndef COLLECT_RUNTIME_TIMED_IO_H
#define COLLECT_RUNTIME_TIMED_IO_H

#include "collect/runtime/usage/files.h"

/* The C library's streams make their system calls past any wrapper. This routes them to ours. */
void io_watch_streams(void);

/* A library's call that is being timed for a file, such as fprintf() or MPI_File_write(). */
struct io_span {
    uint64_t start;
    uint64_t system_time; /* the thread's, at the start */
};

/* Until io_span_end(), the thread's system calls count even inside a library's timed call. */
struct io_span io_span_begin(void);

/* The file of the thread's last system call since io_span_begin(), or NULL. */
struct file *io_span_file(void);

/* Adds its time outside system calls to a file, for `calls` calls like it. Inside the runtime. */
void io_span_end(struct thread *thread, struct io_span span, struct file *file, unsigned calls);

/*
 * formatted.c: a stack, from the inside, may be within fprintf() or a Fortran WRITE, whose frames
 * have no names. This replaces those by one for the function that was called, and gives the new
 * count. A signal handler may call it.
 */
size_t io_name_formatting(uintptr_t *frames, size_t count);

#endif
