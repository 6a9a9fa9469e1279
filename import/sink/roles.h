/* The inputs/outputs map: which buffers hold the program's inputs, and which its results. */
#ifndef IMPORT_SINK_ROLES_H
#define IMPORT_SINK_ROLES_H

#include "base/error.h"
#include "store/model.h"

struct roles;

/* Reads a JSON object with the lists "in", "out" and "inout". NULL on failure. */
struct roles *roles_read(const char *path, struct error *error);

/* Sets `buffer->input` and `buffer->output` by its name. */
void roles_apply(const struct roles *roles, const char *name, struct buffer *buffer);

/* Takes NULL. */
void roles_free(struct roles *roles);

#endif
