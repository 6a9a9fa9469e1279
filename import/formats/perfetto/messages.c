/* The decoders that protoc-c generates from messages.proto. */
#include "import/formats/perfetto/reader.h"

#ifdef HAVE_LIBPROTOBUF_C
#include <messages.pb-c.c> // NOLINT(bugprone-suspicious-include)
#endif
