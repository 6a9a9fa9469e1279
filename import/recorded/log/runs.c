#include "import/recorded/log/runs.h"

#include "base/alloc.h"
#include "base/file.h"
#include "base/map.h"

enum {
    /* Logs of earlier releases have no task. Each job counts as one, launched by those without. */
    OLD_TASK_WITHOUT_JOB = 1
};

struct task {
    uint64_t id;
    uint64_t outer;
    uint64_t job;
    uint64_t rank; /* may be UNKNOWN */
    uint64_t size;
    uint64_t started;
    uint64_t last;
    bool starts_run;
    size_t run;
};

struct grouping {
    VEC(struct task) tasks;
    struct map place_of_task; /* + 1 */
    struct log_runs runs;
};

static uint64_t task_id_of(const struct log_file *file)
{
    return file->task ? file->task : MAX(file->job, OLD_TASK_WITHOUT_JOB);
}

static struct task *task_with(const struct grouping *grouping, uint64_t id)
{
    const size_t place = map_get(&grouping->place_of_task, id);
    return place ? &grouping->tasks.items[place - 1] : NULL;
}

/* MPI may say the rank and size that the launcher did not. Without those, lifetimes decide. */
static void read_further(log_files *files)
{
    bool several = false;
    vec_each (const struct log_file, file, files)
        several = several || file->task != files->items[0].task;
    vec_each (struct log_file, file, files)
        if (file->task && !file->size && (several || file->rank != UNKNOWN))
            log_file_read(file, LOG_UNTIL_SIZE);
}

static void add_to_task(struct grouping *grouping, const struct log_file *file)
{
    const uint64_t id = task_id_of(file);
    if (!task_with(grouping, id)) {
        vec_push(&grouping->tasks,
                 (struct task){.id = id, .job = file->job, .rank = UNKNOWN, .started = UINT64_MAX});
        map_set(&grouping->place_of_task, id, grouping->tasks.count);
    }
    struct task *task = task_with(grouping, id);
    task->outer =
        MAX(task->outer, !file->task && file->job ? OLD_TASK_WITHOUT_JOB : file->outer_task);
    task->rank = file->task ? MIN(task->rank, file->rank) : UNKNOWN;
    task->size = MAX(task->size, file->size);
    task->started = MIN(task->started, file->started);
    task->last = MAX(task->last, file->last);
}

static int compare_launches(const struct task *left, const struct task *right)
{
    return left->job != right->job ? COMPARE(left->job, right->job)
                                   : COMPARE(left->outer != 0, right->outer != 0);
}

static int compare_tasks(const void *a, const void *b)
{
    const struct task *left = a;
    const struct task *right = b;
    const int order = compare_launches(left, right);
    if (order)
        return order;
    return left->started != right->started ? COMPARE(left->started, right->started)
                                           : COMPARE(left->id, right->id);
}

/* The task after `from` and up to `to` that starts after the longest pause. */
static size_t after_longest_pause(const struct task *tasks, size_t from, size_t to)
{
    size_t best = to;
    for (size_t at = from + 1; at < to; at++)
        if (tasks[at].started - tasks[at - 1].started >
            tasks[best].started - tasks[best - 1].started)
            best = at;
    return best;
}

/* Under one job name, a run ends where a rank comes again; or without ranks, where all have ended.
 */
static void mark_starts(struct task *tasks, size_t count)
{
    struct map place_of_rank = {0}; /* + 1 */
    size_t first = 0;
    uint64_t last = 0;
    for (size_t at = 0; at < count; at++) {
        const struct task *task = &tasks[at];
        const size_t twin = task->rank == UNKNOWN ? 0 : map_get(&place_of_rank, task->rank);
        const bool lacks_rank = task->rank == UNKNOWN || tasks[first].rank == UNKNOWN;
        if (compare_launches(task, &tasks[first]) != 0 || (lacks_rank && task->started > last))
            first = at;
        else if (twin > first)
            first = at - first == tasks[first].size ? at : after_longest_pause(tasks, twin - 1, at);
        tasks[first].starts_run = true;
        last = first == at ? task->last : MAX(last, task->last);
        if (task->rank != UNKNOWN)
            map_set(&place_of_rank, task->rank, at + 1);
    }
    map_free(&place_of_rank);
}

static void form_runs(struct grouping *grouping)
{
    struct log_runs *runs = &grouping->runs;
    vec_sort(&grouping->tasks, compare_tasks);
    mark_starts(grouping->tasks.items, grouping->tasks.count);
    vec_each (struct task, task, &grouping->tasks) {
        if (task->starts_run)
            vec_push(&runs->all, (struct log_run){.started = task->started, .number = UNKNOWN});
        vec_last(&runs->all)->task_count++;
        task->run = runs->all.count - 1;
        map_set(&grouping->place_of_task, task->id, (size_t)(task - grouping->tasks.items) + 1);
    }
}

