/* Programs that are built with a sanitizer, which stands in for the same functions as we do. */
#ifndef COLLECT_RUNTIME_SANITIZERS_H
#define COLLECT_RUNTIME_SANITIZERS_H

#include <stdbool.h>

/*
 * ThreadSanitizer and MemorySanitizer would report the runtime's work as the program's errors. So
 * this starts such a program again without the runtime. Call it before any constructor has run.
 */
void sanitizers_step_aside(void);

/* LeakSanitizer may crash on the thread-local storage of a library that we open, as libunwind. */
bool sanitizers_check_leaks(void);

#endif
