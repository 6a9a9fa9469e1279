#include "import/recorded/replay/walk.h"

#include "base/alloc.h"
#include "collect/formats/skeleton_log.h"
#include "import/recorded/replay/arithmetic.h"

enum {
    BLOCKS_BETWEEN_QUESTIONS = 1 << 20
};

/* Where a stream stands. It stops wherever it needs a record that has not come yet. */
enum phase {
    OUTSIDE, /* between a call, return or jump and the next arrival */
    BEFORE_BLOCK,
    BEFORE_BRANCH,
    ON_EDGE
};

struct stream {
    struct walk_thread thread;
    enum phase phase;
    const struct skeleton_block *block;
    const struct skeleton_edge *edge;
    uint64_t registers[REGISTER_COUNT];
};

struct walk {
    const struct skeleton *skeleton;
    struct walk_visitor visitor;
    struct walk_counts counts;
    struct stream *streams[MOST_STREAMS];
    struct stream *current;
    struct slice rest;
    bool damaged;
    uint64_t next_question;         /* in blocks */
    uint64_t *biases;               /* by module */
    struct linear_memory *memories; /* by loop */
    struct linear_run run;
};

/* The next `size` bytes of the log, or NULL. */
static const char *take_bytes(struct walk *walk, size_t size)
{
    const char *bytes = walk->rest.data;
    if (size > walk->rest.length) {
        walk->damaged = true;
        return NULL;
    }
    walk->rest = slice_after(walk->rest, size);
    return bytes;
}

/* Any machine can replay, whatever its own byte order. */
static inline uint64_t number_at(const char *bytes, size_t size)
{
    uint64_t number = 0;
    memcpy(&number, bytes, size);
    return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? number : __builtin_bswap64(number);
}

static inline uint64_t take_number(struct walk *walk, size_t size)
{
    const char *bytes = take_bytes(walk, size);
    return bytes ? number_at(bytes, size) : 0;
}

static uint64_t take_word(struct walk *walk)
{
    return take_number(walk, sizeof(uint64_t));
}

static void take_tag(struct walk *walk, uint32_t tag)
{
    walk->damaged |= take_number(walk, TAG_SIZE) != 2 * (uint64_t)tag;
}

static void take_registers(struct walk *walk, register_set registers)
{
    walk->counts.probes++;
    for (; registers; registers &= registers - 1)
        walk->current->registers[__builtin_ctz(registers)] = take_word(walk);
}

static void take_entry_point(struct walk *walk)
{
    const struct skeleton *skeleton = walk->skeleton;
    struct stream *stream = walk->current;
    const uint64_t number = take_number(walk, ENTRY_POINT_TOKEN_SIZE) / 2;
    if (number >= skeleton->entry_points.count) {
        walk->damaged = true;
        return;
    }
    const struct skeleton_entry_point *entry_point = &skeleton->entry_points.items[number];
    take_registers(walk, entry_point->registers);
    stream->phase = BEFORE_BLOCK;
    stream->block = &skeleton->blocks.items[entry_point->block];
    stream->registers[REGISTER_BIAS] =
        walk->biases[skeleton->functions.items[stream->block->function].module];
    if (walk->visitor.arrive && !walk->damaged)
        walk->visitor.arrive(walk->visitor.context, entry_point, stream->registers[REGISTER_RSP]);
}

static void announce_thread(const struct walk *walk)
{
    if (walk->visitor.thread)
        walk->visitor.thread(walk->visitor.context, walk->current->thread);
}

static void take_thread(struct walk *walk)
{
    struct stream *stream = walk->current;
    *stream = (struct stream){.thread.number = walk->counts.threads++};
    stream->registers[REGISTER_THREAD] = take_word(walk);
    stream->thread.handles_signals = take_word(walk) != 0;
    announce_thread(walk);
}

static void take_module(struct walk *walk)
{
    const uint64_t module = take_word(walk);
    const uint64_t bias = take_word(walk);
    walk->damaged |= module >= walk->skeleton->modules.count;
    if (walk->damaged)
        return;
    walk->biases[module] = bias;
    if (walk->visitor.module)
        walk->visitor.module(walk->visitor.context, (uint32_t)module, bias);
}

static void take_runtime_record(struct walk *walk)
{
    const struct walk_visitor *visitor = &walk->visitor;
    const uint64_t tag = take_number(walk, TAG_SIZE) / 2;
    struct walk_allocation allocation;
    if (tag == TAG_THREAD) {
        take_thread(walk);
    } else if (tag == TAG_MODULE) {
        take_module(walk);
    } else if (tag == TAG_ALLOCATE) {
        allocation.address = take_word(walk);
        allocation.size = take_word(walk);
        allocation.previous = take_word(walk);
        if (visitor->allocate && !walk->damaged)
            visitor->allocate(visitor->context, &allocation);
    } else if (tag == TAG_FREE) {
        allocation.address = take_word(walk);
        if (visitor->release && !walk->damaged)
            visitor->release(visitor->context, allocation.address);
    } else if (tag == TAG_UNKNOWN_JUMP) {
        walk->counts.escapes++;
    } else {
        walk->damaged = true;
    }
}

