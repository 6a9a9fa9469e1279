/* The findings pane, shared by findings.c, which keeps the rows and the choices, and draw.c. */
#ifndef VIEWS_PANES_FINDINGS_FINDINGS_H
#define VIEWS_PANES_FINDINGS_FINDINGS_H

#include "views/draw/axis.h"
#include "views/findings/bundle.h"
#include "views/findings/what_if.h"
#include "views/panes/pane.h"

/* The footprint of one space with the chosen fixes. Cached, so that redrawing is cheap. */
struct forecast {
    space_id space; /* 0 if the store has no footprint to redraw */
    VEC(const struct finding *) fixes;
    uint64_t peak;
    uint64_t peak_with_all;
    int columns; /* of the chart; 0 until it is computed */
    uint64_t current[AXIS_MAX_COLUMNS];
    uint64_t predicted[AXIS_MAX_COLUMNS];
    bool in_program_order;
    site_id scopes[AXIS_MAX_COLUMNS]; /* that the columns show, in that order */
};

/* One finding, or the head of a bundle, which its members follow if it is open. */
struct findings_row {
    size_t first; /* in `findings` */
    size_t length;
    bool is_member;
};

/* What the user has done to a finding. */
struct choice {
    bool chosen;
    bool open; /* the bundle that it begins */
};

struct findings_view {
    struct pane *pane;
    const struct model *model;
    bool computed;
    bool all;           /* as `findings` was computed */
    uint64_t narrowing; /* likewise */
    finding_list findings;
    struct choice *choices;        /* parallel to `findings` */
    VEC(struct findings_row) rows; /* under a filter, the findings that pass it, without heads */
    struct forecast forecast;
};

/* A row's kind as text: "late free". */
struct label findings_kind_label(const struct findings_view *list, struct findings_row row);

/* Whether all of a row's fixes that change the footprint are chosen, and there are some. */
bool findings_is_chosen(const struct findings_view *list, struct findings_row row);

/* Appends the text of the row under the cursor. There must be rows. */
void findings_explain_row(const struct findings_view *list, struct bytes *out);

void findings_draw(struct pane *pane, struct area area);
void findings_draw_chart(struct findings_view *list, struct area area);

#endif
