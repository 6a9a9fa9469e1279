#include "tests/support/script.h"

#include "tests/support/test.h"

void script_begin(struct script *script, const char *path)
{
    *script = (struct script){.path = path};
    script->writer = store_writer_create(path, false, &script->error);
    ck_assert_msg(script->writer != NULL, "%s", script->error.message);
    struct sink *sink = sink_create(script->writer, &(struct sink_options){0}, &script->error);
    sink_begin_input(sink, path, UNKNOWN);
    *sink_source(sink) = (struct source){CLOCK_NS,     EVIDENCE_ALL,      EVIDENCE_ALL,
                                         EVIDENCE_ALL, .addresses = true, .kernel_accesses = true};
    const process_id process = sink_process(sink, slice_of("p"));
    script->sink = sink;
    script->now.track = sink_track(sink, process, TRACK_THREAD, slice_of("t"));
    script->space = sink_space(sink, process, SPACE_HEAP, "heap");
}

const char *script_finish(struct script *script)
{
    sink_end_input(script->sink, true);
    ck_assert_msg(sink_finish(script->sink) && store_writer_commit(script->writer), "%s",
                  script->error.message);
    sink_close(script->sink);
    store_writer_close(script->writer);
    return script->path;
}

struct store *script_finish_and_open(struct script *script)
{
    struct store *store = store_open(script_finish(script), &script->error);
    ck_assert_msg(store != NULL, "%s", script->error.message);
    return store;
}

site_id script_site(const struct script *script, enum site_kind kind, const char *name,
                    uint32_t line)
{
    const struct site site = {.kind = kind,
                              .name = sink_string(script->sink, slice_of(name)),
                              .file = line ? sink_string(script->sink, slice_of("script.c")) : 0,
                              .line = line};
    return sink_site(script->sink, &site, 0);
}

void script_enter(struct script *script, enum site_kind kind, const char *name,
                  struct sink_scope scope)
{
    scope.site = script_site(script, kind, name, 0);
    sink_enter(script->sink, script->now, &scope);
}

void script_exit(struct script *script, int64_t time)
{
    script->now.time += time;
    sink_exit(script->sink, script->now, &(struct sink_scope){0});
}

void script_allocate(struct script *script, const char *name, uint64_t address, uint64_t size)
{
    const struct sink_block block = {.space = script->space,
                                     .name = sink_string(script->sink, slice_of(name)),
                                     .address = address,
                                     .size = size};
    sink_allocate(script->sink, script->now, &block);
}

void script_free(struct script *script, uint64_t address)
{
    sink_free(script->sink, script->now,
              &(struct sink_block){.space = script->space, .address = address});
}

void script_access(struct script *script, struct sink_access access)
{
    access.space = script->space;
    sink_access(script->sink, script->now, &access);
}

void script_run(struct script *script, struct sink_run run)
{
    run.space = script->space;
    sink_run(script->sink, script->now, &run);
}

void script_range(struct script *script, struct sink_range range)
{
    range.space = script->space;
    sink_range(script->sink, script->now, &range);
}

void script_affine(struct script *script, const char *name, uint64_t iterations)
{
    script_enter(
        script, SITE_LOOP, name,
        (struct sink_scope){.flags = SCOPE_FOLDED | SCOPE_AFFINE, .iterations = iterations});
}

void script_sweep(struct script *script, const char *name, uint64_t from, uint64_t to,
                  uint64_t count, int64_t time)
{
    script_affine(script, name, count);
    if (from)
        script_run(script, (struct sink_run){.width = 8, .address = from, .strides = {8}});
    if (to)
        script_run(script, (struct sink_run){
                               .flags = ACCESS_WRITE, .width = 8, .address = to, .strides = {8}});
    script_exit(script, time);
}
