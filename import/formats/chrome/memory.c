/* Allocations, which the format lacks but two of its producers carry in event arguments. */
#include <inttypes.h>

#include "base/alloc.h"
#include "base/number.h"
#include "import/formats/chrome/chrome.h"
#include "import/sink/devices.h"
#include "store/args.h"

enum torch_device {
    TORCH_CPU = 0,
    TORCH_CUDA = 1 /* and ROCm */
};

bool chrome_is_allocator(struct slice name)
{
    return slice_is_any(name,
                        WORDS("malloc", "calloc", "realloc", "aligned_alloc", "memalign",
                              "operator new", "operator new[]", "aten::empty", "aten::resize_",
                              "aten::empty_like", "aten::empty_strided", "aten::new_empty"));
}

enum memory_argument {
    BYTES,
    ADDRESS,
    DEVICE_TYPE,
    DEVICE_ID,
    TOTAL_ALLOCATED,
    TOTAL_RESERVED,
    MEMORY_ARGUMENT_COUNT
};

/* All in one pass, since these events are half of some traces. A missing one is empty. */
static void find_arguments(const struct chrome_event *event,
                           struct slice values[MEMORY_ARGUMENT_COUNT])
{
    static const char *const keys[MEMORY_ARGUMENT_COUNT] = {
        "Bytes", "Addr", "Device Type", "Device Id", "Total Allocated", "Total Reserved",
    };
    for (size_t at = 0; at < MEMORY_ARGUMENT_COUNT; at++)
        values[at] = slice_of("");
    struct slice rest = bytes_slice(&event->arguments);
    for (struct arg arg; args_next(&rest, &arg);) {
        const size_t at = slice_index_in(arg.key, keys, MEMORY_ARGUMENT_COUNT);
        if (at < MEMORY_ARGUMENT_COUNT && !values[at].length)
            values[at] = arg.value;
    }
}

static space_id find_space(struct sink *sink, const struct chrome_device *device)
{
    const process_id process = sink_track_at(sink, device->track)->process;
    if (device->type == TORCH_CPU)
        return sink_space(sink, process, SPACE_HEAP, "heap");
    const struct label name =
        device->type == TORCH_CUDA
            ? label_printf("gpu:%" PRId64, device->id)
            : label_printf("device-%" PRId64 ":%" PRId64, device->type, device->id);
    return sink_space(sink, process, SPACE_DEVICE, name.text);
}

/* The space that an event speaks of, which is also told how much the allocator has reserved. */
static space_id take_space(struct chrome_reader *reader, track_id track, const struct slice *values)
{
    struct chrome_device device = {.track = track, .type = TORCH_CPU};
    number_parse_scaled(values[DEVICE_TYPE], 0, &device.type);
    number_parse_scaled(values[DEVICE_ID], 0, &device.id);
    struct chrome_device *last = &reader->last_device;
    if (last->track != track || last->type != device.type || last->id != device.id) {
        device.space = find_space(reader->sink, &device);
        *last = device;
    }
    uint64_t reserved;
    if (number_parse_unsigned(values[TOTAL_RESERVED], &reserved) &&
        !slice_is(values[DEVICE_TYPE], "0"))
        sink_reserved(reader->sink, last->space, reader->event->time, reserved);
    return last->space;
}

void chrome_take_failed_allocation(struct chrome_reader *reader, track_id track)
{
    struct slice values[MEMORY_ARGUMENT_COUNT];
    find_arguments(reader->event, values);
    uint64_t size;
    if (number_parse_unsigned(values[BYTES], &size))
        sink_out_of_memory(reader->sink, track, take_space(reader, track, values), size);
}

