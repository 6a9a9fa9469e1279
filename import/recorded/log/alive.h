/* Whether the process that writes a log is still running. */
#ifndef IMPORT_RECORDED_LOG_ALIVE_H
#define IMPORT_RECORDED_LOG_ALIVE_H

#include "import/recorded/log/folder.h"

/* Asks the log's lock and this host's kernel. Call it before the log is read, or an exit may be
 * missed. */
bool log_is_known_alive(const struct log_file *file);

/*
 * For a log without an ending whose process is out of this kernel's sight: whether it has changed
 * since it was listed. That takes up to three seconds, once for all the logs of a folder.
 */
bool log_is_changing(const struct log_file *file);

/* The same at once, and less surely: whether it had changed in the seconds before it was listed. */
bool log_is_fresh(const struct log_file *file);

#endif
