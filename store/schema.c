/*
 * A table has a column for each of its fields, in this order. Append new fields and never reorder
 * them: readers ignore columns that they do not know, and take 0 for those that are missing.
 */
#include "store/schema.h"

#include "base/alloc.h"

/* These describe a member of the struct that ROW names where they are used. */
#define FIELD(member, limit, target)                                            \
    {                                                                           \
        offsetof(ROW, member), sizeof(((ROW *)0)->member), limit, target, false \
    }
#define NUMBER(member) FIELD(member, 0, TABLE_COUNT)
#define BELOW(member, limit) FIELD(member, limit, TABLE_COUNT)
#define FLAG(member) BELOW(member, 2)
#define ID(member, target) FIELD(member, 0, target)
#define COUNT_BELOW(member, target)                                        \
    {                                                                      \
        offsetof(ROW, member), sizeof(((ROW *)0)->member), 0, target, true \
    }
#define STRING(member) ID(member, TABLE_STRINGS)

/* clang-format off */
#define ROW struct overview
static const struct field overview_fields[] = {
    STRING(format), STRING(title), STRING(command), STRING(stamp),
    BELOW(source.clock, CLOCK_COUNT), BELOW(source.scopes, EVIDENCE_COUNT),
    BELOW(source.allocations, EVIDENCE_COUNT), BELOW(source.accesses, EVIDENCE_COUNT),
    FLAG(source.addresses), FLAG(source.kernel_accesses), FLAG(source.lifetimes_assumed),
    FLAG(source.cut), FLAG(source.unaligned),
    BELOW(subtick_bits, 32), NUMBER(origin), BELOW(end, INT64_MAX), NUMBER(events), NUMBER(tracks),
    NUMBER(scopes), NUMBER(async_spans), NUMBER(markers), NUMBER(links), NUMBER(samples),
    NUMBER(allocations), NUMBER(reads), NUMBER(writes), ID(peak_space, TABLE_SPACES),
    NUMBER(median_use_ratio), NUMBER(median_reuse_distance), FLAG(source.modes_unknown),
    FLAG(has_waits), FLAG(source.callers_only), FLAG(source.counts_calls),
    FLAG(source.past_detail),
    STRING(missing_ranks), STRING(missed_files),
    NUMBER(clock_skew),
    FLAG(source.samples_time),
};
#undef ROW

#define ROW struct site
static const struct field site_fields[] = {
    BELOW(kind, SITE_KIND_COUNT), STRING(name), STRING(function), STRING(file), NUMBER(line),
    FLAG(runtime), FLAG(collector_total), FLAG(caller), STRING(formula),
    ID(branch, TABLE_SITES), FLAG(may_reduce), FLAG(may_break), STRING(module), FLAG(inlines),
};
#undef ROW

#define ROW struct context
static const struct field context_fields[] = {
    ID(parent, TABLE_CONTEXTS), ID(site, TABLE_SITES), ID(call_site, TABLE_SITES), NUMBER(depth),
    FLAG(conditional), NUMBER(first), NUMBER(calls), NUMBER(time), NUMBER(iterations),
    NUMBER(aggregated_calls),
};
#undef ROW

#define ROW struct process
static const struct field process_fields[] = {
    STRING(name), STRING(host), NUMBER(rank), NUMBER(sort_index),
    BELOW(exit_info.ending, ENDING_COUNT), NUMBER(exit_info.exit_status),
    NUMBER(exit_info.duration), ID(exit_info.last.context, TABLE_CONTEXTS),
    ID(exit_info.last.place, TABLE_SITES), ID(exit_info.resident_track, TABLE_TRACKS),
    NUMBER(exit_info.resident_peak), NUMBER(exit_info.resident_last), NUMBER(exit_info.limit),
    STRING(exit_info.limit_group), NUMBER(exit_info.host_memory),
    NUMBER(exit_info.failed_allocations), NUMBER(exit_info.failed_size),
    ID(exit_info.failed_at.context, TABLE_CONTEXTS), ID(exit_info.failed_at.place, TABLE_SITES),
    NUMBER(exit_info.signal), FLAG(exit_info.aborted), FLAG(exit_info.at_time_limit),
    FLAG(exit_info.still_there), NUMBER(exit_info.lingered), FLAG(exit_info.forked),
    NUMBER(exit_info.stalled),
};
#undef ROW

