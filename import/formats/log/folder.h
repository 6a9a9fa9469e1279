/* The logs in a folder. */
#ifndef IMPORT_FORMATS_LOG_FOLDER_H
#define IMPORT_FORMATS_LOG_FOLDER_H

#include "base/vec.h"

typedef VEC(char *) path_list;

/* All logs, by name. */
path_list log_folder_list(const char *folder);

/*
 * Keeps only the logs of the job that wrote last, since a job script that is run again writes to
 * the same folder. Returns how many it has dropped.
 */
size_t log_folder_keep_latest_job(path_list *paths);

void path_list_free(path_list *paths);

#endif
