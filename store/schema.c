/*
 * A page or block has a column for each field, in this order. Append new fields and never reorder
 * them: readers ignore columns that they do not know, and take 0 for those that are missing.
 */
#include "store/schema.h"

#include "base/alloc.h"
#include "store/items.h"

/* A member of the struct that ROW names, its type, and then any of the attributes below. */
#define F(member, ...)                                                                        \
    {                                                                                         \
        .name = #member, .offset = offsetof(ROW, member), .size = sizeof(((ROW *)0)->member), \
        __VA_ARGS__                                                                           \
    }
#define NUMBER .type = FIELD_NUMBER
#define BELOW(bound) .type = FIELD_NUMBER, .limit = (bound)
#define SIGNED .type = FIELD_SIGNED
#define REAL .type = FIELD_REAL
#define FLAG .type = FIELD_FLAG, .limit = 2
#define ENUM(count) .type = FIELD_ENUM, .limit = (count)
#define ID(table) .type = FIELD_ID, .target = TABLE_##table
#define STRING ID(STRINGS)
#define DEPTH .type = FIELD_DEPTH, .target = TABLE_CONTEXTS
#define POSITION .type = FIELD_POSITION
#define KNOWN_POSITION .type = FIELD_POSITION, .limit = INT64_MAX
#define SEQUENCE .type = FIELD_SEQUENCE
#define ARGS .type = FIELD_ARGS

#define KEY .merge = MERGE_KEY
#define SUM .merge = MERGE_SUM
#define LEAST .merge = MERGE_MIN
#define MOST .merge = MERGE_MAX
#define ALL LEAST
#define ANY MOST
#define LEAD .merge = MERGE_LEAD
#define COMMON .is_common = true
#define DERIVED .is_derived = true
#define STEPS .base = BASE_ABOVE
#define AFTER_LEFT .base = BASE_LEFT

/* Tables */

/* clang-format off */
#define ROW struct overview
static const struct field overview_fields[] = {
    F(format, STRING), F(title, STRING), F(command, STRING), F(stamp, STRING),
    F(source.clock, ENUM(CLOCK_COUNT)), F(source.scopes, ENUM(EVIDENCE_COUNT)),
    F(source.allocations, ENUM(EVIDENCE_COUNT)), F(source.accesses, ENUM(EVIDENCE_COUNT)),
    F(source.addresses, FLAG), F(source.kernel_accesses, FLAG), F(source.lifetimes_assumed, FLAG),
    F(source.cut, FLAG), F(source.unaligned, FLAG),
    F(subtick_bits, BELOW(32)), F(origin, SIGNED), F(end, KNOWN_POSITION), F(events, NUMBER, SUM),
    F(tracks, NUMBER, SUM), F(scopes, NUMBER, SUM), F(async_spans, NUMBER, SUM),
    F(markers, NUMBER, SUM), F(links, NUMBER, SUM), F(samples, NUMBER, SUM),
    F(allocations, NUMBER, SUM), F(reads, NUMBER, SUM), F(writes, NUMBER, SUM),
    F(peak_space, ID(SPACES)), F(median_use_ratio, REAL), F(median_reuse_distance, REAL),
    F(source.modes_unknown, FLAG), F(has_waits, FLAG), F(source.callers_only, FLAG),
    F(source.counts_calls, FLAG), F(source.past_detail, FLAG),
    F(missing_ranks, STRING), F(missed_files, STRING), F(clock_skew, NUMBER),
    F(source.samples_time, FLAG), F(memory_events, NUMBER, SUM), F(args_size, NUMBER, SUM),
    F(source.static_arrays, FLAG),
    F(rankings.version, NUMBER, DERIVED), F(rankings.event, STRING, DERIVED),
    F(rankings.commonest_event, STRING, DERIVED), F(rankings.ranks, NUMBER, DERIVED),
    F(rankings.whole, NUMBER, DERIVED), F(rankings.self, NUMBER, DERIVED),
    F(rankings.hottest[0], ID(SITES), DERIVED), F(rankings.hottest[1], ID(SITES), DERIVED),
    F(rankings.hottest[2], ID(SITES), DERIVED), F(rankings.hottest[3], ID(SITES), DERIVED),
    F(rankings.hottest[4], ID(SITES), DERIVED), F(rankings.stack_unit, STRING, DERIVED),
    F(rankings.stack_notes, STRING, DERIVED), F(rankings.has_estimated_waits, FLAG, DERIVED),
    F(rankings.rank_peaks, NUMBER, DERIVED),
    F(source.bursts, FLAG), F(source.narrowed, FLAG), F(source.counts_flops, FLAG),
};
#undef ROW

