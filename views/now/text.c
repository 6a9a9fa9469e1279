/* The heading and the table of `now`, which the report and the pane share. */
#include <inttypes.h>
#include <time.h>

#include "base/alloc.h"
#include "base/text.h"
#include "views/memory/exits.h"
#include "views/now/now.h"
#include "views/text/labels.h"

#define SECOND UINT64_C(1000000000)

/* A process writes its status once a second, and a file server may keep it for a few more. */
#define LONGEST_SILENCE (10 * SECOND)

enum {
    NAMED_RANGES = 3,
    GAP = 2,
    RESIDENT_WIDTH = 6,
    WIDEST_MEMBERS = 22,
    WIDEST_FUNCTION = 28
};

struct label label_age(uint64_t nanoseconds)
{
    const uint64_t minutes = nanoseconds / (60 * SECOND);
    if (minutes >= 60)
        return label_printf("%" PRIu64 " h %" PRIu64 " min", minutes / 60, minutes % 60);
    return minutes >= 2 ? label_printf("%" PRIu64 " min", minutes) : number_duration(nanoseconds);
}

/* The heading */

/* The running processes that were heard of last and longest ago, and the longest-lived of all. */
struct survey {
    const struct thread_state *newest;
    const struct thread_state *oldest;
    uint64_t duration;
    uint64_t ranks;
    uint64_t exited;
    process_id failed;
};

static struct survey survey_of(const struct now *now)
{
    struct survey survey = {0};
    for (process_id id = 1; id < now->waits.count; id++) {
        const struct process *process = model_process(now->model, id);
        const struct thread_state *state = now->waits.of_process[id].state;
        survey.duration = MAX(survey.duration, process->exit_info.duration);
        survey.ranks += process->rank != UNKNOWN;
        survey.exited +=
            process->exit_info.ending == ENDING_EXIT || process->exit_info.ending == ENDING_EXEC;
        if (exit_is_abnormal(process) && (!survey.failed || !exit_is_silent(&process->exit_info)))
            survey.failed = id;
        if (!state || process->exit_info.ending != ENDING_RUNNING)
            continue;
        survey.newest = !survey.newest || state->seen > survey.newest->seen ? state : survey.newest;
        survey.oldest = !survey.oldest || state->seen < survey.oldest->seen ? state : survey.oldest;
    }
    return survey;
}

static void append_fate(struct now *now, const struct survey *survey)
{
    const struct model *model = now->model;
    struct bytes *out = &now->heading;
    const struct label job = survey->ranks > 1
                                 ? label_printf("%s ranks", number_grouped(survey->ranks).text)
                                 : label_printf("The job");
    const struct label age = label_age(survey->duration);
    const struct exit_info *failed = &model_process(model, survey->failed)->exit_info;
    if (survey->newest) {
        const uint64_t present = (uint64_t)time(NULL);
        const uint64_t silence = present - MIN(present, survey->newest->seen / SECOND);
        bytes_printf(out, "%s, running for %s, seen %s ago.\n", job.text, age.text,
                     silence < 120 ? label_printf("%" PRIu64 " s", silence).text
                                   : label_age(silence * SECOND).text);
    } else if (model->thread_states.count) {
        bytes_printf(out, "%s, last seen after %s, and then %s.\n", job.text, age.text,
                     !survey->failed ? "not recorded"
                     : exit_is_silent(failed) && !failed->at_time_limit
                         ? "killed"
                         : label_printf("ended by %s", ending_label(failed).text).text);
    } else if (survey->exited + 1 == model->processes.count) {
        bytes_printf(out, "%s ended after %s.\n", job.text, age.text);
    } else {
        bytes_append_string(out, "This trace does not say what its job is doing. The logs of "
                                 "`catscope record` do, in its modes light and trace.\n");
    }
    if (survey->newest && survey->newest->seen - survey->oldest->seen > LONGEST_SILENCE)
        bytes_printf(out, "%s has been silent for %s longer: it may be stopped.\n",
                     label_process(model, model_track(model, survey->oldest->track)->process).text,
                     label_age(survey->newest->seen - survey->oldest->seen).text);
}

