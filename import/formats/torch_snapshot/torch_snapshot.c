/*
 * The snapshots of PyTorch's caching allocator. "segments" is its state at the end, and
 * "device_traces" the latest events that led there. What those do not explain was held before.
 */
#include <inttypes.h>

#include "base/alloc.h"
#include "base/map.h"
#include "base/number.h"
#include "import/formats/format.h"
#include "import/formats/torch_snapshot/stacks.h"
#include "import/sink/devices.h"
#include "import/spool/spool.h"
#include "store/quirks.h"

enum {
    MOST_DEVICES = 1024,
    NS_IN_MICROSECOND = 1000,
    SPOOL_BUDGET = 1 << 20
};

enum key {
    NO_KEY,
    KEY_ACTION,
    KEY_ADDR,
    KEY_ADDRESS,
    KEY_SIZE,
    KEY_REQUESTED_SIZE,
    KEY_TOTAL_SIZE,
    KEY_STATE,
    KEY_FRAMES,
    KEY_TIME_US,
    KEY_DEVICE,
    KEY_DEVICE_FREE,
    KEY_NAME,
    KEY_FILENAME,
    KEY_LINE,
    KEY_STAGE,
    KEY_COUNT
};

/* They are the first of the pickle's strings, so that each has its constant for an id. */
static const char *const keys[KEY_COUNT] = {
    [KEY_ACTION] = "action",
    [KEY_ADDR] = "addr",
    [KEY_ADDRESS] = "address",
    [KEY_SIZE] = "size",
    [KEY_REQUESTED_SIZE] = "requested_size",
    [KEY_TOTAL_SIZE] = "total_size",
    [KEY_STATE] = "state",
    [KEY_FRAMES] = "frames",
    [KEY_TIME_US] = "time_us",
    [KEY_DEVICE] = "device",
    [KEY_DEVICE_FREE] = "device_free",
    [KEY_NAME] = "name",
    [KEY_FILENAME] = "filename",
    [KEY_LINE] = "line",
    [KEY_STAGE] = "stage",
};

/* The members of a dictionary, by key. Those that it lacks are zeroed. */
struct members {
    struct pickle_value of[KEY_COUNT];
};

struct device {
    space_id space;
    track_id track;
    uint64_t events;
    int64_t start; /* just before its first event */
    int64_t now;
    struct map live;          /* the addresses of the blocks that events have allocated */
    uint64_t reserved_change; /* by all events; it may wrap below 0 */
    /* At the end. */
    uint64_t segments;
    uint64_t reserved;
    uint64_t rounding;
    uint64_t unused;
    uint64_t largest_unused;
};

struct final_block {
    uint64_t address;
    uint64_t size;
    uint64_t requested;
    uint32_t stack;
    uint32_t device;
    bool is_active;
};

/* The bytes that events have reserved up to the key's time, on the device that is its group. */
struct reservation {
    struct spool_key key;
    uint64_t change;
};

struct snapshot_reader {
    const struct reading *reading;
    struct sink *sink;
    process_id process;
    struct pickle pickle;
    struct snapshot_stacks stacks;
    VEC(struct device) devices;
    VEC(struct final_block) blocks;
    size_t blocks_in_segments; /* the later ones wait for theirs to be complete */
    struct spool *reservations;
};

static enum confidence probe(struct slice head)
{
    const bool is_pickle =
        slice_starts_with(head, "\x80") && head.data[1] >= 2 && head.data[1] <= 5;
    return is_pickle && (slice_find(head, "segments") || slice_find(head, "device_traces") ||
                         slice_find(head, "segment_type"))
               ? LIKELY
               : NO_MATCH;
}

static uint64_t number_of(const struct members *members, enum key key)
{
    const struct pickle_value *value = &members->of[key];
    return value->kind == PICKLE_INTEGER && value->integer > 0 ? (uint64_t)value->integer : 0;
}

static struct slice text_of(const struct snapshot_reader *reader, const struct members *members,
                            enum key key)
{
    const struct pickle_value *value = &members->of[key];
    return intern_key(&reader->pickle.strings, value->kind == PICKLE_STRING ? value->id : 0);
}

