/* The tables of events, shared by series_tables.c, narrowing.c and slices.c. */
#ifndef VIEWS_SQL_SQLITE_SERIES_H
#define VIEWS_SQL_SQLITE_SERIES_H

#include "views/sql/sqlite/virtual.h"

/* Beside a table for each kind of series. */
enum {
    SLICE_TABLE = SERIES_KIND_COUNT, /* spans, and then markers */
    FLOW_TABLE                       /* the links that arrive, and whose start is known */
};

enum role {
    ROLE_ID,
    ROLE_START,
    ROLE_LENGTH,
    ROLE_END,
    ROLE_OWNER,
    ROLE_ROW,
    ROLE_NAME, /* these three are the site's */
    ROLE_CATEGORY,
    ROLE_KIND,
    ROLE_PARENT,
    ROLE_EXACT,
    ROLE_SLICE_OUT,
    ROLE_SLICE_IN,
    ROLE_FIELD
};

struct series_column {
    enum role role;
    const struct field *field;
};

/* Ids count through the items of all series of some kinds. Set the first three members. */
struct numbering {
    struct store *store;
    enum series_kind first_kind;
    enum series_kind last_kind;
    VEC(struct numbered_series {
        struct series_key key;
        uint64_t first_id;
    }) series; /* listed on first use */
};

/* The spans of one series that hold one interval. Thousands of no length may share an instant. */
struct holders {
    struct series_key key;
    struct interval when;
    struct map index_of_context; /* + 1, of the last span with that context */
};

struct series_table {
    VEC(struct series_column) columns;
    struct numbering own;
    struct numbering slices;
    struct holders holders; /* for the latest parent */
};

struct series_cursor {
    struct scan scan;
    struct scan markers; /* of `slice`: what follows the spans */
    bool has_markers;

    /* The contexts whose sites pass some constraints. A join asks for the same again and again. */
    struct context_set named;
    struct bytes named_by;
};

/* An item, and where it lies. */
struct located {
    struct series_key key;
    uint64_t index;
    union item item;
};

/* slices.c */

uint64_t numbering_id(struct numbering *numbering, struct series_key key, uint64_t index);

/* Fails if no item has that id. */
bool numbering_find(struct numbering *numbering, uint64_t id, struct located *found);

/* The span that holds a span or a marker. Fails for an outermost one. */
bool slice_find_parent(struct store *store, struct holders *holders, const struct located *child,
                       struct located *parent);

/* The innermost span of a track in which one end of a link lies. */
bool slice_find_at_link(struct store *store, track_id track, const struct link_item *link,
                        struct located *slice);

/* The text of a site for ROLE_NAME, ROLE_CATEGORY or ROLE_KIND. */
const char *site_text(const struct model *model, site_id site, enum role role);

/* narrowing.c: the `share` and `start` of struct table_type. */
double series_share(const struct virtual_table *table, struct constraint constraint);
void series_start(struct table_cursor *cursor, const struct constraint *constraints, size_t count);

#endif
