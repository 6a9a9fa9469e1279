/* A buffer that is idle long before its first use. */
#include "views/findings/trim_lifetime.h"

static void examine_lifetime(struct rule_context *rule_context, const struct lifetime *lifetime)
{
    const struct model *model = rule_context->model;
    const struct buffer *buffer = model_buffer(model, lifetime->buffer);
    if (buffer->input || (!buffer->reads && !buffer->output))
        return;
    struct statement first;
    struct finding *finding = trim_lifetime_add(rule_context, FINDING_EARLY_ALLOCATION, lifetime,
                                                BEFORE_FIRST_USE, &first);
    if (!finding || finding->is_repeat)
        return;

    const struct label place = statement_label(model, &first, finding->other_site);
    const struct label user = label_accessor(model, rule_context->uses[lifetime->buffer].first);
    if (lifetime->intervals.count > 1)
        bytes_printf(&finding->message,
                     "%s is each time allocated before other work, and first used in %s.",
                     finding->subject.text, user.text);
    else
        bytes_printf(&finding->message,
                     "%s is allocated at %s of the run, and first used at %s, in %s.",
                     finding->subject.text, label_progress(model, buffer->first).text,
                     label_progress(model, finding->at).text, user.text);
    bytes_printf(&finding->advice, "Allocate it just before %s.", place.text);
    bytes_printf(&finding->shared_advice,
                 "Allocate these just before %s, where they are first used.", place.text);
}

const struct rule early_allocation_rule = {.name = "early-allocation",
                                           .examine_lifetime = examine_lifetime};
