/* Whether two scratch buffers take turns: neither is written while the other holds a live value. */
#ifndef VIEWS_FINDINGS_TURNS_H
#define VIEWS_FINDINGS_TURNS_H

#include "views/findings/rule.h"

/* Whether a buffer is rewritten in a loop, and all that is read of it is known to be written. */
bool turns_is_scratch(const struct rule_context *rule_context, buffer_id buffer);

/* Why its dependences may be incomplete, or NULL. */
const char *turns_caveat(const struct rule_context *rule_context, buffer_id buffer);

/* Both are scratch buffers. */
bool turns_are_taken(const struct rule_context *rule_context, buffer_id a, buffer_id b);

#endif