#define ROW struct track
static const struct field track_fields[] = {
    BELOW(kind, TRACK_KIND_COUNT), ID(process, TABLE_PROCESSES), STRING(name),
    ID(lane_of, TABLE_TRACKS), NUMBER(device), NUMBER(sort_index),
    COUNT_BELOW(depth, TABLE_CONTEXTS), COUNT_BELOW(sample_depth, TABLE_CONTEXTS),
    FLAG(collector_total), NUMBER(events), NUMBER(scopes), NUMBER(busy),
};
#undef ROW

#define ROW struct space
static const struct field space_fields[] = {
    BELOW(kind, SPACE_KIND_COUNT), ID(process, TABLE_PROCESSES), STRING(name), NUMBER(peak),
    NUMBER(peak_at), NUMBER(peak_sequence), NUMBER(lowest_peak),
};
#undef ROW

#define ROW struct buffer
static const struct field buffer_fields[] = {
    BELOW(kind, BUFFER_KIND_COUNT), ID(space, TABLE_SPACES), STRING(name), ID(place, TABLE_SITES),
    ID(context, TABLE_CONTEXTS), BELOW(access_evidence, EVIDENCE_COUNT), FLAG(input), FLAG(output),
    FLAG(conditional), FLAG(minor), NUMBER(allocations), NUMBER(bytes), NUMBER(largest),
    NUMBER(live_at_peak), NUMBER(live_at_end), NUMBER(reads), NUMBER(writes), NUMBER(read_bytes),
    NUMBER(written_bytes), NUMBER(life_time), NUMBER(used_time), NUMBER(first), FLAG(unseen),
};
#undef ROW

#define ROW struct pattern
static const struct field pattern_fields[] = {
    ID(buffer, TABLE_BUFFERS), ID(site, TABLE_SITES), ID(context, TABLE_CONTEXTS),
    ID(track, TABLE_TRACKS), FLAG(write), FLAG(conditional), BELOW(access_class, CLASS_COUNT),
    STRING(subset), NUMBER(width), NUMBER(stride), NUMBER(outer_stride), NUMBER(covered),
    NUMBER(count), NUMBER(bytes), NUMBER(first), NUMBER(last), NUMBER(jumps), NUMBER(repeats_in),
    ID(linear_loop, TABLE_CONTEXTS),
};
#undef ROW

#define ROW struct edge
static const struct field edge_fields[] = {
    BELOW(kind, EDGE_KIND_COUNT), ID(from, TABLE_CONTEXTS), ID(to, TABLE_CONTEXTS),
    ID(buffer, TABLE_BUFFERS), ID(carrier, TABLE_CONTEXTS), FLAG(approximate), NUMBER(bytes),
    NUMBER(first), NUMBER(last),
};
#undef ROW

#define ROW struct sample_total
static const struct field sample_total_fields[] = {
    STRING(event), ID(context, TABLE_CONTEXTS), NUMBER(count), NUMBER(weight),
};
#undef ROW

#define ROW struct message_total
static const struct field message_total_fields[] = {
    BELOW(from, UINT32_MAX), BELOW(to, UINT32_MAX), NUMBER(count), NUMBER(bytes),
};
#undef ROW

#define ROW struct repair
static const struct field repair_fields[] = {STRING(reason), STRING(explanation), NUMBER(count)};
#undef ROW

#define ROW struct warning
static const struct field warning_fields[] = {STRING(text)};
#undef ROW