static uint32_t stack_of(const struct members *members)
{
    return members->of[KEY_FRAMES].kind == PICKLE_LIST ? members->of[KEY_FRAMES].id : 0;
}

static int64_t time_of(const struct members *members)
{
    const uint64_t time = number_of(members, KEY_TIME_US);
    return time < SINK_TIME_LIMIT / NS_IN_MICROSECOND ? (int64_t)time * NS_IN_MICROSECOND : 0;
}

static struct device *device_at(struct snapshot_reader *reader, uint64_t index)
{
    if (index >= MOST_DEVICES) {
        error_set(reader->reading->input->error, "%s: there is no device %" PRIu64,
                  reader->reading->input->name, index);
        index = 0;
    }
    vec_extend(&reader->devices, index + 1);
    struct device *device = &reader->devices.items[index];
    if (!device->space) {
        const struct label name = label_printf("gpu:%" PRIu64, index);
        device->space = sink_space(reader->sink, reader->process, SPACE_DEVICE, name.text);
        device->track = sink_track(reader->sink, reader->process, TRACK_THREAD,
                                   slice_of(label_printf("%.20s allocator", name.text).text));
    }
    return device;
}

static void count(struct snapshot_reader *reader, size_t device, const char *what, int64_t time,
                  uint64_t value)
{
    const track_id track = sink_track(reader->sink, reader->process, TRACK_COUNTER,
                                      slice_of(label_printf("gpu:%zu %s", device, what).text));
    sink_counter(reader->sink, (struct moment){.track = track, .time = time}, (double)value);
}

static void allocate(struct snapshot_reader *reader, const struct device *device, int64_t time,
                     uint32_t frames, uint64_t address, uint64_t size)
{
    const struct call_stack stack = stacks_get(&reader->stacks, frames);
    struct sink_block block = call_stack_block(&stack, device->space);
    block.address = address;
    block.size = size;
    if (!frames)
        block.name =
            sink_string(reader->sink, slice_of(time == device->start ? "(held before recording)"
                                                                     : "(site not recorded)"));
    sink_allocate(reader->sink, (struct moment){device->track, stack.context, time}, &block);
}

static void take_failure(struct snapshot_reader *reader, size_t index, const struct members *event)
{
    struct sink *sink = reader->sink;
    const struct device *device = &reader->devices.items[index];
    const struct call_stack stack = stacks_get(&reader->stacks, stack_of(event));
    sink_out_of_memory(sink, device->track, device->space, number_of(event, KEY_SIZE));
    sink_process_at(sink, reader->process)->exit_info.failed_at =
        (struct code_location){stack.context, stack.place};
    const struct site site = {.kind = SITE_MARKER,
                              .name = sink_string(sink, slice_of(OUT_OF_MEMORY_MARKER))};
    sink_marker(sink, (struct moment){.track = device->track, .time = device->now},
                &(struct sink_scope){.site = sink_site(sink, &site, 0)});
    count(reader, index, "bytes left on the device at a failure", device->now,
          number_of(event, KEY_DEVICE_FREE));
}

/* An event does not name its device, which is the place of its list in "device_traces". */
static size_t device_of_event(const struct pickle *pickle)
{
    size_t lists = 0;
    for (size_t at = pickle->stack.count; at-- > 0;) {
        const struct pickle_value *value = &pickle->stack.items[at];
        if (value->kind == PICKLE_STRING)
            break;
        lists += value->kind == PICKLE_LIST;
    }
    return lists > 2 ? lists - 2 : 0;
}

