/*
 * The files in which an import looked for names in vain. A cached store is out of date once one of
 * them has changed. A list has a line for each: a hash of its size and dates, and its path.
 */
#ifndef IMPORT_FRAMES_MISSED_FILES_H
#define IMPORT_FRAMES_MISSED_FILES_H

#include "base/bytes.h"

void missed_files_note(const char *path);

/* Notes that the import found something which may change while no file does. */
void missed_files_note_volatile(void);

/* Appends what this process has noted to `list`, and forgets it. */
void missed_files_take(struct bytes *list);

bool missed_files_are_unchanged(struct slice list);

#endif
