/* The line at the bottom on which a search, a filter or a command is typed. */
#ifndef TUI_EXPLORER_PROMPT_H
#define TUI_EXPLORER_PROMPT_H

#include "base/bytes.h"
#include "keymaps/actions.h"
#include "keymaps/key.h"

/* A zeroed one is closed. */
struct prompt {
    enum action purpose; /* ACTION_NONE while it is closed */
    struct bytes text;   /* while a command is typed, only up to the cursor */
    struct bytes tail;   /* the rest of it */
    struct bytes last_command;
};

enum prompt_outcome {
    PROMPT_TYPING,
    PROMPT_ACCEPTED,
    PROMPT_CANCELLED
};

void prompt_open(struct prompt *prompt, enum action purpose, struct slice text);

/* Moves the cursor of a command to a byte of it. */
void prompt_move(struct prompt *prompt, size_t place);

void prompt_free(struct prompt *prompt);

/* Unless the user is still typing, this closes the prompt. The text stays until it opens again. */
enum prompt_outcome prompt_press(struct prompt *prompt, key_press key);

#endif
