#include "import/formats/otf2/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/vec.h"

/* The framing of a chunk: a header, then records that each start with a type and a length. */
enum {
    TYPE_END_OF_CHUNK = 0,
    TYPE_END_OF_FILE = 2,
    TYPE_CHUNK_HEADER = 3,
    TYPE_TIMESTAMP = 5,
    TYPE_ATTRIBUTES = 6,
    /* Events of lower types are all short, so LONG_LENGTH means "undefined" in them. */
    TYPE_FIRST_LONG_EVENT = 31,
    LONG_LENGTH = 0xff,
    BIG_ENDIAN_MARK = 0x23,
    WORD_SIZE = 8,
    HEADER_SIZE = 2 + 2 * WORD_SIZE /* type, byte order, and its first and last event's numbers */
};

struct chunk {
    struct slice rest;
    bool big_endian;
    bool holds_events;
};

static bool take_number(struct chunk *chunk, size_t size, uint64_t *number)
{
    if (chunk->rest.length < size)
        return false;
    *number = 0;
    for (size_t at = 0; at < size; at++)
        *number = *number << 8 | (uint8_t)chunk->rest.data[chunk->big_endian ? at : size - 1 - at];
    chunk->rest = slice_after(chunk->rest, size);
    return true;
}

static bool take_length(struct chunk *chunk, uint64_t type, uint64_t *length)
{
    *length = WORD_SIZE;
    if (chunk->holds_events && type == TYPE_TIMESTAMP)
        return true;
    if (!take_number(chunk, 1, length))
        return false;
    if (*length != LONG_LENGTH)
        return true;
    *length = 0;
    const bool is_short =
        chunk->holds_events && type < TYPE_FIRST_LONG_EVENT && type != TYPE_ATTRIBUTES;
    return is_short || take_number(chunk, WORD_SIZE, length);
}

/* Steps over the records of a file's last chunk, to see whether they lead to its end mark. */
static void walk_chunk(struct chunk chunk, struct otf_file *file)
{
    uint64_t first_event = 0;
    if (chunk.rest.length < HEADER_SIZE || chunk.rest.data[0] != TYPE_CHUNK_HEADER)
        return;
    chunk.big_endian = chunk.rest.data[1] == BIG_ENDIAN_MARK;
    chunk.rest = slice_after(chunk.rest, 2);
    take_number(&chunk, WORD_SIZE, &first_event);
    chunk.rest = slice_after(chunk.rest, WORD_SIZE);
    file->events = first_event - MIN(first_event, 1);

    uint64_t type;
    while (take_number(&chunk, 1, &type) && type != TYPE_END_OF_CHUNK) {
        uint64_t length;
        if (type == TYPE_END_OF_FILE) {
            file->state = OTF_FILE_WHOLE;
            return;
        }
        if (!take_length(&chunk, type, &length) || length > chunk.rest.length)
            return;
        chunk.rest = slice_after(chunk.rest, (size_t)length);
        file->events += type != TYPE_TIMESTAMP && type != TYPE_ATTRIBUTES;
    }
}

static bool read_last_chunk(int descriptor, uint64_t chunk_size, struct otf_file *file,
                            struct bytes *chunk)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return false;
    file->size = (uint64_t)status.st_size;
    /* A chunk with a truncated header is unusable, so the one before it counts as the last. */
    const uint64_t start = (file->size - MIN(file->size, HEADER_SIZE)) / chunk_size * chunk_size;
    return file_read_at(descriptor, start, (size_t)MIN(file->size - start, chunk_size), chunk);
}

struct otf_file otf_examine_file(const char *path, uint64_t chunk_size, bool holds_events)
{
    struct otf_file file = {.state = OTF_FILE_UNREADABLE};
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return file;
    struct bytes chunk = {0};
    if (read_last_chunk(descriptor, chunk_size, &file, &chunk)) {
        file.state = OTF_FILE_CUT;
        walk_chunk((struct chunk){bytes_slice(&chunk), false, holds_events}, &file);
    }
    const int cause = errno;
    close(descriptor);
    bytes_free(&chunk);
    errno = cause;
    return file;
}

bool otf_anchor_is_whole(struct slice anchor)
{
    enum {
        VERSION_AT = 7,
        TEXTS_AT = 46, /* the machine, the creator and a description; then the properties */
        TEXT_COUNT = 3
    };
    static const char end_mark[] = {TYPE_END_OF_FILE, 1, 0};
    if (anchor.length < TEXTS_AT + sizeof end_mark ||
        memcmp(anchor.data + anchor.length - sizeof end_mark, end_mark, sizeof end_mark) != 0)
        return false;
    if (anchor.data[VERSION_AT] < 2)
        return true; /* It has no properties. */

    struct chunk chunk = {slice_after(anchor, TEXTS_AT), anchor.data[1] == BIG_ENDIAN_MARK, false};
    for (int text = 0; text < TEXT_COUNT; text++)
        slice_take_until(&chunk.rest, '\0');
    uint64_t properties;
    return take_number(&chunk, sizeof(uint32_t), &properties) && properties <= chunk.rest.length;
}
