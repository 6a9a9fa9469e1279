#include "tui/commands/extract/compile_commands.h"

#include "base/alloc.h"
#include "base/file.h"
#include "base/intern.h"
#include "import/input/json.h"

/*
 * The commands are often gcc's, whose other flags clang may refuse. None of these flags makes the
 * compiler write a file or load a plugin, so an untrusted compile_commands.json can only cause
 * reads.
 */
static const char *const flags_with_values[] = {"-I",        "-D",         "-U",       "-isystem",
                                                "-iquote",   "-idirafter", "-include", "-imacros",
                                                "--sysroot", "-x",         NULL};
static const char *const flag_prefixes[] = {
    "-std=",         "-ansi",           "-pthread",       "-march=",
    "-mavx",         "-msse",           "-mfma",          "-fno-exceptions",
    "-fno-rtti",     "-fcommon",        "-fgnu89-inline", "-fms-extensions",
    "-fsigned-char", "-funsigned-char", "-fshort-enums",  "-fdefault-",
    "-ffixed-",      "-ffree-form",     "-cpp",           NULL};

static void keep_meaningful(const flag_list *words, flag_list *flags)
{
    for (size_t at = 1; at < words->count; at++) {
        const char *word = words->items[at];
        if (slice_is_any(slice_of(word), WORDS("-Xclang", "-include-pch"))) {
            at++;
        } else if (slice_starts_with_any(slice_of(word), flags_with_values)) {
            const bool value_follows = slice_is_any(slice_of(word), flags_with_values);
            if (value_follows && (at + 1 == words->count || words->items[at + 1][0] == '@'))
                continue;
            vec_push(flags, alloc_string(word));
            if (value_follows)
                vec_push(flags, alloc_string(words->items[++at]));
        } else if (strcmp(word, "-fopenmp") == 0 ||
                   slice_starts_with(slice_of(word), "-fopenmp=")) {
            vec_push(flags, alloc_string("-fopenmp"));
        } else if (slice_starts_with_any(slice_of(word), flag_prefixes)) {
            vec_push(flags, alloc_string(word));
        }
    }
}

/* Splits as a shell does, but expands nothing. */
static void split_command(struct slice command, flag_list *words)
{
    struct bytes word = {0};
    bool in_word = false;
    char quote = '\0';
    for (size_t at = 0; at < command.length; at++) {
        const char next = command.data[at];
        if (!quote && (next == ' ' || next == '\t' || next == '\n')) {
            if (in_word)
                vec_push(words, bytes_release(&word));
            in_word = false;
            continue;
        }
        in_word = true;
        if (next == '\\' && quote != '\'' && at + 1 < command.length)
            bytes_append_byte(&word, command.data[++at]);
        else if (quote ? next == quote : next == '"' || next == '\'')
            quote = quote ? '\0' : next;
        else
            bytes_append_byte(&word, next);
    }
    if (in_word)
        vec_push(words, bytes_release(&word));
}

static char *read_text(struct json *json)
{
    struct slice text;
    struct bytes copy = {0};
    if (json_scalar(json, &text))
        bytes_append(&copy, text);
    return bytes_release(&copy);
}

static void free_flags(flag_list *flags)
{
    vec_each (char *, flag, flags)
        free(*flag);
    vec_free(flags);
}

/* Frees `path`. */
static char *resolve(const char *folder, char *path)
{
    char *joined = path[0] == '/' ? alloc_string(path) : path_join(folder, path);
    char *real = realpath(joined, NULL);
    free(path);
    if (real)
        free(joined);
    return real ? real : joined;
}

static bool read_entry(struct json *json, const char *base, struct compilation *entry)
{
    flag_list words = {0};
    json_enter_object(json);
    for (struct slice key, command; json_next_member(json, &key);) {
        if (slice_is(key, "directory") && !entry->folder) {
            entry->folder = read_text(json);
        } else if (slice_is(key, "file") && !entry->file) {
            entry->file = read_text(json);
        } else if (slice_is(key, "arguments") && words.count == 0) {
            for (json_enter_array(json); json_next_element(json);)
                vec_push(&words, read_text(json));
        } else if (!slice_is(key, "command") || words.count > 0) {
            json_skip(json);
        } else if (json_scalar(json, &command)) {
            split_command(command, &words);
        }
    }
    keep_meaningful(&words, &entry->flags);
    free_flags(&words);
    if (!entry->folder || !entry->file) {
        json_fail(json, "a compile command needs a \"directory\" and a \"file\"");
        return false;
    }
    entry->folder = resolve(base, entry->folder);
    entry->file = resolve(entry->folder, entry->file);
    return true;
}

static void free_entry(struct compilation *entry)
{
    free(entry->folder);
    free(entry->file);
    free_flags(&entry->flags);
}

bool compilations_read(const char *path, compilation_list *list, struct error *error)
{
    struct input input;
    struct json json = {.input = &input};
    struct intern files = {0};
    char *base = path_parent(path);
    if (input_open(&input, path, NULL, error)) {
        for (json_enter_array(&json); json_next_element(&json);) {
            struct compilation entry = {0};
            const size_t known = files.keys.count;
            if (read_entry(&json, base, &entry) && intern_add(&files, slice_of(entry.file)) > known)
                vec_push(list, entry);
            else
                free_entry(&entry);
        }
        if (!json_finish(&json))
            error_set(error, "%s is cut short", path);
    }
    free(base);
    intern_free(&files);
    json_free(&json);
    input_close(&input);
    return !error->failed;
}

void compilations_free(compilation_list *list)
{
    vec_each (struct compilation, entry, list)
        free_entry(entry);
    vec_free(list);
}
