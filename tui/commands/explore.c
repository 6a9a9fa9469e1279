/* `catscope INPUT`: runs the explorer, on a terminal or offscreen. */
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"
#include "tui/commands/command.h"
#include "tui/commands/follow.h"
#include "tui/explorer/busy.h"
#include "tui/explorer/explorer.h"
#include "tui/explorer/terminal.h"
#include "views/cycles/cycle_stacks.h"

enum {
    LARGEST_SCREEN = 2000
};

struct screen_size {
    int width;
    int height;
};

static bool parse_screen_size(const char *text, struct screen_size *size)
{
    struct slice rest = slice_of(text);
    uint64_t width;
    uint64_t height;
    if (!slice_take_decimal(&rest, &width) || !slice_take_prefix(&rest, "x") ||
        !slice_take_decimal(&rest, &height) || rest.length || !width || !height ||
        width > LARGEST_SCREEN || height > LARGEST_SCREEN)
        return false;
    *size = (struct screen_size){(int)width, (int)height};
    return true;
}

static void draw(struct explorer *explorer, struct canvas *canvas, struct screen_size size)
{
    explorer_draw(explorer, canvas_reset(canvas, size.width, size.height));
}

/*
 * Draws before each key, as a terminal would, since a page or a column depends on the layout.
 * `follower` may be NULL, here and below. Returns the explorer that is shown in the end.
 */
static struct explorer *press_keys(struct explorer *explorer, struct follower *follower,
                                   const char *keys, struct canvas *canvas, struct screen_size size)
{
    for (struct slice rest = slice_of(keys ? keys : "");
         rest.length && explorer->request != REQUEST_QUIT;) {
        draw(explorer, canvas, size);
        explorer_press(explorer, key_take(&rest));
        explorer = follow_step(follower, explorer);
    }
    return explorer;
}

static struct screen_size terminal_size(void)
{
    return (struct screen_size){terminal_width(), terminal_height()};
}

/* $EDITOR may hold options, which are split at spaces. Nothing from the trace is interpreted. */
static void run_editor(struct explorer *explorer)
{
    const char *editor = getenv("VISUAL");
    if (!editor || !*editor)
        editor = getenv("EDITOR");
    char *command = alloc_string(editor && editor[strspn(editor, " ")] ? editor : "vi");
    VEC(char *) words = {0};
    char *rest = command;
    for (char *word; (word = strtok_r(rest, " ", &rest));)
        vec_push(&words, word);
    struct label line = label_printf("+%u", (unsigned)explorer->source.line);
    vec_push(&words, line.text);
    vec_push(&words, explorer->source.path);
    vec_push(&words, NULL);

    struct error error = {0};
    if (!terminal_run(words.items, &error))
        view_say(&explorer->view, "%s", error.message);
    vec_free(&words);
    free(command);
    source_forget(&explorer->source);
    explorer->request = REQUEST_REDRAW;
}

/* Returns false if the user has stopped it, which leaves the canvas with parts missing. */
static bool draw_unless_stopped(struct explorer *explorer, struct canvas *canvas)
{
    const struct view_state place = explorer_view_state(explorer);
    busy_begin();
    draw(explorer, canvas, terminal_size());
    return !explorer_end_work(explorer, &place);
}

static void run_on_terminal(struct explorer *explorer, struct follower *follower,
                            struct canvas *canvas)
{
    /* Keys that are waiting are handled first, so a slow link draws only the last frame. */
    enum terminal_event event = TERMINAL_CHANGED;
    bool drawn = false;
    while (event != TERMINAL_GONE && explorer->request != REQUEST_QUIT) {
        explorer = follow_step(follower, explorer);
        busy_watch(explorer);
        if (event != TERMINAL_KEY)
            drawn = draw_unless_stopped(explorer, canvas);
        if (event == TERMINAL_IDLE) {
            if (drawn)
                terminal_show(canvas, explorer->request == REQUEST_REDRAW);
            else
                terminal_show_notice("Stopped. This screen is out of date until the next key.");
            explorer->request = REQUEST_NOTHING;
        }
        key_press key;
        event =
            terminal_read(event == TERMINAL_IDLE ? follow_patience(follower, explorer) : 0, &key);
        busy_begin();
        if (event == TERMINAL_KEY)
            explorer_press(explorer, key);
        if (explorer->request == REQUEST_EDITOR)
            run_editor(explorer);
        if (explorer->request == REQUEST_MOUSE)
            terminal_take_mouse(!explorer->mouse_released);
    }
}

