/* Messages and collectives, whose peers are ranks within a communicator. */
#include "import/formats/otf2/reader.h"

#ifdef CAN_READ_OTF2

#include <inttypes.h>
#include <strings.h>

#include "base/alloc.h"
#include "base/number.h"
#include "import/sink/waits.h"
#include "store/activity.h"

static const struct repair_kind peerless = {
    "message_without_peer",
    "sends or receives name no rank of their communicator, as with MPI_PROC_NULL; not counted"};
static const struct repair_kind unrecorded = {
    "send_call_without_message", "calls that send have no record of their message; not counted"};

static uint64_t own_rank(const struct otf_reader *reader)
{
    return sink_process_at(reader->sink, reader->cursor.process)->rank;
}

static const struct otf_definition *location_in(const struct otf_reader *reader,
                                                const struct otf_definition *group, uint64_t rank)
{
    if (!group)
        return NULL;
    if (group->group.type == OTF2_GROUP_TYPE_COMM_SELF)
        return rank == 0 ? reader->cursor.location : NULL;
    if (!group->group.ranks_are_global)
        rank = rank < group->members.count ? group->members.items[rank] : UNKNOWN;

    const struct otf_definition *all = otf_find(reader, OTF_COMM_LOCATIONS, group->group.paradigm);
    return all && rank < all->members.count
               ? otf_find(reader, OTF_LOCATION, all->members.items[rank])
               : NULL;
}

/* The job's rank for a rank within a group, or UNKNOWN. */
static uint64_t rank_in_job(const struct otf_reader *reader, const struct otf_definition *group,
                            uint64_t rank)
{
    const struct otf_definition *peer = location_in(reader, group, rank);
    return peer ? sink_process_at(reader->sink, peer->location.process)->rank : UNKNOWN;
}

static bool is_member(const struct otf_reader *reader, const struct otf_definition *group)
{
    for (size_t at = 0; group && at < group->members.count; at++)
        if (group->members.items[at] == own_rank(reader))
            return true;
    return false;
}

/*
 * The group in which the current process finds its peers: across an inter-communicator, the other
 * one. NULL if it is not defined.
 */
static const struct otf_definition *peers_of(struct otf_reader *reader, OTF2_CommRef id)
{
    const struct otf_definition *definition = otf_find(reader, OTF_COMMUNICATOR, id);
    if (!definition)
        return NULL;
    const struct otf_communicator *sides = &definition->communicator;
    const struct otf_definition *first = otf_find(reader, OTF_COMM_GROUP, sides->group);
    if (sides->other_group == OTF2_UNDEFINED_GROUP)
        return first;

    struct map *known = &reader->cursor.peers_of_communicator;
    if (!map_get(known, id))
        map_set(known, id,
                (is_member(reader, first) ? sides->other_group : sides->group) + UINT64_C(1));
    return otf_find(reader, OTF_COMM_GROUP, map_get(known, id) - 1);
}

const struct otf_definition *otf_peer(struct otf_reader *reader, OTF2_CommRef communicator,
                                      uint64_t rank)
{
    return location_in(reader, peers_of(reader, communicator), rank);
}

static OTF2_CallbackCode take_message(struct otf_reader *reader, OTF2_TimeStamp ticks, bool sent,
                                      uint32_t peer, OTF2_CommRef communicator, uint32_t tag,
                                      uint64_t bytes)
{
    const struct moment moment = otf_take_record(reader, ticks);
    if (sent && reader->cursor.calls.count)
        vec_last(&reader->cursor.calls)->sent = true;
    const uint64_t own = own_rank(reader);
    const uint64_t other = rank_in_job(reader, peers_of(reader, communicator), peer);
    if (own >= UINT32_MAX || other >= UINT32_MAX) {
        sink_repair(reader->sink, &peerless, 1);
        return OTF2_CALLBACK_SUCCESS;
    }
    const struct sink_message message = {
        .from = (uint32_t)(sent ? own : other),
        .to = (uint32_t)(sent ? other : own),
        .channel = map_key(communicator, tag),
        .bytes = bytes,
    };
    if (sent)
        sink_send(reader->sink, moment, &message);
    else
        sink_receive(reader->sink, moment, &message);
    return OTF2_CALLBACK_SUCCESS;
}

void otf_check_send_call(struct otf_reader *reader, const struct otf_call *call)
{
    /* Score-P leaves out only the sends to MPI_PROC_NULL, which are no messages. */
    const struct site *site = sink_site_at(reader->sink, call->site);
    if (!reader->from_eztrace || call->sent || site->kind != SITE_COMMUNICATION)
        return;
    const char *name = sink_text(reader->sink, site->name);
    reader->unrecorded_sends += strcasestr(name, "send") && !strcasestr(name, "_init");
}

