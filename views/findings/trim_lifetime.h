/* The time before a buffer's first use or after its last, which three rules take off its life. */
#ifndef VIEWS_FINDINGS_TRIM_LIFETIME_H
#define VIEWS_FINDINGS_TRIM_LIFETIME_H

#include "views/findings/statement.h"

enum lifetime_end {
    BEFORE_FIRST_USE,
    AFTER_LAST_USE
};

/*
 * Adds a finding whose absences are the idle times at one end of each stay, and sets `*statement`
 * to the one that bounds them. Gives NULL where no single statement does so for all stays.
 * Where the buffer is not idle for long and the fix gains nothing, it counts only in a group.
 */
struct finding *trim_lifetime_add(struct rule_context *rule_context, enum finding_kind kind,
                                  const struct lifetime *lifetime, enum lifetime_end end,
                                  struct statement *statement);

#endif
