#include "collect/runtime/log/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collect/runtime/runtime.h"

enum {
    /* A process keeps its pid through exec, and each of its programs has a log. */
    MAX_LOGS_OF_A_PID = 1000
};

lock file_lock;

static struct {
    char path[PATH_MAX];
    struct own_file file;
    uint64_t size;
    uint64_t clock; /* of the process's stream */
    char chunk[LOG_CHUNK_HEADER_SIZE + LOG_LONGEST_CHUNK];
} output;

static atomic_bool without_page;
static atomic_bool *writing = &without_page;

/* The flag gets a page that children find zeroed, or one of a bare clone() would write here too. */
static void begin_writing(void)
{
    atomic_bool *page = writing == &without_page ? pages_take(sizeof *page) : NULL;
    if (page) {
#ifdef MADV_WIPEONFORK
        madvise(page, sizeof *page, MADV_WIPEONFORK);
#endif
        writing = page;
    }
    *writing = true;
}

static void say_stopped(const char *what)
{
    char message[PATH_MAX + 256];
    snprintf(message, sizeof message,
             "catscope: warning: cannot %s %s: %m; the program runs on unrecorded\n", what,
             output.path);
    syscall(SYS_write, STDERR_FILENO, message, strlen(message));
}

/* The file's lock tells a reader that a log without an end is that of a living process. */
static bool open_and_claim(int flags)
{
    if (!own_file_open(&output.file, output.path, O_WRONLY | flags))
        return false;
    fcntl(output.file.descriptor, F_SETLK, &(struct flock){.l_type = F_WRLCK});
    return true;
}

static bool write_at(struct slice data, uint64_t offset)
{
    /* The kernel would answer with SIGXFSZ, which ends the program. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && offset + data.length > limit.rlim_cur) {
        errno = EFBIG;
        return false;
    }
    /* Some programs close every descriptor that they did not open. */
    if (!own_file_is_open(&output.file) && !open_and_claim(0))
        return false;
    while (data.length) {
        const long written =
            syscall(SYS_pwrite64, output.file.descriptor, data.data, data.length, offset);
        if (written < 0 && errno == EINTR)
            continue;
        if (written <= 0)
            return false;
        data = slice_after(data, (size_t)written);
        offset += (uint64_t)written;
    }
    return true;
}

static void append(struct slice data)
{
    if (write_at(data, output.size)) {
        output.size += data.length;
        return;
    }
    *writing = false;
    say_stopped("write to");
    const char state = LOG_STATE_STOPPED;
    if (output.size)
        write_at((struct slice){&state, 1}, LOG_STATE_OFFSET);
}

bool file_create(const char *folder, const char *stem)
{
    bool created = false;
    errno = EEXIST;
    for (int number = 0; !created && errno == EEXIST && number < MAX_LOGS_OF_A_PID; number++) {
        snprintf(output.path, sizeof output.path, "%s/%s.%d" LOG_SUFFIX, folder, stem, number);
        created = open_and_claim(O_CREAT | O_EXCL);
    }
    if (!created) {
        say_stopped("create");
        return false;
    }
    char header[LOG_HEADER_SIZE] = LOG_MAGIC;
    header[LOG_VERSION_OFFSET] = LOG_VERSION;
    begin_writing();
    append((struct slice){header, sizeof header});
    return *writing;
}

bool file_is_writing(void)
{
    return atomic_load_explicit(writing, memory_order_relaxed);
}

static void append_chunk(uint32_t stream, const char *end)
{
    const size_t size = (size_t)(end - output.chunk);
    log_put_chunk_header(output.chunk,
                         (struct log_chunk){stream, (uint32_t)(size - LOG_CHUNK_HEADER_SIZE)});
    if (*writing)
        append((struct slice){output.chunk, size});
}

void file_write_chunk(uint32_t stream, struct slice records)
{
    append_chunk(stream,
                 mempcpy(output.chunk + LOG_CHUNK_HEADER_SIZE, records.data, records.length));
}

void process_log(struct log_record record)
{
    lock_take(&file_lock);
    record.time = runtime_now();
    append_chunk(LOG_PROCESS_STREAM,
                 log_put_record(output.chunk + LOG_CHUNK_HEADER_SIZE, &record, &output.clock));
    lock_release(&file_lock);
}

void file_forget(void)
{
    own_file_close(&output.file);
    *writing = false;
    output.size = 0;
    output.clock = 0;
    file_lock = 0;
}
