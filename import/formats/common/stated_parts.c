#include "import/formats/common/stated_parts.h"

#include <math.h>

#include "base/number.h"
#include "store/activity.h"

context_id stated_part(struct sink *sink, const char *name)
{
    const struct site site = {.kind = SITE_REGION, .name = sink_string(sink, slice_of(name))};
    return sink_context(sink, 0, sink_site(sink, &site, 0), 0);
}

static void state(struct sink *sink, struct moment moment, const char *name, const char *event,
                  double amount)
{
    if (isnan(amount) || amount < 0.5)
        return;
    moment.stack = stated_part(sink, name);
    sink_sample(sink, moment, sink_string(sink, slice_of(event)), 1,
                (uint64_t)round(fmin(amount, (double)SINK_TIME_LIMIT)));
}

void state_part(struct sink *sink, struct moment moment, const char *name, const char *unit,
                double amount)
{
    state(sink, moment, name, label_printf(STATED_PARTS_EVENT "%s", unit).text, amount);
}

void state_instructions(struct sink *sink, struct moment moment, double count)
{
    state(sink, moment, "instructions", STATED_INSTRUCTIONS_EVENT, count);
}
