/* Draws the timeline's buffers: when each is live, in use, read and written. */
#include <inttypes.h>

#include "base/alloc.h"
#include "store/evidence.h"
#include "views/data/aggregated.h"
#include "views/data/counts.h"
#include "views/panes/timeline/timeline.h"

enum {
    EIGHTHS = 8,
    MOST_PAINTED = 32
};

struct life_cell {
    uint64_t live; /* bytes */
    bool is_live;
    bool in_use;
    bool read;
    bool written;
    bool is_aggregated;
    bool starts; /* a use of its own starts here */
};

static void add_in_time(const struct timeline *timeline, buffer_id buffer, struct life_cell *cells)
{
    struct store *store = timeline->view->store;
    const struct series levels[] = {store_series(store, SERIES_BUFFER_LIVE, buffer, 0),
                                    store_series(store, SERIES_BUFFER_NEEDED, buffer, 0)};
    struct cell live[AXIS_MAX_COLUMNS];
    struct cell needed[AXIS_MAX_COLUMNS];
    struct cell accesses[AXIS_MAX_COLUMNS];
    bool is_aggregated[AXIS_MAX_COLUMNS];
    axis_paint(&timeline->axis, &levels[0], live);
    axis_paint(&timeline->axis, &levels[1], needed);
    aggregated_paint_accesses(store, buffer, &timeline->axis, accesses, is_aggregated);
    for (int x = 0; x < timeline->axis.columns; x++) {
        cells[x].live = count_add(cells[x].live, live[x].highest);
        cells[x].is_live |= live[x].flags != 0;
        cells[x].in_use |= needed[x].flags != 0;
        cells[x].read |= accesses[x].read_bands != 0;
        cells[x].written |= accesses[x].write_bands != 0;
        cells[x].is_aggregated |= is_aggregated[x];
    }
}

static void add_in_program_order(const struct timeline *timeline, buffer_id buffer,
                                 struct life_cell *cells)
{
    const struct outline *outline = &timeline->program.outline;
    const buffer_group_id group = model_buffer(timeline->model, buffer)->group;
    const struct series live = store_series(timeline->view->store, SERIES_BUFFER_LIVE, buffer, 0);
    const struct series needed =
        store_series(timeline->view->store, SERIES_BUFFER_NEEDED, buffer, 0);
    vec_each (const struct program_bar, bar, &timeline->program.bars) {
        if (!bar->is_leaf)
            continue;
        struct outline_use use = {0};
        for (uint32_t node = bar->node; node < bar->end_node;
             node = outline->tree.nodes.items[node].end) {
            const struct outline_use own = outline_use_of(outline, node, group);
            outline_use_add(&use, &own);
        }
        const uint64_t bytes = series_highest(&live, bar->when);
        const bool in_use = series_highest(&needed, bar->when) > 0;
        cells[bar->first].starts = true;
        for (struct life_cell *cell = cells + bar->first; cell < cells + bar->end; cell++) {
            cell->live = count_add(cell->live, bytes);
            cell->is_live |= bytes > 0;
            cell->in_use |= in_use;
            cell->read |= use.read;
            cell->written |= use.written;
        }
    }
}

static bool continues_use(const struct life_cell *cell, const struct life_cell *before)
{
    return !cell->starts && cell->read == before->read && cell->written == before->written &&
           cell->is_aggregated == before->is_aggregated;
}

static cell_style colour_of_use(const struct life_cell *cell)
{
    return cell->written ? (cell->read ? COLOUR_BOTH : COLOUR_WRITE) : COLOUR_READ;
}

/* A use has its letter once, and goes on as a band. */
static void draw_uses(struct timeline *timeline, const struct life_cell *cells, struct area plot)
{
    const struct program_bar *selected =
        timeline->in_program_order ? program_axis_bar(&timeline->program, timeline->node) : NULL;
    for (int x = 0; x < timeline->axis.columns; x++) {
        const struct life_cell *cell = &cells[x];
        timeline->shows_aggregated |= cell->is_aggregated;
        const cell_style colour = colour_of_use(cell);
        if (!cell->read && !cell->written) {
            if (cell->in_use || cell->is_live)
                draw_glyph(plot, x, 0, COLOUR_FAINT, cell->in_use ? GLYPH_RULE : GLYPH_IDLE);
        } else if (x && continues_use(cell, cell - 1)) {
            draw_glyph(plot, x, 0, colour, cell->is_aggregated ? GLYPH_SPREAD : GLYPH_BAND);
        } else {
            draw_access_mark(plot, x, 0, cell->read, cell->written, cell->is_aggregated);
            if (selected && selected->is_leaf && x == selected->first)
                draw_restyle(plot, x, 0, 1, colour | STYLE_REVERSE);
        }
    }
}

