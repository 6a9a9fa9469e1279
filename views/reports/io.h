/* Time and bytes by file. */
#ifndef VIEWS_REPORTS_IO_H
#define VIEWS_REPORTS_IO_H

#include "views/data/query.h"

enum file_grouping {
    FILES_BY_PATH,
    FILES_BY_PATTERN, /* paths that differ only in their numbers */
    FILES_BY_FOLDER,
    FILE_GROUPING_COUNT
};

/* What --by takes, then NULL. */
extern const char *const file_grouping_names[];

struct file_row {
    const char *path;
    struct file_use all; /* with the `where` of the use that took longest */
    uint64_t longest_use;
    uint64_t processes;
    process_id slowest;
    uint64_t time_of_slowest;
    uint64_t time_of_last; /* that is `all.process` */
};

struct file_rows {
    VEC(struct file_row) rows; /* the longest time first */
    struct intern paths;
};

static inline uint64_t file_use_time(const struct file_use *use)
{
    return count_add(use->system_time, use->library_time);
}

/* Uses the query's range, its grouping, and the processes of its tracks. Free the result. */
struct file_rows io_compute(const struct model *model, const struct query *query);
void io_free(struct file_rows *files);

#endif
