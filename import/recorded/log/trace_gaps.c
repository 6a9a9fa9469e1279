/* No scope is entered in a gap between bursts, so a sample there finds its own by its stack. */
#include "import/recorded/log/trace.h"

static const struct logged_point *scope_of(const struct trace_reader *reader, uint32_t node)
{
    return &reader->points.items[reader->nodes.items[node].scope];
}

static bool holds(const struct trace_reader *reader, uint32_t node, site_id statement)
{
    const struct logged_point *scope = scope_of(reader, node);
    const struct site *place = sink_site_at(reader->sink, statement);
    const struct slice file = slice_of(sink_text(reader->sink, place->file));
    const char *own_file = sink_text(reader->sink, sink_site_at(reader->sink, scope->site)->file);
    /* The compiler and the debug information may spell a folder differently. */
    return scope->kind != TRACE_TIMED_CALL && scope->offset && scope->offset <= place->line &&
           place->line <= scope->width &&
           slice_equals(slice_after_last(file, '/'), slice_after_last(slice_of(own_file), '/'));
}

/* The function that `call` starts in a node, or for a `call` of 0 a scope in it; or else 0. */
static uint32_t child_holding(const struct trace_reader *reader, uint32_t node, site_id call,
                              site_id statement)
{
    for (uint32_t child = reader->nodes.items[node].last_child; child;
         child = reader->nodes.items[child].former_sibling) {
        const site_id own_call = reader->points.items[reader->nodes.items[child].call].site;
        if (sink_site_at(reader->sink, own_call)->line == sink_site_at(reader->sink, call)->line &&
            holds(reader, child, statement))
            return child;
    }
    return 0;
}

/* The inner scopes of a nest have no times, in bursts or in gaps. */
static uint32_t innermost_at(const struct trace_reader *reader, uint32_t node, site_id statement)
{
    while (!(scope_of(reader, node)->flags & TRACE_NEST)) {
        const uint32_t child = child_holding(reader, node, 0, statement);
        if (!child)
            break;
        node = child;
    }
    return node;
}

uint32_t trace_node_of_sample(const struct trace_reader *reader, const struct log_thread *thread,
                              uint32_t node, uint32_t frame)
{
    if (!(scope_of(reader, node)->flags & TRACE_HAS_GAPS))
        return node;
    const struct stack_node *frames = thread->nodes.items;
    VEC(site_id) statements = {0};
    for (; frame && !holds(reader, node, frames[frame].own_place); frame = frames[frame].parent)
        vec_push(&statements, frames[frame].own_place);
    site_id call = frames[frame].own_place;
    if (frame)
        node = innermost_at(reader, node, call);
    for (size_t at = frame ? statements.count : 0; at-- > 0;) {
        const uint32_t callee = child_holding(reader, node, call, statements.items[at]);
        if (callee) {
            call = statements.items[at];
            node = innermost_at(reader, callee, call);
        }
    }
    vec_free(&statements);
    return node;
}
