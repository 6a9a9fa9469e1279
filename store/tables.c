/*
 * A chunk of strings is a run of (varint length, bytes). A chunk of any other table is a matrix
 * with a column for each field below, in this order. Append new fields and never reorder them:
 * readers ignore columns that they do not know, and take 0 for those that are missing.
 */
#include "store/tables.h"

#include "base/alloc.h"
#include "base/varint.h"
#include "store/columns.h"

enum {
    CHUNK_ROWS = 4096,
    CHUNK_STRINGS = 256
};

enum table_id {
    TABLE_STRINGS,
    TABLE_OVERVIEW,
    TABLE_SITES,
    TABLE_CONTEXTS,
    TABLE_PROCESSES,
    TABLE_TRACKS,
    TABLE_SPACES,
    TABLE_BUFFERS,
    TABLE_PATTERNS,
    TABLE_EDGES,
    TABLE_SAMPLE_TOTALS,
    TABLE_TRAFFIC,
    TABLE_REPAIRS,
    TABLE_WARNINGS,
    TABLE_SERIES,
    TABLE_NOTE_CHUNKS,
    TABLE_LOOP_PAIRS,
    TABLE_DEAD_GAPS,
    TABLE_DELAYS,
    TABLE_CACHE_LEVELS,
    TABLE_CACHE_COUNTS,
    TABLE_MISS_CURVE,
    TABLE_SLACKS,
    TABLE_COUNT
};

struct field {
    size_t offset;
    size_t size;
    uint64_t limit;       /* if not 0, values lie below it */
    enum table_id target; /* unless TABLE_COUNT, values are ids in that table */
    bool is_count;        /* or, with this, only lie below its number of rows */
};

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
};
#undef ROW

#define ROW struct site
static const struct field site_fields[] = {
    BELOW(kind, SITE_KIND_COUNT), STRING(name), STRING(function), STRING(file), NUMBER(line),
    FLAG(runtime), FLAG(summary), FLAG(caller), STRING(formula),
    ID(branch, TABLE_SITES), FLAG(may_reduce), FLAG(may_break),
};
#undef ROW

#define ROW struct context
static const struct field context_fields[] = {
    ID(parent, TABLE_CONTEXTS), ID(site, TABLE_SITES), ID(call_site, TABLE_SITES), NUMBER(depth),
    FLAG(conditional), NUMBER(first), NUMBER(calls), NUMBER(time), NUMBER(iterations),
    NUMBER(summed_calls),
};
#undef ROW

#define ROW struct process
static const struct field process_fields[] = {
    STRING(name), STRING(host), NUMBER(rank), NUMBER(sort_index),
    BELOW(fate.ending, ENDING_COUNT), NUMBER(fate.exit_status), NUMBER(fate.duration),
    ID(fate.last.context, TABLE_CONTEXTS), ID(fate.last.place, TABLE_SITES),
    ID(fate.resident_track, TABLE_TRACKS),
    NUMBER(fate.resident_peak), NUMBER(fate.resident_last), NUMBER(fate.limit),
    STRING(fate.limit_group), NUMBER(fate.host_memory), NUMBER(fate.refusals),
    NUMBER(fate.refused_size), ID(fate.refused.context, TABLE_CONTEXTS),
    ID(fate.refused.place, TABLE_SITES),
};
#undef ROW

