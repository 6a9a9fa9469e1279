/* The communication matrix. With many ranks, a cell adds up a block of senders and receivers. */
#include "views/reports/messages.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "views/panes/pane.h"

enum {
    LABEL_WIDTH = 7,
    LEGEND_WIDTH = 18,
    NARROW_CELL = 2,
    NUMBER_CELL = 7, /* wide enough for the amount itself */
    SHADES = 4,
    PAGE_BLOCKS = 16,
    DEEPEST_ZOOM = 64, /* lay_out() clamps it to one rank per cell */
    MOST_LISTED = 200
};

enum side {
    SENDER,
    RECEIVER
};

struct matrix_pane {
    message_total_list rows; /* the heaviest first */
    uint64_t ranks;
    bool by_count;
    unsigned zoom;      /* how often the blocks have been halved from those that show everything */
    uint64_t cursor[2]; /* a rank for each side */

    /* As last drawn. */
    uint64_t block;    /* ranks in a cell, along each side */
    uint64_t first[2]; /* the first block in view */
    int cell_width;
    struct area grid;
};

static bool applies(const struct view *view)
{
    return messages_missing(view->model) == NULL;
}

static void open_pane(struct pane *pane)
{
    struct matrix_pane *matrix = pane->state;
    const struct message_total *heaviest = NULL;
    model_each (const struct message_total, total, &pane->view->model->message_totals) {
        matrix->ranks = MAX(matrix->ranks, MAX(total->from, total->to) + 1);
        heaviest = heaviest && heaviest->bytes >= total->bytes ? heaviest : total;
    }
    matrix->cursor[SENDER] = heaviest ? heaviest->from : 0;
    matrix->cursor[RECEIVER] = heaviest ? heaviest->to : 0;
    matrix->block = 1;
}

static void close_pane(struct pane *pane)
{
    struct matrix_pane *matrix = pane->state;
    vec_free(&matrix->rows);
}

static void refresh(struct pane *pane)
{
    struct matrix_pane *matrix = pane->state;
    const struct query query = view_query(pane->view);
    vec_free(&matrix->rows);
    matrix->rows = messages_compute(pane->view->store, &query);
}

/* The other panes go to the sender. */
static void select_sender(struct pane *pane)
{
    const struct matrix_pane *matrix = pane->state;
    const struct model *model = pane->view->model;
    for (track_id id = (track_id)model->tracks.count; id-- > 1;)
        if (model_track(model, id)->depth &&
            model_process(model, model_track(model, id)->process)->rank == matrix->cursor[SENDER])
            pane->view->selection = (struct selection){.track = id, .at = pane->view->selection.at};
}

static uint64_t amount_of(const struct matrix_pane *matrix, const struct message_total *total)
{
    return matrix->by_count ? total->count : total->bytes;
}

static struct label amount_label(const struct matrix_pane *matrix, uint64_t amount)
{
    return matrix->by_count ? number_compact(amount) : number_size_compact(amount);
}

static void lay_out(struct matrix_pane *matrix, struct area room)
{
    const uint64_t fit = (uint64_t)MAX(MIN(room.height, room.width / NARROW_CELL), 1);
    uint64_t whole = 1;
    while (whole * fit < matrix->ranks)
        whole *= 2;
    matrix->zoom = MIN(matrix->zoom, (unsigned)__builtin_ctzll(whole));
    matrix->block = whole >> matrix->zoom;

    const uint64_t blocks = (matrix->ranks + matrix->block - 1) / matrix->block;
    matrix->cell_width = blocks * NUMBER_CELL <= (uint64_t)room.width ? NUMBER_CELL : NARROW_CELL;
    const uint64_t shown[] = {MIN(blocks, (uint64_t)MAX(room.height, 1)),
                              MIN(blocks, (uint64_t)MAX(room.width / matrix->cell_width, 1))};
    for (enum side side = SENDER; side <= RECEIVER; side++) {
        const uint64_t at = matrix->cursor[side] / matrix->block;
        if (at < matrix->first[side] || at >= matrix->first[side] + shown[side])
            matrix->first[side] = at - MIN(at, shown[side] / 2);
        matrix->first[side] = MIN(matrix->first[side], blocks - shown[side]);
    }
    matrix->grid = area_columns(area_rows(room, 0, (int)shown[SENDER]), 0,
                                (int)shown[RECEIVER] * matrix->cell_width);
}

