/* The rows of `report gpu`, for the summary. */
#ifndef VIEWS_REPORTS_GPU_H
#define VIEWS_REPORTS_GPU_H

#include "base/json_writer.h"
#include "store/store.h"

/* Writes an array under `key`, with an object for each device. */
void gpu_put_json(struct store *store, const char *key, struct json_writer *json);

#endif