static void take_event(struct snapshot_reader *reader, const struct members *event)
{
    struct device *device = device_at(reader, device_of_event(&reader->pickle));
    const size_t index = (size_t)(device - reader->devices.items);
    /* Older versions give no times. In newer ones, those of two threads may cross. */
    const int64_t time = time_of(event);
    sink_source(reader->sink)->clock = time ? CLOCK_NS : CLOCK_EVENTS;
    device->now = time ? MAX(device->now, time) : device->now + 1;
    if (device->events++ == 0)
        device->start = device->now - 1;

    const struct slice action = text_of(reader, event, KEY_ACTION);
    const uint64_t address = number_of(event, KEY_ADDR);
    const uint64_t size = number_of(event, KEY_SIZE);
    const bool reserves = slice_is_any(action, WORDS("segment_alloc", "segment_map"));
    if (slice_is(action, "alloc")) {
        map_set(&device->live, address, true);
        allocate(reader, device, device->now, stack_of(event), address, size);
    } else if (slice_is_any(action, WORDS("free_completed", "free"))) {
        if (!map_get(&device->live, address))
            allocate(reader, device, device->start, 0, address, size);
        map_set(&device->live, address, false);
        sink_free(reader->sink, (struct moment){.track = device->track, .time = device->now},
                  &(struct sink_block){.space = device->space, .address = address});
    } else if (reserves || slice_is_any(action, WORDS("segment_free", "segment_unmap"))) {
        device->reserved_change += reserves ? size : 0 - size;
        const struct reservation reservation = {{.group = index, .time = (uint64_t)device->now},
                                                device->reserved_change};
        spool_add(reader->reservations, &reservation.key);
    } else if (slice_is(action, "oom")) {
        take_failure(reader, index, event);
    } else if (!slice_is_any(action, WORDS("free_requested", "snapshot"))) {
        sink_repair(reader->sink, &unknown_event_repair, 1);
    }
}

static void take_block(struct snapshot_reader *reader, const struct members *block)
{
    const uint64_t size = number_of(block, KEY_SIZE);
    const uint64_t requested = number_of(block, KEY_REQUESTED_SIZE);
    vec_push(&reader->blocks,
             (struct final_block){
                 .size = size,
                 .address = number_of(block, KEY_ADDRESS),
                 .requested = requested ? MIN(requested, size) : size,
                 .stack = stack_of(block),
                 .is_active = slice_starts_with(text_of(reader, block, KEY_STATE), "active"),
             });
}

static void take_segment(struct snapshot_reader *reader, const struct members *segment)
{
    struct device *device = device_at(reader, number_of(segment, KEY_DEVICE));
    device->segments++;
    device->reserved += number_of(segment, KEY_TOTAL_SIZE);
    /* In older versions, blocks have no addresses of their own. */
    uint64_t address = number_of(segment, KEY_ADDRESS);
    for (; reader->blocks_in_segments < reader->blocks.count; reader->blocks_in_segments++) {
        struct final_block *block = &reader->blocks.items[reader->blocks_in_segments];
        block->device = (uint32_t)(device - reader->devices.items);
        block->address = block->address ? block->address : address;
        address += block->size;
        if (block->is_active) {
            device->rounding += block->size - block->requested;
        } else {
            device->unused += block->size;
            device->largest_unused = MAX(device->largest_unused, block->size);
        }
    }
}

/* Annotations do not name their threads, so they need not nest. */
static void take_annotation(struct snapshot_reader *reader, const struct members *annotation)
{
    struct sink *sink = reader->sink;
    const struct site site = {.kind = SITE_ASYNC,
                              .name = sink_string(sink, text_of(reader, annotation, KEY_NAME))};
    const struct sink_scope scope = {.site = sink_site(sink, &site, 0)};
    const struct moment moment = {
        .track = sink_track(sink, reader->process, TRACK_ASYNC, slice_of("annotations")),
        .time = time_of(annotation),
    };
    if (slice_is(text_of(reader, annotation, KEY_STAGE), "START"))
        sink_async_begin(sink, moment, site.name, &scope);
    else
        sink_async_end(sink, moment, site.name, &scope);
}