/* Series of a kind that this reader does not know are never looked up, so any kind may pass. */
#define ROW struct series_root
static const struct field series_fields[] = {
    NUMBER(key.kind), NUMBER(key.owner), NUMBER(key.row), NUMBER(node.start), NUMBER(node.end),
    NUMBER(node.count), NUMBER(node.offset), NUMBER(node.size),
};
#undef ROW

#define ROW struct note_chunk
static const struct field note_chunk_fields[] = {NUMBER(first), NUMBER(offset), NUMBER(size)};
#undef ROW

#define ROW struct loop_pair
static const struct field loop_pair_fields[] = {
    ID(first, TABLE_CONTEXTS), ID(second, TABLE_CONTEXTS), NUMBER(occurrences), FLAG(unequal),
    FLAG(forbidden), FLAG(approximate), NUMBER(shared_bytes), ID(buffer, TABLE_BUFFERS),
    NUMBER(buffer_bytes),
    NUMBER(iterations), FLAG(in_step), FLAG(presumed),
};
#undef ROW

#define ROW struct dead_gap
static const struct field dead_gap_fields[] = {
    ID(buffer, TABLE_BUFFERS), BELOW(start, INT64_MAX), BELOW(end, INT64_MAX),
};
#undef ROW

#define ROW struct overlap_window
static const struct field overlap_window_fields[] = {
    ID(call, TABLE_CONTEXTS), ID(needed_in, TABLE_CONTEXTS), ID(buffer, TABLE_BUFFERS),
    FLAG(received), ID(track, TABLE_TRACKS), NUMBER(tracks), BELOW(start, INT64_MAX),
    BELOW(end, INT64_MAX),
};
#undef ROW

#define ROW struct delay
static const struct field delay_fields[] = {
    ID(call, TABLE_CONTEXTS), ID(late_track, TABLE_TRACKS), FLAG(inferred), NUMBER(participants),
    NUMBER(waits), NUMBER(time), NUMBER(longest), ID(longest_track, TABLE_TRACKS),
    BELOW(longest_at, INT64_MAX), NUMBER(estimated),
};
#undef ROW

#define ROW struct cache_level
static const struct field cache_level_fields[] = {
    NUMBER(hierarchy), NUMBER(level), NUMBER(size), NUMBER(ways), NUMBER(line),
};
#undef ROW

#define ROW struct cache_count
static const struct field cache_count_fields[] = {
    ID(level, TABLE_CACHE_LEVELS), ID(context, TABLE_CONTEXTS), ID(track, TABLE_TRACKS),
    ID(buffer, TABLE_BUFFERS), ID(site, TABLE_SITES), FLAG(write), NUMBER(accesses), NUMBER(misses),
};
#undef ROW

#define ROW struct curve_point
static const struct field curve_point_fields[] = {NUMBER(size), NUMBER(accesses), NUMBER(misses)};
#undef ROW

#define ROW struct file_use
static const struct field file_use_fields[] = {
    ID(process, TABLE_PROCESSES), STRING(path), BELOW(start, INT64_MAX), BELOW(end, INT64_MAX),
    ID(where.context, TABLE_CONTEXTS), ID(where.place, TABLE_SITES), NUMBER(calls), NUMBER(opens),
    NUMBER(stats), NUMBER(read_bytes), NUMBER(written_bytes), NUMBER(system_time),
    NUMBER(library_time),
};
#undef ROW

#define ROW struct processor_use
static const struct field processor_use_fields[] = {
    ID(track, TABLE_TRACKS), STRING(cores), BELOW(start, INT64_MAX), BELOW(end, INT64_MAX),
    NUMBER(running), NUMBER(ready),
};
#undef ROW

#define ROW struct thread_state
static const struct field thread_state_fields[] = {
    ID(track, TABLE_TRACKS), ID(where.context, TABLE_CONTEXTS), ID(where.place, TABLE_SITES),
    FLAG(in_call), BELOW(outlook, OUTLOOK_COUNT), BELOW(lasted, INT64_MAX), BELOW(seen, INT64_MAX),
    NUMBER(in_flight),
};
#undef ROW

