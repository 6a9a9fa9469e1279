/* DaCe's static form: events that name containers and subsets, and a separate tree of scopes. */
#include "base/number.h"
#include "import/formats/cats/cats.h"

static void describe_as_static(struct cats_reader *reader)
{
    struct source *source = sink_source(reader->sink);
    source->scopes = source->allocations = source->accesses = EVIDENCE_STATIC;
    sink_ignore_arrival_order(reader->sink);
}

/* Each is a name, or a list of a name and a size. */
void cats_read_containers(struct json *json, struct cats_event *event)
{
    for (json_enter_array(json); json_next_element(json);) {
        struct container container = {.size = UNKNOWN};
        const bool sized = json_peek(json) == JSON_ARRAY;
        if (sized && json_enter_array(json) && !json_next_element(json))
            json_fail(json, "expected a container's name and size");
        json_text(json, &container.name);
        for (size_t at = 0; sized && json_next_element(json); at++) {
            if (at == 0)
                json_unsigned(json, "a container's size", &container.size);
            else
                json_skip(json);
        }
        vec_push(&event->containers, container);
    }
}

static uint64_t number_or_unknown(const struct bytes *text)
{
    uint64_t value;
    return number_parse_unsigned(slice_trim(bytes_slice(text)), &value) ? value : UNKNOWN;
}

static void read_dimension(struct json *json, struct subset *subset)
{
    enum bound {
        START,
        END,
        STEP,
        TILE,
        BOUND_COUNT
    };
    static const char *const names[BOUND_COUNT] = {"start", "end", "step", "tile"};
    struct bytes bounds[BOUND_COUNT] = {{0}};
    json_enter_object(json);
    for (struct slice key; json_next_member(json, &key);) {
        const size_t at = slice_index_in(key, names, BOUND_COUNT);
        json_append_value(json, at < BOUND_COUNT ? &bounds[at] : NULL);
    }

    const uint64_t step = bounds[STEP].length ? number_or_unknown(&bounds[STEP]) : 1;
    const bool tiled = bounds[TILE].length && number_or_unknown(&bounds[TILE]) != 1;
    subset->last = (struct dimension){
        .start = number_or_unknown(&bounds[START]),
        .end = number_or_unknown(&bounds[END]),
        .step = tiled ? UNKNOWN : step,
        .single = !tiled && slice_equals(bytes_slice(&bounds[START]), bytes_slice(&bounds[END])),
    };
    bytes_printf(&subset->text, "%s%s", subset->dimensions++ ? ", " : "",
                 bytes_string(&bounds[START]));
    if (!subset->last.single)
        bytes_printf(&subset->text, ":%s", bytes_string(&bounds[END]));
    if (step != 1 || tiled)
        bytes_printf(&subset->text, ":%s", bounds[STEP].length ? bytes_string(&bounds[STEP]) : "1");
    if (tiled)
        bytes_printf(&subset->text, ":%s", bytes_string(&bounds[TILE]));
    for (size_t at = 0; at < BOUND_COUNT; at++)
        bytes_free(&bounds[at]);
}

/*
 * The class of a subset with one more dimension. The trace has no layout, so where a range is
 * followed by a fixed index it may be either linear or strided. A symbolic index may vary.
 */
static enum access_class class_with(enum access_class so_far, const struct dimension *dimension)
{
    if (dimension->single)
        return so_far == CLASS_CONSTANT && dimension->start != UNKNOWN ? CLASS_CONSTANT
                                                                       : CLASS_UNKNOWN;
    if (dimension->step == UNKNOWN)
        return CLASS_UNKNOWN;
    return dimension->step == 1 ? CLASS_LINEAR : CLASS_STRIDED;
}

static void read_ranges(struct json *json, struct subset *subset)
{
    if (subset->parts++)
        bytes_append_string(&subset->text, " | ");
    subset->dimensions = 0;
    enum access_class part_class = CLASS_CONSTANT;
    for (json_enter_array(json); json_next_element(json);) {
        read_dimension(json, subset);
        part_class = class_with(part_class, &subset->last);
    }
    const bool agrees = subset->parts == 1 || part_class == subset->access_class;
    subset->access_class = agrees ? part_class : CLASS_UNKNOWN;
}

void cats_read_subset(struct json *json, struct subset *subset)
{
    json_enter_object(json);
    for (struct slice key; json_next_member(json, &key);) {
        if (slice_is(key, "ranges") && json_peek(json) == JSON_ARRAY) {
            read_ranges(json, subset);
        } else if (slice_is(key, "subsetList") && json_peek(json) == JSON_ARRAY) {
            for (json_enter_array(json); json_next_element(json);)
                cats_read_subset(json, subset);
        } else {
            json_skip(json);
        }
    }
}

/* Drops the prefix that DaCe adds: "0_", or "0___state->__1_". */
static struct slice display_name(struct slice name)
{
    uint64_t digits;
    struct slice rest = name;
    slice_take_decimal(&rest, &digits);
    if (!slice_take_prefix(&rest, "___state->__") && !slice_take_prefix(&rest, "__state->__"))
        rest = name;
    const bool prefixed = slice_take_decimal(&rest, &digits) && slice_take_prefix(&rest, "_");
    return prefixed && rest.length ? rest : name;
}