static void draw_labels(const struct matrix_pane *matrix, struct area area)
{
    draw_text(area, 1, 0, COLOUR_HEADING, "from");
    const int columns = matrix->grid.width / matrix->cell_width;
    const int step = matrix->cell_width == NUMBER_CELL ? 1 : 4;
    for (int column = 0; column < columns; column += step)
        draw_text(area, LABEL_WIDTH + column * matrix->cell_width, 0, COLOUR_HEADING,
                  label_printf("%s%" PRIu64, column ? "" : "to ",
                               (matrix->first[RECEIVER] + (uint64_t)column) * matrix->block)
                      .text);
    for (int row = 0; row < matrix->grid.height; row++)
        draw_before(
            area, LABEL_WIDTH - 1, row + 1, COLOUR_HEADING,
            label_printf("%" PRIu64, (matrix->first[SENDER] + (uint64_t)row) * matrix->block).text);
}

/* Each shade holds a quarter of the amounts of the next. */
static unsigned shade_of(uint64_t amount, uint64_t most)
{
    unsigned shade = SHADES - 1;
    while (shade > 0 && amount <= (most /= 4))
        shade--;
    return shade;
}

static void draw_legend(const struct matrix_pane *matrix, uint64_t most, struct area area)
{
    draw_text(area, 0, 0, COLOUR_HEADING, matrix->by_count ? "messages" : "bytes");
    for (unsigned step = 0; step < SHADES && most >> 2 * step; step++) {
        draw_glyph(area, 0, 1 + (int)step, COLOUR_NEEDED, GLYPH_SHADE_4 - step);
        draw_text(area, 2, 1 + (int)step, COLOUR_FAINT,
                  label_printf("up to %s", amount_label(matrix, most >> 2 * step).text).text);
    }
    if (matrix->block > 1)
        draw_paragraph(area_rows(area, SHADES + 2, area.height), COLOUR_FAINT,
                       label_printf("A cell adds up %" PRIu64 " by %" PRIu64 " ranks.",
                                    matrix->block, matrix->block)
                           .text);
}

static void draw_cell(const struct matrix_pane *matrix, const struct message_total *cell,
                      uint64_t most, struct area area)
{
    const char *shade =
        glyph_text(GLYPH_SHADE_1 + shade_of(amount_of(matrix, cell), most), area.canvas->utf8);
    if (cell->count == 0)
        draw_glyph(area, 0, 0, COLOUR_FAINT, GLYPH_IDLE);
    else if (matrix->cell_width == NARROW_CELL)
        draw_repeated(area, 0, 0, NARROW_CELL, COLOUR_NEEDED, shade);
    else
        draw_text(area, draw_text(area, 0, 0, COLOUR_NEEDED, shade), 0, COLOUR_PLAIN,
                  amount_label(matrix, amount_of(matrix, cell)).text);
}

static void draw(struct pane *pane, struct area area)
{
    struct matrix_pane *matrix = pane->state;
    lay_out(matrix, area_columns(area_rows(area, 1, area.height), LABEL_WIDTH,
                                 area.width - LABEL_WIDTH - LEGEND_WIDTH));
    draw_labels(matrix, area);

    const uint64_t rows = (uint64_t)matrix->grid.height;
    const uint64_t columns = (uint64_t)(matrix->grid.width / matrix->cell_width);
    struct message_total *cells = NEW_ARRAY(struct message_total, rows * columns);
    uint64_t most = 0;
    vec_each (const struct message_total, total, &matrix->rows) {
        const uint64_t row = total->from / matrix->block - matrix->first[SENDER];
        const uint64_t column = total->to / matrix->block - matrix->first[RECEIVER];
        if (row >= rows || column >= columns)
            continue;
        struct message_total *cell = &cells[row * columns + column];
        message_total_add(cell, total);
        most = MAX(most, amount_of(matrix, cell));
    }
    for (uint64_t at = 0; at < rows * columns; at++)
        draw_cell(matrix, &cells[at], most,
                  area_columns(area_rows(matrix->grid, (int)(at / columns), 1),
                               (int)(at % columns) * matrix->cell_width, matrix->cell_width));
    free(cells);

    const int x = (int)(matrix->cursor[RECEIVER] / matrix->block - matrix->first[RECEIVER]) *
                  matrix->cell_width;
    const int y = (int)(matrix->cursor[SENDER] / matrix->block - matrix->first[SENDER]);
    if (matrix->cell_width == NARROW_CELL)
        draw_text(matrix->grid, x, y, COLOUR_SELECTED_BAR, "[]");
    else
        draw_restyle(matrix->grid, x + 1, y, NUMBER_CELL - 2, COLOUR_SELECTED_BAR);
    draw_text(area, 0, y + 1, COLOUR_HEADING, ">");
    draw_legend(matrix, most,
                area_columns(area_rows(area, 1, area.height), LABEL_WIDTH + matrix->grid.width + 2,
                             LEGEND_WIDTH - 2));
}

