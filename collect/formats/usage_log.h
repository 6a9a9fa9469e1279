/*
 * The records on the use of files and processors, in any mode. All are in the process's stream.
 * Totals count from the start of the run, and are logged again when they have changed.
 */
#ifndef COLLECT_FORMATS_USAGE_LOG_H
#define COLLECT_FORMATS_USAGE_LOG_H

#include "collect/formats/log.h"

enum usage_log_kind {
    LOG_FILE = LOG_FIRST_OF_USAGE, /* id, from 1 on; text: its path, or a pattern for several */
    LOG_FILE_TOTAL,                /* enum log_file_field */
    LOG_CORES,                     /* thread's number; text: those that it may run on, "0-3,8" */
    /* thread's number, its start, its end or 0, time running[, time ready, and of the first, the
       time that its samples found outside timed calls] */
    LOG_PROCESSOR_TOTAL
};

enum log_file_field {
    LOG_FILE_CALLS,
    LOG_FILE_OPENS,
    LOG_FILE_STATS,
    LOG_FILE_READ_BYTES,
    LOG_FILE_WRITTEN_BYTES,
    LOG_FILE_SYSTEM_TIME,
    LOG_FILE_LIBRARY_TIME,
    LOG_FILE_TOTAL_COUNT,

    LOG_FILE_ID = LOG_FILE_TOTAL_COUNT,
    LOG_FILE_STREAM, /* these two are of the longest call */
    LOG_FILE_FRAME,
    LOG_FILE_LAST_AGO,  /* how long before the record the last call ended */
    LOG_FILE_FIRST_AGO, /* the same for the start of the first since the last record, or 0 */
    LOG_FILE_FIELD_COUNT
};

#endif
