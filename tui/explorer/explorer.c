#include "tui/explorer/explorer.h"

#include "base/alloc.h"
#include "store/evidence.h"
#include "views/reports/summary.h"

/* Without a clock there is no timeline to look at. */
static struct pane *first_pane(struct explorer *explorer)
{
    struct pane *pane = explorer_pane(explorer, ACTION_DIFF);
    pane = pane ? pane : explorer_pane(explorer, ACTION_SCALE);
    pane = pane ? pane : explorer_pane(explorer, ACTION_CLUSTER);
    for (size_t at = 0; at < explorer->pane_count && !pane; at++) {
        const struct pane_type *type = explorer->panes[at].type;
        if (type->is_urgent && type->is_urgent(&explorer->view))
            pane = explorer_pane(explorer, type->action);
    }
    if (!pane && !trace_has_clock(explorer->view.model)) {
        pane = explorer_pane(explorer, ACTION_BUFFERS);
        pane = pane ? pane : explorer_pane(explorer, ACTION_PROFILE);
    }
    return pane ? pane : &explorer->panes[0];
}

static void list_panes(struct explorer *explorer)
{
    struct view *view = &explorer->view;
    explorer->pane_count = 0;
    for (size_t at = 0; pane_type_at(at); at++) {
        const struct pane_type *type = pane_type_at(at);
        if (!type->applies || type->applies(view))
            explorer->panes[explorer->pane_count++] = (struct pane){
                .type = type, .view = view, .is_hidden = type->has_tab && !type->has_tab(view)};
    }
}

void explorer_open(struct explorer *explorer, const struct explorer_setup *setup)
{
    const struct model *model = store_model(setup->store);
    const struct keymap *keymap = setup->keymap;
    *explorer = (struct explorer){
        .view = {.store = setup->store,
                 .model = model,
                 .baseline = setup->baseline,
                 .comparison = setup->comparison,
                 .latencies = setup->latencies,
                 .utf8 = setup->utf8,
                 .is_following = setup->is_following,
                 .selection.at = UNKNOWN,
                 .range = WHOLE_TRACE,
                 .window = {0, model->overview.end + 1}},
        .keymap = keymap,
        .source = {.store = setup->store, .paths = setup->source_paths},
        .height = setup->height,
    };
    list_panes(explorer);
    explorer_show(explorer, first_pane(explorer));

    struct slice keymap_warnings = bytes_slice(&keymap->warnings);
    if (keymap_warnings.length) {
        const struct slice first = slice_take_until(&keymap_warnings, '\n');
        view_say(&explorer->view, "%.*s", SLICE_ARGS(first));
    } else if (model->warnings.count) {
        view_say(&explorer->view, "%s for %s: %s",
                 keymap_keys(keymap, ACTION_NONE, ACTION_SUMMARY, 1).text,
                 number_counted(model->warnings.count, "warning", "warnings").text,
                 model_string(model, model_warning(model, 0)->text));
    }
}

static void close_panes(struct explorer *explorer)
{
    for (struct pane *pane = explorer->panes; pane < explorer->panes + explorer->pane_count;
         pane++) {
        pane_close(pane);
        bytes_free(&pane->filter);
    }
}

/* The number that `names` has for a track's host, process and own name. */
static uint32_t number_of_track(struct intern *names, const struct model *model, track_id id)
{
    const struct track *track = model_track(model, id);
    const struct process *process = model_process(model, track->process);
    struct bytes name = {0};
    bytes_printf(&name, "%s\n%s\n%s", model_string(model, process->host),
                 model_string(model, process->name), model_string(model, track->name));
    const uint32_t number = intern_add(names, bytes_slice(&name));
    bytes_free(&name);
    return number;
}

