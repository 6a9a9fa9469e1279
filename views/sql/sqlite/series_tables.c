/* A table for each kind of series, by store/schema.c, and Perfetto's `slice` and `flow`. */
#include "base/number.h"
#include "views/sql/sqlite/series.h"

enum {
    FIRST_FIELD = 2, /* after the start and the end */
    FEWEST_ROWS = 1000
};

static void add_column(struct virtual_table *table, const char *name, enum role role,
                       bool is_hidden)
{
    const bool is_text = (role >= ROLE_NAME && role <= ROLE_KIND) ||
                         (role == ROLE_ROW && table->which == SERIES_SAMPLES);
    table_declare(table, name, is_text ? "TEXT" : "INTEGER", is_hidden);
    vec_push(&((struct series_table *)table->state)->columns, (struct series_column){role, NULL});
}

static bool open_table(struct virtual_table *table, struct error *error)
{
    (void)error;
    struct series_table *state = table->state;
    const bool is_slice = table->which == SLICE_TABLE;
    const bool is_flow = table->which == FLOW_TABLE;
    const enum series_kind kind = is_slice  ? SERIES_SPANS
                                  : is_flow ? SERIES_LINKS
                                            : (enum series_kind)table->which;
    const struct schema *schema = &series_schemas[kind];
    state->slices = (struct numbering){table->store, SERIES_SPANS, .last_kind = SERIES_MARKERS};
    state->own =
        is_slice ? state->slices : (struct numbering){table->store, kind, .last_kind = kind};
    table->rows = (double)(kind == SERIES_LINKS ? table->model->overview.links
                                                : table->model->overview.events) +
                  FEWEST_ROWS;

    add_column(table, "id", ROLE_ID, false);
    if (is_flow) {
        add_column(table, "slice_out", ROLE_SLICE_OUT, false);
        add_column(table, "slice_in", ROLE_SLICE_IN, false);
    }
    add_column(table, "ts", ROLE_START, false);
    add_column(table, "dur", ROLE_LENGTH, is_flow);
    if (strcmp(schema->fields[FIRST_FIELD].name, "context") == 0)
        add_column(table, "name", ROLE_NAME, false);
    if (is_slice)
        add_column(table, "category", ROLE_CATEGORY, false);
    add_column(table,
               schema->owner == TABLE_TRACKS   ? "track_id"
               : schema->owner == TABLE_SPACES ? "space_id"
                                               : "buffer_id",
               ROLE_OWNER, false);
    if (kind == SERIES_SPANS || kind == SERIES_SAMPLES || kind == SERIES_WAITS)
        add_column(table,
                   kind == SERIES_SPANS     ? "depth"
                   : kind == SERIES_SAMPLES ? "event"
                                            : "row",
                   ROLE_ROW, false);
    if (is_slice) {
        add_column(table, "parent_id", ROLE_PARENT, false);
        add_column(table, "kind", ROLE_KIND, true);
        add_column(table, "exact", ROLE_EXACT, true);
    }
    add_column(table, "ts_end", ROLE_END, true);
    for (const struct field *field = schema->fields + FIRST_FIELD;
         field < schema->fields + schema->field_count; field++) {
        field_declare(table, field,
                      is_slice ? field->type != FIELD_ARGS
                               : is_flow && strcmp(field->name, "bytes") != 0);
        vec_push(&state->columns, (struct series_column){ROLE_FIELD, field});
    }
    return true;
}

static void close_table(struct virtual_table *table)
{
    struct series_table *state = table->state;
    vec_free(&state->columns);
    vec_free(&state->own.series);
    vec_free(&state->slices.series);
    map_free(&state->holders.index_of_context);
}

static bool next(struct table_cursor *cursor)
{
    struct series_cursor *state = cursor->state;
    const struct link_item *link = &state->scan.item.link;
    while (scan_next(&state->scan))
        if (cursor->table->which != FLOW_TABLE || (!link->outgoing && link->other_track))
            return true;
    if (!state->has_markers)
        return false;
    state->has_markers = false;
    state->scan = state->markers;
    return scan_next(&state->scan);
}

