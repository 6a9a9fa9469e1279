/* Nothing declares the columns, and perf's JSON is not always valid, so both are read by shape. */
#include "import/formats/perf_stat/line.h"

#include <ctype.h>
#include <math.h>

enum {
    TIME_DECIMALS = 9,
    LEAST_FIELDS = 3,
    LEAST_FIELDS_OF_METRIC = 4 /* on a line without a counter, after its time and place */
};

static bool is_digit_at(struct slice text, size_t at)
{
    return at < text.length && isdigit((unsigned char)text.data[at]);
}

/* The text with a decimal point, whatever the locale wrote. */
static struct label with_point(struct slice text)
{
    text = slice_trim(text);
    struct label copy = label_printf("%.*s", SLICE_ARGS(text));
    char *comma = strchr(copy.text, ',');
    if (comma)
        *comma = '.';
    return copy;
}

static double number_in(struct slice text)
{
    double value;
    return number_parse_double(slice_of(with_point(text).text), &value) ? value : NAN;
}

static bool parse_time(struct slice text, int64_t *time)
{
    return number_parse_scaled(slice_of(with_point(text).text), TIME_DECIMALS, time) &&
           *time >= 0 && *time <= SINK_TIME_LIMIT;
}

/* JSON: one flat object */

static struct slice take_token(struct slice *rest)
{
    while (rest->length && strchr("{:, \t", rest->data[0]))
        *rest = slice_after(*rest, 1);
    if (slice_take_prefix(rest, "\""))
        return slice_take_until(rest, '"');
    struct slice token = {rest->data, 0};
    while (token.length < rest->length && !strchr("\"}", token.data[token.length]))
        token.length++;
    *rest = slice_after(*rest, token.length + (token.length == 0 && rest->length));
    token = slice_trim(token);
    token.length -= slice_ends_with(token, ",");
    return token;
}

static bool names_place(struct slice key)
{
    return slice_is_any(key, WORDS("core", "die", "socket", "node", "cache", "cluster", "thread"));
}

static enum stat_verdict parse_json(struct slice rest, struct stat_line *line)
{
    double metric = NAN;
    bool from_perf = false;
    if (!slice_ends_with(rest, "}"))
        return STAT_UNPARSED;
    while (rest.length) {
        const struct slice key = take_token(&rest);
        const struct slice value = take_token(&rest);
        const bool is_unit = slice_is(key, "metric-unit");
        const enum stat_metric named = stat_metric_named(is_unit ? value : key);
        if (slice_is(key, "interval") && !parse_time(value, &line->time))
            return STAT_UNPARSED;
        if (named < METRIC_COUNT)
            line->metrics[named] = is_unit ? metric : number_in(value);
        else if (slice_is(key, "metric-value"))
            metric = number_in(value);
        else if (slice_is(key, "counter-value"))
            line->value = number_in(value);
        else if (slice_is(key, "pcnt-running"))
            line->percent_counted = number_in(value);
        else if (slice_is(key, "event"))
            line->event = value;
        else if (slice_is(key, "unit"))
            line->unit = value;
        else if (slice_is(key, "cpu") || names_place(key))
            line->place = label_printf("%s%.*s", names_place(key) ? "" : "CPU", SLICE_ARGS(value));
        from_perf = from_perf || named < METRIC_COUNT || is_unit ||
                    slice_is(key, "counter-value") || slice_is(key, "metricgroup");
    }
    return from_perf ? STAT_READ : STAT_UNPARSED;
}

/* CSV */

struct fields {
    struct slice all[STAT_MAX_FIELDS];
    size_t count;
    size_t next;
};

static struct slice field_at(const struct fields *fields, size_t at)
{
    return at < fields->count ? fields->all[at] : slice_of("");
}

static size_t occurrences(struct slice text, char wanted)
{
    size_t count = 0;
    for (size_t at = 0; at < text.length; at++)
        count += text.data[at] == wanted;
    return count;
}

/* The comma comes after those that no locale and no event's name uses. */
static char guess_separator(struct slice text)
{
    for (const char *choice = ";\t|,:"; *choice; choice++)
        if (occurrences(text, *choice) + 1 >= LEAST_FIELDS)
            return *choice;
    return '\0';
}

/* A spreadsheet may have put quotes round it. */
static struct slice unquoted(struct slice field)
{
    if (field.length < 2 || !slice_starts_with(field, "\"") || !slice_ends_with(field, "\""))
        return field;
    return slice_trim((struct slice){field.data + 1, field.length - 2});
}

static bool is_missing(struct slice field)
{
    return slice_is(field, "<not counted>") || slice_is(field, "<not supported>");
}

static bool is_time(struct slice field)
{
    return field.length > TIME_DECIMALS + 1 && is_digit_at(field, field.length - 1) &&
           strchr(".,", field.data[field.length - TIME_DECIMALS - 1]);
}

static void take_time_and_place(struct fields *fields, struct stat_line *line)
{
    const struct slice first = fields->all[0];
    int64_t time;
    if (is_time(first) && parse_time(first, &time))
        line->time = time;
    fields->next = line->time != NO_INTERVAL || slice_is(first, "summary");

    const struct slice place = field_at(fields, fields->next);
    /* A socket, a node or a part of one is followed by the number of its processors. */
    const bool is_group = is_digit_at(place, 1) && strchr("SN", place.data[0]);
    const bool is_thread = slice_find(place, "-") && is_digit_at(place, place.length - 1);
    if (!isnan(number_in(place)) || !(is_group || is_thread || slice_starts_with(place, "CPU")))
        return;
    line->place = label_printf("%.*s", SLICE_ARGS(place));
    fields->next += is_group ? 2 : 1;
}