bool chrome_take_memory_event(struct chrome_reader *reader, struct moment moment)
{
    struct slice values[MEMORY_ARGUMENT_COUNT];
    find_arguments(reader->event, values);
    int64_t change;
    if (!number_parse_scaled(values[BYTES], 0, &change) || change == 0)
        return false;

    struct source *source = sink_source(reader->sink);
    source->allocations = EVIDENCE_ALL;
    struct sink_block block = {
        .space = take_space(reader, moment.track, values),
        .size = (uint64_t)(change < 0 ? -change : change),
    };
    /* Traces from 2021 have no addresses, so a free can only be paired by its size. */
    if (!number_parse_unsigned(values[ADDRESS], &block.address)) {
        block.address = block.size;
        block.flags |= BLOCK_SHARED_KEY;
        source->lifetimes_assumed = true;
    }
    if (number_parse_unsigned(values[TOTAL_ALLOCATED], &block.level))
        block.flags |= BLOCK_LEVEL_KNOWN;

    if (change > 0)
        sink_allocate(reader->sink, moment, &block);
    else
        sink_free(reader->sink, moment, &block);
    return true;
}

/* uftrace prints a number in decimal or in hexadecimal, as it was told to. */
static bool take_number(struct slice *rest, uint64_t *value)
{
    slice_take_blanks(rest);
    *value = 0;
    if (slice_take_prefix(rest, "NULL"))
        return true;
    return slice_starts_with(*rest, "0x") ? slice_take_hex(rest, value)
                                          : slice_take_decimal(rest, value);
}

static struct sink_block heap_block(struct chrome_reader *reader, uint64_t address)
{
    return (struct sink_block){
        .space = sink_space(reader->sink, chrome_process(reader), SPACE_HEAP, "heap"),
        .address = address,
    };
}

static void free_block(struct chrome_reader *reader, struct moment moment, uint64_t address)
{
    const struct sink_block block = heap_block(reader, address);
    if (address)
        sink_free(reader->sink, moment, &block);
}

void chrome_begin_call(struct chrome_reader *reader, struct moment moment, string_id name)
{
    struct slice rest = chrome_argument(reader->event, "arguments");
    if (!slice_take_prefix(&rest, "("))
        return;
    struct allocator_call call = {.function = name};
    while (call.argument_count < COUNT_OF(call.arguments) &&
           take_number(&rest, &call.arguments[call.argument_count])) {
        call.argument_count++;
        slice_take_prefix(&rest, ",");
    }

    const struct slice function = bytes_slice(&reader->event->name);
    if (slice_is(function, "free") || slice_starts_with(function, "operator delete")) {
        free_block(reader, moment, call.arguments[0]);
    } else if (chrome_is_allocator(function)) {
        vec_extend(&reader->calls, moment.track + 1U);
        reader->calls.items[moment.track] = call;
    }
}

void chrome_end_call(struct chrome_reader *reader, struct moment moment, string_id name)
{
    if (moment.track >= reader->calls.count)
        return;
    const struct allocator_call call = reader->calls.items[moment.track];
    struct slice result = chrome_argument(reader->event, "retval");
    uint64_t address;
    if (!call.function || (name && name != call.function) || !take_number(&result, &address))
        return;
    reader->calls.items[moment.track].function = 0;

    const struct slice function = slice_of(sink_text(reader->sink, call.function));
    const bool takes_only_size =
        slice_is(function, "malloc") || slice_starts_with(function, "operator");
    if (call.argument_count < (takes_only_size ? 1U : 2U))
        return;
    struct sink_block block = heap_block(reader, address);
    block.size = call.arguments[takes_only_size ? 0 : 1];
    if (slice_is(function, "calloc"))
        block.size = count_multiply(call.arguments[0], call.arguments[1]);
    if (slice_is(function, "realloc") && call.arguments[0]) {
        block.flags = BLOCK_RESIZED;
        block.previous = call.arguments[0];
    }

    sink_source(reader->sink)->allocations = EVIDENCE_ALL;
    if (address)
        sink_allocate(reader->sink, moment, &block);
    else if (block.size == 0)
        free_block(reader, moment, block.previous);
}
