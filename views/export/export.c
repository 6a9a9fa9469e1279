#include "views/export/export.h"

#include <stdarg.h>

enum {
    WRITTEN_AT_ONCE = 64 * 1024
};

static void write_text(struct export_job *job)
{
    const struct slice text = bytes_slice(&job->text);
    if (store_error(job->store))
        error_set(job->error, "%s", store_error(job->store));
    if (!job->error->failed && fwrite(text.data, 1, text.length, job->out) != text.length)
        error_set_errno(job->error, "cannot write the output");
    job->text.length = 0;
}

bool export_keep_going(struct export_job *job)
{
    if (job->text.length >= WRITTEN_AT_ONCE)
        write_text(job);
    return !job->error->failed;
}

bool export_run(const struct export_format *format, struct export_job *job)
{
    format->write(job);
    write_text(job);
    return !job->error->failed;
}

void export_notice(struct export_job *job, const char *format, ...)
{
    char notice[ERROR_MESSAGE_SIZE];
    FORMAT_INTO(notice, format);
    bytes_printf(&job->notices, "%s\n", notice);
}