void otf_warn_of_unrecorded_sends(struct otf_reader *reader, const char *archive)
{
    if (reader->unrecorded_sends == 0)
        return;
    sink_repair(reader->sink, &unrecorded, reader->unrecorded_sends);
    sink_warn(reader->sink,
              "%s: the message totals are too low: EZTrace recorded no message for %s, as it does "
              "for MPI_Sendrecv",
              archive, number_counted(reader->unrecorded_sends, "send", "sends").text);
}

struct collective {
    OTF2_CollectiveOp operation;
    OTF2_CommRef communicator;
    uint32_t root;
    uint64_t sent;
    uint64_t received;
};

static const char *name_of_operation(OTF2_CollectiveOp operation)
{
    /* In the order of OTF2_CollectiveOp. */
    static const char *const names[] = {"barrier",
                                        "bcast",
                                        "gather",
                                        "gatherv",
                                        "scatter",
                                        "scatterv",
                                        "allgather",
                                        "allgatherv",
                                        "alltoall",
                                        "alltoallv",
                                        "alltoallw",
                                        "allreduce",
                                        "reduce",
                                        "reduce_scatter",
                                        "scan",
                                        "exscan",
                                        "reduce_scatter_block",
                                        "create handle",
                                        "destroy handle",
                                        "allocate",
                                        "deallocate",
                                        "create handle and allocate",
                                        "destroy handle and deallocate"};
    return operation < COUNT_OF(names) ? names[operation] : "collective";
}

static void describe_collective(struct otf_reader *reader, const struct collective *collective,
                                struct bytes *args)
{
    const struct slice name = otf_name(reader, OTF_COMMUNICATOR, collective->communicator);
    const uint64_t root =
        collective->root == OTF2_COLLECTIVE_ROOT_SELF
            ? own_rank(reader)
            : rank_in_job(reader, peers_of(reader, collective->communicator), collective->root);
    args_add_text(args, "operation", slice_of(name_of_operation(collective->operation)));
    if (name.length)
        args_add_text(args, "communicator", name);
    if (root != UNKNOWN)
        args_add_number(args, "root", "%" PRIu64, root);
    args_add_number(args, "bytes sent", "%" PRIu64, collective->sent);
    args_add_number(args, "bytes received", "%" PRIu64, collective->received);
}

/* A collective describes the call that it is in. Outside any, it becomes a scope of its own. */
static void show_collective(struct otf_reader *reader, const struct collective *collective,
                            int64_t start, struct moment end)
{
    struct otf_cursor *cursor = &reader->cursor;
    const struct site *call =
        sink_site_at(reader->sink, cursor->calls.count ? vec_last(&cursor->calls)->site : 0);
    if (call->runtime || site_is_communication_or_sync(call)) {
        describe_collective(reader, collective, &cursor->args);
        return;
    }
    const struct site site = {
        .kind =
            collective->operation == OTF2_COLLECTIVE_OP_BARRIER ? SITE_SYNC : SITE_COMMUNICATION,
        .name = sink_string(reader->sink, slice_of(name_of_operation(collective->operation))),
        .runtime = true,
    };
    reader->scratch.length = 0;
    describe_collective(reader, collective, &reader->scratch);
    struct sink_scope scope = {.site = sink_site(reader->sink, &site, 0)};
    scope.match = scope.site;
    scope.args = sink_args(reader->sink, bytes_slice(&reader->scratch));
    sink_enter(reader->sink, (struct moment){.track = end.track, .time = start}, &scope);
    sink_exit(reader->sink, end, &scope);
}

static bool is_from_all_to_all(OTF2_CollectiveOp operation)
{
    return operation == OTF2_COLLECTIVE_OP_ALLREDUCE || operation == OTF2_COLLECTIVE_OP_ALLGATHER ||
           operation == OTF2_COLLECTIVE_OP_ALLTOALL;
}

/* Whether every rank of the job must begin it before any can end it. */
static bool blocks_all_ranks(struct otf_reader *reader, const struct collective *collective)
{
    const struct otf_definition *peers = peers_of(reader, collective->communicator);
    if (!peers || peers->members.count != reader->rank_count)
        return false;
    return collective->operation == OTF2_COLLECTIVE_OP_BARRIER ||
           (is_from_all_to_all(collective->operation) && collective->received > 0);
}

