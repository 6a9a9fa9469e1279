/* Points become sites, and nodes contexts. */
#include "base/hash.h"
#include "import/recorded/log/trace.h"

uint32_t trace_point_row(const struct trace_reader *reader, uint64_t number)
{
    return (uint32_t)map_get(&reader->point_of_number, number);
}

uint32_t trace_node_row(const struct trace_reader *reader, uint64_t number)
{
    return (uint32_t)map_get(&reader->node_of_number, number);
}

static enum site_kind site_kind_of(const struct logged_point *point)
{
    switch (point->kind) {
    case TRACE_FUNCTION:
        return SITE_FUNCTION;
    case TRACE_LOOP:
        return SITE_LOOP;
    case TRACE_CONDITIONAL:
        return SITE_CONDITIONAL;
    case TRACE_PARALLEL:
        return SITE_PARALLEL;
    case TRACE_TIMED_CALL:
        return point->width == LOG_CALL_COMMUNICATION ? SITE_COMMUNICATION
               : point->width == LOG_CALL_SYNC        ? SITE_SYNC
                                                      : SITE_FUNCTION;
    default:
        return SITE_STATEMENT;
    }
}

bool trace_define_point(struct trace_reader *reader, const struct log_record *record)
{
    const uint64_t *fields = record->fields;
    const struct slice text = record->text;
    if (fields[1] >= TRACE_POINT_KIND_COUNT || fields[8] > text.length ||
        fields[9] > text.length - fields[8] || fields[0] == 0)
        return false;
    struct sink *sink = reader->sink;
    struct slice facts = {text.data, fields[8]};
    const struct slice name = slice_take_until(&facts, '\n');
    struct logged_point point = {
        .kind = (enum trace_point_kind)fields[1],
        .flags = (uint32_t)fields[2],
        .width = (uint32_t)fields[5],
        .offset = zigzag_decode(fields[6]),
        .length = (uint32_t)fields[7],
        .column = (uint32_t)fields[4],
        .name = sink_string(sink, name),
    };
    struct site site = {.kind = site_kind_of(&point),
                        .line = (uint32_t)fields[3],
                        .runtime = point.flags & TRACE_SYSTEM};
    if (text.length) {
        site.function = sink_string(sink, (struct slice){text.data + fields[8], fields[9]});
        site.file = sink_string(sink, slice_after(text, fields[8] + fields[9]));
    }
    if (site.kind != SITE_STATEMENT)
        site.name = point.name;
    site.may_reduce = site.kind == SITE_LOOP && (point.flags & TRACE_REDUCES);
    site.facts = sink_string(sink, facts);
    site.may_break = site.kind == SITE_LOOP && (point.flags & TRACE_BREAKS);
    if (point.kind != TRACE_FUNCTION)
        point.variant = hash_word(hash_word(fields[3], fields[4]),
                                  point.kind == TRACE_ACCESS ? point.offset : 0);
    /* A macro puts accesses to different arrays at one place. */
    if (point.kind == TRACE_ACCESS && facts.length)
        point.variant = hash_slice(point.variant, facts);
    point.site = sink_site(sink, &site, point.variant);
    vec_push(&reader->points, point);
    map_set(&reader->point_of_number, fields[0], reader->points.count - 1);
    return true;
}

static bool is_user_code(const struct logged_point *point)
{
    return point->site && !(point->flags & TRACE_SYSTEM);
}

/* The source must be older than the program, and agree with the names that the compiler gave. */
static struct named_stack *push_call(const struct trace_reader *reader, struct named_stack *stack,
                                     const struct logged_point *call)
{
    const struct naming_frame frame = {
        .column = call->column,
        .built = reader->process->built,
        .receiver = sink_text(reader->sink, call->name),
        .returns = call->flags & TRACE_RETURNED,
    };
    return call->site ? namer_push(stack, namer_statement(reader->sink, call->site, frame)) : NULL;
}

bool trace_define_node(struct trace_reader *reader, const struct log_record *record)
{
    const uint64_t *fields = record->fields;
    struct logged_node node = {.parent = trace_node_row(reader, fields[1]),
                               .scope = trace_point_row(reader, fields[2]),
                               .call = trace_point_row(reader, fields[3])};
    const struct logged_point *scope = &reader->points.items[node.scope];
    const struct logged_point *call = &reader->points.items[node.call];
    if (!fields[0] || !node.scope || scope->kind > TRACE_TIMED_CALL ||
        (fields[1] && !node.parent) || (fields[3] && !node.call))
        return false;
    struct logged_node *parent = &reader->nodes.items[node.parent];
    const bool is_inner = scope->kind == TRACE_LOOP || scope->kind == TRACE_CONDITIONAL;
    node.function = is_inner ? parent->function : (uint32_t)reader->nodes.count;
    node.place = is_user_code(call) ? call->site : parent->place;
    node.named = is_inner ? parent->named : push_call(reader, parent->named, call);
    node.context = sink_context(reader->sink, parent->context, scope->site, call->site);
    node.former_sibling = parent->last_child;
    parent->last_child = (uint32_t)reader->nodes.count;
    vec_push(&reader->nodes, node);
    map_set(&reader->node_of_number, fields[0], reader->nodes.count - 1);
    return true;
}

struct sink_scope trace_scope_of(const struct trace_reader *reader, uint32_t node)
{
    const struct logged_node *row = &reader->nodes.items[node];
    return (struct sink_scope){.site = reader->points.items[row->scope].site,
                               .call_site = reader->points.items[row->call].site};
}

struct sink_block trace_block_of(const struct trace_reader *reader, uint32_t node, uint32_t point)
{
    const struct logged_point *call = &reader->points.items[point];
    const bool is_own = call->kind == TRACE_VARIABLE || (call->flags & TRACE_ALLOCATES);
    const bool is_allocator = call->flags & TRACE_ALLOCATES;
    const string_id name =
        is_allocator ? namer_name(push_call(reader, reader->nodes.items[node].named, call)) : 0;
    struct sink_block block = {0};
    /* Name the block at the caller if this is an allocation wrapper or a library template. */
    for (;;) {
        if (is_user_code(call)) {
            block.place = call->site;
            block.name = call->name ? call->name : block.name;
            if (!(call->flags & TRACE_RETURNED))
                break;
        }
        const struct logged_node *function =
            &reader->nodes.items[reader->nodes.items[node].function];
        if (!function->call)
            break;
        call = &reader->points.items[function->call];
        node = function->parent;
    }
    block.name = is_allocator ? name : block.name;
    block.flags = is_own && block.place ? 0 : BLOCK_BY_RUNTIME;
    return block;
}

site_id trace_site_of_access(const struct trace_reader *reader, const struct logged_point *access,
                             uint32_t node)
{
    const site_id place = reader->nodes.items[node].place;
    if (!place || (is_user_code(access) && sink_site_at(reader->sink, access->site)->function))
        return access->site;
    const struct site site = *sink_site_at(reader->sink, place);
    return sink_site(reader->sink, &site, access->variant);
}

bool trace_moment_of(const struct trace_reader *reader, const struct log_record *record,
                     struct moment *moment)
{
    const struct log_process *process = reader->process;
    const uint64_t row = map_get(&process->thread_of_stream, record->fields[0]);
    if (!row || !process->threads.items[row - 1].track)
        return false;
    *moment = log_moment(process, &process->threads.items[row - 1], record->fields[1]);
    return true;
}
