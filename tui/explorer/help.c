/* The help screen, made from the active pane's legend and the keymap. */
#include "tui/explorer/explorer.h"

enum {
    KEYS_LISTED = 4
};

void explorer_append_help(const struct explorer *explorer, struct bytes *out)
{
    const struct pane_type *pane = explorer->active->type;
    bytes_printf(out, "%s:\n%s\n\nIn this pane:\n", pane->title, pane->legend);
    for (const struct key_hint *hint = pane_hints(explorer->active); hint->text; hint++)
        bytes_printf(out, "  %-12s %s\n", explorer_hint_keys(explorer, hint).text, hint->text);
    bytes_append_string(out, "\nAll keys:\n");
    for (enum action action = ACTION_NONE + 1; action < ACTION_COUNT; action++) {
        const struct label keys = keymap_keys(explorer->keymap, pane->action, action, KEYS_LISTED);
        bytes_printf(out, "  %-12s %s\n", keys.text[0] ? keys.text : "(no key)",
                     action_help(action));
    }
    bytes_append_string(
        out, "\nCommands:\n"
             "  goto T         go to a time: 1.5s, 40% or a clock value\n"
             "  range T T      choose a range\n"
             "  track WHICH    choose tracks: rank:0-15, host:NAME, gpu:0, thread:NAME, all\n"
             "  event NAME     choose the sampled event, or default\n"
             "  select ...     run SQL; `man catscope-query` has the tables\n"
             "  ACTION         do any action, by its name in keymap files\n");
    bytes_append_string(
        out, "\nA search or filter may be a regular expression, and ignores case unless it "
             "has a capital letter. Ctrl-Z "
             "suspends. `man catscope-keymap` tells how to change the keys.\n");
}