#define ROW struct site
static const struct field site_fields[] = {
    F(kind, ENUM(SITE_KIND_COUNT), KEY), F(name, STRING, KEY, STEPS), F(function, STRING, KEY, STEPS),
    F(file, STRING, KEY), F(line, NUMBER, KEY), F(runtime, FLAG, KEY),
    F(collector_total, FLAG, KEY), F(caller, FLAG), F(formula, STRING), F(branch, ID(SITES)),
    F(may_reduce, FLAG), F(may_break, FLAG), F(module, STRING), F(inlines, FLAG),
    F(variant, NUMBER, KEY),
    F(category, STRING),
    F(facts, STRING),
    F(element_width, NUMBER),
};
#undef ROW

#define ROW struct context
static const struct field context_fields[] = {
    F(parent, ID(CONTEXTS), KEY, STEPS), F(site, ID(SITES), KEY, STEPS),
    F(call_site, ID(SITES), KEY), F(depth, DEPTH), F(conditional, FLAG),
    F(first, POSITION, LEAST, STEPS), F(calls, NUMBER, SUM), F(time, NUMBER, SUM),
    F(iterations, NUMBER, SUM), F(aggregated_calls, NUMBER, SUM),
    F(flops, NUMBER, SUM), F(vector_bits, NUMBER, MOST),
};
#undef ROW

#define ROW struct process
static const struct field process_fields[] = {
    F(name, STRING), F(host, STRING), F(rank, NUMBER), F(sort_index, SIGNED),
    F(exit_info.ending, ENUM(ENDING_COUNT)), F(exit_info.exit_status, NUMBER),
    F(exit_info.duration, NUMBER), F(exit_info.last.context, ID(CONTEXTS)),
    F(exit_info.last.place, ID(SITES)), F(exit_info.resident_track, ID(TRACKS)),
    F(exit_info.resident_peak, NUMBER), F(exit_info.resident_last, NUMBER),
    F(exit_info.limit, NUMBER), F(exit_info.limit_group, STRING), F(exit_info.host_memory, NUMBER),
    F(exit_info.failed_allocations, NUMBER), F(exit_info.failed_size, NUMBER),
    F(exit_info.failed_at.context, ID(CONTEXTS)), F(exit_info.failed_at.place, ID(SITES)),
    F(exit_info.signal, NUMBER), F(exit_info.aborted, FLAG), F(exit_info.at_time_limit, FLAG),
    F(exit_info.still_there, FLAG), F(exit_info.lingered, NUMBER), F(exit_info.forked, FLAG),
    F(exit_info.stalled, NUMBER),
    F(exit_info.failed_space, ID(SPACES)), F(exit_info.failed_track, ID(TRACKS)),
};
#undef ROW

#define ROW struct track
static const struct field track_fields[] = {
    F(kind, ENUM(TRACK_KIND_COUNT)), F(process, ID(PROCESSES)), F(name, STRING),
    F(lane_of, ID(TRACKS)), F(device, NUMBER), F(sort_index, SIGNED), F(depth, DEPTH, MOST),
    F(sample_depth, DEPTH, MOST), F(collector_total, FLAG), F(events, NUMBER, SUM),
    F(scopes, NUMBER, SUM), F(busy, NUMBER, SUM),
};
#undef ROW

#define ROW struct space
static const struct field space_fields[] = {
    F(kind, ENUM(SPACE_KIND_COUNT)), F(process, ID(PROCESSES)), F(name, STRING), F(peak, NUMBER),
    F(peak_at, POSITION), F(peak_sequence, SEQUENCE), F(lowest_peak, NUMBER),
    F(first_buffer, NUMBER, DERIVED), F(end_buffer, NUMBER, DERIVED), F(static_bytes, NUMBER), F(capacity, NUMBER), F(reserved_track, ID(TRACKS)),
};
#undef ROW

