/* A comm can hold spaces, brackets and digits, so a heading is read outwards from its anchor. */
#include "base/number.h"
#include "import/formats/perf/line.h"
#include "import/sink/sink.h"

enum {
    /* A comm of 15 bytes has up to 8 words, and ids, CPU, mode, date and period follow it. */
    MOST_LEADING_WORDS = 16,
    LONGEST_COMM = 15,
    PERIOD_WIDTH = 10,
    NANOSECOND_DIGITS = 9
};

/* The words before the anchor. Fields are taken off the end, and the comm is what remains. */
struct leading {
    struct perf_word words[MOST_LEADING_WORDS];
    size_t count;
};

struct perf_word perf_take_word(struct slice *rest)
{
    const size_t before = rest->length;
    slice_take_blanks(rest);
    struct slice text = {rest->data, 0};
    while (text.length < rest->length && text.data[text.length] != ' ' &&
           text.data[text.length] != '\t')
        text.length++;
    *rest = slice_after(*rest, text.length);
    return (struct perf_word){text, before - rest->length};
}

static bool consists_of(struct slice text, const char *characters)
{
    for (size_t at = 0; at < text.length; at++)
        if (!text.data[at] || !strchr(characters, text.data[at]))
            return false;
    return text.length > 0;
}

bool perf_is_column(struct perf_word word)
{
    return word.width >= PERF_COLUMN_WIDTH && word.text.length <= PERF_COLUMN_WIDTH &&
           consists_of(word.text, "0123456789abcdef");
}

static bool parse_decimal(struct slice text, uint64_t *value)
{
    return slice_take_decimal(&text, value) && text.length == 0;
}

/* A task that has exited has the id -1. */
static bool is_id(struct slice text)
{
    return slice_is(text, "-1") || consists_of(text, "0123456789");
}

static bool is_id_pair(struct slice text)
{
    return is_id(slice_take_until(&text, '/')) && is_id(text);
}

static bool is_cpu(struct slice text)
{
    return slice_take_prefix(&text, "[") && slice_ends_with(text, "]") &&
           consists_of((struct slice){text.data, text.length - 1}, "-0123456789");
}

static bool ends_ids(struct slice text)
{
    return is_id(text) || is_id_pair(text) || is_cpu(text);
}

static bool is_event(struct slice text)
{
    return text.length > 1 && slice_ends_with(text, ":");
}

static bool parse_time(struct slice text, int64_t *time)
{
    if (!is_event(text))
        return false;
    text.length--;
    return consists_of(text, ".0123456789") && slice_find(text, ".") &&
           number_parse_scaled(text, NANOSECOND_DIGITS, time) && *time <= SINK_TIME_LIMIT;
}

/* The word that stands `back` places before the last; empty if there is none. */
static struct slice word_from_end(const struct leading *leading, size_t back)
{
    return back < leading->count ? leading->words[leading->count - 1 - back].text : slice_of("");
}

/* In "comm 12 34", only its width shows whether the last number is a period or the tid. */
static void take_period_off(struct leading *leading, struct perf_heading *heading)
{
    if (leading->count == 0)
        return;
    const struct perf_word last = leading->words[leading->count - 1];
    const struct slice before = word_from_end(leading, 1);
    const bool wide = leading->count == 1 ? last.width == PERIOD_WIDTH : last.width > PERIOD_WIDTH;
    if ((wide || is_id_pair(before) || is_cpu(before)) &&
        parse_decimal(last.text, &heading->period))
        leading->count--;
}

