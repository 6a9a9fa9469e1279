/* Logs that a test puts together, so that every size and time is known. Start with a zeroed one. */
#ifndef TESTS_SUPPORT_FORGED_LOG_H
#define TESTS_SUPPORT_FORGED_LOG_H

#include "base/bytes.h"
#include "collect/formats/log.h"
#include "tests/support/test.h"

struct forged_log {
    struct bytes content;
    uint64_t clocks[2];
    uint64_t address;
};

/* Adds a record to the process's stream, 0, or to its one thread's, 1. */
void forge_record(struct forged_log *log, uint32_t stream, struct log_record record);

/* Begins the log of a rank with one thread, at the time 1000. */
struct forged_log forge_rank(uint64_t rank, const char *host);

/* Allocates a block at 1000 + `from`, and frees it at 1000 + `to` unless that is 0. */
void forge_block(struct forged_log *log, uint64_t from, uint64_t to, uint64_t bytes);

/* Writes it as `logs/RANK.catslog`, and frees it. */
void forge_save(struct forged_log *log, uint64_t rank);

#endif
