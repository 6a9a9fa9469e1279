/*
 * Writes traces that are wide and not long:
 *
 *   wide names COUNT                 a Chrome trace in which every call has a name of its own
 *   wide logs FOLDER RANKS SITES STEPS
 *                                    the logs of a job whose ranks each keep a block from each site
 *   wide blocks FOLDER COUNT         one log, in which all those blocks are live at once
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/number.h"
#include "base/varint.h"
#include "collect/formats/log.h"

enum {
    CALLS_IN_LAYER = 1000,
    RANKS_ON_HOST = 64,
    STEP_NS = 1000 * 1000,
    FULL_CHUNK = 60000
};

/* The numbers that the thread gives its frames. */
enum frame {
    FRAME_MAIN = 1,
    FRAME_SEND,
    FRAME_RECEIVE,
    FRAME_REDUCE,
    FRAME_FIRST_SITE
};

static void write_names(uint64_t count)
{
    for (uint64_t call = 0; call < count; call++) {
        const char *event = "%s{\"ph\":\"X\",\"ts\":%" PRIu64 ",\"dur\":%" PRIu64
                            ",\"name\":\"%s%" PRIu64 "%s\"}\n";
        if (call % CALLS_IN_LAYER == 0)
            printf(event, call ? "," : "[", call * 10, (uint64_t)CALLS_IN_LAYER * 10 - 1, "layer_",
                   call / CALLS_IN_LAYER, "");
        printf(event, ",", call * 10 + 1, 1 + call * 7919 % 8, "torch/nn/modules/module.py(", call,
               "): forward");
    }
    puts("]");
}

/* A log of version 1, which has no checksums. */
struct log {
    FILE *file;
    struct bytes chunk;
    uint32_t stream;
    uint64_t clocks[2];
    uint64_t now;
    uint64_t address;
};

static void flush(struct log *log)
{
    const uint32_t header[] = {log->stream, (uint32_t)log->chunk.length};
    if (log->chunk.length) {
        fwrite(header, sizeof header, 1, log->file);
        fwrite(log->chunk.data, log->chunk.length, 1, log->file);
    }
    log->chunk.length = 0;
}

static void put_record(struct log *log, uint32_t stream, enum log_kind kind, const char *text,
                       const uint64_t *fields, size_t count)
{
    if (stream != log->stream || log->chunk.length > FULL_CHUNK)
        flush(log);
    log->stream = stream;
    bytes_append_byte(&log->chunk, (char)kind);
    bytes_append_byte(&log->chunk, (char)(count | (*text ? 128 : 0)));
    varint_append(&log->chunk, log->now - log->clocks[stream]);
    log->clocks[stream] = log->now;
    for (size_t at = 0; at < count; at++)
        varint_append(&log->chunk, fields[at]);
    if (*text)
        varint_append(&log->chunk, strlen(text));
    bytes_append_string(&log->chunk, text);
}

#define PUT(log, stream, kind, text, ...)                          \
    put_record(log, stream, kind, text, (uint64_t[]){__VA_ARGS__}, \
               COUNT_OF(((uint64_t[]){__VA_ARGS__})))

static uint64_t step_to(struct log *log, uint64_t address)
{
    const uint64_t step = zigzag_encode(address - log->address);
    log->address = address;
    return step;
}

