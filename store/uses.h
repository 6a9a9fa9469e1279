/* The part of a use that lies in a range. A use is taken to be spread evenly over its interval. */
#ifndef STORE_USES_H
#define STORE_USES_H

#include "store/items.h"

/* Each cuts `use` down to the range, or gives false if it lies outside. */
bool file_use_clip(struct file_use *use, struct interval range);
bool processor_use_clip(struct processor_use *use, struct interval range);

#endif
