/* The modes that count calls by context: all of them, or those in bursts. */
#ifndef TUI_COMMANDS_RECORD_CALLS_H
#define TUI_COMMANDS_RECORD_CALLS_H

#include "tui/commands/record/mode.h"

/* Checks the settings that --burst gives, and chooses their mode unless `*mode` is another. */
bool burst_record_check(const struct arguments *arguments, const struct record_mode **mode,
                        struct error *error);

#endif
