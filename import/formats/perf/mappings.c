/*
 * The kernel reports a new mapping merged with similar neighbours, and again at each change of
 * protection. So a record adds only the addresses that are not yet mapped under its name.
 */
#include "import/formats/perf/mappings.h"

#include <inttypes.h>

#include "base/file.h"
#include "base/number.h"
#include "base/symbols/paths.h"

static int compare_pieces(const void *a, const void *b)
{
    return COMPARE(((const struct mapping_piece *)a)->start,
                   ((const struct mapping_piece *)b)->start);
}

/* Takes the addresses of `added` away from mappings of other names. */
static void evict(struct mappings *mappings, struct mapping added)
{
    mapping_pieces kept = {0};
    vec_each (const struct mapping_piece, piece, &mappings->current) {
        if (piece->end <= added.start || piece->start >= added.end ||
            mappings->all.items[piece->mapping].name == added.name) {
            vec_push(&kept, *piece);
            continue;
        }
        if (piece->start < added.start)
            vec_push(&kept, (struct mapping_piece){piece->start, added.start, piece->mapping});
        if (piece->end > added.end)
            vec_push(&kept, (struct mapping_piece){added.end, piece->end, piece->mapping});
    }
    vec_free(&mappings->current);
    mappings->current = kept;
}

static void push_mapping(struct mappings *mappings, uint64_t start, uint64_t end, string_id name)
{
    vec_push(&mappings->current, (struct mapping_piece){start, end, mappings->all.count});
    vec_push(&mappings->all, (struct mapping){.start = start, .end = end, .name = name});
}

/* A record that starts where an earlier one did and ends higher is the heap, grown by brk. */
static bool extend_in_place(struct mappings *mappings, struct mapping added)
{
    vec_each (struct mapping_piece, piece, &mappings->current) {
        if (piece->start != added.start)
            continue;
        struct mapping *mapping = &mappings->all.items[piece->mapping];
        if (piece != vec_last(&mappings->current) && piece[1].start < added.end)
            return false;
        piece->end = MAX(piece->end, added.end);
        mapping->end = MAX(mapping->end, added.end);
        return true;
    }
    return false;
}

static void fill_gaps(struct mappings *mappings, struct mapping added)
{
    const size_t count = mappings->current.count;
    uint64_t reached = added.start;
    for (size_t at = 0; at < count && mappings->current.items[at].start < added.end; at++) {
        const struct mapping_piece piece = mappings->current.items[at];
        if (piece.start > reached)
            push_mapping(mappings, reached, piece.start, added.name);
        reached = MAX(reached, piece.end);
    }
    if (reached < added.end)
        push_mapping(mappings, reached, added.end, added.name);
    if (mappings->current.count > count)
        vec_sort(&mappings->current, compare_pieces);
}

void mappings_add(struct mappings *mappings, uint64_t start, uint64_t end, struct slice name)
{
    const struct mapping added = {
        .start = start, .end = end, .name = sink_string(mappings->sink, name)};
    evict(mappings, added);
    if (!extend_in_place(mappings, added))
        fill_gaps(mappings, added);
}

void mappings_clear(struct mappings *mappings)
{
    mappings->current.count = 0;
}

void mappings_inherit(struct mappings *child, const struct mappings *parent)
{
    mappings_clear(child);
    vec_each (const struct mapping_piece, piece, &parent->current)
        push_mapping(child, piece->start, piece->end, parent->all.items[piece->mapping].name);
}

static int compare_address_to_piece(const void *key, const void *element)
{
    const uint64_t address = *(const uint64_t *)key;
    const struct mapping_piece *piece = element;
    return address < piece->start ? -1 : address >= piece->end;
}

space_id mappings_touch(struct mappings *mappings, uint64_t address)
{
    const mapping_pieces *current = &mappings->current;
    const struct mapping_piece *piece = current->count
                                            ? bsearch(&address, current->items, current->count,
                                                      sizeof *piece, compare_address_to_piece)
                                            : NULL;
    if (!piece) {
        pages_touch(&mappings->unmapped, address);
        if (!mappings->unmapped_space)
            mappings->unmapped_space =
                sink_space(mappings->sink, mappings->process, SPACE_HEAP, "memory");
        return mappings->unmapped_space;
    }
    /* Regions last for the whole run, but addresses are reused, so each has a space to itself. */
    struct mapping *mapping = &mappings->all.items[piece->mapping];
    if (!mapping->space)
        mapping->space = sink_space(mappings->sink, mappings->process, SPACE_HEAP,
                                    label_printf("mapping %zu", piece->mapping).text);
    return mapping->space;
}

static void declare(struct sink *sink, const struct mapping *mapping)
{
    const char *path = sink_text(sink, mapping->name);
    const bool is_stack = slice_starts_with(slice_of(path), "[stack");
    const bool minor =
        is_stack || slice_starts_with(slice_of(path), "[v") || path_is_system(slice_of(path));
    struct label name = label_printf("[%.64s]", path_base(path));
    if (path[0] == '[')
        name = label_printf("%s", path);
    else if (path[0] == '\0' || strcmp(path, "//anon") == 0)
        name = label_printf("[0x%" PRIx64 "]", mapping->start);
    sink_region(sink, &(struct sink_region){
                          .space = mapping->space,
                          .kind = is_stack ? BUFFER_STACK : BUFFER_REGION,
                          .name = sink_string(sink, slice_of(name.text)),
                          .minor = minor,
                          .address = mapping->start,
                          .size = mapping->end - mapping->start,
                      });
}

void mappings_finish(struct mappings *mappings)
{
    vec_each (const struct mapping, mapping, &mappings->all)
        if (mapping->space)
            declare(mappings->sink, mapping);
    pages_declare(&mappings->unmapped, mappings->sink, mappings->unmapped_space, NULL, 0);
    vec_free(&mappings->all);
    vec_free(&mappings->current);
}
