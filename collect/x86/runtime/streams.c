#include "collect/x86/runtime/streams.h"

#include <asm/prctl.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "collect/runtime/runtime.h"
#include "collect/x86/runtime/bursts.h"

/* Before gcc 11 there is no such target, and the build's -mgeneral-regs-only does the same. */
#if defined(__clang__) || __GNUC__ >= 11
#define KEEPS_REGISTERS __attribute__((no_caller_saved_registers, target("general-regs-only")))
#else
#define KEEPS_REGISTERS __attribute__((no_caller_saved_registers))
#endif

static char channel_path[PATH_MAX];
static struct channel *channel;
static bool abandoned;
static atomic_flag busy =
    ATOMIC_FLAG_INIT; /* guards the queue, `streams` and all changes of chunk */
static struct stream *streams[MOST_STREAMS];
static _Atomic uint32_t stream_count;
static THREAD_LOCAL struct stream *own;

static long kernel(long call, long a, long b, long c, long d, long e, long f)
{
    register long fourth __asm__("r10") = d;
    register long fifth __asm__("r8") = e;
    register long sixth __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(call)
                     : "D"(a), "S"(b), "d"(c), "r"(fourth), "r"(fifth), "r"(sixth)
                     : "rcx", "r11", "memory");
    return call;
}