/* The rules say how a group adds up its members. `in` is where the buffer lies in the row. */
#define BUFFER_FIELDS(in)                                                                          \
    F(in kind, ENUM(BUFFER_KIND_COUNT), COMMON), F(in space, ID(SPACES), STEPS),                   \
    F(in name, STRING, COMMON), F(in place, ID(SITES), COMMON), F(in context, ID(CONTEXTS), COMMON), \
    F(in access_evidence, ENUM(EVIDENCE_COUNT), COMMON), F(in input, FLAG, COMMON),                \
    F(in output, FLAG, COMMON), F(in conditional, FLAG, ANY), F(in minor, FLAG, COMMON),           \
    F(in allocations, NUMBER, SUM), F(in bytes, NUMBER, SUM, STEPS),                               \
    F(in largest, NUMBER, MOST, STEPS), F(in live_at_peak, NUMBER, SUM, STEPS),                    \
    F(in live_at_end, NUMBER, SUM, STEPS), F(in reads, NUMBER, SUM), F(in writes, NUMBER, SUM),    \
    F(in read_bytes, NUMBER, SUM), F(in written_bytes, NUMBER, SUM),                               \
    F(in life_time, NUMBER, SUM, STEPS), F(in used_time, NUMBER, SUM),                             \
    F(in first, POSITION, LEAST, STEPS), F(in unseen, FLAG, ANY)

#define ROW struct buffer
static const struct field buffer_fields[] = {
    BUFFER_FIELDS(), F(group, ID(BUFFER_GROUPS), DERIVED, STEPS),
    F(initial_content, ENUM(CONTENT_COUNT), MOST),
};
#undef ROW

#define ROW struct buffer_group
static const struct field buffer_group_fields[] = {
    BUFFER_FIELDS(all.), F(all.group, NUMBER), F(members, NUMBER),
    F(largest, ID(BUFFERS), STEPS),
    F(least_size, NUMBER, STEPS), F(most_size, NUMBER, STEPS), F(total_size, NUMBER, STEPS),
    F(all.initial_content, ENUM(CONTENT_COUNT)),
};
#undef ROW

#define ROW struct pattern
static const struct field pattern_fields[] = {
    F(buffer, ID(BUFFERS)), F(site, ID(SITES)), F(context, ID(CONTEXTS)), F(track, ID(TRACKS)),
    F(write, FLAG), F(conditional, FLAG), F(access_class, ENUM(CLASS_COUNT)), F(subset, STRING),
    F(width, NUMBER), F(stride, SIGNED), F(outer_stride, SIGNED), F(covered, NUMBER),
    F(count, NUMBER, SUM), F(bytes, NUMBER, SUM), F(first, POSITION, LEAST),
    F(last, POSITION, MOST), F(jumps, NUMBER), F(repeats_in, NUMBER), F(linear_loop, ID(CONTEXTS)),
    F(estimated, NUMBER, SUM), F(copies, NUMBER),
};
#undef ROW

#define ROW struct edge
static const struct field edge_fields[] = {
    F(kind, ENUM(EDGE_KIND_COUNT)), F(from, ID(CONTEXTS)), F(to, ID(CONTEXTS)),
    F(buffer, ID(BUFFERS)), F(carrier, ID(CONTEXTS)), F(approximate, FLAG, ANY),
    F(bytes, NUMBER, SUM), F(first, POSITION, LEAST), F(last, POSITION, MOST),
};
#undef ROW

#define ROW struct sample_total
static const struct field sample_total_fields[] = {
    F(event, STRING, KEY), F(context, ID(CONTEXTS), KEY), F(count, NUMBER, SUM),
    F(weight, NUMBER, SUM),
};
#undef ROW

#define ROW struct message_total
static const struct field message_total_fields[] = {
    F(from, BELOW(UINT32_MAX), KEY), F(to, BELOW(UINT32_MAX), KEY), F(count, NUMBER, SUM),
    F(bytes, NUMBER, SUM),
};
#undef ROW

#define ROW struct repair
static const struct field repair_fields[] = {
    F(reason, STRING, KEY), F(explanation, STRING), F(count, NUMBER, SUM),
};
#undef ROW

#define ROW struct warning
static const struct field warning_fields[] = {F(text, STRING, KEY)};
#undef ROW

#define ROW struct args_chunk
static const struct field args_chunk_fields[] = {
    F(first, ARGS, STEPS), F(offset, NUMBER, STEPS), F(size, NUMBER), F(is_text, FLAG),
};
#undef ROW

