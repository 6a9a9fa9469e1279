/* Copies accesses into a store slice, and recounts their patterns. */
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

void slicer_choose_patterns(struct slicer *slicer)
{
    VEC(struct first_access) firsts = {0};
    for (buffer_id id = 1; id < slicer->old->buffers.count; id++) {
        struct cursor cursor = slicer_open(slicer, (struct series_key){SERIES_ACCESSES, id, 0});
        for (union item item; slicer_take(slicer, &cursor, &item);) {
            const pattern_id pattern = (pattern_id)item.access.pattern;
            if (!slicer->pattern_of[pattern])
                vec_push(&firsts, (struct first_access){item.when.start, pattern});
            slicer->pattern_of[pattern] = pattern;
        }
        cursor_close(&cursor);
    }
    /* Patterns are ordered by first access. They keep the classes of the whole run. */
    vec_sort(&firsts, compare_first_accesses);
    vec_each (const struct first_access, first, &firsts) {
        struct pattern pattern = *model_pattern(slicer->old, first->pattern);
        pattern.count = pattern.bytes = 0;
        pattern.first = slicer_position(slicer, first->at);
        slicer->pattern_of[first->pattern] = (pattern_id)slicer->model->patterns.count;
        vec_push(&slicer->model->patterns, pattern);
    }
    vec_free(&firsts);
}

static void count_access(struct model *model, const struct access_item *access,
                         struct buffer *buffer)
{
    struct pattern *pattern = &model->patterns.items[access->pattern];
    const uint64_t bytes =
        pattern->width ? count_multiply(pattern->width, access->weight) : UNKNOWN;
    pattern->count = count_add(pattern->count, access->weight);
    pattern->bytes = count_add(pattern->bytes, bytes);
    pattern->last = access->when.start;

    uint64_t *count = access->write ? &buffer->writes : &buffer->reads;
    uint64_t *moved = access->write ? &buffer->written_bytes : &buffer->read_bytes;
    uint64_t *total = access->write ? &model->overview.writes : &model->overview.reads;
    *count = count_add(*count, access->weight);
    *moved = count_add(*moved, bytes);
    *total = count_add(*total, access->weight);
    buffer->first = MIN(buffer->first, access->when.start);
    model->overview.events++;
}

void slicer_copy_accesses(struct slicer *slicer, buffer_id old, struct buffer *buffer)
{
    struct cursor cursor = slicer_open(slicer, (struct series_key){SERIES_ACCESSES, old, 0});
    struct series_writer series = {.key = {SERIES_ACCESSES, slicer->buffer_of[old], 0}};
    for (union item item; slicer_take(slicer, &cursor, &item);) {
        item.access.pattern = slicer->pattern_of[item.access.pattern];
        slicer->model->patterns.items[item.access.pattern].buffer = series.key.owner;
        slicer_append(slicer, &series, &item);
        count_access(slicer->model, &item.access, buffer);
    }
    series_finish(slicer->writer, &series);
    cursor_close(&cursor);
}
