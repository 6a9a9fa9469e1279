#include "collect/runtime/usage/files.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/vec.h"
#include "collect/runtime/log/budget.h"
#include "collect/runtime/mode.h"

enum {
    /* A file takes this much of the room at least, so that the totals of all fit in the tail. */
    SMALLEST_COST = 128,
    ROOM_WITHOUT_LIMIT = SMALLEST_COST << 17,
    KNOWN_DESCRIPTORS = 1 << 16, /* the kernel is asked about a higher one each time */
    HANDLE_BITS = 10
};

/* The ways to name a file, from the most exact. */
enum detail {
    AS_PATH,
    WITHOUT_NUMBERS,
    AS_FOLDER,
    AS_OTHER
};

/* Up to how many sixteenths of the room each may add a name: for a look-up, and for an open. */
static const unsigned sixteenths[AS_OTHER][2] = {{4, 11}, {5, 13}, {7, 15}};

struct file {
    uint64_t name_hash;
    _Atomic uint64_t totals[LOG_FILE_TOTAL_COUNT];
    _Atomic uint64_t first; /* since the last record; or 0 */
    _Atomic uint64_t last;
    _Atomic uint64_t longest;
    _Atomic uint64_t where; /* the stream and frame of that call */
    struct tally tally;
};

/* None of it moves, so that counting needs no lock. Most of its pages are never touched. */
struct table {
    size_t room;
    size_t spent;
    atomic_size_t count;
    size_t slot_count;
    uint32_t *slots; /* ids, by the hash of their name */
    char name[2 * PATH_MAX];
    struct {
        _Atomic uintptr_t key;
        _Atomic(struct file *) file;
    } handles[1 << HANDLE_BITS];
    _Atomic(struct file *) of_descriptor[KNOWN_DESCRIPTORS];
    struct file files[]; /* by id - 1 */
};

static lock naming; /* guards the table's creation, room, slots and name */
static _Atomic(struct table *) table;

static bool create_table(void)
{
    const size_t room = budget_limit ? budget_slot_size() / 2 : ROOM_WITHOUT_LIMIT;
    const size_t most = room / SMALLEST_COST + 1;
    struct table *made =
        pages_reserve(sizeof *made + most * (sizeof *made->files + 2 * sizeof *made->slots));
    if (made) {
        made->room = room;
        made->slot_count = 2 * most;
        made->slots = (uint32_t *)&made->files[most];
        table = made;
    }
    return made != NULL;
}

/* Names */

/* Adds it unless `most_spent` of the room is taken. */
static struct file *file_named(struct slice name, size_t most_spent)
{
    const uint64_t hash = hash_slice(0, name);
    size_t at = hash % table->slot_count;
    for (; table->slots[at]; at = (at + 1) % table->slot_count)
        if (table->files[table->slots[at] - 1].name_hash == hash)
            return &table->files[table->slots[at] - 1];
    const size_t cost = MAX(name.length + 2 * LOG_CHUNK_HEADER_SIZE, SMALLEST_COST);
    if (table->spent + cost > most_spent)
        return NULL;
    table->spent += cost;
    const size_t id = table->count + 1;
    process_log((struct log_record){.kind = (enum log_kind)LOG_FILE, LOG_FIELDS(id), .text = name});
    table->slots[at] = (uint32_t)id;
    table->files[id - 1].name_hash = hash;
    table->count = id;
    return &table->files[id - 1];
}

/* Numbers in the folders above the file's own mostly name a project or a job, and stay. */
static void replace_numbers(char *name)
{
    char *from = strrchr(name, '/');
    char *folder = from ? memrchr(name, '/', (size_t)(from - name)) : NULL;
    if (!from || (folder && !strpbrk(from, "0123456789")))
        from = folder ? folder : name;
    char *to = from;
    for (; *from; from++)
        if (*from < '0' || *from > '9')
            *to++ = *from;
        else if (to == name || to[-1] != '*')
            *to++ = '*';
    *to = '\0';
}

static struct file *file_for_name(bool is_opened)
{
    char *name = table->name;
    for (enum detail detail = AS_PATH; detail < AS_OTHER; detail++) {
        char *slash = strrchr(name, '/');
        if (detail == AS_FOLDER && slash)
            memcpy(slash, "/*", sizeof "/*");
        if (detail != AS_PATH)
            replace_numbers(name);
        struct file *file =
            file_named(slice_of(name), table->room / 16 * sixteenths[detail][is_opened]);
        if (file)
            return file;
    }
    return file_named(slice_of("(other files)"), SIZE_MAX);
}

/* Puts the path of a descriptor or of AT_FDCWD in the table's `name`, and gives its length. */
static size_t ask_for_path(int descriptor)
{
    char link[sizeof "/proc/thread-self/fd/-2147483648"];
    long length = 0;
    if (descriptor == AT_FDCWD) {
        length = syscall(SYS_getcwd, table->name, PATH_MAX) - 1;
    } else {
        snprintf(link, sizeof link, "/proc/thread-self/fd/%d", descriptor);
        length = syscall(SYS_readlinkat, AT_FDCWD, link, table->name, PATH_MAX - 1);
    }
    table->name[MAX(length, 0)] = '\0';
    return (size_t)MAX(length, 0);
}

