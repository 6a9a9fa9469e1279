/* One event of a trace from `catscope extract`. Each is a flat object. */
#ifndef IMPORT_RECORDED_STATIC_EVENT_H
#define IMPORT_RECORDED_STATIC_EVENT_H

#include "import/formats/common/json_trace.h"

/* A member that is absent. */
#define NO_NUMBER INT64_MIN

enum static_text {
    STATIC_EVENT,
    STATIC_KIND,
    STATIC_NAME,
    STATIC_FUNCTION,
    STATIC_FILE,
    STATIC_CALL_FUNCTION,
    STATIC_CALL_FILE,
    STATIC_CLASS,
    STATIC_FORMULA,
    STATIC_TEXT_COUNT
};

/* Flags are among them, as 0 or 1. Only those from STATIC_STRIDE on may be negative. */
enum static_number {
    STATIC_LINE,
    STATIC_COLUMN,
    STATIC_CALL_LINE,
    STATIC_LIBRARY,
    STATIC_RECURSIVE,
    STATIC_VISITS,
    STATIC_TRIPS,
    STATIC_TOTAL,
    STATIC_REGULAR,
    STATIC_BLOCK,
    STATIC_PREVIOUS,
    STATIC_SIZE,
    STATIC_COPIES,
    STATIC_AMBIGUOUS,
    STATIC_WHOLE,
    STATIC_WIDTH,
    STATIC_STRIDE,
    STATIC_LOW,
    STATIC_HIGH,
    STATIC_OFFSET,
    STATIC_STEP1,
    STATIC_STEP2,
    STATIC_STEP3,
    STATIC_NUMBER_COUNT
};

/* A zeroed one is ready for static_event_read(). */
struct static_event {
    struct bytes texts[STATIC_TEXT_COUNT];
    int64_t numbers[STATIC_NUMBER_COUNT];
};

/* Consumes one object. Unknown members are skipped. */
bool static_event_read(struct static_event *event, struct json *json);

void static_event_free(struct static_event *event);

static inline struct slice static_text(const struct static_event *event, enum static_text member)
{
    return bytes_slice(&event->texts[member]);
}

/* UNKNOWN if it is absent. */
static inline uint64_t static_count(const struct static_event *event, enum static_number member)
{
    return event->numbers[member] < 0 ? UNKNOWN : (uint64_t)event->numbers[member];
}

static inline bool static_flag(const struct static_event *event, enum static_number member)
{
    return event->numbers[member] > 0;
}

#endif