#define ROW struct loop_pair
static const struct field loop_pair_fields[] = {
    F(first, ID(CONTEXTS), KEY), F(second, ID(CONTEXTS), KEY), F(occurrences, NUMBER, SUM),
    F(unequal, FLAG, ANY), F(forbidden, FLAG, ANY), F(approximate, FLAG, ANY),
    F(shared_bytes, NUMBER, SUM), F(buffer, ID(BUFFERS), LEAD), F(buffer_bytes, NUMBER, LEAD),
    F(iterations, NUMBER, SUM), F(in_step, FLAG, ALL), F(presumed, FLAG, ANY),
};
#undef ROW

#define ROW struct dead_gap
static const struct field dead_gap_fields[] = {
    F(buffer, ID(BUFFERS)), F(start, KNOWN_POSITION), F(end, KNOWN_POSITION),
};
#undef ROW

#define ROW struct overlap_window
static const struct field overlap_window_fields[] = {
    F(call, ID(CONTEXTS), KEY), F(needed_in, ID(CONTEXTS), LEAD), F(buffer, ID(BUFFERS), LEAD),
    F(received, FLAG, LEAD), F(track, ID(TRACKS), LEAD), F(tracks, NUMBER, SUM),
    F(start, KNOWN_POSITION, LEAD), F(end, KNOWN_POSITION, LEAD),
};
#undef ROW

#define ROW struct delay
static const struct field delay_fields[] = {
    F(call, ID(CONTEXTS), KEY), F(late_track, ID(TRACKS), KEY), F(inferred, FLAG, ANY),
    F(participants, NUMBER, MOST), F(waits, NUMBER, SUM), F(time, NUMBER, SUM),
    F(longest, NUMBER, LEAD), F(longest_track, ID(TRACKS), LEAD),
    F(longest_at, KNOWN_POSITION, LEAD), F(estimated, NUMBER, SUM),
};
#undef ROW

#define ROW struct cache_level
static const struct field cache_level_fields[] = {
    F(hierarchy, NUMBER, KEY), F(level, NUMBER, KEY), F(size, NUMBER), F(ways, NUMBER),
    F(line, NUMBER),
};
#undef ROW

#define ROW struct cache_count
static const struct field cache_count_fields[] = {
    F(level, ID(CACHE_LEVELS)), F(context, ID(CONTEXTS)), F(track, ID(TRACKS)),
    F(buffer, ID(BUFFERS)), F(site, ID(SITES)), F(write, FLAG), F(accesses, NUMBER, SUM),
    F(misses, NUMBER, SUM),
};
#undef ROW

#define ROW struct curve_point
static const struct field curve_point_fields[] = {
    F(size, NUMBER, KEY), F(accesses, NUMBER, SUM), F(misses, NUMBER, SUM),
};
#undef ROW

#define ROW struct file_use
static const struct field file_use_fields[] = {
    F(process, ID(PROCESSES)), F(path, STRING), F(start, KNOWN_POSITION), F(end, KNOWN_POSITION),
    F(where.context, ID(CONTEXTS)), F(where.place, ID(SITES)), F(calls, NUMBER, SUM),
    F(opens, NUMBER, SUM), F(stats, NUMBER, SUM), F(read_bytes, NUMBER, SUM),
    F(written_bytes, NUMBER, SUM), F(system_time, NUMBER, SUM), F(library_time, NUMBER, SUM),
};
#undef ROW

#define ROW struct processor_use
static const struct field processor_use_fields[] = {
    F(track, ID(TRACKS)), F(cores, STRING), F(start, KNOWN_POSITION), F(end, KNOWN_POSITION),
    F(running, NUMBER, SUM), F(ready, NUMBER, SUM), F(working, NUMBER, SUM),
};
#undef ROW

#define ROW struct thread_state
static const struct field thread_state_fields[] = {
    F(track, ID(TRACKS)), F(where.context, ID(CONTEXTS)), F(where.place, ID(SITES)),
    F(in_call, FLAG), F(outlook, ENUM(OUTLOOK_COUNT)), F(lasted, BELOW(INT64_MAX)),
    F(seen, BELOW(INT64_MAX)), F(in_flight, NUMBER),
};
#undef ROW

