/* Tells the sink what is on the tape. */
#include "import/recorded/skeleton/loop_folding.h"
#include "import/recorded/skeleton/places.h"

/* One of the iterations of a stretch that is spelt out, within others that are. */
struct unrolling {
    const struct unrolling *outer;
    const struct mark *stretch;
    uint64_t iteration;
    uint64_t copies; /* into which this and the outer ones split each mark */
    int64_t delay;   /* of this and the outer ones together */
};

struct player {
    struct tape *tape;
    const struct unrolling *unrolling;
    const struct mark *nest; /* the outermost open fold, or NULL */
    /* The iterations of the folds round the mark, by depth modulo their number. */
    uint64_t iterations[SINK_RUN_DEPTH];
};

static struct moment moment_of(const struct player *player, int64_t time)
{
    /* Within a nest, everything has the time of its entry, and only the totals tell more. */
    return (struct moment){.track = player->tape->track->track,
                           .time = (player->nest ? player->nest->time : time) +
                                   player->unrolling->delay};
}

static uint64_t address_of(const struct player *player, const struct mark *access)
{
    uint64_t address = access->address;
    for (const struct unrolling *at = player->unrolling; at->stretch; at = at->outer) {
        const size_t level = access->depth - at->stretch->depth;
        if (level < SINK_RUN_DEPTH)
            address += at->iteration * (uint64_t)access->strides[level];
    }
    return address;
}

static void play_run(const struct player *player, const struct mark *access, uint64_t address)
{
    const struct tape *tape = player->tape;
    struct sink_run run = {.space = tape->space,
                           .site = access->site,
                           .flags = access->flags,
                           .width = access->width,
                           .address = address};
    uint64_t lowest = address;
    uint64_t highest = address;
    for (size_t level = 0; level <= access->depth - player->nest->depth && level < SINK_RUN_DEPTH;
         level++) {
        run.strides[level] = access->strides[level];
        const uint64_t steps = player->iterations[(access->depth - level) % SINK_RUN_DEPTH] - 1;
        *(run.strides[level] < 0 ? &lowest : &highest) += steps * (uint64_t)run.strides[level];
    }
    places_touch(tape->places, lowest, highest + access->width);
    sink_run(tape->sink, moment_of(player, access->time), &run);
}

static void play_access(const struct player *player, const struct mark *access)
{
    const struct tape *tape = player->tape;
    const struct moment moment = moment_of(player, access->time);
    const uint64_t address = address_of(player, access);
    if (access->kind == MARK_BYTES) {
        places_touch(tape->places, address, address + access->size);
        sink_range(tape->sink, moment,
                   &(struct sink_range){.space = tape->space,
                                        .site = access->site,
                                        .flags = access->flags | ACCESS_EVERY_BYTE,
                                        .width = access->width,
                                        .address = address,
                                        .size = access->size});
    } else if (player->nest && access->kind == MARK_ACCESS) {
        play_run(player, access, address);
    } else {
        places_touch(tape->places, address, address + access->width);
        sink_access(tape->sink, moment,
                    &(struct sink_access){.space = tape->space,
                                          .site = access->site,
                                          .flags = access->flags,
                                          .width = access->width,
                                          .address = address});
    }
}

static struct played_loop *innermost_loop(const struct player *player)
{
    return vec_last(&player->tape->track->played);
}

static void enter_loop(const struct player *player, int64_t time, uint32_t flags,
                       uint64_t iterations)
{
    struct played_loop *loop = innermost_loop(player);
    sink_enter(player->tape->sink, moment_of(player, time),
               &(struct sink_scope){.site = loop->site,
                                    .flags = flags | (loop->begun ? SCOPE_CONTINUED : 0),
                                    .iterations = iterations});
    loop->begun = true;
}

static void end_plain_iterations(const struct player *player, int64_t time)
{
    struct played_loop *loop = innermost_loop(player);
    if (loop->iterations)
        sink_exit(player->tape->sink, moment_of(player, time),
                  &(struct sink_scope){.flags = SCOPE_COUNTED, .iterations = loop->iterations});
    loop->iterations = 0;
}

static void leave_scope(const struct player *player, int64_t time, uint64_t total)
{
    const struct sink_scope totalled = {.flags = SCOPE_TOTALLED, .total = total};
    sink_exit(player->tape->sink, moment_of(player, time),
              player->nest ? &totalled : &(struct sink_scope){0});
}

static void play_marks(struct player *player, const struct mark *first, size_t count);

static void play_fold(const struct player *player, const struct mark *stretch)
{
    const uint64_t total = stretch->total / player->unrolling->copies;
    struct player inner = *player;
    inner.nest = player->nest ? player->nest : stretch;
    inner.iterations[stretch->depth % SINK_RUN_DEPTH] = stretch->iterations;
    end_plain_iterations(player, stretch->time);
    enter_loop(player, stretch->time, SCOPE_FOLDED | SCOPE_AFFINE, stretch->iterations);
    play_marks(&inner, stretch + 1, stretch->size);
    leave_scope(player, stretch->time + (int64_t)total, total);
}

static void play_iterations(const struct player *player, const struct mark *stretch)
{
    const struct unrolling *outer = player->unrolling;
    for (uint64_t iteration = 0; iteration < stretch->iterations; iteration++) {
        struct player inner = *player;
        inner.unrolling = &(struct unrolling){
            .outer = outer,
            .stretch = stretch,
            .iteration = iteration,
            .copies = outer->copies * stretch->iterations,
            .delay = outer->delay + (int64_t)iteration * stretch->period,
        };
        if (innermost_loop(player)->iterations++)
            sink_iterate(player->tape->sink, moment_of(&inner, stretch->time));
        else
            enter_loop(&inner, stretch->time, 0, 0);
        play_marks(&inner, stretch + 1, stretch->size);
    }
}

static void play_marks(struct player *player, const struct mark *first, size_t count)
{
    struct tape *tape = player->tape;
    for (const struct mark *mark = first; mark < first + count; mark++) {
        switch (mark->kind) {
        case MARK_CALL:
            sink_enter(tape->sink, moment_of(player, mark->time),
                       &(struct sink_scope){.site = mark->site, .call_site = mark->call_site});
            break;
        case MARK_RETURN:
            leave_scope(player, mark->time, mark->total / player->unrolling->copies);
            break;
        case MARK_LOOP:
            vec_push(&tape->track->played, (struct played_loop){.site = mark->site});
            break;
        case MARK_STRETCH:
            if (player->nest || mark->iterations >= LONG_STRETCH)
                play_fold(player, mark);
            else
                play_iterations(player, mark);
            mark += mark->size;
            break;
        case MARK_LOOP_END:
            end_plain_iterations(player, mark->time);
            tape->track->played.count--;
            break;
        default:
            play_access(player, mark);
        }
    }
}

void tape_play(struct tape *tape)
{
    struct player player = {.tape = tape, .unrolling = &(struct unrolling){.copies = 1}};
    play_marks(&player, tape->marks.items, tape->marks.count);
}
