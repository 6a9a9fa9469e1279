/* Turns the running totals of files and processors into uses, each of one interval. */
#include "import/sink/usage.h"

#include "base/alloc.h"
#include "collect/formats/usage_log.h"
#include "import/recorded/log/reader.h"

enum {
    /* A use grows until it is this part of the run so far, so that a long run has few. */
    INTERVALS_IN_A_RUN = 16,
    MOST_THREADS = 1 << 20
};

/* Times here are the log's. */
struct logged_file {
    uint64_t stated[LOG_FILE_FIELD_COUNT];
    uint64_t last;
    string_id path;
};

struct logged_account {
    track_id track;
    string_id cores;
    uint64_t running;
    uint64_t ready;
    uint64_t working;
    uint64_t last;
    size_t use; /* its latest, + 1 */
};

/* The tracks and frames that a record names may be defined after it, so the uses wait. */
struct log_usage {
    VEC(struct logged_file) files;            /* by id - 1 */
    VEC(struct logged_account) accounts;      /* by the thread's number */
    VEC(struct file_use) file_uses;           /* with the file's id for a path */
    struct map use_of_file;                   /* its latest, + 1 */
    VEC(struct processor_use) processor_uses; /* with the thread's number for a track */
};

static struct log_usage *usage_of(struct log_process *process)
{
    if (!process->usage)
        process->usage = NEW(struct log_usage);
    return process->usage;
}

static struct logged_account *account_of(struct log_usage *usage, uint64_t number)
{
    vec_extend(&usage->accounts, number + 1);
    return &usage->accounts.items[number];
}

void log_usage_note_thread(struct log_process *process, uint64_t number, track_id track)
{
    if (number < MOST_THREADS)
        account_of(usage_of(process), number)->track = track;
}

static bool may_grow(const struct log_process *process, uint64_t start, uint64_t end)
{
    return end - MIN(end, start) < (end - MIN(end, process->started)) / INTERVALS_IN_A_RUN;
}

/* Adds what `stated` has beyond `*known` to `*sum`. A record may repeat an earlier one. */
static bool add_growth(uint64_t *sum, uint64_t *known, uint64_t stated)
{
    if (stated <= *known)
        return false;
    *sum = count_add(*sum, stated - *known);
    *known = stated;
    return true;
}

static bool take_file_total(struct log_process *process, const struct log_record *record)
{
    struct log_usage *usage = process->usage;
    const uint64_t *fields = record->fields;
    const uint64_t id = fields[LOG_FILE_ID];
    if (id == 0 || id > usage->files.count)
        return false;
    struct logged_file *file = &usage->files.items[id - 1];
    const uint64_t end =
        MAX(record->time - MIN(record->time, fields[LOG_FILE_LAST_AGO]), file->last);
    const uint64_t first = fields[LOG_FILE_FIRST_AGO]
                               ? record->time - MIN(record->time, fields[LOG_FILE_FIRST_AGO])
                               : process->started;
    const size_t latest = map_get(&usage->use_of_file, id);
    const bool grows = latest && may_grow(process, usage->file_uses.items[latest - 1].start, end);
    struct file_use use = grows ? usage->file_uses.items[latest - 1]
                                : (struct file_use){process->id, (string_id)id,
                                                    .start = MIN(MAX(first, file->last), end)};
    uint64_t *const sums[LOG_FILE_TOTAL_COUNT] = {
        &use.calls,         &use.opens,       &use.stats,       &use.read_bytes,
        &use.written_bytes, &use.system_time, &use.library_time};
    bool has_news = false;
    for (size_t at = 0; at < LOG_FILE_TOTAL_COUNT; at++)
        has_news |= add_growth(sums[at], &file->stated[at], fields[at]);
    if (!has_news)
        return true;
    file->stated[LOG_FILE_STREAM] = fields[LOG_FILE_STREAM];
    file->stated[LOG_FILE_FRAME] = fields[LOG_FILE_FRAME];
    file->last = use.end = end;
    if (grows) {
        usage->file_uses.items[latest - 1] = use;
    } else {
        vec_push(&usage->file_uses, use);
        map_set(&usage->use_of_file, id, usage->file_uses.count);
    }
    return true;
}

