#include "collect/formats/call_trees.h"

#include <stdio.h>

#include "base/alloc.h"

enum {
    MILLION = 1000 * 1000,
    BILLION = 1000 * MILLION
};

const struct burst_settings default_burst_settings = {
    .interval = 32768,
    .length = 32,
    .signature_depth = 8,
    .history_size = 2048,
    .reenabled_percent = 25,
    .compensates = true,
    .warm_up = 100000,
    .most_nodes = MILLION,
};

/* Reads a whole number from `least` to `most`, which `unit` must follow. */
static bool read_number(struct slice text, const char *unit, uint64_t least, uint64_t most,
                        uint64_t *number)
{
    uint64_t value = 0;
    size_t digits = 0;
    for (; digits < text.length && text.data[digits] >= '0' && text.data[digits] <= '9'; digits++) {
        value = 10 * value + (uint64_t)(text.data[digits] - '0');
        if (value > most)
            return false;
    }
    if (digits == 0 || value < least || !slice_is(slice_after(text, digits), unit))
        return false;
    *number = value;
    return true;
}

static bool read_interval(struct slice text, struct burst_settings *settings)
{
    static const struct {
        const char *name;
        uint64_t nanoseconds;
    } units[] = {{"us", 1000}, {"ms", MILLION}, {"s", BILLION}};
    settings->is_timed = true;
    for (size_t at = 0; at < COUNT_OF(units); at++) {
        if (read_number(text, units[at].name, 1, MILLION, &settings->interval)) {
            settings->interval *= units[at].nanoseconds;
            return true;
        }
    }
    settings->is_timed = false;
    return read_number(text, "", 2, BILLION, &settings->interval);
}

/* Returns NULL, or a message that names the valid values. */
static const char *apply(struct slice name, struct slice value, struct burst_settings *settings)
{
    const struct {
        const char *name;
        uint64_t *number;
        const char *unit;
        uint64_t least;
        uint64_t most;
        const char *takes;
    } numbers[] = {
        {"length", &settings->length, "", 1, MILLION, "length takes 1 to 1000000 calls"},
        {"signature", &settings->signature_depth, "", 1, MILLION,
         "signature takes 1 to 1000000 frames"},
        {"history", &settings->history_size, "", 0, MILLION, "history takes 0 to 1000000 entries"},
        {"reenable", &settings->reenabled_percent, "%", 0, 100, "reenable takes 0% to 100%"},
        {"warm-up", &settings->warm_up, "", 0, BILLION, "warm-up takes 0 to 1000000000 calls"},
        {"nodes", &settings->most_nodes, "", 1, BILLION, "nodes takes 1 to 1000000000"},
        {"seed", &settings->seed, "", 0, BILLION, "seed takes 0 to 1000000000"},
    };
    for (size_t at = 0; at < COUNT_OF(numbers); at++)
        if (slice_is(name, numbers[at].name))
            return read_number(value, numbers[at].unit, numbers[at].least, numbers[at].most,
                               numbers[at].number)
                       ? NULL
                       : numbers[at].takes;
    if (slice_is(name, "interval"))
        return read_interval(value, settings)
                   ? NULL
                   : "interval takes 2 to 1000000000 calls, or a time such as 500us or 10ms";
    if (slice_is(name, "compensate")) {
        settings->compensates = slice_is(value, "yes");
        return settings->compensates || slice_is(value, "no") ? NULL : "compensate takes yes or no";
    }
    return "the settings are interval, length, signature, history, reenable, compensate, warm-up, "
           "nodes and seed";
}

bool burst_settings_parse(const char *list, struct burst_settings *settings,
                          char problem[ERROR_MESSAGE_SIZE])
{
    while (*list) {
        const struct slice item = {list, strcspn(list, ",")};
        const struct slice name = {list, strcspn(list, "=,")};
        const char *takes =
            apply(name, slice_after(item, name.length + (name.length < item.length)), settings);
        if (takes) {
            snprintf(problem, ERROR_MESSAGE_SIZE, "cannot set \"%.*s\": %s", SLICE_ARGS(item),
                     takes);
            return false;
        }
        list += item.length + (list[item.length] == ',');
    }
    /* The shortest of the random intervals is half of their mean. */
    if (settings->is_timed || settings->interval >= 2 * settings->length)
        return true;
    snprintf(
        problem, ERROR_MESSAGE_SIZE,
        "an interval of %zu calls is too short for bursts of %zu; it must be twice their length",
        (size_t)settings->interval, (size_t)settings->length);
    return false;
}
