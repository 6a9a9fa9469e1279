#include "tui/explorer.h"

enum {
    KEYS_LISTED = 4
};

void explorer_append_help(const struct explorer *explorer, struct bytes *out)
{
    const struct pane_type *pane = explorer->active->type;
    bytes_printf(out, "%s:\n%s\n\nKeys:\n", pane->title, pane->legend);
    for (enum action action = ACTION_NONE + 1; action < ACTION_COUNT; action++) {
        const struct label keys = keymap_keys(explorer->keymap, pane->action, action, KEYS_LISTED);
        bytes_printf(out, "  %-12s %s\n", keys.text[0] ? keys.text : "(no key)",
                     action_help(action));
    }
    bytes_append_string(out,
                        "\nA search or filter ignores case unless it has a capital letter. Ctrl-Z "
                        "suspends. `man catscope-keymap` tells how to change the keys.\n");
}
