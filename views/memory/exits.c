#include "views/memory/exits.h"

#include <inttypes.h>

#include "base/map.h"
#include "views/memory/usage.h"

const char *ending_name(enum ending ending)
{
    static const char *const names[ENDING_COUNT] = {
        [ENDING_UNKNOWN] = "",        [ENDING_EXIT] = "exit",
        [ENDING_EXEC] = "exec",       [ENDING_UNCLEAN] = "unclean",
        [ENDING_RUNNING] = "running", [ENDING_UNRECORDED] = "unrecorded",
    };
    return names[ending];
}

struct label ending_label(const struct exit_info *exit_info)
{
    if (exit_info->ending == ENDING_EXIT && exit_info->exit_status)
        return label_printf("exit %" PRIu32, exit_info->exit_status);
    const bool is_usual = exit_info->ending == ENDING_EXIT || exit_info->ending == ENDING_EXEC;
    return label_printf("%s", is_usual ? "" : ending_name(exit_info->ending));
}

bool exit_is_abnormal(const struct exit_info *exit_info)
{
    return exit_info->ending == ENDING_UNCLEAN ||
           (exit_info->failed_allocations && exit_info->exit_status);
}

/* Ordering */

struct suspect {
    process_id process;
    bool allocation_failed;
    uint64_t excess; /* its RSS, if that is over 1.5 times the median */
    position end;
};

static int compare_suspects(const void *a, const void *b)
{
    const struct suspect *left = a;
    const struct suspect *right = b;
    if (left->allocation_failed != right->allocation_failed)
        return COMPARE(right->allocation_failed, left->allocation_failed);
    if (left->excess != right->excess)
        return COMPARE(right->excess, left->excess);
    return left->end != right->end ? COMPARE(left->end, right->end)
                                   : COMPARE(left->process, right->process);
}

static int compare_sizes(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static uint64_t median_rss(const struct model *model)
{
    VEC(uint64_t) sizes = {0};
    vec_each (const struct process, process, &model->processes)
        if (process->exit_info.resident_last)
            vec_push(&sizes, process->exit_info.resident_last);
    vec_sort(&sizes, compare_sizes);
    const uint64_t median = sizes.count ? sizes.items[(sizes.count - 1) / 2] : 0;
    vec_free(&sizes);
    return median;
}

/* A launcher kills all ranks when one dies. The cause is likely one that grew, or died first. */
process_list exits_list_abnormal(struct store *store)
{
    const struct model *model = store_model(store);
    const uint64_t usual = median_rss(model);
    VEC(struct suspect) suspects = {0};
    for (process_id id = 1; id < model->processes.count; id++) {
        const struct exit_info *exit_info = &model->processes.items[id].exit_info;
        const bool stands_out = exit_info->resident_last - exit_info->resident_last / 3 > usual;
        if (exit_is_abnormal(exit_info))
            vec_push(&suspects, (struct suspect){id, exit_info->failed_allocations > 0,
                                                 stands_out ? exit_info->resident_last : 0,
                                                 usage_end_of(store, id)});
    }
    vec_sort(&suspects, compare_suspects);
    process_list abnormal = {0};
    vec_each (const struct suspect, suspect, &suspects)
        vec_push(&abnormal, suspect->process);
    vec_free(&suspects);
    return abnormal;
}

/* What was live */

static int compare_live_buffers(const void *a, const void *b)
{
    const struct live_buffer *left = a;
    const struct live_buffer *right = b;
    return left->bytes != right->bytes ? COMPARE(right->bytes, left->bytes)
                                       : COMPARE(left->buffer, right->buffer);
}

live_buffer_list exits_live_buffers(const struct model *model, process_id process)
{
    live_buffer_list live_buffers = {0};
    struct map row_of_place = {0};
    for (buffer_id id = 1; id < model->buffers.count; id++) {
        const struct buffer *buffer = &model->buffers.items[id];
        if (model->spaces.items[buffer->space].process != process || !buffer->live_at_end ||
            buffer->live_at_end == UNKNOWN)
            continue;
        const uint64_t key = map_key(buffer->place, buffer->name);
        const size_t row = map_get(&row_of_place, key);
        if (row && row <= live_buffers.count) {
            live_buffers.items[row - 1].bytes += buffer->live_at_end;
        } else {
            vec_push(&live_buffers, (struct live_buffer){id, buffer->live_at_end});
            map_set(&row_of_place, key, live_buffers.count);
        }
    }
    map_free(&row_of_place);
    vec_sort(&live_buffers, compare_live_buffers);
    return live_buffers;
}