/* The processes that count against one limit. */
struct tenancy {
    process_id first;
    bool is_host;
    uint64_t processes;
    uint64_t resident;
    uint64_t limit;
};

static double fullness_of(const struct tenancy *tenancy)
{
    return tenancy->limit ? (double)tenancy->resident / (double)tenancy->limit : 0;
}

static struct tenancy fullest_of(const struct now *now)
{
    struct intern keys = {0};
    VEC(struct tenancy) tenancies = {0};
    struct tenancy fullest = {0};
    for (process_id id = 1; id < now->waits.count; id++) {
        const struct process *process = model_process(now->model, id);
        const struct exit_info *exit_info = &process->exit_info;
        for (int is_host = 0; is_host < 2 && now->waits.of_process[id].state; is_host++) {
            const uint32_t key = intern_add(
                &keys, INTERN_WORDS(process->host, is_host ? UNKNOWN : exit_info->limit_group));
            vec_extend(&tenancies, key);
            struct tenancy *tenancy = &tenancies.items[key - 1];
            *tenancy = (struct tenancy){tenancy->first ? tenancy->first : id, is_host,
                                        tenancy->processes + 1,
                                        count_add(tenancy->resident, exit_info->resident_last),
                                        is_host ? exit_info->host_memory : exit_info->limit};
            fullest = fullness_of(tenancy) > fullness_of(&fullest) ? *tenancy : fullest;
        }
    }
    intern_free(&keys);
    vec_free(&tenancies);
    return fullest;
}

void now_append_heading(struct now *now)
{
    const struct model *model = now->model;
    const struct survey survey = survey_of(now);
    append_fate(now, &survey);
    waits_append_deadlock(model, &now->waits, &now->heading);
    const struct tenancy fullest = fullest_of(now);
    if (!fullest.limit)
        return;
    bytes_printf(&now->heading, "Memory: %s of the limit of %s (%s), %s %s.\n",
                 number_size(fullest.resident).text, number_size(fullest.limit).text,
                 number_percent(100 * fullness_of(&fullest)).text,
                 fullest.is_host || fullest.processes > 1 ? "on" : "in",
                 fullest.is_host || fullest.processes > 1
                     ? model_string(model, model_process(model, fullest.first)->host)
                     : label_process(model, fullest.first).text);
}

/* The table */

void now_append_members(const struct model *model, const struct now_row *row, size_t most,
                        struct bytes *out)
{
    rank_list ranks = {0};
    vec_each (const process_id, id, &row->members)
        if (model_process(model, *id)->rank != UNKNOWN)
            vec_push(&ranks, model_process(model, *id)->rank);
    size_t named = append_ranges(ranks.items, ranks.count, most, out);
    for (; named < row->members.count && named >= ranks.count && (!named || most == SIZE_MAX);
         named++)
        bytes_printf(out, "%s%s", named ? ", " : "",
                     label_process(model, row->members.items[named]).text);
    if (named < row->members.count)
        bytes_printf(out, " +%s", number_grouped(row->members.count - named).text);
    vec_free(&ranks);
}

void now_append_activity(const struct model *model, const struct now_row *row, struct bytes *out)
{
    const struct exit_info *exit_info = &model_process(model, row->members.items[0])->exit_info;
    const struct label ending = ending_label(exit_info);
    if (!row->state) {
        bytes_append_string(out, ending.text[0]                        ? ending.text
                                 : exit_info->ending == ENDING_UNKNOWN ? "unknown"
                                                                       : "exited");
        return;
    }
    if (row->has_died)
        bytes_printf(out, "%s in ", exit_is_silent(exit_info) ? "killed" : ending.text);
    const site_id site = model_context(model, row->state->where.context)->site;
    bytes_append_string(out, row->state->in_call ? label_site(model, site).text : "own code");
    if (*row->peers)
        bytes_printf(out, "%s %s", row->absentees ? "," : "", row->peers);
    else if (row->tag != UNKNOWN)
        bytes_printf(out, ", tag %" PRIu64, row->tag);
}