static struct log_run *run_of(const struct grouping *grouping, uint64_t task_id)
{
    const struct task *task = task_with(grouping, task_id);
    return task ? &grouping->runs.all.items[task->run] : NULL;
}

static int compare_starts(const void *a, const void *b)
{
    return COMPARE(((const struct log_run *)a)->started, ((const struct log_run *)b)->started);
}

static int compare_starts_of_pointers(const void *a, const void *b)
{
    return compare_starts(*(struct log_run *const *)a, *(struct log_run *const *)b);
}

/* Returns the wanted run, or NULL. */
static struct log_run *number_runs(struct grouping *grouping, uint64_t wanted)
{
    vec_each (const struct task, task, &grouping->tasks) {
        struct log_run *outer = run_of(grouping, task->outer);
        if (outer && outer->started < task->started && outer != run_of(grouping, task->id))
            outer->number = 0;
    }
    VEC(struct log_run *) numbered = {0};
    vec_each (struct log_run, run, &grouping->runs.all)
        if (run->number)
            vec_push(&numbered, run);
    vec_sort(&numbered, compare_starts_of_pointers);
    struct log_run *found = NULL;
    vec_each (struct log_run *, run, &numbered) {
        (*run)->number = ++grouping->runs.count;
        found = wanted == 0 || wanted == (*run)->number ? *run : found;
    }
    vec_free(&numbered);
    return found;
}

/* The ranks are those of the launch with most tasks: torchrun's workers, and not its agents. */
static void show_with_outer_runs(const struct grouping *grouping, struct log_run *wanted)
{
    struct log_run *widest = wanted;
    wanted->is_shown = true;
    for (bool grew = true; grew;) {
        grew = false;
        vec_each (const struct task, task, &grouping->tasks) {
            struct log_run *outer = run_of(grouping, task->outer);
            if (!outer || outer->is_shown || !run_of(grouping, task->id)->is_shown)
                continue;
            outer->is_shown = grew = true;
            widest = outer->task_count > widest->task_count ? outer : widest;
        }
    }
    widest->has_the_ranks = true;
}

/* What is left to tell a log by is its name: "job-77.rank-3.node12.4711". */
static struct log_run *run_of_unreadable(const struct grouping *grouping, struct log_file *file)
{
    const char *name = path_base(file->path);
    const char *word = strstr(name, "rank-");
    if (!word)
        return NULL;
    struct slice number = slice_of(word + strlen("rank-"));
    if (!slice_take_decimal(&number, &file->rank) || file->rank >= UINT32_MAX)
        file->rank = UNKNOWN;
    struct log_run *found = NULL;
    vec_each (struct log_run, run, &grouping->runs.all) {
        const char *other = path_base(run->files.items[0]->path);
        if (strncmp(other, name, (size_t)(word - name) + strlen("rank-")) == 0 &&
            (!found || run->started > found->started))
            found = run;
    }
    return found;
}

struct log_runs log_runs_find(log_files *files, uint64_t wanted)
{
    struct grouping grouping = {0};
    read_further(files);
    vec_each (const struct log_file, file, files)
        if (file->host)
            add_to_task(&grouping, file);
    form_runs(&grouping);
    struct log_run *chosen = number_runs(&grouping, wanted);
    if (chosen)
        show_with_outer_runs(&grouping, chosen);

    vec_each (struct log_file, file, files)
        if (file->host)
            vec_push(&run_of(&grouping, task_id_of(file))->files, file);
    struct log_run strays = {.is_shown = true};
    vec_each (struct log_file, file, files) {
        struct log_run *run = file->host ? NULL : run_of_unreadable(&grouping, file);
        if (!file->host)
            vec_push(&(run ? run : &strays)->files, file);
    }
    vec_push(&grouping.runs.all, strays);
    vec_sort(&grouping.runs.all, compare_starts);
    vec_free(&grouping.tasks);
    map_free(&grouping.place_of_task);
    return grouping.runs;
}

void log_runs_free(struct log_runs *runs)
{
    vec_each (struct log_run, run, &runs->all)
        vec_free(&run->files);
    vec_free(&runs->all);
}

uint64_t log_runs_count(const char *folder)
{
    log_files files = log_folder_list(folder);
    struct log_runs runs = log_runs_find(&files, 0);
    log_runs_free(&runs);
    log_files_free(&files);
    return runs.count;
}