/* Drops "." and "..", so that one file has one name. Links stay, since each would cost a call. */
static void join_path(size_t length, const char *path)
{
    char *name = table->name;
    length -= length == 1;
    for (const char *end = path; *path; path = end + (*end != '\0')) {
        end = strchrnul(path, '/');
        const struct slice step = {path, (size_t)(end - path)};
        const char *slash = memrchr(name, '/', length);
        if (slice_is(step, "..")) {
            length = slash ? (size_t)(slash - name) : 0;
        } else if (step.length && !slice_is(step, ".") &&
                   length + step.length + sizeof "/*" < sizeof table->name) {
            name[length++] = '/';
            memcpy(name + length, step.data, step.length);
            length += step.length;
        }
    }
    memcpy(name + length, length ? "\0" : "/", 2);
}

struct file *files_at(int folder, const char *path, bool is_opened)
{
    struct file *file = NULL;
    lock_take(&naming);
    if (table || create_table()) {
        join_path(*path == '/' ? 0 : ask_for_path(folder), path);
        file = file_for_name(is_opened);
    }
    lock_release(&naming);
    return file;
}

/* NULL for a real file. Each pipe and socket has a number, which would tell a user nothing. */
static const char *name_of_channel(int descriptor, struct slice path)
{
    static const char *const standard[] = {"(standard input)", "(standard output)",
                                           "(standard error)"};
    if (slice_starts_with(path, "/") && !slice_starts_with(path, "/dev/pts/"))
        return NULL;
    if (descriptor <= STDERR_FILENO)
        return standard[descriptor];
    return slice_starts_with(path, "socket:") ? "(sockets)" : "(pipes and events)";
}

/* Descriptors and handles */

struct file *files_known_as(int descriptor)
{
    return table && (unsigned)descriptor < KNOWN_DESCRIPTORS ? table->of_descriptor[descriptor]
                                                             : NULL;
}

struct file *files_of_descriptor(int descriptor)
{
    struct file *file = files_known_as(descriptor);
    if (file || descriptor < 0)
        return file;
    lock_take(&naming);
    if ((table || create_table()) && fcntl(descriptor, F_GETFD) >= 0) {
        const size_t length = ask_for_path(descriptor);
        const char *channel = name_of_channel(descriptor, (struct slice){table->name, length});
        if (channel)
            snprintf(table->name, sizeof table->name, "%s", channel);
        file = file_for_name(true);
    }
    lock_release(&naming);
    files_set_descriptor(descriptor, file);
    return file;
}

void files_set_descriptor(int descriptor, struct file *file)
{
    if (table && (unsigned)descriptor < KNOWN_DESCRIPTORS)
        table->of_descriptor[descriptor] = file;
}

void files_close_descriptors(unsigned first, unsigned last)
{
    for (unsigned at = first; at <= MIN(last, KNOWN_DESCRIPTORS - 1); at++)
        if (files_known_as((int)at))
            files_set_descriptor((int)at, NULL);
}

bool files_are_counted(void)
{
    return file_is_writing() && !runtime_mode->totals_only;
}

void files_set_handle(uintptr_t handle, struct file *file)
{
    if (!file)
        return;
    const size_t at = hash_index(handle, 64 - HANDLE_BITS);
    table->handles[at].file = file;
    table->handles[at].key = handle;
}

struct file *files_of_handle(uintptr_t handle)
{
    const size_t at = hash_index(handle, 64 - HANDLE_BITS);
    return table && table->handles[at].key == handle ? table->handles[at].file : NULL;
}

/* Totals */

void files_add(struct file *file, enum log_file_field total, uint64_t amount)
{
    if (file && amount)
        atomic_fetch_add_explicit(&file->totals[total], amount, memory_order_relaxed);
}

void files_note_call(struct file *file, const struct thread *thread, frame_id frame, uint64_t start,
                     uint64_t end)
{
    if (!file)
        return;
    if (!file->first)
        file->first = start;
    atomic_store_explicit(&file->last, end, memory_order_relaxed);
    if (frame && end - start > file->longest) {
        file->longest = end - start;
        file->where = (uint64_t)thread->stream << 32 | frame;
    }
}

void files_report(enum checkpoint kind)
{
    const uint64_t now = runtime_now();
    for (size_t id = 1; table && id <= table->count; id++) {
        struct file *file = &table->files[id - 1];
        uint64_t fields[LOG_FILE_FIELD_COUNT];
        uint64_t progress = 0;
        for (size_t at = 0; at < LOG_FILE_TOTAL_COUNT; at++)
            progress += fields[at] = file->totals[at];
        if (!tally_is_due(&file->tally, progress, kind))
            continue;
        const uint64_t first = kind == CHECKPOINT_TICK ? atomic_exchange(&file->first, 0) : 0;
        const uint64_t last = file->last;
        const uint64_t where = file->where;
        fields[LOG_FILE_ID] = id;
        fields[LOG_FILE_STREAM] = where >> 32;
        fields[LOG_FILE_FRAME] = (frame_id)where;
        fields[LOG_FILE_LAST_AGO] = last ? now - MIN(now, last) : 0;
        fields[LOG_FILE_FIRST_AGO] = first ? now - MIN(now, first) : 0;
        usage_put(LOG_FILE_TOTAL,
                  (struct log_record){.time = now, LOG_FILE_FIELD_COUNT, .fields = fields});
    }
}

/* The pages stay: a wrapper that is under way in the child may still point to a file. */
void files_forget(void)
{
    naming = 0;
    table = NULL;
}
