/* What the files that implement the targets share. */
#ifndef TESTS_FUZZ_PARTS_H
#define TESTS_FUZZ_PARTS_H

#include "store/store.h"

#define INPUT_FILE "input"

/* targets.c */

/* Aborts unless the promise holds. */
void fuzz_require(bool holds, const char *otherwise);

/* Writes a file, and returns `name`. */
const char *fuzz_save(const char *name, struct slice data);

/* The path of a file in the repository, which the caller frees. */
char *fuzz_project_file(const char *name);

/* bundle.c */

/*
 * A bundle stands for a folder: each file follows a line `=== NAME`, where the name may have a
 * slash. The content of NAME.sql is run, and what results is the SQLite database NAME.
 */
bool fuzz_is_bundle(struct slice data);

/* Replaces `folder` by the bundle's files. Gives the first one's path, which the caller frees. */
char *fuzz_unpack_bundle(struct slice bundle, const char *folder);

/* traces.c */

/* Imports a file or a bundle. NULL recognises the format. */
void fuzz_import(const char *format, struct slice data);

/* Builds and prints every report. */
void fuzz_use_store(struct store *store);

/* store.c: reads a store as if `edits` had been made before its checksums were. */
void fuzz_store(struct slice edits);

/* parsers.c */

void fuzz_json(struct slice data);
void fuzz_keymap(struct slice data);
void fuzz_io_map(struct slice data);
void fuzz_compile_commands(struct slice data);
void fuzz_manifest(struct slice data);
void fuzz_marks(struct slice data);
void fuzz_command_line(struct slice data);
void fuzz_program(struct slice data);
void fuzz_source(struct slice data);
void fuzz_words(struct slice data);

#endif
