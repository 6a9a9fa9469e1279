/* Writes the static trace: one JSON document, with an event a line. Unknown values are left out. */
#include "base/alloc.h"
#include "base/json_writer.h"
#include "collect/llvm/extract/trace.h"

enum {
    FORMAT_VERSION = 1,
    DEEPEST_REGULAR_NEST = 3,
};

struct writer {
    const struct trace *trace;
    const struct domain *domain;
    struct json_writer json;
    scope_id open;
    scope_id uncounted;   /* the outermost open loop without a known trip count, or 0 */
    uint32_t *heights;    /* by scope: depth of its loop nest; over the limit if irregular */
    bool *allocates;      /* by scope: it or a nested scope allocates */
    bool *announced;      /* by object */
    bool *several;        /* by object: it stands for several blocks that are live at once */
    struct map region_of; /* an alloca to the first object that it made */
    struct intern inputs; /* the names that unknown sizes and trips depend on */
    uint64_t caveats[CAVEAT_COUNT];
};

static void begin(struct writer *writer, const char *event)
{
    json_printf(&writer->json, "\n{event: %s", event);
}

static void end(struct writer *writer)
{
    json_printf(&writer->json, "}");
}

static void put_number(struct writer *writer, const char *key, int64_t number)
{
    json_printf(&writer->json, "%s: %" PRId64, key, number);
}

static void put_flag(struct writer *writer, const char *key, bool set)
{
    if (set)
        json_printf(&writer->json, "%s: true", key);
}

static void put_text(struct writer *writer, const char *key, const char *text)
{
    if (text && *text)
        json_printf(&writer->json, "%s: %s", key, text);
}

/* A formula with an unnamed term is useless, and is left out. */
static void put_formula(struct writer *writer, const char *key, const char *prefix,
                        const struct affine *expr)
{
    struct bytes text = {0};
    bytes_append_string(&text, prefix);
    if (formula_append(&text, writer->domain, expr))
        put_text(writer, key, bytes_string(&text));
    bytes_free(&text);
}

static void put_site(struct writer *writer, const struct site *site)
{
    put_text(writer, "function", site->function);
    put_text(writer, "file", site->place.file);
    put_number(writer, "line", site->place.line);
}

static bool is_count(const struct writer *writer, expr_id expr, int64_t *count)
{
    return expr_is_number(writer->domain, expr, count) && *count >= 0;
}

/* A loop nest is regular if its trip counts are constants, and it neither allocates nor frees. */
static void measure_nests(struct writer *writer)
{
    const struct trace *trace = writer->trace;
    const uint32_t irregular = DEEPEST_REGULAR_NEST + 1;
    bool *used = NEW_ARRAY(bool, trace->scopes.count);
    vec_each (const struct event, event, &trace->events) {
        used[event->scope] |= event->kind != EVENT_NONE && event->kind != EVENT_CAVEAT;
        if (event->kind == EVENT_ALLOCATE || event->kind == EVENT_FREE ||
            event->kind == EVENT_UNSEEN)
            writer->heights[event->scope] = irregular;
        writer->allocates[event->scope] |= event->kind == EVENT_ALLOCATE;
    }
    for (size_t id = trace->scopes.count; id-- > 1;) {
        const struct scope *scope = &trace->scopes.items[id];
        int64_t trips;
        if (!used[id])
            continue;
        if (scope->recursive ||
            (scope->kind == SCOPE_LOOP && !is_count(writer, scope->trips, &trips)))
            writer->heights[id] = irregular;
        writer->heights[id] += scope->kind == SCOPE_LOOP;
        writer->heights[scope->parent] = MAX(writer->heights[scope->parent], writer->heights[id]);
        writer->allocates[scope->parent] |= writer->allocates[id];
        used[scope->parent] = true;
    }
    free(used);
}

static void put_trips(struct writer *writer, scope_id id)
{
    const struct scope *scope = &writer->trace->scopes.items[id];
    const struct affine trips = expr_at(writer->domain, scope->trips ? scope->trips : scope->limit);
    int64_t count;
    if (is_count(writer, scope->trips, &count)) {
        put_number(writer, "trips", count);
        put_flag(writer, "regular", writer->heights[id] <= DEEPEST_REGULAR_NEST);
        return;
    }
    put_formula(writer, "formula", scope->trips ? "" : "at most ", &trips);
    if (!writer->allocates[id] && !writer->uncounted &&
        trace_count_executions(writer->trace, id, &count)) {
        put_number(writer, "total", count);
        return;
    }
    writer->uncounted = writer->uncounted ? writer->uncounted : id;
    if (!scope->in_library) {
        writer->caveats[CAVEAT_TRIPS]++;
        if (scope->trips && !expr_varies_in(writer->domain, &trips,
                                            writer->domain->loops.items[scope->loop].parent))
            formula_list_inputs(writer->domain, &trips, &writer->inputs);
    }
}

