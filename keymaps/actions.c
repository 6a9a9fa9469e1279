#include "keymaps/actions.h"

#define AS_NAME(id, name, help) name,
#define AS_HELP(id, name, help) help,

static const char *const names[ACTION_COUNT] = {"none", ACTIONS(AS_NAME)};
static const char *const helps[ACTION_COUNT] = {"do nothing", ACTIONS(AS_HELP)};

const char *action_name(enum action action)
{
    return names[action];
}

const char *action_help(enum action action)
{
    return helps[action];
}

enum action action_named(struct slice name)
{
    return (enum action)slice_index_in(name, names, ACTION_COUNT);
}
