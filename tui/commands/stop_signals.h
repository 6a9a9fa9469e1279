/* The signals by which a user, a batch system or a dropped connection ends a command. */
#ifndef TUI_COMMANDS_STOP_SIGNALS_H
#define TUI_COMMANDS_STOP_SIGNALS_H

/*
 * Installs `handler`, except for ignored signals, as under nohup. They interrupt system calls, so a
 * blocked read from a pipe ends too. Release them before catching them again.
 */
void stop_signals_catch(void (*handler)(int number));

/* Restores their previous actions. */
void stop_signals_release(void);

#endif
