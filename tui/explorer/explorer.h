/* The explorer: keys in, a canvas out. It uses no terminal, so scripts and tests can drive it. */
#ifndef TUI_EXPLORER_EXPLORER_H
#define TUI_EXPLORER_EXPLORER_H

#include "keymaps/keymap.h"
#include "tui/explorer/pager.h"
#include "tui/explorer/prompt.h"
#include "tui/explorer/view_state.h"
#include "views/text/source.h"

enum {
    MAX_PANES = PANE_ACTION_COUNT,
    /* The title, and under the pane a rule, two lines on the selection, and the key bar. */
    FRAME_ROWS = 5
};

/* A request from the explorer to its main loop, which clears it. */
enum request {
    REQUEST_NOTHING,
    REQUEST_REDRAW,
    REQUEST_EDITOR, /* on `source.path`, at `source.line` */
    REQUEST_MOUSE,  /* as `mouse_released` says */
    REQUEST_QUIT
};

struct explorer {
    struct view view;
    const struct keymap *keymap;
    struct pane panes[MAX_PANES]; /* those that apply; each is opened when it is first shown */
    size_t pane_count;
    struct pane *active;
    struct pane *beside; /* the other half of a split, or NULL */
    bool active_is_second;
    bool source_shown;
    struct source_view source;
    VEC(struct view_state) jump_list; /* where jumps came from, the latest last */
    enum action awaiting_mark;        /* the action that the next key names a mark for */
    bool mouse_released;
    enum action lacked_pane; /* the last that was asked for and does not apply */
    bool is_reload_wanted;   /* likewise, a redraw; both are for tui/commands/follow.c to clear */

    /* As last drawn. */
    int height;
    struct area tabs[MAX_PANES];
    struct area active_area;
    struct area beside_area;
    struct prompt prompt;
    struct pager pager;
    struct bytes search;
    enum request request;
};

/* Everything here is borrowed until the explorer is closed. */
struct explorer_setup {
    struct store *store;
    struct store *baseline; /* or NULL */
    struct comparison comparison;
    struct latencies latencies;
    const struct keymap *keymap;
    struct source_paths source_paths;
    bool utf8;
    bool is_following;
    int height;
};

/* The explorer must not move afterwards. */
void explorer_open(struct explorer *explorer, const struct explorer_setup *setup);
void explorer_close(struct explorer *explorer);

/* Goes on with a later store of the same job, in the same pane and on the same thread. */
void explorer_replace_store(struct explorer *explorer, struct store *store);

void explorer_press(struct explorer *explorer, key_press key);

void explorer_act(struct explorer *explorer, enum action action);

/* navigation.c */

/* The pane that an action shows, or NULL if it does not apply. */
struct pane *explorer_pane(struct explorer *explorer, enum action action);

/* The pane of the tab after the active one, or before it. */
struct pane *explorer_next_pane(struct explorer *explorer, bool forward);

/* Makes a pane the active one, on the shared selection. */
void explorer_show(struct explorer *explorer, struct pane *pane);

void explorer_toggle_split(struct explorer *explorer);

/* Brings the other half of a split, if any, to the shared selection. */
void explorer_update_beside(struct explorer *explorer);

struct view_state explorer_view_state(const struct explorer *explorer);

/* Adds `from` to the jump list, unless the view has not changed. */
void explorer_note_jump(struct explorer *explorer, const struct view_state *from);
void explorer_go_to_previous(struct explorer *explorer);

/* Sets, or goes to, the mark that `key` names. */
void explorer_use_mark(struct explorer *explorer, enum action action, key_press key);

/*
 * Ends a piece of work on the stores. If it was cancelled, this drops its partial results, restores
 * the view `began`, and returns true.
 */
bool explorer_end_work(struct explorer *explorer, const struct view_state *began);

void explorer_click(struct explorer *explorer, int x, int y);

/* prompt_commands.c */
void explorer_run_command(struct explorer *explorer, const char *text);
void explorer_complete_command(struct explorer *explorer);

/* layout.c */
void explorer_draw(struct explorer *explorer, struct area screen);

/* The keys of an entry of the active pane's key bar: "+ -". */
struct label explorer_hint_keys(const struct explorer *explorer, const struct key_hint *hint);

/* help.c: appends the help, which is made from the keymap. */
void explorer_append_help(const struct explorer *explorer, struct bytes *out);

#endif
