/* Turns a query's constraints on events into the bounds of a scan. */
#include "base/alloc.h"
#include "base/expression.h"
#include "store/rows.h"
#include "views/sql/sqlite/series.h"

static enum role role_of(const struct virtual_table *table, struct constraint constraint)
{
    return ((const struct series_table *)table->state)->columns.items[constraint.column].role;
}

static bool is_of_site(enum role role)
{
    return role == ROLE_NAME || role == ROLE_CATEGORY || role == ROLE_KIND;
}

double series_share(const struct virtual_table *table, struct constraint constraint)
{
    const enum role role = role_of(table, constraint);
    const bool is_equal = constraint.op == SQLITE_INDEX_CONSTRAINT_EQ;
    if (is_of_site(role))
        return is_equal                                        ? (role == ROLE_NAME ? 0.05 : 0.3)
               : constraint.op >= SQLITE_INDEX_CONSTRAINT_LIKE ? 0.1
                                                               : 1;
    if (!constraint_compares(constraint))
        return 1;
    switch (role) {
    case ROLE_ID:
        return is_equal ? 1 / table->rows : 1;
    case ROLE_PARENT:
    case ROLE_SLICE_OUT:
    case ROLE_SLICE_IN:
        return is_equal ? 4 / table->rows : 1;
    case ROLE_START:
    case ROLE_END:
        return is_equal ? 16 / table->rows : 0.1;
    case ROLE_LENGTH:
        return 0.8;
    case ROLE_OWNER:
        return is_equal
                   ? 1 / (double)(model_row_count(
                                      table->model,
                                      series_schemas[((const struct series_table *)table->state)
                                                         ->own.first_kind]
                                          .owner) +
                                  1)
                   : 0.5;
    case ROLE_ROW:
        return table->which == SERIES_SAMPLES ? 1 : 0.3;
    default:
        return 1;
    }
}

/* Names */

/* Clears the sites that fail a constraint. */
static void sift_sites(const struct virtual_table *table, struct constraint constraint,
                       bool *passes)
{
    const char *pattern = (const char *)sqlite3_value_text(constraint.value);
    const bool is_expression = constraint.op == SQLITE_INDEX_CONSTRAINT_REGEXP;
    regex_t regex;
    if (!pattern || (is_expression && !expression_compile(&regex, pattern, false)))
        return;
    for (site_id site = 1; site < table->model->sites.count; site++) {
        const char *text = site_text(table->model, site, role_of(table, constraint));
        passes[site] = passes[site] && 0 == (is_expression ? regexec(&regex, text, 0, NULL, 0)
                                             : constraint.op == SQLITE_INDEX_CONSTRAINT_LIKE
                                                 ? sqlite3_strlike(pattern, text, 0)
                                             : constraint.op == SQLITE_INDEX_CONSTRAINT_GLOB
                                                 ? sqlite3_strglob(pattern, text)
                                                 : strcmp(pattern, text));
    }
    if (is_expression)
        regfree(&regex);
}

static bool sifts(const struct virtual_table *table, struct constraint constraint)
{
    return is_of_site(role_of(table, constraint)) &&
           sqlite3_value_type(constraint.value) == SQLITE_TEXT;
}

static const struct context_set *choose_contexts(struct table_cursor *cursor,
                                                 const struct constraint *constraints, size_t count)
{
    struct series_cursor *state = cursor->state;
    const struct virtual_table *table = cursor->table;
    const struct model *model = table->model;
    struct bytes named_by = {0};
    for (size_t at = 0; at < count; at++)
        if (sifts(table, constraints[at]))
            bytes_printf(&named_by, "%d %d %d %s", constraints[at].column, constraints[at].op,
                         sqlite3_value_bytes(constraints[at].value),
                         sqlite3_value_text(constraints[at].value));
    if (named_by.length && !slice_equals(bytes_slice(&named_by), bytes_slice(&state->named_by))) {
        bool *passes = memset(NEW_ARRAY(bool, model->sites.count), true, model->sites.count);
        for (size_t at = 0; at < count; at++)
            if (sifts(table, constraints[at]))
                sift_sites(table, constraints[at], passes);
        context_set_free(&state->named);
        for (context_id id = 1; id < model->contexts.count; id++)
            if (passes[model_context(model, id)->site])
                context_set_add(&state->named, model, id);
        free(passes);
    }
    bytes_free(&state->named_by);
    state->named_by = named_by;
    return named_by.length ? &state->named : NULL;
}

/* Times and places */

static void intersect(struct bounds *bounds, uint64_t least, uint64_t most)
{
    *bounds = (struct bounds){MAX(bounds->least, least), MIN(bounds->most, most)};
}

/* Both ends count. */
static void limit_starts(struct scan *scan, position first, position last)
{
    scan->starts = (struct interval){MAX(scan->starts.start, first),
                                     MIN(scan->starts.end, count_add(last, 1))};
}

