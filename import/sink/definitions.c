/* The sink's definitions: each call finds its row in the model, or adds one. */
#include "base/number.h"
#include "import/sink/limits.h"
#include "import/sink/state.h"

static const struct repair_kind long_name = {"name_too_long",
                                             "names are longer than 512 KiB; cut there"};
static const struct repair_kind further_stack = {
    "too_many_stacks",
    "scopes or frames have a new stack past the limit; named \"(further scopes)\""};

void sink_check_limit(struct sink *sink, size_t count, enum sink_limit limit, const char *what)
{
    if (count > (size_t)limit && !sink->error->failed)
        error_set(sink->error, "%s has more than %s %s, which is the most that catscope takes",
                  sink->inputs.count == 1 || sink->input_is_open ? vec_last(&sink->inputs)->name
                                                                 : "one of the traces",
                  number_grouped(limit).text, what);
}

string_id sink_string(struct sink *sink, struct slice text)
{
    if (text.length > LIMIT_NAME_BYTES) {
        sink_repair(sink, &long_name, 1);
        text.length = LIMIT_NAME_BYTES;
    }
    return text.length ? intern_add(&sink->model->strings, text) : 0;
}

const char *sink_text(const struct sink *sink, string_id string)
{
    return model_string(sink->model, string);
}

site_id sink_site(struct sink *sink, const struct site *site, uint64_t variant)
{
    const uint32_t sort =
        (uint32_t)site->kind << 2 | (uint32_t)site->runtime << 1 | site->collector_total;
    const site_id id = intern_add(&sink->site_keys, INTERN_WORDS(map_key(sort, site->name),
                                                                 map_key(site->file, site->line),
                                                                 site->function, variant));
    if (id == sink->model->sites.count) {
        struct site added = *site;
        added.variant = variant;
        if (added.kind == SITE_FUNCTION && !added.function)
            added.function = added.name;
        vec_push(&sink->model->sites, added);
        steps_note_site(sink, id);
    }
    return id;
}

const struct site *sink_site_at(const struct sink *sink, site_id site)
{
    return &sink->model->sites.items[site];
}

/* One number for the two sites that lead from a context to its child. Sites stay below 2^30. */
static uint32_t step_of(struct sink *sink, site_id site, site_id call_site)
{
    if (!call_site)
        return site;
    const uint64_t key = map_key(site, call_site);
    uint64_t step = map_get(&sink->step_of_call, key);
    if (!step) {
        step = UINT32_MAX - sink->step_of_call.count;
        map_set(&sink->step_of_call, key, step);
    }
    return (uint32_t)step;
}

context_id sink_context(struct sink *sink, context_id parent, site_id site, site_id call_site)
{
    struct model *model = sink->model;
    const uint64_t key = map_key(parent, step_of(sink, site, call_site));
    context_id id = (context_id)map_get(&sink->context_of_step, key);
    if (!id && model->contexts.count > sink->most_contexts) {
        const struct site coarse = {SITE_REGION,
                                    .name = sink_string(sink, slice_of("(further scopes)"))};
        const site_id further = sink_site(sink, &coarse, 0);
        sink_repair(sink, &further_stack, site != further);
        if (site != further)
            return sink_context(sink, parent, further, 0);
    }
    if (!id) {
        id = (context_id)model->contexts.count;
        map_set(&sink->context_of_step, key, id);
        const struct context above = model->contexts.items[parent];
        sink_check_limit(sink, id, LIMIT_COARSE_CONTEXTS, "different stacks");
        sink_check_limit(sink, above.depth + 1, LIMIT_DEPTH, "scopes inside each other");
        const enum site_kind kind = model->sites.items[site].kind;
        vec_push(&model->contexts, (struct context){
                                       .parent = parent,
                                       .site = site,
                                       .call_site = call_site,
                                       .depth = above.depth + 1,
                                       .conditional = above.conditional || kind == SITE_CONDITIONAL,
                                       .first = UNKNOWN,
                                       .iterations = kind == SITE_LOOP ? 0 : UNKNOWN,
                                   });
    }
    return id;
}

void sink_arithmetic(struct sink *sink, context_id context, uint64_t flops, uint32_t vector_bits)
{
    struct context *row = &sink->model->contexts.items[context];
    row->flops = count_add(row->flops, flops);
    row->vector_bits = MAX(row->vector_bits, vector_bits);
}

/* Interns a source's own name for something, within `owner`. */
static uint32_t intern_within(struct sink *sink, struct intern *keys, uint64_t owner,
                              struct slice name)
{
    bytes_assign(&sink->key, INTERN_WORDS(owner));
    bytes_append(&sink->key, name);
    return intern_add(keys, bytes_slice(&sink->key));
}

process_id sink_process(struct sink *sink, struct slice key)
{
    const uint32_t input = (uint32_t)sink->inputs.count - 1;
    const process_id id = intern_within(sink, &sink->process_keys, input, key);
    if (id == sink->model->processes.count) {
        const struct process process = {.name = sink_string(sink, key),
                                        .rank = sink->inputs.items[input].rank};
        vec_push(&sink->model->processes, process);
        vec_push(&sink->processes, (struct process_state){.input = input});
    }
    return id;
}

struct process *sink_process_at(struct sink *sink, process_id process)
{
    return &sink->model->processes.items[process];
}

track_id sink_track(struct sink *sink, process_id process, enum track_kind kind, struct slice key)
{
    const track_id id = intern_within(sink, &sink->track_keys, map_key(process, kind), key);
    if (id == sink->model->tracks.count) {
        sink_check_limit(sink, id, LIMIT_TRACKS, "tracks");
        const struct track track = {
            .kind = kind, .process = process, .name = sink_string(sink, key)};
        vec_push(&sink->model->tracks, track);
        vec_push(&sink->tracks, (struct track_state){0});
    }
    return id;
}

struct track *sink_track_at(struct sink *sink, track_id track)
{
    return &sink->model->tracks.items[track];
}

space_id sink_space(struct sink *sink, process_id process, enum space_kind kind, const char *name)
{
    const space_id id =
        intern_within(sink, &sink->space_keys, map_key(process, kind), slice_of(name));
    if (id == sink->model->spaces.count)
        vec_push(&sink->model->spaces, (struct space){
                                           .kind = kind,
                                           .process = process,
                                           .name = sink_string(sink, slice_of(name)),
                                           .peak = UNKNOWN,
                                           .lowest_peak = UNKNOWN,
                                       });
    return id;
}

void sink_shift_process(struct sink *sink, process_id process, int64_t offset)
{
    int64_t *shift = &sink->processes.items[process].shift;
    if (__builtin_add_overflow(*shift, offset, shift))
        *shift = INT64_MAX; /* clocks_measure() rejects this. */
}

void sink_shift_input(struct sink *sink, int64_t offset)
{
    for (process_id process = 1; process < sink->processes.count; process++)
        if (sink->processes.items[process].input + 1 == sink->inputs.count)
            sink_shift_process(sink, process, offset);
}

args_id sink_args(struct sink *sink, struct slice args)
{
    return store_writer_args(sink->store, args);
}

void sink_region(struct sink *sink, const struct sink_region *region)
{
    vec_push(&sink->regions, *region);
}
