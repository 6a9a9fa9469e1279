/* Paths, and file operations that finish the whole job or say why not (through errno). */
#ifndef BASE_FILE_H
#define BASE_FILE_H

#include "base/bytes.h"

/* "folder/name", which the caller frees. */
char *path_join(const char *folder, const char *name);

/* The part of `path` after its last slash. It points into `path`. */
const char *path_base(const char *path);

/* A copy of `path` without trailing slashes, which the caller frees. */
char *path_trimmed(const char *path);

/* The folder that holds `path` ("." if it names none), which the caller frees. */
char *path_parent(const char *path);

bool path_is_folder(const char *path);

/* When it was last written, in nanoseconds of Unix time; 0 if it is missing. */
int64_t path_modified(const char *path);

/*
 * catscope's folder under the XDG base directory that `variable` names, or else under
 * `home_fallback` in the home folder. The caller frees it. NULL when there is no home either.
 */
char *path_xdg(const char *variable, const char *home_fallback);

/* $TMPDIR, or else /tmp. */
const char *path_scratch_folder(void);

/* Creates `path` and any missing parents. An existing folder is a success. */
bool file_make_folders(const char *path);

/* Opens a file under $TMPDIR that has no name, so that even a kill leaves nothing; -1 if not. */
int file_open_scratch(struct error *error);

bool file_write_all(int descriptor, struct slice data);

/* Replaces the content of `out` by `length` bytes from `offset`. A short file gives ENODATA. */
bool file_read_at(int descriptor, uint64_t offset, size_t length, struct bytes *out);

/* Replaces the content of `out` by a whole file. One of more than `limit` bytes gives EFBIG. */
bool file_read_whole(const char *path, size_t limit, struct bytes *out);

#endif
