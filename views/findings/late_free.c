/* A buffer that is idle long after its last use. */
#include "views/findings/trim_lifetime.h"

static void examine_lifetime(struct rule_context *rule_context, const struct lifetime *lifetime)
{
    const struct model *model = rule_context->model;
    const struct buffer *buffer = model_buffer(model, lifetime->buffer);
    if (buffer->output || !buffer->reads || buffer->live_at_end || !lifetime->intervals.count)
        return;
    struct statement last;
    struct finding *finding =
        trim_lifetime_add(rule_context, FINDING_LATE_FREE, lifetime, AFTER_LAST_USE, &last);
    if (!finding || finding->is_repeat)
        return;

    const struct label place = statement_label(model, &last, finding->other_site);
    bytes_printf(&finding->message, "%s is last used in %s, ", finding->subject.text,
                 label_accessor(model, rule_context->uses[lifetime->buffer].last).text);
    if (lifetime->intervals.count > 1)
        bytes_append_string(&finding->message, "and each time stays allocated past other work.");
    else
        bytes_printf(&finding->message, "at %s of the run, and freed at %s.",
                     label_progress(model, finding->at).text,
                     label_progress(model, vec_last(&lifetime->intervals)->when.end).text);
    bytes_printf(&finding->advice, "Free it just after %s.", place.text);
    bytes_printf(&finding->shared_advice, "Free these just after %s, where they are last used.",
                 place.text);
}

const struct rule late_free_rule = {.name = "late-free", .examine_lifetime = examine_lifetime};
