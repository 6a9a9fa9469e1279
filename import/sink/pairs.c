/* Joins events that come in halves, possibly on different tracks: async spans, flows, messages. */
#include "import/sink/state.h"
#include "store/rows.h"

static const struct repair_kind async_unended = {"async_without_end",
                                                 "async spans never end; they last to the end"};
static const struct repair_kind async_unbegun = {"async_without_begin",
                                                 "ends of async spans have no beginning; dropped"};
static const struct repair_kind flow_unpaired = {"flow_without_other_end",
                                                 "flow events lack their other end; dropped"};
static const struct repair_kind send_unmatched = {
    "send_without_receive", "messages have no recorded receive; counted at the sender"};
static const struct repair_kind receive_unmatched = {
    "receive_without_send", "receives have no recorded send; not counted as messages"};

struct pairing {
    struct sink *sink;
    /* The unmatched halves of the current group are those from `first_waiting` on. */
    VEC(struct record) waiting;
    size_t first_waiting;
    struct row_index routes;
};

static void add_async_span(struct sink *sink, const struct record *begin, uint64_t duration)
{
    struct record span = *begin;
    span.kind = RECORD_SPAN;
    span.key.group = span.track;
    span.key.tiebreak = tiebreak_of_span(duration);
    sink->tracks.items[span.track].has_spans = true;
    spool_add(sink->events, &span.key);
}

static position position_of(const struct sink *sink, const struct record *record)
{
    return sink_position(sink, record->track, time_from_key(record->key.time));
}

/* The length of a span from `begin` to `end`, which is 0 if shifted clocks have crossed them. */
static uint64_t time_until(const struct sink *sink, const struct record *begin, position end)
{
    const position start = position_of(sink, begin);
    return model_time(sink->model, MAX(start, end)) - model_time(sink->model, start);
}

static void end_async(struct pairing *pairing, const struct record *end)
{
    struct sink *sink = pairing->sink;
    for (size_t at = pairing->waiting.count; at-- > 0;) {
        struct record *begin = &pairing->waiting.items[at];
        if (end->scope.match && end->scope.match != begin->scope.match)
            continue;
        add_async_span(sink, begin, time_until(sink, begin, position_of(sink, end)));
        memmove(begin, begin + 1, (--pairing->waiting.count - at) * sizeof *begin);
        return;
    }
    sink_repair(sink, &async_unbegun, 1);
}

/* Puts one end of a link on its track. `other` is NULL if that end was not recorded. */
static void add_link_end(struct sink *sink, const struct record *end, const struct record *other,
                         bool outgoing)
{
    struct link_record link = {.outgoing = outgoing, .bytes = UNKNOWN, .other_rank = UNKNOWN};
    if (other) {
        link.other_track = other->track;
        link.other_time = time_from_key(other->key.time);
    }
    if (end->kind == RECORD_FLOW) {
        link.at_next_scope = end->step == FLOW_FINISH_AT_NEXT_SCOPE;
    } else {
        link.bytes = end->message.bytes;
        link.more_messages = MAX(end->message.unpaired, 1) - 1;
        link.other_rank = outgoing ? end->message.to : end->message.from;
    }
    const struct record record = {
        .key = {end->track, end->key.time, TIEBREAK_BY_ARRIVAL, end->key.sequence},
        .kind = RECORD_LINK,
        .track = end->track,
        .link = link,
    };
    spool_add(sink->events, &record.key);
}

static void add_link(struct sink *sink, const struct record *from, const struct record *to)
{
    add_link_end(sink, from, to, true);
    add_link_end(sink, to, from, false);
}

static void repair_unmatched(struct sink *sink, const struct record *half)
{
    if (half->kind == RECORD_ASYNC_BEGIN) {
        add_async_span(sink, half, time_until(sink, half, sink->model->overview.end));
        sink_repair(sink, &async_unended, 1);
    } else if (half->kind == RECORD_FLOW) {
        /* Some collectors end a flow with a step. */
        sink_repair(sink, &flow_unpaired, half->step == FLOW_START);
    } else {
        add_link_end(sink, half, NULL, half->kind == RECORD_SEND);
        /* Ranks reach the end of their detail at different messages. */
        sink_repair(sink, half->kind == RECORD_SEND ? &send_unmatched : &receive_unmatched,
                    !sink->model->overview.source.past_detail);
    }
}