/* The selection keeps only its track and time, since the other ids mean nothing in `model`. */
static void move_view(struct view *view, const struct model *model)
{
    struct intern names = {0};
    const uint32_t selected = number_of_track(&names, view->model, view->selection.track);
    for (track_id id = 1; view->tracks && id < view->model->tracks.count; id++)
        if (view->tracks[id])
            number_of_track(&names, view->model, id);
    const size_t chosen = names.keys.count;
    const bool is_selected_chosen = view->tracks && view->tracks[view->selection.track];
    bool *tracks = view->tracks ? NEW_ARRAY(bool, model->tracks.count) : NULL;
    view->selection = (struct selection){.at = view->selection.at};
    for (track_id id = 1; id < model->tracks.count; id++) {
        const uint32_t number = number_of_track(&names, model, id);
        view->selection.track = number == selected ? id : view->selection.track;
        if (tracks)
            tracks[id] = number == selected ? is_selected_chosen : number <= chosen;
    }
    intern_free(&names);
    free(view->tracks);
    view->tracks = tracks;
    view->event = 0;
    if (view->window.end > MIN(view->model->overview.end, model->overview.end))
        view->window = (struct interval){MIN(view->window.start, model->overview.end),
                                         model->overview.end + 1};
    view->model = model;
}

void explorer_replace_store(struct explorer *explorer, struct store *store)
{
    const struct pane old = *explorer->active;
    const struct pager pager = explorer->pager;
    explorer->active->filter = (struct bytes){0};
    explorer->pager = (struct pager){0};
    close_panes(explorer);
    const int scrolled = explorer->source.scrolled;
    source_forget(&explorer->source);
    explorer->jump_list.count = 0;
    sql_rows_free(&explorer->view.result);
    explorer->beside = NULL;
    move_view(&explorer->view, store_model(store));
    explorer->source.store = explorer->view.store = store;

    list_panes(explorer);
    struct pane *pane = explorer_pane(explorer, old.type->action);
    pane = pane ? pane : &explorer->panes[0];
    pane->filter = old.filter;
    if (pane->type->action == ACTION_NOW)
        pane->list = (struct list){.cursor = old.list.cursor, .top = old.list.top};
    explorer_show(explorer, pane);
    explorer->pager = pager;
    if (explorer->source_shown && source_follow(&explorer->source, explorer->view.selection.site))
        explorer->source.scrolled = scrolled;
}

void explorer_close(struct explorer *explorer)
{
    close_panes(explorer);
    pager_close(&explorer->pager);
    prompt_free(&explorer->prompt);
    bytes_free(&explorer->view.statement);
    sql_rows_free(&explorer->view.result);
    bytes_free(&explorer->search);
    source_forget(&explorer->source);
    vec_free(&explorer->jump_list);
    free(explorer->view.tracks);
    bytes_free(&explorer->view.message);
}

static void search(struct explorer *explorer, enum search_step step)
{
    const char *pattern = bytes_string(&explorer->search);
    if (!*pattern) {
        view_say(&explorer->view, "There is no search yet.");
        return;
    }
    const struct match match = pane_search(explorer->active, pattern, step);
    if (match.count)
        view_say(&explorer->view, "/%s  match %s of %s", pattern, number_grouped(match.number).text,
                 number_grouped(match.count).text);
    else
        view_say(&explorer->view, "/%s  no match", pattern);
}

static void set_filter(struct explorer *explorer, struct slice filter)
{
    bytes_assign(&explorer->active->filter, filter);
    pane_refresh(explorer->active);
}

static void press_in_prompt(struct explorer *explorer, key_press key)
{
    struct prompt *prompt = &explorer->prompt;
    const enum action purpose = prompt->purpose;
    const enum prompt_outcome outcome = prompt_press(prompt, key);
    if (purpose == ACTION_COMMAND) {
        if (key == PRESS_TAB)
            explorer_complete_command(explorer);
        else if (outcome == PROMPT_ACCEPTED)
            explorer_run_command(explorer, bytes_string(&prompt->text));
    } else if (purpose == ACTION_FILTER) {
        set_filter(explorer,
                   outcome == PROMPT_CANCELLED ? slice_of("") : bytes_slice(&prompt->text));
    } else if (outcome == PROMPT_ACCEPTED) {
        /* An empty search repeats the last one. */
        if (prompt->text.length)
            bytes_assign(&explorer->search, bytes_slice(&prompt->text));
        search(explorer, prompt->text.length ? SEARCH_HERE : SEARCH_FORWARD);
    }
}

static void toggle_only_track(struct explorer *explorer)
{
    struct view *view = &explorer->view;
    const bool narrow = !view->tracks && view->selection.track;
    free(view->tracks);
    view->tracks = narrow ? NEW_ARRAY(bool, view->model->tracks.count) : NULL;
    for (track_id id = 1; narrow && id < view->model->tracks.count; id++)
        view->tracks[id] = id == view->selection.track ||
                           model_track(view->model, id)->lane_of == view->selection.track;
    pane_refresh(explorer->active);
}

