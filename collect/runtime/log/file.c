#include "collect/runtime/log/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/vec.h"
#include "collect/formats/free_space.h"
#include "collect/formats/status_log.h"
#include "collect/runtime/log/budget.h"
#include "collect/runtime/runtime.h"
#include "collect/runtime/system.h"

enum {
    /* A process keeps its pid through exec, and each of its programs has a log. */
    MAX_LOGS_OF_A_PID = 1000,
    /* The logs of a job plan for at most this part of the space that is free as it starts. */
    FREE_SPACE_DIVISOR = 4,

    /* Causes beside those of errno */
    AT_THE_LIMIT = -1,
    SHORT_OF_SPACE = -2
};

static struct {
    char path[PATH_MAX];
    struct own_file file;
    uint64_t size;
    uint64_t next_space_check;
    uint64_t ranks;
    uint64_t tail_start; /* 0 until there is a tail */
    unsigned slot;
    size_t slot_length;
    uint64_t status_start;
    unsigned status_slot;
} output = {.file.tag = SIGUSR1};

static atomic_bool without_page;
atomic_bool *file_writing_flag = &without_page;

/* The flag gets a page that children find zeroed, or one of a bare clone() would write here too. */
static void begin_writing(void)
{
    atomic_bool *page = file_writing_flag == &without_page ? pages_reserve(sizeof *page) : NULL;
    if (page) {
#ifdef MADV_WIPEONFORK
        madvise(page, sizeof *page, MADV_WIPEONFORK);
#endif
        file_writing_flag = page;
    }
    *file_writing_flag = true;
}

static void say_stopped(const char *what, int cause)
{
    static char message[PATH_MAX + 256];
    const char *reason = cause == AT_THE_LIMIT     ? REASON_AT_THE_LIMIT
                         : cause == SHORT_OF_SPACE ? REASON_SHORT_OF_SPACE
                                                   : strerror(cause);
    snprintf(message, sizeof message,
             "catscope: warning: cannot %s %s: %s; the program runs on unrecorded\n", what,
             output.path, reason);
    syscall(SYS_write, STDERR_FILENO, message, strlen(message));
}

/* Where file locks work, this one shows a reader that the process is alive. */
static bool open_and_lock(int flags)
{
    if (!own_file_open(&output.file, output.path, O_WRONLY | flags))
        return false;
    fcntl(output.file.descriptor, F_SETLK, &(struct flock){.l_type = F_WRLCK});
    return true;
}

/* Writes `data`, and `padding` zeros after it. */
static bool write_at(struct slice data, size_t padding, uint64_t offset)
{
    static char zeros[LOG_CHUNK_HEADER_SIZE];
    /* Some programs close every descriptor that they did not open. */
    if (!own_file_is_open(&output.file) && !open_and_lock(0))
        return false;
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_FSIZE, &limit);
    while (data.length + padding) {
        /* A write is cut at the limit, but one that starts there brings SIGXFSZ. */
        if (offset >= limit.rlim_cur) {
            errno = EFBIG;
            return false;
        }
        const struct iovec parts[] = {{(char *)data.data, data.length}, {zeros, padding}};
        const long written = syscall(SYS_pwritev, output.file.descriptor, parts, 2, offset, 0L);
        if (written < 0 && errno == EINTR)
            continue;
        if (written <= 0)
            return false;
        const size_t of_data = MIN((size_t)written, data.length);
        data = slice_after(data, of_data);
        padding -= (size_t)written - of_data;
        offset += (uint64_t)written;
    }
    return true;
}

void file_stop(int cause)
{
    if (!atomic_exchange(file_writing_flag, false))
        return;
    say_stopped("write to", cause);
    const char state = (char)LOG_STATE_STOPPED;
    if (output.size)
        write_at((struct slice){&state, 1}, 0, LOG_STATE_OFFSET);
    /* The quotas of NFS and Lustre show only now. The job gets most of the log's space back. */
    if (cause == EDQUOT || cause == ENOSPC)
        syscall(SYS_ftruncate, output.file.descriptor,
                MIN(output.size, MAX(output.size / FREE_SPACE_DIVISOR, LOG_LONGEST_CHUNK)));
}

static uint64_t choose_limit(void)
{
    const char *setting = getenv(LOG_LIMIT_VARIABLE);
    const uint64_t wanted = setting ? strtoull(setting, NULL, 10) : LOG_DEFAULT_LIMIT;
    if (!wanted)
        return 0;
    struct rlimit largest_file = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_FSIZE, &largest_file);
    const uint64_t affordable =
        free_space_of(output.file.descriptor, output.ranks) / FREE_SPACE_DIVISOR;
    return MAX(MIN(wanted, MIN(affordable, largest_file.rlim_cur)), LOG_SMALLEST_LIMIT);
}

