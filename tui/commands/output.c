#include "tui/commands/output.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "store/folder.h"
#include "store/store.h"
#include "tui/commands/stop_signals.h"

static const char *volatile open_draft;

static void remove_draft(void)
{
    if (open_draft)
        unlink(open_draft);
}

static void remove_draft_and_stop(int number)
{
    remove_draft();
    signal(number, SIG_DFL);
    raise(number);
}

static void guard_draft(const char *draft)
{
    open_draft = draft;
    fatal_set_cleanup(remove_draft);
    stop_signals_catch(remove_draft_and_stop);
}

static void drop_draft(struct output *output)
{
    remove_draft();
    open_draft = NULL;
    fatal_set_cleanup(NULL);
    stop_signals_release();
    free(output->draft);
    output->draft = NULL;
}

/* Writing to a pipe or to /dev/null replaces nothing, while renaming over it would. */
static bool is_stream(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode));
}

bool output_check(const struct output *output, struct error *error)
{
    const char *path = output->path;
    if (!path || is_stream(path))
        return true;
    char *parent = path_parent(path);
    const bool within_store = store_exists(parent);
    free(parent);
    if (within_store)
        return error_set(error, "%s would lie inside a store; choose another name", path);

    struct stat status;
    if (lstat(path, &status) != 0)
        return errno == ENOENT || error_set_errno(error, "cannot create %s", path);
    if (!S_ISREG(status.st_mode))
        return error_set(error, "%s exists and is %s; choose another name", path,
                         store_exists(path) ? "a store" : "not a regular file");
    return output->replace || error_set(error, "%s exists; give --force to replace it", path);
}

static FILE *open_draft_for(struct output *output)
{
    output->draft = folder_claim_draft(output->path);
    guard_draft(output->draft);
    return fopen(output->draft, "wxe");
}

bool output_open(struct output *output, struct error *error)
{
    if (!output->path)
        output->file = stdout;
    else if (output_check(output, error))
        output->file = is_stream(output->path) ? fopen(output->path, "we") : open_draft_for(output);
    if (output->file)
        return true;
    error_set_errno(error, "cannot create %s", output->path);
    if (output->draft)
        drop_draft(output);
    return false;
}

/* link() fails if the name was taken meanwhile. Some file systems have no hard links. */
static void publish(const struct output *output, struct error *error)
{
    if (!output->replace && link(output->draft, output->path) == 0)
        return;
    if (output_check(output, error) && rename(output->draft, output->path) != 0)
        error_set_errno(error, "cannot create %s", output->path);
}

bool output_close(struct output *output, struct error *error)
{
    if (!output->path)
        return !error->failed;
    if (fflush(output->file) != 0 || (output->draft && fsync(fileno(output->file)) != 0))
        error_set_errno(error, "cannot write %s", output->path);
    if (fclose(output->file) != 0)
        error_set_errno(error, "cannot write %s", output->path);
    if (output->draft && !error->failed)
        publish(output, error);
    if (output->draft)
        drop_draft(output);
    return !error->failed;
}
