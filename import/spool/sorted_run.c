/*
 * On disk, a sorted run is a sequence of frames, each after a header. A record may straddle frames.
 * The records of a regular loop compress a hundredfold and others hardly at all, so compression is
 * tried periodically, and continued while it saves enough.
 */
#include "import/spool/sorted_run.h"

#include "base/vec.h"

enum {
    /* One frame of each sorted run is in memory during the merge. */
    FRAME_SIZE = 14 * 1024,
    FRAMES_BETWEEN_TRIALS = 63,
    LEAST_SAVING = 4,
    /* This zstd level finds matches, but skips entropy coding of literals. */
    COMPRESSION_LEVEL = -1
};

struct frame_header {
    uint32_t size;
    uint32_t is_compressed;
};

void sorted_run_file_init(struct sorted_run_file *file, size_t width, struct error *error)
{
    *file = (struct sorted_run_file){.width = width};
    pack_init_scratch(&file->pack, error);
    file->pack.framer.level = COMPRESSION_LEVEL;
}

void sorted_run_file_close(struct sorted_run_file *file)
{
    pack_close(&file->pack);
    bytes_free(&file->frame);
}

/* Writing */

static void write_frame(struct sorted_run_file *file, struct slice content)
{
    struct frame_header header = {0};
    if (file->frames_to_copy) {
        file->frames_to_copy--;
    } else {
        file->frame.length = 0;
        frame_compress(&file->pack.framer, content, &file->frame);
        header.is_compressed = file->frame.length < content.length / LEAST_SAVING;
        file->frames_to_copy = header.is_compressed ? 0 : FRAMES_BETWEEN_TRIALS;
    }
    const struct slice stored = header.is_compressed ? bytes_slice(&file->frame) : content;
    header.size = (uint32_t)stored.length;
    pack_append_plain(&file->pack, (struct slice){(const char *)&header, sizeof header});
    pack_append_plain(&file->pack, stored);
}

static void write_frames(struct sorted_run_file *file, struct slice rest)
{
    while (rest.length) {
        const size_t size =
            rest.length < FRAME_SIZE + LONGEST_CODED_RECORD ? rest.length : FRAME_SIZE;
        write_frame(file, (struct slice){rest.data, size});
        rest = slice_after(rest, size);
    }
}

static void flush(struct sorted_run_writer *writer)
{
    write_frames(writer->file, bytes_slice(&writer->coded));
    writer->coded.length = 0;
}

struct sorted_run_writer sorted_run_begin(struct sorted_run_file *file)
{
    return (struct sorted_run_writer){.file = file, .start = pack_size(&file->pack)};
}

void sorted_run_write(struct sorted_run_writer *writer, const record_word *record)
{
    struct bytes *coded = &writer->coded;
    if (coded->length >= FRAME_SIZE)
        flush(writer);
    const char *end = put_record(bytes_reserve(coded, LONGEST_CODED_RECORD), writer->record, record,
                                 writer->file->width);
    coded->length = (size_t)(end - coded->data);
}

void sorted_run_write_coded(struct sorted_run_writer *writer, struct slice coded,
                            const record_word *last)
{
    /* Only the first record must be encoded again, against the last one written. */
    record_word first[MAX_RECORD_WORDS] = {0};
    const struct slice rest = slice_after(
        coded, (size_t)(take_record(coded.data, first, writer->file->width) - coded.data));
    sorted_run_write(writer, first);
    if (rest.length < FRAME_SIZE) {
        bytes_append(&writer->coded, rest);
    } else {
        flush(writer);
        write_frames(writer->file, rest);
    }
    memcpy(writer->record, last, writer->file->width * sizeof *last);
}

struct sorted_run sorted_run_finish(struct sorted_run_writer *writer)
{
    flush(writer);
    bytes_free(&writer->coded);
    return (struct sorted_run){writer->start, pack_size(&writer->file->pack)};
}

/* Reading */

/* Consumes a frame from `rest`. Its content is valid until the next read. */
static bool read_frame(struct sorted_run_file *file, struct sorted_run *rest, struct slice *content)
{
    struct frame_header header;
    if (!pack_read_plain(&file->pack, (struct frame_ref){rest->start, sizeof header}, content))
        return false;
    memcpy(&header, content->data, sizeof header);
    const struct frame_ref frame = {rest->start + sizeof header, header.size};
    rest->start = frame.offset + frame.size;
    return header.is_compressed ? pack_read(&file->pack, frame, content)
                                : pack_read_plain(&file->pack, frame, content);
}

bool sorted_run_refill(struct sorted_run_reader *reader)
{
    struct bytes *coded = &reader->coded;
    while (reader->rest.start < reader->rest.end &&
           reader->taken + LONGEST_CODED_RECORD > coded->length) {
        struct slice content;
        if (!read_frame(reader->file, &reader->rest, &content))
            return false;
        const size_t left = coded->length - reader->taken;
        if (left)
            memmove(coded->data, coded->data + reader->taken, left);
        coded->length = left;
        reader->taken = 0;
        /* One size for all, so that it never has to double, and with room to read past the end. */
        bytes_reserve(coded, FRAME_SIZE + 3 * LONGEST_CODED_RECORD - left);
        bytes_append(coded, content);
    }
    return reader->taken < coded->length;
}
