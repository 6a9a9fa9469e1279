#include "import/input/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include "base/vec.h"
#include "tests/support/test.h"

/* With any of the header's optional parts, which bgzip and gzip write. */
static void append_member(struct bytes *out, struct slice content, uint64_t parts)
{
    z_stream stream = {.next_in = (const Bytef *)content.data, .avail_in = (uInt)content.length};
    Bytef extra[] = "BC\2\0xy";
    Bytef name[] = "trace.json";
    gz_header header = {.extra = parts & 1 ? extra : NULL,
                        .extra_len = sizeof extra - 1,
                        .name = parts & 2 ? name : NULL,
                        .comment = parts & 4 ? name : NULL,
                        .hcrc = (parts & 8) != 0};
    deflateInit2(&stream, (int)(parts / 16 % 10), Z_DEFLATED, 15 + 16, 8, Z_DEFAULT_STRATEGY);
    deflateSetHeader(&stream, &header);
    stream.avail_out = (uInt)deflateBound(&stream, content.length) + 64;
    stream.next_out = (Bytef *)bytes_reserve(out, stream.avail_out);
    ck_assert_int_eq(deflate(&stream, Z_FINISH), Z_STREAM_END);
    out->length += stream.total_out;
    deflateEnd(&stream);
}

static const size_t longest_pieces[] = {1, 3, 20, 5000};

TABLE_TEST(members_may_come_in_pieces_of_any_size, longest_pieces)
{
    const struct slice plain = read_file(project_file("tests/data/hpccg.cats"));
    uint64_t state = (uint64_t)row;
    struct bytes packed = {0};
    size_t members = 0;
    for (struct slice rest = plain; rest.length; members++) {
        const size_t wanted = next_random(&state) % (members % 2 ? 9 : 900);
        const struct slice content = {rest.data, MIN(wanted, rest.length)};
        append_member(&packed, content, next_random(&state));
        rest = slice_after(rest, content.length);
    }

    struct gzip *gzip = gzip_create();
    struct bytes out = {0};
    for (struct slice rest = bytes_slice(&packed); members;) {
        const size_t length = 1 + next_random(&state) % longest_pieces[row];
        const size_t room = 1 + next_random(&state) % 1000;
        struct slice piece = {rest.data, MIN(length, rest.length)};
        const struct gzip_step step = gzip_inflate(gzip, &piece, bytes_reserve(&out, room), room);
        if (step.fault || !(rest.length || step.produced || step.ends_member))
            ck_abort_msg("%s, with %zu members left", step.fault ? step.fault : "cut", members);
        rest = slice_after(rest, (size_t)(piece.data - rest.data));
        out.length += step.produced;
        members -= step.ends_member;
    }
    ck_assert(slice_equals(bytes_slice(&out), plain));
    gzip_close(gzip);
    bytes_free(&packed);
    bytes_free(&out);
}