#define ROW struct awaited_peer
static const struct field awaited_peer_fields[] = {
    ID(track, TABLE_TRACKS), BELOW(kind, PEER_KIND_COUNT), NUMBER(rank), NUMBER(tag),
    NUMBER(communicator),
};
#undef ROW

#define ROW struct communicator_use
static const struct field communicator_use_fields[] = {
    ID(process, TABLE_PROCESSES), NUMBER(communicator), NUMBER(size), NUMBER(collectives),
};
#undef ROW
/* clang-format on */

#define TABLE(name, member, fields, first_row)                                     \
    {                                                                              \
        name, fields, COUNT_OF(fields), sizeof *((struct model *)0)->member.items, \
            offsetof(struct model, member), first_row                              \
    }

const struct table_schema table_schemas[TABLE_COUNT] = {
    [TABLE_STRINGS] = {.name = "strings"},
    [TABLE_OVERVIEW] = {.name = "overview",
                        .fields = overview_fields,
                        .field_count = COUNT_OF(overview_fields)},
    [TABLE_SITES] = TABLE("sites", sites, site_fields, 1),
    [TABLE_CONTEXTS] = TABLE("contexts", contexts, context_fields, 1),
    [TABLE_PROCESSES] = TABLE("processes", processes, process_fields, 1),
    [TABLE_TRACKS] = TABLE("tracks", tracks, track_fields, 1),
    [TABLE_SPACES] = TABLE("spaces", spaces, space_fields, 1),
    [TABLE_BUFFERS] = TABLE("buffers", buffers, buffer_fields, 1),
    [TABLE_PATTERNS] = TABLE("access", patterns, pattern_fields, 1),
    [TABLE_EDGES] = TABLE("dataflow", edges, edge_fields, 0),
    [TABLE_SAMPLE_TOTALS] = TABLE("samples", sample_totals, sample_total_fields, 0),
    [TABLE_MESSAGE_TOTALS] = TABLE("messages", message_totals, message_total_fields, 0),
    [TABLE_REPAIRS] = TABLE("repairs", repairs, repair_fields, 0),
    [TABLE_WARNINGS] = TABLE("warnings", warnings, warning_fields, 0),
    [TABLE_SERIES] = TABLE("series", series, series_fields, 0),
    [TABLE_NOTE_CHUNKS] = TABLE("notes", note_chunks, note_chunk_fields, 0),
    [TABLE_LOOP_PAIRS] = TABLE("loop-pairs", loop_pairs, loop_pair_fields, 0),
    [TABLE_DEAD_GAPS] = TABLE("dead-gaps", dead_gaps, dead_gap_fields, 0),
    [TABLE_DELAYS] = TABLE("delays", delays, delay_fields, 0),
    [TABLE_CACHE_LEVELS] = TABLE("cache-levels", cache_levels, cache_level_fields, 0),
    [TABLE_CACHE_COUNTS] = TABLE("cache-counts", cache_counts, cache_count_fields, 0),
    [TABLE_MISS_CURVE] = TABLE("miss-curve", miss_curve, curve_point_fields, 0),
    [TABLE_OVERLAP_WINDOWS] = TABLE("slacks", overlap_windows, overlap_window_fields, 0),
    [TABLE_FILE_USES] = TABLE("file_uses", file_uses, file_use_fields, 0),
    [TABLE_PROCESSOR_USES] = TABLE("processor_uses", processor_uses, processor_use_fields, 0),
    [TABLE_THREAD_STATES] = TABLE("thread_states", thread_states, thread_state_fields, 0),
    [TABLE_AWAITED_PEERS] = TABLE("awaited_peers", awaited_peers, awaited_peer_fields, 0),
    [TABLE_COMMUNICATOR_USES] =
        TABLE("communicator_uses", communicator_uses, communicator_use_fields, 0),
};
