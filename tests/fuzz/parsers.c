/* The targets for what is no trace: settings, options, and the small files beside a store. */
#include <glob.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/number.h"
#include "base/symbols/naming.h"
#include "base/text.h"
#include "collect/formats/call_trees.h"
#include "collect/runtime/log/cgroup.h"
#include "collect/x86/frames.h"
#include "import/frames/demangle.h"
#include "import/frames/symbols_moves.h"
#include "import/input/json.h"
#include "import/ranks.h"
#include "import/recorded/replay/cache.h"
#include "import/sink/roles.h"
#include "keymaps/keymap.h"
#include "store/folder.h"
#include "store/manifest.h"
#include "tests/fuzz/parts.h"
#include "tui/commands/extract/compile_commands.h"
#include "tui/commands/options.h"
#include "tui/explorer/view_state.h"
#include "views/diff/limit.h"

static bool take_json(struct slice data, struct bytes *copy)
{
    struct error error = {0};
    struct input input;
    struct json json = {.input = &input, .names_unescaped = data.length % 2};
    const bool taken = input_open(&input, fuzz_save(INPUT_FILE, data), NULL, &error) &&
                       (copy ? json_append_value(&json, copy) : json_skip(&json)) &&
                       json_finish(&json);
    json_free(&json);
    input_close(&input);
    return taken;
}

void fuzz_json(struct slice data)
{
    struct bytes copy = {0};
    fuzz_require(take_json(data, &copy) == take_json(data, NULL), "skipping and reading disagree");
    bytes_free(&copy);
}

void fuzz_keymap(struct slice data)
{
    struct keymap keymap = {0};
    keymap_parse(&keymap, "fuzzed", data);
    vec_each (const struct binding, binding, &keymap.bindings) {
        fuzz_require(keymap_action(&keymap, binding->pane, binding->key) == binding->action,
                     "a key has two bindings");
        keymap_keys(&keymap, binding->pane, binding->action, SIZE_MAX);
    }
    keymap_free(&keymap);
}

void fuzz_io_map(struct slice data)
{
    struct roles *roles = roles_read(fuzz_save(INPUT_FILE, data), &(struct error){0});
    if (roles)
        roles_apply(roles, "grid", &(struct buffer){0});
    roles_free(roles);
}

void fuzz_compile_commands(struct slice data)
{
    compilation_list list = {0};
    compilations_read(fuzz_save(INPUT_FILE, data), &list, &(struct error){0});
    vec_each (const struct compilation, entry, &list)
        vec_each (char *const, flag, &entry->flags)
            fuzz_require(**flag != '@', "a database can name a file of further flags");
    compilations_free(&list);
}

void fuzz_manifest(struct slice data)
{
    fuzz_save(STORE_MANIFEST_FILE, data);
    fuzz_save(STORE_DATABASE_FILE, slice_of(""));
    manifest_check(".", &(struct manifest){0}, &(struct error){0});
}

static const struct model *sample_model(void)
{
    static struct store *store;
    if (!store) {
        char *path = fuzz_project_file("tests/data/format-1/halo.catsdb");
        store = store_open(path, &(struct error){0});
        fuzz_require(store != NULL, "the sample store does not open");
        free(path);
    }
    return store_model(store);
}

/* Saving a mark shows where the file belongs. */
void fuzz_marks(struct slice data)
{
    const struct model *model = sample_model();
    setenv("XDG_STATE_HOME", "state", 1);
    struct view_state place = {0};
    mark_save(model, 'z', &place, &(struct error){0});
    glob_t found;
    fuzz_require(glob("state/catscope/marks/*", 0, NULL, &found) == 0, "no mark is saved");
    fuzz_save(found.gl_pathv[0], data);
    globfree(&found);
    mark_load(model, 'a', &place, &(struct error){0});
}