static uint64_t id_of(struct table_cursor *cursor)
{
    const struct scan *scan = &((const struct series_cursor *)cursor->state)->scan;
    return numbering_id(&((struct series_table *)cursor->table->state)->own, scan->root.key,
                        scan->index);
}

/* The slice that a column refers to. */
static bool find_related(struct series_table *table, const struct scan *scan, enum role role,
                         struct located *slice)
{
    const struct link_item *link = &scan->item.link;
    if (role == ROLE_SLICE_IN)
        return slice_find_at_link(scan->store, scan->root.key.owner, link, slice);
    if (role == ROLE_SLICE_OUT)
        return slice_find_at_link(
            scan->store, (track_id)link->other_track,
            &(struct link_item){{link->other_at, link->other_at}, .outgoing = true}, slice);
    return slice_find_parent(scan->store, &table->holders,
                             &(struct located){scan->root.key, scan->index, scan->item}, slice);
}

static void put(struct table_cursor *cursor, int index, sqlite3_context *out)
{
    struct series_table *table = cursor->table->state;
    const struct model *model = cursor->table->model;
    const struct series_column column = table->columns.items[index];
    const struct scan *scan = &((const struct series_cursor *)cursor->state)->scan;
    const struct series_key key = scan->root.key;
    const union item *item = &scan->item;
    struct located slice;
    switch (column.role) {
    case ROLE_ID:
        put_count(out, id_of(cursor));
        break;
    case ROLE_START:
        put_count(out, model_time(model, item->when.start));
        break;
    case ROLE_LENGTH:
    case ROLE_END:
        if (item->when.end != UNKNOWN)
            put_count(out, model_time(model, item->when.end) -
                               (column.role == ROLE_END ? 0 : model_time(model, item->when.start)));
        break;
    case ROLE_OWNER:
        put_count(out, key.owner);
        break;
    case ROLE_ROW:
        if (key.kind == SERIES_SAMPLES)
            put_text(out, model_string(model, key.row));
        else
            put_count(out,
                      key.kind == SERIES_MARKERS && find_related(table, scan, ROLE_PARENT, &slice)
                          ? slice.key.row + 1
                          : key.row);
        break;
    case ROLE_NAME:
    case ROLE_CATEGORY:
    case ROLE_KIND:
        put_text(out,
                 site_text(model, model_context(model, item->span.context)->site, column.role));
        break;
    case ROLE_EXACT:
        put_count(out, span_is_exact(model, &item->span));
        break;
    case ROLE_FIELD:
        if (key.kind == SERIES_COUNTER &&
            column.field->offset == offsetof(struct level_item, value))
            sqlite3_result_double(out, level_to_double(item->level.value));
        else
            field_put(model, &series_schemas[key.kind], column.field, item, out);
        break;
    default:
        if (find_related(table, scan, column.role, &slice))
            put_count(out, numbering_id(&table->slices, slice.key, slice.index));
        break;
    }
}

static void close_cursor(struct table_cursor *cursor)
{
    struct series_cursor *state = cursor->state;
    context_set_free(&state->named);
    bytes_free(&state->named_by);
}

void series_tables_register(sqlite3 *database, struct store *store)
{
    static const struct table_type type = {
        .state_size = sizeof(struct series_table),
        .cursor_size = sizeof(struct series_cursor),
        .open = open_table,
        .share = series_share,
        .start = series_start,
        .next = next,
        .put = put,
        .id = id_of,
        .close = close_table,
        .close_cursor = close_cursor,
    };
    for (enum series_kind kind = 0; kind < SERIES_KIND_COUNT; kind++)
        table_register(database, store, label_printf("store_%s", series_schemas[kind].name).text,
                       &type, kind);
    table_register(database, store, "slice", &type, SLICE_TABLE);
    table_register(database, store, "flow", &type, FLOW_TABLE);
}
