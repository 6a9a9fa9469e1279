/* Finds the causes of the gaps in a device's work, from what its host did meanwhile. */
#ifndef VIEWS_GPU_IDLE_H
#define VIEWS_GPU_IDLE_H

#include "views/gpu/gpu.h"
#include "views/gpu/hosts.h"

/* Set `hosts`, and leave the rest zeroed. */
struct idle_finder {
    struct hosts *hosts;
    VEC(struct idle_tally) tallies;
    struct map tally_of_key; /* + 1 */
    gpu_charges gaps;
    uint64_t shortest_kept; /* of those */
    uint64_t gap_number;
    string_id sampled_event;

    /* The last call in which the host sat out the device's work. `time` is the lead that it lost.
     */
    struct gpu_charge stall;
};

/* Adds to `use->idle`. `work` is what ends the gap. Give the gaps of one device in order. */
void idle_explain(struct idle_finder *finder, struct gpu_use *use, struct interval gap,
                  track_id stream, const struct span_item *work);

/* Fills in `idles` and `gaps`, and releases the finder. */
void idle_finish(struct idle_finder *finder, struct gpu_figures *figures);

#endif