static void repair_all_unmatched(struct pairing *pairing)
{
    for (size_t at = pairing->first_waiting; at < pairing->waiting.count; at++)
        repair_unmatched(pairing->sink, &pairing->waiting.items[at]);
    pairing->waiting.count = pairing->first_waiting = 0;
}

static void continue_flow(struct pairing *pairing, const struct record *point)
{
    if (point->step == FLOW_START) {
        repair_all_unmatched(pairing);
    } else if (pairing->waiting.count) {
        add_link(pairing->sink, vec_last(&pairing->waiting), point);
        vec_last(&pairing->waiting)->step = FLOW_THROUGH; /* It needs no further end. */
        pairing->waiting.count -= point->step != FLOW_BRANCH;
        pairing->sink->model->overview.links++;
    } else if (point->step != FLOW_START_OR_THROUGH) {
        sink_repair(pairing->sink, &flow_unpaired, 1);
    }
    if (point->step < FLOW_BRANCH)
        vec_push(&pairing->waiting, *point);
}

static void queue_flow(struct pairing *pairing, const struct record *point)
{
    if (point->step == FLOW_ENQUEUE) {
        vec_push(&pairing->waiting, *point);
    } else if (pairing->first_waiting < pairing->waiting.count) {
        add_link(pairing->sink, &pairing->waiting.items[pairing->first_waiting++], point);
        pairing->sink->model->overview.links++;
    }
    if (pairing->first_waiting == pairing->waiting.count)
        pairing->waiting.count = pairing->first_waiting = 0;
}

static void count_message(struct pairing *pairing, const struct sink_message *message)
{
    model_join(pairing->sink->model, TABLE_MESSAGE_TOTALS, &pairing->routes,
               &(struct message_total){message->from, message->to, MAX(message->unpaired, 1),
                                       message->bytes});
}

/* The nth send matches the nth receive whichever comes first, so clock skew does no harm. */
static void match_message(struct pairing *pairing, const struct record *end)
{
    if (end->kind == RECORD_SEND)
        count_message(pairing, &end->message);
    if (end->message.unpaired) {
        add_link_end(pairing->sink, end, NULL, end->kind == RECORD_SEND);
        return;
    }
    if (pairing->waiting.count == 0 || vec_last(&pairing->waiting)->kind == end->kind) {
        vec_push(&pairing->waiting, *end);
        return;
    }
    const struct record *other = &pairing->waiting.items[pairing->first_waiting++];
    if (end->kind == RECORD_SEND)
        add_link(pairing->sink, end, other);
    else
        add_link(pairing->sink, other, end);
    if (pairing->first_waiting == pairing->waiting.count)
        pairing->waiting.count = pairing->first_waiting = 0;
}

void pairs_match(struct sink *sink)
{
    struct pairing pairing = {.sink = sink};
    struct record record;
    uint64_t group = 0;
    for (uint64_t done = 0; spool_next(sink->pairs, &record.key); done++) {
        sink_progress(sink, "linking", done, spool_count(sink->pairs));
        if (!sink_keeps_process(sink, sink->model->tracks.items[record.track].process))
            continue;
        if (record.key.group != group)
            repair_all_unmatched(&pairing);
        group = record.key.group;

        if (record.kind == RECORD_ASYNC_BEGIN)
            vec_push(&pairing.waiting, record);
        else if (record.kind == RECORD_ASYNC_END)
            end_async(&pairing, &record);
        else if (record.kind == RECORD_FLOW && record.step >= FLOW_ENQUEUE)
            queue_flow(&pairing, &record);
        else if (record.kind == RECORD_FLOW)
            continue_flow(&pairing, &record);
        else
            match_message(&pairing, &record);
    }
    repair_all_unmatched(&pairing);
    vec_free(&pairing.waiting);
    row_index_free(&pairing.routes);
}