#define ROW struct awaited_peer
static const struct field awaited_peer_fields[] = {
    F(track, ID(TRACKS)), F(kind, ENUM(PEER_KIND_COUNT)), F(rank, NUMBER), F(tag, NUMBER),
    F(communicator, NUMBER),
};
#undef ROW

#define ROW struct communicator_use
static const struct field communicator_use_fields[] = {
    F(process, ID(PROCESSES)), F(communicator, NUMBER), F(size, NUMBER), F(collectives, NUMBER),
};
#undef ROW

#define ROW struct profile_row
static const struct field profile_row_fields[] = {
    F(site, ID(SITES), STEPS), F(ranks_last, FLAG), F(calls, NUMBER), F(inclusive, NUMBER),
    F(self, NUMBER, AFTER_LEFT), F(timed_self, NUMBER, AFTER_LEFT),
    F(timed_inclusive, NUMBER, AFTER_LEFT), F(iterations, NUMBER), F(samples, NUMBER),
    F(inclusive_samples, NUMBER), F(least, NUMBER), F(mean, NUMBER), F(most, NUMBER),
    F(slowest_rank, NUMBER), F(share, REAL), F(is_estimate, FLAG), F(time, NUMBER),
    F(self_time, NUMBER),
};
#undef ROW

#define ROW struct call_node
static const struct field call_node_fields[] = {
    F(site, ID(SITES), STEPS), F(context, ID(CONTEXTS), AFTER_LEFT), F(ranks_last, FLAG),
    F(total.value, NUMBER, STEPS), F(self.value, NUMBER, AFTER_LEFT), F(total.is_approximate, FLAG),
    F(self.is_approximate, FLAG), F(calls, NUMBER), F(parent, NUMBER, STEPS), F(end, NUMBER, STEPS),
    F(total.is_estimate, FLAG), F(self.is_estimate, FLAG),
};
#undef ROW

#define ROW struct track_part
static const struct field track_part_fields[] = {
    F(track, ID(TRACKS), STEPS), F(name, STRING), F(amount, NUMBER),
};
#undef ROW

#define ROW struct usage_peak
static const struct field usage_peak_fields[] = {
    F(tracked, NUMBER, STEPS), F(tracked_at, POSITION), F(resident, NUMBER),
};
#undef ROW

#define ROW struct gpu_use
static const struct field gpu_use_fields[] = {
    F(stream, ID(TRACKS)), F(start, KNOWN_POSITION), F(end, KNOWN_POSITION), F(busy, NUMBER),
    F(compute, NUMBER), F(communication, NUMBER), F(copy, NUMBER), F(overlapped, NUMBER),
    F(waiting, NUMBER), F(kernels, NUMBER), F(idle[0], NUMBER), F(idle[1], NUMBER),
    F(idle[2], NUMBER), F(idle[3], NUMBER), F(idle[4], NUMBER), F(idle[5], NUMBER),
    F(copied[0], NUMBER), F(copied[1], NUMBER), F(copied[2], NUMBER), F(copy_time[0], NUMBER),
    F(copy_time[1], NUMBER), F(copy_time[2], NUMBER),
};
#undef ROW

#define ROW struct gpu_charge
static const struct field gpu_charge_fields[] = {
    F(cause, ENUM(IDLE_CAUSE_COUNT)), F(context, ID(CONTEXTS)), F(time, NUMBER), F(count, NUMBER),
    F(longest, NUMBER), F(thread, ID(TRACKS)), F(at, KNOWN_POSITION), F(stream, ID(TRACKS)),
    F(work, ID(CONTEXTS)), F(start, KNOWN_POSITION),
};
#undef ROW

#define ROW struct series_root
static const struct field series_root_fields[] = {
    F(key.kind, NUMBER), F(key.owner, NUMBER, STEPS), F(key.row, NUMBER),
    F(node.start, POSITION, STEPS), F(node.end, POSITION, STEPS), F(node.count, NUMBER),
    F(node.offset, NUMBER, STEPS), F(node.size, NUMBER, STEPS), F(node.shared_from, NUMBER, STEPS),
};
#undef ROW

/* Series. Each field is a word, in the order of its struct. */

#define SUCCESSIVE F(when.start, POSITION, .base = BASE_LAST_END), F(when.end, POSITION, AFTER_LEFT)