static bool take_heading(const struct fields *fields, struct stat_dialect *dialect)
{
    const char *const *leading = WORDS("", "time", "cpu", "cpus", "core", "die", "socket", "node",
                                       "cache", "cluster", "comm-pid");
    size_t known = 0;
    for (size_t at = 0; at < fields->count; at++) {
        if (!isnan(number_in(fields->all[at])))
            return false;
        known += stat_metric_named(fields->all[at]) < METRIC_COUNT;
    }
    if (!known)
        return false;
    dialect->column_count = 0;
    for (size_t at = 0; at < fields->count; at++)
        if (dialect->column_count || !slice_is_any(fields->all[at], leading))
            dialect->columns[dialect->column_count++] = stat_metric_named(fields->all[at]);
    return true;
}

static enum stat_verdict take_columns(const struct fields *fields,
                                      const struct stat_dialect *dialect, struct stat_line *line)
{
    if (fields->count - MIN(fields->next, fields->count) != dialect->column_count)
        return STAT_UNPARSED;
    for (size_t at = 0; at < dialect->column_count; at++)
        if (dialect->columns[at] < METRIC_COUNT)
            line->metrics[dialect->columns[at]] = number_in(fields->all[fields->next + at]);
    return STAT_READ;
}

/* The terms of a raw event, as in cpu/event=0x3c,umask=0/, span several fields. */
static struct slice take_event(struct fields *fields, char separator)
{
    struct slice event = field_at(fields, fields->next++);
    while (fields->next < fields->count &&
           (occurrences(event, '/') % 2 ||
            (separator == ':' && isnan(number_in(fields->all[fields->next]))))) {
        const struct slice more = fields->all[fields->next++];
        event.length = (size_t)(more.data - event.data) + more.length;
    }
    return event;
}

static enum stat_verdict take_counter(struct fields *fields, char separator, struct stat_line *line)
{
    const struct slice value = field_at(fields, fields->next++);
    line->value = number_in(value);
    line->unit = field_at(fields, fields->next++);
    if (is_digit_at(line->unit, 0))
        return separator == ',' && slice_is(field_at(fields, fields->next), "msec") ? STAT_AMBIGUOUS
                                                                                    : STAT_UNPARSED;
    line->event = take_event(fields, separator);
    /* A control group, or the variance of several runs, may stand before the time counted. */
    uint64_t time_counted;
    for (int passed = 0; !number_parse_unsigned(field_at(fields, fields->next++), &time_counted);)
        if (++passed > 2)
            return STAT_UNPARSED;
    const struct slice percent = field_at(fields, fields->next++);
    line->percent_counted = number_in(percent);
    if (!line->event.length || !isnan(number_in(line->event)) || isnan(line->percent_counted) ||
        (isnan(line->value) && !is_missing(value)))
        return STAT_UNPARSED;
    if (slice_find(percent, ".") || slice_find(percent, ","))
        return STAT_READ;
    const struct slice next = field_at(fields, fields->next);
    return separator == ',' && next.length == 2 && is_digit_at(next, 0) ? STAT_AMBIGUOUS
                                                                        : STAT_UNPARSED;
}

static enum stat_verdict parse_csv(struct slice text, struct stat_dialect *dialect,
                                   struct stat_line *line)
{
    const char separator = dialect->separator ? dialect->separator : guess_separator(text);
    struct fields fields;
    fields.count = MIN(occurrences(text, separator) + 1, (size_t)STAT_MAX_FIELDS);
    if (!separator || fields.count < LEAST_FIELDS)
        return STAT_UNPARSED;
    if (occurrences(text, separator) == text.length)
        return STAT_HEADING; /* a spreadsheet's empty row */
    for (size_t at = 0; at < fields.count; at++)
        fields.all[at] = unquoted(slice_trim(slice_take_until(&text, separator)));
    if (take_heading(&fields, dialect)) {
        dialect->separator = separator;
        return STAT_HEADING;
    }
    take_time_and_place(&fields, line);
    if (dialect->column_count)
        return take_columns(&fields, dialect, line);

    const bool has_counter = field_at(&fields, fields.next).length > 0;
    enum stat_verdict verdict = STAT_READ;
    if (has_counter)
        verdict = take_counter(&fields, separator, line);
    else if (fields.count < fields.next + LEAST_FIELDS_OF_METRIC)
        verdict = STAT_UNPARSED;
    /* The number of empty columns varies, so a metric is found by its unit, which follows it. */
    for (size_t at = fields.next + 1; at < fields.count; at++)
        if (stat_metric_named(fields.all[at]) < METRIC_COUNT)
            line->metrics[stat_metric_named(fields.all[at])] = number_in(fields.all[at - 1]);
    if (verdict == STAT_READ && has_counter)
        dialect->separator = separator;
    return verdict;
}

enum stat_verdict stat_parse_line(struct slice text, struct stat_dialect *dialect,
                                  struct stat_line *line)
{
    *line = (struct stat_line){.time = NO_INTERVAL, .value = NAN, .percent_counted = NAN};
    for (enum stat_metric metric = 0; metric < METRIC_COUNT; metric++)
        line->metrics[metric] = NAN;
    const struct slice trimmed = slice_trim(text);
    if (trimmed.length == 0 || trimmed.data[0] == '#')
        return STAT_HEADING;
    if (memchr(text.data, '\0', text.length) || slice_find(trimmed, "\r"))
        return STAT_UNPARSED;
    return trimmed.data[0] == '{' ? parse_json(trimmed, line) : parse_csv(text, dialect, line);
}
