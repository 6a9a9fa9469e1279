/* What a format provides. Each exports one of these, and has a line in registry.c. */
#ifndef IMPORT_FORMATS_FORMAT_H
#define IMPORT_FORMATS_FORMAT_H

#include "import/input/input.h"
#include "import/sink/sink.h"

enum confidence {
    NO_MATCH,
    POSSIBLE, /* chosen if no other format matches, for its more useful errors */
    LIKELY,
    CERTAIN
};

/* Which of several readers of one input this is. A count of 0 means that there is only one. */
struct share {
    unsigned index;
    unsigned count;
};

/* Which of `count` readers takes item number `place` of `total`. */
static inline unsigned share_of_place(unsigned count, uint64_t place, uint64_t total)
{
    return (unsigned)((long double)place * count / (long double)total);
}

/* The import of one input. */
struct reading {
    struct input *input; /* with its name, and the error that a format sets */
    struct sink *sink;
    const char *path;       /* "-" for standard input */
    const char *folder;     /* if the user named one, for which find_in_folder() gave `path` */
    bool format_is_named;   /* by --format, which settles what is ambiguous */
    const char *executable; /* from --exe, or NULL */
    uint64_t run;           /* from --run, or 0 */
    bool only_status;       /* as in struct import_request */
    const struct cache_request *caches; /* to simulate, or NULL */
    progress_function progress;
    struct share share; /* only for a format that is divisible */
};

struct format {
    const char *name; /* for --format and the summary, so never renamed */
    const char *description;

    /* Rates the first 64 KiB or more, decompressed, or all there is. A NUL follows `head`. */
    enum confidence (*probe)(struct slice head);

    /* Translates the whole input. On failure it sets the input's error and returns false. */
    bool (*read)(const struct reading *reading);

    /* Optional. The file that stands for the archive in `folder`, or NULL. The caller frees it. */
    char *(*find_in_folder)(const char *folder);

    /* Several readers can share an input. Each reads whole processes. */
    bool is_divisible;

    /* Each of those readers defines only the processes that it reads, and not all. */
    bool divides_processes;
};

/* The repairs that several formats make. */
extern const struct repair_kind unknown_event_repair;
extern const struct repair_kind unparsed_line_repair;

/* Records that the trace is truncated at the input's current line, and warns once. */
void reading_note_cut(const struct reading *reading);

/* Counts the records of a table that the format does not read, and names it in a warning. */
void reading_note_unread(const struct reading *reading, struct slice table, uint64_t records);

/* The formats in order, then NULL. */
const struct format *format_at(size_t index);

/* The format of that name, or NULL. */
const struct format *format_named(const char *name);

/* The format that `head` is most like, or NULL. */
const struct format *format_of(struct slice head);

#endif
