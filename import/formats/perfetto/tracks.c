/* Tracks form a tree. Each becomes one of ours, in the process of its nearest ancestor with a pid.
 */
#include "import/formats/perfetto/reader.h"

#ifdef HAVE_LIBPROTOBUF_C

#include <inttypes.h>

#include "base/hash.h"
#include "base/number.h"

enum {
    DEEPEST_TREE = 32,
    COUNTER_THREAD_TIME = 1,
    COUNTER_THREAD_INSTRUCTIONS = 2
};

struct descriptor *perfetto_descriptor(struct perfetto_reader *reader, uint64_t uuid)
{
    if (!map_get(&reader->descriptor_of_uuid, uuid)) {
        vec_push(&reader->descriptors, (struct descriptor){.multiplier = 1});
        map_set(&reader->descriptor_of_uuid, uuid, reader->descriptors.count);
    }
    return &reader->descriptors.items[map_get(&reader->descriptor_of_uuid, uuid) - 1];
}

static uint64_t thread_key(int32_t pid, int64_t tid)
{
    return hash_word(hash_word(1, (uint64_t)pid), (uint64_t)tid);
}

static void set_name(struct perfetto_reader *reader, struct descriptor *descriptor,
                     const char *name)
{
    if (name && *name)
        descriptor->name = sink_string(reader->sink, slice_of(name));
}

uint64_t perfetto_thread(struct perfetto_reader *reader, int32_t pid, int64_t tid, const char *name)
{
    const uint64_t described = map_get(&reader->uuid_of_thread, thread_key(pid, tid));
    const uint64_t uuid = described ? described : thread_key(pid, tid);
    struct descriptor *descriptor = perfetto_descriptor(reader, uuid);
    descriptor->has_pid = descriptor->is_thread = true;
    descriptor->pid = pid;
    descriptor->tid = tid;
    set_name(reader, descriptor, name);
    return uuid;
}

void perfetto_name_process(struct perfetto_reader *reader,
                           const Perfetto__ProcessDescriptor *message)
{
    if (message->process_name)
        map_set(&reader->name_of_pid, (uint32_t)message->pid,
                sink_string(reader->sink, slice_of(message->process_name)));
}

void perfetto_take_descriptor(struct perfetto_reader *reader,
                              const Perfetto__TrackDescriptor *message)
{
    const Perfetto__ThreadDescriptor *thread = message->thread;
    if (thread) {
        map_set(&reader->uuid_of_thread, thread_key(thread->pid, thread->tid), message->uuid);
        perfetto_thread(reader, thread->pid, thread->tid, thread->thread_name);
    }
    struct descriptor *descriptor = perfetto_descriptor(reader, message->uuid);
    if (message->process) {
        descriptor->has_pid = true;
        descriptor->pid = message->process->pid;
        set_name(reader, descriptor, message->process->process_name);
        perfetto_name_process(reader, message->process);
    }
    const Perfetto__CounterDescriptor *counter = message->counter;
    if (counter) {
        descriptor->is_incremental = counter->is_incremental;
        descriptor->multiplier = counter->unit_multiplier ? counter->unit_multiplier : 1;
        if (counter->type == COUNTER_THREAD_TIME || counter->type == COUNTER_THREAD_INSTRUCTIONS)
            set_name(reader, descriptor,
                     counter->type == COUNTER_THREAD_TIME ? "thread_time"
                                                          : "thread_instruction_count");
    }
    if (message->has_parent_uuid)
        descriptor->parent = message->parent_uuid;
    descriptor->order = message->sibling_order_rank;
    set_name(reader, descriptor, message->atrace_name);
    set_name(reader, descriptor, message->static_name);
    set_name(reader, descriptor, message->name);
}

static const struct descriptor *parent_of(const struct perfetto_reader *reader,
                                          const struct descriptor *child)
{
    const uint64_t found = child->parent ? map_get(&reader->descriptor_of_uuid, child->parent) : 0;
    return found ? &reader->descriptors.items[found - 1] : NULL;
}

static process_id process_of(struct perfetto_reader *reader, const struct descriptor *track)
{
    for (int depth = 0; track && !track->has_pid; depth++)
        track = depth < DEEPEST_TREE ? parent_of(reader, track) : NULL;
    if (!track)
        return sink_process(reader->sink, slice_of("global"));
    const process_id id =
        sink_process(reader->sink, slice_of(label_printf("process %" PRId32, track->pid).text));
    const string_id name = (string_id)map_get(&reader->name_of_pid, (uint32_t)track->pid);
    if (name)
        sink_process_at(reader->sink, id)->name = name;
    return id;
}

track_id perfetto_track(struct perfetto_reader *reader, uint64_t uuid, enum track_kind kind)
{
    struct descriptor *descriptor = perfetto_descriptor(reader, uuid);
    if (!descriptor->tracks[kind])
        descriptor->tracks[kind] = sink_track(reader->sink, process_of(reader, descriptor), kind,
                                              slice_of(label_printf("%" PRIx64, uuid).text));
    return descriptor->tracks[kind];
}

/* "worker / io": a track's name follows those of its ancestors below the process. */
static void append_name(const struct perfetto_reader *reader, const struct descriptor *track,
                        int depth, struct bytes *out)
{
    const struct descriptor *parent = track->has_pid ? NULL : parent_of(reader, track);
    if (parent && (parent->is_thread || (parent->name && !parent->has_pid)) &&
        depth < DEEPEST_TREE) {
        append_name(reader, parent, depth + 1, out);
        bytes_append_string(out, " / ");
    }
    const string_id name = track->name || track->is_thread ? track->name : track->first_event;
    if (track->is_thread && !name)
        bytes_printf(out, "thread %" PRId64, track->tid);
    else
        bytes_printf(out, "%.200s", name ? sink_text(reader->sink, name) : "(unnamed)");
}

void perfetto_finish_tracks(struct perfetto_reader *reader)
{
    struct bytes name = {0};
    vec_each (const struct descriptor, descriptor, &reader->descriptors) {
        for (enum track_kind kind = 0; kind < TRACK_KIND_COUNT; kind++) {
            if (!descriptor->tracks[kind])
                continue;
            name.length = 0;
            append_name(reader, descriptor, 0, &name);
            struct track *track = sink_track_at(reader->sink, descriptor->tracks[kind]);
            track->process = process_of(reader, descriptor);
            track->name = sink_string(reader->sink, bytes_slice(&name));
            track->sort_index = descriptor->order;
        }
    }
    bytes_free(&name);
    vec_free(&reader->descriptors);
    map_free(&reader->descriptor_of_uuid);
    map_free(&reader->uuid_of_thread);
    map_free(&reader->name_of_pid);
}

#endif
