/*
 * Finds the gaps between accesses to a block across which its content is dead. Each gap is assumed
 * dead until a read finds data from before it. Only gaps in which the footprint changes are kept,
 * since freeing the block in any other gap cannot lower the peak.
 */
#include "base/alloc.h"
#include "import/analysis/dataflow/dataflow.h"

/* Leaving a gap out only loses a finding. */
enum {
    MOST_OF_A_BUFFER = 1 << 14,
    MOST_OF_ALL = 1 << 18
};

struct gap {
    struct interval when;
    uint64_t start_sequence;
};

typedef VEC(struct gap) gap_list;

struct dead_gaps {
    VEC(gap_list) of_buffer; /* by memory_buffer_index() */
    size_t count;
};

struct dead_gaps *dead_gaps_create(void)
{
    return NEW(struct dead_gaps);
}

void dead_gaps_note_use(struct memory *memory, const struct block *block, position at)
{
    struct dead_gaps *gaps = memory->gaps;
    const struct allocation_item *life = &block->life;
    const struct buffer *buffer = memory_buffer(memory, block->buffer);
    if (!life->last_sequence || memory->spaces.items[buffer->space].live.since <= life->last_use ||
        at <= life->last_use || buffer->kind != BUFFER_ALLOCATED ||
        buffer->access_evidence != EVIDENCE_ALL || block->hides_gaps)
        return;
    const size_t index = memory_buffer_index(memory, block->buffer);
    vec_extend(&gaps->of_buffer, index + 1);
    gap_list *list = &gaps->of_buffer.items[index];
    if (list->count == MOST_OF_A_BUFFER || gaps->count == MOST_OF_ALL)
        return;
    vec_push(list, (struct gap){{life->last_use, at}, life->last_sequence});
    gaps->count++;
}

void dead_gaps_note_read(struct memory *memory, const struct block *block,
                         const struct history_piece *piece, bool is_certain)
{
    struct dead_gaps *gaps = memory->gaps;
    const size_t index = memory_buffer_index(memory, block->buffer);
    enum initial_content *content = &memory_buffer(memory, block->buffer)->initial_content;
    if (!piece->cell->write_sequence || piece->approximate)
        *content =
            MAX(*content, is_certain && !piece->approximate ? CONTENT_READ : CONTENT_PERHAPS_READ);
    if (index >= gaps->of_buffer.count)
        return;
    /* Data that the program never wrote, such as calloc's zeroes, predates every gap. */
    const uint64_t written = piece->approximate ? 0 : piece->cell->write_sequence;
    gap_list *list = &gaps->of_buffer.items[index];
    while (list->count && vec_last(list)->start_sequence >= written) {
        list->count--;
        gaps->count--;
    }
}

void dead_gaps_finish_process(struct memory *memory)
{
    struct dead_gaps *gaps = memory->gaps;
    for (uint32_t index = 1; index < gaps->of_buffer.count; index++) {
        gap_list *list = &gaps->of_buffer.items[index];
        vec_each (const struct gap, gap, list)
            vec_push(&memory->model->dead_gaps, (struct dead_gap){memory->first_buffer + index - 1,
                                                                  gap->when.start, gap->when.end});
        vec_free(list);
    }
    vec_free(&gaps->of_buffer);
}