static void visit_access(struct walk *walk, const struct operation *operation, uint64_t address)
{
    walk->counts.accesses += operation->code == OPERATION_MODIFY ? 2 : 1;
    walk->visitor.access(walk->visitor.context, operation, address);
}

static void visit_lanes(struct walk *walk, const struct operation *operation, uint64_t address)
{
    const struct lanes *lanes = &operation->lanes;
    const char *mask = take_bytes(walk, operation_logged_size(operation));
    if (!mask)
        return;
    walk->counts.probes++;
    const char *indexes = mask + lanes_mask_size(operation);
    uint64_t selected = 0;
    for (size_t lane = 0; lane < lanes->count; lane++) {
        if (lanes->mask == MASK_SIGNS ? !(mask[(lane + 1) * operation->width - 1] & 0x80)
                                      : !(mask[lane / 8] >> lane % 8 & 1))
            continue;
        uint64_t offset = (lanes->mask == MASK_PACKED ? selected++ : lane) * operation->width;
        if (lanes->index_width) {
            const uint64_t index =
                number_at(indexes + lane * lanes->index_width, lanes->index_width);
            offset = (uint64_t)signed_of(index, lanes->index_width) * operation->scale;
        }
        visit_access(walk, operation, address + offset);
    }
}

static void visit_string(struct walk *walk, const struct operation *operation, uint64_t count)
{
    const uint64_t *registers = walk->current->registers;
    const struct walk_string string = {operation, registers[REGISTER_RDI], registers[REGISTER_RSI],
                                       count};
    if (!string_is_by_library(&string))
        walk->counts.accesses += count * (operation_has_source(operation) ? 2 : 1);
    if (count)
        walk->visitor.string(walk->visitor.context, &string);
}

static void run_block(struct walk *walk, const struct skeleton_block *block)
{
    uint64_t *registers = walk->current->registers;
    if (block->tag)
        take_tag(walk, block->tag);
    if (walk->damaged)
        return;
    walk->counts.blocks++;
    walk->counts.instructions += block->instructions;
    walk->visitor.block(walk->visitor.context, block);
    for (uint32_t at = 0; at < block->operations.count; at++) {
        const struct operation *operation =
            &walk->skeleton->operations.items[block->operations.first + at];
        const uint64_t left = registers[operation->left];
        const uint64_t operand =
            registers[operation->right] * operation->scale + operation->constant;
        if (operation->code <= OPERATION_EXTEND) {
            registers[operation->target] = operation_result(operation, left, operand);
        } else if (operation->code == OPERATION_COMPARE) {
            registers[REGISTER_COMPARED] = left;
            registers[REGISTER_COMPARED_TO] = operand;
        } else if (operation->code == OPERATION_LOGGED) {
            walk->counts.probes++;
            registers[operation->target] =
                operation->width == 8 ? take_word(walk) : take_number(walk, sizeof(uint32_t));
        } else if (operation->code <= OPERATION_MODIFY) {
            visit_access(walk, operation, left + operand);
        } else if (operation->code <= OPERATION_LIBRARY_COPY) {
            visit_string(walk, operation, operand);
        } else if (operation->code >= OPERATION_READ_LANES) {
            visit_lanes(walk, operation, left + operand);
        } else if (walk->visitor.hand_over) {
            walk->visitor.hand_over(walk->visitor.context, left);
        }
    }
}

/* Tries to pass over the iterations of a loop whose header is next. */
static bool run_loop(struct walk *walk)
{
    const struct skeleton *skeleton = walk->skeleton;
    struct stream *stream = walk->current;
    const struct skeleton_block *header = stream->block;
    if (header->tag || header->loop == SKELETON_NONE || !walk->visitor.run ||
        &skeleton->blocks.items[skeleton->loops.items[header->loop].header] != header)
        return false;
    struct linear_memory *memory = &walk->memories[header->loop];
    if (memory->pause) {
        memory->pause--;
        return false;
    }
    struct linear_run *run = &walk->run;
    if (!linear_solve(skeleton, header, memory, stream->registers, run))
        return false;
    walk->counts.blocks += run->trips * run->path.count;
    walk->counts.instructions += run->trips * run->instructions;
    vec_each (const struct linear_access, access, &run->accesses)
        walk->counts.accesses += run->trips * (access->operation->code == OPERATION_MODIFY ? 2 : 1);
    walk->visitor.run(walk->visitor.context, run);
    stream->block = vec_last(&run->path)->block;
    return true;
}