#define ROW struct span_item
static const struct field span_fields[] = {
    SUCCESSIVE, F(context, ID(CONTEXTS)), F(weight, NUMBER), F(iterations, NUMBER),
    F(folded, NUMBER), F(total, NUMBER), F(args, ARGS, STEPS), F(flags, NUMBER),
};
#undef ROW

#define ROW struct sample_item
static const struct field sample_fields[] = {
    SUCCESSIVE, F(context, ID(CONTEXTS)), F(count, NUMBER), F(weight, NUMBER),
};
#undef ROW

#define ROW struct link_item
static const struct field link_fields[] = {
    SUCCESSIVE, F(outgoing, NUMBER), F(other_track, ID(TRACKS)), F(other_at, POSITION, STEPS),
    F(bytes, NUMBER), F(other_rank, NUMBER), F(more_messages, NUMBER),
};
#undef ROW

#define ROW struct level_item
static const struct field level_fields[] = {
    SUCCESSIVE, F(value, NUMBER, STEPS), F(blocks, NUMBER, STEPS), F(is_stale, NUMBER),
};
#undef ROW

#define ROW struct allocation_item
static const struct field allocation_fields[] = {
    F(when.start, POSITION, STEPS), F(when.end, POSITION, AFTER_LEFT), F(size, NUMBER),
    F(weight, NUMBER), F(freed, NUMBER), F(accesses, NUMBER), F(birth_sequence, SEQUENCE, STEPS),
    F(death_sequence, SEQUENCE, AFTER_LEFT), F(first_use, POSITION, STEPS),
    F(last_use, POSITION, AFTER_LEFT), F(first_sequence, SEQUENCE, STEPS),
    F(last_sequence, SEQUENCE, AFTER_LEFT), F(touched_start, NUMBER), F(touched_end, NUMBER),
};
#undef ROW

#define ROW struct access_item
static const struct field access_fields[] = {
    SUCCESSIVE, F(pattern, ID(PATTERNS)), F(write, NUMBER), F(offset, NUMBER, STEPS),
    F(block_size, NUMBER), F(weight, NUMBER), F(block, SEQUENCE), F(reach, NUMBER),
};
#undef ROW

#define ROW struct wait_item
static const struct field wait_fields[] = {
    SUCCESSIVE, F(context, ID(CONTEXTS)), F(call, ID(CONTEXTS)), F(late_track, ID(TRACKS)),
    F(participants, NUMBER), F(inferred, NUMBER),
};
#undef ROW
/* clang-format on */

static bool shares_more(const void *row, const void *other)
{
    return ((const struct loop_pair *)row)->buffer_bytes >
           ((const struct loop_pair *)other)->buffer_bytes;
}

static bool is_shorter_window(const void *row, const void *other)
{
    const struct overlap_window *windows[] = {row, other};
    return windows[0]->end - windows[0]->start < windows[1]->end - windows[1]->start;
}

static bool has_longer_wait(const void *row, const void *other)
{
    return ((const struct delay *)row)->longest > ((const struct delay *)other)->longest;
}

#define FIELDS(list, type) .fields = (list), .field_count = COUNT_OF(list), .row_size = sizeof(type)
#define TABLE(member, type)                              \
    .name = #member, FIELDS(type##_fields, struct type), \
    .model_offset = offsetof(struct model, member)
#define BLANK(type, ...)          \
    .blank = &(const struct type) \
    {                             \
        __VA_ARGS__               \
    }

