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

void log_put_chunk_header(char out[LOG_CHUNK_HEADER_SIZE], struct log_chunk chunk)
{
    const uint32_t words[] = {htole32(chunk.stream), htole32(chunk.length)};
    memcpy(out, words, sizeof words);
}

struct log_chunk log_chunk_header(const char in[LOG_CHUNK_HEADER_SIZE])
{
    uint32_t words[2];
    memcpy(words, in, sizeof words);
    return (struct log_chunk){le32toh(words[0]), le32toh(words[1])};
}
