#include "collect/runtime/log/resident.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>

#include "base/vec.h"
#include "collect/runtime/log/budget.h"
#include "collect/runtime/log/status.h"
#include "collect/runtime/runtime.h"

enum {
    /* An unchanged size is logged this often, which dates the death of an idle process. */
    HEARTBEAT_NS = 1000 * 1000 * 1000,
    NOTABLE_GROWTH = 1 << 20
};

struct sample {
    uint64_t time;
    uint64_t bytes;
};

static struct own_file status_file = {.tag = SIGUSR2};
static struct batch batch;

static struct {
    struct sample last;
    struct sample highest; /* past the head, since the last periodic checkpoint */
    uint64_t high_water_mark;
    uint64_t noted_growth_at;
} resident;

static uint64_t number_after(const char *text, const char *label)
{
    const char *found = strstr(text, label);
    return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}

static uint64_t less_own(uint64_t kibibytes, uint64_t own_bytes)
{
    return kibibytes * 1024 - MIN(kibibytes * 1024, own_bytes);
}

static void queue_sample(enum queue queue, struct sample sample)
{
    batch.queue = queue;
    batch_add(&batch, &(struct log_record){LOG_RESIDENT, sample.time,
                                           LOG_FIELDS(sample.bytes, resident.high_water_mark)});
    batch_queue(&batch);
}

static void log_sample(struct sample sample)
{
    resident.last = sample;
    if (budget_left(BUDGET_RESIDENT)) {
        budget_spend(BUDGET_RESIDENT, process_log((struct log_record){
                                          .kind = LOG_RESIDENT,
                                          LOG_FIELDS(sample.bytes, resident.high_water_mark)}));
        return;
    }
    status_keep(&(struct log_record){.kind = LOG_RESIDENT,
                                     LOG_FIELDS(sample.bytes, resident.high_water_mark)});
    queue_sample(queue_of_tail, sample);
    if (sample.bytes >= resident.highest.bytes)
        resident.highest = sample;
}

struct resident_sample resident_sample(bool always)
{
    static char text[8192];
    const size_t own_before = pages_resident;
    text[0] = '\0';
    if (own_file_is_open(&status_file) ||
        own_file_open(&status_file, "/proc/self/status", O_RDONLY))
        descriptor_read_text(status_file.descriptor, text, sizeof text);
    const size_t own = MAX(own_before, pages_resident);

    const struct sample sample = {runtime_now(), less_own(number_after(text, "\nVmRSS:"), own)};
    const uint64_t mark = less_own(number_after(text, "\nVmHWM:"), pages_most_resident);
    resident.high_water_mark = MAX(resident.high_water_mark, MAX(mark, sample.bytes));
    if (sample.bytes && (always || sample.bytes != resident.last.bytes ||
                         sample.time - resident.last.time >= HEARTBEAT_NS))
        log_sample(sample);

    const bool has_grown = sample.bytes >= resident.noted_growth_at + NOTABLE_GROWTH;
    if (has_grown)
        resident.noted_growth_at = sample.bytes;
    return (struct resident_sample){has_grown, strstr(text, "\nState:\tZ") &&
                                                   number_after(text, "\nThreads:") == 2};
}

void resident_checkpoint(enum checkpoint kind)
{
    if (kind < CHECKPOINT_PERIODIC || !resident.highest.time)
        return;
    const enum queue queue = kind == CHECKPOINT_PERIODIC ? QUEUE_PERIODIC : queue_of_tail;
    if (resident.highest.time != resident.last.time)
        queue_sample(queue, resident.highest);
    queue_sample(queue, resident.last);
    if (kind == CHECKPOINT_PERIODIC)
        resident.highest = (struct sample){0};
}

void resident_forget(void)
{
    own_file_close(&status_file);
    memset(&resident, 0, sizeof resident);
    batch.length = batch.clock = 0;
}
