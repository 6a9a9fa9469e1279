/* Emits the loop folder's buffered events to the sink. */
#include "import/recorded/skeleton/loop_folder.h"
#include "import/recorded/skeleton/memory_map.h"

/* One iteration of a streak that is being unrolled, linked to those of the outer streaks. */
struct unrolling {
    const struct unrolling *outer;
    const struct folder_event *streak;
    uint64_t iteration;
    uint64_t copies; /* of each event, from this and the outer streaks */
    int64_t delay;   /* of this and the outer ones together */
};

struct emitter {
    struct loop_folder *folder;
    const struct unrolling *unrolling;
    const struct folder_event *nest; /* the outermost open fold, or NULL */
    /* The trip counts of the enclosing folds, indexed by depth modulo SINK_RUN_DEPTH. */
    uint64_t iterations[SINK_RUN_DEPTH];
};

static struct moment moment_of(const struct emitter *emitter, int64_t time)
{
    /* Within a nest, every event has the time of its entry; only the totals have durations. */
    return (struct moment){.track = emitter->folder->track->track,
                           .time = (emitter->nest ? emitter->nest->time : time) +
                                   emitter->unrolling->delay};
}

static uint64_t address_of(const struct emitter *emitter, const struct folder_event *access)
{
    uint64_t address = access->address;
    for (const struct unrolling *at = emitter->unrolling; at->streak; at = at->outer) {
        const size_t level = access->depth - at->streak->depth;
        if (level < SINK_RUN_DEPTH)
            address += at->iteration * (uint64_t)access->strides[level];
    }
    return address;
}

static void emit_run(const struct emitter *emitter, const struct folder_event *access,
                     uint64_t address)
{
    const struct loop_folder *folder = emitter->folder;
    struct sink_run run = {.space = folder->space,
                           .site = access->site,
                           .flags = access->flags,
                           .width = access->width,
                           .address = address};
    uint64_t lowest = address;
    uint64_t highest = address;
    for (size_t level = 0; level <= access->depth - emitter->nest->depth && level < SINK_RUN_DEPTH;
         level++) {
        run.strides[level] = access->strides[level];
        const uint64_t steps = emitter->iterations[(access->depth - level) % SINK_RUN_DEPTH] - 1;
        *(run.strides[level] < 0 ? &lowest : &highest) += steps * (uint64_t)run.strides[level];
    }
    memory_map_touch(folder->memory_map, lowest, highest + access->width);
    sink_run(folder->sink, moment_of(emitter, access->time), &run);
}

static void emit_access(const struct emitter *emitter, const struct folder_event *access)
{
    const struct loop_folder *folder = emitter->folder;
    const struct moment moment = moment_of(emitter, access->time);
    const uint64_t address = address_of(emitter, access);
    if (access->kind == FOLDER_BYTES) {
        memory_map_touch(folder->memory_map, address, address + access->size);
        sink_range(folder->sink, moment,
                   &(struct sink_range){.space = folder->space,
                                        .site = access->site,
                                        .flags = access->flags | ACCESS_EVERY_BYTE,
                                        .width = access->width,
                                        .address = address,
                                        .size = access->size});
    } else if (emitter->nest && access->kind == FOLDER_ACCESS) {
        emit_run(emitter, access, address);
    } else {
        memory_map_touch(folder->memory_map, address, address + access->width);
        sink_access(folder->sink, moment,
                    &(struct sink_access){.space = folder->space,
                                          .site = access->site,
                                          .flags = access->flags,
                                          .width = access->width,
                                          .address = address});
    }
}

static struct emitted_loop *innermost_loop(const struct emitter *emitter)
{
    return vec_last(&emitter->folder->track->emitted);
}

static void enter_loop(const struct emitter *emitter, int64_t time, uint32_t flags,
                       uint64_t iterations)
{
    struct emitted_loop *loop = innermost_loop(emitter);
    sink_enter(emitter->folder->sink, moment_of(emitter, time),
               &(struct sink_scope){.site = loop->site,
                                    .flags = flags | (loop->begun ? SCOPE_CONTINUED : 0),
                                    .iterations = iterations});
    loop->begun = true;
}

