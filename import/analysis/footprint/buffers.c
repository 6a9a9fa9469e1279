/* Groups allocations into buffers, and names the buffers. */
#include "base/alloc.h"
#include "base/file.h"
#include "import/analysis/footprint/footprint.h"

/* Finds or adds the buffer with the identity of `wanted`. */
static buffer_id intern_buffer(struct memory *memory, struct buffer wanted, uint64_t variant)
{
    const uint32_t index =
        intern_add(&memory->buffer_keys,
                   INTERN_WORDS(map_key(wanted.space, wanted.kind),
                                map_key(wanted.place, wanted.context), wanted.name, variant));
    const buffer_id id = memory->first_buffer + index - 1;
    if (index < memory->buffers.count)
        return id;

    wanted.access_evidence = memory_input_of(memory, wanted.space)->source.accesses;
    wanted.first = memory->at;
    vec_push(&memory->buffers, (struct buffer_state){.row = wanted});
    return id;
}

/* The innermost scope of the user's own code, or else the innermost of all. */
static site_id place_in(const struct model *model, context_id context)
{
    for (context_id at = context; at; at = model->contexts.items[at].parent)
        if (!model_context_site(model, at)->runtime)
            return model->contexts.items[at].site;
    return model->contexts.items[context].site;
}

static string_id name_after(struct sink *sink, site_id place)
{
    const struct site *site = sink_site_at(sink, place);
    if (!site->file || !site->line) {
        const string_id name = site->name ? site->name : site->function;
        return name ? name : sink_string(sink, slice_of("(no scope)"));
    }
    struct bytes text = {0};
    bytes_printf(&text, "%s:%u", path_base(sink_text(sink, site->file)), (unsigned)site->line);
    const string_id name = sink_string(sink, bytes_slice(&text));
    bytes_free(&text);
    return name;
}

static buffer_id find_buffer(struct memory *memory, const struct sink_block *block,
                             context_id context)
{
    struct model *model = memory->model;
    const struct buffer wanted = {
        .space = block->space,
        .name = block->name,
        .place = block->place ? block->place : place_in(model, context),
        .context = context,
        .minor = block->flags & BLOCK_BY_RUNTIME,
    };
    const buffer_id id = intern_buffer(memory, wanted, 0);
    struct buffer *buffer = memory_buffer(memory, id);
    if (buffer->allocations > 0)
        return id;

    if (!buffer->name)
        buffer->name = name_after(memory->sink, buffer->place);
    buffer->conditional =
        (block->flags & BLOCK_CONDITIONAL) || model->contexts.items[context].conditional;
    if (memory->sink->options.roles)
        roles_apply(memory->sink->options.roles, model_string(model, buffer->name), buffer);
    return id;
}

buffer_id buffer_of_allocation(struct memory *memory, const struct sink_block *block,
                               context_id context)
{
    if (context >= memory->latest_buffers.count)
        vec_extend(&memory->latest_buffers, context + 1U);
    struct latest_buffer *latest = &memory->latest_buffers.items[context];
    if (latest->buffer < memory->first_buffer || latest->space != block->space ||
        latest->place != block->place || latest->name != block->name)
        *latest = (struct latest_buffer){block->space, block->place, block->name,
                                         find_buffer(memory, block, context)};
    return latest->buffer;
}

buffer_id buffer_of_region(struct memory *memory, const struct sink_region *region)
{
    const struct buffer wanted = {
        .kind = region->kind,
        .space = region->space,
        .name = region->name,
        .place = region->place,
        .minor = region->minor,
        .bytes = region->unsized ? UNKNOWN : region->size,
        .largest = region->unsized ? UNKNOWN : region->size,
    };
    return intern_buffer(memory, wanted, region->address);
}

struct buffer_series *buffer_series(struct memory *memory, buffer_id buffer)
{
    struct buffer_state *state = memory_buffer_state(memory, buffer);
    if (!state->series) {
        state->series = NEW(struct buffer_series);
        state->series->live.series.key = (struct series_key){SERIES_BUFFER_LIVE, buffer, 0};
        state->series->needed.series.key = (struct series_key){SERIES_BUFFER_NEEDED, buffer, 0};
        state->series->accesses.key = (struct series_key){SERIES_ACCESSES, buffer, 0};
    }
    return state->series;
}

void buffers_mark_minor(struct memory *memory)
{
    vec_each (struct buffer_state, state, &memory->buffers) {
        /* What a library allocates and the program then uses is the program's. */
        if (state->row.kind == BUFFER_ALLOCATED && state->used_by_program)
            state->row.minor = false;
        if (state->row.kind == BUFFER_REGION && !state->used_by_program)
            state->row.minor = true;
        if (state->row.kind == BUFFER_HELD_BEFORE)
            state->row.access_evidence = EVIDENCE_NONE;
    }
}

void buffers_finish_process(struct memory *memory)
{
    struct store_writer *store = memory->sink->store;
    for (size_t at = 1; at < memory->buffers.count; at++) {
        struct buffer *row = &memory->buffers.items[at].row;
        if (row->access_evidence == EVIDENCE_ALL && !row->initial_content)
            row->initial_content = CONTENT_UNREAD;
        struct buffer_series *series = memory->buffers.items[at].series;
        if (series) {
            level_finish(store, &series->live);
            level_finish(store, &series->needed);
            series_finish(store, &series->accesses);
        }
        free(series);
        memory->first_buffer = store_writer_add_buffer(store, *row) + 1;
    }
    memory->buffers.count = 1;
    intern_free(&memory->buffer_keys);
}
