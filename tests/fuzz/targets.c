#include "tests/fuzz/targets.h"

#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/number.h"
#include "base/text.h"
#include "collect/replay/cache.h"
#include "import/formats/format.h"
#include "import/import.h"
#include "import/input/demangle.h"
#include "import/input/json.h"
#include "import/sink/roles.h"
#include "keymaps/keymap.h"
#include "store/folder.h"
#include "store/manifest.h"
#include "tui/place.h"
#include "views/diff/limit.h"
#include "views/reports/report.h"

#define INPUT_FILE "input"
#define OUTPUT_STORE "fuzzed.catsdb"

static void require(bool holds, const char *otherwise)
{
    if (holds)
        return;
    fprintf(stderr, "broken promise: %s\n", otherwise);
    abort();
}

static const char *save(const char *name, struct slice data)
{
    const int descriptor = open(name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    require(descriptor >= 0 && file_write_all(descriptor, data), "the input cannot be saved");
    close(descriptor);
    return name;
}

void fuzz_use_store(struct store *store)
{
    FILE *nowhere = fopen("/dev/null", "we");
    for (size_t at = 0; report_at(at); at++)
        report_print(report_at(at), store, &QUERY_EVERYTHING, 8, STYLE_TEXT, nowhere);
    fclose(nowhere);
}

/* A trace is refused with a message, or gives a store that is sound. NULL recognises the format. */
static void import_as(const char *format, struct slice data)
{
    const char *path = save(INPUT_FILE, data);
    const struct import_request request = {
        .paths = &path, .path_count = 1, .format = format, .jobs = 1};
    struct error error = {0};
    if (!import_traces(&request, OUTPUT_STORE, false, &error)) {
        require(error.message[0] != '\0', "a refusal has no message");
        return;
    }
    struct store *store = store_open(OUTPUT_STORE, &error);
    require(store != NULL, error.message);
    folder_remove(OUTPUT_STORE);
    store_verify(store);
    fuzz_use_store(store);
    require(!store_error(store), store_error(store));
    store_close(store);
}

static void fuzz_recognition(struct slice data, const char *project)
{
    (void)project;
    /* perf.data is handed to perf, which is neither ours nor quick. */
    if (!slice_find(data, "PERFILE"))
        import_as(NULL, data);
}

static bool take_json(struct slice data, struct bytes *copy)
{
    struct error error = {0};
    struct input input;
    struct json json = {.input = &input, .names_unescaped = data.length % 2};
    const bool taken = input_open(&input, save(INPUT_FILE, data), NULL, &error) &&
                       (copy ? json_append_value(&json, copy) : json_skip(&json)) &&
                       json_finish(&json);
    json_free(&json);
    input_close(&input);
    return taken;
}

static void fuzz_json(struct slice data, const char *project)
{
    (void)project;
    struct bytes copy = {0};
    require(take_json(data, &copy) == take_json(data, NULL), "skipping and reading disagree");
    bytes_free(&copy);
}

static void fuzz_keymap(struct slice data, const char *project)
{
    (void)project;
    struct keymap keymap = {0};
    keymap_parse(&keymap, "fuzzed", data);
    vec_each (const struct binding, binding, &keymap.bindings) {
        require(keymap_action(&keymap, binding->pane, binding->key) == binding->action,
                "a key has two bindings");
        keymap_keys(&keymap, binding->pane, binding->action, SIZE_MAX);
    }
    keymap_free(&keymap);
}

static void fuzz_io_map(struct slice data, const char *project)
{
    (void)project;
    struct roles *roles = roles_read(save(INPUT_FILE, data), &(struct error){0});
    if (roles)
        roles_apply(roles, "grid", &(struct buffer){0});
    roles_free(roles);
}

static void fuzz_manifest(struct slice data, const char *project)
{
    (void)project;
    save(STORE_MANIFEST_FILE, data);
    save(STORE_DATABASE_FILE, slice_of(""));
    uint64_t pack_size;
    manifest_check(".", &pack_size, &(struct error){0});
}

static const struct model *sample_model(const char *project)
{
    static struct store *store;
    if (!store) {
        char *path = path_join(project, "tests/data/format-1/halo.catsdb");
        store = store_open(path, &(struct error){0});
        require(store != NULL, "the sample store does not open");
        free(path);
    }
    return store_model(store);
}

/* Saving a mark shows where the file belongs. */
static void fuzz_marks(struct slice data, const char *project)
{
    const struct model *model = sample_model(project);
    setenv("XDG_STATE_HOME", "state", 1);
    struct place place = {0};
    mark_save(model, 'z', &place, &(struct error){0});
    glob_t found;
    require(glob("state/catscope/marks/*", 0, NULL, &found) == 0, "no mark is saved");
    save(found.gl_pathv[0], data);
    globfree(&found);
    mark_load(model, 'a', &place);
}

/* The small parsers: those of names, of numbers and of the values of options. */
static void fuzz_words(struct slice data, const char *project)
{
    const struct model *model = sample_model(project);
    struct bytes text = {0};
    bytes_assign(&text, data);
    const char *word = bytes_string(&text);
    struct query query = QUERY_EVERYTHING;
    query_set_range(&query, model, word, NULL, &(struct error){0});
    query_add_tracks(&query, model, word, &(struct error){0});
    query_set_scope(&query, model, word, &(struct error){0});
    latencies_parse(word, &query.latencies, &(struct error){0});
    query_free(&query);
    limit_parse(word, &(struct limit){0}, &(struct error){0});
    hierarchy_parse(word, &(struct hierarchy_shape){0}, &(struct error){0});
    number_parse_double(data, &(double){0});
    for (struct slice keys = data; keys.length;)
        key_label(key_take(&keys));

    struct bytes name = {0};
    demangle(data, &name);
    name.length = 0;
    text_append_safe(&name, word, true);
    require(!strchr(bytes_string(&name), '\x1b'), "an escape code passes as safe text");
    bytes_free(&name);
    bytes_free(&text);
}

static const struct {
    const char *name;
    void (*run)(struct slice data, const char *project);
} others[] = {
    {"any", fuzz_recognition}, {"json", fuzz_json},   {"keymap", fuzz_keymap},
    {"io-map", fuzz_io_map},   {"words", fuzz_words}, {"manifest", fuzz_manifest},
    {"marks", fuzz_marks},     {"store", fuzz_store},
};

const char *fuzz_target_at(size_t index)
{
    size_t formats = 0;
    while (format_at(formats))
        formats++;
    if (index < formats)
        return format_at(index)->name;
    return index - formats < COUNT_OF(others) ? others[index - formats].name : NULL;
}

void fuzz_run(const char *target, struct slice data, const char *project)
{
    for (size_t at = 0; at < COUNT_OF(others); at++) {
        if (strcmp(others[at].name, target) == 0) {
            others[at].run(data, project);
            return;
        }
    }
    require(format_named(target) != NULL, "there is no such target");
    import_as(target, data);
}