/* Undoes the latest kind of narrowing that is in force, or else the last jump. */
static void go_back(struct explorer *explorer)
{
    struct view *view = &explorer->view;
    if (explorer->active->filter.length) {
        set_filter(explorer, slice_of(""));
    } else if (view->range.end != UNKNOWN) {
        view->range = WHOLE_TRACE;
        pane_refresh(explorer->active);
    } else if (view->tracks) {
        toggle_only_track(explorer);
    } else {
        explorer_go_to_previous(explorer);
    }
}

static void show_summary(struct explorer *explorer)
{
    const struct model *model = explorer->view.model;
    struct bytes *text = pager_open(&explorer->pager);
    summary_append_text(explorer->view.store, text);
    if (model->warnings.count || explorer->keymap->warnings.length)
        bytes_append_string(text, "\nWarnings:\n");
    model_each (const struct warning, warning, &model->warnings)
        bytes_printf(text, "%s\n", model_string(model, warning->text));
    bytes_append(text, bytes_slice(&explorer->keymap->warnings));
}

static void show_details(struct explorer *explorer)
{
    struct bytes *text = pager_open(&explorer->pager);
    if (pane_has_selection(explorer->active))
        explorer->active->type->details(explorer->active, text);
    if (text->length == 0)
        show_summary(explorer);
}

/* The actions that mean the same whatever is shown. */
static bool act_anywhere(struct explorer *explorer, enum action action)
{

    explorer->is_reload_wanted = action == ACTION_REDRAW;
    if (explorer_pane(explorer, action))
        explorer_show(explorer, explorer_pane(explorer, action));
    else if (action >= ACTION_TIMELINE && action < ACTION_NEXT_PANE)
        view_say(&explorer->view, "Cannot %s.", action_help(explorer->lacked_pane = action));
    else if (action == ACTION_NEXT_PANE || action == ACTION_PREVIOUS_PANE)
        explorer_show(explorer, explorer_next_pane(explorer, action == ACTION_NEXT_PANE));
    else if (action == ACTION_HELP)
        explorer_append_help(explorer, pager_open(&explorer->pager));
    else if (action == ACTION_SUMMARY)
        show_summary(explorer);
    else if (action == ACTION_REDRAW)
        explorer->request = REQUEST_REDRAW;
    else if (action == ACTION_QUIT || (action == ACTION_CLOSE && !explorer->pager.open))
        explorer->request = REQUEST_QUIT;
    else
        return false;
    return true;
}

/* The actions on the frame around a pane: source, marks, split, tracks and mouse. */
static bool act_on_frame(struct explorer *explorer, enum action action)
{
    enum {
        SOURCE_STEP = 3
    };
    struct view *view = &explorer->view;
    switch (action) {
    case ACTION_SOURCE:
        explorer->source_shown = !explorer->source_shown;
        return true;
    case ACTION_SOURCE_UP:
    case ACTION_SOURCE_DOWN:
        if (explorer->source_shown)
            explorer->source.scrolled += action == ACTION_SOURCE_DOWN ? SOURCE_STEP : -SOURCE_STEP;
        else
            view_say(view, "The source is not shown.");
        return true;
    case ACTION_EDIT:
        if (source_follow(&explorer->source, view->selection.site))
            explorer->request = REQUEST_EDITOR;
        else
            source_append_problem(&explorer->source, &view->message);
        return true;
    case ACTION_SET_MARK:
    case ACTION_GO_TO_MARK:
        explorer->awaiting_mark = action;
        view_say(view, "Type the mark's letter.");
        return true;
    case ACTION_PREVIOUS_VIEW:
        explorer_go_to_previous(explorer);
        return true;
    case ACTION_SPLIT:
        explorer_toggle_split(explorer);
        return true;
    case ACTION_OTHER_HALF:
        if (explorer->beside)
            explorer_show(explorer, explorer->beside);
        else
            view_say(view, "The screen is not split.");
        return true;
    case ACTION_ONLY_TRACK:
        toggle_only_track(explorer);
        return true;
    case ACTION_MOUSE:
        explorer->mouse_released = !explorer->mouse_released;
        explorer->request = REQUEST_MOUSE;
        view_say(view, "The mouse now %s.",
                 explorer->mouse_released ? "selects text" : "moves the cursor");
        return true;
    default:
        return false;
    }
}

