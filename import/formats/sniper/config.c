/* The three settings of sim.cfg that a cycle stack depends on. */
#include "base/number.h"
#include "import/formats/sniper/sniper.h"

enum {
    MOST_CORES = 1 << 16
};

/* The value of a key, which is empty if it is not set. "key[]" has a value for each core. */
static struct slice setting(struct slice text, const char *section, const char *key)
{
    struct slice found = slice_of("");
    bool inside = false;
    while (text.length) {
        struct slice line = slice_take_until(&text, '\n');
        line = slice_trim(slice_take_until(&line, '#'));
        if (slice_take_prefix(&line, "["))
            inside = slice_is(slice_take_until(&line, ']'), section);
        else if (inside && slice_is(slice_trim(slice_take_until(&line, '=')), key))
            found = slice_trim(line);
    }
    return found;
}

/* A core takes its own entry of a list or, where that is empty, the value for all. */
struct per_core {
    struct slice for_all;
    struct slice rest;
};

static struct per_core per_core_setting(struct slice text, const char *section, const char *key)
{
    const struct slice plain = setting(text, section, key);
    if (slice_find(plain, ","))
        return (struct per_core){slice_of(""), plain};
    return (struct per_core){plain, setting(text, section, label_printf("%s[]", key).text)};
}

static bool take_value(struct per_core *values, double *value)
{
    struct slice text = slice_trim(slice_take_until(&values->rest, ','));
    if (text.length == 0 || slice_is(text, "\"\""))
        text = values->for_all;
    slice_take_prefix(&text, "\"");
    return number_parse_double(slice_take_until(&text, '"'), value) && *value > 0;
}

bool sniper_read_config(struct slice text, const char *name, struct sniper_run *run,
                        struct error *error)
{
    struct per_core total = {setting(text, "general", "total_cores"), slice_of("")};
    double cores;
    if (!take_value(&total, &cores) || cores < 1 || cores > MOST_CORES)
        return error_set(error, "%s: [general] has no usable total_cores", name);
    struct per_core frequency = per_core_setting(text, "perf_model/core", "frequency");
    struct per_core width =
        per_core_setting(text, "perf_model/core/interval_timer", "dispatch_width");
    vec_extend(&run->cores, (size_t)cores);
    vec_each (struct sniper_core, core, &run->cores) {
        if (!take_value(&frequency, &core->gigahertz))
            return error_set(error, "%s: [perf_model/core] has no usable frequency", name);
        if (!take_value(&width, &core->dispatch_width))
            return error_set(
                error, "%s: [perf_model/core/interval_timer] has no usable dispatch_width", name);
    }
    return true;
}
