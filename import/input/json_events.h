/*
 * Reads the long array of objects that makes up a JSON trace. Members may come in any order, so
 * each object is gathered into a format's own struct, which a table describes, and then translated.
 */
#ifndef IMPORT_INPUT_JSON_EVENTS_H
#define IMPORT_INPUT_JSON_EVENTS_H

#include "import/input/json.h"

enum json_field_type {
    FIELD_SKIPPED,
    FIELD_TEXT,      /* struct bytes: as json_text() gives it */
    FIELD_ANY,       /* struct bytes: as json_append_value() gives it */
    FIELD_ARGUMENTS, /* struct bytes: the members of an object, as in store/args.h */
    FIELD_PARSED,    /* whatever `parse` makes of a scalar */
    FIELD_NUMBER     /* likewise: 64 bits, which from 0 to 2^62 are the number times 10^`scale` */
};

struct json_field {
    const char *key;
    enum json_field_type type;
    uint32_t offset; /* in the event */
    bool (*parse)(struct slice text, void *out);
    const char *expected; /* for the error where that fails: "a whole number" */
    unsigned scale;       /* up to 3 */
};

struct json_event_format {
    size_t size;
    const struct json_field *fields; /* up to one without a key; at most one has arguments */

    /* After a fault, an event is read again this many times. */
    unsigned retries;

    /* Readies an event, which starts zeroed, for the next use. */
    void (*clear)(void *event);

    /*
     * Sees each member of a new shape before the table does, and returns whether it has consumed
     * the value. It may set `names_unescaped` for that of a FIELD_TEXT.
     */
    bool (*read_unusual)(struct json *json, struct slice key, void *event, unsigned retry);

    /* Sees the gathered event while the parser is still at its end, and may fail there. */
    void (*finish)(struct json *json, void *event, bool has_members);

    /* Releases what `read_unusual` has allocated outside the table's fields. May be NULL. */
    void (*release)(void *event);
};

/* A `parse` for a bool. */
bool json_parse_truth(struct slice text, void *out);

typedef void (*json_event_taker)(void *reader, void *event);

/*
 * Consumes an array of events. They go to `take` in order, but perhaps on another thread, so it
 * must not use the parser. Returns whether the last was whole.
 */
bool json_read_events(struct json *json, const struct json_event_format *format,
                      json_event_taker take, void *reader);

#endif
