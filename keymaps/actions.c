#include "keymaps/actions.h"

#define AS_ENTRY(id, name, help) [ACTION_##id] = {name, help},

static const struct {
    const char *name;
    const char *help;
} entries[ACTION_COUNT] = {[ACTION_NONE] = {"none", "do nothing"}, ACTIONS(AS_ENTRY)};

const char *action_name(enum action action)
{
    return entries[action].name;
}

const char *action_help(enum action action)
{
    return entries[action].help;
}

enum action action_named(struct slice name)
{
    enum action action = ACTION_NONE;
    while (action < ACTION_COUNT && !slice_is(name, entries[action].name))
        action++;
    return action;
}
