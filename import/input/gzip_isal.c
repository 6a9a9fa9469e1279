#include "import/input/gzip.h"

#include <isa-l/igzip_lib.h>
#include <stdlib.h>

#include "base/alloc.h"

struct gzip {
    struct inflate_state state;
    /* isal_inflate() would read the header too, but only if that comes in one piece. */
    struct isal_gzip_header header;
    bool has_header;
};

static void begin_member(struct gzip *gzip)
{
    isal_inflate_init(&gzip->state);
    gzip->state.crc_flag = ISAL_GZIP_NO_HDR_VER;
    gzip->header = (struct isal_gzip_header){0};
    gzip->has_header = false;
}

struct gzip *gzip_create(void)
{
    struct gzip *gzip = NEW(struct gzip);
    begin_member(gzip);
    return gzip;
}

struct gzip_step gzip_inflate(struct gzip *gzip, struct slice *rest, char *out, size_t size)
{
    struct inflate_state *state = &gzip->state;
    state->next_in = (uint8_t *)rest->data;
    state->avail_in = (uint32_t)rest->length;
    state->next_out = (uint8_t *)out;
    state->avail_out = (uint32_t)size;
    int status = gzip->has_header ? ISAL_DECOMP_OK : isal_read_gzip_header(state, &gzip->header);
    gzip->has_header = status == ISAL_DECOMP_OK;
    if (gzip->has_header)
        status = isal_inflate(state);
    *rest = slice_after(*rest, rest->length - state->avail_in);
    struct gzip_step step = {size - state->avail_out, state->block_state == ISAL_BLOCK_FINISH,
                             NULL};
    if (status == ISAL_INCORRECT_CHECKSUM)
        step.fault = "incorrect data check";
    else if (status < 0)
        step.fault = gzip->has_header ? "invalid block" : "incorrect header check";
    else if (step.ends_member)
        begin_member(gzip);
    return step;
}

void gzip_close(struct gzip *gzip)
{
    free(gzip);
}
