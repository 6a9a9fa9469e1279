#include "store/quirks.h"

#include "base/alloc.h"
#include "store/evidence.h"
#include <ctype.h>
#include <strings.h>

/* "Working" is EZTrace's scope. */
bool scope_includes_idle_workers(const char *name)
{
    return strcmp(name, "Working") == 0;
}

/* "(own code)" is in the stores that release 0.2.0 made of its logs. */
bool scope_is_placeholder(const char *name)
{
    return slice_is_any(slice_of(name), WORDS("(own code)", UNSAMPLED_SCOPE, OFF_PROCESSOR_SCOPE,
                                              RECORDER_SCOPE)) ||
           scope_includes_idle_workers(name);
}

bool scope_is_from_collector(const char *name)
{
    return scope_is_placeholder(name) || strcmp(name, "EZTrace finalize") == 0;
}

static struct slice without_trailing(struct slice text, const char *letters)
{
    while (text.length && strchr(letters, text.data[text.length - 1]))
        text.length--;
    return text;
}

/* Whether the last word is `word`, in any case: "train_step" or "TrainStep", but not "writer". */
static bool ends_with_word(struct slice text, const char *word)
{
    const size_t length = strlen(word);
    if (text.length < length || strncasecmp(text.data + text.length - length, word, length) != 0)
        return false;
    const unsigned char *start = (const unsigned char *)text.data + text.length - length;
    return text.length == length || isupper(*start) || !isalpha(start[-1]);
}

bool site_names_step(const struct model *model, const struct site *site, struct step_name *step)
{
    static const char *const words[] = {"epoch",     "step",  "timestep", "iter",
                                        "iteration", "batch", "cycle"};
    if (site->kind != SITE_REGION && site->kind != SITE_ASYNC && site->kind != SITE_FUNCTION)
        return false;
    const struct slice name = slice_of(model_string(model, site->name));
    const struct slice numbered = without_trailing(name, ")]");
    const struct slice before = without_trailing(numbered, "0123456789");
    struct slice digits = slice_after(numbered, before.length);
    *step = (struct step_name){without_trailing(before, " #_:=-./(["), UNKNOWN, false};
    if (!slice_take_decimal(&digits, &step->number))
        *step = (struct step_name){name, UNKNOWN, false};

    /* Some tracers' annotations are functions to us. A real function may be named step_2. */
    if (site->kind == SITE_FUNCTION && !slice_is(step->stem, "ProfilerStep") &&
        !strpbrk(name.data + step->stem.length, " #"))
        return false;
    size_t word = 0;
    while (word < COUNT_OF(words) && !ends_with_word(step->stem, words[word]))
        word++;
    step->is_epoch = word == 0;
    return word < COUNT_OF(words);
}

bool model_is_from_hardware_counters(const struct model *model)
{
    return strcmp(model_string(model, model->overview.format), "perf-stat") == 0;
}

bool model_is_from_simulator(const struct model *model)
{
    return strcmp(model_string(model, model->overview.format), "sniper") == 0;
}

bool model_is_allocator_snapshot(const struct model *model)
{
    return strcmp(model_string(model, model->overview.format), "torch-snapshot") == 0;
}

bool model_has_costs_by_line(const struct model *model)
{
    return trace_samples_time(model) || trace_samples_time_beside_its_clock(model) ||
           strcmp(model_string(model, model->overview.format), "callgrind") == 0;
}

/* perf stat adds up the cores by default. */
bool track_name_is_all_cores(const char *name)
{
    return slice_starts_with(slice_of(name), "total");
}

/* Kineto writes "Memcpy HtoD (Pageable -> Device)"; the first rocprof "CopyHostToDevice". */
enum gpu_copy gpu_copy_direction(const struct model *model, context_id context)
{
    const struct site *site = model_context_site(model, context);
    const char *name = model_string(model, site->name);
    if (site->kind != SITE_COMMUNICATION)
        return GPU_COPY_NONE;
    if (strstr(name, "HtoD") || strstr(name, "HostToDevice") ||
        strcmp(name, "copy host to device") == 0)
        return GPU_COPY_TO_DEVICE;
    if (strstr(name, "DtoH") || strstr(name, "DeviceToHost") ||
        strcmp(name, "copy device to host") == 0)
        return GPU_COPY_TO_HOST;
    return GPU_COPY_NONE;
}

bool gpu_copy_is_among_devices(const struct model *model, context_id context)
{
    const char *name = model_string(model, model_context_site(model, context)->name);
    return strstr(name, "DtoD") || strstr(name, "PtoP") || strstr(name, "DeviceToDevice") ||
           slice_is_any(slice_of(name), WORDS("copy device to device", "copy peer to peer"));
}

bool gpu_copy_is_pageable(const struct model *model, context_id context)
{
    return strstr(model_string(model, model_context_site(model, context)->name), "Pageable");
}
