#include "import/recorded/log/absent.h"

#include <inttypes.h>
#include <signal.h>

#include "base/number.h"
#include "base/signal_name.h"
#include "import/frames/missed_files.h"
#include "import/recorded/log/alive.h"

enum {
    /* Of the runs that ended well, only the latest have a line each. */
    NAMED_GOOD_RUNS = 10
};

/* Other runs */

/* A later value says more about a run. */
enum outcome {
    ENDED_WELL,
    EXITED_WITH_ERROR,
    TERMINATED,
    KILLED,
    FAILED,
    RUNNING
};

static enum outcome outcome_of(struct log_file *file)
{
    const bool was_alive = log_is_known_alive(file);
    log_file_read(file, LOG_UNTIL_END);
    if (file->ending == LOG_ENDING_NONE && file->host && !file->has_stopped)
        return was_alive || log_is_changing(file) ? RUNNING : KILLED;
    if (file->ending == LOG_ENDING_SIGNAL && file->status != SIGPIPE)
        return signal_is_request(file->status) ? TERMINATED : FAILED;
    if (file->ending == LOG_ENDING_ABORT)
        return FAILED;
    return file->ending == LOG_ENDING_EXIT && file->status ? EXITED_WITH_ERROR : ENDED_WELL;
}

/* Empty if all its processes ended well. */
static struct label ending_of(const struct log_run *run)
{
    enum outcome worst = ENDED_WELL;
    const struct log_file *shown = NULL;
    vec_each (struct log_file *, file, &run->files) {
        const enum outcome outcome = outcome_of(*file);
        shown = outcome > worst ? *file : shown;
        worst = MAX(worst, outcome);
    }
    if (!shown)
        return (struct label){{0}};
    if (worst == RUNNING)
        missed_files_note_volatile();
    if (worst == RUNNING || worst == KILLED)
        return label_printf(worst == RUNNING ? ", which is still running"
                                             : ", which was killed or crashed");
    if (shown->ending == LOG_ENDING_SIGNAL)
        return label_printf(", which was killed by %s", signal_name(shown->status).text);
    return label_printf(", which %s %d",
                        shown->ending == LOG_ENDING_ABORT ? "aborted with code"
                                                          : "exited with status",
                        (int)shown->status);
}

static void name_run(struct sink *sink, const struct log_run *run, const char *ending)
{
    char date[32] = "";
    struct tm parts;
    if (localtime_r(&(time_t){(time_t)(run->started / 1000000000)}, &parts))
        strftime(date, sizeof date, "%F %T", &parts);
    const char *title = run->files.items[0]->title ? run->files.items[0]->title : "";
    sink_warn(sink, "--run %" PRIu64 " opens %s%s, begun %s%s", run->number,
              *title ? "job " : "a run", title, date, ending);
}

void log_name_other_runs(struct sink *sink, const char *folder, const struct log_runs *runs)
{
    size_t logs = 0;
    uint64_t shown = 0;
    vec_each (const struct log_run, run, &runs->all) {
        logs += run->is_shown ? 0 : run->files.count;
        shown = run->is_shown ? MAX(shown, run->number) : shown;
    }
    if (runs->count < 2)
        return;
    const bool is_latest = shown == runs->count;
    sink_warn(sink,
              "%s also holds %s of %s runs; only %s is shown, which is run %" PRIu64 " of %" PRIu64,
              folder, number_counted(logs, "log", "logs").text, is_latest ? "earlier" : "other",
              is_latest ? "the latest" : "one", shown, runs->count);
    size_t unnamed = 0;
    vec_each (const struct log_run, run, &runs->all) {
        if (run->is_shown || !run->number)
            continue;
        const struct label ending = ending_of(run);
        if (ending.text[0] || run->number + NAMED_GOOD_RUNS >= runs->count)
            name_run(sink, run, ending.text);
        else
            unnamed++;
    }
    if (unnamed)
        sink_warn(sink, "the other numbers open %s that ended well",
                  number_counted(unnamed, "older run", "older runs").text);
}

/* Missing ranks */

int log_compare_ranks(const void *a, const void *b)
{
    const struct log_file *left = *(const struct log_file *const *)a;
    const struct log_file *right = *(const struct log_file *const *)b;
    return left->rank != right->rank ? COMPARE(left->rank, right->rank)
                                     : strverscmp(left->path, right->path);
}

/* Appends those ranks from `from` to before `to` that the list `chosen` has too. */
static void append_gap(struct bytes *list, uint64_t from, uint64_t to, const char *chosen)
{
    for (struct slice rest = slice_of(chosen); rest.length; slice_take_until(&rest, ',')) {
        uint64_t first = 0;
        slice_take_decimal(&rest, &first);
        uint64_t last = first;
        if (slice_take_prefix(&rest, "-"))
            slice_take_decimal(&rest, &last);
        first = MAX(first, from);
        if (first >= to || first > last)
            continue;
        bytes_printf(list, "%s%" PRIu64, list->length ? "," : "", first);
        if (MIN(last, to - 1) > first)
            bytes_printf(list, "-%" PRIu64, MIN(last, to - 1));
    }
}

void log_name_missing_ranks(struct sink *sink, struct log_run *run)
{
    uint64_t size = 0;
    const char *chosen = "0-4294967295";
    vec_each (struct log_file *, entry, &run->files) {
        const struct log_file *file = *entry;
        /* Earlier releases did not log --ranks, and it does not count an inner launcher's ranks. */
        if (file->host && (file->chosen_ranks ? file->outer_task : !file->task))
            return;
        chosen = file->chosen_ranks ? file->chosen_ranks : chosen;
        size = MAX(size, MAX(file->size, file->rank == UNKNOWN ? 0 : file->rank + 1));
    }
    vec_sort(&run->files, log_compare_ranks);
    struct bytes list = {0};
    uint64_t next = 0;
    vec_each (struct log_file *, file, &run->files) {
        if (!(*file)->host || (*file)->rank == UNKNOWN)
            continue;
        append_gap(&list, next, (*file)->rank, chosen);
        next = (*file)->rank + 1;
    }
    append_gap(&list, next, size, chosen);
    if (list.length) {
        sink_set_missing_ranks(sink, bytes_slice(&list));
        sink_warn(sink, "%s %s left no log that can be read, so all figures are of the others",
                  strpbrk(bytes_string(&list), ",-") ? "ranks" : "rank", bytes_string(&list));
    }
    bytes_free(&list);
}
