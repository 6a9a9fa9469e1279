#include "collect/formats/log.h"

#include <endian.h>

bool log_take_record(struct slice *rest, uint64_t *clock, uint64_t fields[LOG_MAX_FIELDS],
                     struct log_record *record)
{
    if (rest->length < 2)
        return false;
    const uint8_t shape = (uint8_t)rest->data[1];
    *record = (struct log_record){.kind = (uint8_t)rest->data[0],
                                  .field_count = shape & (LOG_HAS_TEXT - 1),
                                  .fields = fields,
                                  .text = slice_of("")};
    *rest = slice_after(*rest, 2);

    uint64_t step;
    if (record->field_count > LOG_MAX_FIELDS || !varint_take(rest, &step) ||
        __builtin_add_overflow(*clock, step, clock))
        return false;
    record->time = *clock;
    memset(fields, 0, LOG_MAX_FIELDS * sizeof *fields);
    for (size_t at = 0; at < record->field_count; at++)
        if (!varint_take(rest, &fields[at]))
            return false;
    if (!(shape & LOG_HAS_TEXT))
        return true;

    uint64_t length;
    if (!varint_take(rest, &length) || length > rest->length)
        return false;
    record->text = (struct slice){rest->data, length};
    *rest = slice_after(*rest, length);
    return true;
}

/* zlib's CRC-32, which the preloaded runtime cannot link. It goes half a byte at a time. */
static uint32_t crc_of(const char *data, size_t length)
{
    static const uint32_t table[16] = {0x00000000, 0x1db71064, 0x3b6e20c8, 0x26d930ac,
                                       0x76dc4190, 0x6b6b51f4, 0x4db26158, 0x5005713c,
                                       0xedb88320, 0xf00f9344, 0xd6d6a3e8, 0xcb61b38c,
                                       0x9b64c2b0, 0x86d3d2d4, 0xa00ae278, 0xbdbdf21c};
    uint32_t crc = UINT32_MAX;
    for (size_t at = 0; at < length; at++) {
        crc ^= (uint8_t)data[at];
        crc = table[crc & 15] ^ crc >> 4;
        crc = table[crc & 15] ^ crc >> 4;
    }
    return ~crc;
}

enum header_word {
    STREAM,
    LENGTH,
    RECORDS_CRC,
    HEADER_CRC,
    HEADER_WORDS
};

void log_seal_chunk(char *header, uint32_t stream, uint32_t length)
{
    const size_t covered = stream & LOG_CHUNK_TAIL ? 0 : length;
    uint32_t words[HEADER_WORDS] = {htole32(stream), htole32(length),
                                    htole32(crc_of(header + LOG_CHUNK_HEADER_SIZE, covered))};
    words[HEADER_CRC] = htole32(crc_of((const char *)words, HEADER_CRC * sizeof *words));
    memcpy(header, words, sizeof words);
}

enum log_chunk_status log_take_chunk(struct slice *rest, unsigned version, struct log_chunk *chunk)
{
    const bool has_crcs = version > 1;
    const size_t header_size = has_crcs ? LOG_CHUNK_HEADER_SIZE : LOG_CHUNK_HEADER_SIZE_1;
    *chunk = (struct log_chunk){0};
    if (rest->length < header_size)
        return LOG_CHUNK_SHORT;
    uint32_t words[HEADER_WORDS];
    memcpy(words, rest->data, header_size);
    *chunk = (struct log_chunk){le32toh(words[STREAM]), le32toh(words[LENGTH]),
                                slice_after(*rest, header_size)};
    const bool is_tail = chunk->stream & LOG_CHUNK_TAIL;
    if (!chunk->length || chunk->length > (is_tail ? LOG_LARGEST_TAIL : LOG_LONGEST_CHUNK) ||
        (has_crcs && le32toh(words[HEADER_CRC]) != crc_of(rest->data, HEADER_CRC * sizeof *words)))
        return LOG_CHUNK_DAMAGED;
    if (chunk->content.length < chunk->length)
        return LOG_CHUNK_SHORT;
    chunk->content.length = chunk->length;
    if (has_crcs && !is_tail &&
        le32toh(words[RECORDS_CRC]) != crc_of(chunk->content.data, chunk->length))
        return LOG_CHUNK_DAMAGED;
    *rest = slice_after(*rest, header_size + chunk->length);
    return LOG_CHUNK_WHOLE;
}

uint64_t log_chunk_first_time(const struct log_chunk *chunk)
{
    uint64_t clock = 0;
    uint64_t fields[LOG_MAX_FIELDS];
    struct log_record record;
    log_take_record(&(struct slice){chunk->content.data, chunk->content.length}, &clock, fields,
                    &record);
    return clock;
}

bool log_take_sampled_stack(const struct log_record *record, struct log_sampled_stack *stack)
{
    if (record->fields[3] > stack->depth)
        return false;
    stack->depth = record->fields[3];
    for (struct slice rest = record->text; rest.length; stack->depth++) {
        if (stack->depth == LOG_DEEPEST_SAMPLE ||
            !varint_take(&rest, &stack->frames[stack->depth].module) ||
            !varint_take(&rest, &stack->frames[stack->depth].address))
            return false;
    }
    return true;
}