static void end_plain_iterations(const struct emitter *emitter, int64_t time)
{
    struct emitted_loop *loop = innermost_loop(emitter);
    if (loop->iterations)
        sink_exit(emitter->folder->sink, moment_of(emitter, time),
                  &(struct sink_scope){.flags = SCOPE_COUNTED, .iterations = loop->iterations});
    loop->iterations = 0;
}

static void leave_scope(const struct emitter *emitter, int64_t time, uint64_t total)
{
    const struct sink_scope totalled = {.flags = SCOPE_TOTALLED, .total = total};
    sink_exit(emitter->folder->sink, moment_of(emitter, time),
              emitter->nest ? &totalled : &(struct sink_scope){0});
}

static void emit_events(struct emitter *emitter, const struct folder_event *first, size_t count);

static void emit_fold(const struct emitter *emitter, const struct folder_event *streak)
{
    const uint64_t total = streak->total / emitter->unrolling->copies;
    struct emitter inner = *emitter;
    inner.nest = emitter->nest ? emitter->nest : streak;
    inner.iterations[streak->depth % SINK_RUN_DEPTH] = streak->iterations;
    end_plain_iterations(emitter, streak->time);
    enter_loop(emitter, streak->time, SCOPE_FOLDED | SCOPE_AFFINE, streak->iterations);
    emit_events(&inner, streak + 1, streak->size);
    leave_scope(emitter, streak->time + (int64_t)total, total);
}

static void emit_iterations(const struct emitter *emitter, const struct folder_event *streak)
{
    const struct unrolling *outer = emitter->unrolling;
    for (uint64_t iteration = 0; iteration < streak->iterations; iteration++) {
        struct emitter inner = *emitter;
        inner.unrolling = &(struct unrolling){
            .outer = outer,
            .streak = streak,
            .iteration = iteration,
            .copies = outer->copies * streak->iterations,
            .delay = outer->delay + (int64_t)iteration * streak->period,
        };
        if (innermost_loop(emitter)->iterations++)
            sink_iterate(emitter->folder->sink, moment_of(&inner, streak->time));
        else
            enter_loop(&inner, streak->time, 0, 0);
        emit_events(&inner, streak + 1, streak->size);
    }
}

static void emit_events(struct emitter *emitter, const struct folder_event *first, size_t count)
{
    struct loop_folder *folder = emitter->folder;
    for (const struct folder_event *event = first; event < first + count; event++) {
        switch (event->kind) {
        case FOLDER_CALL:
            sink_enter(folder->sink, moment_of(emitter, event->time),
                       &(struct sink_scope){.site = event->site, .call_site = event->call_site});
            break;
        case FOLDER_RETURN:
            leave_scope(emitter, event->time, event->total / emitter->unrolling->copies);
            break;
        case FOLDER_LOOP:
            vec_push(&folder->track->emitted,
                     (struct emitted_loop){.site = event->site,
                                           .begun = event->flags & SCOPE_CONTINUED});
            break;
        case FOLDER_STREAK:
            if (emitter->nest || event->iterations >= LONG_STREAK)
                emit_fold(emitter, event);
            else
                emit_iterations(emitter, event);
            event += event->size;
            break;
        case FOLDER_LOOP_END:
            end_plain_iterations(emitter, event->time);
            folder->track->emitted.count--;
            break;
        default:
            emit_access(emitter, event);
        }
    }
}

void loop_folder_add_iterations(struct loop_folder *folder, uint64_t count)
{
    struct emitted_loop *loop = vec_last(&folder->track->emitted);
    loop->iterations += loop->iterations ? count : 0;
}

void loop_folder_emit(struct loop_folder *folder)
{
    struct emitter emitter = {.folder = folder, .unrolling = &(struct unrolling){.copies = 1}};
    emit_events(&emitter, folder->events.items, folder->events.count);
}
