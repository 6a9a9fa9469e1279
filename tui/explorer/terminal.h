/* The terminal, through ncurses. Between open and close, no signal or fatal() leaves it garbled. */
#ifndef TUI_EXPLORER_TERMINAL_H
#define TUI_EXPLORER_TERMINAL_H

#include "keymaps/key.h"
#include "views/draw/canvas.h"

enum terminal_event {
    TERMINAL_KEY,
    TERMINAL_IDLE,    /* no key is waiting */
    TERMINAL_CHANGED, /* its size may have changed, or the wait is over */
    TERMINAL_GONE     /* it hung up, or a signal asks us to stop */
};

/* Draws on standard output. Keys come from /dev/tty if standard input is no terminal. */
bool terminal_open(struct error *error);

/* Restores the terminal. If a signal has asked us to stop, this ends the program with it. */
void terminal_close(void);

/* Lends the terminal to a program, started without a shell, until it ends. */
bool terminal_run(char *const *words, struct error *error);

/* While the mouse is captured, the terminal selects text only with Shift held. */
void terminal_take_mouse(bool taken);

int terminal_width(void);
int terminal_height(void);

/* Sends what differs from the screen; with `afresh`, everything. */
void terminal_show(const struct canvas *canvas, bool afresh);

/* Replaces the bottom line by some ASCII text, until the next terminal_show(). */
void terminal_show_notice(const char *text);

/*
 * Polled by slow work. Whether the terminal has hung up, a stop signal has arrived or, with
 * `accept_escape`, Esc was pressed. Other keys are queued for terminal_read(); an Esc drops them.
 */
bool terminal_asks_to_stop(bool accept_escape);

/*
 * Gives the next event. It sleeps for up to `patience` milliseconds, or with -1 until there is one,
 * and is idle only with 0.
 */
enum terminal_event terminal_read(int patience, key_press *key);

#endif
