/*
 * Calls that the loader binds past the wrappers: those of a library that is opened with
 * RTLD_DEEPBIND, and those by an allocator's own names, such as __libc_free or sdallocx. Exporting
 * such names would make programs that look for them believe in an allocator that is not there.
 */
#ifndef COLLECT_RUNTIME_MEMORY_BYPASSES_H
#define COLLECT_RUNTIME_MEMORY_BYPASSES_H

#include <stdint.h>

/*
 * Binds such imports of the module that holds `code` to wrappers. Each call still ends in the
 * function that it would have reached. Call it inside the runtime, before the module's
 * constructors.
 */
void bypasses_redirect(uintptr_t code);

#endif