/* Each line is a word. */
void fuzz_command_line(struct slice data)
{
    VEC(char *) words = {0};
    vec_push(&words, alloc_string("catscope"));
    while (data.length) {
        struct bytes word = {0};
        bytes_append(&word, slice_take_until(&data, '\n'));
        vec_push(&words, bytes_release(&word));
    }
    const int count = (int)words.count;
    vec_push(&words, NULL);
    struct arguments arguments = {0};
    if (arguments_parse(&arguments, count, words.items, &(struct error){0}))
        free(ranks_of_paths(arguments.operands.items, arguments.operands.count));
    arguments_free(&arguments);
    vec_each (char *, word, &words)
        free(*word);
    vec_free(&words);
}

/* The ELF file and the unwind tables of a program that is to be rewritten. */
void fuzz_program(struct slice data)
{
    struct image image = {0};
    if (image_open(&image, fuzz_save(INPUT_FILE, data), &(struct error){0})) {
        vec_each (const struct image_symbol, function, &image.functions)
            fuzz_require(strlen(function->name) < data.length, "a name leaves the file");
        frame_list frames = frames_read(&image);
        vec_each (const struct frame, frame, &frames) {
            if (!frame->is_supported)
                continue;
            frame_starts_function(frame);
            for (struct slice rest = frame->cie.instructions;
                 rest.length && eh_take_instruction(&rest, &(struct cfa_instruction){0});)
                continue;
        }
        frames_free(&frames);
    }
    image_close(&image);
}

/* Asks each place in a source file what holds a block there, in each language and by each route. */
void fuzz_source(struct slice data)
{
    struct source_files files = {0};
    for (const char *const *name = WORDS("a.cpp", "a.f90", "a.f"); *name; name++) {
        const struct source_file *file = source_files_get(&files, fuzz_save(*name, data));
        for (size_t at = 0; at < file->count * ROUTE_NONE; at++) {
            const struct token *token = &file->tokens[at / ROUTE_NONE];
            struct naming naming = {{.route = (enum route)(at % ROUTE_NONE)},
                                    label_printf("%.*s", SLICE_ARGS(token->text))};
            naming_take_frame(&naming, &files,
                              &(struct naming_frame){.function = naming.callee.text,
                                                     .path = file->path,
                                                     .line = token->line,
                                                     .column = at % 7 ? token->column : 0,
                                                     .built = INT64_MAX,
                                                     .receiver = ""});
            holder_name(&naming.holder);
        }
    }
    source_files_free(&files);
}

/* The small parsers: those of names, numbers, instructions and the values of options. */
void fuzz_words(struct slice data)
{
    const struct model *model = sample_model();
    struct bytes text = {0};
    bytes_assign(&text, data);
    const char *word = bytes_string(&text);
    struct query query = QUERY_EVERYTHING;
    query_set_range(&query, model, word, NULL, &(struct error){0});
    query_set_live_at(&query, model, word, &(struct error){0});
    query_set_event(&query, model, word, &(struct error){0});
    query_add_tracks(&query, model, word, &(struct error){0});
    query_set_scope(&query, model, word, &(struct error){0});
    latencies_parse(word, &query.latencies, &(struct error){0});
    query_free(&query);
    limit_parse(word, &(struct limit){0}, &(struct error){0});
    hierarchy_parse(word, &(struct hierarchy_shape){0}, &(struct error){0});
    struct burst_settings burst = default_burst_settings;
    burst_settings_parse(word, &burst, (char[ERROR_MESSAGE_SIZE]){0});
    cgroup_find_limit(word, "no-cgroups", &(struct memory_limit){0});
    number_parse_double(data, &(double){0});
#ifdef HAVE_LIBDW
    const struct move move = move_decode(data, 0);
    fuzz_require(move.kind != MOVE_STORE || move.next <= data.length,
                 "an instruction is longer than the code");
#endif
    for (struct slice keys = data; keys.length;)
        key_label(key_take(&keys));

    struct bytes name = {0};
    demangle(data, &name);
    name.length = 0;
    text_append_safe(&name, word, true);
    fuzz_require(!strchr(bytes_string(&name), '\x1b'), "an escape code passes as safe text");
    bytes_free(&name);
    bytes_free(&text);
}
