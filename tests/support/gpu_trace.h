/* Traces in the shape of PyTorch's, which a test puts together. Times are in microseconds. */
#ifndef TESTS_SUPPORT_GPU_TRACE_H
#define TESTS_SUPPORT_GPU_TRACE_H

#include "base/vec.h"
#include "tests/support/test.h"

#define NCCL_KERNEL "ncclDevKernel_AllReduce_Sum_f32_RING_LL"

enum {
    US = 1000,
    HOST_PID = 100,
    MAIN_THREAD = 1,
    MAIN_STREAM = 7
};

/* A zeroed one is empty, and of rank 0. */
struct gpu_trace {
    struct bytes events;
    int rank;
    int thread;      /* of the scopes that follow; 0 for the main one */
    int correlation; /* of the last launch */
};

/* `args` are the members of an object, with ' for ". */
void trace_event(struct gpu_trace *trace, const char *category, const char *name, int pid, int tid,
                 int start, int end, const char *args);

void trace_scope(struct gpu_trace *trace, const char *name, int start, int end);
void trace_step(struct gpu_trace *trace, int number, int start, int end);

/* A call of the runtime. Work that follows is linked to the last one. */
void trace_call(struct gpu_trace *trace, const char *name, int start, int end);

/* A kernel of device 0, or a copy of 1 MB if its name starts with "Memcpy". */
void trace_work(struct gpu_trace *trace, const char *name, int stream, int start, int end);

/* Writes and frees it, and returns the file's name. */
const char *trace_save(struct gpu_trace *trace);

#endif
