/* For formats that state the parts of a cycle stack, instead of scopes with times. */
#ifndef IMPORT_FORMATS_COMMON_STATED_PARTS_H
#define IMPORT_FORMATS_COMMON_STATED_PARTS_H

#include "import/sink/sink.h"

/* Defines a part. Cycle stacks show parts in the order in which they were first defined. */
context_id stated_part(struct sink *sink, const char *name);

/* Each adds to a thread's cycle stack. An amount that is not positive, or NAN, adds nothing. */
void state_part(struct sink *sink, struct moment moment, const char *name, const char *unit,
                double amount);
void state_instructions(struct sink *sink, struct moment moment, double count);

#endif
