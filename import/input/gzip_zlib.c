/* For builds without ISA-L, such as static ones: distributions have no archive of it. */
#include "import/input/gzip.h"

#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/alloc.h"
#include "base/error.h"

enum {
    GZIP_WINDOW_BITS = 15 + 16
};

struct gzip {
    z_stream stream;
};

struct gzip *gzip_create(void)
{
    struct gzip *gzip = NEW(struct gzip);
    if (inflateInit2(&gzip->stream, GZIP_WINDOW_BITS) != Z_OK)
        fatal("out of memory for zlib");
    return gzip;
}

struct gzip_step gzip_inflate(struct gzip *gzip, struct slice *rest, char *out, size_t size)
{
    z_stream *stream = &gzip->stream;
    stream->next_in = (const Bytef *)rest->data;
    stream->avail_in = (uInt)rest->length;
    stream->next_out = (Bytef *)out;
    stream->avail_out = (uInt)size;
    const int status = inflate(stream, Z_NO_FLUSH);
    *rest = slice_after(*rest, rest->length - stream->avail_in);
    struct gzip_step step = {size - stream->avail_out, status == Z_STREAM_END, NULL};
    if (step.ends_member)
        inflateReset(stream);
    else if (status != Z_OK && status != Z_BUF_ERROR)
        step.fault = stream->msg ? stream->msg : zError(status);
    return step;
}

void gzip_close(struct gzip *gzip)
{
    if (gzip)
        inflateEnd(&gzip->stream);
    free(gzip);
}
