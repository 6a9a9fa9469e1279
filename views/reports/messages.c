#include "views/reports/messages.h"

#include "base/alloc.h"
#include "store/evidence.h"
#include "views/data/counts.h"
#include "views/reports/report.h"

struct tally {
    message_total_list rows;
    struct map row_of_route; /* row + 1 */
};

static void count_message(struct tally *tally, uint64_t from, const struct link_item *send)
{
    const uint64_t route = map_key((uint32_t)from, (uint32_t)send->other_rank);
    uint64_t row = map_get(&tally->row_of_route, route);
    if (row == 0 || row > tally->rows.count) {
        vec_push(&tally->rows, (struct message_total){.from = from, .to = send->other_rank});
        row = tally->rows.count;
        map_set(&tally->row_of_route, route, row);
    }
    message_total_add(
        &tally->rows.items[row - 1],
        &(struct message_total){.count = count_add(send->more_messages, 1), .bytes = send->bytes});
}

static void count_track(struct tally *tally, struct store *store, track_id track,
                        struct interval range)
{
    const struct model *model = store_model(store);
    const uint64_t rank = model_process(model, model_track(model, track)->process)->rank;
    struct series links = store_series(store, SERIES_LINKS, track, 0);
    union item item;
    for (uint64_t at = series_count_before(&links, range.start);
         series_get(&links, at, &item) && item.when.start < range.end; at++)
        if (item.link.outgoing && item.link.other_rank != UNKNOWN)
            count_message(tally, rank, &item.link);
}

static int compare_rows(const void *a, const void *b)
{
    const struct message_total *left = a;
    const struct message_total *right = b;
    return FIRST_ORDER(count_compare_descending(left->bytes, right->bytes),
                       COMPARE(right->count, left->count), COMPARE(left->from, right->from),
                       COMPARE(left->to, right->to));
}

message_total_list messages_compute(struct store *store, const struct query *query)
{
    const struct model *model = store_model(store);
    struct tally tally = {0};
    if (!query_is_ranged(query) && !query->tracks) {
        model_each (const struct message_total, total, &model->message_totals)
            vec_push(&tally.rows, *total);
    } else if (model->message_totals.count) {
        for (track_id track = 1; track < model->tracks.count; track++)
            if (query_has_track(query, track))
                count_track(&tally, store, track, query->range);
    }
    map_free(&tally.row_of_route);
    vec_sort(&tally.rows, compare_rows);
    return tally.rows;
}

const char *messages_missing(const struct model *model)
{
    return model->message_totals.count
               ? NULL
               : "This trace records no messages between ranks. Score-P and "
                 "EZTrace record those of MPI's point-to-point calls.";
}

enum {
    FROM,
    TO,
    COUNT,
    BYTES
};

static const struct column columns[] = {
    [FROM] = {"from", "from", COLUMN_NUMBER},
    [TO] = {"to", "to", COLUMN_NUMBER},
    [COUNT] = {"count", "messages", COLUMN_AMOUNT},
    [BYTES] = {"bytes", "bytes", COLUMN_BYTES},
};

static void describe(const struct table *table, size_t index, struct value *values)
{
    const struct message_total *total = (const struct message_total *)table->rows + index;
    values[FROM] = value_number(total->from);
    values[TO] = value_number(total->to);
    values[COUNT] = value_number(total->count);
    values[BYTES] = value_number(total->bytes);
}

static void build(struct store *store, const struct query *query, struct table *table)
{
    const message_total_list rows = messages_compute(store, query);
    table_set_columns(table, columns, COUNT_OF(columns));
    table->rows = rows.items;
    table->row_count = rows.count;
    table->describe = describe;

    const char *missing = messages_missing(table->model);
    if (rows.count == 0)
        report_note(table, missing ? missing : "No message is sent here.");
    else if (query_is_ranged(query) && !trace_has_common_clock(table->model))
        report_note(table, "The ranks' clocks are not aligned, so the range differs among them.");
}

const struct report messages_report = {
    .name = "messages",
    .description = "point-to-point messages and bytes from each rank to each other",
    .accepts = ACCEPTS_RANGE | ACCEPTS_TRACKS,
    .build = build,
};
