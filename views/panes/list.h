/* Rows that scroll under a cursor, and the columns of numbers on them. */
#ifndef VIEWS_PANES_LIST_H
#define VIEWS_PANES_LIST_H

#include "keymaps/actions.h"
#include "views/draw/canvas.h"

/* Its owner sets `count`. A cursor past that is on no row. */
struct list {
    size_t count;
    size_t cursor;
    size_t top;
    int height;       /* the rows of a page */
    struct area area; /* where its rows were last drawn */
};

/* Moves the cursor, if `action` is one that does. */
bool list_move(struct list *list, enum action action);

/* Scrolls so that the rows after the cursor are in view too. */
void list_bring_forward(struct list *list);

/* Draws the cursor's mark on a row's first column, and arrows where rows are out of sight. */
void list_draw_marks(struct list *list, struct area rows);

/*
 * Scrolls no more than it must to show the cursor, draws the marks, and leaves the other columns to
 * the caller:
 *
 *     for (size_t row = list_place(list, area); list_shows(list, row); row++)
 *         draw_row(row, list_line(list, row));
 */
size_t list_place(struct list *list, struct area rows);

bool list_shows(const struct list *list, size_t row);
struct area list_line(const struct list *list, size_t row);

/* The style of a row's name: `usual`, unless the cursor is on it. */
cell_style list_style(const struct list *list, size_t row, cell_style usual);

/* Finds the row that was drawn at a place on the screen. */
bool list_row_at(const struct list *list, int x, int y, size_t *row);

/* A line that is filled from the left with columns, each aligned to the right. */
struct column_line {
    struct area area;
    int x; /* where the last column ends */
};

void put_column(struct column_line *line, int width, cell_style style, const char *text);

/* The heading of the column that sorts the rows is underlined. */
void put_heading(struct column_line *line, int width, bool sorts, const char *text);

#endif
