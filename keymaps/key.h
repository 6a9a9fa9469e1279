/* Keys, independent of the terminal, and their names in keymap files: j, <Enter>, <C-n>, <M-v>. */
#ifndef KEYMAPS_KEY_H
#define KEYMAPS_KEY_H

#include "base/number.h"

/* A byte as typed, or one of the values below; with PRESS_META if Alt was held. */
typedef uint32_t key_press;

enum {
    PRESS_TAB = '\t',
    PRESS_ENTER = '\r',
    PRESS_ESCAPE = 0x1b,
    PRESS_BACKSPACE = 0x7f,
    PRESS_UP = 0x100,
    PRESS_DOWN,
    PRESS_LEFT,
    PRESS_RIGHT,
    PRESS_SHIFT_LEFT,
    PRESS_SHIFT_RIGHT,
    PRESS_PAGE_UP,
    PRESS_PAGE_DOWN,
    PRESS_HOME,
    PRESS_END,
    PRESS_DELETE,
    PRESS_BACK_TAB,
    PRESS_F1, /* the other function keys follow it */
    PRESS_F12 = PRESS_F1 + 11,
    PRESS_META = 0x1000,
    PRESS_CLICK = 0x2000, /* with its column and row in the bits above */
    CLICK_COLUMN_SHIFT = 14,
    CLICK_ROW_SHIFT = 24
};

/* Columns and rows count from 0, and are clamped to the largest that fits. */
key_press key_click(uint64_t column, uint64_t row);
int key_click_column(key_press click);
int key_click_row(key_press click);

#define PRESS_CONTROL(letter) ((letter)&0x1f)

/* Consumes one key from a non-empty slice. A '<' that starts no known name is that key itself. */
key_press key_take(struct slice *rest);

/* The name for people, without angle brackets. */
struct label key_label(key_press key);

#endif
