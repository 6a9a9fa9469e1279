/* Stack frames as Valgrind's tools print them. */
#ifndef IMPORT_FORMATS_HEAP_VALGRIND_FRAME_H
#define IMPORT_FORMATS_HEAP_VALGRIND_FRAME_H

#include "import/frames/call_stack.h"

/*
 * Reads "0xADDRESS: name (file:line)" or "0xADDRESS: name (in module)". Any other text is taken
 * for a name. A frame of Valgrind's own allocator gives a zeroed call, which belongs on no stack.
 */
struct call valgrind_frame_read(struct sink *sink, struct slice text);

#endif
