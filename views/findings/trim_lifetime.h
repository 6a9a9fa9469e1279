/* Trims the idle time before a buffer's first use or after its last. Three rules use this. */
#ifndef VIEWS_FINDINGS_TRIM_LIFETIME_H
#define VIEWS_FINDINGS_TRIM_LIFETIME_H

#include "views/findings/statement.h"

enum lifetime_end {
    BEFORE_FIRST_USE,
    AFTER_LAST_USE
};

/*
 * Adds a finding that frees the idle time at one end of each live interval, and sets `*statement`
 * to the statement at which that time ends or starts. Returns NULL if the intervals differ in it.
 * If the idle time is short and the fix gains nothing, the finding counts only in a group.
 */
struct finding *trim_lifetime_add(struct rule_context *rule_context, enum finding_kind kind,
                                  const struct lifetime *lifetime, enum lifetime_end end,
                                  struct statement *statement);

#endif
