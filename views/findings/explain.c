/* The names and sentences that all findings share. */
#include "store/evidence.h"
#include "views/findings/rule.h"

const char *finding_kind_name(enum finding_kind kind)
{
    return rule_of(kind)->name;
}

const char *gain_unit_name(enum gain_unit unit)
{
    static const char *const names[GAIN_UNIT_COUNT] = {
        [GAIN_PEAK_BYTES] = "peak_bytes",
        [GAIN_TRAFFIC_BYTES] = "traffic_bytes",
        [GAIN_TIME] = "time",
        [GAIN_ALLOCATIONS] = "allocations",
    };
    return names[unit];
}

const char *finding_evidence_name(const struct finding *finding)
{
    return finding->caveat ? "hint" : "exact";
}

struct label finding_gain_label(const struct model *model, const struct finding *finding)
{
    if (finding->gain == UNKNOWN)
        return label_printf("unknown");
    if (finding->group)
        return label_printf("%s jointly", number_size(finding->joint_gain).text);
    if (finding->peak_gain)
        return label_printf("%s peak", number_size(finding->peak_gain).text);
    if (finding->time.is_known && finding->time.share >= SMALLEST_SHARE)
        return label_printf("~%s time", number_percent(100 * finding->time.share).text);
    switch (finding->unit) {
    case GAIN_PEAK_BYTES:
        return label_printf("%s peak", number_size(finding->gain).text);
    case GAIN_TRAFFIC_BYTES:
        return label_printf("%s traffic", number_size(finding->gain).text);
    case GAIN_TIME:
        return trace_clock_counts_instructions(model)
                   ? label_printf("%s instr.", number_compact(finding->gain).text)
                   : label_time(model, finding->gain);
    default:
        return label_printf("%s allocation%s", number_compact(finding->gain).text,
                            finding->gain == 1 ? "" : "s");
    }
}

static struct label gain_sentence(const struct model *model, const struct finding *finding)
{
    const struct label share = number_percent(100 * finding->share);
    if (finding->gain == UNKNOWN)
        return label_printf("The trace cannot tell the gain.");
    if (finding->group)
        return label_printf("Jointly, takes a further %.16s off the peak (%.8s).",
                            number_size(finding->joint_gain).text, share.text);
    switch (finding->unit) {
    case GAIN_PEAK_BYTES:
        if (finding->gain == 0)
            return label_printf("Alone, does not lower the peak.");
        return label_printf("Lowers the peak by %.16s (%.8s).", number_size(finding->gain).text,
                            share.text);
    case GAIN_TRAFFIC_BYTES:
        return label_printf("Saves up to %.16s of traffic (%.8s).", number_size(finding->gain).text,
                            share.text);
    case GAIN_TIME:
        return label_printf("Saves up to %.48s (%.8s).", label_time(model, finding->gain).text,
                            share.text);
    default:
        return label_printf("Saves %.48s (%.8s).",
                            number_counted(finding->gain, "allocation", "allocations").text,
                            share.text);
    }
}

void finding_explain(const struct model *model, const struct finding *finding, struct bytes *out)
{
    bytes_printf(out, "%s\n%s\n", finding->message.data, finding->advice.data);
    finding_explain_gain(model, finding, out);
}

void finding_explain_gain(const struct model *model, const struct finding *finding,
                          struct bytes *out)
{
    bytes_printf(out, "%s ", gain_sentence(model, finding).text);
    if (finding->time.is_known && !finding->group) {
        const struct label share = number_percent(100 * finding->time.share);
        if (finding->time.share < SMALLEST_SHARE)
            bytes_append_string(out, "At this size of input, that is under 1% of the time. ");
        else if (finding->time.nanoseconds >= 1)
            bytes_printf(out, "Estimated to save %s (%s of the time). ",
                         number_duration((uint64_t)finding->time.nanoseconds).text, share.text);
        else
            bytes_printf(out, "Estimated to save %s of the time. ", share.text);
    }
    if (finding->peak_cost)
        bytes_printf(out, "May raise the peak by %s. ", number_size(finding->peak_cost).text);
    if (finding->caveat)
        bytes_printf(out, "A hint: %s.", finding->caveat);
    else
        bytes_append_string(out, "Exact for this run.");
}