static bool is_selected(const struct matrix_pane *matrix, const struct message_total *total)
{
    return total->from / matrix->block == matrix->cursor[SENDER] / matrix->block &&
           total->to / matrix->block == matrix->cursor[RECEIVER] / matrix->block;
}

static struct label ranks_label(const struct matrix_pane *matrix, enum side side)
{
    const uint64_t first = matrix->cursor[side] / matrix->block * matrix->block;
    const uint64_t last = MIN(first + matrix->block, matrix->ranks) - 1;
    return first == last ? label_printf("rank %" PRIu64, first)
                         : label_printf("ranks %" PRIu64 "-%" PRIu64, first, last);
}

static void append_amounts(struct message_total sum, struct bytes *line)
{
    bytes_printf(line, "%s, %s", number_counted(sum.count, "message", "messages").text,
                 number_size(sum.bytes).text);
    if (sum.count > 1)
        bytes_printf(line, ", %s on average", number_size(sum.bytes / sum.count).text);
}

static void describe(struct pane *pane, struct status *status)
{
    const struct matrix_pane *matrix = pane->state;
    struct message_total in_cell = {0};
    struct message_total in_all = {0};
    vec_each (const struct message_total, total, &matrix->rows) {
        message_total_add(&in_all, total);
        if (is_selected(matrix, total))
            message_total_add(&in_cell, total);
    }
    bytes_printf(&status->lines[0], "%s to %s: ", ranks_label(matrix, SENDER).text,
                 ranks_label(matrix, RECEIVER).text);
    append_amounts(in_cell, &status->lines[0]);
    bytes_printf(&status->lines[1], "all %s ranks: ", number_grouped(matrix->ranks).text);
    append_amounts(in_all, &status->lines[1]);
}

static void details(struct pane *pane, struct bytes *out)
{
    const struct matrix_pane *matrix = pane->state;
    size_t listed = 0;
    bytes_printf(out, "From %s to %s, the most bytes first:\n", ranks_label(matrix, SENDER).text,
                 ranks_label(matrix, RECEIVER).text);
    vec_each (const struct message_total, total, &matrix->rows) {
        if (!is_selected(matrix, total) || listed++ >= MOST_LISTED)
            continue;
        bytes_printf(out, "  %6" PRIu64 " -> %-6" PRIu64 " ", total->from, total->to);
        append_amounts(*total, out);
        bytes_append_byte(out, '\n');
    }
    if (listed > MOST_LISTED)
        bytes_append_string(out, "  and more, which `catscope report messages` lists\n");
}

static void move_by(struct matrix_pane *matrix, enum side side, int64_t blocks)
{
    const int64_t moved = (int64_t)matrix->cursor[side] + blocks * (int64_t)matrix->block;
    matrix->cursor[side] = (uint64_t)MAX(MIN(moved, (int64_t)matrix->ranks - 1), 0);
}

/* Steps through the pairs from the heaviest down. */
static void step_by_weight(struct matrix_pane *matrix, bool forward)
{
    size_t at = 0;
    while (at < matrix->rows.count && (matrix->rows.items[at].from != matrix->cursor[SENDER] ||
                                       matrix->rows.items[at].to != matrix->cursor[RECEIVER]))
        at++;
    if (at == matrix->rows.count)
        at = 0;
    else
        at = forward ? MIN(at + 1, matrix->rows.count - 1) : at - (at > 0);
    if (at < matrix->rows.count) {
        matrix->cursor[SENDER] = matrix->rows.items[at].from;
        matrix->cursor[RECEIVER] = matrix->rows.items[at].to;
    }
}

