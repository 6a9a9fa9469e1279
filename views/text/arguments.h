/* The arguments of events (store/args.h) as JSON, and for people. */
#ifndef VIEWS_TEXT_ARGUMENTS_H
#define VIEWS_TEXT_ARGUMENTS_H

#include "base/json_writer.h"
#include "store/args.h"

/* Writes them as members of the open object. */
void arguments_put(struct json_writer *json, struct slice args);

/* Appends an array or an object as JSON. */
void argument_append_json(struct bytes *out, struct arg arg);

/* Whether it only numbers an event for the collector, as a correlation id does. */
bool argument_is_bookkeeping(struct arg arg);

/* Appends the others: "bytes=4096  peer=3". */
void arguments_append(struct bytes *out, struct slice args);

#endif
