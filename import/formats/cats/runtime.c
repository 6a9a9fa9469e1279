/* The form that cats-llvm's runtime writes: each place once for each stack, in program order. */
#include "base/number.h"
#include "base/symbols/frames.h"
#include "base/symbols/paths.h"
#include "import/formats/cats/cats.h"
#include "import/frames/demangle.h"

static const struct repair_kind shared_name = {
    "buffer_name_ambiguous",
    "allocations have no id and a live block's name; accesses go to the latest"};

/* The tracer silently truncates function and buffer names to this length. */
enum {
    LONGEST_NAME = 63
};

static struct slice known(const struct bytes *text)
{
    const struct slice slice = bytes_slice(text);
    return slice_is(slice, "unknown") || slice_is(slice, "$UNKNOWN$") ? slice_of("") : slice;
}

static struct cats_function function_of(struct cats_reader *reader)
{
    const struct slice name = known(&reader->event->function);
    const uint32_t index = intern_add(&reader->linker_names, name) - 1;
    if (index == reader->functions.count) {
        struct bytes *text = &reader->scratch;
        demangle(name.length ? name : slice_of("(unknown)"), text);
        /* A truncated mangled name may be valid by chance, with fewer parameters. */
        if (name.length == LONGEST_NAME && slice_starts_with(name, "_Z") &&
            !slice_ends_with(bytes_slice(text), "..."))
            bytes_append_string(text, "...");
        vec_push(&reader->functions,
                 (struct cats_function){sink_string(reader->sink, bytes_slice(text)),
                                        function_is_runtime(name)});
    }
    return reader->functions.items[index];
}

static struct site site_here(struct cats_reader *reader, enum site_kind kind)
{
    const struct slice file = known(&reader->event->file);
    return (struct site){
        .kind = kind,
        .file = sink_string(reader->sink, file),
        .line = (uint32_t)MIN(reader->event->line, UINT32_MAX),
    };
}

static enum site_kind kind_of_scope(struct slice type)
{
    if (slice_starts_with(type, "func"))
        return SITE_FUNCTION;
    if (slice_is(type, "loop"))
        return SITE_LOOP;
    if (slice_starts_with(type, "para"))
        return SITE_PARALLEL;
    return slice_starts_with(type, "cond") ? SITE_CONDITIONAL : SITE_REGION;
}

static void take_scope(struct cats_reader *reader, bool entry)
{
    const struct cats_event *event = reader->event;
    struct sink_scope scope = {.match = intern_add(&reader->ids, bytes_slice(&event->scope_id))};
    if (!entry) {
        sink_exit(reader->sink, reader->now, &scope);
        return;
    }
    struct site site = site_here(reader, kind_of_scope(bytes_slice(&event->scope_type)));
    const bool is_function = site.kind == SITE_FUNCTION;
    const struct cats_function function = function_of(reader);
    site.function = function.name;
    /* A scope's file is that of its first instruction, which may be inlined from anywhere. */
    site.runtime = function.runtime;
    site.name = is_function ? site.function
                            : sink_string(reader->sink, slice_of(site_kind_name(site.kind)));
    /* Many loops have no line, and two functions may share a truncated name. */
    const bool name_suffices = is_function && event->function.length < LONGEST_NAME;
    scope.site = sink_site(reader->sink, &site, name_suffices ? 0 : scope.match);
    sink_enter(reader->sink, reader->now, &scope);
}

/* Ids are addresses. Traces from before 2025-08-07 have none, and only the name links events. */
static uint64_t block_key(struct cats_reader *reader)
{
    const struct cats_event *event = reader->event;
    const bool has_id = event->buffer_id.length > 0;
    const struct slice id = bytes_slice(has_id ? &event->buffer_id : &event->buffer_name);
    uint64_t key;
    return has_id && number_parse_unsigned(id, &key) ? key
                                                     : UINT64_MAX - intern_add(&reader->ids, id);
}

static void count_live_name(struct cats_reader *reader, uint64_t key, bool allocated)
{
    const uint64_t live = map_get(&reader->live_names, key);
    if (allocated && live) {
        sink_repair(reader->sink, &shared_name, 1);
        sink_source(reader->sink)->lifetimes_assumed = true;
    }
    if (allocated || live)
        map_set(&reader->live_names, key, allocated ? live + 1 : live - 1);
}

static void take_block(struct cats_reader *reader, bool allocated)
{
    const struct cats_event *event = reader->event;
    struct sink_block block = {
        .space = reader->space, .address = block_key(reader), .size = event->size};
    if (event->buffer_id.length == 0) {
        block.flags = BLOCK_SHARED_KEY;
        count_live_name(reader, block.address, allocated);
    }
    if (!allocated) {
        sink_free(reader->sink, reader->now, &block);
        return;
    }

    /* Here `funcname` is the allocator, which also names a buffer whose variable was not found. */
    const struct slice name = known(&event->buffer_name);
    if (!slice_equals(name, bytes_slice(&event->function)))
        block.name = sink_string(reader->sink, name);
    const struct site place = site_here(reader, SITE_STATEMENT);
    if (place.file && !path_is_system(bytes_slice(&event->file)))
        block.place = sink_site(reader->sink, &place, event->column);
    sink_allocate(reader->sink, reader->now, &block);
}

static void take_access(struct cats_reader *reader)
{
    const struct cats_event *event = reader->event;
    struct sink_access access = {
        .space = reader->space, .flags = ACCESS_BY_KEY, .address = block_key(reader)};
    if (!slice_is(bytes_slice(&event->mode), "r"))
        access.flags |= ACCESS_WRITE;
    struct site site = site_here(reader, SITE_STATEMENT);
    site.function = function_of(reader).name;
    access.site = sink_site(reader->sink, &site, event->column);
    sink_access(reader->sink, reader->now, &access);
    reader->now.time++;
}

void cats_take_runtime_event(struct cats_reader *reader)
{
    const enum cats_event_kind kind = reader->event->kind;
    if (kind == CATS_ACCESS)
        take_access(reader);
    else if (kind == CATS_SCOPE_ENTRY || kind == CATS_SCOPE_EXIT)
        take_scope(reader, kind == CATS_SCOPE_ENTRY);
    else
        take_block(reader, kind == CATS_ALLOCATION);
}
