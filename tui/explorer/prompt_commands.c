/* The commands that are typed at the prompt: those below, the name of any action, and SQL. */
#include "base/alloc.h"
#include "store/quirks.h"
#include "tui/explorer/explorer.h"

static void go_to_time(struct explorer *explorer, const char *argument, struct error *error)
{
    struct selection *selection = &explorer->view.selection;
    position at;
    if (!query_parse_time(explorer->view.model, argument, &at, error))
        return;
    *selection = (struct selection){.at = at};
    explorer_show(explorer, explorer_pane(explorer, ACTION_TIMELINE));
}

static void set_range(struct explorer *explorer, const char *argument, struct error *error)
{
    const struct model *model = explorer->view.model;
    const char *space = strchr(argument, ' ');
    struct query query = QUERY_EVERYTHING;
    if (!space)
        error_set(error, "give two times, as in `range 10%% 1.5s`");
    else if (query_set_range(&query, model,
                             label_printf("%.*s", (int)(space - argument), argument).text,
                             space + 1, error))
        explorer->view.range =
            (struct interval){query.range.start, MIN(query.range.end, model->overview.end + 1)};
}

static void choose_tracks(struct explorer *explorer, const char *argument, struct error *error)
{
    struct query query = QUERY_EVERYTHING;
    if (strcmp(argument, "all") != 0 &&
        !query_add_tracks(&query, explorer->view.model, argument, error)) {
        query_free(&query);
        return;
    }
    free(explorer->view.tracks);
    explorer->view.tracks = query.tracks;
}

static void choose_event(struct explorer *explorer, const char *argument, struct error *error)
{
    struct query query = QUERY_EVERYTHING;
    if (strcmp(argument, "default") == 0 ||
        query_set_event(&query, explorer->view.model, argument, error))
        explorer->view.event = query.event;
}

/* After a mistake the prompt opens again, with its cursor there. */
static void run_sql(struct explorer *explorer, const char *text, struct error *error)
{
    enum {
        MOST_ROWS = 10000
    };
    struct view *view = &explorer->view;
    struct sql_rows rows = {0};
    size_t place = strlen(text);
    struct sql *sql = sql_open(view->store, text, &place, error);
    if (sql && sql_read(sql, MOST_ROWS, &rows, error)) {
        struct pane *pane = explorer_pane(explorer, ACTION_QUERY);
        pane_close(pane);
        pane->filter.length = 0;
        sql_rows_free(&view->result);
        view->result = rows;
        bytes_assign(&view->statement, slice_of(text));
        explorer_show(explorer, pane);
    } else {
        sql_rows_free(&rows);
        prompt_open(&explorer->prompt, store_is_stopped(view->store) ? ACTION_NONE : ACTION_COMMAND,
                    slice_of(text));
        prompt_move(&explorer->prompt, place);
    }
    sql_close(sql);
}

static const struct {
    const char *name;
    void (*run)(struct explorer *explorer, const char *argument, struct error *error);
} commands[] = {{"goto ", go_to_time},
                {"range ", set_range},
                {"track ", choose_tracks},
                {"event ", choose_event}};

void explorer_run_command(struct explorer *explorer, const char *text)
{
    char *line = alloc_string(text + strspn(text, " "));
    line[slice_trim(slice_of(line)).length] = '\0';
    size_t at = 0;
    while (at < COUNT_OF(commands) && !slice_starts_with(slice_of(line), commands[at].name))
        at++;

    struct error error = {0};
    const enum action action = strcmp(line, "q") == 0 ? ACTION_QUIT : action_named(slice_of(line));
    if (at < COUNT_OF(commands)) {
        const char *argument = line + strlen(commands[at].name);
        commands[at].run(explorer, argument + strspn(argument, " "), &error);
        explorer_show(explorer, explorer->active);
    } else if (action != ACTION_COUNT) {
        explorer_act(explorer, action);
    } else if (sql_is_statement(line)) {
        run_sql(explorer, line, &error);
    } else if (*line) {
        error_set(&error, "there is no command \"%s\", or it lacks its argument; Tab lists them",
                  line);
    }
    if (error.failed)
        view_say(&explorer->view, "%s", error.message);
    free(line);
}

struct completion {
    const char *typed;
    struct intern found;
};

static void offer(struct completion *completion, const char *start, const char *rest)
{
    const struct label whole = label_printf("%s%s", start, rest);
    if (slice_starts_with(slice_of(whole.text), completion->typed))
        intern_add(&completion->found, slice_of(whole.text));
}

static void offer_arguments(struct completion *completion, const struct model *model)
{
    static const char *const choosers[] = {"all", "rank:", "host:", "gpu:", "thread:"};
    for (size_t at = 0; at < COUNT_OF(choosers); at++)
        offer(completion, "track ", choosers[at]);
    offer(completion, "event ", "default");
    model_each (const struct sample_total, total, &model->sample_totals)
        if (!event_is_line_time(model, total->event))
            offer(completion, "event ", model_string(model, total->event));
}

void explorer_complete_command(struct explorer *explorer)
{
    struct bytes *text = &explorer->prompt.text;
    struct completion completion = {.typed = bytes_string(text)};
    const char *space = strchr(completion.typed, ' ');
    const size_t hidden = space ? (size_t)(space + 1 - completion.typed) : 0;
    if (space)
        offer_arguments(&completion, explorer->view.model);
    for (size_t at = 0; !space && at < COUNT_OF(commands); at++)
        offer(&completion, commands[at].name, "");
    for (enum action action = ACTION_NONE + 1; !space && action < ACTION_COUNT; action++)
        offer(&completion, action_name(action), "");

    /* The text grows as far as all choices agree, and they are listed if there are several. */
    struct slice common =
        completion.found.keys.count ? completion.found.keys.items[0] : (struct slice){0};
    vec_each (const struct slice, choice, &completion.found.keys) {
        while (strncmp(choice->data, common.data, common.length) != 0)
            common.length--;
        if (completion.found.keys.count > 1)
            bytes_printf(&explorer->view.message, "%s  ", choice->data + hidden);
    }
    if (common.data)
        bytes_assign(text, common);
    intern_free(&completion.found);
}
