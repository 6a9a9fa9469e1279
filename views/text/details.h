/* All that the store knows of a scope, a buffer or a range, as text. Headings end in a colon. */
#ifndef VIEWS_TEXT_DETAILS_H
#define VIEWS_TEXT_DETAILS_H

#include "store/store.h"

/* Appends "main › for t › step", without the runtime's outer frames or any past `width`. */
void details_append_stack(const struct model *model, context_id context, bool utf8, int width,
                          struct bytes *out);

/* Appends one line: a buffer's name, size, place and use. */
void details_append_buffer_line(const struct model *model, buffer_id buffer, bool utf8,
                                struct bytes *out);

/* `visit` may be NULL. */
void details_of_scope(struct store *store, context_id context, const struct span_item *visit,
                      struct bytes *out);
void details_of_buffer(struct store *store, buffer_id buffer, struct bytes *out);
void details_of_range(struct store *store, struct interval range, struct bytes *out);

#endif