/* A dictionary is known by its keys. Only frames and lists of them get an id. */
static uint32_t fill(void *caller, struct pickle_value container, const struct pickle_value *items,
                     size_t item_count)
{
    struct snapshot_reader *reader = caller;
    if (container.kind == PICKLE_LIST)
        return stacks_extend(&reader->stacks, container.id, items, item_count);
    struct members members = {0};
    for (size_t at = 0; at + 1 < item_count; at += 2)
        if (items[at].kind == PICKLE_STRING && items[at].id < KEY_COUNT)
            members.of[items[at].id] = items[at + 1];

    if (members.of[KEY_FILENAME].kind)
        return stacks_add_frame(&reader->stacks, text_of(reader, &members, KEY_NAME),
                                text_of(reader, &members, KEY_FILENAME),
                                number_of(&members, KEY_LINE));
    if (members.of[KEY_ACTION].kind)
        take_event(reader, &members);
    else if (members.of[KEY_STATE].kind)
        take_block(reader, &members);
    else if (members.of[KEY_TOTAL_SIZE].kind)
        take_segment(reader, &members);
    else if (members.of[KEY_STAGE].kind && time_of(&members))
        take_annotation(reader, &members);
    else
        return 0;
    sink_count_records(reader->sink, 1);
    return 0;
}

/* What the segments held at the end, as PyTorch's own summary of them has it. */
static void report_segments(struct snapshot_reader *reader, size_t index, int64_t end)
{
    const struct device *device = &reader->devices.items[index];
    sink_reserved(reader->sink, device->space, device->start,
                  device->reserved - device->reserved_change);
    count(reader, index, "segments", end, device->segments);
    count(reader, index, "free bytes in segments", end, device->unused);
    count(reader, index, "bytes of the largest free block", end, device->largest_unused);
    count(reader, index, "bytes lost to rounding", end, device->rounding);
}

static void finish(struct snapshot_reader *reader, bool is_whole)
{
    int64_t start = INT64_MAX;
    int64_t end = 0;
    vec_each (const struct device, device, &reader->devices) {
        start = device->events ? MIN(start, device->start) : start;
        end = MAX(end, device->now);
    }
    sink_source(reader->sink)->allocations = end ? EVIDENCE_ALL : EVIDENCE_SAMPLED;
    vec_each (struct device, device, &reader->devices)
        device->start = device->events ? device->start : MIN(start, end);
    /* The segments of a snapshot that is cut short hold blocks whose events are missing. */
    if (!is_whole && end)
        return;

    for (size_t at = 0; at < reader->blocks_in_segments; at++) {
        const struct final_block *block = &reader->blocks.items[at];
        const struct device *device = &reader->devices.items[block->device];
        if (block->is_active && !map_get(&device->live, block->address))
            allocate(reader, device, device->start, block->stack, block->address, block->requested);
    }
    for (size_t index = 0; index < reader->devices.count; index++) {
        struct device *device = &reader->devices.items[index];
        if ((int64_t)device->reserved_change > 0)
            device->reserved = MAX(device->reserved, device->reserved_change);
        if (device->reserved || device->reserved_change)
            report_segments(reader, index, end);
    }
    for (struct reservation next; spool_next(reader->reservations, &next.key);) {
        const struct device *device = &reader->devices.items[next.key.group];
        sink_reserved(reader->sink, device->space, (int64_t)next.key.time,
                      device->reserved - device->reserved_change + next.change);
    }
}

static bool read_trace(const struct reading *reading)
{
    struct snapshot_reader reader = {
        .reading = reading,
        .sink = reading->sink,
        .process = sink_process(reading->sink, slice_of("PyTorch")),
        .pickle = {.input = reading->input, .fill = fill, .caller = &reader},
        .stacks.sink = reading->sink,
        .reservations =
            spool_create(sizeof(struct reservation), SPOOL_BUDGET, reading->input->error),
    };
    for (enum key key = NO_KEY + 1; key < KEY_COUNT; key++)
        intern_add(&reader.pickle.strings, slice_of(keys[key]));
    const bool is_whole = pickle_read(&reader.pickle);
    if (!is_whole)
        reading_note_cut(reading);
    finish(&reader, is_whole);

    vec_each (struct device, device, &reader.devices)
        map_free(&device->live);
    vec_free(&reader.devices);
    vec_free(&reader.blocks);
    spool_close(reader.reservations);
    stacks_free(&reader.stacks);
    pickle_free(&reader.pickle);
    return !reading->input->error->failed;
}

const struct format torch_snapshot_format = {
    .name = "torch-snapshot",
    .description = "PyTorch's memory snapshots, from torch.cuda.memory._dump_snapshot()",
    .probe = probe,
    .read = read_trace,
};