static struct log begin_log(const char *folder, uint64_t rank, uint64_t sites)
{
    const struct label host = label_printf("node%04" PRIu64, rank / RANKS_ON_HOST);
    struct log log = {fopen(label_printf("%s/%" PRIu64 LOG_SUFFIX, folder, rank).text, "w"),
                      .now = 1000000000};
    if (!log.file)
        fatal("cannot write a log");
    fwrite("\211catscope log\n\1", 16, 1, log.file);
    PUT(&log, 0, LOG_PROCESS, host.text, 1000 + rank, 999, UINT64_C(1700000000000000000), 0);
    PUT(&log, 0, LOG_MODE, "light", 0);
    PUT(&log, 0, LOG_JOB, "job", 0);
    PUT(&log, 0, LOG_RANK, "", rank, 1);
    PUT(&log, 0, LOG_LIMIT, "", 0, UINT64_C(256) << 30);
    PUT(&log, 0, LOG_RESIDENT, "", 100 << 20, 100 << 20);
    PUT(&log, 1, LOG_THREAD, "", 1000 + rank, 0, 0);
    PUT(&log, 1, LOG_FRAME, "", 0, 0, 0x401000);
    PUT(&log, 1, LOG_NAMED_FRAME, "MPI_Send", FRAME_MAIN, 1, 0, 0);
    PUT(&log, 1, LOG_NAMED_FRAME, "MPI_Recv", FRAME_MAIN, 1, 0, 0);
    PUT(&log, 1, LOG_NAMED_FRAME, "MPI_Allreduce", FRAME_MAIN, 2, 0, 0);
    for (uint64_t site = 0; site < sites; site++)
        PUT(&log, 1, LOG_FRAME, "", FRAME_MAIN, 0, 0x402000 + 16 * site);
    return log;
}

static void end_log(struct log *log)
{
    PUT(log, 1, LOG_THREAD_END, "", 0);
    PUT(log, 0, LOG_END, "", 1, 0);
    flush(log);
    bytes_free(&log->chunk);
    if (fclose(log->file) != 0)
        fatal("cannot write a log");
}

static void put_call(struct log *log, enum frame frame, enum log_kind detail, uint64_t subject,
                     uint64_t end)
{
    PUT(log, 1, LOG_CALL, "", frame);
    PUT(log, 1, detail, "", subject, detail == LOG_SYNC_EVENT, 1024);
    log->now = end;
    PUT(log, 1, LOG_RETURN, "", 0);
}

static void write_rank(const char *folder, uint64_t rank, uint64_t ranks, uint64_t sites,
                       uint64_t steps)
{
    struct log log = begin_log(folder, rank, sites);
    const uint64_t start = log.now + STEP_NS;
    for (uint64_t site = 0; site < sites; site++, log.now++)
        PUT(&log, 1, LOG_ALLOCATE, "", FRAME_FIRST_SITE + site, 0, step_to(&log, (site + 1) << 20),
            4096 + 64 * site + rank);
    for (uint64_t step = 0; step < steps; step++) {
        log.now = start + step * STEP_NS;
        put_call(&log, FRAME_SEND, LOG_SEND, (rank + 1) % ranks, log.now + 1000);
        put_call(&log, FRAME_RECEIVE, LOG_RECEIVE, (rank + ranks - 1) % ranks, log.now + 9000);
        log.now += (rank * 7919 + step * 104729) % (STEP_NS / 2);
        put_call(&log, FRAME_REDUCE, LOG_SYNC_EVENT, 1, start + step * STEP_NS + STEP_NS * 9 / 10);
    }
    end_log(&log);
}

/* The blocks are freed in another order than they came in. */
static void write_blocks(const char *folder, uint64_t count)
{
    struct log log = begin_log(folder, 0, 1);
    for (uint64_t block = 0; block < count; block++, log.now += 50)
        PUT(&log, 1, LOG_ALLOCATE, "", FRAME_FIRST_SITE, 0, step_to(&log, 64 * (block + 1)),
            24 + block % 32);
    for (uint64_t block = 0; block < count; block++, log.now += 50)
        PUT(&log, 1, LOG_FREE, "", 0, step_to(&log, 64 * (block * 1000003 % count + 1)));
    end_log(&log);
}

int main(int argc, char **argv)
{
    const uint64_t last = strtoull(argv[argc - 1], NULL, 10);
    if (argc == 3 && strcmp(argv[1], "names") == 0) {
        write_names(last);
    } else if (argc == 4 && strcmp(argv[1], "blocks") == 0) {
        write_blocks(argv[2], last);
    } else if (argc == 6 && strcmp(argv[1], "logs") == 0) {
        for (uint64_t rank = 0, ranks = strtoull(argv[3], NULL, 10); rank < ranks; rank++)
            write_rank(argv[2], rank, ranks, strtoull(argv[4], NULL, 10), last);
    } else {
        fputs("usage: wide names COUNT | logs FOLDER RANKS SITES STEPS | blocks FOLDER COUNT\n",
              stderr);
        return 2;
    }
    return 0;
}
