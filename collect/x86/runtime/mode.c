/* The runtime's part in skeleton mode: it diverts the rewritten functions, and logs allocations. */
#include "collect/runtime/mode.h"

#ifdef __x86_64__

#include <pthread.h>
#include <stdlib.h>

#include "collect/runtime/signals.h"
#include "collect/runtime/stacks/modules.h"
#include "collect/runtime/system.h"
#include "collect/x86/runtime/bursts.h"
#include "collect/x86/runtime/streams.h"

/* NULL in the program's children, which run their original code and log nothing. */
static struct channel *channel;

/* The rewriter lists its segment last. */
static const struct moved_code_head *moved_code_of(const struct dl_phdr_info *module)
{
    const Elf64_Phdr *last = &module->dlpi_phdr[module->dlpi_phnum - 1];
    const struct moved_code_head *head = (const void *)memory_at(module->dlpi_addr + last->p_vaddr);
    const bool is_code =
        last->p_type == PT_LOAD && last->p_flags == (PF_R | PF_X) && last->p_filesz >= sizeof *head;
    return is_code && head->magic == MOVED_CODE_MAGIC ? head : NULL;
}

static void write_jump(uint64_t bias, const struct diversion *diversion)
{
    char *entry = memory_at(bias + diversion->from);
    const int32_t distance = (int32_t)(diversion->to - (diversion->from + 1 + sizeof distance));
    entry[0] = (char)0xe9;
    memcpy(entry + 1, &distance, sizeof distance);
}

static int divert(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    const struct moved_code_head *head = moved_code_of(module);
    if (!head)
        return 0;
    if (!modules_unlock_code(module, true))
        return 1;
    const uint64_t bias = module->dlpi_addr;
    bursts_add_module(head, bias);
    streams_log(TAG_MODULE, (const uint64_t[]){head->module, bias}, 2);
    const struct diversion *diversions = (const void *)memory_at(bias + head->diversions);
    for (size_t at = 0; at < head->diversion_count && !channel->leave_original; at++)
        write_jump(bias, &diversions[at]);
    return !modules_unlock_code(module, false);
}

/* The program itself is the first module. */
static int check_if_rewritten(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    return moved_code_of(module) ? 1 : -1;
}

/* This runs before the first thread is created, so that each inherits a usable %gs. */
static void begin_thread(struct thread *thread)
{
    (void)thread;
    static bool tried;
    const char *path = tried ? NULL : getenv(CHANNEL_VARIABLE);
    tried = true;
    if (path && dl_iterate_phdr(check_if_rewritten, NULL) > 0)
        channel = streams_open(path);
}

static void leave_parent(void)
{
    channel = NULL;
    streams_abandon();
}

/* A signal handler gets a stream of its own, since it may interrupt a record. */
static void run_handler(signal_handler handler, int number, siginfo_t *info, void *context)
{
    struct stream *interrupted = streams_enter_handler();
    handler(number, info, context);
    streams_leave_handler(interrupted);
}

static void start(struct thread *thread)
{
    (void)thread;
    if (!channel)
        return;
    pthread_atfork(NULL, NULL, leave_parent);
    signals_wrap_handlers(run_handler);
    channel->diverted = dl_iterate_phdr(divert, NULL) == 0;
}

static bool on_block(struct thread *thread, const struct block_event *event)
{
    (void)thread;
    if (!channel || event->space != LOG_SPACE_HEAP)
        return false;
    if (event->kind == LOG_FREE)
        streams_log(TAG_FREE, (const uint64_t[]){event->address}, 1);
    else
        streams_log(TAG_ALLOCATE, (const uint64_t[]){event->address, event->size, event->former},
                    3);
    return false;
}

static bool on_call(struct thread *thread, const char *name, enum log_call_kind kind)
{
    (void)thread;
    (void)name;
    (void)kind;
    return false;
}

const struct mode skeleton_mode = {
    .name = "skeleton",
    .start = start,
    .begin_thread = begin_thread,
    .merges_threads = mode_always_merges_threads,
    .on_block = on_block,
    .on_call = on_call,
    .own_stacks = true,
};

#else

const struct mode skeleton_mode = {.name = "skeleton"};

#endif