#define ROW struct track
static const struct field track_fields[] = {
    BELOW(kind, TRACK_KIND_COUNT), ID(process, TABLE_PROCESSES), STRING(name),
    ID(lane_of, TABLE_TRACKS), NUMBER(device), NUMBER(sort_index),
    COUNT_BELOW(depth, TABLE_CONTEXTS), COUNT_BELOW(sample_depth, TABLE_CONTEXTS),
    FLAG(summary), NUMBER(events), NUMBER(scopes), NUMBER(busy),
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

#define ROW struct traffic
static const struct field traffic_fields[] = {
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
    ID(first, TABLE_CONTEXTS), ID(second, TABLE_CONTEXTS), NUMBER(meetings), FLAG(unequal),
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

#define ROW struct slack
static const struct field slack_fields[] = {
    ID(call, TABLE_CONTEXTS), ID(needed_in, TABLE_CONTEXTS), ID(buffer, TABLE_BUFFERS),
    FLAG(received), ID(track, TABLE_TRACKS), NUMBER(tracks), BELOW(start, INT64_MAX),
    BELOW(end, INT64_MAX),
};
#undef ROW

#define ROW struct delay
static const struct field delay_fields[] = {
    ID(call, TABLE_CONTEXTS), ID(late_track, TABLE_TRACKS), FLAG(inferred), NUMBER(party),
    NUMBER(waits), NUMBER(time), NUMBER(longest), ID(longest_track, TABLE_TRACKS),
    BELOW(longest_at, INT64_MAX),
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
/* clang-format on */

struct table {
    const char *name;
    const struct field *fields;
    size_t field_count;
    size_t row_size;
    size_t model_offset; /* of its vector */
    size_t first_row;    /* 1 where the blank row is left out */
};

#define TABLE(name, member, fields, first_row)                                     \
    {                                                                              \
        name, fields, COUNT_OF(fields), sizeof *((struct model *)0)->member.items, \
            offsetof(struct model, member), first_row                              \
    }

static const struct table tables[TABLE_COUNT] = {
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
    [TABLE_TRAFFIC] = TABLE("messages", traffic, traffic_fields, 0),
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
    [TABLE_SLACKS] = TABLE("slacks", slacks, slack_fields, 0),
};

/* Any VEC() of the model, seen as bytes. */
typedef VEC(char) untyped_rows;

size_t table_count(void)
{
    return TABLE_COUNT;
}

const char *table_name(size_t table)
{
    return tables[table].name;
}

static untyped_rows rows_of(const struct model *model, size_t table)
{
    if (table == TABLE_STRINGS)
        return (untyped_rows){.count = model->strings.keys.count + 1};
    if (table == TABLE_OVERVIEW)
        return (untyped_rows){.items = (char *)&model->overview, .count = 1};
    untyped_rows rows;
    memcpy(&rows, (const char *)model + tables[table].model_offset, sizeof rows);
    return rows;
}

/* Appends a zeroed row and returns it. The overview is its own, only row. */
static char *add_row(struct model *model, size_t table)
{
    untyped_rows rows = rows_of(model, table);
    if (table == TABLE_OVERVIEW)
        return rows.items;
    const size_t size = tables[table].row_size;
    if (rows.count == rows.capacity)
        rows.items = vec_grow(rows.items, &rows.capacity, rows.count + 1, size);
    char *row = memset(rows.items + rows.count++ * size, 0, size);
    memcpy((char *)model + tables[table].model_offset, &rows, sizeof rows);
    return row;
}

union scalar {
    uint8_t byte;
    uint32_t half;
    uint64_t word;
};

static uint64_t get_field(const char *row, const struct field *field)
{
    union scalar scalar;
    memcpy(&scalar, row + field->offset, field->size);
    if (field->size == sizeof scalar.byte)
        return scalar.byte;
    return field->size == sizeof scalar.half ? scalar.half : scalar.word;
}

static void set_field(char *row, const struct field *field, uint64_t value)
{
    union scalar scalar = {.word = value};
    if (field->size == sizeof scalar.byte)
        scalar.byte = (uint8_t)value;
    else if (field->size == sizeof scalar.half)
        scalar.half = (uint32_t)value;
    memcpy(row + field->offset, &scalar, field->size);
}

static bool encode_strings(const struct intern *strings, size_t chunk, struct bytes *out)
{
    const size_t first = chunk * CHUNK_STRINGS;
    for (size_t at = first; at < MIN(first + CHUNK_STRINGS, strings->keys.count); at++) {
        varint_append(out, strings->keys.items[at].length);
        bytes_append(out, strings->keys.items[at]);
    }
    return first < strings->keys.count;
}

static bool decode_strings(struct intern *strings, struct slice rest)
{
    while (rest.length) {
        uint64_t length;
        if (!varint_take(&rest, &length) || length > rest.length)
            return false;
        const size_t expected_id = strings->keys.count + 1;
        if (intern_add(strings, (struct slice){rest.data, length}) != expected_id)
            return false;
        rest = slice_after(rest, length);
    }
    return true;
}

bool table_encode_chunk(const struct model *model, size_t table, size_t chunk, struct bytes *out)
{
    if (table == TABLE_STRINGS)
        return encode_strings(&model->strings, chunk, out);
    const struct table *schema = &tables[table];
    const untyped_rows rows = rows_of(model, table);
    const size_t first = schema->first_row + chunk * CHUNK_ROWS;
    if (first >= rows.count)
        return false;

    struct matrix matrix = {.rows = MIN(rows.count - first, (size_t)CHUNK_ROWS),
                            .width = schema->field_count};
    matrix.words = NEW_ARRAY(uint64_t, matrix.rows * matrix.width);
    for (size_t row = 0; row < matrix.rows; row++)
        for (size_t column = 0; column < matrix.width; column++)
            matrix_row(&matrix, row)[column] =
                get_field(rows.items + (first + row) * schema->row_size, &schema->fields[column]);
    columns_encode(&matrix, NULL, out);
    free(matrix.words);
    return true;
}

bool table_decode_chunk(struct model *model, size_t table, struct slice chunk)
{
    if (table == TABLE_STRINGS)
        return decode_strings(&model->strings, chunk);
    const struct table *schema = &tables[table];
    struct matrix matrix;
    const bool decoded = columns_decode(&chunk, schema->field_count, &matrix);
    for (size_t row = 0; decoded && row < matrix.rows; row++) {
        char *target = add_row(model, table);
        for (size_t column = 0; column < schema->field_count; column++)
            set_field(target, &schema->fields[column], matrix_row(&matrix, row)[column]);
    }
    free(matrix.words);
    return decoded;
}

static bool field_is_in_range(const struct model *model, size_t table, const struct field *field)
{
    const uint64_t limit =
        field->target == TABLE_COUNT ? field->limit : rows_of(model, field->target).count;
    const untyped_rows rows = rows_of(model, table);
    for (size_t row = 0; limit && rows.items && row < rows.count; row++)
        if (get_field(rows.items + row * tables[table].row_size, field) >= limit)
            return false;
    return true;
}

bool tables_are_consistent(const struct model *model)
{
    for (size_t table = 0; table < TABLE_COUNT; table++)
        for (size_t column = 0; column < tables[table].field_count; column++)
            if (!field_is_in_range(model, table, &tables[table].fields[column]))
                return false;
    for (context_id id = 1; id < model->contexts.count; id++) {
        const struct context *context = &model->contexts.items[id];
        if (context->parent >= id ||
            context->depth != model->contexts.items[context->parent].depth + 1)
            return false;
    }
    return true;
}

void table_translate_row(const char *name, void *row, const struct id_maps *ids)
{
    const uint32_t *const maps[TABLE_COUNT + 1] = {
        [TABLE_STRINGS] = ids->strings,   [TABLE_SITES] = ids->sites,
        [TABLE_CONTEXTS] = ids->contexts, [TABLE_PROCESSES] = ids->processes,
        [TABLE_TRACKS] = ids->tracks,     [TABLE_SPACES] = ids->spaces,
        [TABLE_BUFFERS] = ids->buffers,
    };
    const struct table *table = tables;
    while (strcmp(table->name, name) != 0)
        table++;
    for (size_t column = 0; column < table->field_count; column++) {
        const struct field *field = &table->fields[column];
        if (maps[field->target] && !field->is_count)
            set_field(row, field, maps[field->target][get_field(row, field)]);
    }
}

const char *table_filled_beside(const struct model *model, const char *const *names)
{
    for (size_t table = 0; table < TABLE_COUNT; table++) {
        const char *const *name = names;
        while (*name && strcmp(*name, tables[table].name) != 0)
            name++;
        if (!*name && rows_of(model, table).count > tables[table].first_row)
            return tables[table].name;
    }
    return NULL;
}

int series_root_compare(const void *a, const void *b)
{
    const struct series_key *left = &((const struct series_root *)a)->key;
    const struct series_key *right = &((const struct series_root *)b)->key;
    if (left->kind != right->kind)
        return COMPARE(left->kind, right->kind);
    return left->owner != right->owner ? COMPARE(left->owner, right->owner)
                                       : COMPARE(left->row, right->row);
}
