/* From the operands of a command to an open store. */
#include <inttypes.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/number.h"
#include "import/cache.h"
#include "import/formats/format.h"
#include "store/folder.h"
#include "store/writer.h"
#include "tui/commands/command.h"
#include "tui/commands/progress_bar.h"
#include "tui/commands/stop_signals.h"
#include "views/data/rankings.h"

static volatile sig_atomic_t stop_signal;

struct open_cached_store {
    const struct store *store;
    char *path;
};

/* The stores that inputs_open() has taken from the cache, and that are still open. */
static VEC(struct open_cached_store) open_cached;

bool inputs_request(const struct arguments *arguments, size_t first, struct import_request *request,
                    struct error *error)
{
    if (arguments->operands.count <= first)
        return error_set(error, "give a trace or a store to read");
    const char *align = arguments_value(arguments, OPTION_ALIGN);
    *request = (struct import_request){
        .rank = rankings_write,
        .paths = arguments->operands.items + first,
        .path_count = arguments->operands.count - first,
        .format = arguments_value(arguments, OPTION_FORMAT),
        .executable = arguments_value(arguments, OPTION_EXE),
        .io_map = arguments_value(arguments, OPTION_IO_MAP),
        .align_start = align != NULL,
    };
    if (strcmp(request->paths[0], "-") == 0 && isatty(STDIN_FILENO))
        return error_set(error, "standard input is a terminal; pipe a trace into it");
    if (align && strcmp(align, "start") != 0)
        return error_set(error, "--align takes only \"start\", not \"%s\"", align);
    const char *jobs = arguments_value(arguments, OPTION_JOBS);
    if (jobs && (!number_parse_unsigned(slice_of(jobs), &request->jobs) || request->jobs == 0))
        return error_set(error, "--jobs takes a number from 1 on, not \"%s\"", jobs);
    const char *run = arguments_value(arguments, OPTION_RUN);
    if (run && (!number_parse_unsigned(slice_of(run), &request->run) || request->run == 0))
        return error_set(error, "--run takes a number from 1 on, not \"%s\"", run);
    if (request->format && !format_named(request->format))
        return error_set(error, "there is no format \"%s\"; `catscope --version` lists them",
                         request->format);
    return true;
}

static void note_stop_signal(int number)
{
    stop_signal = number;
}

static bool report_progress(const char *stage, uint64_t done, uint64_t total)
{
    progress_bar_show(stage, done, total);
    return stop_signal == 0;
}

progress_function inputs_begin_writing(void)
{
    stop_signals_catch(note_stop_signal);
    fatal_set_cleanup(store_writer_abandon);
    return report_progress;
}

void inputs_end_writing(void)
{
    progress_bar_clear();
    fatal_set_cleanup(NULL);
    stop_signals_release();
    if (stop_signal)
        raise(stop_signal);
}

bool inputs_import(struct import_request request, const char *store_path, bool replace,
                   struct error *error)
{
    request.progress = inputs_begin_writing();
    const bool imported = import_traces(&request, store_path, replace, error);
    inputs_end_writing();
    return imported;
}

/* Traces can be confidential, so cached and temporary stores are readable only by their owner. */
static mode_t make_files_private(void)
{
    return umask(S_IRWXG | S_IRWXO);
}

/* The store is removed as soon as it is open, and its disk space returns when it is closed. */
struct store *inputs_import_temporarily(struct import_request request, struct error *error)
{
    uint64_t unique = 0;
    getentropy(&unique, sizeof unique);
    char *name = path_join(path_scratch_folder(), label_printf("catscope-%" PRIx64, unique).text);
    /* Named as a draft, so the next import removes it if this one is killed. */
    char *path = folder_draft_path(name);

    const mode_t mask = make_files_private();
    const bool shows_bar = !request.progress;
    if (shows_bar)
        request.progress = inputs_begin_writing();
    const bool imported = import_traces(&request, path, false, error);
    struct store *store = imported ? store_open(path, error) : NULL;
    folder_remove(path);
    if (shows_bar)
        inputs_end_writing();
    umask(mask);
    free(path);
    free(name);
    return store;
}

static bool cache_is_writable(const struct cache_slot *slot)
{
    char *folder = path_parent(slot->path);
    struct error failure = {0};
    const mode_t mask = make_files_private();
    if (!file_make_folders(folder) || access(folder, W_OK) != 0) {
        error_set_errno(&failure, "cannot write to the cache %s", folder);
        tell("warning: %s; set CATSCOPE_CACHE to keep imports", failure.message);
    }
    umask(mask);
    free(folder);
    return !failure.failed;
}