/* Without accesses nothing can be called idle, so the row shows how much is live instead. */
static void draw_live_bytes(const struct timeline *timeline, const struct life_cell *cells,
                            uint64_t top, struct area plot)
{
    for (int x = 0; x < timeline->axis.columns; x++)
        top = MAX(top, cells[x].live);
    /* At most half a row high, so that the rows do not run together. */
    for (int x = 0; x < timeline->axis.columns; x++)
        if (cells[x].is_live)
            draw_glyph(plot, x, 0, COLOUR_NEEDED,
                       glyph_of_eighths(count_scale(cells[x].live, top, EIGHTHS / 2)));
}

static void draw_name(const struct timeline *timeline, const struct timeline_row *row,
                      struct area room)
{

    const struct listed_buffer *listed = &timeline->buffers.items[row->buffer];
    const struct buffer *buffer = model_buffer(timeline->model, listed->row.shown);
    if (row->kind == ROW_SHARED) {
        draw_glyph(room, 0, 0, COLOUR_FAINT,
                   map_get(&timeline->opened, row->group) ? GLYPH_EXPANDED : GLYPH_COLLAPSED);
        const struct label more = label_printf(" +%.16s", number_compact(listed->sharers - 1).text);
        const struct label first = buffer_names_label(&timeline->names, timeline->model, row->group,
                                                      INT8_MAX, timeline->view->utf8);
        const char *word = listed->likeness == LIKE_IN_BEING_SMALL ? "small"
                           : listed->likeness == LIKE_IN_IDLING    ? "idle"
                                                                   : "alike";
        const bool is_named = listed->likeness < LIKE_IN_IDLING &&
                              (int)(strlen(first.text) + strlen(more.text)) <= room.width - 2;
        draw_text(room, 2, 0, COLOUR_PLAIN,
                  is_named
                      ? label_printf("%.64s%.24s", first.text, more.text).text
                      : label_printf("%.16s %s", number_compact(listed->sharers).text, word).text);
        return;
    }
    int x = timeline_is_shared(timeline, row->buffer);
    const uint64_t rank = buffer_rank(timeline->model, listed->row.shown);
    if (rank != UNKNOWN && buffer_process(timeline->model, listed->row.shown) !=
                               model_space(timeline->model, timeline->space)->process)
        x = draw_text(room, x, 0, COLOUR_FAINT, label_printf("r%" PRIu64 " ", rank).text);
    const struct label name =
        buffer_names_label(&timeline->names, timeline->model, row->group,
                           room.width - x - buffer->conditional, timeline->view->utf8);
    x = draw_text(room, x, 0,
                  listed->idle    ? COLOUR_IDLE
                  : buffer->minor ? COLOUR_FAINT
                                  : COLOUR_PLAIN,
                  name.text);
    if (buffer->conditional)
        x = draw_text(room, x, 0, COLOUR_BOTH, "?");
    struct label more = {""};
    if (listed->idle)
        more = label_printf(" idle");
    else if (buffer->allocations > 1 && buffer->allocations != UNKNOWN && !timeline->at_peak &&
             !timeline->in_program_order && buffer_size(buffer) == buffer->largest)
        more = label_printf(" %s%.16s", view_glyph(timeline->view, GLYPH_TIMES),
                            number_compact(buffer->allocations).text);
    if (x + (int)strlen(more.text) <= room.width)
        draw_text(room, x, 0, COLOUR_FAINT, more.text);
}

