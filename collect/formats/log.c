#include "collect/formats/log.h"

#include <endian.h>
#include <limits.h>
#include <stdatomic.h>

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
    static const uint64_t zeros[LOG_MAX_FIELDS]; /* Compilers copy these faster than they zero. */
    memcpy(fields, zeros, sizeof zeros);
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

enum {
    CRC_STRIDE = 8
};

/* Threads and signal handlers may fill these at the same time, since all write the same values. */
static _Atomic uint32_t crc_tables[CRC_STRIDE][UINT8_MAX + 1];
static atomic_bool has_crc_tables;

static void fill_crc_tables(void)
{
    for (uint32_t byte = 0; byte <= UINT8_MAX; byte++) {
        uint32_t crc = byte;
        for (size_t table = 0; table < CRC_STRIDE; table++) {
            for (int bit = 0; bit < CHAR_BIT; bit++)
                crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
            atomic_store_explicit(&crc_tables[table][byte], crc, memory_order_relaxed);
        }
    }
    has_crc_tables = true;
}

/* What the low byte of `bits` adds to a CRC when `distance` more bytes follow it. */
static uint32_t crc_term(uint64_t bits, size_t distance)
{
    return atomic_load_explicit(&crc_tables[distance][(uint8_t)bits], memory_order_relaxed);
}

/* zlib's CRC-32, which the preloaded runtime cannot link. */
static uint32_t crc_of(const char *data, size_t length)
{
    if (!has_crc_tables)
        fill_crc_tables();
    uint32_t crc = UINT32_MAX;
    for (; length >= CRC_STRIDE; data += CRC_STRIDE, length -= CRC_STRIDE) {
        uint64_t word;
        memcpy(&word, data, sizeof word);
        word = le64toh(word) ^ crc;
        crc = 0;
#pragma GCC unroll 8
        for (size_t byte = 0; byte < CRC_STRIDE; byte++)
            crc ^= crc_term(word >> byte * CHAR_BIT, CRC_STRIDE - 1 - byte);
    }
    for (; length > 0; data++, length--)
        crc = crc_term(crc ^ (uint8_t)*data, 0) ^ crc >> CHAR_BIT;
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
