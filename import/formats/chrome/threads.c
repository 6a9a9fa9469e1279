/* Processes, threads, and the metadata events that name them. */
#include <endian.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "base/number.h"
#include "import/formats/chrome/chrome.h"

process_id chrome_process(struct chrome_reader *reader)
{
    const struct slice pid = bytes_slice(&reader->event->pid);
    const process_id id = sink_process(reader->sink, pid);
    if (!map_get(&reader->is_known_process, id)) {
        map_set(&reader->is_known_process, id, true);
        vec_push(&reader->processes, (struct chrome_process){id, sink_string(reader->sink, pid)});
    }
    return id;
}

/* uftrace leaves out the tid of a main thread. */
static struct slice tid_of(const struct chrome_event *event)
{
    return bytes_slice(event->tid.length ? &event->tid : &event->pid);
}

static track_id find_track(struct chrome_reader *reader)
{
    struct chrome_thread thread = {
        .pid = sink_string(reader->sink, bytes_slice(&reader->event->pid)),
        .tid = sink_string(reader->sink, tid_of(reader->event)),
    };
    thread.track = (track_id)map_get(&reader->track_of_thread, map_key(thread.pid, thread.tid));
    if (!thread.track) {
        thread.track =
            sink_track(reader->sink, chrome_process(reader), TRACK_THREAD, tid_of(reader->event));
        map_set(&reader->track_of_thread, map_key(thread.pid, thread.tid), thread.track);
        vec_push(&reader->threads, thread);
    }
    return thread.track;
}

/* An id of up to 7 bytes as a word, with its length. Fails for a longer one. */
static inline bool pack_id(const struct bytes *id, uint64_t *word)
{
    *word = 0;
    if (id->length == 0)
        return true;
    if (id->length >= sizeof *word || id->capacity < sizeof *word)
        return false;
    memcpy(word, id->data, sizeof *word);
    *word = le64toh(*word) << (64 - 8 * id->length) | id->length;
    return true;
}

track_id chrome_track(struct chrome_reader *reader)
{
    uint64_t pid;
    uint64_t tid;
    if (!pack_id(&reader->event->pid, &pid) || !pack_id(&reader->event->tid, &tid))
        return find_track(reader);
    struct recent_thread *recent =
        &reader->recent[hash_word(pid >> 1, tid) % COUNT_OF(reader->recent)];
    if (!recent->track || recent->pid != pid || recent->tid != tid)
        *recent = (struct recent_thread){pid, tid, find_track(reader)};
    return recent->track;
}

void chrome_take_metadata(struct chrome_reader *reader)
{
    struct sink *sink = reader->sink;
    const struct chrome_event *event = reader->event;
    struct slice what = bytes_slice(&event->name);
    const bool of_thread = slice_take_prefix(&what, "thread_");
    if (!of_thread && !slice_take_prefix(&what, "process_"))
        return;

    const uint64_t key = map_key(sink_string(sink, bytes_slice(&event->pid)),
                                 of_thread ? sink_string(sink, tid_of(event)) : 0);
    if (!map_get(&reader->label_of_thread, key)) {
        vec_push(&reader->labels, (struct chrome_label){0});
        map_set(&reader->label_of_thread, key, reader->labels.count);
    }
    struct chrome_label *label = &reader->labels.items[map_get(&reader->label_of_thread, key) - 1];
    if (slice_is(what, "name"))
        label->name = sink_string(sink, slice_trim(chrome_argument(event, "name")));
    else if (slice_is(what, "labels"))
        label->extra = sink_string(sink, slice_trim(chrome_argument(event, "labels")));
    else if (slice_is(what, "sort_index"))
        number_parse_scaled(chrome_argument(event, "sort_index"), 0, &label->sort_index);
}

static struct chrome_label label_of(const struct chrome_reader *reader, string_id pid,
                                    string_id tid)
{
    const uint64_t found = map_get(&reader->label_of_thread, map_key(pid, tid));
    return found ? reader->labels.items[found - 1] : (struct chrome_label){0};
}

/* Prefixes a purely numeric id with `word`. */
static string_id name_from_id(struct chrome_reader *reader, const char *word, string_id id)
{
    const char *text = sink_text(reader->sink, id);
    if (!*text || text[strspn(text, "0123456789")] != '\0')
        return id;
    reader->scratch.length = 0;
    bytes_printf(&reader->scratch, "%s %s", word, text);
    return sink_string(reader->sink, slice_trim(bytes_slice(&reader->scratch)));
}

static string_id process_name(struct chrome_reader *reader, string_id pid)
{
    const struct chrome_label label = label_of(reader, pid, 0);
    const string_id name = label.name ? label.name : name_from_id(reader, "process", pid);
    if (!label.extra)
        return name;
    reader->scratch.length = 0;
    bytes_printf(&reader->scratch, "%s (%s)", sink_text(reader->sink, name),
                 sink_text(reader->sink, label.extra));
    return sink_string(reader->sink, bytes_slice(&reader->scratch));
}

void chrome_label_tracks(struct chrome_reader *reader, uint64_t rank)
{
    vec_each (const struct chrome_thread, thread, &reader->threads) {
        struct chrome_label label = label_of(reader, thread->pid, thread->tid);
        /* uftrace's metadata has the thread's id in the place of the pid. */
        if (!label.name)
            label.name = label_of(reader, thread->tid, thread->tid).name;

        struct track *track = sink_track_at(reader->sink, thread->track);
        const char *word = track->kind == TRACK_STREAM ? "stream" : "thread";
        track->name = label.name ? label.name : name_from_id(reader, word, thread->tid);
        track->sort_index = label.sort_index;
    }
    vec_each (const struct chrome_process, known, &reader->processes) {
        struct process *process = sink_process_at(reader->sink, known->id);
        process->name = process_name(reader, known->pid);
        process->sort_index = label_of(reader, known->pid, 0).sort_index;
        if (rank != UNKNOWN)
            process->rank = rank;
    }
}
