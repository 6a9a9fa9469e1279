/* The signals by which a user, a batch system or a dropped connection ends a command. */
#ifndef TUI_COMMANDS_STOP_SIGNALS_H
#define TUI_COMMANDS_STOP_SIGNALS_H

/*
 * Sends them to `handler`, but for those that are ignored, as under nohup. They interrupt system
 * calls, so that a read from a silent pipe ends too. Release them before catching them again.
 */
void stop_signals_catch(void (*handler)(int number));

/* Gives them back the actions that they had. */
void stop_signals_release(void);

#endif
