/* Merges the series of parts. Items hold ids, which differ between parts, so each is rewritten. */
#include "import/copy/merge/merge.h"

#include "base/alloc.h"
#include "import/copy/merge/message.h"
#include "store/series_writer.h"

struct merger *merger_create(struct sink *sink, bool same_processes)
{
    struct merger *merger = NEW(struct merger);
    merger->sink = sink;
    merger->same_processes = same_processes;
    /* All processes count as those of one input, whose times need no shift. */
    sink_begin_input(sink, "", UNKNOWN);
    sink_end_input(sink, true);
    return merger;
}

static void take_header(struct merger *merger, struct store *part, struct slice rest)
{
    uint64_t memory_events = 0;
    MERGE_MESSAGE_TAKE(&rest, &memory_events);
    merger->sequence_shift = merger->sink->memory_events;
    merger->sink->memory_events += memory_events;
    merge_tables(merger, store_model(part), rest);
}

static void take_messages(struct merger *merger, struct slice rest)
{
    for (struct record record; MERGE_MESSAGE_TAKE(&rest, &record);) {
        record.track = merger->ids.tracks[record.track];
        spool_add(merger->sink->pairs, &record.key);
    }
}

static void take_sync_events(struct merger *merger, struct slice rest)
{
    struct sink *sink = merger->sink;
    if (!sink->sync_events) {
        sink->sync_events = NEW(struct reported_sync_events);
        sink->sync_events->spool =
            spool_create(sizeof(struct reported_sync_event), SIDE_SPOOL_BUDGET, sink->error);
    }
    for (struct reported_sync_event sync_event; MERGE_MESSAGE_TAKE(&rest, &sync_event);) {
        sync_event.key.group = merger->ids.tracks[sync_event.key.group];
        spool_add(sink->sync_events->spool, &sync_event.key);
    }
}

void merger_take_message(struct merger *merger, struct store *part, struct slice message)
{
    const struct slice content = slice_after(message, 1);
    switch ((enum merge_message_kind)message.data[0]) {
    case MERGE_MESSAGE_HEADER:
        take_header(merger, part, content);
        break;
    case MERGE_MESSAGE_POINT_TO_POINT:
        take_messages(merger, content);
        break;
    case MERGE_MESSAGE_SYNC_EVENTS:
        take_sync_events(merger, content);
        break;
    }
}

/* Fails for the kinds of series that cannot be merged. */
static bool translate_key(const struct id_maps *ids, struct series_key *key)
{
    switch (key->kind) {
    case SERIES_SPANS:
    case SERIES_MARKERS:
    case SERIES_SAMPLES:
    case SERIES_LINKS:
    case SERIES_COUNTER:
        key->owner = ids->tracks[key->owner];
        key->row = key->kind == SERIES_SAMPLES ? ids->strings[key->row] : key->row;
        return true;
    case SERIES_SPACE_LIVE:
        key->owner = ids->spaces[key->owner];
        return true;
    case SERIES_BUFFER_LIVE:
    case SERIES_ALLOCATIONS:
        key->owner = ids->buffers[key->owner];
        return true;
    default:
        return false;
    }
}

static void translate_item(const struct merger *merger, uint64_t note_shift, enum series_kind kind,
                           union item *item)
{
    const struct id_maps *ids = &merger->ids;
    if (kind == SERIES_SPANS || kind == SERIES_MARKERS) {
        item->span.context = ids->contexts[item->span.context];
        item->span.note += item->span.note ? note_shift : 0;
    } else if (kind == SERIES_SAMPLES) {
        item->sample.context = ids->contexts[item->sample.context];
    } else if (kind == SERIES_LINKS) {
        item->link.other_track = ids->tracks[item->link.other_track];
    } else if (kind == SERIES_ALLOCATIONS) {
        item->allocation.birth_sequence += merger->sequence_shift;
        item->allocation.death_sequence += merger->sequence_shift;
    }
}

/* Returns what to add to the id of a note. */
static uint64_t copy_notes(struct sink *sink, struct store *part)
{
    uint64_t shift = 0;
    vec_each (const struct note_chunk, chunk, &store_model(part)->note_chunks) {
        struct slice notes;
        if (store_note_chunk(part, chunk, &notes))
            shift = store_writer_note_chunk(sink->store, notes) - chunk->first;
    }
    return shift;
}

static void copy_series(struct merger *merger, struct store *part, uint64_t note_shift)
{
    struct sink *sink = merger->sink;
    const struct model *model = store_model(part);
    uint64_t total = 0;
    uint64_t done = 0;
    vec_each (const struct series_root, root, &model->series)
        total += root->node.count;
    vec_each (const struct series_root, root, &model->series) {
        struct series from = store_series(part, root->key.kind, root->key.owner, root->key.row);
        struct series_writer to = {.key = root->key};
        if (!translate_key(&merger->ids, &to.key))
            error_set(sink->error, "accesses cannot be merged; import these traces in one process");
        union item item;
        for (uint64_t index = 0; !sink->error->failed && series_get(&from, index, &item); index++) {
            sink_progress(sink, "merging", done++, total);
            translate_item(merger, note_shift, to.key.kind, &item);
            series_append(sink->store, &to, &item);
        }
        series_finish(sink->store, &to);
    }
}

void merger_take_part(struct merger *merger, struct store *part)
{
    struct sink *sink = merger->sink;
    const uint64_t note_shift = copy_notes(sink, part);
    series_begin_background(sink->store);
    copy_series(merger, part, note_shift);
    series_end_background(sink->store);
    if (store_error(part))
        error_set(sink->error, "%s", store_error(part));
    merge_forget_ids(merger);
    merger->parts_taken++;
}

bool merger_finish(struct merger *merger)
{
    struct sink *sink = merger->sink;
    merge_forget_ids(merger);
    map_free(&merger->total_of_sample);
    free(merger);
    pairs_match(sink);
    tracks_write_links(sink);
    waits_analyse(sink);
    sink_list_repairs(sink);
    return !sink->error->failed;
}
