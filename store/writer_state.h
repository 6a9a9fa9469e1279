/* The inside of a store_writer, private to store/. */
#ifndef STORE_WRITER_STATE_H
#define STORE_WRITER_STATE_H

#include "store/node.h"
#include "store/writer.h"

struct store_writer {
    struct model model;
    struct nodes nodes;
    struct error *error;
    char *path;
    char *draft; /* the folder in the making; NULL once published */
    bool replace;
    size_t pending_words; /* in all open series */
    struct bytes notes;   /* the chunk in the making */
    note_id first_note;   /* the id of its first byte */
};

#endif