static bool may_grow_to(uint64_t size)
{
    if (budget_limit && size > budget_limit)
        file_stop(AT_THE_LIMIT);
    if (size > output.next_space_check && own_file_is_open(&output.file)) {
        output.next_space_check = size + MIN(size, BYTES_BETWEEN_SPACE_CHECKS);
        if (size > free_space_largest_log(output.file.descriptor, output.ranks, output.size))
            file_stop(SHORT_OF_SPACE);
    }
    return file_is_writing();
}

void file_append(struct slice chunks)
{
    if (!chunks.length || !may_grow_to(output.size + chunks.length))
        return;
    if (write_at(chunks, 0, output.size))
        output.size += chunks.length;
    else
        file_stop(errno);
}

bool file_create(const char *folder, const char *stem, uint64_t ranks)
{
    bool created = false;
    errno = EEXIST;
    for (int number = 0; !created && errno == EEXIST && number < MAX_LOGS_OF_A_PID; number++) {
        snprintf(output.path, sizeof output.path, "%s/%s.%d" LOG_SUFFIX, folder, stem, number);
        created = open_and_lock(O_CREAT | O_EXCL);
    }
    if (!created) {
        say_stopped("create", errno);
        return false;
    }
    output.ranks = MAX(ranks, 1);
    output.next_space_check = LOG_LONGEST_CHUNK;
    budget_set_limit(choose_limit());
    char header[LOG_HEADER_SIZE] = LOG_MAGIC;
    header[LOG_VERSION_OFFSET] = LOG_VERSION;
    begin_writing();
    file_append((struct slice){header, sizeof header});
    return file_is_writing();
}

uint64_t file_size(void)
{
    return output.size;
}

/* The tail */

static void write_in_slot(struct slice chunks)
{
    const uint64_t offset =
        output.tail_start + output.slot * budget_slot_size() + output.slot_length;
    output.slot_length += chunks.length;
    if (output.slot_length + LOG_CHUNK_HEADER_SIZE > budget_slot_size())
        file_stop(AT_THE_LIMIT);
    if (file_is_writing() && !write_at(chunks, LOG_CHUNK_HEADER_SIZE, offset))
        file_stop(errno);
}

static void begin_slot(unsigned slot, uint64_t time)
{
    char chunk[LOG_CHUNK_HEADER_SIZE + 2 + VARINT_MAX_SIZE];
    char *record = chunk + LOG_CHUNK_HEADER_SIZE;
    const char *end = log_put_record(
        record, &(struct log_record){.kind = LOG_TAIL_SLOT, .time = time}, &(uint64_t){0});
    log_seal_chunk(chunk, LOG_PROCESS_STREAM | LOG_CHUNK_OWN_CLOCK, (uint32_t)(end - record));
    output.slot = slot;
    output.slot_length = 0;
    write_in_slot((struct slice){chunk, (size_t)(end - chunk)});
}

/* Gives where the area starts, or 0. It is a hole in the file, but for what is written to it. */
static uint64_t add_area(uint32_t stream, size_t size)
{
    char header[LOG_CHUNK_HEADER_SIZE];
    log_seal_chunk(header, stream, (uint32_t)size);
    if (!may_grow_to(output.size + sizeof header + size))
        return 0;
    file_append((struct slice){header, sizeof header});
    output.size += size;
    return output.size - size;
}

static void add_tail(void)
{
    output.tail_start = add_area(LOG_CHUNK_TAIL, 2 * budget_slot_size());
    if (output.tail_start)
        begin_slot(0, 0);
}

void file_append_to_tail(struct slice chunks)
{
    if (chunks.length && !output.tail_start)
        add_tail();
    if (chunks.length)
        write_in_slot(chunks);
}

size_t file_tail_length(void)
{
    return output.slot_length;
}

void file_switch_slots(uint64_t time)
{
    begin_slot(!output.slot, time);
}

/* The status */

void file_add_status_area(void)
{
    output.status_start = add_area(LOG_STATUS_AREA, 2 * LOG_STATUS_SLOT_SIZE);
}

void file_write_status(struct slice chunk)
{
    if (!chunk.length || !file_is_writing())
        return;
    if (!write_at(chunk, 0, output.status_start + output.status_slot * LOG_STATUS_SLOT_SIZE))
        file_stop(errno);
    output.status_slot = !output.status_slot;
}

void file_forget(void)
{
    own_file_close(&output.file);
    *file_writing_flag = false;
    output.size = output.tail_start = output.slot_length = 0;
}
