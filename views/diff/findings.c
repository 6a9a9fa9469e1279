/* Added and removed findings, among those that `report findings` lists without --all. */
#include "views/findings/findings.h"

#include "store/evidence.h"
#include "views/diff/parts.h"

/* The rules need allocations, accesses or GPU copies. Without any, the count is unknown. */
static bool gives_rules_evidence(const struct model *model)
{
    model_each (const struct track, track, &model->tracks)
        if (track->kind == TRACK_STREAM)
            return true;
    return trace_has_allocations(model) || trace_has_accesses(model);
}

static const char *why_not_comparable(const struct diff *diff)
{
    if (!change_is_known(diff->totals[DIFF_FINDINGS]))
        return "they need allocations or accesses in both traces";
    if (!traces_have_same_memory_evidence(diff->models[BEFORE], diff->models[AFTER]))
        return "the traces hold different evidence, so different rules apply";
    return NULL;
}

/* A finding about a buffer's lifetime is placed at the allocation, wherever its evidence is. */
static struct diff_place place_of(const struct model *model, const struct finding *finding)
{
    const struct buffer *buffer = model_buffer(model, finding->buffer);
    const bool is_about_life = finding->buffer && finding->site == buffer->place;
    return (struct diff_place){.context = is_about_life ? buffer->context : finding->context,
                               .buffer = finding->buffer,
                               .site = finding->site};
}

struct pairing {
    const struct matching *contexts;
    const struct matching *buffers;
    struct intern keys; /* numbered like the rows from `first_row` on */
    size_t first_row;
};

static void add_finding(struct diff *diff, struct pairing *pairing, enum diff_side side,
                        const struct finding *finding)
{
    const struct diff_place place = place_of(diff->models[side], finding);
    /* The matched buffer identifies the allocation, even if the enclosing contexts differ. */
    const bool at_allocation =
        place.buffer && place.context == model_buffer(diff->models[side], place.buffer)->context;
    const uint32_t context = at_allocation ? 0 : pairing->contexts->of[side][place.context];
    const uint32_t key =
        intern_add(&pairing->keys,
                   INTERN_WORDS(finding->kind, pairing->buffers->of[side][place.buffer], context));
    const size_t index = pairing->first_row + key - 1;
    if (index == diff->rows.count)
        diff_add_rows(diff, DIFF_FINDING, 1)->metrics[METRIC_OCCURRENCES] = (struct change){0};
    struct diff_row *row = &diff->rows.items[index];
    row->finding = finding_kind_name(finding->kind);
    row->metrics[METRIC_OCCURRENCES].of[side]++;
    diff_row_note_place(row, side, place);
}

/* Counted by kind: a moved finding is not new, and a removed one offsets only its own kind. */
static uint64_t count_gained(const finding_list findings[SIDE_COUNT])
{
    struct change counts[FINDING_KIND_COUNT] = {0};
    for (enum diff_side side = BEFORE; side < SIDE_COUNT; side++)
        vec_each (const struct finding, finding, &findings[side])
            counts[finding->kind].of[side]++;
    uint64_t gained = 0;
    for (enum finding_kind kind = 0; kind < FINDING_KIND_COUNT; kind++)
        gained += change_is_growth(counts[kind]) ? change_size(counts[kind]) : 0;
    return gained;
}

void diff_add_findings(struct diff *diff, const struct matching *contexts,
                       const struct matching *buffers)
{
    finding_list findings[SIDE_COUNT];
    for (enum diff_side side = BEFORE; side < SIDE_COUNT; side++) {
        findings[side] = findings_compute(diff->stores[side], &QUERY_EVERYTHING);
        diff->totals[DIFF_FINDINGS].of[side] =
            gives_rules_evidence(diff->models[side]) ? findings[side].count : UNKNOWN;
    }
    diff->why_not[DIFF_FINDINGS] = why_not_comparable(diff);
    diff->findings_gained = count_gained(findings);

    struct pairing pairing = {.contexts = contexts, .buffers = buffers};
    pairing.first_row = diff->rows.count;
    for (enum diff_side side = BEFORE; side < SIDE_COUNT; side++) {
        for (size_t at = 0; !diff->why_not[DIFF_FINDINGS] && at < findings[side].count; at++)
            add_finding(diff, &pairing, side, &findings[side].items[at]);
        findings_free(&findings[side]);
    }
    intern_free(&pairing.keys);
}
