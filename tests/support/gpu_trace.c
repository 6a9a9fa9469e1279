#include "tests/support/gpu_trace.h"

#include "base/number.h"

void trace_event(struct gpu_trace *trace, const char *category, const char *name, int pid, int tid,
                 int start, int end, const char *args)
{
    bytes_printf(
        &trace->events,
        "%s{'ph':'X','cat':'%s','name':'%s','pid':%d,'tid':%d,'ts':%d,'dur':%d,'args':{%s}}",
        trace->events.length ? ",\n" : "", category, name, pid, tid, start, end - start, args);
}

static void host_event(struct gpu_trace *trace, const char *category, const char *name, int start,
                       int end, const char *args)
{
    trace_event(trace, category, name, HOST_PID, trace->thread ? trace->thread : MAIN_THREAD, start,
                end, args);
}

void trace_scope(struct gpu_trace *trace, const char *name, int start, int end)
{
    host_event(trace, strstr(name, ".py(") ? "python_function" : "cpu_op", name, start, end, "");
}

void trace_step(struct gpu_trace *trace, int number, int start, int end)
{
    host_event(trace, "user_annotation", label_printf("ProfilerStep#%d", number).text, start, end,
               "");
}

void trace_call(struct gpu_trace *trace, const char *name, int start, int end)
{
    host_event(trace, "cuda_runtime", name, start, end,
               label_printf("'correlation':%d", ++trace->correlation).text);
}

void trace_work(struct gpu_trace *trace, const char *name, int stream, int start, int end)
{
    const bool is_copy = slice_starts_with(slice_of(name), "Memcpy");
    trace_event(trace, is_copy ? "gpu_memcpy" : "kernel", name, 0, stream, start, end,
                label_printf("'device':0,'correlation':%d%s", trace->correlation,
                             is_copy ? ",'bytes':1000000" : "")
                    .text);
}

const char *trace_save(struct gpu_trace *trace)
{
    const char *events = keep(bytes_release(&trace->events));
    return write_json(
        formatted("rank%d.json", trace->rank),
        formatted("{'distributedInfo':{'rank':%d},'traceEvents':[%s]}", trace->rank, events));
}