static void take_processor_total(struct log_process *process, const struct log_record *record)
{
    struct log_usage *usage = process->usage;
    const uint64_t *fields = record->fields;
    struct logged_account *account = account_of(usage, fields[0]);
    if (fields[3] <= account->running && fields[4] <= account->ready)
        return;
    const uint64_t start = MIN(MAX(account->last, fields[1]), record->time);
    account->last = MAX(start, fields[2] ? MIN(fields[2], record->time) : record->time);
    const struct processor_use *latest =
        account->use ? &usage->processor_uses.items[account->use - 1] : NULL;
    if (!latest || latest->cores != account->cores ||
        !may_grow(process, latest->start, account->last)) {
        vec_push(&usage->processor_uses,
                 (struct processor_use){(track_id)fields[0], account->cores, start,
                                        .ready = record->field_count > 4 ? 0 : UNKNOWN});
        account->use = usage->processor_uses.count;
    }
    struct processor_use *use = &usage->processor_uses.items[account->use - 1];
    use->end = account->last;
    add_growth(&use->running, &account->running, fields[3]);
    add_growth(&use->ready, &account->ready, fields[4]);
    add_growth(&use->working, &account->working, fields[5]);
}

bool log_usage_take(struct log_process *process, const struct log_record *record)
{
    struct log_usage *usage = usage_of(process);
    const enum usage_log_kind kind = (enum usage_log_kind)record->kind;
    if ((kind == LOG_CORES || kind == LOG_PROCESSOR_TOTAL) && record->fields[0] >= MOST_THREADS)
        return false;
    switch (kind) {
    case LOG_FILE:
        vec_push(&usage->files,
                 (struct logged_file){.path = sink_string(process->sink, record->text)});
        return record->fields[0] == usage->files.count;
    case LOG_FILE_TOTAL:
        return take_file_total(process, record);
    case LOG_CORES:
        account_of(usage, record->fields[0])->cores = sink_string(process->sink, record->text);
        return true;
    case LOG_PROCESSOR_TOTAL:
        take_processor_total(process, record);
        return true;
    default:
        return true;
    }
}

static struct code_location place_of(const struct log_process *process,
                                     const struct logged_file *file)
{
    const size_t number = map_get(&process->thread_of_stream, file->stated[LOG_FILE_STREAM]);
    const struct log_thread *thread = number ? &process->threads.items[number - 1] : NULL;
    uint32_t node;
    return thread && log_stacks_node(thread, file->stated[LOG_FILE_FRAME], &node) && node
               ? log_location_of(thread, &thread->nodes.items[node])
               : (struct code_location){0};
}

static void pass_to_sink(struct log_process *process)
{
    struct log_usage *usage = process->usage;
    vec_each (struct file_use, use, &usage->file_uses) {
        const struct logged_file *file = &usage->files.items[use->path - 1];
        use->path = file->path;
        use->where = place_of(process, file);
        use->start = (uint64_t)log_moment(process, NULL, use->start).time;
        use->end = (uint64_t)log_moment(process, NULL, use->end).time;
        sink_file_use(process->sink, *use);
    }
    vec_each (struct processor_use, use, &usage->processor_uses) {
        use->track = usage->accounts.items[use->track].track;
        use->start = (uint64_t)log_moment(process, NULL, use->start).time;
        use->end = (uint64_t)log_moment(process, NULL, use->end).time;
        if (use->track)
            sink_processor_use(process->sink, *use);
    }
}

void log_usage_finish(struct log_process *process)
{
    struct log_usage *usage = process->usage;
    if (!usage)
        return;
    if (sink_source(process->sink)->clock == CLOCK_NS)
        pass_to_sink(process);
    vec_free(&usage->files);
    vec_free(&usage->accounts);
    vec_free(&usage->file_uses);
    vec_free(&usage->processor_uses);
    map_free(&usage->use_of_file);
    free(usage);
}