static bool move_cursor(struct matrix_pane *matrix, enum action action)
{
    static const struct {
        enum action action;
        enum side side;
        int64_t blocks;
    } moves[] = {
        {ACTION_UP, SENDER, -1},
        {ACTION_DOWN, SENDER, 1},
        {ACTION_LEFT, RECEIVER, -1},
        {ACTION_RIGHT, RECEIVER, 1},
        {ACTION_PAGE_UP, SENDER, -PAGE_BLOCKS},
        {ACTION_PAGE_DOWN, SENDER, PAGE_BLOCKS},
        {ACTION_PAN_LEFT, RECEIVER, -PAGE_BLOCKS},
        {ACTION_PAN_RIGHT, RECEIVER, PAGE_BLOCKS},
        {ACTION_FIRST, SENDER, -INT32_MAX},
        {ACTION_LAST, SENDER, INT32_MAX},
    };
    for (size_t at = 0; at < COUNT_OF(moves); at++) {
        if (moves[at].action == action) {
            move_by(matrix, moves[at].side, moves[at].blocks);
            return true;
        }
    }
    return false;
}

static bool act(struct pane *pane, enum action action)
{
    struct matrix_pane *matrix = pane->state;
    switch (action) {
    case ACTION_FILTER:
        view_say(pane->view, "A matrix has no filter; choose the senders with `:track rank:0-15`.");
        return true;
    case ACTION_PREVIOUS_EVENT:
    case ACTION_NEXT_EVENT:
        step_by_weight(matrix, action == ACTION_NEXT_EVENT);
        break;
    case ACTION_ZOOM_IN:
        matrix->zoom++;
        break;
    case ACTION_ZOOM_OUT:
        matrix->zoom -= matrix->zoom > 0;
        break;
    case ACTION_FIT:
        matrix->zoom = DEEPEST_ZOOM;
        break;
    case ACTION_ZOOM_WHOLE:
        matrix->zoom = 0;
        break;
    case ACTION_GROUP:
    case ACTION_SORT:
        matrix->by_count = !matrix->by_count;
        break;
    default:
        if (!move_cursor(matrix, action))
            return false;
    }
    select_sender(pane);
    return true;
}

/* The only thing to search for is a rank. */
static struct match search(struct pane *pane, const char *pattern, enum search_step step)
{
    (void)step;
    struct matrix_pane *matrix = pane->state;
    uint64_t rank;
    if (!number_parse_unsigned(slice_of(pattern), &rank) || rank >= matrix->ranks)
        return (struct match){0};
    matrix->cursor[SENDER] = matrix->cursor[RECEIVER] = rank;
    select_sender(pane);
    return (struct match){1, 1};
}

static void click(struct pane *pane, int x, int y)
{
    struct matrix_pane *matrix = pane->state;
    if (!area_holds(matrix->grid, x, y))
        return;
    matrix->cursor[SENDER] =
        (matrix->first[SENDER] + (uint64_t)(y - matrix->grid.y)) * matrix->block;
    matrix->cursor[RECEIVER] =
        (matrix->first[RECEIVER] + (uint64_t)((x - matrix->grid.x) / matrix->cell_width)) *
        matrix->block;
    select_sender(pane);
}

static const struct key_hint hints[] = {
    {ACTION_ZOOM_IN, ACTION_ZOOM_OUT, "zoom"},
    {ACTION_GROUP, ACTION_NONE, "bytes or count"},
    {ACTION_PREVIOUS_EVENT, ACTION_NEXT_EVENT, "heaviest pairs"},
    {ACTION_ENTER, ACTION_NONE, "details"},
    {ACTION_SEARCH, ACTION_NONE, "rank"},
    {0},
};

const struct pane_type messages_pane = {
    .action = ACTION_MESSAGES,
    .title = "Messages",
    .legend = "What each rank (a row) sends to each other (a column) in the chosen range. Where "
              "there are more ranks than cells, a cell adds up a block of them; zoom in to split "
              "it. Collectives are not counted.",
    .hints = hints,
    .state_size = sizeof(struct matrix_pane),
    .applies = applies,
    .open = open_pane,
    .close = close_pane,
    .refresh = refresh,
    .draw = draw,
    .describe = describe,
    .details = details,
    .act = act,
    .search = search,
    .click = click,
};
