/* Names for little room, which keep what tells them from their neighbours. */
#ifndef VIEWS_TEXT_SHORT_NAMES_H
#define VIEWS_TEXT_SHORT_NAMES_H

#include "base/map.h"
#include "base/number.h"
#include "store/model.h"

/* A name in at most `width` cells. It loses its signature, its qualifiers, and then its middle. */
struct label label_squeeze(const char *name, int width, bool utf8);

/* The same, or nothing where too little of it would be left to recognise. */
struct label label_fit(const char *name, int width, bool utf8);

/* The buffers that a pane shows together. A zeroed one is empty. */
struct buffer_names {
    struct intern texts;   /* names, and their parts */
    struct map counts;     /* by text */
    struct map ordinal_of; /* by group: among those of its name, from 1 */
};

void buffer_names_add(struct buffer_names *names, const struct model *model, buffer_group_id group);

/* "density0" for field%density0, where many share the `field%`; "work#2" for a second `work`. */
struct label buffer_names_label(const struct buffer_names *names, const struct model *model,
                                buffer_group_id group, int width, bool utf8);

void buffer_names_free(struct buffer_names *names);

#endif