#define KERNEL_WITH(call, a, b, c, d, e, f, ...) \
    kernel(call, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define KERNEL(...) KERNEL_WITH(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

static void *as_mapping(long result)
{
    return result < 0 ? NULL : (void *)result; /* NOLINT(performance-no-int-to-ptr) */
}

/* The file is opened anew each time, since the program may close any descriptor. */
static void *map_shared(uint64_t offset, size_t size)
{
    const long file = KERNEL(SYS_open, channel_path, O_RDWR | O_CLOEXEC);
    if (file < 0)
        return NULL;
    const long result = KERNEL(SYS_mmap, 0, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, offset);
    KERNEL(SYS_close, file);
    return as_mapping(result);
}

/* A stream whose records are discarded. */
static struct stream *map_private(struct stream *in_place_of)
{
    struct stream *stream = as_mapping(
        KERNEL(SYS_mmap, in_place_of, stream_size(channel->counters), PROT_READ | PROT_WRITE,
               MAP_PRIVATE | MAP_ANONYMOUS | (in_place_of ? MAP_FIXED : 0), -1));
    if (!stream) {
        static const char message[] = "catscope: out of memory for a thread's log\n";
        KERNEL(SYS_write, 2, message, sizeof message - 1);
        KERNEL(SYS_exit_group, 1);
        __builtin_unreachable();
    }
    stream->number = MOST_STREAMS;
    stream->cursor = CHUNK_START;
    return stream;
}

/* Blocks signals, since a handler would deadlock on the lock. Returns the mask for
 * unlock_streams(). */
static uint64_t lock_streams(void)
{
    const uint64_t all = UINT64_MAX;
    uint64_t before = 0;
    KERNEL(SYS_rt_sigprocmask, SIG_BLOCK, &all, &before, sizeof all);
    while (atomic_flag_test_and_set_explicit(&busy, memory_order_acquire))
        KERNEL(SYS_sched_yield);
    return before;
}

static void unlock_streams(uint64_t mask)
{
    atomic_flag_clear_explicit(&busy, memory_order_release);
    KERNEL(SYS_rt_sigprocmask, SIG_SETMASK, &mask, 0, sizeof mask);
}

/* If the recorder is killed, the program goes on without it. */
static void await_recorder(uint64_t taken)
{
    const struct timespec pause = {.tv_nsec = 100000};
    while (!abandoned && channel->taken < taken) {
        KERNEL(SYS_nanosleep, &pause);
        abandoned = KERNEL(SYS_kill, channel->recorder, 0) == -ESRCH;
    }
}

static void announce(struct stream *stream)
{
    const uint64_t cursor = stream->cursor;
    if (abandoned || stream->number == MOST_STREAMS || cursor == stream->announced)
        return;
    const uint64_t place = channel->queued;
    if (place >= QUEUE_LENGTH)
        await_recorder(place - QUEUE_LENGTH + 1);
    channel->queue[place % QUEUE_LENGTH] = (struct notice){stream->number, (uint32_t)cursor};
    channel->queued = place + 1;
    stream->announced = cursor;
    stream->free_after[cursor / CHUNK_SPACING] = place + 1;
}

static void announce_all(void)
{
    for (uint32_t number = 0; number < stream_count; number++)
        if (streams[number] != own)
            announce(streams[number]);
    if (own)
        announce(own);
}

static void switch_chunk(struct stream *stream)
{
    announce(stream);
    const uint64_t chunk = (stream->cursor / CHUNK_SPACING + 1) % CHUNK_COUNT;
    await_recorder(stream->free_after[chunk]);
    stream->cursor = stream->announced = chunk * CHUNK_SPACING + CHUNK_START;
}

static KEEPS_REGISTERS void next_chunk(void)
{
    const uint64_t mask = lock_streams();
    switch_chunk(own);
    unlock_streams(mask);
}

static void append(struct stream *stream, enum log_tag tag, const uint64_t *values, size_t count)
{
    const uint64_t cursor = atomic_load_explicit(&stream->cursor, memory_order_relaxed);
    const uint16_t token = (uint16_t)(2 * tag);
    char *record = (char *)stream + cursor;
    __builtin_memcpy(record, &token, TAG_SIZE);
    for (size_t at = 0; at < count; at++)
        __builtin_memcpy(record + TAG_SIZE + at * sizeof *values, &values[at], sizeof *values);
    atomic_store_explicit(&stream->cursor, cursor + TAG_SIZE + count * sizeof *values,
                          memory_order_release);
}

static void append_while_locked(struct stream *stream, enum log_tag tag, const uint64_t *values,
                                size_t count)
{
    if (stream->cursor & CHUNK_FULL)
        switch_chunk(stream);
    append(stream, tag, values, count);
    /* A new thread's first record starts a piece. */
    announce(stream);
}

/* The stream of an exited thread, or a new one; NULL if there is none. */
static struct stream *find_shared_stream(void)
{
    const long process = KERNEL(SYS_getpid);
    for (uint32_t number = 0; number < stream_count; number++)
        if (KERNEL(SYS_tgkill, process, streams[number]->thread_id, 0) == -ESRCH)
            return streams[number];
    struct stream *stream = stream_count < MOST_STREAMS
                                ? map_shared(stream_offset(channel->counters, stream_count),
                                             stream_size(channel->counters))
                                : NULL;
    if (!stream) {
        channel->lost_threads++;
        return NULL;
    }
    stream->number = stream_count;
    stream->cursor = stream->announced = CHUNK_START;
    streams[stream->number] = stream;
    channel->streams = ++stream_count;
    return stream;
}

static KEEPS_REGISTERS void synchronise(void);

static void init_stream(struct stream *stream)
{
    __asm__("mov %%fs:0, %0" : "=r"(stream->owner));
    stream->thread_id = (int32_t)KERNEL(SYS_gettid);
    stream->next_chunk = (void (*)(void))next_chunk;
    stream->synchronise = (void (*)(void))synchronise;
    stream->checkpoint = bursts_checkpoint;
    stream->for_handlers = NULL;
}

static void use(struct stream *stream)
{
    own = stream;
    KERNEL(SYS_arch_prctl, ARCH_SET_GS, stream);
}

static void attach(bool for_handlers)
{
    const uint64_t mask = lock_streams();
    announce_all();
    struct stream *stream = abandoned ? NULL : find_shared_stream();
    if (!stream)
        stream = map_private(NULL);
    init_stream(stream);
    if (channel->counters)
        bursts_end_thread(stream, append_while_locked);
    append_while_locked(stream, TAG_THREAD, (const uint64_t[]){stream->owner, for_handlers}, 2);
    if (for_handlers)
        own->for_handlers = stream;
    use(stream);
    unlock_streams(mask);
}

void streams_order(void)
{
    if (stream_count > 1) {
        const uint64_t mask = lock_streams();
        announce_all();
        unlock_streams(mask);
    }
}

/* A new thread inherits the %gs of its creator, and gets its own stream here. */
static KEEPS_REGISTERS void synchronise(void)
{
    if (!own)
        attach(false);
    else if (!own->in_gap || !bursts_stay_in_gap(own))
        streams_order();
}

struct channel *streams_open(const char *path)
{
    for (size_t at = 0; path[at] && at + 1 < sizeof channel_path; at++)
        channel_path[at] = path[at];
    channel = map_shared(0, CHANNEL_SIZE);
    if (!channel || atomic_exchange(&channel->claimed, true))
        return NULL;
    bursts_open(channel);
    attach(false);
    return channel;
}

struct stream *streams_own(void)
{
    if (!own)
        attach(false);
    return own;
}

void streams_append(struct stream *stream, enum log_tag tag, const uint64_t *values, size_t count)
{
    if (stream->cursor & CHUNK_FULL)
        next_chunk();
    append(stream, tag, values, count);
}

void streams_log(enum log_tag tag, const uint64_t *values, size_t count)
{
    struct stream *stream = streams_own();
    if (stream->in_gap && tag == TAG_ALLOCATE)
        bursts_mark_unwatched(stream);
    streams_append(stream, tag, values, count);
    streams_order();
}

struct stream *streams_enter_handler(void)
{
    struct stream *interrupted = streams_own();
    if (interrupted->for_handlers)
        use(interrupted->for_handlers);
    else
        attach(true);
    return interrupted;
}

void streams_leave_handler(struct stream *interrupted)
{
    use(interrupted);
}

void streams_abandon(void)
{
    abandoned = true;
    atomic_flag_clear(&busy);
    for (uint32_t number = 0; number < stream_count; number++)
        init_stream(map_private(streams[number]));
    stream_count = 0;
}