static bool is_shown(const struct scope *scope)
{
    return scope->kind != SCOPE_HIDDEN || scope->recursive;
}

static void write_entry(struct writer *writer, scope_id id)
{
    static const char *const kinds[] = {"function", "function", "loop", "conditional", "parallel"};
    const struct scope *scope = &writer->trace->scopes.items[id];
    begin(writer, "enter");
    put_text(writer, "kind", kinds[scope->kind]);
    put_text(writer, "name", scope->name);
    put_site(writer, &scope->site);
    put_number(writer, "column", scope->site.place.column);
    if (scope->call.function) {
        put_text(writer, "call_function", scope->call.function);
        put_text(writer, "call_file", scope->call.place.file);
        put_number(writer, "call_line", scope->call.place.line);
    }
    put_flag(writer, "library", scope->in_library);
    put_flag(writer, "recursive", scope->recursive);
    int64_t visits;
    if (!scope->is_repeat && !writer->uncounted &&
        trace_count_executions(writer->trace, scope->parent, &visits))
        put_number(writer, "visits", visits);
    if (scope->kind == SCOPE_LOOP)
        put_trips(writer, id);
    end(writer);
}

static void move_to(struct writer *writer, scope_id id)
{
    const struct trace *trace = writer->trace;
    while (!scope_encloses(trace, writer->open, id)) {
        if (is_shown(&trace->scopes.items[writer->open])) {
            begin(writer, "exit");
            end(writer);
        }
        if (writer->uncounted == writer->open)
            writer->uncounted = 0;
        writer->open = trace->scopes.items[writer->open].parent;
    }
    if (writer->open == id)
        return;
    move_to(writer, trace->scopes.items[id].parent);
    if (is_shown(&trace->scopes.items[id]))
        write_entry(writer, id);
    writer->open = id;
}

static void put_object(struct writer *writer, object_id id)
{
    static const char *const storages[] = {"", "heap", "mapping", "stack", "global", "argument"};
    const struct object *object = &writer->trace->objects.items[id];
    const struct affine size = expr_at(writer->domain, object->size);
    int64_t bytes;
    put_number(writer, "block", id);
    put_text(writer, "kind", storages[object->storage]);
    put_text(writer, "name", object->name.text);
    put_site(writer, &object->site);
    if (is_count(writer, object->size, &bytes))
        put_number(writer, "size", bytes);
    /* Where the number of blocks is not known, the size of one is all that can be shown. */
    if (!is_count(writer, object->size, &bytes) ||
        (writer->uncounted && object->storage == STORAGE_HEAP))
        put_formula(writer, "formula", "", &size);
    writer->announced[id] = true;
}

static void write_allocation(struct writer *writer, const struct event *event)
{
    const struct object *object = &writer->trace->objects.items[event->object];
    const struct targets previous = set_objects(writer->domain, event->previous);
    int64_t copies = 0;
    int64_t bytes;
    begin(writer, "allocate");
    put_object(writer, event->object);
    if (previous.count > 0)
        put_number(writer, "previous", previous.items[0]);
    if (is_count(writer, event->copies, &copies))
        put_number(writer, "copies", copies);
    end(writer);
    writer->several[event->object] = copies != 1;
    if (!is_count(writer, object->size, &bytes) || !is_count(writer, event->copies, &copies)) {
        const struct affine exprs[] = {expr_at(writer->domain, object->size),
                                       expr_at(writer->domain, event->copies)};
        formula_list_inputs(writer->domain, &exprs[0], &writer->inputs);
        formula_list_inputs(writer->domain, &exprs[1], &writer->inputs);
        writer->caveats[CAVEAT_SIZE]++;
    }
}

/* Declares an event's block on first use. All calls of a function share its local arrays. */
static object_id announce(struct writer *writer, object_id id)
{
    const struct object *object = &writer->trace->objects.items[id];
    int64_t size;
    if (object->storage == STORAGE_STACK && LLVMIsAConstant(LLVMGetOperand(object->origin, 0)) &&
        is_count(writer, object->size, &size)) {
        if (!map_get(&writer->region_of, IR_KEY(object->origin)))
            map_set(&writer->region_of, IR_KEY(object->origin), id);
        id = (object_id)map_get(&writer->region_of, IR_KEY(object->origin));
    }
    if (!writer->announced[id]) {
        begin(writer, "variable");
        put_object(writer, id);
        end(writer);
    }
    return id;
}

