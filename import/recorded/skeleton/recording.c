#include "import/recorded/skeleton/recording.h"

#include <endian.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/file.h"

char *recording_find(const char *folder)
{
    char *path = path_join(folder, RECORDING_FILE);
    if (access(path, F_OK) == 0)
        return path;
    free(path);
    return NULL;
}

static bool fail(struct input *input, const char *problem)
{
    return error_set(input->error, "%s: %s (at byte %" PRIu64 ")", input->name, problem,
                     input_offset(input));
}

/* False where the input ends before the piece does. */
static bool take_piece(struct input *input, struct piece_head *head, struct bytes *content)
{
    if (!input_need(input, sizeof *head))
        return false;
    memcpy(head, input->unread.data, sizeof *head);
    *head = (struct piece_head){le16toh(head->kind), le16toh(head->stream), le32toh(head->size)};
    input->unread = slice_after(input->unread, sizeof *head);
    for (content->length = 0; content->length < head->size;) {
        if (!input_need(input, 1))
            return false;
        const size_t size = MIN(input->unread.length, head->size - content->length);
        bytes_append(content, (struct slice){input->unread.data, size});
        input->unread = slice_after(input->unread, size);
    }
    return true;
}

bool recording_read_skeleton(struct input *input, struct skeleton *skeleton)
{
    uint64_t version;
    if (!slice_take_prefix(&input->unread, RECORDING_MAGIC) ||
        !slice_take_decimal(&input->unread, &version) || !slice_take_prefix(&input->unread, "\n"))
        return error_set(input->error, "%s is not a recording of `catscope record --mode skeleton`",
                         input->name);
    if (version > RECORDING_VERSION)
        return error_set(input->error,
                         "%s is a skeleton of format %" PRIu64 ", and this catscope reads up to %d",
                         input->name, version, RECORDING_VERSION);
    skeleton->version = (uint32_t)version;
    struct piece_head head;
    struct bytes content = {0};
    if (!take_piece(input, &head, &content))
        fail(input, "the recording ends before its skeleton does");
    else if (head.kind != PIECE_SKELETON || !skeleton_decode(bytes_slice(&content), skeleton))
        fail(input, "the skeleton is damaged");
    bytes_free(&content);
    return !input->error->failed;
}

bool recording_replay(struct input *input, const struct skeleton *skeleton,
                      const struct replay_visitor *visitor, struct skeleton_outcome *outcome)
{
    *outcome = (struct skeleton_outcome){0};
    struct replay *replay = replay_create(skeleton, visitor);
    struct piece_head head;
    struct bytes content = {0};
    while (!input->error->failed && !outcome->has_end && take_piece(input, &head, &content)) {
        struct recording_end *end = &outcome->end;
        if (head.kind == PIECE_END && content.length >= offsetof(struct recording_end, resident)) {
            memcpy(end, content.data, MIN(content.length, sizeof *end));
            *end = (struct recording_end){le32toh(end->signal), le32toh(end->lost_threads),
                                          le64toh(end->resident)};
            outcome->has_end = true;
        } else if (head.kind != PIECE_RECORDS || head.stream >= MOST_STREAMS ||
                   !replay_feed(replay, head.stream, bytes_slice(&content))) {
            if (replay_counts(replay)->gaps && !visitor->mark)
                error_set(input->error,
                          "%s has only bursts of a long run, and this needs every access; record "
                          "with --detail all, and without --only",
                          input->name);
            fail(input, "the log does not fit the skeleton: the file is damaged, or the program "
                        "overwrote its log");
        }
    }
    if (outcome->has_end && !outcome->end.signal)
        replay_finish(replay);
    if (outcome->has_end && visitor->samples && take_piece(input, &head, &content) &&
        head.kind == PIECE_SAMPLES)
        visitor->samples(visitor->context, bytes_slice(&content));
    /* A compressed file has its checksum last. */
    while (input_more(input))
        input->unread = slice_after(input->unread, input->unread.length);
    outcome->counts = *replay_counts(replay);
    replay_free(replay);
    bytes_free(&content);
    return !input->error->failed;
}