static void take_task(struct leading *leading, struct perf_heading *heading)
{
    /* `-F +tod` adds a date and a time of day, and `-F +misc` letters for the mode. */
    if (slice_find(word_from_end(leading, 0), ":") &&
        consists_of(word_from_end(leading, 0), ":.0123456789") &&
        consists_of(word_from_end(leading, 1), "-0123456789"))
        leading->count -= 2;
    if (consists_of(word_from_end(leading, 0), "KUHGgMESp") && ends_ids(word_from_end(leading, 1)))
        leading->count--;
    if (is_cpu(word_from_end(leading, 0)))
        leading->count--;

    struct slice ids = word_from_end(leading, 0);
    if (is_id_pair(ids))
        heading->pid = slice_take_until(&ids, '/');
    if (is_id(ids)) {
        heading->tid = ids;
        leading->count--;
    }
    if (leading->count) {
        const char *start = leading->words[0].text.data;
        const struct slice last = word_from_end(leading, 0);
        heading->comm = (struct slice){start, (size_t)(last.data - start) + last.length};
    }
}

/* Consumes the next word if it names an event or a record. */
static bool take_event(struct slice *rest, struct perf_heading *heading)
{
    struct slice after = *rest;
    slice_take_blanks(&after);
    if (slice_take_prefix(&after, "PERF_RECORD_")) {
        heading->record = after;
        *rest = slice_after(after, after.length);
        return true;
    }
    const struct slice word = perf_take_word(&after).text;
    if (!is_event(word))
        return false;
    heading->event = (struct slice){word.data, word.length - 1};
    *rest = after;
    return true;
}

static void take_period_and_event(struct slice *rest, struct perf_heading *heading)
{
    struct slice after = *rest;
    const struct perf_word word = perf_take_word(&after);
    uint64_t period;
    if (parse_decimal(word.text, &period) &&
        (take_event(&after, heading) || !perf_is_column(word))) {
        heading->period = period;
        *rest = after;
    } else {
        take_event(rest, heading);
    }
}

/* Whether the anchor comes next. If so, it is consumed, with the fields that follow it. */
static bool take_anchor(struct slice *rest, enum perf_anchor anchor, const struct leading *leading,
                        struct perf_heading *heading)
{
    struct slice after = *rest;
    const struct perf_word word = perf_take_word(&after);
    if (anchor != ANCHOR_TIME) {
        /* The comms "dd" and "kworker/u16:" look like an address and an event, but ids follow. */
        const struct perf_word next = perf_take_word(&after);
        if (leading->count == 0 && ends_ids(next.text) && !perf_is_column(next))
            return false;
        return anchor == ANCHOR_EVENT ? take_event(rest, heading)
                                      : !word.text.length || perf_is_column(word);
    }
    if (!parse_time(word.text, &heading->time))
        return false;
    *rest = after;
    take_period_and_event(rest, heading);
    return true;
}

/* The first `comm_words` are no anchor. Returns the number of words before it, or -1. */
static int parse_after(struct slice line, size_t comm_words, enum perf_anchor anchor,
                       struct perf_heading *heading)
{
    const struct slice none = slice_of("");
    *heading = (struct perf_heading){
        .comm = none, .pid = none, .tid = none, .period = 1, .event = none, .record = none};
    struct leading leading = {0};
    while (leading.count < comm_words || !take_anchor(&line, anchor, &leading, heading)) {
        if (line.length == 0 || leading.count == MOST_LEADING_WORDS)
            return -1;
        leading.words[leading.count++] = perf_take_word(&line);
    }
    const int words = (int)leading.count;
    if (anchor != ANCHOR_TIME)
        take_period_off(&leading, heading);
    take_task(&leading, heading);
    heading->tail = line;
    return words;
}

bool perf_parse_heading(struct slice line, enum perf_anchor anchor, struct perf_heading *heading)
{
    const int words = parse_after(line, 0, anchor, heading);
    if (words < 0 || anchor == ANCHOR_NONE || heading->record.length)
        return words >= 0;
    /* A comm such as "step 1.5:" or "pool: io" holds what looks like the anchor. */
    const char *colon = slice_find(line, ":");
    struct perf_heading later;
    if (colon - slice_trim(line).data < LONGEST_COMM &&
        parse_after(line, (size_t)words + 1, anchor, &later) >= 0 && later.tid.length &&
        later.comm.length <= LONGEST_COMM && slice_find(later.comm, ":"))
        *heading = later;
    return true;
}
