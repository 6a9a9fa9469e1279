/* Sorts buffers into groups as they are added to a store. Private to store/. */
#ifndef STORE_BUFFER_GROUPS_H
#define STORE_BUFFER_GROUPS_H

#include "store/model.h"

/* Where a process has several buffers with the same common fields, each joins another group. */
struct group_chain {
    process_id process; /* of the latest member of any */
    buffer_group_id latest;
    buffer_group_id next; /* with the same common fields */
};

/* A zeroed one is ready. */
struct buffer_grouping {
    struct intern keys;
    VEC(buffer_group_id) group_of_key; /* the first of its chain */
    VEC(struct group_chain) chains;    /* by group */
};

/* Sets the group of the buffer `id`, and adds the buffer to that and to its space. */
void buffer_groups_add(struct buffer_grouping *grouping, struct model *model, buffer_id id,
                       struct buffer *buffer);

void buffer_grouping_free(struct buffer_grouping *grouping);

#endif
