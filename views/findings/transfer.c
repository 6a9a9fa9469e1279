/* A device that idles on a blocking copy, or data that goes to it and comes back unused. */
#include "base/alloc.h"
#include "store/args.h"
#include "store/quirks.h"
#include "views/findings/statement.h"

enum problem {
    BLOCKING_UPLOAD,
    BLOCKING_DOWNLOAD,
    ROUND_TRIP
};

/* The copies with one problem that one host call makes. */
struct tally {
    enum problem problem;
    context_id call;
    uint64_t copies;
    uint64_t idle;
    uint64_t longest;
    context_id context; /* of the longest, as are the next two */
    track_id track;
    position at;
};

struct survey {
    struct store *store;
    const struct model *model;
    struct interval range;
    track_id stream;
    VEC(track_id) device_streams; /* the streams of its device, itself included */
    struct intern keys;
    VEC(struct tally) tallies;
};

static const char *name_of(const struct model *model, uint64_t context)
{
    return model_string(model, model_context_site(model, (context_id)context)->name);
}

/* Kernels that run side by side count twice, which errs towards a busy device. */
static uint64_t kernel_time(const struct survey *survey, struct interval when)
{
    const struct model *model = survey->model;
    uint64_t time = 0;
    vec_each (const track_id, stream, &survey->device_streams) {
        for (uint32_t row = 0; row < model_track(model, *stream)->depth; row++) {
            struct series spans = store_series(survey->store, SERIES_SPANS, *stream, row);
            union item item;
            for (uint64_t at = series_first_from(&spans, when.start);
                 series_get(&spans, at, &item) && item.when.start < when.end; at++)
                if (model_context_site(model, (context_id)item.span.context)->kind == SITE_KERNEL)
                    time += model_time(model, MIN(item.when.end, when.end)) -
                            model_time(model, MAX(item.when.start, when.start));
        }
    }
    return time;
}

/* The host's call that asked for a copy; its context is 0 if the trace does not link them. */
static struct span_item call_of(const struct survey *survey, const struct span_item *copy)
{
    struct series links = store_series(survey->store, SERIES_LINKS, survey->stream, 0);
    const uint32_t bits = survey->model->overview.subtick_bits;
    struct span_item call = {0};
    union item item;
    if (!series_get(&links, series_count_before(&links, copy->when.start >> bits << bits), &item) ||
        item.when.start >= copy->when.end || item.link.outgoing)
        return call;
    uint32_t row = 0;
    while (visit_at(survey->store, (track_id)item.link.other_track, row, item.link.other_at, &call))
        row++;
    return call;
}

/* An asynchronous call blocks too where the host's memory is not pinned. */
static bool blocks(const struct model *model, const struct span_item *call,
                   const struct span_item *copy)
{
    const char *name = name_of(model, call->context);
    if (!strstr(name, "Memcpy"))
        return false;
    return !strstr(name, "Async") || (gpu_copy_is_pageable(model, (context_id)copy->context) &&
                                      call->when.end >= copy->when.end);
}

static uint64_t bytes_of(const struct survey *survey, const struct span_item *copy)
{
    const struct arg size = args_find(store_args(survey->store, copy->args), "bytes");
    uint64_t bytes;
    return size.type == ARG_NUMBER && number_parse_unsigned(size.value, &bytes) ? bytes : UNKNOWN;
}

static bool comes_back_unused(const struct survey *survey, const struct span_item *copy,
                              const struct span_item *next)
{
    if (gpu_copy_direction(survey->model, (context_id)copy->context) != GPU_COPY_TO_DEVICE ||
        gpu_copy_direction(survey->model, (context_id)next->context) != GPU_COPY_TO_HOST)
        return false;
    const uint64_t bytes = bytes_of(survey, copy);
    return bytes != UNKNOWN && bytes == bytes_of(survey, next) &&
           kernel_time(survey, (struct interval){copy->when.start, next->when.end}) == 0;
}

static uint64_t length_of(const struct model *model, const struct span_item *span)
{
    return model_time(model, span->when.end) - model_time(model, span->when.start);
}

static void count(struct survey *survey, enum problem problem, context_id call,
                  const struct span_item *copy, uint64_t idle)
{
    const struct track *stream = model_track(survey->model, survey->stream);
    const uint32_t number =
        intern_add(&survey->keys, INTERN_WORDS(problem, call, stream->process, stream->device));
    vec_extend(&survey->tallies, number);
    struct tally *tally = &survey->tallies.items[number - 1];
    tally->problem = problem;
    tally->call = call;
    tally->copies++;
    tally->idle = count_add(tally->idle, idle);
    if (idle >= tally->longest) {
        tally->longest = idle;
        tally->context = (context_id)copy->context;
        tally->track = survey->stream;
        tally->at = copy->when.start;
    }
}

