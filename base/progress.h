/* How long work tells its caller where it is, and learns that it should stop. */
#ifndef BASE_PROGRESS_H
#define BASE_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

/*
 * Called many times a second. `total` is 0 when it is not known; `done` then counts bytes.
 * Returning false asks the work to stop.
 */
typedef bool (*progress_function)(const char *stage, uint64_t done, uint64_t total);

#endif
