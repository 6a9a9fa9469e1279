#include "views/findings/rule.h"

#include "views/findings/what_if.h"

struct finding *inquiry_add(struct inquiry *inquiry, enum finding_kind kind, site_id site)
{
    const struct finding finding = {
        .kind = kind,
        .site = site,
        .gain = UNKNOWN,
        .minor = inquiry->model->sites.items[site].runtime,
        .at = UNKNOWN,
    };
    vec_push(&inquiry->findings, finding);
    return vec_last(&inquiry->findings);
}

struct finding *inquiry_add_for_buffer(struct inquiry *inquiry, enum finding_kind kind,
                                       buffer_id buffer)
{
    const struct buffer *row = &inquiry->model->buffers.items[buffer];
    struct finding *finding = inquiry_add(inquiry, kind, row->place);
    finding->buffer = buffer;
    finding->subject = label_buffer(inquiry->model, buffer);
    finding->minor = finding->minor || row->minor;
    finding->context = row->context;
    finding->at = row->first;
    return finding;
}

double inquiry_share(const struct inquiry *inquiry, enum gain_unit unit, uint64_t amount)
{
    const uint64_t total = inquiry->totals[unit];
    if (amount == UNKNOWN || total == UNKNOWN || total == 0)
        return 0;
    return (double)MIN(amount, total) / (double)total;
}

void inquiry_set_gain(const struct inquiry *inquiry, struct finding *finding, enum gain_unit unit,
                      uint64_t gain)
{
    finding->unit = unit;
    finding->gain = gain;
    finding->share = inquiry_share(inquiry, unit, gain);
}

void inquiry_weigh_absences(const struct inquiry *inquiry, struct finding *finding)
{
    const struct buffer *buffer = &inquiry->model->buffers.items[finding->buffer];
    const struct space *space = &inquiry->model->spaces.items[buffer->space];
    if (!what_if_is_known(inquiry->store, buffer->space)) {
        inquiry_set_gain(inquiry, finding, GAIN_PEAK_BYTES, UNKNOWN);
        finding->share = inquiry_share(inquiry, GAIN_PEAK_BYTES, buffer->live_at_peak);
        finding->absences.count = 0;
        return;
    }
    uint64_t gain = 0;
    if (what_if_saving_at(inquiry->store, finding, space->peak_at)) {
        const struct finding *fix = finding;
        const struct what_if alone = {inquiry->store, buffer->space, &fix, 1};
        gain = space->peak - what_if_peak(&alone, WHOLE_TRACE).bytes;
    }
    inquiry_set_gain(inquiry, finding, GAIN_PEAK_BYTES, gain);
}

bool inquiry_is_symbolic(const struct inquiry *inquiry, enum gain_unit unit)
{
    const struct source *source = &inquiry->model->overview.source;
    return source->accesses == EVIDENCE_STATIC && source->addresses &&
           inquiry->totals[unit] == UNKNOWN;
}

bool inquiry_may_lower_peak(const struct inquiry *inquiry, buffer_id buffer)
{
    const struct buffer *row = &inquiry->model->buffers.items[buffer];
    const bool symbolic = inquiry_is_symbolic(inquiry, GAIN_PEAK_BYTES) ||
                          (row->access_evidence == EVIDENCE_STATIC && row->bytes == UNKNOWN);
    if (row->kind != BUFFER_ALLOCATED || row->bytes == 0 || (row->bytes == UNKNOWN && !symbolic))
        return false;
    /* An array on the stack lives as long as its function, and the compiler drops a dead one. */
    if (inquiry->model->spaces.items[row->space].kind == SPACE_STACK)
        return false;
    return inquiry->all || symbolic ||
           (!row->minor && inquiry_share(inquiry, GAIN_PEAK_BYTES, row->bytes) >= SMALLEST_PART);
}

const char *doubt_about_run(const struct model *model, enum evidence evidence)
{
    static const char *const of_evidence[EVIDENCE_COUNT] = {
        [EVIDENCE_NONE] = "the trace does not show accesses",
        [EVIDENCE_TOTALS] = "the trace has only totals",
        [EVIDENCE_STATIC] = "the trace comes from the source code, not from a run",
        [EVIDENCE_SAMPLED] = "the trace is sampled",
        [EVIDENCE_FIRST_VISIT] = "the trace has only the first visit to each place",
    };
    if (evidence != EVIDENCE_ALL)
        return of_evidence[evidence];
    if (model->overview.source.cut)
        return "the trace covers only a part of the run";
    if (model->overview.source.lifetimes_assumed)
        return "the trace does not say which block a free ends";
    return NULL;
}

const char *doubt_about_accesses(const struct model *model, buffer_id buffer)
{
    const struct source *source = &model->overview.source;
    const char *doubt = doubt_about_run(model, buffer ? model->buffers.items[buffer].access_evidence
                                                      : source->accesses);
    if (!doubt && model->buffers.items[buffer].unseen)
        return "it is handed to code that the trace does not show";
    if (!doubt && !source->kernel_accesses)
        return "the trace does not show what system calls read and write";
    return doubt;
}

const char *doubt_about_order(const struct inquiry *inquiry, buffer_id buffer)
{
    const char *doubt = doubt_about_accesses(inquiry->model, buffer);
    if (!doubt && inquiry->uses[buffer].several_tracks)
        return "several threads use it, and another run may order them differently";
    return doubt;
}

context_id innermost_loop(const struct model *model, context_id context)
{
    while (context && model_context_site(model, context)->kind != SITE_LOOP)
        context = model->contexts.items[context].parent;
    return context;
}

struct label label_placed_scope(const struct model *model, site_id site)
{
    const struct label location = label_location(model, site);
    if (!location.text[0])
        return label_scope(model, site);
    return label_printf("%.56s (%.36s)", label_scope(model, site).text, location.text);
}
