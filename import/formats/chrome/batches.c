/* Parses one batch of events while a worker, if there is one, translates the batch before it. */
#include "base/alloc.h"
#include "base/worker.h"
#include "import/formats/chrome/chrome.h"

enum {
    EVENTS_IN_BATCH = 2048,
    TEXT_IN_BATCH = 1 << 20,
    /* Events keep their buffers from batch to batch, unless the text was longer than this. */
    LONGEST_KEPT_TEXT = 1024
};

struct batch {
    struct chrome_reader *reader;
    struct chrome_event *events;
    size_t count;
};

static void take_batch(void *subject)
{
    const struct batch batch = *(const struct batch *)subject;
    for (size_t at = 0; at < batch.count; at++) {
        batch.reader->event = &batch.events[at];
        chrome_take_event(batch.reader);
    }
}

/* Returns whether more may follow. `*whole` is cleared if an event is truncated. */
static bool fill_batch(struct json *json, struct batch *batch, size_t capacity, bool *whole)
{
    const uint64_t start = input_offset(json->input);
    size_t count = 0;
    bool more = true;
    while (more && count < capacity && input_offset(json->input) - start < TEXT_IN_BATCH) {
        struct chrome_event *event = &batch->events[count];
        if (capacity > 1 && chrome_text_size(event) > LONGEST_KEPT_TEXT)
            chrome_free_event(event);
        more = json_next_element(json);
        if (more)
            more = *whole = chrome_read_event(json, event);
        count += more;
    }
    batch->count = count;
    return more;
}

bool chrome_read_events(struct chrome_reader *reader)
{
    struct json *json = reader->json;
    struct worker *worker = worker_hire();
    const size_t capacity = worker ? EVENTS_IN_BATCH : 1;
    struct chrome_event *events = NEW_ARRAY(struct chrome_event, 2 * capacity);
    struct batch batches[] = {{reader, events, 0}, {reader, events + capacity, 0}};

    bool whole = true;
    bool more = json_enter_array(json);
    for (size_t turn = 0; more; turn = 1 - turn) {
        more = fill_batch(json, &batches[turn], capacity, &whole);
        worker_give(worker, take_batch, &batches[turn]);
    }
    worker_dismiss(worker);

    reader->event = NULL;
    for (size_t at = 0; at < 2 * capacity; at++)
        chrome_free_event(&events[at]);
    free(events);
    return whole;
}
