/* The paths of source files and shared objects, as traces and debug information give them. */
#ifndef BASE_SYMBOLS_PATHS_H
#define BASE_SYMBOLS_PATHS_H

#include "base/slice.h"

/*
 * Whether code in this source file or shared object belongs to the system, not to the user. A
 * shared object is judged by its name, wherever it is installed.
 */
bool path_is_system(struct slice path);

/* The path without any "./" at its start, so that one file has one name. */
struct slice path_without_dots(struct slice path);

#endif