static position first_position_of(const struct model *model, uint64_t time)
{
    return count_multiply(time, UINT64_C(1) << model->overview.subtick_bits);
}

static position last_position_of(const struct model *model, uint64_t time)
{
    return count_add(first_position_of(model, time),
                     (UINT64_C(1) << model->overview.subtick_bits) - 1);
}

/* Where a link arrives: where it says, or at the next scope. UNKNOWN if that is not found. */
static position arrival_of(struct store *store, track_id from, const struct link_item *link)
{
    struct series links = store_series(store, SERIES_LINKS, (track_id)link->other_track, 0);
    union item item;
    for (uint64_t at = series_count_before(&links, link->other_at); series_get(&links, at, &item);
         at++)
        if (!item.link.outgoing && item.link.other_track == from &&
            item.link.other_at == link->when.start)
            return item.when.start;
    return UNKNOWN;
}

static void limit_to_flows_from(struct scan *scan, const struct located *slice)
{
    struct bounds tracks = {UINT32_MAX, 0};
    struct bounds arrivals = {UNKNOWN, 0};
    struct scan links = scan_of_owner(scan->store, SERIES_LINKS, slice->key.owner);
    limit_starts(&links, slice->item.when.start, slice->item.when.end);
    while (scan_next(&links)) {
        const struct link_item *link = &links.item.link;
        if (!link->outgoing || !link->other_track)
            continue;
        const position arrival = arrival_of(scan->store, slice->key.owner, link);
        tracks = (struct bounds){MIN(tracks.least, link->other_track),
                                 MAX(tracks.most, link->other_track)};
        arrivals =
            (struct bounds){MIN(arrivals.least, link->other_at), MAX(arrivals.most, arrival)};
    }
    intersect(&scan->owners, tracks.least, tracks.most);
    limit_starts(scan, arrivals.least, arrivals.most);
}

/* For a column that holds an id. */
static void limit_by_item(struct series_table *table, enum role role, uint64_t id,
                          struct scan *scan)
{
    const bool is_marker = scan->series.kind == SERIES_MARKERS;
    struct located found;
    if (!numbering_find(role == ROLE_ID ? &table->own : &table->slices, id, &found) ||
        (role == ROLE_ID && found.key.kind != scan->series.kind)) {
        intersect(&scan->owners, 1, 0);
        return;
    }
    if (role == ROLE_SLICE_OUT) {
        limit_to_flows_from(scan, &found);
        return;
    }
    intersect(&scan->owners, found.key.owner, found.key.owner);
    if (role == ROLE_ID) {
        intersect(&scan->rows, found.key.row, found.key.row);
        intersect(&scan->indexes, found.index, found.index);
        return;
    }
    limit_starts(scan, found.item.when.start, found.item.when.end);
    if (role == ROLE_PARENT && !is_marker)
        intersect(&scan->rows, found.key.row + 1, found.key.row + 1);
}

static void narrow(const struct virtual_table *table, struct constraint constraint,
                   struct scan *scan)
{
    const struct model *model = table->model;
    const enum role role = role_of(table, constraint);
    struct bounds value = {0, UNKNOWN};
    if (!is_of_site(role))
        bounds_narrow(&value, constraint);
    if (value.least > value.most || role == ROLE_OWNER)
        intersect(&scan->owners, value.least, value.most);
    else if (role == ROLE_ROW && scan->series.kind != SERIES_MARKERS)
        intersect(&scan->rows, value.least, value.most);
    else if (role == ROLE_START || role == ROLE_END)
        limit_starts(scan, role == ROLE_START ? first_position_of(model, value.least) : 0,
                     last_position_of(model, value.most));
    else if (role == ROLE_LENGTH && value.least)
        scan->least_length = MAX(scan->least_length, first_position_of(model, value.least - 1));
    else if ((role == ROLE_ID || role >= ROLE_PARENT) && value.least == value.most)
        limit_by_item(table->state, role, value.least, scan);
    if (role == ROLE_END)
        scan->least_end = MAX(scan->least_end, first_position_of(model, value.least));
}

void series_start(struct table_cursor *cursor, const struct constraint *constraints, size_t count)
{
    const struct virtual_table *table = cursor->table;
    struct series_cursor *state = cursor->state;
    state->scan =
        scan_of(table->store, ((const struct series_table *)table->state)->own.first_kind);
    state->markers = scan_of(table->store, SERIES_MARKERS);
    state->has_markers = table->which == SLICE_TABLE && table->model->overview.markers;
    state->scan.contexts = state->markers.contexts = choose_contexts(cursor, constraints, count);
    for (size_t at = 0; at < count; at++) {
        narrow(table, constraints[at], &state->scan);
        if (state->has_markers)
            narrow(table, constraints[at], &state->markers);
    }
}
