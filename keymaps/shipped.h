/* The keymap files of this folder, which the Makefile builds into the program. */
#ifndef KEYMAPS_SHIPPED_H
#define KEYMAPS_SHIPPED_H

struct shipped_keymap {
    const char *name;
    const char *text;
};

/* The last has no name. */
extern const struct shipped_keymap shipped_keymaps[];

#endif
