#include "keymaps/keymap.h"

#include <errno.h>

#include "base/file.h"
#include "keymaps/shipped.h"

enum {
    LARGEST_FILE = 1 << 20
};

static struct slice take_word(struct slice *rest)
{
    slice_take_blanks(rest);
    struct slice word = {rest->data, 0};
    while (word.length < rest->length && !strchr(" \t", word.data[word.length]))
        word.length++;
    *rest = slice_after(*rest, word.length);
    return word;
}

/* Replaces any binding of the same key. `*place` is where this file's next binding goes. */
static void bind(struct keymap *keymap, struct binding binding, size_t *place)
{
    size_t old = 0;
    while (old < keymap->bindings.count && (keymap->bindings.items[old].pane != binding.pane ||
                                            keymap->bindings.items[old].key != binding.key))
        old++;
    if (old == keymap->bindings.count)
        vec_push(&keymap->bindings, binding);
    struct binding *bindings = keymap->bindings.items;
    if (old < *place) {
        bindings[old] = binding;
        return;
    }
    memmove(&bindings[*place + 1], &bindings[*place], (old - *place) * sizeof *bindings);
    bindings[(*place)++] = binding;
}

/* Returns what is wrong with the line, or NULL. */
static const char *parse_binding(struct slice rest, struct binding *binding)
{
    const struct slice verb = take_word(&rest);
    const struct slice where = take_word(&rest);
    struct slice key = take_word(&rest);
    const struct slice action = take_word(&rest);
    const struct slice extra = take_word(&rest);
    if (!slice_is(verb, "bind") || action.length == 0 || (extra.length && extra.data[0] != '#'))
        return "expected `bind WHERE KEY ACTION`";

    binding->pane = slice_is(where, "global") ? ACTION_NONE : action_named(where);
    if (!slice_is(where, "global") &&
        (binding->pane < ACTION_TIMELINE || binding->pane >= ACTION_NEXT_PANE))
        return "the second word must be `global` or the name of a pane";
    binding->key = key_take(&key);
    if (key.length > 0 || (binding->key & PRESS_CLICK))
        return "the key must be one ASCII character, or a name such as <Enter> or <C-n>";
    binding->action = action_named(action);
    return binding->action == ACTION_COUNT ? "there is no such action" : NULL;
}

/* A line ends in LF, CRLF or CR. */
static struct slice take_line(struct slice *rest)
{
    struct slice line = {rest->data, 0};
    while (line.length < rest->length && line.data[line.length] != '\r' &&
           line.data[line.length] != '\n')
        line.length++;
    *rest = slice_after(*rest, line.length);
    slice_take_prefix(rest, "\r");
    slice_take_prefix(rest, "\n");
    return line;
}

void keymap_parse(struct keymap *keymap, const char *name, struct slice text)
{
    slice_take_prefix(&text, "\xef\xbb\xbf");
    size_t place = 0;
    for (size_t number = 1; text.length; number++) {
        const struct slice line = slice_trim(take_line(&text));
        if (line.length == 0 || line.data[0] == '#')
            continue;
        struct binding binding = {0};
        const char *fault = parse_binding(line, &binding);
        if (fault)
            bytes_printf(&keymap->warnings, "%s:%zu: %s: %.*s\n", name, number, fault,
                         SLICE_ARGS(line));
        else
            bind(keymap, binding, &place);
    }
}

static bool load_shipped(struct keymap *keymap, const char *name)
{
    for (const struct shipped_keymap *shipped = shipped_keymaps; shipped->name; shipped++) {
        if (strcmp(shipped->name, name) == 0) {
            keymap_parse(keymap, name, slice_of(shipped->text));
            return true;
        }
    }
    return false;
}

static bool load_file(struct keymap *keymap, const char *path)
{
    struct bytes text = {0};
    const bool found = file_read_whole(path, LARGEST_FILE, &text);
    if (found)
        keymap_parse(keymap, path, bytes_slice(&text));
    bytes_free(&text);
    return found;
}

bool keymap_load(struct keymap *keymap, const char *choice, struct error *error)
{
    load_shipped(keymap, "default");
    char *folder = path_xdg("XDG_CONFIG_HOME", ".config");
    char *own = folder ? path_join(folder, "keymap") : NULL;
    if (own && !load_file(keymap, own) && errno != ENOENT && errno != ENOTDIR)
        bytes_printf(&keymap->warnings, "cannot read %s: %s\n", own, strerror(errno));
    free(own);
    free(folder);
    return !choice || load_shipped(keymap, choice) || load_file(keymap, choice) ||
           error_set_errno(error, "the keymap %s is not default, emacs or wasd, nor a file",
                           choice);
}

enum action keymap_action(const struct keymap *keymap, enum action pane, key_press key)
{
    enum action global = ACTION_NONE;
    vec_each (const struct binding, binding, &keymap->bindings) {
        if (binding->key == key && binding->pane == pane)
            return binding->action;
        if (binding->key == key && binding->pane == ACTION_NONE)
            global = binding->action;
    }
    return global;
}

struct label keymap_keys(const struct keymap *keymap, enum action pane, enum action action,
                         size_t most)
{
    struct label keys = {{0}};
    vec_each (const struct binding, binding, &keymap->bindings) {
        const bool applies = binding->pane == pane || binding->pane == ACTION_NONE;
        if (most && applies && binding->action == action &&
            keymap_action(keymap, pane, binding->key) == action) {
            keys = label_printf("%s%s%s", keys.text, keys.text[0] ? " " : "",
                                key_label(binding->key).text);
            most--;
        }
    }
    return keys;
}

void keymap_free(struct keymap *keymap)
{
    vec_free(&keymap->bindings);
    bytes_free(&keymap->warnings);
}