static struct label function_of(const struct model *model, const struct now_row *row)
{
    if (!row->state)
        return (struct label){{0}};
    context_id context = row->state->where.context;
    while (context && (model_context_site(model, context)->runtime ||
                       model_context_site(model, context)->kind == SITE_PARALLEL))
        context = model_context(model, context)->parent;
    const struct site *site = model_context_site(model, row->state->where.context);
    if (site->kind == SITE_PARALLEL && site->function)
        return label_short_name(model_string(model, site->function), WIDEST_FUNCTION);
    return label_short_name(model_string(model, model_context_site(model, context)->name),
                            WIDEST_FUNCTION);
}

static struct label place_of(const struct model *model, const struct now_row *row)
{
    return label_location(model, row->state ? row->state->where.place : 0);
}

/* Where the table is too wide, the memory goes first, and then the function. */
struct now_columns now_draw_columns(const struct now *now, struct area line)
{
    int members = (int)strlen("ranks");
    int lasted = (int)strlen("for");
    int activity = (int)strlen("in");
    int function = 0;
    int place = 0;
    struct bytes text = {0};
    vec_each (const struct now_row, row, &now->rows) {
        text.length = 0;
        now_append_members(now->model, row, NAMED_RANGES, &text);
        members = MAX(members, MIN((int)text.length, (int)WIDEST_MEMBERS));
        text.length = 0;
        now_append_activity(now->model, row, &text);
        activity = MAX(activity, (int)text.length);
        lasted = MAX(lasted, (int)strlen(label_age(row->lasted).text));
        function = MAX(function, text_width(function_of(now->model, row).text, true) + GAP);
        place = MAX(place, text_width(place_of(now->model, row).text, true));
    }
    bytes_free(&text);
    struct now_columns columns = {.members = 1 + members};
    columns.lasted = columns.members + GAP + lasted;
    const int room = line.width - columns.lasted - 2 * GAP - place;
    const bool has_memory = activity + function + GAP + RESIDENT_WIDTH <= room;
    columns.resident = columns.lasted + (has_memory ? GAP + RESIDENT_WIDTH : 0);
    columns.activity = columns.resident + GAP + MIN(activity, MAX(room, line.width / 3));
    columns.function = columns.activity + (activity + function <= room ? function : 0);

    draw_text(line, 1, 0, COLOUR_HEADING, "ranks");
    draw_before(line, columns.lasted, 0, COLOUR_HEADING, "for");
    draw_before(line, columns.resident, 0, COLOUR_HEADING, has_memory ? "memory" : "");
    draw_text(line, columns.resident + GAP, 0, COLOUR_HEADING, "in");
    return columns;
}

void now_draw_row(const struct now *now, const struct now_columns *columns,
                  const struct now_row *row, struct area line, cell_style members_style)
{
    struct bytes text = {0};
    now_append_members(now->model, row, NAMED_RANGES, &text);
    draw_within(line, 1, 0, columns->members - 1, members_style, bytes_string(&text));
    if (row->state)
        draw_before(line, columns->lasted, 0, COLOUR_PLAIN, label_age(row->lasted).text);
    if (row->resident && columns->resident > columns->lasted)
        draw_before(line, columns->resident, 0, COLOUR_PLAIN,
                    number_size_compact(row->resident).text);
    text.length = 0;
    now_append_activity(now->model, row, &text);
    draw_within(line, columns->resident + GAP, 0, columns->activity - columns->resident - GAP,
                row->is_stuck ? COLOUR_WARNING : COLOUR_PLAIN, bytes_string(&text));
    if (columns->function > columns->activity)
        draw_text(line, columns->activity + GAP, 0, COLOUR_PLAIN,
                  function_of(now->model, row).text);
    draw_text(line, columns->function + GAP, 0, COLOUR_FAINT, place_of(now->model, row).text);
    bytes_free(&text);
}