static void survey_row(struct survey *survey, const bool *copies, uint32_t row)
{
    const struct model *model = survey->model;
    struct series spans = store_series(survey->store, SERIES_SPANS, survey->stream, row);
    union item copy;
    union item next;
    for (uint64_t at = series_count_before(&spans, survey->range.start);
         series_find_wanted(&spans, copies, true, &at) && series_get(&spans, at, &copy) &&
         copy.when.start < survey->range.end;
         at++) {
        const struct span_item call = call_of(survey, &copy.span);
        const uint64_t length = length_of(model, &copy.span);
        if (series_get(&spans, at + 1, &next) &&
            comes_back_unused(survey, &copy.span, &next.span)) {
            count(survey, ROUND_TRIP, (context_id)call.context, &copy.span,
                  length + length_of(model, &next.span));
            at++;
        } else if (blocks(model, &call, &copy.span)) {
            const uint64_t busy = kernel_time(survey, copy.when);
            if (busy < length)
                count(survey,
                      gpu_copy_direction(model, (context_id)copy.span.context) == GPU_COPY_TO_DEVICE
                          ? BLOCKING_UPLOAD
                          : BLOCKING_DOWNLOAD,
                      (context_id)call.context, &copy.span, length - busy);
        }
    }
}

static void survey_stream(struct survey *survey, const bool *copies)
{
    const struct model *model = survey->model;
    const struct track *stream = model_track(model, survey->stream);
    survey->device_streams.count = 0;
    for (track_id id = 1; id < model->tracks.count; id++) {
        const struct track *other = model_track(model, id);
        if (other->kind == TRACK_STREAM && other->process == stream->process &&
            other->device == stream->device)
            vec_push(&survey->device_streams, id);
    }
    for (uint32_t row = 0; row < stream->depth; row++)
        survey_row(survey, copies, row);
}

static void add(struct rule_context *rule_context, const struct tally *tally)
{
    const struct model *model = rule_context->model;
    const struct context *call = model_context(model, tally->call ? tally->call : tally->context);
    const struct label copies = number_counted(tally->copies, "copy", "copies");
    const unsigned device = model_track(model, tally->track)->device;
    struct finding *finding = rule_context_add(rule_context, FINDING_TRANSFER, call->site);
    finding->minor = false; /* The call is the runtime's, but the user makes it. */
    finding->subject = label_in_function(name_of(model, tally->call ? tally->call : tally->context),
                                         name_of(model, call->parent), sizeof(struct label));
    finding->context = tally->context;
    finding->track = tally->track;
    finding->at = tally->at;
    rule_context_set_gain(rule_context, finding, GAIN_TIME, tally->idle);
    if (tally->problem == ROUND_TRIP) {
        finding->caveat = "the trace gives the sizes of copies, but not their addresses";
        bytes_printf(&finding->message,
                     "After %s to gpu:%u by %s, as many bytes come back before any kernel runs.",
                     copies.text, device, finding->subject.text);
        bytes_append_string(&finding->advice, "Keep the data on one side.");
        return;
    }
    finding->caveat = "the trace does not show whether other work could run meanwhile";
    bytes_printf(
        &finding->message, "%s blocks on %s %s gpu:%u, which runs no kernel for %s of them.",
        finding->subject.text, copies.text, tally->problem == BLOCKING_UPLOAD ? "to" : "from",
        device, label_time(model, tally->idle).text);
    bytes_append_string(&finding->advice, "Copy asynchronously from pinned memory while a kernel "
                                          "runs, or keep the data on the device.");
}

static void examine(struct rule_context *rule_context)
{
    const struct model *model = rule_context->model;
    bool has_streams = false;
    model_each (const struct track, track, &model->tracks)
        has_streams = has_streams || track->kind == TRACK_STREAM;
    if (!has_streams)
        return;
    bool *copies = NEW_ARRAY(bool, model->contexts.count);
    bool shows_kernels = false;
    for (context_id id = 1; id < model->contexts.count; id++) {
        copies[id] = gpu_copy_direction(model, id) != GPU_COPY_NONE;
        shows_kernels = shows_kernels || model_context_site(model, id)->kind == SITE_KERNEL;
    }
    struct survey survey = {
        .range = rule_context->query->range, .store = rule_context->store, .model = model};
    for (survey.stream = 1; shows_kernels && survey.stream < model->tracks.count; survey.stream++)
        if (model_track(model, survey.stream)->kind == TRACK_STREAM &&
            query_has_track(rule_context->query, survey.stream))
            survey_stream(&survey, copies);
    vec_each (const struct tally, tally, &survey.tallies)
        add(rule_context, tally);
    vec_free(&survey.tallies);
    vec_free(&survey.device_streams);
    intern_free(&survey.keys);
    free(copies);
}

const struct rule transfer_rule = {.name = "transfer", .examine = examine};
