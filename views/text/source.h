/* The source file of a site, with what the trace says of each line. */
#ifndef VIEWS_TEXT_SOURCE_H
#define VIEWS_TEXT_SOURCE_H

#include "store/store.h"
#include "views/draw/canvas.h"

/* Where to look for files that the trace names. All of it is borrowed. */
struct source_paths {
    const char *const *maps; /* each "FROM=TO" */
    size_t map_count;
    const char *const *folders;
    size_t folder_count;
};

struct source_row {
    struct slice text;
    uint64_t time; /* inclusive, of the line or of the scopes that start on it */
    uint64_t self; /* this and the next only where time is sampled */
    const char *function;
    bool is_estimate;
    uint64_t accesses;
    uint64_t allocated;
    site_id arm; /* of the line's first branch: the arm that is shown, or 0 */
    double share;
};

/* Set `store` and `paths`, and leave the rest zeroed. */
struct source_view {
    struct store *store;
    struct source_paths paths;
    string_id file;
    uint32_t line;
    int scrolled; /* lines from where the selection puts it */
    char *path;   /* absolute; NULL if the file was not found */
    bool has_branches;
    struct bytes text;
    VEC(struct source_row) rows;
};

/* Goes to a site, reading its file unless that is loaded. Returns whether it was found. */
bool source_follow(struct source_view *source, site_id site);

/* Why source_follow() failed. */
void source_append_problem(const struct source_view *source, struct bytes *out);

void source_draw(struct source_view *source, struct area area);

/* Releases the file, so that the next source_follow() reads it afresh. */
void source_forget(struct source_view *source);

#endif
