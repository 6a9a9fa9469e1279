/* The static arrays of a process's own modules, for the modes whose logs do not name them. */
#include "import/recorded/log/reader.h"

enum {
    ADDRESS_BITS = 48 /* the bits above keep the modules apart, since no log has their addresses */
};

void log_declare_static_arrays(struct log_process *process)
{
    /* The child of a fork() shares its parent's. */
    if (process->mode->own_scopes || process->exit_info.forked || !process->threads.count ||
        !process->threads.items->track)
        return;
    space_id heap = 0;
    vec_each (const module_id, module, &process->modules) {
        const global_list *arrays = logged_code_static_arrays(process->job->code, *module);
        vec_each (const struct sink_region, array, arrays) {
            struct sink_region region = *array;
            region.space = heap = log_space(process, LOG_SPACE_HEAP);
            region.address += (uint64_t)*module << ADDRESS_BITS;
            sink_region(process->sink, &region);
        }
    }
    /* They count from the heap's first event. */
    if (heap)
        sink_peak(process->sink, log_moment(process, process->threads.items, process->started),
                  heap, 0);
}
