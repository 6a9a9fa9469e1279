#include "collect/runtime/memory/blocks.h"

#include <sched.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "collect/runtime/log/writer.h"
#include "collect/runtime/timed/calls.h"

enum {
    LARGE_BLOCK = 1 << 20
};

static atomic_uintptr_t being_resized[1024];
static THREAD_LOCAL uint64_t allocation_count;

static atomic_uintptr_t *resize_slot(uintptr_t address)
{
    return &being_resized[hash_word(0, address) % COUNT_OF(being_resized)];
}

void blocks_begin_resize(uintptr_t former)
{
    for (uintptr_t none = 0; !atomic_compare_exchange_weak(resize_slot(former), &none, former);
         none = 0)
        sched_yield();
}

void blocks_end_resize(uintptr_t former)
{
    atomic_store_explicit(resize_slot(former), 0, memory_order_release);
}

static void log_allocation(struct thread *thread, const struct block_event *event)
{
    const frame_id frame = stack_capture(thread);
    const uint64_t address = thread_address_step(thread, event->address);
    const bool resized = event->kind == LOG_RESIZE;
    const uint64_t fields[] = {frame, event->space, address, event->size,
                               resized ? thread_address_step(thread, event->former) : 0};
    thread_log(thread, &(struct log_record){.kind = event->kind,
                                            .time = thread_time(thread),
                                            .field_count = COUNT_OF(fields) - !resized,
                                            .fields = fields});
    if (event->size >= LARGE_BLOCK && sampler_allows_early_flush())
        thread_flush(thread);
}

void blocks_log(struct thread *thread, const struct block_event *event)
{
    allocation_count += event->kind != LOG_FREE;
    if (thread->call_count)
        calls_return_to(thread, STACK_MARK);
    while (event->kind != LOG_FREE && event->address != event->former &&
           *resize_slot(event->address) == event->address)
        sched_yield();
    if (runtime_mode->totals_only ||
        (runtime_mode->on_block && !runtime_mode->on_block(thread, event)))
        return;
    if (event->kind != LOG_FREE) {
        log_allocation(thread, event);
        return;
    }
    const uint64_t address = thread_address_step(thread, event->address);
    thread_log(thread, &(struct log_record){LOG_FREE, thread_time(thread),
                                            LOG_FIELDS(event->space, address)});
}

uint64_t blocks_allocation_count(void)
{
    return allocation_count;
}

void blocks_log_failure(struct thread *thread, size_t size)
{
    calls_end_polling(thread);
    const frame_id frame = stack_capture(thread);
    thread_log(thread, &(struct log_record){LOG_FAILED_ALLOCATION, thread_time(thread),
                                            LOG_FIELDS(frame, size)});
    thread_flush(thread);
}

void blocks_forget(void)
{
    for (size_t at = 0; at < COUNT_OF(being_resized); at++)
        being_resized[at] = 0;
    mappings_forget();
}
