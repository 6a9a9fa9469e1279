/* The rankings of store/model.h: what the first screens of a wide store need, computed once. */
#ifndef VIEWS_DATA_RANKINGS_H
#define VIEWS_DATA_RANKINGS_H

#include "store/writer.h"
#include "views/data/query.h"

/* Raise it when the meaning of a ranking changes. Those of another version are computed again. */
enum {
    RANKINGS_VERSION = 1
};

/* Adds them to a finished store, if it is wide. */
void rankings_write(struct store_writer *writer);

/* Whether the store has rankings, and they answer the query. */
static inline bool rankings_answer(const struct model *model, const struct query *query)
{
    return model->overview.rankings.version == RANKINGS_VERSION && !query_is_ranged(query) &&
           !query->tracks && !query->event && !query->scope_sites && !query->latencies.count &&
           !query->all;
}

#endif