static void report_sync_event(struct otf_reader *reader, const struct collective *collective,
                              int64_t start, struct moment end)
{
    const bool needs_all = collective->operation == OTF2_COLLECTIVE_OP_BARRIER ||
                           is_from_all_to_all(collective->operation);
    /* All ranks use one id for the communicators in which each is alone. */
    const struct otf_definition *peers = peers_of(reader, collective->communicator);
    const bool alone = peers && peers->group.type == OTF2_GROUP_TYPE_COMM_SELF;
    sink_sync_event(reader->sink, (struct moment){.track = end.track, .time = start}, end.time,
                    needs_all ? SYNC_EVENT_OF_RANKS : SYNC_EVENT_ROOTED,
                    map_key(alone ? reader->cursor.process : 0, collective->communicator));
}

/* libotf2 fixes the parameters of its callbacks, and most of them go unused. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

static OTF2_CallbackCode on_send(OTF_EVENT_PARAMETERS, uint32_t receiver, OTF2_CommRef communicator,
                                 uint32_t tag, uint64_t bytes)
{
    return take_message(data, ticks, true, receiver, communicator, tag, bytes);
}

static OTF2_CallbackCode on_isend(OTF_EVENT_PARAMETERS, uint32_t receiver,
                                  OTF2_CommRef communicator, uint32_t tag, uint64_t bytes,
                                  uint64_t request)
{
    return take_message(data, ticks, true, receiver, communicator, tag, bytes);
}

static OTF2_CallbackCode on_receive(OTF_EVENT_PARAMETERS, uint32_t sender,
                                    OTF2_CommRef communicator, uint32_t tag, uint64_t bytes)
{
    return take_message(data, ticks, false, sender, communicator, tag, bytes);
}

static OTF2_CallbackCode on_irecv(OTF_EVENT_PARAMETERS, uint32_t sender, OTF2_CommRef communicator,
                                  uint32_t tag, uint64_t bytes, uint64_t request)
{
    return take_message(data, ticks, false, sender, communicator, tag, bytes);
}

static OTF2_CallbackCode on_collective_begin(OTF_EVENT_PARAMETERS)
{
    struct otf_reader *reader = data;
    reader->cursor.collective_start = otf_take_record(reader, ticks).time;
    reader->cursor.in_collective = true;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_collective_end(OTF_EVENT_PARAMETERS, OTF2_CollectiveOp operation,
                                           OTF2_CommRef communicator, uint32_t root, uint64_t sent,
                                           uint64_t received)
{
    struct otf_reader *reader = data;
    struct otf_cursor *cursor = &reader->cursor;
    const struct collective collective = {operation, communicator, root, sent, received};
    const struct moment end = otf_take_record(reader, ticks);
    const int64_t start =
        cursor->in_collective ? MIN(cursor->collective_start, end.time) : end.time;
    cursor->in_collective = false;
    show_collective(reader, &collective, start, end);

    /* EZTrace records non-blocking collectives in the same way, though they do not wait. */
    const site_id call = cursor->calls.count ? vec_last(&cursor->calls)->site : 0;
    const char *name = sink_text(reader->sink, sink_site_at(reader->sink, call)->name);
    const bool blocks = strncasecmp(name, "MPI_I", strlen("MPI_I")) != 0;
    if (blocks)
        report_sync_event(reader, &collective, start, end);
    if (blocks && blocks_all_ranks(reader, &collective))
        otf_note_sync_event(reader, communicator, start, end.time);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_collective_complete(OTF_EVENT_PARAMETERS, OTF2_CollectiveOp operation,
                                                OTF2_CommRef communicator, uint32_t root,
                                                uint64_t sent, uint64_t received, uint64_t request)
{
    const struct collective collective = {operation, communicator, root, sent, received};
    const struct moment end = otf_take_record(data, ticks);
    show_collective(data, &collective, end.time, end);
    return OTF2_CALLBACK_SUCCESS;
}

/* NOLINTEND(misc-unused-parameters) */

void otf_add_message_callbacks(OTF2_EvtReaderCallbacks *callbacks)
{
    OTF2_EvtReaderCallbacks_SetMpiSendCallback(callbacks, on_send);
    OTF2_EvtReaderCallbacks_SetMpiIsendCallback(callbacks, on_isend);
    OTF2_EvtReaderCallbacks_SetMpiRecvCallback(callbacks, on_receive);
    OTF2_EvtReaderCallbacks_SetMpiIrecvCallback(callbacks, on_irecv);
    OTF2_EvtReaderCallbacks_SetMpiCollectiveBeginCallback(callbacks, on_collective_begin);
    OTF2_EvtReaderCallbacks_SetMpiCollectiveEndCallback(callbacks, on_collective_end);
    OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveCompleteCallback(callbacks,
                                                                     on_collective_complete);
}

#endif