static void keep_cache_within(uint64_t limit, const struct cache_slot *newest)
{
    const size_t removed = cache_trim(limit, newest);
    if (removed)
        tell("removed %s from the cache, which CATSCOPE_CACHE_LIMIT keeps within %s",
             number_counted(removed, "older store", "older stores").text, number_size(limit).text);
}

/* If the error is about the cache's folder, add how to choose another. */
static void suggest_another_cache(const struct cache_slot *slot, struct error *error)
{
    if (!strstr(error->message, path_base(slot->path)))
        return;
    const struct error cause = *error;
    *error = (struct error){0};
    error_set(error, "%s; CATSCOPE_CACHE moves the cache elsewhere", cause.message);
}

static struct store *import_into_cache(struct import_request request, const struct cache_slot *slot,
                                       struct error *error)
{
    uint64_t limit;
    if (!cache_limit(&limit, error))
        return NULL;
    request.stamp = slot->stamp;
    /* The existing store is stale or damaged, and a quota may have no room for both. */
    if (folder_is_own(slot->path))
        folder_discard(slot->path);
    progress_bar_announce(slot->path);
    const mode_t mask = make_files_private();
    const bool imported = inputs_import(request, slot->path, true, error);
    umask(mask);
    if (!imported) {
        suggest_another_cache(slot, error);
        return NULL;
    }
    tell("imported into %s (%s)", slot->path, number_size(folder_size(slot->path)).text);
    struct store *store = store_open(slot->path, &(struct error){0});
    keep_cache_within(limit, slot);
    /* Another catscope may have cleared it away already. */
    return store ? store : inputs_import_temporarily(request, error);
}

/* An import that was killed while it replaced a store may have left that under another name. */
static void recover_if_missing(const char *path)
{
    char *trimmed = path_trimmed(path);
    char *parent = path_parent(trimmed);
    if (strcmp(path, "-") != 0 && access(path, F_OK) != 0)
        folder_clear_leftovers(parent);
    free(parent);
    free(trimmed);
}

struct store *inputs_open(const struct import_request *request, struct error *error)
{
    recover_if_missing(request->paths[0]);
    if (request->path_count == 1 && store_exists(request->paths[0])) {
        if (request->format || request->executable || request->io_map || request->align_start ||
            request->run)
            tell("warning: %s is a store already, so options for importing do not apply",
                 request->paths[0]);
        return store_open(request->paths[0], error);
    }
    if (request->only_status)
        return inputs_import_temporarily(*request, error);
    struct cache_slot slot;
    const bool cacheable = cache_find_slot(request, &slot) && !request->caches;
    struct store *store = cacheable ? cache_open(&slot) : NULL;
    if (store)
        vec_push(&open_cached, (struct open_cached_store){store, alloc_string(slot.path)});
    else
        store = cacheable && cache_is_writable(&slot) ? import_into_cache(*request, &slot, error)
                                                      : inputs_import_temporarily(*request, error);
    cache_slot_free(&slot);
    return store;
}

/* The path that the cache has the store under, which the caller frees; or NULL. */
static char *forget_cached(const struct store *store)
{
    for (size_t at = 0; at < open_cached.count; at++) {
        if (open_cached.items[at].store == store) {
            char *path = open_cached.items[at].path;
            open_cached.items[at] = open_cached.items[--open_cached.count];
            return path;
        }
    }
    return NULL;
}

bool inputs_close(struct store *store, struct error *error)
{
    char *path = forget_cached(store);
    const char *damage = store && error->failed ? store_error(store) : NULL;
    const bool removed = damage && path && folder_discard(path);
    /* Any other error may be a consequence of the damage, so report that instead. */
    if (damage)
        *error = (struct error){0};
    if (removed)
        error_set(error,
                  "%s was damaged, and is now removed from the cache; run the same command again",
                  path);
    else if (damage)
        error_set(error, "%s", damage);
    free(path);
    store_close(store);
    return removed;
}

void inputs_print_warnings(const struct store *store)
{
    const struct model *model = store_model(store);
    model_each (const struct warning, warning, &model->warnings)
        tell("warning: %s", model_string(model, warning->text));
}

bool inputs_review(const char *store_path, struct label *events, struct error *error)
{
    struct store *store = store_open(store_path, error);
    if (!store)
        return false;
    inputs_print_warnings(store);
    *events = number_counted(store_model(store)->overview.events, "event", "events");
    store_close(store);
    return true;
}
