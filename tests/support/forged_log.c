#include "tests/support/forged_log.h"

#include "base/file.h"

void forge_record(struct forged_log *log, uint32_t stream, struct log_record record)
{
    if (!log->content.length)
        bytes_append(&log->content, (struct slice){LOG_MAGIC "\2\0", LOG_HEADER_SIZE});
    char chunk[LOG_CHUNK_HEADER_SIZE + LOG_LONGEST_RECORD];
    char *records = chunk + LOG_CHUNK_HEADER_SIZE;
    const size_t length =
        (size_t)(log_put_record(records, &record, &log->clocks[stream]) - records);
    log_seal_chunk(chunk, stream, (uint32_t)length);
    bytes_append(&log->content, (struct slice){chunk, LOG_CHUNK_HEADER_SIZE + length});
}

struct forged_log forge_rank(uint64_t rank, const char *host)
{
    struct forged_log log = {0};
    forge_record(&log, 0,
                 (struct log_record){LOG_PROCESS, 1000, LOG_FIELDS(100 + rank), slice_of(host)});
    forge_record(&log, 0, (struct log_record){.kind = LOG_RANK, LOG_FIELDS(rank, true)});
    forge_record(&log, 1, (struct log_record){LOG_THREAD, 1000, LOG_FIELDS(100 + rank)});
    return log;
}

void forge_block(struct forged_log *log, uint64_t from, uint64_t to, uint64_t bytes)
{
    const uint64_t step = log->address ? 0 : zigzag_encode(log->address = 4096);
    forge_record(
        log, 1,
        (struct log_record){LOG_ALLOCATE, 1000 + from, LOG_FIELDS(0, LOG_SPACE_HEAP, step, bytes)});
    if (to)
        forge_record(log, 1,
                     (struct log_record){LOG_FREE, 1000 + to, LOG_FIELDS(LOG_SPACE_HEAP, 0)});
}

void forge_save(struct forged_log *log, uint64_t rank)
{
    ck_assert(file_make_folders("logs"));
    write_bytes(formatted("logs/%d" LOG_SUFFIX, (int)rank), bytes_slice(&log->content));
    bytes_free(&log->content);
}
