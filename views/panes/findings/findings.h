/* The findings pane, shared by findings.c, which keeps the rows and the choices, and draw.c. */
#ifndef VIEWS_PANES_FINDINGS_FINDINGS_H
#define VIEWS_PANES_FINDINGS_FINDINGS_H

#include "views/axis.h"
#include "views/findings/what_if.h"
#include "views/panes/pane.h"

/* The footprint of one space with the chosen fixes. It is kept, since a frame must not scan. */
struct forecast {
    space_id space; /* 0 if the store has no footprint to redraw */
    VEC(const struct finding *) fixes;
    uint64_t peak;
    uint64_t peak_with_all;
    int columns; /* of the two charts; 0 until they are computed */
    uint64_t today[AXIS_MAX_COLUMNS];
    uint64_t then[AXIS_MAX_COLUMNS];
};

struct findings_view {
    struct pane *pane;
    const struct model *model;
    bool computed;
    bool all; /* as `findings` was computed */
    finding_list findings;
    bool *chosen;     /* beside `findings` */
    VEC(size_t) rows; /* those that pass the filter */
    struct forecast forecast;
};

/* The finding under the cursor. There must be rows. */
const struct finding *findings_selected(const struct findings_view *list);

/* A kind for people: "late free". */
struct label findings_kind_label(enum finding_kind kind);

void findings_draw(struct pane *pane, struct area area);

#endif