void timeline_draw_buffer(struct timeline *timeline, const struct timeline_row *row,
                          struct area line, int margin)
{
    const struct listed_buffer *buffers = timeline->buffers.items;
    const struct listed_buffer *listed = &buffers[row->buffer];
    const struct buffer *buffer = model_buffer(timeline->model, listed->row.shown);
    const bool is_shared = row->kind == ROW_SHARED;
    const uint64_t size = is_shared || timeline->at_peak ? listed->bytes : buffer_size(buffer);
    const struct label figure =
        buffer_is_unsized(buffer) ? label_printf("?") : number_size_compact(size);
    draw_name(
        timeline, row,
        area_columns(line, 1, draw_before(line, margin - 1, 0, COLOUR_PLAIN, figure.text) - 2));

    struct life_cell cells[AXIS_MAX_COLUMNS];
    memset(cells, 0, (size_t)timeline->axis.columns * sizeof *cells);
    const size_t sharers = is_shared ? listed->sharers : 1;
    for (size_t at = row->buffer, left = MIN(sharers, (size_t)MOST_PAINTED); left; at++) {
        if (is_shared && buffers[at].leader != row->buffer)
            continue;
        (timeline->in_program_order ? add_in_program_order
                                    : add_in_time)(timeline, buffers[at].row.shown, cells);
        left--;
    }
    const struct area plot = area_columns(line, margin, line.width);
    if (evidence_has_events(buffer->access_evidence) && timeline->model->patterns.count > 1 &&
        !(is_shared && listed->likeness == LIKE_IN_BEING_SMALL))
        draw_uses(timeline, cells, plot);
    else
        draw_live_bytes(timeline, cells, is_shared ? 0 : size, plot);
}

int timeline_draw_legend(struct area line, int x, cell_style colour, const char *symbol,
                         const char *meaning)
{
    if (x + 2 + (int)strlen(meaning) > line.width)
        return line.width;
    return draw_text(line, draw_text(line, x, 0, colour, symbol) + 1, 0, COLOUR_FAINT, meaning) + 2;
}

/* "12 live at the peak, 3 of them idle: 24.0 KiB". */
static int draw_peak_heading(const struct timeline *timeline, struct area line)
{
    size_t count = 0;
    uint64_t idle = 0;
    vec_each (const struct listed_buffer, buffer, &timeline->buffers) {
        count += buffer->idle > 0;
        idle = count_add(idle, buffer->idle);
    }
    const int x = draw_text(line, 3, 0, COLOUR_HEADING,
                            label_printf("%zu live at the peak", timeline->buffers.count).text);
    return count
               ? draw_text(
                     line, x, 0, COLOUR_IDLE,
                     label_printf(", %zu of them idle: %.32s", count, number_size(idle).text).text)
               : x;
}

void timeline_draw_buffer_heading(struct timeline *timeline, struct area line, int margin)
{
    static const char *const orders[ORDER_COUNT] = {"size", "birth", "idle bytes", "name"};
    const struct view *view = timeline->view;
    draw_glyph(line, 1, 0, COLOUR_FAINT,
               timeline->buffers_collapsed ? GLYPH_COLLAPSED : GLYPH_EXPANDED);
    int x = timeline->at_peak
                ? draw_peak_heading(timeline, line)
                : draw_text(line, 3, 0, COLOUR_HEADING,
                            number_counted(timeline->buffers.count, "buffer", "buffers").text);
    if (!timeline->at_peak || timeline->order != ORDER_IDLE || timeline->reversed)
        x = draw_text(line, x, 0, COLOUR_FAINT,
                      label_printf(" by %s%s", orders[timeline->order],
                                   timeline->reversed ? ", reversed" : "")
                          .text);
    x = MAX(x + 2, margin);
    if (timeline->model->patterns.count <= 1) {
        timeline_draw_legend(line, x, COLOUR_NEEDED, view_glyph(view, GLYPH_EIGHTH_1 + 3),
                             "live bytes");
        return;
    }
    x = timeline_draw_legend(line, x, COLOUR_READ, "R", "read");
    x = timeline_draw_legend(line, x, COLOUR_WRITE, "W", "write");
    x = timeline_draw_legend(line, x, COLOUR_BOTH, "X", "both");
    if (timeline->shows_aggregated)
        x = timeline_draw_legend(line, x, COLOUR_BOTH, "x", "aggregated");
    x = timeline_draw_legend(line, x, COLOUR_FAINT, view_glyph(view, GLYPH_RULE), "in use");
    timeline_draw_legend(line, x, COLOUR_FAINT, view_glyph(view, GLYPH_IDLE), "idle");
}