/* Leaves the last screen on `canvas`. */
static enum exit_status run_explorer(struct explorer_setup setup, struct follower *follower,
                                     const struct arguments *arguments, bool on_terminal,
                                     struct canvas *canvas, struct error *error)
{
    const char *size_text = arguments_value(arguments, OPTION_SCREEN);
    struct screen_size size = {80, 24};
    if (size_text && !parse_screen_size(size_text, &size))
        return usage_error(error, "--screen takes a size such as 80x24, not \"%s\"", size_text);
    const char *latencies = arguments_value(arguments, OPTION_LATENCY);
    if (latencies &&
        !(latencies_parse(latencies, &setup.latencies, error) &&
          cycle_stacks_check_latencies(store_model(setup.store), &setup.latencies, error)))
        return EXIT_USAGE;
    const word_list *maps = &arguments->values[OPTION_SOURCE_MAP];
    const word_list *folders = &arguments->values[OPTION_SOURCE_DIR];
    vec_each (const char *, map, maps)
        if (!strchr(*map, '='))
            return usage_error(error, "--source-map takes FROM=TO, not \"%s\"", *map);
    setup.source_paths =
        (struct source_paths){maps->items, maps->count, folders->items, folders->count};
    struct keymap keymap = {0};
    keymap_load(&keymap, arguments_value(arguments, OPTION_KEYMAP), error);
    tell_warnings(bytes_slice(&keymap.warnings));

    if (!error->failed && (!on_terminal || terminal_open(error))) {
        size = on_terminal ? terminal_size() : size;
        setup.keymap = &keymap;
        setup.utf8 = canvas->utf8;
        setup.height = size.height;
        struct explorer explorer;
        explorer_open(&explorer, &setup);
        if (follower)
            follow_begin(follower, &explorer, on_terminal);
        struct explorer *shown =
            press_keys(&explorer, follower, arguments_value(arguments, OPTION_KEYS), canvas, size);
        if (on_terminal) {
            run_on_terminal(shown, follower, canvas);
            terminal_close();
        } else {
            draw(shown, canvas, size);
        }
        setup.store = explorer.view.store;
        explorer_close(&explorer);
    }
    keymap_free(&keymap);
    if (store_error(setup.store))
        error_set(error, "%s", store_error(setup.store));
    if (setup.baseline && store_error(setup.baseline))
        error_set(error, "%s", store_error(setup.baseline));
    return error->failed ? EXIT_FAILED : EXIT_DONE;
}

bool explore_is_wanted(const struct arguments *arguments)
{
    return arguments_value(arguments, OPTION_SCREEN) || isatty(STDOUT_FILENO);
}

enum exit_status explore_offscreen(struct store *store, const struct arguments *arguments,
                                   struct canvas *canvas, struct error *error)
{
    return run_explorer((struct explorer_setup){.store = store}, NULL, arguments, false, canvas,
                        error);
}

static enum exit_status show(struct explorer_setup setup, struct follower *follower,
                             const struct arguments *arguments, struct error *error)
{
    const bool on_terminal = !arguments_value(arguments, OPTION_SCREEN);
    struct canvas canvas = {.utf8 = text_locale_is_utf8()};
    const enum exit_status status =
        run_explorer(setup, follower, arguments, on_terminal, &canvas, error);
    if (status == EXIT_DONE && !on_terminal) {
        struct bytes text = {0};
        canvas_append_text(&canvas, &text);
        fputs(bytes_string(&text), stdout);
        bytes_free(&text);
    }
    canvas_free(&canvas);
    return status;
}

enum exit_status explore(struct store *store, struct store *baseline,
                         const struct arguments *arguments, struct error *error)
{
    return show((struct explorer_setup){.store = store, .baseline = baseline}, NULL, arguments,
                error);
}

enum exit_status explore_comparison(struct store *store, struct comparison comparison,
                                    const struct arguments *arguments, struct error *error)
{
    return show((struct explorer_setup){.store = store, .comparison = comparison}, NULL, arguments,
                error);
}

static enum exit_status follow(struct import_request request, const struct arguments *arguments,
                               struct error *error)
{
    request.only_status = true;
    request.format = "catscope-log";
    if (store_exists(request.paths[0]))
        return usage_error(error,
                           "--follow takes the folder of `catscope record --logs`, and %s is "
                           "a store",
                           request.paths[0]);
    struct follower follower = {request, .statuses = inputs_open(&request, error)};
    if (!follower.statuses)
        return EXIT_FAILED;
    const enum exit_status status =
        show((struct explorer_setup){.store = follower.statuses, .is_following = true}, &follower,
             arguments, error);
    follow_close(&follower);
    return status;
}

static enum exit_status run(const struct arguments *arguments, struct error *error)
{
    const bool follows = arguments_has(arguments, OPTION_FOLLOW);
    if (!explore_is_wanted(arguments))
        return report_plainly(follows ? "now" : "summary", arguments, error);
    struct import_request request;
    if (!inputs_request(arguments, 0, &request, error))
        return EXIT_USAGE;
    if (follows)
        return follow(request, arguments, error);
    struct store *store = inputs_open(&request, error);
    if (!store)
        return EXIT_FAILED;
    inputs_print_warnings(store);
    const enum exit_status status = explore(store, NULL, arguments, error);
    inputs_close(store, error);
    return status;
}

const struct command explore_command = {
    .synopsis = "INPUT...",
    .description = "explore; without a terminal, print the summary",
    .options =
        OPTION_BIT(OPTION_LATENCY) | OPTION_BIT(OPTION_FOLLOW) | EXPLORER_OPTIONS | IMPORT_OPTIONS,
    .run = run,
};
