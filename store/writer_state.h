/* The inside of a store_writer, private to store/. */
#ifndef STORE_WRITER_STATE_H
#define STORE_WRITER_STATE_H

#include "base/worker.h"
#include "store/pyramid.h"
#include "store/writer.h"

/* A block to add to a tree or, without items, a tree to finish and free. */
struct write_task {
    struct pyramid *pyramid;
    struct matrix items;
};

typedef VEC(struct write_task) write_task_list;

struct store_writer {
    struct model model;
    struct nodes nodes;
    struct error *error;
    char *path;
    char *draft; /* the unfinished folder; NULL once published */
    bool replace;
    size_t pending_words; /* in all open series */
    struct bytes notes;   /* the unfinished chunk */
    note_id first_note;   /* the id of its first byte */

    size_t open_series;
    write_task_list gathered;
    size_t gathered_words;
    /*
     * While there is a worker, only it may touch `nodes`, `model.series`, `given` and
     * `worker_error`.
     */
    struct worker *worker;
    write_task_list given;
    struct error worker_error;
};

#endif
