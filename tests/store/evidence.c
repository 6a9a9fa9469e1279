/* The questions whose answers depend on more than one field, or on more than one value of it. */
#include "store/evidence.h"

#include "tests/support/test.h"

static const struct {
    struct source source;
    bool common_clock;
    bool single_accesses;
    bool traffic;
    bool use;
} sources[] = {
    /* Lackey */
    {{.clock = CLOCK_INSTRUCTIONS, .accesses = EVIDENCE_ALL}, true, true, true, true},
    /* The skeletons of several ranks */
    {{.clock = CLOCK_INSTRUCTIONS, .accesses = EVIDENCE_ALL, .unaligned = true},
     false,
     true,
     true,
     true},
    /* DHAT */
    {{.clock = CLOCK_NONE, .accesses = EVIDENCE_TOTALS}, false, false, true, false},
    /* perf mem */
    {{.clock = CLOCK_NS, .accesses = EVIDENCE_SAMPLED}, true, true, false, false},
    /* An extracted trace */
    {{.clock = CLOCK_ACCESSES, .accesses = EVIDENCE_STATIC}, true, true, false, true},
    /* CATS, with two live blocks of one name */
    {{.clock = CLOCK_ACCESSES, .accesses = EVIDENCE_FIRST_VISIT, .lifetimes_assumed = true},
     true,
     true,
     false,
     false},
    /* heaptrack */
    {{.clock = CLOCK_EVENTS}, true, false, false, false},
};

TABLE_TEST(each_source_answers_as_documented, sources)
{
    const struct model model = {.overview.source = sources[row].source};
    ck_assert_int_eq(trace_has_common_clock(&model), sources[row].common_clock);
    ck_assert_int_eq(trace_has_accesses(&model), sources[row].single_accesses);
    ck_assert_int_eq(trace_measures_traffic(&model), sources[row].traffic);
    ck_assert_int_eq(trace_shows_use(&model), sources[row].use);
}
