/* The time before a buffer's first use or after its last, which three rules take off its life. */
#ifndef VIEWS_FINDINGS_IDLE_END_H
#define VIEWS_FINDINGS_IDLE_END_H

#include "views/findings/statement.h"

enum life_end {
    BEFORE_FIRST_USE,
    AFTER_LAST_USE
};

/*
 * Adds a finding whose absences are the idle times at one end of each stay, and sets `*statement`
 * to the one that bounds them. Gives NULL where no single statement does so for all stays.
 * Where the buffer is not idle for long and the fix gains nothing, it counts only in a group.
 */
struct finding *idle_end_add(struct rule_context *rule_context, enum finding_kind kind,
                             const struct life *life, enum life_end end,
                             struct statement *statement);

#endif
