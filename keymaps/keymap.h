/* Which key does what. catscope-keymap(5) describes the files. */
#ifndef KEYMAPS_KEYMAP_H
#define KEYMAPS_KEYMAP_H

#include "base/bytes.h"
#include "base/vec.h"
#include "keymaps/actions.h"
#include "keymaps/key.h"

struct binding {
    enum action pane; /* the action that shows the pane where it applies; ACTION_NONE for all */
    key_press key;
    enum action action;
};

/* A zeroed one is empty. */
struct keymap {
    VEC(struct binding) bindings; /* the latest file's first, so that hints show its keys */
    struct bytes warnings;        /* a line for each invalid line of a file */
};

/*
 * Loads the default keymap, then the user's file if there is one, then `choice`: the name of a
 * shipped keymap, a path, or NULL. Fails only if `choice` cannot be read.
 */
bool keymap_load(struct keymap *keymap, const char *choice, struct error *error);

/* Adds the bindings in `text` to those that are there. `name` is for warnings. */
void keymap_parse(struct keymap *keymap, const char *name, struct slice text);

/* What a key does in a pane: its own binding, else the global one, else ACTION_NONE. */
enum action keymap_action(const struct keymap *keymap, enum action pane, key_press key);

/* Up to `most` keys that do `action` in a pane, separated by spaces. Empty if there are none. */
struct label keymap_keys(const struct keymap *keymap, enum action pane, enum action action,
                         size_t most);

void keymap_free(struct keymap *keymap);

#endif