/* The default for actions that the pane did not handle. */
static void act_by_default(struct explorer *explorer, enum action action)
{
    struct pane *pane = explorer->active;
    switch (action) {
    case ACTION_SEARCH:
    case ACTION_FILTER:
    case ACTION_COMMAND:
        prompt_open(&explorer->prompt, action,
                    action == ACTION_FILTER ? bytes_slice(&pane->filter) : slice_of(""));
        break;
    case ACTION_NEXT_MATCH:
    case ACTION_PREVIOUS_MATCH:
        search(explorer, action == ACTION_NEXT_MATCH ? SEARCH_FORWARD : SEARCH_BACKWARD);
        break;
    case ACTION_ENTER:
        show_details(explorer);
        break;
    case ACTION_BACK:
        go_back(explorer);
        break;
    case ACTION_SHOW_ALL:
        explorer->view.show_all = !explorer->view.show_all;
        pane_refresh(pane);
        view_say(&explorer->view, "Stack memory and the runtime's memory are %s.",
                 explorer->view.show_all ? "shown" : "hidden");
        break;
    case ACTION_PEAK:
    case ACTION_RANGE:
    case ACTION_HOTTEST:
        explorer_show(
            explorer,
            explorer_pane(explorer, action == ACTION_HOTTEST ? ACTION_PROFILE : ACTION_TIMELINE));
        pane_act(explorer->active, action);
        break;
    default:
        view_say(&explorer->view, "`%s` does nothing here.", action_name(action));
        break;
    }
}

void explorer_act(struct explorer *explorer, enum action action)
{
    if (action == ACTION_NONE || act_anywhere(explorer, action))
        return;
    pane_use(explorer->active);
    if (explorer->pager.open)
        pager_act(&explorer->pager, action);
    else if (!act_on_frame(explorer, action) && !pane_act(explorer->active, action))
        act_by_default(explorer, action);

    struct pane *wanted = explorer_pane(explorer, explorer->view.wanted_pane);
    explorer->view.wanted_pane = ACTION_NONE;
    if (wanted)
        explorer_show(explorer, wanted);
}

/* Whether an action can move far, so that its starting view belongs on the jump list. */
static bool is_jump(enum action action)
{
    static const enum action jumps[] = {
        ACTION_SEARCH,  ACTION_PEAK,  ACTION_PRODUCER,   ACTION_CONSUMER, ACTION_FIT,
        ACTION_HOTTEST, ACTION_ENTER, ACTION_ZOOM_WHOLE, ACTION_COMMAND,  ACTION_GO_TO_MARK};
    for (size_t at = 0; at < COUNT_OF(jumps); at++)
        if (jumps[at] == action)
            return true;
    return action >= ACTION_TIMELINE && action <= ACTION_PREVIOUS_PANE;
}

static void click(struct explorer *explorer, key_press key)
{
    pane_use(explorer->active);
    explorer_click(explorer, key_click_column(key), key_click_row(key));
}

void explorer_press(struct explorer *explorer, key_press key)
{
    const enum action bound = keymap_action(explorer->keymap, explorer->active->type->action, key);
    const enum action pending =
        explorer->prompt.purpose ? explorer->prompt.purpose : explorer->awaiting_mark;
    /* Over a slow link, Esc and the key after it can arrive together, as Alt and that key do. */
    if ((key & PRESS_META) && (bound == ACTION_NONE || pending)) {
        explorer_press(explorer, PRESS_ESCAPE);
        explorer_press(explorer, key & ~(key_press)PRESS_META);
        return;
    }
    const struct view_state before = explorer_view_state(explorer);
    explorer->view.message.length = 0;
    explorer->awaiting_mark = ACTION_NONE;
    if (explorer->prompt.purpose)
        press_in_prompt(explorer, key);
    else if (pending)
        explorer_use_mark(explorer, pending, key);
    else if (key & PRESS_CLICK)
        click(explorer, key);
    else
        explorer_act(explorer, bound);
    explorer_update_beside(explorer);
    if (!explorer_end_work(explorer, &before) && is_jump(pending ? pending : bound))
        explorer_note_jump(explorer, &before);
}
