#include "import/formats/drmemtrace/stream.h"

#include <inttypes.h>
#ifdef HAVE_MINIZIP
#if __has_include(<unzip.h>) /* Versions differ in the folder that pkg-config names. */
#include <unzip.h>
#else
#include <minizip/unzip.h>
#endif
#endif

enum {
    VALUE_OFFSET = 4,
    RECORD_SIZE_32 = VALUE_OFFSET + sizeof(uint32_t),
    RECORD_SIZE_64 = VALUE_OFFSET + sizeof(uint64_t),
    HIGHEST_PLAUSIBLE_VERSION = 64,
    ZIP_NAME_OFFSET = 30,
    UNZIP_SIZE = 64 * 1024
};

static uint64_t little_endian(const char *bytes, size_t count)
{
    uint64_t value = 0;
    while (count-- > 0)
        value = value << 8 | (uint8_t)bytes[count];
    return value;
}

static struct entry decode(const char *record, size_t record_size)
{
    return (struct entry){
        .type = (uint16_t)little_endian(record, sizeof(uint16_t)),
        .size = (uint16_t)little_endian(record + sizeof(uint16_t), sizeof(uint16_t)),
        .value = little_endian(record + VALUE_OFFSET, record_size - VALUE_OFFSET),
    };
}

/* The size of the records, which hold a pointer; or 0 if `head` starts with no header. */
static size_t find_record_size(struct slice head)
{
    if (head.length < RECORD_SIZE_64)
        return 0;
    const struct entry header = decode(head.data, RECORD_SIZE_32);
    if (header.type != ENTRY_HEADER || header.size != 0 || header.value > HIGHEST_PLAUSIBLE_VERSION)
        return 0;
    if (decode(head.data, RECORD_SIZE_64).value == header.value)
        return RECORD_SIZE_64;
    const uint64_t next = little_endian(head.data + RECORD_SIZE_32, sizeof(uint16_t));
    return next == ENTRY_MARKER || next == ENTRY_THREAD ? RECORD_SIZE_32 : 0;
}

static bool is_archive(struct slice head)
{
    return slice_starts_with(head, "PK\3\4") && head.length > ZIP_NAME_OFFSET &&
           slice_starts_with(slice_after(head, ZIP_NAME_OFFSET), "chunk.");
}

bool stream_recognises(struct slice head)
{
    return is_archive(head) || find_record_size(head) != 0;
}

bool stream_fail(const struct stream *stream, const char *cause)
{
    return error_set(stream->input->error, "%s: record %" PRIu64 ": %s", stream->input->name,
                     stream->records, cause);
}

#ifdef HAVE_MINIZIP

static bool open_archive(struct stream *stream, const char *path)
{
    struct input *input = stream->input;
    if (strcmp(path, "-") == 0)
        return error_set(input->error, "%s: a zip archive cannot be piped; name its file",
                         input->name);
    stream->archive = unzOpen64(path);
    if (!stream->archive || unzOpenCurrentFile(stream->archive) != UNZ_OK)
        return error_set(input->error,
                         "%s: this zip archive has no index at its end; it is cut short or damaged",
                         input->name);
    return true;
}

static void close_archive(struct stream *stream)
{
    if (stream->archive)
        unzClose(stream->archive);
    stream->archive = NULL;
}

/* Adds to `unread` from the chunks in turn. Returns false at the end. */
static bool unzip_more(struct stream *stream)
{
    struct bytes *buffer = &stream->unzipped;
    if (stream->unread.length)
        memmove(buffer->data, stream->unread.data, stream->unread.length);
    buffer->length = stream->unread.length;
    char *space = bytes_reserve(buffer, UNZIP_SIZE);
    stream->unread = bytes_slice(buffer);
    if (stream->progress && !stream->progress("reading", stream->records * stream->record_size, 0))
        return error_set(stream->input->error, "interrupted");

    while (stream->archive) {
        int result = unzReadCurrentFile(stream->archive, space, UNZIP_SIZE);
        if (result > 0) {
            buffer->length += (size_t)result;
            stream->unread = bytes_slice(buffer);
            return true;
        }
        if (result == UNZ_OK)
            result = unzCloseCurrentFile(stream->archive); /* This compares the checksum. */
        if (result == UNZ_OK)
            result = unzGoToNextFile(stream->archive);
        if (result == UNZ_OK)
            result = unzOpenCurrentFile(stream->archive);
        if (result != UNZ_OK)
            close_archive(stream);
        if (result != UNZ_OK && result != UNZ_END_OF_LIST_OF_FILE)
            stream_fail(stream, "the zip archive is damaged");
    }
    return false;
}

#else

static bool open_archive(struct stream *stream, const char *path)
{
    (void)path;
    return error_set(stream->input->error,
                     "%s: this catscope was built without minizip (libminizip-dev or "
                     "minizip-compat-devel); `unzip -p` unpacks the trace",
                     stream->input->name);
}

static void close_archive(struct stream *stream)
{
    (void)stream;
}

static bool unzip_more(struct stream *stream)
{
    (void)stream;
    return false;
}

#endif

/* The bytes that come next: at least `size` of them, unless the file ends first. */
static struct slice *buffered(struct stream *stream, size_t size)
{
    if (!stream->zipped) {
        input_need(stream->input, size);
        return &stream->input->unread;
    }
    while (stream->unread.length < size && unzip_more(stream))
        continue;
    return &stream->unread;
}

bool stream_open(struct stream *stream, struct input *input, const char *path,
                 progress_function progress)
{
    *stream =
        (struct stream){.input = input, .progress = progress, .zipped = is_archive(input->unread)};
    if (stream->zipped && !open_archive(stream, path))
        return false;
    stream->record_size = find_record_size(*buffered(stream, RECORD_SIZE_64));
    return stream->record_size ||
           error_set(input->error,
                     "%s does not begin with a drmemtrace header; raw, snappy and lz4 files "
                     "must be converted first",
                     input->name);
}

bool stream_next(struct stream *stream, struct entry *entry)
{
    struct slice *unread = buffered(stream, stream->record_size);
    if (unread->length < stream->record_size || stream->input->error->failed) {
        stream->has_footer = stream->has_footer && unread->length == 0;
        return false;
    }
    *entry = decode(unread->data, stream->record_size);
    *unread = slice_after(*unread, stream->record_size);
    stream->records++;
    stream->has_footer = entry->type == ENTRY_FOOTER;
    return true;
}

void stream_close(struct stream *stream)
{
    close_archive(stream);
    bytes_free(&stream->unzipped);
}
