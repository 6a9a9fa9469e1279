/*
 * A tracer prints all its events with a few format strings, so they differ only in their strings
 * and numbers. The text between those is an event's shape. Once the general parser has read one
 * event of a shape, the next are read by comparing that text, which is several times as fast.
 *
 * Broken strings, exponents and all errors are left to the general parser.
 */
#ifndef IMPORT_INPUT_JSON_SHAPES_H
#define IMPORT_INPUT_JSON_SHAPES_H

#include "base/vec.h"
#include "import/input/json_events.h"

/* A string or number that the general parser has read. */
struct json_scalar {
    const struct json_field *field; /* NULL if it was skipped */
    bool is_string;
    size_t start; /* offsets in the example's text, without quotes */
    size_t end;
    size_t argument_start; /* for FIELD_ARGUMENTS: likewise in the list */
    size_t argument_end;
};

/* One event, from the end of the one before it. */
struct json_example {
    struct slice text;
    uint64_t offset; /* of that in the input */
    VEC(struct json_scalar) scalars;
    const struct json_field *arguments; /* NULL if it has none */
};

/* A zeroed one knows no shape. */
struct json_shapes {
    struct shape_step *first;
    VEC(struct shape_step *) steps;
    size_t bytes;
};

/* `event` is what the general parser has made of the example. */
void json_shapes_learn(struct json_shapes *shapes, const struct json_example *example,
                       const void *event);

/*
 * Consumes a comma and the event after it into a cleared `event`, if it is of a known shape.
 * Otherwise it consumes nothing, and leaves any part of it in `event`.
 */
bool json_shapes_read(const struct json_shapes *shapes, struct json *json, void *event);

void json_shapes_free(struct json_shapes *shapes);

#endif