/* clang-format off */
const struct schema table_schemas[TABLE_COUNT] = {
    [TABLE_STRINGS] = {.name = "strings", .row_size = sizeof(struct slice), BLANK(slice, "", 0)},
    [TABLE_SITES] = {TABLE(sites, site), BLANK(site, 0)},
    [TABLE_CONTEXTS] = {TABLE(contexts, context), BLANK(context, 0)},
    [TABLE_PROCESSES] = {TABLE(processes, process), BLANK(process, .rank = UNKNOWN)},
    [TABLE_TRACKS] = {TABLE(tracks, track), BLANK(track, 0)},
    [TABLE_SPACES] = {TABLE(spaces, space), BLANK(space, .peak = UNKNOWN, .lowest_peak = UNKNOWN)},
    [TABLE_BUFFER_GROUPS] = {TABLE(buffer_groups, buffer_group), BLANK(buffer_group, .members = 0),
                             .is_derived = true},
    [TABLE_BUFFERS] = {TABLE(buffers, buffer), BLANK(buffer, 0)},
    [TABLE_PATTERNS] = {TABLE(patterns, pattern), BLANK(pattern, 0)},
    [TABLE_EDGES] = {TABLE(edges, edge)},
    [TABLE_SAMPLE_TOTALS] = {TABLE(sample_totals, sample_total)},
    [TABLE_MESSAGE_TOTALS] = {TABLE(message_totals, message_total)},
    [TABLE_REPAIRS] = {TABLE(repairs, repair)},
    [TABLE_WARNINGS] = {TABLE(warnings, warning)},
    [TABLE_ARGS_CHUNKS] = {TABLE(args_chunks, args_chunk), .is_derived = true},
    [TABLE_LOOP_PAIRS] = {TABLE(loop_pairs, loop_pair), .leads = shares_more},
    [TABLE_DEAD_GAPS] = {TABLE(dead_gaps, dead_gap)},
    [TABLE_DELAYS] = {TABLE(delays, delay), .leads = has_longer_wait},
    [TABLE_CACHE_LEVELS] = {TABLE(cache_levels, cache_level)},
    [TABLE_CACHE_COUNTS] = {TABLE(cache_counts, cache_count)},
    [TABLE_MISS_CURVE] = {TABLE(miss_curve, curve_point)},
    [TABLE_OVERLAP_WINDOWS] = {TABLE(overlap_windows, overlap_window), .leads = is_shorter_window},
    [TABLE_FILE_USES] = {TABLE(file_uses, file_use)},
    [TABLE_PROCESSOR_USES] = {TABLE(processor_uses, processor_use)},
    [TABLE_THREAD_STATES] = {TABLE(thread_states, thread_state)},
    [TABLE_AWAITED_PEERS] = {TABLE(awaited_peers, awaited_peer)},
    [TABLE_COMMUNICATOR_USES] = {TABLE(communicator_uses, communicator_use)},
    [TABLE_SITE_PROFILES] = {TABLE(site_profiles, profile_row), .is_derived = true},
    [TABLE_CALL_NODES] = {TABLE(call_nodes, call_node), .is_derived = true},
    [TABLE_TRACK_PARTS] = {TABLE(track_parts, track_part), .is_derived = true},
    [TABLE_USAGE_PEAKS] = {TABLE(usage_peaks, usage_peak), .is_derived = true},
    [TABLE_GPU_USES] = {TABLE(gpu_uses, gpu_use), .is_derived = true},
    [TABLE_GPU_IDLES] = {TABLE(gpu_idles, gpu_charge), .is_derived = true},
    [TABLE_GPU_GAPS] = {TABLE(gpu_gaps, gpu_charge), .is_derived = true},
    [TABLE_GPU_LAUNCHES] = {TABLE(gpu_launches, gpu_charge), .is_derived = true},
    [TABLE_OVERVIEW] = {TABLE(overview, overview)},
};

#define SERIES(title, item, table) \
    .name = (title), FIELDS(item##_fields, struct item##_item), .owner = TABLE_##table

const struct schema series_schemas[SERIES_KIND_COUNT] = {
    [SERIES_SPANS] = {SERIES("spans", span, TRACKS)},
    [SERIES_MARKERS] = {SERIES("markers", span, TRACKS)},
    [SERIES_SAMPLES] = {SERIES("samples", sample, TRACKS), .row_is_string = true},
    [SERIES_LINKS] = {SERIES("links", link, TRACKS)},
    [SERIES_COUNTER] = {SERIES("counter", level, TRACKS)},
    [SERIES_SPACE_LIVE] = {SERIES("space_live", level, SPACES)},
    [SERIES_SPACE_NEEDED] = {SERIES("space_needed", level, SPACES)},
    [SERIES_BUFFER_LIVE] = {SERIES("buffer_live", level, BUFFERS)},
    [SERIES_BUFFER_NEEDED] = {SERIES("buffer_needed", level, BUFFERS)},
    [SERIES_ALLOCATIONS] = {SERIES("allocations", allocation, BUFFERS)},
    [SERIES_ACCESSES] = {SERIES("accesses", access, BUFFERS)},
    [SERIES_WAITS] = {SERIES("waits", wait, TRACKS)},
};
/* clang-format on */

const struct schema series_root_schema = {.name = "series",
                                          FIELDS(series_root_fields, struct series_root)};
