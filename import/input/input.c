#include "import/input/input.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "import/input/read_ahead.h"

enum {
    HEAD_SIZE = 64 * 1024,
    FURTHEST_REWIND = 256 * 1024
};

static bool has_cr_line_ends(struct slice head)
{
    const struct slice text = slice_trim(head);
    const bool is_binary = strlen(head.data) < head.length;
    return !is_binary && !slice_find(text, "\n") && slice_find(text, "\r");
}

static void repair_line_ends(struct bytes *buffer)
{
    for (size_t at = 0; at < buffer->length; at++)
        if (buffer->data[at] == '\r')
            buffer->data[at] = '\n';
}

bool input_start(struct input *input, int descriptor, const char *name, progress_function progress,
                 struct error *error)
{
    *input = (struct input){
        .name = name,
        .error = error,
        .unread = slice_of(""),
        .line = 1,
        .reader = read_ahead_create(descriptor, name, error),
        .progress = progress,
    };
    input_need(input, HEAD_SIZE);
    slice_take_prefix(&input->unread, "\xef\xbb\xbf");
    input->line_start = input_offset(input);
    input->has_cr_line_ends = has_cr_line_ends(input->unread);
    if (input->has_cr_line_ends)
        repair_line_ends(&input->buffer);
    return !error->failed;
}

bool input_open(struct input *input, const char *path, progress_function progress,
                struct error *error)
{
    *input = (struct input){.name = path, .error = error, .unread = slice_of(""), .ended = true};
    const bool is_standard = strcmp(path, "-") == 0;
    const int descriptor = is_standard ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return error_set_errno(error, "cannot open %s", path);
    input_start(input, descriptor, is_standard ? "standard input" : path, progress, error);
    input->has_path = !is_standard;
    return !error->failed;
}

void input_close(struct input *input)
{
    read_ahead_close(input->reader);
    input->reader = NULL;
    bytes_free(&input->buffer);
}

bool input_more(struct input *input)
{
    if (input->ended || input->error->failed)
        return false;
    if (input->unread.length > INPUT_LONGEST_RECORD)
        return input_fail(input, "a single line or value is longer than %d MiB",
                          INPUT_LONGEST_RECORD >> 20);

    struct bytes *buffer = &input->buffer;
    const uint64_t since_kept = input_offset(input) + 1 - input->kept_from;
    const size_t behind = input->kept_from && since_kept <= FURTHEST_REWIND ? since_kept : 0;
    const size_t kept = behind + input->unread.length;
    input->buffer_offset = input_offset(input) - behind;
    if (kept)
        memmove(buffer->data, input->unread.data - behind, kept);
    buffer->length = kept;

    const struct decompressor_status status = read_ahead_next(input->reader, buffer);
    if (input->has_cr_line_ends)
        repair_line_ends(buffer);
    input->ended = buffer->length == kept;
    memset(bytes_reserve(buffer, INPUT_PADDING), 0, INPUT_PADDING);
    input->unread = slice_after(bytes_slice(buffer), behind);
    input->cut = status.cut;
    input->plain_size = status.compressed ? 0 : status.file_size;
    if (input->progress && !input->progress("reading", status.bytes_read, status.file_size))
        return error_set(input->error, "interrupted");
    return !input->ended;
}

bool input_need(struct input *input, size_t size)
{
    while (input->unread.length < size)
        if (!input_more(input))
            return false;
    return true;
}

struct slice input_since(const struct input *input, uint64_t offset)
{
    const size_t length = offset < input->buffer_offset ? 0 : input_offset(input) - offset;
    return (struct slice){input->unread.data - length, length};
}

bool input_rewind(struct input *input, struct input_place place)
{
    if (place.offset < input->buffer_offset)
        return false;
    input->unread = slice_after(bytes_slice(&input->buffer), place.offset - input->buffer_offset);
    input->line = place.line;
    input->line_start = place.line_start;
    return true;
}

bool input_line(struct input *input, struct slice *line, bool *complete)
{
    const char *end = memchr(input->unread.data, '\n', input->unread.length);
    for (size_t searched = input->unread.length; !end && input_more(input);) {
        end = memchr(input->unread.data + searched, '\n', input->unread.length - searched);
        searched = input->unread.length;
    }
    if (input->error->failed || input->unread.length == 0)
        return false;

    input->line += input->line_pending;
    input->line_pending = true;
    *complete = end != NULL;
    *line = input->unread;
    if (end)
        line->length = (size_t)(end - line->data);
    input->unread = slice_after(input->unread, line->length + *complete);
    if (line->length && line->data[line->length - 1] == '\r')
        line->length--;
    return true;
}

uint64_t input_size_in_place(const struct input *input)
{
    return input->has_path && input_offset(input) == 0 ? input->plain_size : 0;
}

bool input_copy_to_scratch(struct input *input, int descriptor)
{
    do {
        if (!file_write_all(descriptor, input->unread))
            return error_set_errno(input->error, "cannot copy %s into %s (set TMPDIR)", input->name,
                                   path_scratch_folder());
        input->unread = slice_after(input->unread, input->unread.length);
    } while (input_more(input));
    return !input->error->failed;
}

bool input_fail(struct input *input, const char *format, ...)
{
    char cause[ERROR_MESSAGE_SIZE];
    FORMAT_INTO(cause, format);
    return error_set(input->error, "%s:%" PRIu64 ": %s", input->name, input->line, cause);
}
