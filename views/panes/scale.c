/* The runs of `catscope scale` side by side, with the diagnosis and the places that grow. */
#include "views/cycles/scale.h"

#include "base/text.h"
#include "views/panes/pane.h"

struct step_list {
    VEC(size_t) steps; /* those that pass the filter */
};

static bool applies(const struct view *view)
{
    return view->comparison.scaling != NULL;
}

static void open_pane(struct pane *pane)
{
    pane->list.cursor = SIZE_MAX; /* The last run is the one to explain. */
}

static void close_pane(struct pane *pane)
{
    struct step_list *list = pane->state;
    vec_free(&list->steps);
}

static void refresh(struct pane *pane)
{
    struct step_list *list = pane->state;
    const struct scaling *scaling = pane->view->comparison.scaling;
    list->steps.count = 0;
    for (size_t step = 0; step < scaling->steps.count; step++)
        if (pane_shows(pane, scaling->steps.items[step].label.text))
            vec_push(&list->steps, step);
    pane->list.count = list->steps.count;
    pane->list.cursor = MIN(pane->list.cursor, MAX(list->steps.count, 1) - 1);
}

static const struct scale_step *step_at(const struct pane *pane, size_t row)
{
    const struct step_list *list = pane->state;
    return &pane->view->comparison.scaling->steps.items[list->steps.items[row]];
}

/* Returns what is left of the area, after an empty row. */
static struct area draw_block(struct area area, cell_style style, struct slice text)
{
    struct bytes copy = {0};
    bytes_assign(&copy, slice_trim(text));
    const int rows =
        draw_paragraph(area_columns(area, 1, area.width - 2), style, bytes_string(&copy));
    bytes_free(&copy);
    return text.length ? area_rows(area, rows + 1, area.height) : area;
}

static void draw(struct pane *pane, struct area area)
{
    const struct step_list *list = pane->state;
    const struct scaling *scaling = pane->view->comparison.scaling;
    const struct chart chart = scale_chart(scaling, area.width);
    const struct area rows = area_rows(area, 1, MIN((int)list->steps.count, area.height * 3 / 5));
    scale_draw_heading(scaling, &chart, area);
    for (size_t row = list_place(&pane->list, rows); list_shows(&pane->list, row); row++)
        scale_draw_step(scaling, &chart, list->steps.items[row], list_line(&pane->list, row),
                        list_style(&pane->list, row, COLOUR_PLAIN));

    struct area rest = area_rows(area, rows.height + 2, area.height);
    const int legend = draw_cycle_stack_legend(chart.scheme, &scaling->typical, rest);
    struct bytes growths = {0};
    scale_append_growths(scaling, (size_t)area.height, &growths);
    rest = draw_block(area_rows(rest, legend + 1, rest.height), COLOUR_HEADING,
                      bytes_slice(&scaling->diagnosis));
    rest = draw_block(rest, COLOUR_WARNING, bytes_slice(&scaling->warnings));
    draw_block(rest, COLOUR_PLAIN, bytes_slice(&growths));
    bytes_free(&growths);
}

static void describe(struct pane *pane, struct status *status)
{
    if (pane->list.count == 0)
        return;
    const struct run *run = step_at(pane, pane->list.cursor)->run;
    bytes_printf(&status->lines[0], "%s  ", run->stack.name.text);
    bytes_append(&status->lines[0], bytes_slice(&run->command));
    append_largest_parts(&pane->view->comparison.scaling->runs->scheme, &run->stack,
                         pane->view->utf8, &status->lines[1]);
}

static void details(struct pane *pane, struct bytes *out)
{
    const struct scaling *scaling = pane->view->comparison.scaling;
    if (pane->list.count) {
        const struct cycle_stack *stack = &step_at(pane, pane->list.cursor)->run->stack;
        bytes_printf(out, "%s:\n", stack->name.text);
        cycle_stack_append_table(&scaling->runs->scheme, stack, out);
    }
    bytes_printf(out, "\n%s\n\n", scaling->diagnosis.data);
    scale_append_growths(scaling, SIZE_MAX, out);
    bytes_append_byte(out, '\n');
    bytes_append(out, bytes_slice(&scaling->warnings));
}

static bool row_matches(struct pane *pane, size_t row, const char *pattern)
{
    return text_matches(step_at(pane, row)->label.text, pattern);
}

static const struct key_hint hints[] = {
    {ACTION_ENTER, ACTION_NONE, "details"},
    {ACTION_STACKS, ACTION_NONE, "last run's cycle stacks"},
    {ACTION_FINDINGS, ACTION_NONE, "its findings"},
    {0},
};

const struct pane_type scale_pane = {
    .action = ACTION_SCALE,
    .title = "Scale",
    .legend = "A bar is what all cores together spend on the first run's work, so perfect scaling "
              "gives bars of one length. Over input sizes, bars show shares. Speed-up (faster) "
              "and efficiency are against the first run. The other panes show the last run.",
    .hints = hints,
    .state_size = sizeof(struct step_list),
    .applies = applies,
    .open = open_pane,
    .close = close_pane,
    .refresh = refresh,
    .draw = draw,
    .describe = describe,
    .details = details,
    .matches = row_matches,
};