static void take_containers(struct cats_reader *reader, bool allocated)
{
    vec_each (const struct container, container, &reader->event->containers) {
        const struct slice name = bytes_slice(&container->name);
        const string_id key = sink_string(reader->sink, name);
        const struct sink_block block = {
            .space = reader->space,
            .name = sink_string(reader->sink, display_name(name)),
            /* Containers of different graphs may differ in their prefix alone. */
            .place = sink_site(reader->sink, &(struct site){.kind = SITE_STATEMENT}, key),
            .flags = reader->event->conditional ? BLOCK_CONDITIONAL : 0,
            .address = key,
            .size = container->size,
        };
        if (allocated)
            sink_allocate(reader->sink, reader->now, &block);
        else
            sink_free(reader->sink, reader->now, &block);
    }
}

static void take_access(struct cats_reader *reader)
{
    const struct cats_event *event = reader->event;
    const struct subset *subset = &event->subset;
    struct sink_access access = {
        .space = reader->space,
        .flags = ACCESS_BY_KEY | (slice_is(bytes_slice(&event->mode), "read") ? 0U : ACCESS_WRITE) |
                 (event->conditional ? ACCESS_CONDITIONAL : 0U),
        .address = sink_string(reader->sink, bytes_slice(&event->buffer_name)),
        .subset = sink_string(reader->sink, bytes_slice(&subset->text)),
        .reported_class = subset->access_class,
    };
    /* Without the container's shape, only a plain range of one dimension has a known extent. */
    if (subset->parts == 1 && subset->dimensions == 1 && subset->last.step == 1 &&
        subset->last.start != UNKNOWN && subset->last.end != UNKNOWN) {
        access.first_element = subset->last.start;
        access.end_element = subset->last.end + 1;
    }
    sink_access(reader->sink, reader->now, &access);
    reader->now.time++;
}

void cats_take_static_event(struct cats_reader *reader)
{
    describe_as_static(reader);
    if (reader->event->kind == CATS_STATIC_ACCESS)
        take_access(reader);
    else
        take_containers(reader, reader->event->kind == CATS_STATIC_ALLOCATION);
}

struct tree_scope {
    string_id label;
    uint64_t start;
    uint64_t end;
};

typedef VEC(struct tree_scope) tree_scopes;

/* Lists parents before their children, which is how scopes of equal extent come to nest. */
static void read_scope_tree(struct cats_reader *reader, tree_scopes *scopes)
{
    struct json *json = reader->json;
    const size_t index = scopes->count;
    struct tree_scope scope = {.start = UNKNOWN, .end = UNKNOWN};
    vec_push(scopes, scope);
    json_enter_object(json);
    for (struct slice key; json_next_member(json, &key);) {
        if (slice_is(key, "label")) {
            json_text(json, &reader->scratch);
            scope.label = sink_string(reader->sink, bytes_slice(&reader->scratch));
        } else if (slice_is(key, "start_time")) {
            json_unsigned(json, "\"start_time\"", &scope.start);
        } else if (slice_is(key, "end_time")) {
            json_unsigned(json, "\"end_time\"", &scope.end);
        } else if (slice_is(key, "children") && json_peek(json) == JSON_ARRAY) {
            for (json_enter_array(json); json_next_element(json);)
                read_scope_tree(reader, scopes);
        } else {
            json_skip(json);
        }
    }
    if (scope.start > scope.end || scope.end > SINK_TIME_LIMIT)
        json_fail(json, "this scope needs a \"start_time\" and an \"end_time\" that is no earlier");
    else
        scopes->items[index] = scope;
}

static enum site_kind kind_of_label(struct slice label)
{
    if (slice_starts_with(label, "Loop"))
        return SITE_LOOP;
    if (slice_starts_with(label, "Conditional"))
        return SITE_CONDITIONAL;
    return slice_starts_with(label, "Parallel") ? SITE_PARALLEL : SITE_REGION;
}

void cats_read_scope_trees(struct cats_reader *reader)
{
    struct json *json = reader->json;
    tree_scopes scopes = {0};
    /* Only the first tree is the program's. */
    for (json_enter_array(json); json_next_element(json);) {
        if (scopes.count == 0)
            read_scope_tree(reader, &scopes);
        else
            json_skip(json);
    }
    vec_each (const struct tree_scope, scope, &scopes) {
        if (scope->end == UNKNOWN)
            continue; /* The trace is cut inside it. */
        const struct site site = {
            .kind = kind_of_label(slice_of(sink_text(reader->sink, scope->label))),
            .name = scope->label,
        };
        describe_as_static(reader);
        sink_span(reader->sink, (struct moment){reader->now.track, 0, (int64_t)scope->start},
                  (int64_t)scope->end,
                  &(struct sink_scope){.site = sink_site(reader->sink, &site, 0)});
    }
    vec_free(&scopes);
}
