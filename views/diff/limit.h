/* A bound on how far a total may grow, such as "peak=+5%", for use as a regression gate. */
#ifndef VIEWS_DIFF_LIMIT_H
#define VIEWS_DIFF_LIMIT_H

#include "views/diff/diff.h"

enum limit_form {
    LIMIT_GROWTH,  /* "+4KiB" */
    LIMIT_PERCENT, /* "+5%" */
    LIMIT_CEILING  /* "2GiB": a bound on the later run's value */
};

struct limit {
    const char *text; /* borrowed */
    enum diff_total total;
    enum limit_form form;
    uint64_t amount; /* of a percentage, in millionths of a percent */
    bool is_time;    /* it was given in s, ms, us or ns */
};

/* Fails, saying why, on invalid text. */
bool limit_parse(const char *text, struct limit *limit, struct error *error);

/* Fails, saying why, if the limit cannot be checked on these traces. */
bool limit_applies(const struct limit *limit, const struct diff *diff, struct error *error);

/* Whether a limit that applies is exceeded. A value exactly at the limit is not. */
bool limit_is_exceeded(const struct limit *limit, const struct diff *diff);

/* Appends "peak=+5% is exceeded: ...", with the values. */
void limit_append_verdict(const struct limit *limit, const struct diff *diff, struct bytes *out);

#endif
