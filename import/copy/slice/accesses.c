#include "import/copy/slice/state.h"

struct first_access {
    position at;
    pattern_id pattern;
};

static int compare_first_accesses(const void *a, const void *b)
{
    const struct first_access *left = a;
    const struct first_access *right = b;
    return left->at != right->at ? COMPARE(left->at, right->at)
                                 : COMPARE(left->pattern, right->pattern);
}

void excerpt_choose_patterns(struct excerpt *excerpt)
{
    VEC(struct first_access) firsts = {0};
    for (buffer_id id = 1; id < excerpt->old->buffers.count; id++) {
        struct cursor cursor = excerpt_open(excerpt, (struct series_key){SERIES_ACCESSES, id, 0});
        for (union item item; excerpt_take(excerpt, &cursor, &item);) {
            const pattern_id pattern = (pattern_id)item.access.pattern;
            if (!excerpt->pattern_of[pattern])
                vec_push(&firsts, (struct first_access){item.when.start, pattern});
            excerpt->pattern_of[pattern] = pattern;
        }
        cursor_close(&cursor);
    }
    /* Patterns stand in order of their first access. They keep the classes of the whole run. */
    vec_sort(&firsts, compare_first_accesses);
    vec_each (const struct first_access, first, &firsts) {
        struct pattern pattern = excerpt->old->patterns.items[first->pattern];
        pattern.count = pattern.bytes = 0;
        pattern.first = excerpt_position(excerpt, first->at);
        excerpt->pattern_of[first->pattern] = (pattern_id)excerpt->model->patterns.count;
        vec_push(&excerpt->model->patterns, pattern);
    }
    vec_free(&firsts);
}

static void count_access(struct model *model, const struct access_item *access,
                         struct buffer *buffer)
{
    struct pattern *pattern = &model->patterns.items[access->pattern];
    const uint64_t bytes =
        pattern->width ? figure_multiply(pattern->width, access->weight) : UNKNOWN;
    pattern->count = figure_add(pattern->count, access->weight);
    pattern->bytes = figure_add(pattern->bytes, bytes);
    pattern->last = access->when.start;

    uint64_t *count = access->write ? &buffer->writes : &buffer->reads;
    uint64_t *moved = access->write ? &buffer->written_bytes : &buffer->read_bytes;
    uint64_t *total = access->write ? &model->overview.writes : &model->overview.reads;
    *count = figure_add(*count, access->weight);
    *moved = figure_add(*moved, bytes);
    *total = figure_add(*total, access->weight);
    buffer->first = MIN(buffer->first, access->when.start);
    model->overview.events++;
}

void excerpt_copy_accesses(struct excerpt *excerpt, buffer_id old, struct buffer *buffer)
{
    struct cursor cursor = excerpt_open(excerpt, (struct series_key){SERIES_ACCESSES, old, 0});
    struct series_writer series = {.key = {SERIES_ACCESSES, excerpt->buffer_of[old], 0}};
    for (union item item; excerpt_take(excerpt, &cursor, &item);) {
        item.access.pattern = excerpt->pattern_of[item.access.pattern];
        excerpt->model->patterns.items[item.access.pattern].buffer = series.key.owner;
        excerpt_append(excerpt, &series, &item);
        count_access(excerpt->model, &item.access, buffer);
    }
    series_finish(excerpt->writer, &series);
    cursor_close(&cursor);
}