/* Writes the offset and strides of an access that is affine in the regular loops around it. */
static void put_progression(struct writer *writer, const struct event *event)
{
    static const char *const keys[DEEPEST_REGULAR_NEST] = {"step1", "step2", "step3"};
    const struct trace *trace = writer->trace;
    struct affine offset = expr_at(writer->domain, event->offset);
    int64_t steps[DEEPEST_REGULAR_NEST];
    size_t depth = 0;
    for (scope_id id = event->scope; id && writer->heights[id] <= DEEPEST_REGULAR_NEST;
         id = trace->scopes.items[id].parent) {
        struct affine step;
        if (trace->scopes.items[id].kind != SCOPE_LOOP)
            continue;
        if (!affine_split(&offset, AFFINE_COUNTER(trace->scopes.items[id].loop), &offset, &step) ||
            !affine_is_constant(&step))
            return;
        steps[depth++] = step.constant;
    }
    if (!affine_is_constant(&offset))
        return;
    put_number(writer, "offset", offset.constant);
    for (size_t at = 0; at < depth; at++)
        put_number(writer, keys[at], steps[at]);
}

static void write_access(struct writer *writer, const struct event *event)
{
    static const char *const classes[] = {"unknown", "constant", "linear", "strided", "indirect"};
    const struct shape shape = trace_shape_of(writer->trace, event);
    const object_id block = announce(writer, event->object);
    int64_t width = event->width;
    begin(writer, event->kind == EVENT_READ ? "read" : "write");
    put_number(writer, "block", block);
    put_site(writer, &event->site);
    put_flag(writer, "ambiguous", event->ambiguous);
    put_flag(writer, "whole", event->length != 0);
    if (!event->length || is_count(writer, event->length, &width))
        put_number(writer, "width", width);
    put_text(writer, "class", classes[shape.access_class]);
    if (shape.stride != 0)
        put_number(writer, "stride", shape.stride);
    if (shape.bounded && !writer->several[event->object]) {
        put_number(writer, "low", shape.low);
        put_number(writer, "high", shape.high);
        put_progression(writer, event);
    }
    const struct affine offset = expr_at(writer->domain, event->offset);
    const struct affine index = affine_divide(&offset, event->width);
    if (!writer->several[event->object])
        put_formula(writer, "formula", "", &index);
    end(writer);
}

static void write_event(struct writer *writer, const struct event *event)
{
    if (event->kind == EVENT_CAVEAT)
        writer->caveats[event->caveat]++;
    if (event->kind == EVENT_NONE || event->kind == EVENT_CAVEAT)
        return;
    move_to(writer, event->scope);
    if (event->kind == EVENT_ALLOCATE) {
        write_allocation(writer, event);
    } else if (event->kind == EVENT_READ || event->kind == EVENT_WRITE) {
        write_access(writer, event);
    } else if (event->kind != EVENT_ENTER) {
        const object_id block = announce(writer, event->object);
        begin(writer, event->kind == EVENT_FREE ? "free" : "unseen");
        put_number(writer, "block", block);
        put_site(writer, &event->site);
        end(writer);
    }
}

static void write_summary(struct writer *writer)
{
    static const char *const reasons[CAVEAT_COUNT] = {
        "unresolved_pointer", "unresolved_call",   "external_call", "recursion_cut",
        "jump_into_loop",     "call_not_followed", "unknown_size",  "unknown_trips"};
    for (size_t caveat = 0; caveat < CAVEAT_COUNT; caveat++) {
        if (writer->caveats[caveat] == 0)
            continue;
        begin(writer, "unresolved");
        put_text(writer, "kind", reasons[caveat]);
        put_number(writer, "total", (int64_t)writer->caveats[caveat]);
        end(writer);
    }
    vec_each (const struct slice, name, &writer->inputs.keys) {
        begin(writer, "input");
        put_text(writer, "name", name->data);
        end(writer);
    }
    struct bytes peak = {0};
    if (writer->caveats[CAVEAT_SIZE] > 0 && trace_append_peak(&peak, writer->trace)) {
        begin(writer, "peak");
        put_text(writer, "formula", bytes_string(&peak));
        end(writer);
    }
    bytes_free(&peak);
}

void trace_write(const struct trace *trace, FILE *out)
{
    struct writer writer = {
        .trace = trace,
        .domain = &trace->domain,
        .json.file = out,
        .heights = NEW_ARRAY(uint32_t, trace->scopes.count),
        .allocates = NEW_ARRAY(bool, trace->scopes.count),
        .announced = NEW_ARRAY(bool, trace->objects.count),
        .several = NEW_ARRAY(bool, trace->objects.count),
    };
    measure_nests(&writer);
    json_printf(&writer.json, "{catscope_static: %d, events: [", FORMAT_VERSION);
    begin(&writer, "start");
    end(&writer);
    vec_each (const struct event, event, &trace->events)
        write_event(&writer, event);
    move_to(&writer, 0);
    write_summary(&writer);
    json_printf(&writer.json, "\n]}");
    map_free(&writer.region_of);
    intern_free(&writer.inputs);
    free(writer.heights);
    free(writer.allocates);
    free(writer.announced);
    free(writer.several);
}
