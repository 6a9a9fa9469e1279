/* A snapshot reads several clocks at one instant. The latest one relates each to the trace's. */
#include "import/formats/perfetto/reader.h"

#ifdef HAVE_LIBPROTOBUF_C

enum {
    REALTIME = 1,
    BOOTTIME = 6,
    FIRST_OF_SEQUENCE = 64, /* those below are built in, and those past the last are global */
    LAST_OF_SEQUENCE = 127
};

static uint64_t key_of(const struct sequence *sequence, uint32_t id)
{
    return id >= FIRST_OF_SEQUENCE && id <= LAST_OF_SEQUENCE ? map_key(sequence->id, id) : id;
}

static struct clock_state *known_clock(const struct perfetto_reader *reader, uint64_t key)
{
    const uint64_t found = map_get(&reader->clock_of_id, key);
    return found && reader->clocks.items ? &reader->clocks.items[found - 1] : NULL;
}

static struct clock_state *define_clock(struct perfetto_reader *reader, uint64_t key)
{
    struct clock_state *known = known_clock(reader, key);
    if (known)
        return known;
    vec_push(&reader->clocks, (struct clock_state){.unit = 1});
    map_set(&reader->clock_of_id, key, reader->clocks.count);
    return vec_last(&reader->clocks);
}

static uint64_t unit_of(const Perfetto__Clock *clock)
{
    return clock->unit_multiplier_ns ? clock->unit_multiplier_ns : 1;
}

/* How well a clock serves to relate the others of its snapshot to the trace. */
static int merit_of(const struct perfetto_reader *reader, const struct sequence *sequence,
                    uint32_t id)
{
    const bool is_known = known_clock(reader, key_of(sequence, id)) != NULL;
    return 4 * is_known + 2 * (id == reader->trace_clock) + (id < FIRST_OF_SEQUENCE);
}

void perfetto_take_snapshot(struct perfetto_reader *reader, const struct sequence *sequence,
                            const Perfetto__ClockSnapshot *snapshot)
{
    if (snapshot->n_clocks == 0)
        return;
    if (!reader->trace_clock)
        reader->trace_clock =
            snapshot->primary_trace_clock ? snapshot->primary_trace_clock : BOOTTIME;
    const Perfetto__Clock *base = snapshot->clocks[0];
    for (size_t at = 1; at < snapshot->n_clocks; at++)
        if (merit_of(reader, sequence, snapshot->clocks[at]->clock_id) >
            merit_of(reader, sequence, base->clock_id))
            base = snapshot->clocks[at];
    const uint64_t now = base->timestamp * unit_of(base) +
                         define_clock(reader, key_of(sequence, base->clock_id))->offset;
    for (size_t at = 0; at < snapshot->n_clocks; at++) {
        const Perfetto__Clock *clock = snapshot->clocks[at];
        *define_clock(reader, key_of(sequence, clock->clock_id)) =
            (struct clock_state){now - clock->timestamp * unit_of(clock), unit_of(clock),
                                 clock->timestamp, clock->is_incremental};
    }
}

bool perfetto_time(struct perfetto_reader *reader, const struct sequence *sequence, uint32_t id,
                   uint64_t timestamp, int64_t *time)
{
    if (!id)
        id = reader->trace_clock ? reader->trace_clock : BOOTTIME;
    struct clock_state *clock = id < FIRST_OF_SEQUENCE ? define_clock(reader, id)
                                                       : known_clock(reader, key_of(sequence, id));
    if (!clock)
        return false;
    clock->latest = clock->is_incremental ? clock->latest + timestamp : timestamp;
    *time = (int64_t)(clock->latest * clock->unit + clock->offset);
    return *time > -SINK_TIME_LIMIT && *time < SINK_TIME_LIMIT;
}

void perfetto_finish_clocks(struct perfetto_reader *reader)
{
    const struct clock_state *wall = known_clock(reader, REALTIME);
    if (wall)
        sink_shift_input(reader->sink, (int64_t)(0 - wall->offset));
    vec_free(&reader->clocks);
    map_free(&reader->clock_of_id);
}

#endif
