/* Samples name their stacks by ids in "stackFrames", which may come last. So they wait in a spool.
 */
#include "base/number.h"
#include "import/formats/chrome/chrome.h"
#include "import/spool/spool.h"

enum {
    SPOOL_BUDGET = 4 << 20
};

static const struct repair_kind stackless = {
    "sample_without_stack",
    "samples name a frame that the trace does not define; shown as unknown"};

struct waiting_sample {
    struct spool_key key;
    int64_t time;
    uint64_t weight;
    uint64_t frame;
    track_id track;
    string_id event;
};

static uint32_t frame_id(struct chrome_reader *reader, struct slice text)
{
    const uint32_t id = intern_add(&reader->frame_ids, text);
    vec_extend(&reader->frames, id + 1U);
    return id;
}

void chrome_take_sample(struct chrome_reader *reader)
{
    const struct chrome_event *event = reader->event;
    struct waiting_sample sample = {
        .time = event->time,
        .frame = frame_id(reader, bytes_slice(&event->frame)),
        .track = chrome_track(reader),
        .event = sink_string(reader->sink,
                             event->name.length ? bytes_slice(&event->name) : slice_of("samples")),
    };
    if (!number_parse_unsigned(bytes_slice(&event->weight), &sample.weight))
        sample.weight = 1;
    if (!reader->samples)
        reader->samples = spool_create(sizeof sample, SPOOL_BUDGET, reader->json->input->error);
    spool_add(reader->samples, &sample.key);
}

static void take_listed_sample(void *reader, void *event)
{
    ((struct chrome_event *)event)->phase = 'P';
    chrome_take_event(reader, event);
}

void chrome_read_samples(struct chrome_reader *reader)
{
    json_read_events(reader->json, &chrome_events, take_listed_sample, reader);
}

static site_id function_named(struct sink *sink, struct slice name)
{
    const struct site site = {
        .kind = SITE_FUNCTION,
        .name = sink_string(sink, name.length ? name : slice_of("[unknown]")),
    };
    return sink_site(sink, &site, 0);
}

void chrome_read_frames(struct chrome_reader *reader)
{
    struct json *json = reader->json;
    json_enter_object(json);
    for (struct slice key; json_next_member(json, &key);) {
        const uint32_t id = frame_id(reader, key);
        struct chrome_frame frame = {.site = function_named(reader->sink, slice_of(""))};
        for (json_enter_object(json); json_next_member(json, &key);) {
            if (slice_is(key, "name") && json_text(json, &reader->scratch))
                frame.site = function_named(reader->sink, bytes_slice(&reader->scratch));
            else if (slice_is(key, "parent") && json_text(json, &reader->scratch))
                frame.parent = frame_id(reader, bytes_slice(&reader->scratch));
            else
                json_skip(json);
        }
        reader->frames.items[id] = frame;
    }
}

/* A parent that is not defined, or that closes a cycle, ends the stack. */
static context_id context_of(struct chrome_reader *reader, uint32_t leaf)
{
    struct chrome_frame *frames = reader->frames.items;
    struct step {
        uint32_t frame;
        site_id site;
    };
    VEC(struct step) path = {0};
    uint32_t at = leaf;
    for (; frames[at].site; at = frames[at].parent) {
        vec_push(&path, (struct step){at, frames[at].site});
        frames[at].site = 0;
    }
    context_id context = frames[at].context;
    while (path.count) {
        const struct step step = path.items[--path.count];
        context = frames[step.frame].context = sink_context(reader->sink, context, step.site, 0);
    }
    vec_free(&path);
    return context;
}

void chrome_finish_samples(struct chrome_reader *reader)
{
    struct sink *sink = reader->sink;
    for (struct waiting_sample sample;
         reader->samples && spool_next(reader->samples, &sample.key);) {
        struct moment moment = {sample.track, context_of(reader, (uint32_t)sample.frame),
                                sample.time};
        if (!moment.stack) {
            sink_repair(sink, &stackless, 1);
            moment.stack = sink_context(sink, 0, function_named(sink, slice_of("")), 0);
        }
        sink_sample(sink, moment, sample.event, 1, sample.weight);
    }
    spool_close(reader->samples);
    intern_free(&reader->frame_ids);
    vec_free(&reader->frames);
}
