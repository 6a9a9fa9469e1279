/* A job as it is now, or as it was when it was killed: its ranks, grouped by where they are. */
#ifndef VIEWS_NOW_NOW_H
#define VIEWS_NOW_NOW_H

#include "views/data/query.h"
#include "views/draw/canvas.h"
#include "views/now/waits.h"

struct now_row {
    VEC(process_id) members;          /* by rank */
    const struct thread_state *state; /* of the first; NULL if they have exited, or are not known */
    const char *peers; /* "from 4, tag 77", "without 3-4"; empty if the members' differ */
    uint64_t peer;     /* these two are UNKNOWN unless there is one for all */
    uint64_t tag;
    const rank_list *absentees; /* of their collective; NULL likewise */
    uint64_t lasted;            /* the most of any member, as is the next */
    uint64_t resident;
    bool is_stuck; /* all are */
    bool has_died; /* and others run on */
    int urgency;
};

struct now {
    const struct model *model;
    struct waits waits;
    VEC(struct now_row) rows; /* those that hold the others up come first */
    struct intern texts;
    struct bytes heading; /* lines: how the job is, any deadlock, and its memory */
};

/* Uses the query's tracks. Where there are ranks, other processes need `all`. Free the result. */
struct now now_compute(const struct model *model, const struct query *query);
void now_free(struct now *now);

/* "from 4, tag 77", or nothing. */
void now_append_peers(const struct now *now, process_id process, struct bytes *out);

/* text.c */

/* "850 ms", "41 min", "3 h 12 min". */
struct label label_age(uint64_t nanoseconds);

void now_append_heading(struct now *now);

/* Appends "0-2,5-511", or the names of processes. It is cut after `most` ranges or names. */
void now_append_members(const struct model *model, const struct now_row *row, size_t most,
                        struct bytes *out);

/* Appends "MPI_Recv from 4, tag 77", "own code" or "exited". */
void now_append_activity(const struct model *model, const struct now_row *row, struct bytes *out);

/* Where the columns of the table end. */
struct now_columns {
    int members;
    int lasted;
    int resident;
    int activity;
    int function;
};

/* Fits the table's columns into an area, and draws their headings. */
struct now_columns now_draw_columns(const struct now *now, struct area line);
void now_draw_row(const struct now *now, const struct now_columns *columns,
                  const struct now_row *row, struct area line, cell_style members_style);

#endif