static bool is_witnessed(struct walk *walk, const struct skeleton_block *block)
{
    if (walk->rest.length < TAG_SIZE)
        return false;
    const uint64_t next = number_at(walk->rest.data, TAG_SIZE);
    for (uint32_t at = 0; at < block->taken_tags.count; at++)
        if (2 * (uint64_t)walk->skeleton->taken_tags.items[block->taken_tags.first + at] == next)
            return true;
    return false;
}

/* Each of these three moves the stream on by one phase, or returns false if it needs more log. */

static bool pass_block(struct walk *walk, struct stream *stream)
{
    if (stream->block->tag && !walk->rest.length)
        return false;
    if (walk->visitor.keep_going && walk->counts.blocks >= walk->next_question) {
        walk->next_question = walk->counts.blocks + BLOCKS_BETWEEN_QUESTIONS;
        walk->damaged = !walk->visitor.keep_going(walk->visitor.context);
    }
    if (!run_loop(walk))
        run_block(walk, stream->block);
    stream->phase = stream->block->ending >= END_CALL ? OUTSIDE : BEFORE_BRANCH;
    return true;
}

static bool pass_branch(struct walk *walk, struct stream *stream)
{
    const struct skeleton_block *block = stream->block;
    bool taken = false;
    if (block->ending == END_COMPUTED)
        taken = condition_holds(block, stream->registers[REGISTER_COMPARED],
                                stream->registers[REGISTER_COMPARED_TO]);
    else if (block->ending == END_LOGGED && walk->rest.length)
        taken = is_witnessed(walk, block);
    else if (block->ending == END_LOGGED)
        return false;
    stream->edge = &block->edges[taken];
    stream->phase = ON_EDGE;
    return true;
}

static bool pass_edge(struct walk *walk, struct stream *stream)
{
    const struct skeleton_edge *edge = stream->edge;
    if (edge->tag) {
        if (!walk->rest.length)
            return false;
        take_tag(walk, edge->tag);
        take_registers(walk, edge->registers);
        walk->counts.taken_tags += !edge->registers;
    }
    stream->block = &walk->skeleton->blocks.items[edge->block];
    stream->phase = BEFORE_BLOCK;
    return true;
}

static bool pass(struct walk *walk, struct stream *stream)
{
    switch (stream->phase) {
    case BEFORE_BLOCK:
        return pass_block(walk, stream);
    case BEFORE_BRANCH:
        return pass_branch(walk, stream);
    case ON_EDGE:
        return pass_edge(walk, stream);
    default:
        return false;
    }
}

struct walk *walk_create(const struct skeleton *skeleton, const struct walk_visitor *visitor)
{
    struct walk *walk = NEW(struct walk);
    walk->skeleton = skeleton;
    walk->visitor = *visitor;
    walk->biases = NEW_ARRAY(uint64_t, skeleton->modules.count);
    walk->memories = NEW_ARRAY(struct linear_memory, skeleton->loops.count);
    return walk;
}

void walk_finish(struct walk *walk)
{
    while (walk->current && !walk->damaged && pass(walk, walk->current))
        continue;
}

static bool starts_thread(struct slice records)
{
    return records.length >= TAG_SIZE && number_at(records.data, TAG_SIZE) == 2 * TAG_THREAD;
}

bool walk_feed(struct walk *walk, uint32_t number, struct slice records)
{
    /* The program has gone on, so the stream that was fed last can run as far as it can tell. */
    walk_finish(walk);
    if (starts_thread(records)) {
        if (!walk->streams[number])
            walk->streams[number] = NEW(struct stream);
        walk->current = walk->streams[number];
        walk->current->phase = OUTSIDE;
    } else if (!walk->streams[number]) {
        return false;
    } else if (walk->current != walk->streams[number]) {
        walk->current = walk->streams[number];
        announce_thread(walk);
    }

    walk->rest = records;
    walk->counts.log_bytes += records.length;
    while (walk->rest.length && !walk->damaged) {
        if (pass(walk, walk->current))
            continue;
        if (walk->rest.data[0] & 1)
            take_entry_point(walk);
        else
            take_runtime_record(walk);
    }
    return !walk->damaged;
}

const struct walk_counts *walk_counts(const struct walk *walk)
{
    return &walk->counts;
}

void walk_free(struct walk *walk)
{
    for (size_t at = 0; at < MOST_STREAMS; at++)
        free(walk->streams[at]);
    linear_run_free(&walk->run);
    free(walk->memories);
    free(walk->biases);
    free(walk);
}
